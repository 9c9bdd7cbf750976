"""A real Chromium whose pages fail their test on any network request, failed load or console error."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.trialbook.site.showcase import shown, upstream_site  # noqa: F401

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
PATIENCE = 30_000  # milliseconds, for a busy machine

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """`new_page(width=375, color_scheme="dark", java_script_enabled=False)` opens a watched page.

    `server` is the address of the test's own web server, the one place that may be asked for anything.
    """
    contexts, faults = [], []

    def open_page(width=1280, height=900, server=None, **options):
        def is_outside(url):
            return urlsplit(url).scheme in ("http", "https") and not (server and url.startswith(server))

        def refuse(route):
            faults.append(f"network request: {route.request.url}")
            route.abort()

        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.route(is_outside, refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error on {page.url}: {error}"))
        page.on("console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location['url']}"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
