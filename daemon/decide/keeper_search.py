"""Find a file's keeper: candidates, then verification, then the policy."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

from dedupd.daemon.decide import policy
from dedupd.daemon.decide.facts import Facts
from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.decide.policy import Companion, File
from dedupd.daemon.event_log import Event, event
from dedupd.daemon.quarantine.record import Held, Part
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.settings import MatchSettings
from dedupd.index import jobs
from dedupd.index.comparison import Candidate, Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer, settled_without_decoding
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog

_CANDIDATES = 16


@dataclass(frozen=True, slots=True)
class VerifiedPair:
    """A file that is to move, and the one that stays in its stead; both were just hashed."""

    path: str
    stamp: Stamp
    digest: bytes
    keeper: str
    keeper_stamp: Stamp
    keeper_digest: bytes

    def as_part(self, path: str, held: str) -> Part:
        keeper = self.keeper, self.keeper_digest, self.keeper_stamp.size
        return Part(path, held, self.digest, self.stamp.size, *keeper)


@dataclass(frozen=True, slots=True)
class Decision:
    """A file beside its keeper or its closest match, and whether it may go."""

    file: File
    keeper: File
    comparison: Comparison
    objection: Objection | None  # why the file stays
    twins: tuple[VerifiedPair, ...] = ()  # filled in by `confirm`

    def as_event(self, name: str) -> Event:
        kind, reason = self.comparison.kind.value, str(self.objection or self.comparison.reason)
        return event(name, self.file.path, keeper=self.keeper.path, kind=kind, reason=reason)


@dataclass(frozen=True, slots=True)
class Options:
    """How a search is run, and whom it tells of what it meets."""

    by_itself: bool = True  # the daemon acts, not a user's command
    with_similar: bool = False  # rule even on matches that plainly differ
    excluded: Callable[[str], bool] = lambda _: False
    on_stale: Callable[[str], None] = lambda _: None
    on_match: Callable[[Entry], None] = lambda _: None


@dataclass(frozen=True, slots=True)
class KeeperSearch:
    """Finds the file that another can go for."""

    catalog: Catalog
    roots: Roots
    facts: Facts
    settings: MatchSettings
    options: Options = field(default_factory=Options)

    def using(self, options: Options) -> Self:
        return replace(self, options=options)

    def for_entry(self, entry: Entry) -> Task[Decision | None]:
        """The first keeper that lets `entry` move, or else its closest match, or else None."""
        fingerprint = self.catalog.picture(entry.picture)
        if not fingerprint or fingerprint.format is Format.UNKNOWN:
            return None
        pairs = self._pairs(fingerprint, entry.path)
        if (first := next(pairs, None)) is None:
            return None
        file = self.facts.of(entry, fingerprint, self.options.by_itself)
        return (yield from self._search(file, entry, chain([first], pairs), self._comparer(file)))

    def for_held(self, held: Held, trust_record: bool) -> Task[Decision | None]:
        """With its recorded keeper first. A trusted record saves decoding that pair."""
        file = self.facts.of_held(held)
        comparer = Comparer(Side(file.path, file.fingerprint), self.settings.search)
        picture = self.catalog.picture_with(held.lead.keeper_digest, held.lead.keeper_size)
        recorded = []
        if theirs := self.catalog.picture(picture):
            candidate = matching.relate(held.fingerprint, picture, theirs)
            files = sorted(self.catalog.files_of(picture), key=lambda e: e.path != held.lead.keeper)
            recorded = [(candidate, entry) for entry in files]
            if trust_record:
                comparer.known[theirs.digest] = Comparison(held.kind, held.reason)
        pairs = chain(recorded, self._pairs(held.fingerprint, ""))
        return (yield from self._search(file, None, pairs, comparer))

    def for_new(self, file: File) -> Task[Decision | None]:
        return self._search(file, None, self._pairs(file.fingerprint, ""), self._comparer(file))

    def for_pair(self, path: str, keeper_path: str) -> Task[Decision]:
        (_, file), (other, keeper) = self._indexed(path), self._indexed(keeper_path)
        candidate = matching.relate(file.fingerprint, other.picture, keeper.fingerprint)
        comparison = yield from self._comparer(file).against(candidate, keeper_path)
        return (yield from self._decision(file, keeper, comparison, None, other))

    def _comparer(self, file: File) -> Comparer:
        side = Side(file.path, file.fingerprint, file.data)
        return Comparer(side, self.settings.search, self.catalog)

    def _indexed(self, path: str) -> tuple[Entry, File]:
        entry = self.catalog.entry(path)
        if not entry or not (fingerprint := self.catalog.picture(entry.picture)):
            raise DedupdError(f"{path} is not in the index")
        return entry, self.facts.of(entry, fingerprint)

    def _pairs(self, fingerprint: Fingerprint, own: str) -> Iterator[tuple[Candidate, Entry]]:
        """Library files before arrivals, which may yet move themselves."""
        search, options = self.settings.search, self.options
        radius = max(search.radius, search.similar_radius if options.with_similar else 0)
        later = []
        for candidate in matching.candidates(self.catalog, fingerprint, radius, _CANDIDATES):
            quick = settled_without_decoding(fingerprint, candidate, search)
            if quick and quick.kind is Kind.SIMILAR and not options.with_similar:
                continue
            for entry in self.catalog.files_of(candidate.picture):
                if entry.path == own or options.excluded(entry.path):
                    continue
                if entry.state is FileState.ARRIVAL and options.by_itself:
                    later.append((candidate, entry))
                else:
                    yield candidate, entry
        yield from sorted(later, key=lambda pair: (pair[0].fingerprint.rank, pair[1].seen))

    def _search(
        self,
        file: File,
        entry: Entry | None,
        pairs: Iterable[tuple[Candidate, Entry]],
        comparer: Comparer,
    ) -> Task[Decision | None]:
        closest: Decision | None = None
        for candidate, other in pairs:
            known = comparer.known.get(candidate.fingerprint.digest)
            # Whoever restores a copy wants both, not that one in place of the original.
            restored = entry and Mark.RESTORED in other.marks and other.seen > entry.seen
            if restored or (known and policy.why_no_copy(known)):
                continue
            if not self.roots.is_online(other.path):
                continue
            try:
                keeper = self.facts.of(other, candidate.fingerprint, self.options.by_itself)
                comparison = yield from comparer.against(candidate, keeper.path)
                decision = yield from self._decision(file, keeper, comparison, entry, other)
            except (ChangedError, OSError) as error:
                path = error.path if isinstance(error, ChangedError) else error.filename
                if path == file.path:
                    raise
                self.options.on_stale(other.path)
                continue
            if not decision.objection:
                return decision
            if comparison.kind is not Kind.SIMILAR:
                self.options.on_match(other)
            if not closest or _closeness(decision) < _closeness(closest):
                closest = decision
        return closest

    def _decide(self, file: File, keeper: File, comparison: Comparison) -> Objection | None:
        by_itself, across_owners = self.options.by_itself, self.settings.across_owners
        return policy.decide(file, keeper, comparison, by_itself, across_owners)

    def _decision(
        self, file: File, keeper: File, comparison: Comparison, entry: Entry | None, other: Entry
    ) -> Task[Decision]:
        decision = Decision(file, keeper, comparison, self._decide(file, keeper, comparison))
        if not decision.objection and file.companions:
            decision = yield from self.confirm(decision)
        movable = other.state is FileState.ARRIVAL or not self.options.by_itself
        if decision.objection or not entry or not movable or keeper.seen < file.seen:
            return decision
        # The other could move too, and came later. If it is no better, it is the one to go.
        if comparison.kind is Kind.COPY and keeper.fingerprint.rank < file.fingerprint.rank:
            return decision
        candidate = matching.relate(keeper.fingerprint, entry.picture, file.fingerprint)
        reverse = yield from self._comparer(keeper).against(candidate, file.path)
        if self._decide(keeper, file, reverse):
            return decision
        return replace(decision, objection=Objection(Why.FIRST_SEEN))

    def confirm(self, decision: Decision) -> Task[Decision]:
        """Hash every file concerned, now: a keeper may have rotted since it was indexed."""
        if decision.twins:
            return decision
        families = policy.twins_of(decision.file, decision.keeper)
        twin = yield from _hashed(
            decision, [c for ours, theirs in families for c in (ours, *theirs)]
        )
        twins = [twin(decision.file.path, decision.keeper.path)]
        for ours, theirs in families:
            pairs = (twin(ours.path, other.path) for other in theirs)
            if not (same := next((p for p in pairs if p.digest == p.keeper_digest), None)):
                return replace(decision, objection=Objection(Why.TWIN_DIFFERS, ours.path))
            twins.append(same)
        return replace(decision, twins=tuple(twins))


def _hashed(
    decision: Decision, companions: list[Companion]
) -> Task[Callable[[str, str], VerifiedPair]]:
    pictures = decision.file, decision.keeper
    stamps = {file.path: file.stamp for file in pictures} | {c.path: c.stamp for c in companions}
    results = yield jobs.hashing(list(stamps), sum(stamp.size for stamp in stamps.values()))
    digests = {}
    for (path, expected), (digest, stamp) in zip(stamps.items(), results, strict=True):
        digests[path] = digest
        if stamp != expected:
            raise ChangedError(path)
    for file in pictures:
        if digests[file.path] != file.fingerprint.digest:
            raise ChangedError(file.path)
    return lambda a, b: VerifiedPair(a, stamps[a], digests[a], b, stamps[b], digests[b])


def _closeness(decision: Decision) -> int:
    return list(Kind).index(decision.comparison.kind)
