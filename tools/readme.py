"""Write README.md and its picture from the stored outputs of nbs/index.ipynb: `make readme`."""

import base64
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

PICTURE = Path("nbs/readme.png")


def blocks(cell: NotebookNode) -> Iterator[str]:
    "A cell as blocks of Markdown, with its links made relative to the repository's root."
    if cell.cell_type == "markdown":
        yield re.sub(r"(?<=\]\()[^):#]+(?=[)#])", lambda found: posixpath.normpath(f"nbs/{found[0]}"), cell.source)
    elif not re.search(r"^#\| *hide\s*$", cell.source, re.M):
        yield "```python\n" + re.sub(r"^#\|.*\n", "", cell.source, flags=re.M) + "\n```"
        for output in cell.outputs:
            if png := output.get("data", {}).get("image/png"):
                PICTURE.write_bytes(base64.b64decode(png))
                yield f"![{re.findall(r'fig-alt: (.*)', cell.source)[0]}]({PICTURE.as_posix()})"
            else:
                yield "```text\n" + (output.get("text") or output.data["text/plain"]).rstrip() + "\n```"


if __name__ == "__main__":
    text = "\n\n".join(block for cell in nbformat.read("nbs/index.ipynb", 4).cells for block in blocks(cell))
    Path("README.md").write_text(f"<!-- Made from nbs/index.ipynb by `make readme`. -->\n\n{text}\n", encoding="utf-8")
