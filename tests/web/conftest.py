import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.serving import PATIENCE_MS, serving


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other modules' tests must not meet.
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture
def open_tab(browser):
    """Opens an address in a new tab. The test fails on an error in a script, and on a request to another host."""
    problems = []

    def open_at(address, width=1280, height=800, **device):
        tab = stack.enter_context(
            browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce", **device)
        )
        own = address.partition("#")[0]
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", problems.append)
        tab.on("request", lambda sent: own in sent.url or problems.append(sent.url))
        tab.goto(address)
        return tab

    with ExitStack() as stack:
        yield open_at
    assert not problems


@pytest.fixture
def open_view(open_tab):
    """Serves a run, and opens one of its views."""
    tabs = []

    def open_run(game, folder, view, **device):
        tabs.append(open_tab(f"{stack.enter_context(serving(game, folder))}#{view}", **device))
        return tabs[-1]

    with ExitStack() as stack:
        yield open_run
        for tab in tabs:
            tab.close()
