"""For one file: find in the index the files that may keep it, and put them before the selector."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, tee
from typing import TYPE_CHECKING

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.policy.files import File, Place, Rules
from dedupd.daemon.policy.names import folded_stem
from dedupd.daemon.policy.preference import in_order_of_preference
from dedupd.daemon.policy.ranks import looks_like_a_backup
from dedupd.daemon.quarantine.snapshot import read_now
from dedupd.daemon.system.paths import is_within
from dedupd.index.comparison import Candidate, Kind
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match.comparer import Comparer
from dedupd.index.records import Entry, FileState, Fingerprint

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

_Match = tuple[Candidate, list[Entry]]
_MOST_RANKED = 8  # of many equal files, any one will do as a keeper until it goes itself


@dataclass(frozen=True, slots=True)
class Lookup:
    context: Context
    rules: Rules
    with_similar: bool = False  # decide even on matches that plainly differ
    passed_over: Callable[[str], bool] = lambda _: False
    on_stale: Callable[[str], None] = lambda _: None  # told of a file that is not as indexed
    on_match: Callable[[str], None] = lambda _: None  # and of a copy that does not let it go
    comparers: dict[bytes, Comparer] = field(default_factory=dict)
    _found: dict[tuple[bytes, bytes], Candidate] = field(default_factory=dict)

    def for_entry(self, entry: Entry) -> Task[Decision | None]:
        """Most files have no match, and for those the disk is not asked anything."""
        fingerprint = self.context.catalog.picture(entry.picture)
        if not fingerprint or fingerprint.format is Format.UNKNOWN:
            return None
        candidates, same_candidates = tee(self._candidates(fingerprint))
        matches = self._matches(fingerprint, entry.path, candidates)
        if (first := next(matches, None)) is None:
            return None
        file = self.context.facts.of_entry(entry, fingerprint)
        file = yield from self.with_backup(file, same_candidates)
        return (yield from self._selector().decision_on(file, self._files(chain([first], matches))))

    def for_file(self, file: File) -> Task[Decision | None]:
        found = self._files(self._matches(file.fingerprint, file.path))
        return self._selector().decision_on(file, found)

    def proven(
        self, file: File, keeper: File | None = None
    ) -> Task["tuple[Decision | None, Proof | None]"]:
        """For a file that is not about to move: its closest match, and the proof if that has all.

        A match counts only if it reads now as it was indexed. With a `keeper`, no other is tried.
        """
        selector, failed = self._selector(), set[str]()
        while True:
            indexed = self._files(self._matches(file.fingerprint, file.path), any_stamp=True)
            found = [keeper] if keeper else (each for each in indexed if each.path not in failed)
            decision = None if keeper and failed else (yield from selector.decision_on(file, found))
            if not decision:
                return None, None
            match, entry = decision.keeper, self.context.catalog.entry(decision.keeper.path)
            if decision.objections and (keeper or (entry and entry.stamp == match.stamp)):
                return decision, None
            with suppress(OSError, ChangedError, UnreadableError):
                if not decision.objections:
                    return decision, (yield from proving.of_decision(decision, decision.waived))
                read = yield from read_now([match.path], match.stamp.size)
                read.require(match.path, match.fingerprint.digest)
                return decision, None
            failed.add(match.path)
            self.on_stale(match.path)

    def with_backup(self, file: File, candidates: Iterator[Candidate] | None = None) -> Task[File]:
        """Notes whether it has a copy of the same name in another indexed folder."""
        top = "" if file.place.is_in_inboxes else file.place.top
        if not (others := top and self.context.roots.others_than(top)):
            return file
        stem, selector, catalog = folded_stem(file.path), self._selector(), self.context.catalog
        candidates = candidates or self._candidates(file.fingerprint)
        for candidate, entry in ((c, e) for c in candidates for e in catalog.files_of(c.picture)):
            if folded_stem(entry.path) != stem or is_within(entry.path, top):
                continue
            theirs = next((each for each in others if is_within(entry.path, each)), "")
            place = Place(os.path.dirname(entry.path), top=theirs)
            other = File(entry.path, candidate.fingerprint, entry.stamp, place)
            if looks_like_a_backup(file, other):
                with suppress(ChangedError, OSError):  # one that is unplugged counts as a copy
                    if (yield from selector.compare(file, other)).kind is Kind.SIMILAR:
                        continue
                return replace(file, backup_of=other.path)
        return file

    def _selector(self) -> KeeperSelector:
        return KeeperSelector(
            self.context,
            self.rules,
            on_stale=self.on_stale,
            on_match=self.on_match,
            comparers=self.comparers,
            candidates=self._found,
        )

    def pairs(self, fingerprint: Fingerprint, own: str) -> Iterator[tuple[Candidate, Entry]]:
        matches = self._matches(fingerprint, own)
        return ((candidate, entry) for candidate, entries in matches for entry in entries)

    def _matches(
        self, fingerprint: Fingerprint, own: str, candidates: Iterator[Candidate] | None = None
    ) -> Iterator[_Match]:
        """Library files before arrivals, which may yet move themselves."""
        later, takes_part = list[_Match](), self.context.roots.takes_part
        for candidate in candidates or self._candidates(fingerprint):
            self._found[fingerprint.digest, candidate.fingerprint.digest] = candidate
            entries = self.context.catalog.files_of(candidate.picture)
            entries = [
                e
                for e in entries
                if e.path != own and not self.passed_over(e.path) and takes_part(e.path)
            ]
            if arrivals := [each for each in entries if each.state is FileState.ARRIVAL]:
                later.append((candidate, arrivals))
            if older := [each for each in entries if each.state is not FileState.ARRIVAL]:
                yield candidate, older
        yield from sorted(later, key=lambda match: (match[0].fingerprint.rank, match[1][0].seen))

    def _candidates(self, fingerprint: Fingerprint) -> Iterator[Candidate]:
        """The same bytes first, which mostly spares the search by hash."""
        if own := self.context.catalog.picture_with(fingerprint.digest, fingerprint.size):
            yield Candidate(own, fingerprint)
        near = self.context.near(fingerprint, self.with_similar)
        yield from (candidate for candidate in near if candidate.picture != own)

    def _files(self, matches: Iterable[_Match], any_stamp: bool = False) -> Iterator[File]:
        """The disk is asked about each picture's files only when their turn comes."""
        for candidate, entries in matches:
            for at in range(0, len(entries), _MOST_RANKED):
                read = (
                    self._read(candidate, e, any_stamp) for e in entries[at : at + _MOST_RANKED]
                )
                yield from in_order_of_preference(list(filter(None, read)), self.rules)

    def _read(self, candidate: Candidate, entry: Entry, any_stamp: bool) -> File | None:
        if self.context.roots.is_online(entry.path):
            with suppress(ChangedError, OSError):
                file = self.context.facts.of(entry.path, candidate.fingerprint)
                if any_stamp or file.stamp == entry.stamp:
                    return file
            self.on_stale(entry.path)
        return None
