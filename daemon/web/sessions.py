"""Browsers that are signed in, and the one-time tickets that sign one in. A restart ends both."""

import hashlib
import secrets
from typing import NamedTuple

from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock

SESSION_SECONDS = 7 * 86400
TICKET_SECONDS = 3600


class Grant(NamedTuple):
    """What a secret stands for."""

    began: float  # as a date, since the monotonic clock stands still while a laptop sleeps
    origin: str  # of the page that signed in


class Secrets:
    """Random secrets that expire. They are filed by digest, so no lookup's time gives one away."""

    def __init__(self, seconds: float, clock: Clock = SYSTEM_CLOCK) -> None:
        self._seconds, self._clock = seconds, clock
        self._grants: dict[bytes, Grant] = {}

    def issue(self, origin: str = "") -> str:
        self._grants = {key: each for key, each in self._grants.items() if self._is_live(each)}
        secret = secrets.token_urlsafe(32)
        self._grants[_digest(secret)] = Grant(self._clock.date(), origin)
        return secret

    def find(self, secret: str) -> Grant | None:
        grant = self._grants.get(_digest(secret))
        return grant if grant and self._is_live(grant) else None

    def end(self, secret: str) -> bool:
        """Whether it was valid until now."""
        grant = self._grants.pop(_digest(secret), None)
        return bool(grant and self._is_live(grant))

    def _is_live(self, grant: Grant) -> bool:
        return abs(self._clock.date() - grant.began) < self._seconds


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
