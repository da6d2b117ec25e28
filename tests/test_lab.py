"""`modsel lab` from a built wheel, in a real JupyterLab: every explorer answers its controls."""

import csv
import json
import os
import random
import re
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import TimeoutError, expect

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def server(home):
    "The address of a JupyterLab with settings of its own, started from within a copy of the book."
    subprocess.run([sys.executable, "-m", "build", "--outdir", home, ROOT], check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "zipfile", "--extract", *home.glob("*.whl"), home / "site"], check=True)
    settings = home / "config" / "lab" / "user-settings" / "@jupyterlab"
    for name, values in {
        "notebook-extension/tracker": {"windowingMode": "none"},  # draw the cells that are out of sight too
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    }.items():
        (settings / name).parent.mkdir(parents=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(values))
    server_settings = {"ServerApp": {"ip": "127.0.0.1"}, "LabApp": {"extension_manager": "readonly"}}
    (home / "config" / "jupyter_server_config.json").write_text(json.dumps(server_settings))
    token = secrets.token_hex()
    environment = os.environ | {
        f"JUPYTER_{name}_DIR": str(home / name.lower()) for name in ("CONFIG", "DATA", "RUNTIME")
    }
    environment |= {"PYTHONPATH": str(home / "site"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-c", "from modsel.cli import main; main()", "lab"]
    subprocess.run([*command, "--copy-only"], cwd=home, env=environment, check=True)
    command, inside = [*command, "--no-browser", "--allow-root"], home / "modsel-book" / "guides"
    with subprocess.Popen(command, cwd=inside, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 600
            while not list(home.glob("runtime/jpserver-*-open.html")):  # written just after the server's details
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            port = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/guides/teaching.ipynb?token={token}"
        finally:
            process.terminate()


def run_all(page):
    "Run the notebook that is in sight, as far as its upload box."
    page.locator(".jp-StatusBar-Widget").get_by_text("| Idle").wait_for()
    started = page.locator(".jp-InputPrompt:visible", has_text=re.compile(r"\[[*\d]")).first
    for _ in range(30):  # JupyterLab ignores the command until it has finished connecting
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        with suppress(TimeoutError):
            started.wait_for(timeout=20_000)
            break
    error = page.locator(".jp-OutputArea [data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
    page.get_by_role("button", name="Upload an alignment").or_(error).first.wait_for()
    assert error.all_inner_texts() == []


@pytest.fixture(scope="module")
def lab(page, server):
    "The guide that has all of the explorers, after Run All Cells."
    page.goto(server)
    run_all(page)
    return page


def test_no_second_copy_is_made_inside_the_book(lab, home):
    assert [path.relative_to(home).parts for path in (home / "modsel-book").rglob("teaching.ipynb")] == [
        ("modsel-book", "guides", "teaching.ipynb")
    ]


def cell(lab, call):
    "The output of the cell that makes this call."
    return lab.locator(".jp-CodeCell:visible", has=lab.locator(".cm-content", has_text=f"{call}(")).locator(
        ".jp-OutputArea"
    )


def picture(output):
    "The one picture in sight, once it has loaded."
    image = output.locator("img:visible")
    expect(image).to_have_count(1)
    expect(image).not_to_have_js_property("naturalWidth", 0)
    return image


def pixels(output):
    read = "async image => new Uint8Array(await (await fetch(image.src)).arrayBuffer()).join()"
    return picture(output).evaluate(read)


@pytest.mark.parametrize(
    "call",
    [
        "bayes_rule",
        "surface",
        "darts",
        "stones",
        "criteria",
        "peak_and_area",
        "one_subject",
        "bridge",
        "prediction",
        "selection",
        "clades",
        "dated_tips",
    ],
)
def test_a_slider_redraws_the_picture(lab, call):
    output = cell(lab, call)
    before, source = pixels(output), picture(output).get_attribute("src")
    output.locator(".noUi-handle").first.press("ArrowRight")
    expect(picture(output)).not_to_have_attribute("src", source)
    assert pixels(output) != before and re.search("exactly|Posterior probability|truly", output.inner_text())


def test_a_typed_sequence(lab):
    output = cell(lab, "criteria")
    output.locator("textarea").fill("ACGT!")
    expect(output.get_by_role("alert")).to_contain_text("'!' on line 1")
    output.locator("textarea").fill("GAAGTCCTTGAGAAATAAACTGCACACACTGG")
    expect(output).to_contain_text("exactly -2.37")


def test_a_result_opens_with_its_stones_and_sensitivity(lab):
    output = cell(lab, "explore")
    ranking = pixels(output)
    output.get_by_role("tab", name="Each model").click()
    expect(output).to_contain_text("log_ratio")
    assert pixels(output) != ranking
    output.get_by_role("tab", name="Prior sensitivity").click()
    work_out, cancel = (output.get_by_role("button", name=name) for name in ("Work it out", "Cancel"))
    work_out.click()
    cancel.click()  # its process takes seconds to start
    expect(output.get_by_role("alert")).to_contain_text("Cancelled")
    work_out.click()
    expect(output).to_contain_text("runs from")
    assert pixels(output) != ranking


def test_a_saved_page_opens_with_stills(lab, home):
    saved = home / "modsel-book" / "guides" / "teaching.ipynb"
    explorers = lab.locator(".jp-OutputArea-output > .jupyter-widgets").count()
    with lab.expect_response(lambda response: response.request.method == "PUT" and "/api/contents/" in response.url):
        lab.keyboard.press("Control+s")
    assert '"execution_count": 1,' in saved.read_text(encoding="utf-8")
    # Under another name it gets a new kernel, as it would on another day.
    saved.with_name("again.ipynb").write_bytes(saved.read_bytes())
    lab.goto(lab.url.split("/lab")[0] + "/lab/tree/guides/again.ipynb?reset")
    expect(lab.locator(".still:visible")).to_have_count(explorers)
    assert explorers > 10 and pixels(cell(lab, "darts")) and "darts hit" in cell(lab, "darts").inner_text()
    expect(lab.get_by_text(re.compile("model not found|Loading widget"))).to_have_count(0)
    expect(lab.locator(".still", has_text="modsel lab")).to_have_count(0)


@pytest.fixture(scope="module")
def box(lab):
    "The upload box, as a reader finds it: by the link at the top of any page."
    lab.get_by_role("link", name="upload your data").click()
    expect(lab.get_by_role("heading", name="Upload your data")).to_be_in_viewport()
    run_all(lab)
    return cell(lab, "upload")


def test_the_upload_box_is_on_the_first_screen(box):
    for name in ("Upload an alignment", "Upload a study's table"):
        expect(box.get_by_role("button", name=name)).to_be_in_viewport()


def send(box, button, file):
    with box.page.expect_file_chooser() as chooser:
        box.get_by_role("button", name=button).click()
    chooser.value.set_files(file)


def download(box, link):
    "The name and the text of the file that a link saves."
    with box.page.expect_download() as saved:
        box.get_by_role("link", name=link).click()
    return saved.value.suggested_filename, Path(saved.value.path()).read_text(encoding="utf-8")


def downloaded(box):
    return list(csv.DictReader(download(box, "ranking.csv")[1].splitlines()))


def workers(home):
    "The ids of the processes in which this server's kernels run their jobs."
    server = psutil.Process(json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())["pid"])
    found = set()
    for process in server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "popen_loky" in " ".join(process.cmdline()):
                found.add(process.pid)
    return found


def test_a_long_ranking_stops_on_cancel_and_when_the_page_is_run_again(box, home):
    others = workers(home)
    rng = random.Random(1)  # 300 unrelated sequences would take many minutes
    fasta = "".join(f">t{i}\n{''.join(rng.choices('ACGT', k=5000))}\n" for i in range(300))
    send(box, "Upload an alignment", {"name": "long.fasta", "mimeType": "text/plain", "buffer": fasta.encode()})
    expect(box).to_contain_text("Building a tree")
    cancel = box.get_by_role("button", name="Cancel")
    cancel.click()
    expect(box.get_by_role("alert")).to_contain_text("Cancelled")
    expect(cancel).to_be_hidden()
    assert workers(home) == others

    box.get_by_role("button", name="Rank again").click()
    expect(cancel).to_be_visible()
    assert workers(home) > others
    run_all(box.page)
    expect(box).to_contain_text("Nothing has been ranked")
    assert workers(home) == others and "long.fasta" in box.inner_text()


def test_an_alignment_is_ranked_and_downloaded(box):
    # This is larger than the messages that Jupyter allows by default.
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no alignment\n" * 1_000_000}
    send(box, "Upload an alignment", notes)
    expect(box.get_by_role("alert")).to_contain_text("notes.txt")
    send(box, "Upload an alignment", ROOT / "modsel" / "data" / "primates.nex")
    rows = downloaded(box)
    assert len(rows) >= 10 and rows[0]["n"] == "898" and pixels(box)
    expect(box).to_contain_text(f"{rows[0]['name']} is best by BIC")


def test_a_study_is_ranked_with_its_notes_in_view(box):
    table = (ROOT / "modsel" / "data" / "sleepstudy.csv").read_bytes().replace(b"249.56", b"NA")
    send(box, "Upload a study's table", {"name": "sleep.csv", "mimeType": "text/csv", "buffer": table})
    expect(box.get_by_role("columnheader", name="Subject")).to_be_visible()
    formulas, rank = box.locator("textarea"), box.get_by_role("button", name="Rank the formulas")
    formulas.fill("Reaction ~ Days + (1 | Subject)\nReaction ~ Dais + (Days | Subject)")
    rank.click()
    expect(box.get_by_role("alert")).to_contain_text(re.compile("Line 2 .*Dais"))
    formulas.fill("Reaction ~ Days + (1 | Subject)\nReaction ~ Days + (Days | Subject)")
    rank.click()
    notes = box.get_by_role("note")
    expect(notes).to_contain_text("left out")
    assert notes.bounding_box()["y"] < picture(box).bounding_box()["y"]
    assert notes.evaluate("notes => notes.scrollHeight <= notes.clientHeight + 1")
    best, _ = downloaded(box)
    assert (best["name"], best["n"]) == ("Reaction ~ Days + (Days | Subject)", "179")


def test_a_picture_is_no_table_and_a_ranking_goes_with_its_settings(box):
    send(box, "Upload a study's table", ROOT / "nbs" / "readme.png")
    expect(box.get_by_role("alert")).to_contain_text("The table was not taken. readme.png")
    box.get_by_label("family").select_option("poisson")
    expect(box.get_by_role("link")).to_have_count(0)
    box.get_by_label("family").select_option("default")
    assert downloaded(box)[0]["n"] == "179"


def test_a_saved_page_keeps_its_ranking_and_a_new_kernel_carries_on(box, home):
    page, typed = box.page, box.locator("textarea").input_value()
    with page.expect_response(lambda response: response.request.method == "PUT" and "/api/contents/" in response.url):
        page.keyboard.press("Control+s")
    saved = home / "modsel-book" / "guides" / "00_upload_your_data.ipynb"
    saved.with_name("later.ipynb").write_bytes(saved.read_bytes())
    page.goto(page.url.split("/lab")[0] + "/lab/tree/guides/later.ipynb?reset")
    expect(box.locator(".still")).to_contain_text(typed)
    name, report = download(box, "report")
    assert name == "sleep-report.html" and "(Days | Subject)" in report

    run_all(page)
    expect(box.locator("textarea")).to_have_value(typed)
    assert downloaded(box)[0]["n"] == "179"
