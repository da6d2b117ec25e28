"""Build the site into `_docs/` from the notebooks' stored outputs: `make docs`. No notebook is run, but its explorers are."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import reference
import search_index
import yaml
from execnb.nbio import NbCell, mk_cell, read_nb, write_nb
from frames import explorer_in, player
from names import NBS, Name, address, is_lesson, notebooks, only_imports, public_names
from nbdev.frontmatter import FrontmatterProc
from nbdev.process import NBProcessor
from nbdev.processors import hide_line, strip_ansi

from modsel.commands.lab import SOLUTION, WIDGET

ROOT = NBS.parent
STAGE, SITE = ROOT / "_proc", ROOT / "_docs"
PROJECT_PAGES = [ROOT / name for name in ("ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md")]
FOLDERS = """core base io model optimize proposals sampling evidence compare interop phylo mixed
read substitution likelihood fixed_tree ranking topologies dated export
families shared population formulas explore commands""".split()  # any other comes last


def quarto() -> list[str]:
    "The command that runs Quarto. If there is none, it is installed in this virtual environment."
    prefix, conda = (
        Path(sys.prefix, "quarto"),
        shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda"),
    )
    if shutil.which("quarto"):
        return ["quarto"]
    if not conda:
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "quarto-cli"], check=True)
        return [str(Path(sys.executable).with_name("quarto"))]
    if not (prefix / "bin" / "quarto").exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            [conda, "create", "--yes", "--quiet", "--prefix", prefix, *channel, "quarto>=1.6,<2"], check=True
        )
    return [conda, "run", "--prefix", str(prefix), "quarto"]


@cache
def entries(page: Path) -> dict[str, Name]:
    "The public names that a page defines, by anchor. One that two packages offer goes by the first."
    return {name.anchor: name for name in reversed(public_names()) if name.page == page}


def linked(markdown: str, source: Path) -> str:
    "Public names become links to their entries, and links to the repository's files go to their pages on the site."
    names = {name.written: name.link for name in public_names()}

    def relink(found: re.Match[str]) -> str:
        if found["name"] in names:
            return f"[{found[0]}]({names[found['name']]})"
        if not found["target"]:
            return found[0]
        target, words, anchor = (source.parent / found["target"]).resolve(), found["words"], found["anchor"] or ""
        if not target.exists():
            return found[0]  # for the link check to report
        if target.is_relative_to(NBS) and (target / "README.md").is_file():
            target /= "README.md"
        if target.is_relative_to(NBS) and target.name == "README.md":
            return f"[{words}]({address(target.with_name('index.md'))}{anchor})"
        if target.is_relative_to(NBS) and target.is_file():
            return f"[{words}](/{target.relative_to(NBS).as_posix()}{anchor})"
        if target == ROOT / "benchmarks" or (target.parent.name == "benchmarks" and target.suffix == ".md"):
            return f"[{words}](/benchmarks.md{anchor or ('#' + target.stem) * target.is_file()})"
        pages = {ROOT / "README.md": "index.ipynb"} | {page: page.name for page in PROJECT_PAGES}
        return f"[{words}](/{pages[target]}{anchor})" if target in pages else words

    link = r"\[(?P<words>[^\]]+)\]\((?P<target>[^):#\s]+)?(?P<anchor>#[^)]*)?\)"
    return re.sub(rf"```.*?```|^#[^\n]*|{link}|`(?P<name>[^`\n]+)`", relink, markdown, flags=re.S | re.M)


def _still_words(cell: NbCell) -> str | None:
    "What a cell's picture shows, if that is a scene's and so comes with its own sentence."
    for data in (output.get("data", {}) for output in cell.outputs):
        if "image/png" in data and not (words := "".join(data.get("text/plain", "<"))).startswith("<"):
            return words.splitlines()[0]
    return None


def undescribed(page: Path) -> list[str]:
    "The figures on a page that have no alternative text."
    found = []
    for cell in read_nb(page).cells:
        if cell.cell_type == "markdown":
            found += re.findall(r"!\[\s*\]\([^)]*\)(?!\{[^}]*fig-alt)", cell.source)
        elif any(kind.startswith("image/") for output in cell.get("outputs", ()) for kind in output.get("data", ())):
            if not re.search(r"^#\| *(fig-alt: *\S|hide\s*$)", cell.source, re.M) and not _still_words(cell):
                found.append(cell.source.splitlines()[-1].strip())
    return [f"{os.path.relpath(page)}: {figure}" for figure in found]


def _quoted_alt(source: str) -> str:
    "A cell's alternative text as a YAML string, in which a colon is harmless."
    return re.sub(
        r'^#\| *fig-alt: *"?(.*?)"?$',
        lambda found: f"#| fig-alt: {json.dumps(found[1], ensure_ascii=False)}",
        source,
        flags=re.M,
    )


def _html(markup: str) -> NbCell:
    "A cell that Quarto copies to the page as it is."
    return mk_cell(f"```{{=html}}\n{markup}\n```", "markdown")


def shown(cell: NbCell, page: Path) -> list[NbCell]:
    "What stands on the site for one cell. Exported source is shown, and an explorer in a lesson gets its frames."
    if cell.cell_type == "markdown":
        return [mk_cell(linked(cell.source, page), "markdown")]
    directives = set(re.findall(r"^#\| *([\w-]+)", cell.source, re.M))
    if directives & {"hide", "default_exp"}:
        return []
    before, after = [], []
    if SOLUTION in cell.source:  # Quarto's own fold would hide the code, and leave the answer in sight
        cell.source = cell.source.replace(SOLUTION, "")
        before, after = [_html('<details class="solution"><summary>Solution</summary>')], [_html("</details>")]
    elif is_lesson(page) and (explorer := explorer_in(cell.source)):
        cell.outputs, after = [], [_html(player(explorer, STAGE / "frames"))]
    elif "fig-alt" not in directives and (words := _still_words(cell)):
        cell.source = f"#| fig-alt: The picture of an explorer. {words}\n{cell.source}"
    for data in (output["data"] for output in cell.outputs if "data" in output):
        data.pop(WIDGET, None)
        if markup := data.pop("text/html", None):  # for this type, Quarto would load scripts from other sites
            data["text/markdown"] = ["```{=html}\n", *"".join(markup).splitlines(keepends=True), "\n```"]
    exported = directives & {"export", "exports", "exporti"}
    source = re.sub(r"^#\| *export[si]?\b.*\n", "", _quoted_alt(cell.source), flags=re.M)
    defined = re.findall(r"^(?:def|class) (\w+)", source, re.M) if exported else []
    names = entries(page)
    here = [names[anchor] for word in defined if (anchor := f"#name-{word}") in names]
    if "code-fold" not in directives and page.name != "index.ipynb" and only_imports(source):
        source = f"#| code-fold: true\n#| code-summary: Imports\n{source}"
    printed = "".join(
        line for output in cell.outputs for line in output.get("text") or output.get("data", {}).get("text/plain", ())
    )
    cell.source = (
        source if "  " in printed else f"#| classes: sentences\n{source}"
    )  # these may wrap, but columns must not
    marks = [f"[In the reference: [`{name.written}`]({name.link})]{{{name.anchor} .kind}}" for name in here]
    return [*before, *(mk_cell(mark, "markdown") for mark in marks), cell, *after]


def is_plain_import(cell: NbCell) -> bool:
    "Whether a cell is shown, and only imports."
    return (
        cell.cell_type == "code" and only_imports(cell.source) and not re.search(r"^#\|(?! *export)", cell.source, re.M)
    )


def stage(page: Path) -> None:
    "Write a notebook as Quarto should see it."
    notebook = read_nb(page)
    # nbdev takes the title and the summary from the first cell, and would drop the rest of it.
    head, rest = re.findall(r"(?s)\A(.*?(?:\n> [^\n]*|\Z))(.*)", notebook.cells[0].source)[0]
    cells = [mk_cell(rest.strip(), "markdown")] * bool(rest.strip()) + list(notebook.cells[1:])
    imports = [cell for cell in cells if is_plain_import(cell)]
    for cell in imports[1:]:  # one fold for all of them
        imports[0].source += "\n" + re.sub(r"^#\|.*\n", "", cell.source, flags=re.M)
    cells = [cell for cell in cells if not any(cell is other for other in imports[1:])]
    notebook.cells = [mk_cell(head, "markdown"), *(new for cell in cells for new in shown(cell, page))]
    notebook.cells = [NbCell(i, dict(cell, id=f"cell-{i}")) for i, cell in enumerate(notebook.cells)]
    NBProcessor(nb=notebook, procs=[FrontmatterProc, strip_ansi, hide_line]).process()
    target = STAGE / page.relative_to(NBS)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, target)


def benchmarks_page() -> str:
    "Every `benchmarks/*.md`, each as a section."
    parts = ["---\ntitle: Benchmarks\ndescription: Every measured figure, with its method and hardware.\n---"]
    for path in sorted(ROOT.glob("benchmarks/*.md")):
        text = linked(path.read_text(encoding="utf-8"), path)
        if text.startswith("# "):  # a file with a title of its own goes down a level
            text = re.sub(r"(?ms)^```.*?^```|^(#+ )", lambda found: "#" * bool(found[1]) + found[0], text)
        parts.append(re.sub(r"^## .*", rf"\g<0> {{#{path.stem}}}", text, count=1, flags=re.M))
    return "\n\n".join(parts)


def _folder(folder: Path) -> list[object]:
    "A folder's first page, its source notebooks, and a section for each folder within it, in the order in which they import."
    inside = [page for page in notebooks() if page.is_relative_to(folder) and not is_lesson(page)]
    folders = {page.relative_to(folder).parts[0] for page in inside if page.parent != folder}
    ordered = sorted(folders, key=lambda name: (FOLDERS.index(name) if name in FOLDERS else len(FOLDERS), name))
    first = {"text": "What to read first", "href": address(folder / "index.md")[1:]}
    return [
        *([first] if folder != NBS else []),
        *(address(page)[1:] for page in inside if page.parent == folder),
        *({"section": name, "contents": _folder(folder / name)} for name in ordered),
    ]


def sidebars() -> list[dict[str, object]]:
    "The book, the reference and the source, from whatever notebooks and names there are."
    front = (NBS / "index.ipynb").read_text(encoding="utf-8")  # guides go in its order, and then the rest
    lessons = [address(page)[1:] for page in notebooks() if is_lesson(page) and page.name != "index.ipynb"]
    guides = sorted((page for page in lessons if "/" in page), key=lambda page: (page not in front, front.rfind(page)))
    book = [
        {"text": "Start here", "href": "index.ipynb"},
        {"section": "Chapters", "contents": [page for page in lessons if "/" not in page]},
        {"section": "Guides", "contents": guides},
        "benchmarks.md",
        "CHANGELOG.md",
    ]
    names = [
        {"section": task, "contents": [name.link[1:] for name in names]} for task, names in reference.tasks().items()
    ]
    return [
        dict(id="book", style="docked", contents=book),
        dict(id="reference", style="docked", contents=["reference/index.md", *names], **{"collapse-level": 1}),
        dict(
            id="source",
            style="docked",
            contents=["ARCHITECTURE.md", "CONTRIBUTING.md", *_folder(NBS)],
            **{"collapse-level": 1},
        ),
    ]


def first_pages() -> dict[str, str]:
    "The README of each folder of the library, which must list every notebook in it, by its place on the site."
    pages = {}
    for folder in {
        parent for page in notebooks() if not is_lesson(page) for parent in page.parents if NBS in parent.parents
    }:
        readme = folder / "README.md"
        text = readme.read_text(encoding="utf-8") if readme.exists() else ""
        if unlisted := [page.name for page in sorted(folder.glob("*.ipynb")) if f"({page.name})" not in text]:
            raise SystemExit(f"{os.path.relpath(readme)} must say when to read {', '.join(unlisted)}.")
        pages[address(folder / "index.md")[1:]] = linked(text, readme)
    return pages


def prepare() -> None:
    "Lay out the Quarto project."
    if bare := [found for page in notebooks() for found in undescribed(page)]:
        raise SystemExit("\n  ".join(["These figures need alternative text, in a line `#| fig-alt: ...`:", *bare]))
    pages = {page.name: linked(page.read_text(encoding="utf-8"), page) for page in PROJECT_PAGES}
    pages |= {"reference/index.md": linked(reference.index_page(), NBS), "benchmarks.md": benchmarks_page()}
    pages |= {name.link[1:]: linked(reference.page(name), NBS) for name in public_names() if name is name.first}
    pages |= first_pages()
    pages["sidebar.yml"] = yaml.safe_dump({"website": {"sidebar": sidebars()}}, sort_keys=False)
    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree(NBS, STAGE, ignore=shutil.ignore_patterns("*.ipynb", "README.md", ".*", "__pycache__"))
    (STAGE / "reference").mkdir()
    for name, text in pages.items():
        (STAGE / name).write_text(text, encoding="utf-8")
    for page in notebooks():
        stage(page)


def main() -> None:
    prepare()
    environment = os.environ | {"QUARTO_PYTHON": sys.executable}
    subprocess.run([*quarto(), "render", "--no-execute"], cwd=STAGE, env=environment, check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(STAGE / "_docs", SITE)
    search_index.build(SITE)
    print(
        f"The site is in {SITE.name}/. Serve it with: python3 -m http.server --bind 127.0.0.1 --directory {SITE.name}"
    )


if __name__ == "__main__":
    main()
