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
from dedupd.daemon.state.folder import Workspace
from dedupd.index import jobs
from dedupd.index.comparison import Candidate, Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError, StoreFullError
from dedupd.index.formats import Format
from dedupd.index.jobs import Case
from dedupd.index.match import matching
from dedupd.index.records import Entry, Fingerprint, Mark, Stamp, Standing
from dedupd.index.storage.catalog import PICTURE_KEY

FIRST_SEEN = "it was seen first, and the other is no better"
_CANDIDATES = 16


@dataclass(frozen=True, slots=True)
class Twin:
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
class Ruling:
    file: File
    keeper: File
    comparison: Comparison
    objection: str  # why the file stays; empty if it may move
    twins: tuple[Twin, ...] = ()  # filled in by `confirm`

    def as_event(self, name: str) -> Event:
        kind, reason = self.comparison.kind.value, self.objection or self.comparison.reason
        return event(name, self.file.path, keeper=self.keeper.path, kind=kind, reason=reason)


@dataclass(frozen=True, slots=True)
class Terms:
    by_itself: bool = True  # the daemon acts, not a user's command
    with_similar: bool = False  # rule even on matches that plainly differ
    remember: bool = False  # store verdicts, for a listing that will be asked for again
    excluded: Callable[[str], bool] = lambda _: False
    on_stale: Callable[[str], None] = lambda _: None
    on_match: Callable[[Entry], None] = lambda _: None


