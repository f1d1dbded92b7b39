"""Start a module in a process of its own, with a connection to it."""

import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from dedupd.daemon.system.native import native

_ROOM = 128 << 10  # for what has been sent and is not read yet


def start(
    module: str, sockets: Sequence[socket.socket] = (), is_apart: bool = False, **options: Any
) -> "tuple[subprocess.Popen[bytes], Connection[Any, Any]]":
    """It uses a pair of sockets, since every system can wait for several of those."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _ROOM)
            with suppress(OSError):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = native.start(["-P", "-m", module], [theirs, *sockets], is_apart, **options)
        return process, Connection(ours.detach())


def to_parent() -> "tuple[Connection[Any, Any], list[socket.socket]]":
    """And the other sockets that it was handed."""
    first, *others = native.sockets_from_parent()
    return Connection(first.detach()), others
