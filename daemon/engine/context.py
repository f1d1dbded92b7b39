"""What every decision needs at hand: the index, the indexed folders, the disk and the settings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Self

from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.mirrors import Mirrors
from dedupd.daemon.policy.files import Occasion, Place, Rules
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.settings import MatchSettings
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock
from dedupd.index.comparison import Candidate, Comparison, Kind, Search, Side, VideoSearch
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer, decided_without_decoding
from dedupd.index.match.related import related
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog

CANDIDATES = 16


@dataclass(frozen=True, slots=True)
class Context:
    catalog: Catalog
    roots: Roots
    facts: Facts
    settings: MatchSettings
    prefer: tuple[str, ...]
    lasting: tuple[str, ...] = ()  # folders that a setting names, and so must not be removed
    videos: VideoSearch = VideoSearch.SAME_DATA
    # Comparisons by the two digests, for files that cannot be read again. Empty but for archives.
    remembered: dict[bytes, dict[bytes, Comparison]] = field(default_factory=dict)

    @property
    def search(self) -> Search:
        return replace(self.settings.search, videos=self.videos)

    def trusting_likely(self, likely: bool) -> Self:
        """Only then are videos decoded, to find their re-encodes."""
        return replace(self, videos=VideoSearch.RE_ENCODES) if likely else self

    def rules(
        self, occasion: Occasion, prefer: tuple[str, ...] = (), clock: Clock = SYSTEM_CLOCK
    ) -> Rules:
        """What the settings ask for. A command's own `prefer` comes first."""
        mirrors = Mirrors(self.catalog, self.facts.places, partial(self.near, with_similar=False))
        return Rules(
            occasion,
            prefer + self.prefer,
            self.settings.across_owners,
            clock.date(),
            may_mirror=cache(mirrors.may_mirror),
            may_be_a_mirror=cache(mirrors.may_be_a_mirror),
        )

    def place_if_counted(self, folder: str) -> Place | None:
        """None if it is offline or excluded, or was only looked at by an earlier command."""
        root = self.roots.of(folder)
        if not (root and self.roots.takes_part(folder) and self.roots.is_online(folder)):
            return None
        is_hidden = self.facts.exclusions.hides(root.path, folder, True)
        return None if is_hidden else self.facts.places.of(folder)

    def comparer_of(self, side: Side) -> Comparer:
        comparer = Comparer(side, self.search, self.catalog)
        comparer.known = self.remembered.get(side.fingerprint.digest, comparer.known)
        return comparer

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
