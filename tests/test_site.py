"""The site that `make docs` built: its links, its mathematics, its search, and its width on a phone."""

import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

SITE = Path(__file__).parent.parent.resolve() / "_docs"
PAGES = sorted(page for page in SITE.rglob("*.html") if "site_libs" not in page.parts)


@cache
def parsed(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(page):
    return {tag["id"] for tag in parsed(page).select("[id]")}


def dead_links(page, site=SITE):
    "Links that lead to no file of the site, or to no place in it. Other sites are not visited."
    for tag in parsed(page).select("[href], [src]"):
        link = tag.get("href") or tag.get("src") or ""
        url = urlsplit(link)
        if url.scheme or url.netloc:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        target = target / "index.html" if target.is_dir() else target
        if not (target.is_file() and target.is_relative_to(site)) or target.suffix in (".ipynb", ".md"):
            yield link
        elif url.fragment and unquote(url.fragment) not in anchors(target):
            yield link


def test_the_link_check_finds_dead_links(tmp_path):
    page = tmp_path / "a.html"
    page.write_text('<a id="x" href="a.html#x"></a><a href="#y"></a><a href="b.html"></a><img src="/c.png">')
    assert list(dead_links(page, tmp_path)) == ["#y", "b.html", "/c.png"]


def test_no_link_is_dead():
    assert PAGES, "Run `make docs` first."
    assert [f"{page.relative_to(SITE)}: {link}" for page in PAGES for link in dead_links(page)] == []


def test_nothing_is_loaded_from_other_sites():
    assert {tag["src"] for page in PAGES for tag in parsed(page).select("[src^=http]")} == set()


def test_the_sidebar_has_every_page():
    sidebar = parsed(SITE / "index.html").select_one("#quarto-sidebar")
    sections = sidebar.select(".sidebar-menu-container > ul > .sidebar-item-section > .sidebar-item-container")
    assert [section.get_text(strip=True) for section in sections] == ["Book", "Guides", "Reference"]
    assert set(PAGES) <= {(SITE / link["href"]).resolve() for link in sidebar.select("a[href]")}


def test_mathematics_is_typeset_and_explorers_have_stills():
    assert [f"{page.name}: {raw.text}" for page in PAGES for raw in parsed(page).select("span.math")] == []
    assert parsed(SITE / "steppingstone.html").select("math[display=block]")
    teaching = parsed(SITE / "guides" / "teaching.html")
    assert len(teaching.select(".still")) == len(teaching.select(".cell-output img")) == 9


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_search(page, address):
    page.goto(address)
    page.locator("#quarto-search input").first.fill("Lindley")
    expect(page.locator(".search-result-link", has_text="Comparing models").first).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    wide = []
    for path in (path.relative_to(SITE).as_posix() for path in PAGES):
        page.goto(f"{address}/{path}")
        wide += [path] * page.evaluate("document.documentElement.scrollWidth > innerWidth + 1")
    assert wide == []
