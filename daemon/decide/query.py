"""The answer to "what matches this picture?", as `query` and the HTTP API give it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dedupd.daemon.decide import policy
from dedupd.daemon.decide.semantic import semantic_of
from dedupd.daemon.state.folder import StateFolder
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, ModelError
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import FileState

if TYPE_CHECKING:
    from dedupd.index.semantic.lookup import Semantic


class Answers:
    def __init__(self, state: StateFolder, warn: Callable[[str], None]) -> None:
        self._state, self._warn = state, warn
        self._semantic: Semantic | None = None
        if state.settings.semantic.enabled:
            try:
                self._semantic = semantic_of(state.catalog, state.settings.semantic)
            except ModelError as error:
                warn(f"using hashes alone: {error}")

    def about(
        self, name: str, subject: Side, limit: int, threshold: float | None
    ) -> Task[dict[str, Any]]:
        state = self._state
        found = yield from matching.matches(state.catalog, subject, state.search, limit)
        if self._semantic:
            try:
                found = yield from self._semantic.add_similar(subject, found, limit, threshold)
            except ModelError as error:
                self._warn(f"using hashes alone: {error}")
                self._semantic = None
        rows = []
        for match in found:
            objection = self._why_stays(subject, match)
            rows.append(match.as_json() | {"moves": not objection, "why_not": objection or None})
        return {"file": name, "matches": rows}

    def _why_stays(self, subject: Side, match: Match) -> str:
        """Why the subject does not move for this match; empty if it would, as an arrival."""
        state = self._state
        if objection := policy.why_no_copy(match.comparison):
            return objection
        if not state.roots.is_online(match.path):
            return "the other is offline"
        try:
            keeper = state.facts.of(match.entry, match.fingerprint)
            if not (entry := state.catalog.entry(subject.path)):
                return ""
            file = state.facts.of(entry, subject.fingerprint)
        except (ChangedError, OSError):
            return "one of them has changed since it was indexed"
        across = state.settings.match.across_owners
        objection = policy.decide(
            file, keeper, match.comparison, by_itself=True, across_owners=across
        )
        if objection or entry.state is FileState.ARRIVAL:
            return objection
        return "it is part of the library, where only `dedupd clean` moves files"
