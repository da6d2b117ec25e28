"""The site that `make docs` built: its links, figures, explorers, reference and search, on a desktop and a phone."""

import inspect
import json
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from playwright.sync_api import expect

import modsel
from modsel import explore

SITE = Path(__file__).parent.parent.resolve() / "_docs"
PAGES = sorted(page for page in SITE.rglob("*.html") if "site_libs" not in page.parts)
EXPLORED = [page for page in PAGES if '<div class="explorer">' in page.read_text(encoding="utf-8")]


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


def sidebar(path):
    return parsed(SITE / path).select_one("#quarto-sidebar")


def test_the_sidebars_have_every_page():
    starts = [SITE / path for path in ("index.html", "reference/index.html", "ARCHITECTURE.html")]
    linked = {(start.parent / link["href"]).resolve() for start in starts for link in sidebar(start).select("a[href]")}
    assert set(PAGES) - linked == set()


def test_the_source_is_nested_as_its_folders_are():
    for link in sidebar("ARCHITECTURE.html").select("li:not(.sidebar-item-section) > div > a[href]"):
        sections = [item.div.get_text(strip=True) for item in link.find_parents("li", class_="sidebar-item-section")]
        assert tuple(reversed(sections)) == Path(link["href"]).parent.parts


def test_mathematics_is_typeset():
    assert [f"{page.name}: {raw.text}" for page in PAGES for raw in parsed(page).select("span.math")] == []
    assert parsed(SITE / "steppingstone.html").select("math[display=block]")


def test_every_figure_has_alternative_text():
    figures = [(page, image) for page in PAGES for image in parsed(page).select("main :not([aria-hidden]) > img")]
    assert len(figures) > 50
    assert [f"{page.name}: {image['src']}" for page, image in figures if len(image.get("alt", "")) < 15] == []


def test_the_build_finds_a_figure_without_alternative_text(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SITE.parent / "tools")
    from build_site import undescribed

    figure = v4.new_output("display_data", {"image/png": "", "text/plain": "<Figure size 640x480 with 1 Axes>"})
    cells = [v4.new_code_cell(source, outputs=[figure]) for source in ("bare()", "#| fig-alt: A line.\ndescribed()")]
    cells.append(v4.new_markdown_cell("![](bare.png) ![A line.](described.png)"))
    (tmp_path / "a.ipynb").write_text(v4.writes(v4.new_notebook(cells=cells)))
    assert [found.split(": ")[1] for found in undescribed(tmp_path / "a.ipynb")] == ["bare()", "![](bare.png)"]


@pytest.mark.parametrize("package", ["ms", "phylo", "mixed", "explore"])
def test_every_public_name_has_a_page_with_its_parameters(package):
    module = import_module("modsel" if package == "ms" else f"modsel.{package}")
    listed = {link.text: link["href"] for link in parsed(SITE / "reference" / "index.html").select("main dt a")}
    for name in module.__all__:
        thing = getattr(module, name)
        written = f"ms.{name}" if getattr(modsel, name, None) is thing else f"{package}.{name}"
        found = anchors((SITE / "reference" / listed[written]).resolve())
        if inspect.isfunction(thing):
            assert {f"param-{parameter}" for parameter in inspect.signature(thing).parameters} <= found, written


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def visit(page, address, path, width=1400):
    page.set_viewport_size({"width": width, "height": 844})
    page.goto(f"{address}/{(SITE / path).relative_to(SITE).as_posix()}")


def search(page, address, query):
    "The links that the search box offers."
    visit(page, address, "guides/saving.html")
    page.locator("#search input").fill(query)
    expect(page.locator("#search-results p").first).to_be_visible()
    return page.locator("#search-results a")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Lindley", "comparing_models.html#lindleys-paradox"),
        ("negative binomial crossed", "guides/mixed_models.html"),
        ("how to test a clade", "guides/topologies.html"),
        ("evidence standard error", "reference/ms.evidence.html"),
        ("resume after a giraffe", "guides/saving.html#resume"),  # no page has all of these words
    ],
)
def test_search_ranks_by_the_words_that_match(page, address, query, wanted):
    links = search(page, address, query).evaluate_all("links => links.map(link => link.href)")
    assert any(wanted in link for link in links[:5]), links


def test_search_finds_the_source_below_the_manual(page, address):
    links = search(page, address, "sparse Cholesky").evaluate_all("links => links.map(link => link.pathname)")
    place = next(place for place, link in enumerate(links) if "cholesky" in link)
    assert not any(link.startswith(("/guides/", "/reference/")) for link in links[place:])


@pytest.mark.parametrize(
    ("word", "name", "words"), [("se", "ms.evidence", "standard error"), ("prior_odds", "ms.compare", "weight")]
)
def test_search_finds_a_parameter(page, address, word, name, words):
    found = search(page, address, word).first
    expect(found).to_contain_text(f"{name}({word}=)")
    found.click()
    expect(page.locator("h1")).to_have_text(name)
    entry = page.locator(f"dt:has(#param-{word}:target) + dd")
    expect(entry).to_be_in_viewport()
    expect(entry).to_contain_text(words)


def test_an_answer_is_folded_with_its_code(page, address):
    for chapter in SITE.glob("*.html"):
        for exercises in parsed(chapter).select("section#exercises"):
            assert exercises.select("details.solution .cell-output"), chapter.name
            assert all(cell.find_parent("details") for cell in exercises.select(".cell")), chapter.name
    visit(page, address, "aic_bic.html")
    solution = page.locator("details.solution").first
    expect(solution.locator(".cell-output")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator(".cell-output")).to_be_visible()


