"""`dedupd review`."""

import os
import secrets
import signal
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from urllib.parse import quote

from dedupd.daemon.cli import console
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.web.listener import listen
from dedupd.daemon.web.server import serve
from dedupd.daemon.web.tokens import token_in

_LOOPBACK = "127.0.0.1"


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, listen(_LOOPBACK, args.port) as listener:
        start = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token="
        link = start + quote(token_in(state.state_dir))
        console.emit({"url": link}) if args.json else console.say(link, "Ctrl-C stops it.")
        tickets = set()
        has_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        if has_screen and not args.no_browser and sys.stdout.isatty():
            # Other users can read a browser's command line, so it is not given the token.
            tickets.add(ticket := secrets.token_urlsafe(24))
            threading.Thread(target=webbrowser.open, args=(start + ticket,), daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            serve(state, listener, tickets)
    return 0
