"""The lasting secrets in the state folder, and what the bearer of each may ask for."""

import hmac
import os
import secrets
from enum import Enum
from pathlib import Path

from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.native import native
from dedupd.index import system
from dedupd.index.errors import DedupdError

_SHORTEST = 16


class Right(Enum):
    """What a token is for. The value is its file's name."""

    READ = "token-read"
    UPLOAD = "token-upload"
    ALL = "token"

    def covers(self, path: str) -> bool:
        return self is Right.ALL or path in _ROUTES[self]


_ROUTES = {
    Right.READ: {"/api/status", "/api/query", "/metrics", "/openapi.json"},
    Right.UPLOAD: {"/api/images", "/openapi.json"},
}


def token_in(state_dir: str, right: Right = Right.ALL) -> str:
    path = os.path.join(state_dir, right.value)
    with locked(os.path.join(state_dir, "token.lock")):
        if not os.path.exists(path):
            unfinished = path + durable.TEMPORARY  # it is private before it holds anything
            os.close(system.open_file(unfinished, os.O_WRONLY | os.O_CREAT))
            native.keep_private(unfinished)
            durable.write_file(path, secrets.token_urlsafe(32).encode() + b"\n")
    native.keep_private(path)
    token = Path(path).read_text("utf-8-sig", "replace").strip()
    if len(token) < _SHORTEST or not token.isascii():
        raise DedupdError(
            f"{path} must hold {_SHORTEST} or more ASCII characters; delete it for a new one"
        )
    return token


class Tokens:
    """All of a state folder's tokens. Those that are missing are made."""

    def __init__(self, state_dir: str) -> None:
        self._tokens = {right: token_in(state_dir, right).encode() for right in Right}

    def right_of(self, given: str) -> Right | None:
        """The least, if two files were given the same content."""
        typed = given.strip().encode(errors="replace")
        fitting = (r for r, token in self._tokens.items() if hmac.compare_digest(typed, token))
        return next(fitting, None)