def test_each_invitation_to_try_an_explorer_has_its_frames():
    assert len(EXPLORED) > 5
    for page in SITE.glob("*.html"):
        invitations = [tag for tag in parsed(page).select("p > strong") if tag.text.startswith("Try it")]
        assert len(parsed(page).select(".explorer")) >= len(invitations), page.name
    for page in EXPLORED:
        for table in parsed(page).select(".explorer script"):
            assert all((SITE / "frames" / file).is_file() and alt for file, alt, *_ in json.loads(table.string))


@pytest.mark.parametrize("path", EXPLORED, ids=lambda path: path.stem)
def test_every_control_moves_its_picture_with_no_server(page, path):
    page.goto(path.as_uri())
    for explorer in page.locator(".explorer").all():
        picture = explorer.locator("img").first
        for control in explorer.locator("input, select").all():
            # Afresh, since one control can leave another without effect, as a single stone does the spacing.
            page.goto(path.as_uri())  # Firefox would keep the controls over a reload
            before = picture.evaluate("image => image.src")
            control.press("End" if control.input_value() == "0" else "Home")
            assert picture.evaluate("image => image.src") != before
            assert picture.evaluate("async image => (await image.decode(), image.naturalWidth)") > 0


def move(explorer, label, stop):
    slider = explorer.locator("label", has_text=label).locator("input")
    slider.fill(str(json.loads(slider.get_attribute("data-labels")).index(stop)))


def test_a_frame_says_what_the_explorer_would(page, address):
    visit(page, address, "steppingstone.html")
    explorer = page.locator(".explorer", has_text="spacing α")
    move(explorer, "stones", "10")
    move(explorer, "spacing α", "1")
    assert explorer.locator(".words p").all_inner_texts() == explore.stones(10, 1).scene.lines
    assert explorer.locator("output").all_inner_texts() == ["10", "1"]


def test_a_frame_matches_its_controls_after_a_reload(page, address):
    "Firefox keeps the controls and Chromium resets them, and either will do."
    visit(page, address, "steppingstone.html")
    explorer = page.locator(".explorer", has_text="spacing α")
    move(explorer, "stones", "10")
    move(explorer, "spacing α", "1")
    page.reload()
    stones, spacing = (
        json.loads(slider.get_attribute("data-labels"))[int(slider.input_value())]
        for slider in explorer.locator("input").all()
    )
    expect(explorer.locator("output")).to_have_text([stones, spacing])
    assert explorer.locator(".words p").all_inner_texts() == explore.stones(int(stones), float(spacing)).scene.lines


def test_the_frames_show_which_criterion_is_fooled(page, address):
    visit(page, address, "aic_bic.html")
    explorer, verdicts = page.locator(".explorer", has_text="true share of G and C"), set()
    move(explorer, "true share", "0.5")
    for seed in json.loads(explorer.locator("label", has_text="seed").locator("input").get_attribute("data-labels")):
        move(explorer, "seed", seed)
        verdicts.add(explorer.locator(".words p").first.inner_text())
    assert any("to AIC, but not to BIC" in verdict for verdict in verdicts) and len(verdicts) > 1


# Matplotlib's 10 points are 14 pixels in our figures, so at this scale they are 11.
LEAST_SCALE = 0.8
FAULTS_ON_A_PHONE = """least => {
  const inside = selector => [...document.querySelectorAll(`main ${selector}`)].filter(tag => tag.checkVisibility());
  const box = tag => tag.getBoundingClientRect();
  const unmarked = tag => tag.scrollWidth > tag.clientWidth + 1 && !tag.nextElementSibling?.matches(".scroll-hint");
  const cut = formula => {  // a part of it that no scrolling brings into sight
    const scrolls = getComputedStyle(formula).overflowX == "auto";
    const parts = [...formula.querySelectorAll("mi, mn, mo, mtext")].map(box).filter(part => part.width);
    return parts.some(part => part.left < -1 || (!scrolls && part.right > innerWidth + 1));
  };
  return [
    ...(document.documentElement.scrollWidth > innerWidth + 1 ? ["the page is too wide"] : []),
    ...inside("img").filter(image => box(image).width < least * image.naturalWidth).map(image => `small: ${image.alt}`),
    ...inside(".formula").filter(cut).map(formula => `cut: ${formula.textContent}`),
    ...inside(":is(table, .formula)").filter(unmarked).map(tag => `no sign of scrolling: ${tag.textContent}`),
  ];
}"""


def test_every_page_can_be_read_on_a_phone(page, address):
    faults = []
    for path in PAGES:
        visit(page, address, path, 390)
        faults += [f"{path.relative_to(SITE)}: {fault}" for fault in page.evaluate(FAULTS_ON_A_PHONE, LEAST_SCALE)]
    assert faults == []


def test_a_wide_formula_scrolls_and_an_explorer_need_not(page, address):
    visit(page, address, "marginal_likelihood.html", 390)
    formula = page.locator(".formula").first
    formula.evaluate("math => math.querySelector('mrow').insertAdjacentHTML('beforeend', '<mi>x</mi>'.repeat(80))")
    assert formula.evaluate("math => (math.scrollLeft = 100, math.scrollLeft)") == 100
    formula.evaluate("math => math.scrollLeft = 0")
    expect(page.locator(".formula + .scroll-hint").first).to_contain_text("Scroll sideways for the whole formula")
    assert page.evaluate(FAULTS_ON_A_PHONE, LEAST_SCALE) == []
    left, right = (page.locator(f".explorer .{side}-half").first.bounding_box() for side in ("left", "right"))
    assert right["y"] >= left["y"] + left["height"] - 1 and right["x"] + right["width"] <= 390
