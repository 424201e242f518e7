import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(browser):
    """Opens a file with everything drawn. The test fails if the page logs an error or asks for anything else."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    faults = []

    def opened(path):
        page, address = context.new_page(), path.resolve().as_uri()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda r: r.url.startswith((address, "blob:", "data:")) or faults.append(r.url))
        page.goto(address)
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        return page

    yield opened
    context.close()
    assert faults == []
