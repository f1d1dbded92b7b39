"""Browsers that are signed in, and the one-time tickets that sign one in."""

import hmac
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dedupd.daemon.system import durable
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock

SESSION_SECONDS = 7 * 86400
TICKET_SECONDS = 3600


class Grant(NamedTuple):
    """What a secret stands for."""

    began: float  # as a date, since the monotonic clock stands still while a laptop sleeps
    origin: str  # of the page that signed in


class Secrets:
    """Random secrets that expire. With a `folder` they outlast a restart, unless `key` changes.

    Each is filed by a keyed digest, so neither the folder nor a lookup's time gives one away.
    """

    def __init__(
        self, seconds: float, clock: Clock = SYSTEM_CLOCK, folder: str = "", key: bytes = b""
    ) -> None:
        self._seconds, self._clock, self._folder, self._key = seconds, clock, folder, key
        self._in_memory: dict[str, Grant] = {}

    def issue(self, origin: str = "") -> str:
        self._drop_expired()
        secret, grant = secrets.token_urlsafe(32), Grant(self._clock.date(), origin)
        if not self._stored(name := self._name(secret), grant):
            self._in_memory[name] = grant
        return secret

    def find(self, secret: str) -> Grant | None:
        return self._live(self._name(secret))

    def end(self, secret: str) -> bool:
        """Whether it was valid until now."""
        if grant := self.find(secret):
            self._drop(self._name(secret))
        return bool(grant)

    def _name(self, secret: str) -> str:
        return hmac.digest(self._key, secret.encode(errors="replace"), "sha256").hex()

    def _stored(self, name: str, grant: Grant) -> bool:
        """On a full disk it is not, and yet people must get in to make room."""
        with suppress(OSError):
            if self._folder:
                durable.make_folders(self._folder, 0o700)
                durable.write_file(os.path.join(self._folder, name), json.dumps(grant).encode())
                return True
        return False

    def _live(self, name: str) -> Grant | None:
        grant = self._in_memory.get(name)
        if not grant and self._folder:
            with suppress(OSError, ValueError, TypeError):
                began, origin = json.loads(Path(self._folder, name).read_bytes())
                grant = Grant(float(began), str(origin))
        return grant if grant and abs(self._clock.date() - grant.began) < self._seconds else None

    def _drop(self, name: str) -> None:
        if not self._in_memory.pop(name, None) and self._folder:
            durable.remove_file(os.path.join(self._folder, name))

    def _drop_expired(self) -> None:
        with suppress(OSError):
            stored = os.listdir(self._folder) if self._folder else []
            for name in [name for name in (*self._in_memory, *stored) if not self._live(name)]:
                self._drop(name)
