"""The limits on what is decoded."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.index.errors import NeedsRoomError, UnreadableError
from dedupd.index.system import total_memory

OWN_CGROUPS, OWN_MOUNTS = "/proc/self/cgroup", "/proc/self/mountinfo"  # on Linux
MAX_PIXELS = 300_000_000
MAX_SIDE = 500_000  # each row and column costs memory of its own, however short it is
MAX_STILL_BYTES = 1 << 30
MAX_TEXT_BYTES = 64 << 20  # of a PNG's text, once it is inflated


def machine_memory(system: str = "/") -> int:
    """Bytes of RAM, or the share of it that a container or a systemd unit allows."""
    total = total_memory()
    with suppress(OSError, ValueError):
        for path in _cgroup_limit_files(system):
            with suppress(OSError, ValueError):  # absent, or "max"
                total = min(total, int(_lines(system, path)[0]))
    return total


def _lines(system: str, path: str) -> list[str]:
    with open(os.path.join(system, path.lstrip("/")), errors="surrogateescape") as file:
        return file.read().split("\n")


def _cgroup_limit_files(system: str) -> Iterator[str]:
    """Those of this process's cgroup and of each parent that is in sight, in v2 and v1."""
    groups = {}
    for line in filter(None, _lines(system, OWN_CGROUPS)):
        _, controllers, group = line.split(":", 2)
        groups.update(dict.fromkeys(controllers.split(","), group))
    for line in filter(None, _lines(system, OWN_MOUNTS)):
        fields = line.split(" ")
        (top, mount), kind, options = fields[3:5], fields[-3], fields[-1].split(",")
        if kind == "cgroup2":
            group, name = groups.get("", top), "memory.max"
        elif kind == "cgroup" and "memory" in options:
            group, name = groups.get("memory", top), "memory.limit_in_bytes"
        else:
            continue
        # A container mounts only its own part of the tree.
        steps = posixpath.relpath(group, top).split("/")
        for depth in range(1 if ".." in steps else len(steps) + 1):
            yield os.path.join(mount, *steps[:depth], name)


def default_memory() -> int:
    return machine_memory() * 3 // 4


@dataclass(frozen=True, slots=True)
class Limits:
    """The memory that a job may use, and the checks to make before it does."""

    memory: int = field(default_factory=default_memory)
    share: int | None = None  # what a job may take while others run beside it

    def admit_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise UnreadableError(
                f"it claims {width}×{height} pixels, past the limit of {MAX_PIXELS // 10**6} MP"
            )
        if max(width, height) > MAX_SIDE:
            raise UnreadableError(
                f"it claims {width}×{height} pixels, past the limit of {MAX_SIDE:,} a side"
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
