"""The index that `nbs/search.js` reads. Pagefind ranks whole files, so it is given one for each section of each page."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

import reference
from bs4 import BeautifulSoup

NOT_WORDS = "script, math, .explorer, .cell-output, .code-fold, .solution, .quarto-title-breadcrumbs, .page-navigation"
MANUAL = ("guides", "reference")  # with the chapters, these folders are for users. The others hold the source
PROJECT_PAGES = ("ARCHITECTURE.html", "CONTRIBUTING.html", "CHANGELOG.html", "benchmarks.html")  # not on how to use it


def sections(page: Path, with_code: bool) -> Iterator[tuple[str, str, str]]:
    "The anchor, title and text of a page's opening, and of each section that has a heading of the second level."
    main = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").main
    for tag in main.select(NOT_WORDS if with_code else f"{NOT_WORDS}, div.sourceCode"):
        tag.extract()
    title = main.h1.extract().get_text().strip()
    if page.parent.name != "reference":  # a name's page is short, and its headings are the same as every other's
        for section in main.select("section.level2"):
            heading = section.extract().h2.extract().get_text().strip()
            yield f"#{section['id']}", f"{title}: {heading}", section.get_text()
    yield "", title, main.get_text()


def part(path: Path) -> str:
    "Whether the page at this `path` within the site is listed with the manual, or below it with the source."
    for_users = path.parts[0] in MANUAL or (len(path.parts) == 1 and path.name not in PROJECT_PAGES)
    return "manual" if for_users else "source"


def documents(site: Path) -> Iterator[str]:
    "A small page for each section, with its address, title and part as Pagefind reads them."
    for page in sorted(site.rglob("*.html")):
        path = page.relative_to(site)
        if path.parts[0] == "site_libs" or path.as_posix() == "reference/index.html":  # that lists every word
            continue
        for anchor, title, text in sections(page, with_code=part(path) == "source"):
            link = escape(path.as_posix() + anchor)
            yield (
                f'<html lang="en"><body data-pagefind-filter="part:{part(path)}" data-pagefind-meta="href:{link}">'
                f'<h1 data-pagefind-meta="title" data-pagefind-ignore>{escape(title)}</h1><p>{escape(text)}</p></body></html>'
            )


def build(site: Path) -> None:
    "Write the index into `site`."
    with tempfile.TemporaryDirectory() as folder:
        for number, document in enumerate(documents(site)):
            Path(folder, f"{number}.html").write_text(document, encoding="utf-8")
        pagefind = [sys.executable, "-m", "pagefind", "--quiet", "--site", folder, "--output-path", site / "pagefind"]
        subprocess.run(pagefind, check=True)
    (site / "pagefind" / "names.json").write_text(json.dumps(reference.exact_matches()), encoding="utf-8")
