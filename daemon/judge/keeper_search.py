"""Find one file's keeper in the index: candidates, then verification, then the policy."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Self

from dedupd.daemon.judge import proving
from dedupd.daemon.judge.decision import Decision, decide
from dedupd.daemon.library.facts import Facts
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.quarantine.snapshot import read_now
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.settings import MatchSettings
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock
from dedupd.index.comparison import Candidate, Comparison, Kind, Search, Side, VideoSearch
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer, decided_without_decoding
from dedupd.index.match.related import related
from dedupd.index.records import Entry, FileState, Fingerprint, Mark
from dedupd.index.storage.catalog import Catalog

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

CANDIDATES = 16
Pairs = Iterator[tuple[Candidate, Entry]]


@dataclass(frozen=True, slots=True)
class Options:
    """How a search is run, and whom it tells of what it meets."""

    with_similar: bool = False  # decide even on matches that plainly differ
    reads_again: bool = False  # a keeper's bytes are checked afterwards, so any stamp will do
    passed_over: Callable[[str], bool] = lambda _: False
    on_stale: Callable[[str], None] = lambda _: None
    on_match: Callable[[Entry], None] = lambda _: None


@dataclass(frozen=True, slots=True)
class KeeperSearch:
    """Finds the first keeper that lets a file go, or else its closest match."""

    catalog: Catalog
    roots: Roots
    facts: Facts
    settings: MatchSettings
    prefer: tuple[str, ...]
    options: Options = field(default_factory=Options)
    videos: VideoSearch = VideoSearch.SAME_DATA
    # Comparisons by the two digests, for files that cannot be read again. Empty but for archives.
    remembered: dict[bytes, dict[bytes, Comparison]] = field(default_factory=dict)

    @property
    def search(self) -> Search:
        return replace(self.settings.search, videos=self.videos)

    def trusting_likely(self, likely: bool) -> Self:
        """Only then are videos decoded, to find their re-encodes."""
        return replace(self, videos=VideoSearch.RE_ENCODES) if likely else self

    def using(self, options: Options) -> Self:
        return replace(self, options=options)

    def rules(
        self, occasion: Occasion, prefer: tuple[str, ...] = (), clock: Clock = SYSTEM_CLOCK
    ) -> Rules:
        """What the settings ask for. A command's own `prefer` comes first."""
        return Rules(occasion, prefer + self.prefer, self.settings.across_owners, clock.date())

    def comparer(self, file: File) -> Comparer:
        return self.comparer_of(file.side)

    def comparer_of(self, side: Side) -> Comparer:
        comparer = Comparer(side, self.search, self.catalog)
        comparer.known = self.remembered.get(side.fingerprint.digest, comparer.known)
        return comparer

    def for_entry(self, entry: Entry, rules: Rules) -> Task[Decision | None]:
        fingerprint = self.catalog.picture(entry.picture)
        if not fingerprint or fingerprint.format is Format.UNKNOWN:
            return None
        pairs = self.pairs(fingerprint, entry.path)
        if (first := next(pairs, None)) is None:
            return None
        file = self.facts.of_entry(entry, fingerprint)
        return (yield from self._search(file, chain([first], pairs), rules))

    def read_again_for(
        self, file: File, rules: Rules
    ) -> Task["tuple[Decision | None, Proof | None]"]:
        """For a file that does not move: its closest match, and the proof if that has it all.

        A keeper counts only if it reads now as it was indexed.
        """
        rotted, passed_over = set[str](), self.options.passed_over
        sound = self.using(
            replace(
                self.options, reads_again=True, passed_over=lambda p: p in rotted or passed_over(p)
            )
        )
        while True:
            decision = yield from sound._search(
                file, sound.pairs(file.fingerprint, file.path), rules
            )
            if not decision:
                return None, None
            keeper, entry = decision.keeper, self.catalog.entry(decision.keeper.path)
            if decision.objections and entry and entry.stamp == keeper.stamp:
                return decision, None
            with suppress(OSError, ChangedError, UnreadableError):
                if not decision.objections:
                    return decision, (yield from proving.of_decision(decision))
                read = yield from read_now([keeper.path], keeper.stamp.size)
                read.require(keeper.path, keeper.fingerprint.digest)
                return decision, None
            rotted.add(keeper.path)

    def pairs(self, fingerprint: Fingerprint, own: str) -> Pairs:
        """Library files before arrivals, which may yet move themselves."""
        later = []
        for candidate in self._candidates(fingerprint):
            for entry in self.catalog.files_of(candidate.picture):
                if entry.path == own or self.options.passed_over(entry.path):
                    continue
                if entry.state is FileState.ARRIVAL:
                    later.append((candidate, entry))
                else:
                    yield candidate, entry
        yield from sorted(later, key=lambda pair: (pair[0].fingerprint.rank, pair[1].seen))

    def _candidates(self, fingerprint: Fingerprint) -> Iterator[Candidate]:
        """The same bytes first, which mostly spares the search by hash."""
        if own := self.catalog.picture_with(fingerprint.digest, fingerprint.size):
            yield Candidate(own, fingerprint)
        near = self.near(fingerprint, self.options.with_similar)
        yield from (candidate for candidate in near if candidate.picture != own)

    def near(self, fingerprint: Fingerprint, with_similar: bool) -> Iterator[Candidate]:
        """A damaged file and its good copy come first. They need not look alike."""
        search = self.search
        radius = max(search.radius, search.similar_radius if with_similar else 0)
        proposed = related(self.catalog, fingerprint)
        yield from (matching.relate(fingerprint, *each) for each in proposed.items())
        for candidate in matching.candidates(self.catalog, fingerprint, radius, CANDIDATES):
            quick = decided_without_decoding(fingerprint, candidate, search)
            may_match = with_similar or not quick or quick.kind is not Kind.SIMILAR
            if may_match and candidate.picture not in proposed:
                yield candidate

    def _search(self, file: File, pairs: Pairs, rules: Rules) -> Task[Decision | None]:
        def closeness(decision: Decision) -> tuple[object, ...]:
            """Of equal matches, the one in the best place is named, and is what a merge adds to."""
            place = decision.keeper.place
            return decision.closeness, policy.rank(place, rules), place.untidy

        closest: Decision | None = None
        comparer, different = self.comparer(file), set[bytes]()
        for candidate, other in pairs:
            # One file is enough to show that a picture differs, unless it is a likely re-encode.
            differs = candidate.fingerprint.digest in different
            # Whoever restores a copy wants both, not that one in place of the original.
            restored = Mark.RESTORED in other.marks and other.seen > file.seen > 0
            if restored or differs:
                continue
            if not self.roots.is_online(other.path):
                continue
            try:
                keeper = self.facts.of(other.path, candidate.fingerprint)
                if keeper.stamp != other.stamp and not self.options.reads_again:
                    raise ChangedError(other.path)
                comparison = yield from comparer.against(candidate, keeper.path)
                decision = yield from decide(file, keeper, comparison, rules)
                if not decision.objections and (
                    yield from self._should_go_instead(decision, rules)
                ):
                    decision = decision.refused(because(Why.FIRST_SEEN))
            except (ChangedError, OSError) as error:
                path = error.path if isinstance(error, ChangedError) else error.filename
                if path == file.path:
                    raise
                self.options.on_stale(other.path)
                continue
            if not decision.objections:
                return decision
            if comparison.kind is not Kind.SIMILAR:
                self.options.on_match(other)
            elif not comparison.likely:
                different.add(candidate.fingerprint.digest)
            if not closest or closeness(decision) < closeness(closest):
                closest = decision
        return closest

    def _should_go_instead(self, decision: Decision, rules: Rules) -> Task[bool]:
        """Whether the keeper is an arrival that came later, and is no better."""
        file, keeper = decision.file, decision.keeper
        are_arrivals = rules.occasion is Occasion.ARRIVAL and keeper.state is FileState.ARRIVAL
        if not (are_arrivals and file.seen) or (
            policy.arrival_order(keeper) < policy.arrival_order(file)
        ):
            return False
        is_better = keeper.fingerprint.rank < file.fingerprint.rank
        if decision.comparison.kind is Kind.COPY and is_better:
            return False
        candidate = matching.relate(keeper.fingerprint, 0, file.fingerprint)
        reverse = yield from self.comparer(keeper).against(candidate, file.path)
        # A duplicate that is left for a day is still the one to go.
        objections = (yield from decide(keeper, file, reverse, rules)).objections
        return all(each.why is Why.FRESH_DUPLICATE for each in objections)
