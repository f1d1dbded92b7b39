"""The answer to "what matches this picture?", as `query` and the HTTP API give it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dedupd.daemon.decide import policy
from dedupd.daemon.decide.keeper_search import KeeperSearch
from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.decide.semantic import semantic_of
from dedupd.daemon.settings import SemanticSettings
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, ModelError
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import FileState

if TYPE_CHECKING:
    from dedupd.index.semantic.lookup import Semantic


class Answers:
    """Finds a picture's matches, and says for each whether the picture would move."""

    def __init__(
        self, keepers: KeeperSearch, semantic: SemanticSettings, warn: Callable[[str], None]
    ) -> None:
        self._keepers, self._warn = keepers, warn
        self._semantic: Semantic | None = None
        if semantic.enabled:
            try:
                self._semantic = semantic_of(keepers.catalog, semantic)
            except ModelError as error:
                warn(f"using hashes alone: {error}")

    def about(
        self, name: str, subject: Side, limit: int, threshold: float | None
    ) -> Task[dict[str, Any]]:
        keepers = self._keepers
        found = yield from matching.matches(
            keepers.catalog, subject, keepers.settings.search, limit
        )
        if self._semantic:
            try:
                found = yield from self._semantic.add_similar(subject, found, limit, threshold)
            except ModelError as error:
                self._warn(f"using hashes alone: {error}")
                self._semantic = None
        rows = []
        for match in found:
            objection = self._why_stays(subject, match)
            why_not = objection and str(objection)
            rows.append(match.as_json() | {"moves": not objection, "why_not": why_not})
        return {"file": name, "matches": rows}

    def _why_stays(self, subject: Side, match: Match) -> Objection | None:
        """Why the subject does not move for this match; None if it would, as an arrival."""
        keepers = self._keepers
        if objection := policy.why_no_copy(match.comparison):
            return objection
        if not keepers.roots.is_online(match.path):
            return Objection(Why.KEEPER_OFFLINE)
        try:
            keeper = keepers.facts.of(match.entry, match.fingerprint)
            if not (entry := keepers.catalog.entry(subject.path)):
                return None
            file = keepers.facts.of(entry, subject.fingerprint)
        except (ChangedError, OSError):
            return Objection(Why.CHANGED, "one of them")
        across = keepers.settings.across_owners
        objection = policy.decide(
            file, keeper, match.comparison, by_itself=True, across_owners=across
        )
        if objection or entry.state is FileState.ARRIVAL:
            return objection
        return Objection(Why.IN_LIBRARY)
