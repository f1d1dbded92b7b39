"""Headless browsers, for the tests of the page and for its screenshot. They look up no names."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from serving import free_port


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None)


CHROMIUM = _program(os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
FIREFOX = _program(os.environ.get("FIREFOX", "firefox-esr"), "firefox")
NAS = "photos.example.com"  # to Chromium, a name of this machine
_NO_TOOLBARS = ":root { min-width: 0 !important } #navigator-toolbox { display: none !important }"


@contextmanager
def chromium():
    names = f"--host-resolver-rules=MAP {NAS} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--disable-gpu", "--no-proxy-server", names]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def firefox(folder):
    """By Marionette, since Playwright drives only a Firefox of its own making."""
    from marionette_driver.marionette import Marionette

    # Its toolbars would keep the window from being as narrow as a phone.
    (styles := folder / "profile" / "chrome").mkdir(parents=True)
    (styles / "userChrome.css").write_text(_NO_TOOLBARS)
    prefs = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
    prefs |= {"fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}
    prefs |= {"toolkit.legacyUserProfileCustomizations.stylesheets": True}
    browser = Marionette(
        profile=str(styles.parent),
        port=free_port(),
        bin=FIREFOX,
        app="fxdesktop",
        headless=True,
        prefs=prefs,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        browser.start_session()
        browser.timeout.implicit = 60
        yield browser
    finally:
        browser.instance.close(clean=True)
        browser.client.close()
        browser.session = None
