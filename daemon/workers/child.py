"""A process beside the daemon that is handed its settings, and never outlives it."""

import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from socket import socket

from dedupd.daemon.settings import Settings
from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.native import native
from dedupd.daemon.workers import link


class Child:
    """Runs a module, one process at a time. Starts after a failure are `rest` seconds apart."""

    def __init__(self, module: str, settings: Settings, rest: float, clock: Clock) -> None:
        self._module, self._settings, self._rest, self._clock = module, settings, rest, clock
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self.failed = False

    def may_start(self) -> bool:
        if self._process and (code := self._process.poll()) is not None:
            self.stop()
            self.failed = bool(code)
        return not (
            self._process or (self.failed and self._clock.now() < self._started + self._rest)
        )

    def start(self, argument: int, sockets: Sequence[socket] = ()) -> None:
        # Apart, so that Ctrl-C and a reload signal reach only the daemon.
        self._process, self._link = link.start(self._module, sockets, is_apart=True)
        self._started, self.failed = self._clock.now(), False
        with suppress(OSError):
            self._link.send((self._settings, argument))

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            self._link.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            process.wait()


def from_parent() -> tuple[Settings, int, list[socket]]:
    """Its settings, argument and sockets. It gets SIGTERM when the parent ends or stops it."""
    parent, sockets = link.to_parent()
    try:
        settings, argument = parent.recv()
    except (EOFError, OSError):
        raise SystemExit from None

    def end_with_parent() -> None:
        native.readable([parent.fileno()], None)
        native.stop_own_process()

    threading.Thread(target=end_with_parent, daemon=True).start()
    return settings, argument, sockets
