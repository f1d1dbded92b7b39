"""Find a file's keeper: candidates, then verification, then the policy."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from itertools import chain

from dedupd import __version__
from dedupd.daemon.decide import policy
from dedupd.daemon.decide.policy import Companion, File
from dedupd.daemon.event_log import Event, event
from dedupd.daemon.quarantine.record import Held, Part
from dedupd.daemon.state.folder import StateFolder
from dedupd.index import jobs
from dedupd.index.comparison import Candidate, Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError, StoreFullError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import PICTURE_KEY

FIRST_SEEN = "it was seen first, and the other is no better"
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
    file: File
    keeper: File
    comparison: Comparison
    objection: str  # why the file stays; empty if it may move
    twins: tuple[VerifiedPair, ...] = ()  # filled in by `confirm`

    def as_event(self, name: str) -> Event:
        kind, reason = self.comparison.kind.value, self.objection or self.comparison.reason
        return event(name, self.file.path, keeper=self.keeper.path, kind=kind, reason=reason)


@dataclass(frozen=True, slots=True)
class Options:
    by_itself: bool = True  # the daemon acts, not a user's command
    with_similar: bool = False  # rule even on matches that plainly differ
    remember: bool = False  # store verdicts, for a listing that will be asked for again
    excluded: Callable[[str], bool] = lambda _: False
    on_stale: Callable[[str], None] = lambda _: None
    on_match: Callable[[Entry], None] = lambda _: None


class KeeperSearch:
    def __init__(self, state: StateFolder, options: Options) -> None:
        self._state, self._options = state, options
        self._catalog, self._facts = state.catalog, state.facts
        self._verdicts = state.store.table("verdicts")

    def for_entry(self, entry: Entry) -> Task[Decision | None]:
        """The first keeper that lets `entry` move, or else its closest match, or else None."""
        fingerprint = self._catalog.picture(entry.picture)
        if not fingerprint or fingerprint.format is Format.UNKNOWN:
            return None
        pairs = self._pairs(fingerprint, entry.path)
        if (first := next(pairs, None)) is None:
            return None
        file = self._facts.of(entry, fingerprint, self._options.by_itself)
        return (yield from self._search(file, entry, chain([first], pairs), {}))

    def for_held(self, held: Held, trust_record: bool) -> Task[Decision | None]:
        """As `rule`, with its recorded keeper first. A trusted record saves decoding that pair."""
        file = self._facts.of_held(held)
        picture = self._catalog.picture_with(held.lead.keeper_digest, held.lead.keeper_size)
        recorded, compared = [], {}
        if theirs := self._catalog.picture(picture):
            candidate = matching.relate(held.fingerprint, picture, theirs)
            files = sorted(
                self._catalog.files_of(picture), key=lambda e: e.path != held.lead.keeper
            )
            recorded = [(candidate, entry) for entry in files]
            compared = {picture: Comparison(held.kind, held.reason)} if trust_record else {}
        pairs = chain(recorded, self._pairs(held.fingerprint, ""))
        return (yield from self._search(file, None, pairs, compared))

    def for_new(self, file: File) -> Task[Decision | None]:
        return self._search(file, None, self._pairs(file.fingerprint, ""), {})

    def for_pair(self, path: str, keeper_path: str) -> Task[Decision]:
        (_, file), (other, keeper) = self._indexed(path), self._indexed(keeper_path)
        candidate = matching.relate(file.fingerprint, other.picture, keeper.fingerprint)
        comparison = yield from self._compare(file, keeper_path, candidate)
        return (yield from self._decision(file, keeper, comparison, None, other))

    def _indexed(self, path: str) -> tuple[Entry, File]:
        entry = self._catalog.entry(path)
        if not entry or not (fingerprint := self._catalog.picture(entry.picture)):
            raise DedupdError(f"{path} is not in the index")
        return entry, self._facts.of(entry, fingerprint)

    def _pairs(self, fingerprint: Fingerprint, own: str) -> Iterator[tuple[Candidate, Entry]]:
        """Library files before arrivals, which may yet move themselves."""
        settings, options = self._state.search, self._options
        radius = max(settings.radius, settings.similar_radius * options.with_similar)
        later = []
        for candidate in matching.candidates(self._catalog, fingerprint, radius, _CANDIDATES):
            quick = matching.settled_without_decoding(fingerprint, candidate, settings)
            if quick and quick.kind is Kind.SIMILAR and not options.with_similar:
                continue
            for entry in self._catalog.files_of(candidate.picture):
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
        compared: dict[int, Comparison],
    ) -> Task[Decision | None]:
        closest: Decision | None = None
        refuted = 0
        for candidate, other in pairs:
            known = compared.get(candidate.picture)
            if known and policy.why_no_copy(known):
                continue
            quick = matching.settled_without_decoding(
                file.fingerprint, candidate, self._state.search
            )
            if closest and quick and quick.kind is Kind.SIMILAR:
                continue
            if not (known or quick) and refuted >= matching.MOST_REFUTED:
                continue
            # Whoever restores a copy wants both, not that one in place of the original.
            if entry and Mark.RESTORED in other.marks and other.seen > entry.seen:
                continue
            if not self._state.roots.is_online(other.path):
                continue
            try:
                keeper = self._facts.of(other, candidate.fingerprint, self._options.by_itself)
                comparison = known or (yield from self._compare(file, keeper.path, candidate))
                compared[candidate.picture] = comparison
                refuted += not quick and comparison.kind is Kind.SIMILAR
                decision = yield from self._decision(file, keeper, comparison, entry, other)
            except (ChangedError, OSError) as error:
                path = error.path if isinstance(error, ChangedError) else error.filename
                if path == file.path:
                    raise
                self._options.on_stale(other.path)
                continue
            if not decision.objection:
                return decision
            if comparison.kind is not Kind.SIMILAR:
                self._options.on_match(other)
            if not closest or _closeness(decision) < _closeness(closest):
                closest = decision
        return closest

    def _decide(self, file: File, keeper: File, comparison: Comparison) -> str:
        across = self._state.settings.match.across_owners
        by_itself = self._options.by_itself
        return policy.decide(file, keeper, comparison, by_itself=by_itself, across_owners=across)

    def _decision(
        self, file: File, keeper: File, comparison: Comparison, entry: Entry | None, other: Entry
    ) -> Task[Decision]:
        decision = Decision(file, keeper, comparison, self._decide(file, keeper, comparison))
        if not decision.objection and file.companions:
            decision = yield from self.confirm(decision)
        movable = other.state is FileState.ARRIVAL or not self._options.by_itself
        if decision.objection or not entry or not movable or keeper.seen < file.seen:
            return decision
        # The other could move too, and came later. If it is no better, it is the one to go.
        if comparison.kind is Kind.COPY and keeper.fingerprint.rank < file.fingerprint.rank:
            return decision
        reverse = matching.relate(keeper.fingerprint, entry.picture, file.fingerprint)
        if self._decide(keeper, file, (yield from self._compare(keeper, file.path, reverse))):
            return decision
        return replace(decision, objection=FIRST_SEEN)

    def _compare(self, file: File, other: str, candidate: Candidate) -> Task[Comparison]:
        settings = self._state.search
        if quick := matching.settled_without_decoding(file.fingerprint, candidate, settings):
            return quick
        suffix = f"{__version__}b {settings.recoloured}".encode()
        key = PICTURE_KEY.pack(candidate.picture) + file.fingerprint.digest[:16] + suffix
        if self._options.remember and (stored := self._verdicts.get(key)):
            kind, *fields, region, _ = json.loads(stored)
            return replace(Comparison(Kind(kind), *fields), region=region and tuple(region))
        side = Side(file.path, file.fingerprint, file.data)
        comparison = yield from matching.compared(side, other, candidate, settings, self._remember)
        if self._options.remember and not comparison.reason.startswith(matching.NOT_COMPARED):
            with suppress(StoreFullError):
                self._verdicts.put(key, json.dumps(astuple(comparison)).encode())
        return comparison

    def _remember(self, fingerprint: Fingerprint, pixel_digest: bytes) -> None:
        with suppress(StoreFullError):
            self._catalog.set_pixel_digest(fingerprint, pixel_digest)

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
                return replace(
                    decision, objection=f"the other's companion differs from {ours.path}"
                )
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
