"""Run notebooks afresh and store their outputs, small and clean: `make refresh [NBS="nbs/..."]`."""

import base64
import html
import re
from io import BytesIO
from pathlib import Path

import click
import nbformat
from nbclient import NotebookClient
from nbdev.clean import nbdev_clean
from nbdev.doclinks import nbglob
from nbformat import NotebookNode
from PIL import Image

WIDGET = "application/vnd.jupyter.widget-view+json"


def smaller(png: str) -> str:
    "A plot has few colours, so a palette holds it in a third of the space."
    image, file = Image.open(BytesIO(base64.b64decode(png))).convert("RGB"), BytesIO()
    image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


def stored(output: NotebookNode) -> list[NotebookNode]:
    "What to keep of an output. A widget dies with its kernel, so its still picture and its words stand in."
    if output.get("name") == "stderr":
        return []
    data = output.get("data", {})
    if "image/png" in data:
        data["image/png"] = smaller(data["image/png"])
    if data.pop(WIDGET, None) is None or "image/png" not in data:
        return [output]
    sentence, *readings = map(html.escape, data["text/plain"].splitlines())
    note = "<small>A still of an explorer. For its controls, run this notebook in Jupyter: <code>modsel lab</code>.</small>"
    words = f'<p class="still tex2jax_ignore mathjax_ignore">{"<br>".join([f"<b>{sentence}</b>", *readings, note])}</p>'
    return [output, nbformat.v4.new_output("display_data", {"text/html": words})]


def refresh(path: Path) -> None:
    "Execute one notebook in its own folder. If a cell fails, the file is left as it was."
    notebook = nbformat.read(path, 4)
    run = nbformat.from_dict(notebook)
    for cell in run.cells:
        if re.search(r"^#\| *(eval: *false|notest)", cell.source, re.M):
            cell.metadata["tags"] = ["skip-execution"]
    NotebookClient(run, timeout=None, store_widget_state=False, coalesce_streams=True).execute(cwd=path.parent)
    for cell, ran in zip(notebook.cells, run.cells, strict=True):
        if cell.cell_type == "code":
            hidden = re.search(r"^#\| *hide\s*$", cell.source, re.M)
            cell.outputs = [] if hidden else [kept for output in ran.outputs for kept in stored(output)]
    nbformat.write(notebook, path)
    nbdev_clean.__wrapped__(str(path))


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(paths: tuple[Path, ...]) -> None:
    for path in sorted(Path(found) for given in paths or [Path("nbs")] for found in nbglob(given)):
        click.echo(path)
        refresh(path)


if __name__ == "__main__":
    main()
