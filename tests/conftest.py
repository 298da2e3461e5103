import os

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from serving import launch_chromium, running


@pytest.fixture(scope="session")
def server():
    with running() as (url, _):
        yield url


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server, timeout=30, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def driver(request):
    from other_browsers import is_installed, launched  # Selenium, for the tests that need it

    if not is_installed(request.param):
        reason = f"{request.param} or its driver is missing: run scripts/install-other-browsers"
        (pytest.fail if os.environ.get("KERNELWALK_ALL_BROWSERS") else pytest.skip)(reason)
    with launched(request.param) as driver:
        yield driver


@pytest.fixture
def visit(browser, server):
    """Opens a path of the app, or any URL. The test fails if the console is not clean, or if a
    request goes anywhere but the page's own origin and the app's."""
    contexts, complaints = [], []

    def visit(url, width=1366, expect_errors=False, **options):
        url = server + url if url.startswith("/") else url
        viewport = {"width": width, "height": 768 if width > 500 else 844}
        context = browser.new_context(viewport=viewport, **{"reduced_motion": "reduce"} | options)
        context.set_default_timeout(10_000)
        contexts.append(context)
        page = context.new_page()
        allowed = (server, "/".join(url.split("/")[:3]), "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(allowed) or complaints.append(r.url))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        if not expect_errors:
            page.on("console", lambda message: complaints.append(message.text))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture(scope="session")
def axe():
    """What axe-core finds on a page, as rule names with their first offender."""
    runner = Axe()

    def findings(page):
        results = runner.run(page, options={"resultTypes": ["violations"], "preload": False})
        return {rule["id"]: rule["nodes"][0]["html"] for rule in results.response["violations"]}

    return findings
