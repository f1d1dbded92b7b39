"""Turn what was read of a file into its entry: its picture, its state and its marks."""

import os
from dataclasses import dataclass, field, replace

from dedupd.daemon.event_log import Event, event
from dedupd.daemon.pipeline.intake.departures import Departures
from dedupd.daemon.planners.damage.changes import note_change, note_rewrite_of
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.state.recalled import Recalled, marks_for_the_log
from dedupd.index.errors import ChangedError, InternalError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.match.related import want_digests
from dedupd.index.records import (
    CHOICES,
    NOT_WHOLE,
    UNDECODED,
    Entry,
    FileState,
    Fingerprint,
    Mark,
    Reading,
    Stamp,
    Trait,
)
from dedupd.index.storage.catalog import Catalog

_LASTING = Mark.WAS_WHOLE | CHOICES


@dataclass(slots=True)
class Pending:
    """A file on its way from being noticed to being recorded."""

    path: str
    stamp: Stamp
    root: str
    first: bool  # part of a first scan
    seen: int
    live: bool  # an event brought it, not a scan of the whole root
    remote: bool = False  # it arrived on a network filesystem
    has_links: bool = False
    distrusted: bool = False  # its bytes are not as indexed, whatever its stamp says
    due: float | None = None  # None once it has settled
    delays: int = 0
    stale: bool = False  # it changed again while it was being read
    renamed_from: Entry | None = None
    rewritten_from: tuple[Entry, Fingerprint] | None = None  # if it was renamed as well
    result: Reading | Exception | None = None  # None: not media


