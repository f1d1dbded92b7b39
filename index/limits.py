"""The limits on what is decoded."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.index.errors import NeedsRoomError, UnreadableError

MAX_PIXELS = 300_000_000
MAX_STILL_BYTES = 1 << 30


def machine_memory() -> int:
    """Bytes of RAM, or a container's share of it."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as limit:
        total = min(total, int(limit.read()))
    return total


def default_memory() -> int:
    return machine_memory() * 3 // 4


@dataclass(frozen=True, slots=True)
class Limits:
    memory: int = field(default_factory=default_memory)
    share: int | None = None  # what a job may take while others run beside it

    def admit_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise UnreadableError(
                f"it claims {width}×{height} pixels, past the limit of {MAX_PIXELS // 10**6} MP"
            )

    def reserve(self, needed: float) -> None:
        """Call before allocating `needed` bytes."""
        if needed > self.memory:
            raise UnreadableError(
                f"it needs about {needed / 2**20:.0f} MB to decode, past the limit of "
                f"{self.memory >> 20} MB; raise memory_mb if the machine has more"
            )
        if self.share is not None and needed > self.share:
            raise NeedsRoomError
