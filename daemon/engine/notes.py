"""What a picture's notes say of it: its sidecars, and the files that describe its folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dedupd.daemon.engine.folder_notes import why_refused
from dedupd.daemon.policy.files import Companion, File
from dedupd.daemon.policy.folder_dates import date_in
from dedupd.daemon.roots.companion_names import is_named_for
from dedupd.daemon.system.paths import steps_of
from dedupd.index import blob
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import RAW_SUFFIXES, VIDEO_SUFFIXES, suffix_of
from dedupd.index.jobs import Task, in_worker
from dedupd.index.metadata.dates.headers import Header
from dedupd.index.metadata.dates.taken import Taken
from dedupd.index.metadata.merge.merging_result import MergedSidecar
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.note_limits import limit_for
from dedupd.index.work import index

_WITH_FACTS = (".xmp", ".json", ".thm", ".xml", ".moi")
_MOST_DATED_STEPS = 5  # as in `1974/Summer/Cornwall/Beach`


def read_note(path: str) -> bytes:
    """A sidecar's bytes. One that is too large or unreadable gives bytes that equal no other's."""
    with suppress(OSError, ChangedError, UnreadableError):
        data, problem = _within_limits(path)
        if not problem:
            return data
    return b"?" + hashlib.sha256(os.fsencode(path)).hexdigest().encode()


def _within_limits(path: str) -> tuple[bytes, str]:
    """Its bytes, and the limit that it is past, if any."""
    limit = limit_for(path)
    if problem := limit.problem(blob.stamp_of(path).size):
        return b"", problem
    with blob.opened(path) as (file, _):
        data = file.read(limit.most_bytes + 1)
    return data, limit.problem(len(data), data)


def refused_among(companions: Iterable[str], in_folder: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The notes that are past the limits, each with its reason."""
    for path in (each for each in companions if suffix_of(each) in _WITH_FACTS):
        with suppress(OSError, ChangedError, UnreadableError):
            is_small = limit_for(path).is_surely_within(blob.stamp_of(path).size)
            if not is_small and (problem := _within_limits(path)[1]):
                yield path, problem
    yield from ((path, problem) for path in in_folder if (problem := why_refused(path)))


def notes_among(file: File, companions: Iterable[Companion]) -> list[Companion]:
    """Those that facts can be read from, the sidecar that programs prefer first."""
    notes = (c for c in companions if c.is_note and suffix_of(c.path) in _WITH_FACTS)
    return sorted(notes, key=lambda note: note.path != file.sidecar)


def read_notes(notes: Iterable[Companion]) -> tuple[tuple[str, bytes], ...]:
    return tuple((os.path.basename(note.path), read_note(note.path)) for note in notes)


def described(file: File, with_xmp: bool = True) -> Described:
    notes = notes_among(file, file.companions)
    wanted = (note for note in notes if with_xmp or suffix_of(note.path) != ".xmp")
    name, modified = os.path.basename(file.path), file.stamp.mtime_ns / 1e9
    picture = Described(file.side, name, modified, read_notes(wanted), file.listed)
    is_short = bool(file.sidecar) and not is_named_for(file.sidecar, file.path)
    date = folders_date(file)
    has_one = any(suffix_of(each.path) in VIDEO_SUFFIXES | RAW_SUFFIXES for each in file.companions)
    return replace(picture, has_short_sidecar=is_short, folders_date=date, has_raw_or_clip=has_one)


def folders_date(file: File) -> str:
    return date_in(steps_of(os.path.dirname(file.path))[-_MOST_DATED_STEPS:])


def time_taken(
    file: File, related: Sequence[Header] = (), in_folder: str = "", sidecar: bytes | None = None
) -> Task[Taken]:
    """In local time, by the most trusted source. `sidecar` is one that is planned for it."""
    picture = described(file)
    picture = (
        replace(picture, notes=((".new.xmp", sidecar), *picture.notes)) if sidecar else picture
    )
    call = partial(index.metadata.dates.capture.time_taken, picture, related, in_folder)
    return in_worker(call, file.stamp.size, carries_bytes=True)


def merging(
    copy: Described,
    keeper: Described,
    comparison: Comparison,
    sidecar: bytes | None,
    keeper_wins: bool = False,
) -> Task[MergedSidecar]:
    """What of the copy and its notes the keeper lacks, if it has this `sidecar`."""
    size = copy.side.fingerprint.size + keeper.side.fingerprint.size
    merge = index.metadata.merge.merging.merge
    return merge_job(partial(merge, copy, keeper, comparison, sidecar, keeper_wins), size)


def merge_job(call: partial[MergedSidecar], size: int) -> Task[MergedSidecar]:
    try:
        return (yield from in_worker(call, size, carries_bytes=True))
    except UnreadableError as error:
        return MergedSidecar(blocked=(f"what cannot be read ({error})",))
