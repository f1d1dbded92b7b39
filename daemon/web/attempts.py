"""Slow down and log those who give a wrong secret."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from dedupd.daemon.system import text

PAUSE_SECONDS = 0.5
# The event log rotates, so a flood of failures must not push the moves out of it.
_SECONDS_BETWEEN_EVENTS = 60
_T = TypeVar("_T")


class Attempts:
    """One client's attempts take turns, and a failed one keeps its turn for a while.

    So guessing side by side is no faster, and yet nobody is ever locked out.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._unlogged, self._next_event = warn, 0, 0.0
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def checked(self, client: str, check: Callable[[], _T]) -> _T:
        async with self._turns.setdefault(client, asyncio.Lock()):
            if not (result := check()):
                await self._log(f"a sign-in from {text.printable(client[:64])} failed")
                await asyncio.sleep(PAUSE_SECONDS)
            return result

    async def _log(self, line: str) -> None:
        logging.getLogger("dedupd").warning("dedupd: %s", line)
        if time.monotonic() < self._next_event:
            self._unlogged += 1
            return
        if self._unlogged:
            line += f", as did {text.count(self._unlogged, 'other')} since the last such warning"
        self._unlogged, self._next_event = 0, time.monotonic() + _SECONDS_BETWEEN_EVENTS
        await asyncio.to_thread(self._warn, line)
