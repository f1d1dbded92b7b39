"""One browser for each module of the page's tests, and a tab and a server for each test."""

from contextlib import ExitStack

import pytest
from browser import CHROMIUM, chromium
from playwright.sync_api import expect
from review_page import DESKTOP, go, tab
from serving import serving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def context():
    if not CHROMIUM:
        pytest.skip("the page's tests need chromium on PATH")
    with chromium() as browser:
        yield browser.new_context(viewport=DESKTOP, ignore_https_errors=True)


@pytest.fixture
def page(context):
    with tab(context) as opened:
        yield opened


@pytest.fixture
def review(world, page):
    """Call it to serve the world, sign in and open a section. It returns the server's client."""
    with ExitStack() as stack:

        def start(section, *more):
            call = stack.enter_context(serving(world))
            stack.callback(page.goto, "about:blank")
            page.goto(call.link())
            go(page, section, *more)
            return call

        yield start
