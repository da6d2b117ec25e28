"""A real browser for the tests of the site and of JupyterLab."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 600_000  # ms. Every wait ends as soon as its condition holds, so this only matters on a slow machine.
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium, or set CHROMIUM to the path of a Chrome-like browser."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=PATIENCE)


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(PATIENCE)
    page.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, lambda route: route.abort())
    yield page
    page.close()
