"""Run notebooks afresh and store their outputs, small and clean: `make refresh [NBS="nbs/..."]`."""

import base64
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

from modsel.commands.lab import WIDGET, as_still


def palette(png: bytes) -> tuple[Image.Image, bytes]:
    "A plot, and a smaller file of it. It has few colours, so a palette holds it in a third of the space."
    image, file = Image.open(BytesIO(png)).convert("RGB"), BytesIO()
    image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png", optimize=True)
    return image, file.getvalue()


def stored(output: NotebookNode) -> list[NotebookNode]:
    "What to keep of an output. A widget dies with its kernel, so its still picture and its words stand in."
    if output.get("name") == "stderr":
        return []
    data = output.get("data", {})
    if "image/png" in data:
        data["image/png"] = base64.b64encode(palette(base64.b64decode(data["image/png"]))[1]).decode()
    kept = nbformat.from_dict(as_still(output))
    for each in kept:
        each.get("data", {}).pop(WIDGET, None)  # a widget that has no picture leaves its text
    return kept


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
