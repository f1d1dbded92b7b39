"""Speak to systemd, if it started us."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dedupd.daemon.system.native import native
from dedupd.daemon.system.text import printable

_LONGEST_MOVE_SECONDS = 6 * 3600.0  # 100 GB at 5 MB/s


class Systemd:
    """The socket by which a service tells systemd that it is ready and alive."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for us.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        ours = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        watched = ours and microseconds.isdecimal() and int(microseconds)
        self.ping_seconds = int(microseconds) / 3e6 if watched else float("inf")
        self._pinged, self._status = 0.0, ""

    def send(self, *lines: str) -> None:
        if self._address:
            native.tell_service_manager(self._address, "\n".join(lines).encode())

    def reloading(self) -> None:
        self.send("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def alive(self, status: str) -> None:
        """Called from the pipeline's own loop, so the pings stop if that does."""
        now = time.monotonic()
        if now - self._pinged >= self.ping_seconds:
            self._pinged = now
            self.send("WATCHDOG=1")
        if status != self._status:
            self._status = status
            self.send(f"STATUS={printable(status)}")

    @contextmanager
    def alive_during_moves(self, seconds_busy: Callable[[], float]) -> Iterator[None]:
        """A long copy to another disk holds up the loop, and systemd must not end it for that."""
        ended, seconds = threading.Event(), min(self.ping_seconds, 30.0)

        def ping() -> None:
            while not ended.wait(seconds):
                if 0 < seconds_busy() < _LONGEST_MOVE_SECONDS:
                    self.send("WATCHDOG=1", f"EXTEND_TIMEOUT_USEC={int(3e6 * seconds)}")

        if self._address:
            threading.Thread(target=ping, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
