"""May this file move, given that keeper? Pure functions of the facts; docs/matching.md."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.roots.companions import role_of
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.records import Fingerprint, Mark, Stamp

MOST_TIMES_QUARANTINED = 3


@dataclass(frozen=True, slots=True)
class Companion:
    """A file that goes where its picture goes."""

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


def why_fixed(file: File, by_itself: bool) -> Iterator[Objection]:
    """Why `file` stays whatever it matches. A user's own command overrides less than all."""
    if file.protected:
        yield Objection(Why.PROTECTED)
    if not file.writable:
        yield Objection(Why.READ_ONLY)
    if Mark.RESTORED in file.marks:
        yield Objection(Why.RESTORED)
    if Mark.KEPT in file.marks:
        yield Objection(Why.KEPT)
    if file.links > 1:
        yield Objection(Why.HARD_LINKS)
    if file.belongs_to:
        yield Objection(Why.BELONGS_TO, _name(file.belongs_to))
    if by_itself and file.times_quarantined >= MOST_TIMES_QUARANTINED:
        yield Objection(Why.KEEPS_RETURNING)
    for companion in (each for each in file.companions if each.fixed):
        yield Objection(Why.COMPANION_FIXED, f"{_name(companion.path)} {companion.fixed}")


def why_no_keeper(file: File, keeper: File, across_owners: bool) -> Iterator[Objection]:
    """What can be held against `keeper` without reading either file."""
    if (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode):
        yield Objection(Why.SAME_FILE)
    if file.owner != keeper.owner and not across_owners:
        yield Objection(Why.OTHER_OWNER)
    if file.tags - keeper.tags:
        yield Objection(Why.ATTRIBUTES)
    for companion, twins in twins_of(file, keeper):
        if not twins:
            yield Objection(Why.NO_TWIN, _name(companion.path))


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


def why_no_copy(comparison: Comparison) -> Objection | None:
    if comparison.kind is Kind.SIMILAR:
        return Objection(Why.DIFFERENT, comparison.reason)
    if comparison.better:
        return Objection(Why.BETTER, comparison.better)
    return Objection(Why.ADDS, comparison.adds) if comparison.adds else None


def decide(
    file: File, keeper: File, comparison: Comparison, by_itself: bool, across_owners: bool
) -> Objection | None:
    """Why `file` stays; None if it may move once its companions' bytes are confirmed."""
    rest = chain(why_fixed(file, by_itself), why_no_keeper(file, keeper, across_owners))
    return why_no_copy(comparison) or next(rest, None)
