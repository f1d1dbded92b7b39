"""`dedupd review`: serve the review page to this machine, and open it in a browser."""

import signal
import socket
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress

import uvicorn

from dedupd.daemon.cli import console
from dedupd.daemon.cli.indexing import catch_up, folders_named, state_for, take_in
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import pool_for
from dedupd.daemon.system.native import native
from dedupd.daemon.web.listener import listen
from dedupd.daemon.web.server import serve, server_for
from dedupd.daemon.web.sessions import TICKET_SECONDS, Secrets
from dedupd.daemon.workers.threaded import ThreadedPool

LOOPBACK = "127.0.0.1"
_HOW_TO_USE = "Open this link in a browser. It works only once. Press Ctrl-C to stop the page."


def main(args: Namespace, settings: Settings) -> int:
    folders = folders_named(args.dirs)
    with state_for(settings, folders) as state:
        take_in(state, folders)
        with pool_for(settings) as pool:
            catch_up(state, pool)
        tickets = Secrets(TICKET_SECONDS)
        with (
            listen(LOOPBACK, args.port) as listener,
            ThreadedPool(pool_for(settings)) as runner,
            server_for(state, runner, tickets) as server,
        ):
            open_page(server, listener, tickets, args)
    return 0


def open_page(
    server: uvicorn.Server, listener: socket.socket, tickets: Secrets, args: Namespace
) -> None:
    """Print its link, and serve it until Ctrl-C."""
    start = f"http://{LOOPBACK}:{listener.getsockname()[1]}/#ticket="
    for number in native.stop_signals:
        signal.signal(number, signal.default_int_handler)
    if native.has_screen() and not args.no_browser and sys.stdout.isatty():
        # The browser gets its own ticket, so that the printed link still works.
        opened = start + tickets.issue()
        threading.Thread(target=webbrowser.open, args=(opened,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        if args.json:
            console.emit({"url": start + tickets.issue()})
        else:
            console.say(start + tickets.issue(), _HOW_TO_USE)
        serve(server, listener)
