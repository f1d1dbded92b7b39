"""May this file move, given that keeper? Pure functions of the facts; docs/matching.md."""

import os
from dataclasses import dataclass

from dedupd.daemon.roots.companions import role_of
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.records import Fingerprint, Mark, Stamp

MOST_TIMES_QUARANTINED = 3


@dataclass(frozen=True, slots=True)
class Companion:
    path: str
    stamp: Stamp
    fixed: str = ""  # why it cannot move


@dataclass(frozen=True, slots=True)
class File:
    """The facts about one file, as they were a moment ago."""

    path: str
    fingerprint: Fingerprint
    stamp: Stamp
    device: int = 0
    links: int = 1
    owner: int = 0
    tags: frozenset[tuple[str, bytes]] = frozenset()  # extended attributes that a user set
    marks: Mark = Mark.WAS_WHOLE
    seen: int = 0
    protected: bool = False
    writable: bool = True
    times_quarantined: int = 0  # how often this content was taken from this path before
    companions: tuple[Companion, ...] = ()
    belongs_to: str = ""  # the still of which it is the clip or the RAW
    data: bytes | None = None  # for an upload, which is in no file yet


def _name(path: str) -> str:
    return os.path.basename(path)


def why_fixed(file: File, by_itself: bool) -> str:
    """Why `file` stays whatever it matches. A user's own command overrides less than all."""
    if file.protected:
        return "it is in a protected folder"
    if not file.writable:
        return "its folder is read-only"
    if Mark.RESTORED in file.marks:
        return "it was restored before"
    if Mark.KEPT in file.marks:
        return "it is marked to be kept"
    if file.links > 1:
        return "it has hard links"
    if file.belongs_to:
        return f"it belongs to {_name(file.belongs_to)}"
    if by_itself and file.times_quarantined >= MOST_TIMES_QUARANTINED:
        return "it keeps coming back, as from a sync client; remove it at the source"
    return next(
        (f"its companion {_name(c.path)} {c.fixed}" for c in file.companions if c.fixed), ""
    )


def why_no_keeper(file: File, keeper: File, across_owners: bool) -> str:
    """What can be held against `keeper` without reading either file."""
    if (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode):
        return "the two are one file"
    if file.owner != keeper.owner and not across_owners:
        return "the other has another owner"
    if file.tags - keeper.tags:
        return "it has tags or comments in its attributes that the other lacks"
    for companion, twins in twins_of(file, keeper):
        if not twins:
            return f"the other has no companion like {_name(companion.path)}"
    return ""


def twins_of(file: File, keeper: File) -> list[tuple[Companion, list[Companion]]]:
    """For each companion, those of the keeper that might be identical to it."""
    moving = {file.path, *(companion.path for companion in file.companions)}
    return [
        (
            ours,
            [
                theirs
                for theirs in keeper.companions
                if (role_of(theirs.path), theirs.stamp.size)
                == (role_of(ours.path), ours.stamp.size)
                and theirs.path not in moving
            ],
        )
        for ours in file.companions
    ]


def why_no_copy(comparison: Comparison) -> str:
    return comparison.reason if comparison.kind is Kind.SIMILAR else comparison.surplus


def decide(
    file: File, keeper: File, comparison: Comparison, *, by_itself: bool, across_owners: bool
) -> str:
    """Why `file` stays; empty if it may move once its companions' bytes are confirmed."""
    return (
        why_no_copy(comparison)
        or why_fixed(file, by_itself)
        or why_no_keeper(file, keeper, across_owners)
    )
