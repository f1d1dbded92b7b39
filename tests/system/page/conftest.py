"""One browser for each module of the page's tests, and a tab and a server for each test."""

from contextlib import ExitStack, contextmanager

import pytest
from browser import CHROMIUM, FIREFOX, chromium, firefox
from playwright.sync_api import expect
from review_page import DESKTOP, PHONE, go, tab
from screens import ChromiumScreen, FirefoxScreen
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


@pytest.fixture(scope="module")
def marionette(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("it needs firefox on PATH")
    with firefox(tmp_path_factory.mktemp("browser") / "firefox") as browser:
        yield browser


@pytest.fixture(params=["chromium-desktop", "chromium-phone", "firefox-desktop", "firefox-phone"])
def screen(request):
    size = PHONE if request.param.endswith("phone") else DESKTOP
    if request.param.startswith("chromium"):
        return ChromiumScreen(request.getfixturevalue("page"), size)
    return FirefoxScreen(request.getfixturevalue("marionette"), size)


@pytest.fixture
def show(world, screen):
    """Call it to serve the world and open a section on the `screen`. `restarting` is a pause."""
    with ExitStack() as server:

        def start(section):
            start.call = server.enter_context(serving(world))
            screen.open(start.call.link())
            screen.go(section)
            return start.call

        @contextmanager
        def restarting():
            server.close()
            yield
            start.call = server.enter_context(serving(world, start.call.port))

        start.restarting = restarting
        yield start
        errors = screen.errors()
        screen.navigate("about:blank")
    assert not errors
