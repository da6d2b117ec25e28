"""A comparison's HTML report, opened from its file in a real browser."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import modsel as ms

LONG, CHINESE, MARKUP = "a_long_name_" * 14 + "end", "模型甲：硬币略有偏差", "<b>fair</b>"
NOTE = "Two flips were unreadable, and are left out."


def heads(p=0.5):
    return stats.binom.logpmf(62, 100, p)


def coin(name, **priors):
    return ms.Model(heads, priors, name=name, data=62, n=100, vectorized=True)


@pytest.fixture(scope="module")
def evidences():
    "Finished beforehand, each with a seed of its own. The evidence is highest for the second."
    vague = ms.evidence(coin(LONG, p=stats.uniform()), seed=4711)
    slight = ms.evidence(coin(CHINESE, p=stats.beta(30, 30)), seed=815)
    return [replace(vague, notes=(*vague.notes, NOTE)), slight, ms.evidence(coin(MARKUP))]


@pytest.fixture(scope="module")
def report(page, evidences, tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(ms.compare(evidences, prior_odds={LONG: 50}).to_html(), encoding="utf-8")
    page.goto(file.as_uri())
    return page


def test_every_name_is_shown_whole_and_as_text(report):
    assert {LONG, CHINESE, MARKUP} <= set(report.locator("h3").all_inner_texts())
    assert all(name in report.locator("table").first.inner_text() for name in (LONG, CHINESE, MARKUP))
    assert report.locator("b", has_text="fair").count() == 0


def test_long_names_leave_room_for_the_plot(report):
    # Where the names push the axes off the figure, none of the evidence's blue markers is drawn.
    blue = """image => {
      const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const { data, width } = canvas.getImageData(0, 0, image.naturalWidth, 0.85 * image.naturalHeight), columns = [];
      for (let i = 0; i < data.length; i += 4)
        if (data[i] == 0 && data[i + 1] == 0x72 && data[i + 2] == 0xb2) columns.push(((i / 4) % width) / width);
      return Math.max(...columns) - Math.min(...columns);
    }"""
    assert report.locator("img").first.evaluate(blue) > 0.15


def test_prior_odds_are_not_passed_off_as_evidence(report, evidences):
    verdict = report.locator(".verdict").inner_text()
    assert evidences[1].log_z > evidences[0].log_z and verdict.startswith(LONG) and "prior odds" in verdict
    assert f"evidence prefers {LONG}" not in verdict


def test_the_seeds_are_those_that_made_the_evidences(report):
    seeds = re.findall(r"(?i)\bseed\b\D{0,25}(\d+)", report.locator("body").inner_text())
    assert set(seeds) == {"4711", "815"}


def test_priors_and_notes_are_given(report):
    words = report.locator("body").inner_text()
    assert "beta(30, 30)" in words and NOTE in words[: words.index("Methods")]


def test_it_can_be_read_on_a_phone(report):
    report.set_viewport_size({"width": 390, "height": 844})
    assert report.evaluate("document.documentElement.scrollWidth <= innerWidth + 1")
    for image in report.locator("img").all():
        assert image.get_attribute("alt") and image.evaluate("image => image.width / image.naturalWidth") > 0.7


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    "A report by LOO, whose table has the most columns, of models with the names of formulas."
    y = np.array([0.3, -1.2, 0.8, 1.9, -0.4, 0.1])

    def normal(mu):
        return stats.norm.logpdf(y, mu[:, None])

    names = ["Reaction ~ Days + I(Days^2) + (Days | Subject), dispersion ~ Days", "Reaction ~ Days", LONG]
    models = {
        name: ms.Model(normal, {"mu": stats.norm(0, width)}, data=y, pointwise=True, vectorized=True)
        for width, name in enumerate(names, 1)
    }
    file = tmp_path_factory.mktemp("report") / "loo.html"
    ms.compare(models, by="loo", se=0.2, seed=1).to_html(file)
    return file


@pytest.mark.parametrize("width", [390, 1280])
def test_names_keep_their_room_in_a_wide_table(browser, wide, width):
    page = browser.new_page(viewport={"width": width, "height": 844})
    page.goto(wide.as_uri())
    letters_a_line = (
        """name => name.textContent.length * parseFloat(getComputedStyle(name).lineHeight) / name.offsetHeight"""
    )
    assert min(name.evaluate(letters_a_line) for name in page.locator("tbody th span").all()) > 12
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth + 1")

    # Scrolled to its end, the table shows its last column beside the names.
    page.locator("table").first.evaluate("table => table.scrollLeft = table.scrollWidth")
    name, last = (page.locator(f"tbody tr {cell}").first.bounding_box() for cell in ("th", "td:last-child"))
    assert name["x"] >= 0 and name["x"] + name["width"] <= last["x"] and last["x"] + last["width"] <= width
    page.close()
