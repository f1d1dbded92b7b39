"""All that the owner would lose with a file, if only its keeper were left."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.daemon.policy.files import Companion, File
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.roots.companions import name_beside, role_of
from dedupd.index import jobs
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import suffix_of
from dedupd.index.imaging.files import opened
from dedupd.index.jobs import Job, Task
from dedupd.index.metadata.merge.merging_result import Merged

_MOST_NOTE_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Losses:
    """What would be lost, and which of the keeper's files stand in for the rest."""

    found: tuple[Objection, ...] = ()
    twins: Mapping[str, str] = field(default_factory=dict)  # companion: the keeper's identical one
    in_sidecar: bool = False  # some of its facts are held only with the keeper's sidecar


def losses(file: File, keeper: File, comparison: Comparison, in_full: bool) -> Task[Losses]:
    """Pixels, tags, attributes and companions.

    Of a different picture only the difference is given, unless the list is wanted `in_full`.
    """
    found = list(_in_the_file(file, keeper, comparison))
    is_copy = comparison.kind is not Kind.SIMILAR or comparison.likely
    if not (is_copy or in_full):
        return Losses(tuple(found))
    twins, unmatched = {}, {}
    for ours in file.companions:
        twin, objection = yield from _twin_of(ours, file, keeper)
        if twin:
            twins[ours.path] = twin.path
        if objection:
            unmatched[ours.path] = objection
    notes = [c for c in file.companions if c.path == file.sidecar and c.path not in twins]
    in_sidecar, may_be_held = False, is_copy and (in_full or not comparison.better)
    if may_be_held and (notes or (comparison.adds and (keeper.sidecar or in_full))):
        present = read_note(keeper.sidecar) if keeper.sidecar else None
        merged = yield from merging(file, keeper, comparison, [c.path for c in notes], present)
        if merged.holds and not any(note.tags for note in notes):
            in_sidecar = bool(keeper.sidecar)
            found = [*conflicts_of(merged), *(each for each in found if each.why is not Why.ADDS)]
            for note in notes:
                del unmatched[note.path]
    return Losses((*found, *unmatched.values()), twins, in_sidecar)


def _in_the_file(file: File, keeper: File, comparison: Comparison) -> Iterator[Objection]:
    if comparison.kind is Kind.SIMILAR:
        yield because(Why.DIFFERENT, comparison.reason)
    if comparison.better:
        yield because(Why.BETTER, comparison.better)
    if comparison.adds:
        yield because(Why.ADDS, comparison.adds)
    if lacking := file.tags - keeper.tags:
        yield because(Why.ATTRIBUTES, "it", ", ".join(sorted(name for name, _ in lacking)))


def _twin_of(
    ours: Companion, file: File, keeper: File
) -> Task[tuple[Companion | None, Objection | None]]:
    """The keeper's companion with the same bytes, and what would be lost with ours."""
    if ours.shared_with and any(each.path == ours.path for each in keeper.companions):
        return ours, None
    name, going = os.path.basename(ours.path), {each.path for each in file.along}
    alike = [c for c in keeper.companions if role_of(c.path) == role_of(ours.path)]
    alike = [each for each in alike if each.path not in going]
    for theirs in alike:
        if (yield from are_twins(ours, theirs)) or (
            yield from _has_grown(ours, theirs, file, keeper)
        ):
            lacking = ", ".join(sorted(name for name, _ in ours.tags - theirs.tags))
            return theirs, because(Why.ATTRIBUTES, name, lacking) if lacking else None
    if ours.is_label and alike:
        return None, because(Why.LABELS_DISAGREE, ours.path, alike[0].path)
    if ours.is_label:
        return None, because(Why.ONLY_LABEL, ours.path)
    return None, because(Why.TWIN_DIFFERS if alike else Why.NO_TWIN, name)


def _has_grown(ours: Companion, theirs: Companion, file: File, keeper: File) -> Task[bool]:
    """Whether the sidecar of a RAW, say, is the other's as it was before tags were added."""
    if suffix_of(ours.path) != ".xmp" or ours.path == file.sidecar or ours.stamp == theirs.stamp:
        return False
    is_alike = name_beside(ours.path, file.path, keeper.path).lower() == theirs.path.lower()
    return is_alike and (yield from sidecar_holds(theirs.path, ours.path, file))


def sidecar_holds(sidecar: str, other: str, picture: File) -> Task[bool]:
    same = Comparison(Kind.EXACT, "")
    merged = yield from merging(picture, picture, same, [other], read_note(sidecar))
    return merged.holds and not merged.conflicts


def are_twins(a: Companion, b: Companion) -> Task[bool]:
    """They have the same bytes, or are Takeout's JSON from two exports."""
    if (yield from _are_identical(a, b)):
        return True
    if a.stamp == b.stamp or suffix_of(a.path) != ".json":
        return False
    notes = read_note(a.path), read_note(b.path)
    return bool((yield Job("dedupd.index.metadata.read.takeout:say_the_same", notes, 0, True)))


def _are_identical(a: Companion, b: Companion) -> Task[bool]:
    """By the index, where it knows both. The gate reads them again before anything moves."""
    if a.stamp.size != b.stamp.size or a.stamp == b.stamp:
        return False
    if a.picture and b.picture:
        return a.picture == b.picture
    try:
        (ours, _), (theirs, _) = yield jobs.hashing([a.path, b.path], 2 * a.stamp.size)
    except (OSError, ChangedError):  # a link, or a file that has just gone
        return False
    return bool(ours == theirs)


def read_note(path: str) -> bytes:
    """A sidecar's bytes. One that is too large or unreadable gives bytes that equal no other's."""
    with suppress(OSError, ChangedError), opened(path) as (file, stamp):
        if stamp.size <= _MOST_NOTE_BYTES:
            return file.read()
    return b"?" + hashlib.sha256(os.fsencode(path)).hexdigest().encode()


def merging(
    file: File,
    keeper: File,
    comparison: Comparison,
    notes: list[str],
    sidecar: bytes | None,
    keeper_wins: bool = False,
    file_date: float | None = None,
) -> Task[Merged]:
    """What of `file` and its `notes` the keeper lacks, if it has this `sidecar`."""
    read = [(os.path.basename(path), read_note(path)) for path in notes]
    arguments = file.side, keeper.side, comparison.turn, read, sidecar, keeper_wins, file_date
    size = file.stamp.size + keeper.stamp.size
    try:
        merged: Merged = yield Job(
            "dedupd.index.metadata.merge.merging:merge", arguments, size, True
        )
    except UnreadableError as error:
        return Merged(blocked=(f"what cannot be read ({error})",))
    return merged


def conflicts_of(merged: Merged) -> Iterator[Objection]:
    return (because(Why.CONFLICT, each.name, each.ours, each.theirs) for each in merged.conflicts)
