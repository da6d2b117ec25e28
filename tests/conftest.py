"""A real browser for the tests of the site and of JupyterLab."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 600_000  # ms. Every wait ends as soon as its condition holds, so this only matters on a slow machine.
expect.set_options(timeout=PATIENCE)

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox", "firefox-esr")}


def pytest_addoption(parser):
    parser.addoption("--browser", choices=PROGRAMS, default="chromium", help="The browser to test in.")


def pytest_collection_modifyitems(config, items):
    "A second browser repeats only the tests that use one."
    if config.getoption("--browser") != "chromium":
        items[:] = [item for item in items if "browser" in item.fixturenames]


@pytest.fixture(scope="session")
def browser(request):
    name = request.config.getoption("--browser")
    program = os.environ.get(name.upper()) or next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    assert program, f"Install {name}, or set {name.upper()} to its path."
    channel = "moz-firefox" if name == "firefox" else None  # Mozilla's own build, and not Playwright's patched one
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=program, channel=channel, timeout=PATIENCE)


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(PATIENCE)
    page.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, lambda route: route.abort())
    yield page
    page.close()
