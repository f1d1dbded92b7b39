"""The secret that every request needs."""

import os
import secrets
from pathlib import Path

from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.index.errors import DedupdError

_SHORTEST = 16


def token_in(state_dir: str) -> str:
    path = os.path.join(state_dir, "token")
    with locked(path + ".lock"):
        if not os.path.exists(path):
            durable.write_file(path, secrets.token_urlsafe(32).encode() + b"\n")
    if os.stat(path).st_mode & 0o077:
        os.chmod(path, 0o600)
    token = Path(path).read_text("utf-8-sig", "replace").strip()
    if len(token) < _SHORTEST or not token.isascii():
        raise DedupdError(
            f"{path} must hold {_SHORTEST} or more ASCII characters; delete it for a new one"
        )
    return token
