"""`modsel lab` from a built wheel, in a real JupyterLab: every explorer answers its controls."""

import csv
import json
import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError, expect

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    "The address of a JupyterLab that runs outside the repository, and with settings of its own."
    home = tmp_path_factory.mktemp("lab")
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
    command = [sys.executable, "-c", "from modsel.cli import main; main()", "lab", "--no-browser", "--allow-root"]
    with subprocess.Popen(command, cwd=home, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 600
            while not list(home.glob("runtime/jpserver-*-open.html")):  # written just after the server's details
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            port = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/guides/teaching.ipynb?token={token}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def lab(page, server):
    "The guide that has all of the explorers, after Run All Cells."
    page.goto(server)
    page.locator(".jp-StatusBar-Widget").get_by_text("| Idle").wait_for()
    started = page.locator(".jp-InputPrompt", has_text=re.compile(r"\[[*\d]")).first
    for _ in range(30):  # JupyterLab ignores the command until it has finished connecting
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        with suppress(TimeoutError):
            started.wait_for(timeout=20_000)
            break
    error = page.locator(".jp-OutputArea [data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
    page.get_by_role("button", name="Upload an alignment").or_(error).first.wait_for()
    assert error.all_inner_texts() == []
    return page


def cell(lab, call):
    "The output of the cell that makes this call."
    return lab.locator(".jp-CodeCell", has=lab.locator(".cm-content", has_text=f"{call}(")).locator(".jp-OutputArea")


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
    "call", ["bayes_rule", "surface", "darts", "stones", "criteria", "peak_and_area", "one_subject"]
)
def test_a_slider_redraws_the_picture(lab, call):
    output = cell(lab, call)
    before, source = pixels(output), picture(output).get_attribute("src")
    output.locator(".noUi-handle").first.press("ArrowRight")
    expect(picture(output)).not_to_have_attribute("src", source)
    assert pixels(output) != before and "exactly" in output.inner_text()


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
    output.get_by_role("button", name="Work it out").click()
    expect(output).to_contain_text("runs from")
    assert pixels(output) != ranking


def send(lab, output, file):
    with lab.expect_file_chooser() as chooser:
        output.get_by_role("button", name="Upload an alignment").click()
    chooser.value.set_files(file)


def test_an_upload_is_ranked_and_downloaded(lab):
    output = cell(lab, "upload")
    # This is larger than the messages that Jupyter allows by default.
    send(lab, output, {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no alignment\n" * 1_000_000})
    expect(output.get_by_role("alert")).to_contain_text("notes.txt")
    send(lab, output, ROOT / "modsel" / "data" / "primates.nex")
    with lab.expect_download() as download:
        output.get_by_role("link", name="ranking.csv").click()
    rows = list(csv.DictReader(Path(download.value.path()).read_text(encoding="utf-8").splitlines()))
    assert len(rows) == 88 and rows[0]["n"] == "898" and pixels(output)
    expect(output).to_contain_text(f"{rows[0]['name']} is best by BIC")