class Judge:
    def __init__(self, workspace: Workspace, terms: Terms) -> None:
        self._workspace, self._terms = workspace, terms
        self._catalog, self._facts = workspace.catalog, workspace.facts
        self._verdicts = workspace.store.table("verdicts")

    def rule(self, entry: Entry) -> Case[Ruling | None]:
        """The first keeper that lets `entry` move, or else its closest match, or else None."""
        fingerprint = self._catalog.picture(entry.picture)
        if not fingerprint or fingerprint.format is Format.UNKNOWN:
            return None
        pairs = self._pairs(fingerprint, entry.path)
        if (first := next(pairs, None)) is None:
            return None
        file = self._facts.of(entry, fingerprint, self._terms.by_itself)
        return (yield from self._search(file, entry, chain([first], pairs), {}))

    def rule_on_held(self, held: Held, trust_record: bool) -> Case[Ruling | None]:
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

    def rule_on_new(self, file: File) -> Case[Ruling | None]:
        return self._search(file, None, self._pairs(file.fingerprint, ""), {})

    def rule_on_pair(self, path: str, keeper_path: str) -> Case[Ruling]:
        (_, file), (other, keeper) = self._indexed(path), self._indexed(keeper_path)
        candidate = matching.relate(file.fingerprint, other.picture, keeper.fingerprint)
        comparison = yield from self._compare(file, keeper_path, candidate)
        return (yield from self._ruling(file, keeper, comparison, None, other))

    def _indexed(self, path: str) -> tuple[Entry, File]:
        entry = self._catalog.entry(path)
        if not entry or not (fingerprint := self._catalog.picture(entry.picture)):
            raise DedupdError(f"{path} is not in the index")
        return entry, self._facts.of(entry, fingerprint)

    def _pairs(self, fingerprint: Fingerprint, own: str) -> Iterator[tuple[Candidate, Entry]]:
        """Library files before arrivals, which may yet move themselves."""
        settings, terms = self._workspace.search, self._terms
        radius = max(settings.radius, settings.similar_radius * terms.with_similar)
        later = []
        for candidate in matching.candidates(self._catalog, fingerprint, radius, _CANDIDATES):
            quick = matching.settled_without_decoding(fingerprint, candidate, settings)
            if quick and quick.kind is Kind.SIMILAR and not terms.with_similar:
                continue
            for entry in self._catalog.files_of(candidate.picture):
                if entry.path == own or terms.excluded(entry.path):
                    continue
                if entry.standing is Standing.ARRIVAL and terms.by_itself:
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
    ) -> Case[Ruling | None]:
        closest: Ruling | None = None
        refuted = 0
        for candidate, other in pairs:
            known = compared.get(candidate.picture)
            if known and policy.why_no_copy(known):
                continue
            quick = matching.settled_without_decoding(
                file.fingerprint, candidate, self._workspace.search
            )
            if closest and quick and quick.kind is Kind.SIMILAR:
                continue
            if not (known or quick) and refuted >= matching.MOST_REFUTED:
                continue
            # Whoever restores a copy wants both, not that one in place of the original.
            if entry and Mark.RESTORED in other.marks and other.seen > entry.seen:
                continue
            if not self._workspace.roots.is_online(other.path):
                continue
            try:
                keeper = self._facts.of(other, candidate.fingerprint, self._terms.by_itself)
                comparison = known or (yield from self._compare(file, keeper.path, candidate))
                compared[candidate.picture] = comparison
                refuted += not quick and comparison.kind is Kind.SIMILAR
                ruling = yield from self._ruling(file, keeper, comparison, entry, other)
            except (ChangedError, OSError) as error:
                path = error.path if isinstance(error, ChangedError) else error.filename
                if path == file.path:
                    raise
                self._terms.on_stale(other.path)
                continue
            if not ruling.objection:
                return ruling
            if comparison.kind is not Kind.SIMILAR:
                self._terms.on_match(other)
            if not closest or _closeness(ruling) < _closeness(closest):
                closest = ruling
        return closest

    def _decide(self, file: File, keeper: File, comparison: Comparison) -> str:
        across = self._workspace.settings.match.across_owners
        by_itself = self._terms.by_itself
        return policy.decide(file, keeper, comparison, by_itself=by_itself, across_owners=across)

    def _ruling(
        self, file: File, keeper: File, comparison: Comparison, entry: Entry | None, other: Entry
    ) -> Case[Ruling]:
        ruling = Ruling(file, keeper, comparison, self._decide(file, keeper, comparison))
        if not ruling.objection and file.companions:
            ruling = yield from self.confirm(ruling)
        movable = other.standing is Standing.ARRIVAL or not self._terms.by_itself
        if ruling.objection or not entry or not movable or keeper.seen < file.seen:
            return ruling
        # The other could move too, and came later. If it is no better, it is the one to go.
        if comparison.kind is Kind.COPY and keeper.fingerprint.rank < file.fingerprint.rank:
            return ruling
        reverse = matching.relate(keeper.fingerprint, entry.picture, file.fingerprint)
        if self._decide(keeper, file, (yield from self._compare(keeper, file.path, reverse))):
            return ruling
        return replace(ruling, objection=FIRST_SEEN)

    def _compare(self, file: File, other: str, candidate: Candidate) -> Case[Comparison]:
        settings = self._workspace.search
        if quick := matching.settled_without_decoding(file.fingerprint, candidate, settings):
            return quick
        suffix = f"{__version__} {settings.recoloured}".encode()
        key = PICTURE_KEY.pack(candidate.picture) + file.fingerprint.digest[:16] + suffix
        if self._terms.remember and (stored := self._verdicts.get(key)):
            kind, reason, surplus, distance, turn, region, _ = json.loads(stored)
            return Comparison(Kind(kind), reason, surplus, distance, turn, region and tuple(region))
        side = Side(file.path, file.fingerprint, file.data)
        comparison = yield from matching.compared(side, other, candidate, settings, self._remember)
        if self._terms.remember and not comparison.reason.startswith(matching.NOT_COMPARED):
            with suppress(StoreFullError):
                self._verdicts.put(key, json.dumps(astuple(comparison)).encode())
        return comparison

    def _remember(self, fingerprint: Fingerprint, pixel_digest: bytes) -> None:
        with suppress(StoreFullError):
            self._catalog.set_pixel_digest(fingerprint, pixel_digest)

    def confirm(self, ruling: Ruling) -> Case[Ruling]:
        """Hash every file concerned, now: a keeper may have rotted since it was indexed."""
        if ruling.twins:
            return ruling
        families = policy.twins_of(ruling.file, ruling.keeper)
        twin = yield from _hashed(ruling, [c for ours, theirs in families for c in (ours, *theirs)])
        twins = [twin(ruling.file.path, ruling.keeper.path)]
        for ours, theirs in families:
            pairs = (twin(ours.path, other.path) for other in theirs)
            if not (same := next((p for p in pairs if p.digest == p.keeper_digest), None)):
                return replace(ruling, objection=f"the other's companion differs from {ours.path}")
            twins.append(same)
        return replace(ruling, twins=tuple(twins))


def _hashed(ruling: Ruling, companions: list[Companion]) -> Case[Callable[[str, str], Twin]]:
    pictures = ruling.file, ruling.keeper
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
    return lambda a, b: Twin(a, stamps[a], digests[a], b, stamps[b], digests[b])


def _closeness(ruling: Ruling) -> int:
    return list(Kind).index(ruling.comparison.kind)
