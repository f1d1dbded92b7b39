"""The daemon's side of `http.listen`: it owns the socket, and a child process serves it."""

import socket
import time
from typing import Self

from dedupd.daemon.settings import address_of
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.web.tokens import token_in
from dedupd.daemon.workers.child import Child
from dedupd.index.errors import DedupdError

_RESTART_SECONDS = 10.0


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise DedupdError(f"cannot listen on {host}:{port}: {cause}; choose another") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms
    return listener


class ServerProcess:
    def __init__(self, state: StateFolder) -> None:
        self._settings = state.settings
        token_in(state.state_dir)
        self._socket = listen(*address_of(self._settings.http.listen or ""))
        self._start()

    def _start(self) -> None:
        descriptor = self._socket.fileno()
        self._child = Child("dedupd.daemon.web.server", self._settings, descriptor, [descriptor])
        self._restart_due = time.monotonic() + _RESTART_SECONDS

    def poll(self) -> None:
        if self._child.process.poll() is not None and time.monotonic() >= self._restart_due:
            self._child.stop()
            self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.stop()
        self._socket.close()