@dataclass
class Recorder:
    """Writes the entries of files that have been read. Its caller holds the transaction."""

    _catalog: Catalog
    _index_writer: IndexWriter
    _held_table: HeldTable
    _mover: Mover
    _departures: Departures
    _recalled: Recalled
    # By inode: the entries whose name another file took.
    displaced: dict[int, Entry] = field(default_factory=dict)

    def note_companion(self, path: str) -> None:
        self._held_table.mark_for_recheck(self._held_table.named_like(path))

    def record(self, pending: Pending, events: list[Event]) -> Entry | None:
        path, index_writer = pending.path, self._index_writer
        old = self._catalog.entry(path)
        if old and old.picture and old.stamp.inode != pending.stamp.inode:
            self.displaced[old.stamp.inode] = old
        if former := pending.renamed_from:
            marks = former.marks | (Mark.RENAMED if former.stamp != pending.stamp else 0)
            entry = replace(former, path=path, stamp=pending.stamp, marks=marks)
            known = self._catalog.picture(entry.picture)
            if known and former.path != path:
                events += marks_for_the_log(entry, known.digest, renamed_from=former.path)
            if not known:  # it went with its last file: read again
                entry = replace(entry, picture=0, marks=entry.marks | Mark.RETRY)
                pending.stale = True
            index_writer.add(entry)
            if former.path != path and self._catalog.entry(former.path) == former:
                index_writer.remove(former.path)
        elif made := self._entry_for(pending, old, events):
            index_writer.add(entry := made, is_reread=bool(old))
        else:
            return None
        if not old:
            self.note_companion(path)
        return entry

    def _entry_for(self, pending: Pending, old: Entry | None, events: list[Event]) -> Entry | None:
        result, picture, problem, returning = pending.result, 0, "", None
        marks = old.marks & _LASTING if old else Mark(0)
        if not old:
            marks = self._recalled.marks_of(pending.path)
        if was_unsteady(pending) or isinstance(result, FileNotFoundError | NotADirectoryError):
            if old or not pending.first or not os.path.lexists(pending.path):
                return None
            marks |= Mark.RETRY | Mark.WAS_WHOLE
        elif isinstance(result, Reading):
            picture = self._catalog.picture_with(result.digest, pending.stamp.size)
            if not old:
                earlier = self._departures.digest_at(pending.path, pending.stamp.size)
                if earlier not in (b"", result.digest):  # some programs save through another name
                    events += note_rewrite_of(
                        self._catalog, pending.path, earlier, pending.stamp.size
                    )
                returning = self._departures.take_back(pending.path, pending.stamp, result.digest)
                marks |= self._inherited(pending, result.digest, picture, returning)
            if found := result.fingerprint:
                picture = self._catalog.add_picture(found, result.sample)
            if old and old.picture != picture:
                events += marks_for_the_log(old, result.digest)
            if result.fingerprint and result.fingerprint.clip:
                want_digests(self._catalog, picture)
            if not (fingerprint := result.fingerprint or self._catalog.picture(picture)):
                return None
            marks |= Mark(0) if fingerprint.traits & NOT_WHOLE else Mark.WAS_WHOLE
            marks |= Mark.NEEDS_DECODER if Trait.NO_DECODER in fingerprint.traits else Mark(0)
            if fingerprint.traits & UNDECODED:
                problem = result.problem or "it has the same bytes as another unreadable file"
            else:
                problem = result.problem
        elif result:
            # What could not be read is not known to be incomplete, so it stays what it was.
            marks |= Mark.WAS_WHOLE if pending.first else Mark(0)
            marks |= Mark.RETRY if isinstance(result, OSError | InternalError) else Mark(0)
            if isinstance(result, InternalError):
                events.append(event("warning", pending.path, reason=str(result)))
            elif suffix_of(pending.path) in MEDIA_SUFFIXES:
                problem = (result.strerror or "") if isinstance(result, OSError) else str(result)
        if old:
            events += note_change(self._catalog, old, pending.stamp, picture)
        elif pending.rewritten_from:
            former, before = pending.rewritten_from
            events += note_change(self._catalog, former, pending.stamp, picture, before)
        repeated = old and old.picture == picture and (picture or old.stamp == pending.stamp)
        if problem and not repeated:
            events.append(event("unreadable", pending.path, reason=problem))
        state = state_after_reading(pending.first or bool(returning), old, picture)
        seen = (old or returning or pending).seen
        return Entry(pending.path, pending.stamp, picture, seen, state, marks)

    def _inherited(
        self, pending: Pending, digest: bytes, picture: int, returning: Entry | None
    ) -> Mark:
        """The marks of a file at a new path, if it is one that was known before."""
        if returning:
            return returning.marks & _LASTING
        if pending.first and (recalled := self._recalled.marks_of_content(digest)):
            return recalled
        if not pending.first and self._was_taken_from_quarantine(digest):
            return Mark.RESTORED
        others = self._catalog.files_of(picture) if picture and not pending.first else []
        return self._departures.choices_for(pending.path, pending.stamp, digest, others)

    def _was_taken_from_quarantine(self, digest: bytes) -> bool:
        """Dragging a file out of the quarantine by hand is a restore too."""
        held_table = self._held_table
        records = filter(None, map(held_table.get, held_table.with_content(digest, limit=64)))
        missing = (held for held in records if not os.path.lexists(held.lead.held))
        gone = [held.id for held in missing if self._mover.can_reach(held)]
        held_table.mark_for_recheck(gone)
        return bool(gone)


def was_unsteady(pending: Pending) -> bool:
    result = pending.result
    changed = isinstance(result, Reading) and result.stamp != pending.stamp
    return changed or isinstance(result, ChangedError)


def state_after_reading(first: bool, old: Entry | None, picture: int) -> FileState:
    if not picture or (first and not old):
        return FileState.LIBRARY
    if not old:
        return FileState.ARRIVAL
    if old.picture == picture or old.state is FileState.ARRIVAL:
        return old.state
    if first or (not old.picture and Mark.RETRY in old.marks and Mark.WAS_WHOLE in old.marks):
        return FileState.LIBRARY
    return FileState.CHANGED if Mark.WAS_WHOLE in old.marks else FileState.ARRIVAL
