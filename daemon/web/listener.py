"""The daemon's side of `http.listen`: it owns the socket, and a child process serves it."""

import socket

from dedupd.daemon.settings import Settings, address_of
from dedupd.daemon.system.clock import Clock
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
    """The socket, and the child that is kept serving it."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        token_in(settings.state_dir)
        self._socket = listen(*address_of(settings.http.listen or ""))
        self._child = Child("dedupd.daemon.web.server", settings, _RESTART_SECONDS, clock)
        self.poll()

    def poll(self) -> None:
        if self._child.may_start():
            self._child.start(0, [self._socket])

    def stop(self) -> None:
        self._child.stop()
        self._socket.close()
