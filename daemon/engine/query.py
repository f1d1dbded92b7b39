"""The answer to "what matches this picture?", as `query` and the HTTP API give it."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import decide
from dedupd.daemon.engine.semantic import semantic_of
from dedupd.daemon.policy.files import File, Occasion, Place
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.settings import SemanticSettings
from dedupd.index.comparison import Kind, Side
from dedupd.index.errors import ChangedError, ModelError
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import Stamp

if TYPE_CHECKING:
    from dedupd.index.semantic.lookup import Semantic

# A file from outside the roots is judged as if it had just been downloaded.
_OUTSIDE = Place(passing="/outside")


class Answers:
    """Finds a picture's matches, and says for each whether the picture would move."""

    def __init__(
        self, context: Context, semantic: SemanticSettings, warn: Callable[[str], None]
    ) -> None:
        self._context, self._warn = context, warn
        self._semantic: Semantic | None = None
        if semantic.enabled:
            try:
                self._semantic = semantic_of(context.catalog, semantic)
            except ModelError as error:
                warn(f"using hashes alone: {error}")

    def about(
        self, name: str, subject: Side, limit: int, threshold: float | None
    ) -> Task[dict[str, Any]]:
        context = self._context
        found = yield from matching.matches(
            context.catalog, subject, context.settings.search, limit
        )
        if self._semantic:
            try:
                found = yield from self._semantic.add_similar(subject, found, limit, threshold)
            except ModelError as error:
                self._warn(f"using hashes alone: {error}")
                self._semantic = None
        rows = []
        for match in found:
            if not os.path.lexists(match.path) and context.roots.is_online(match.path):
                self._warn(f"{match.path} was a match, but it has been moved or deleted")
                continue
            objection = yield from self._why_stays(subject, match)
            why_not = objection and str(objection)
            rows.append(match.as_json() | {"moves": not objection, "why_not": why_not})
        return {"file": name, "matches": rows}

    def _why_stays(self, subject: Side, match: Match) -> Task[Objection | None]:
        """Why the subject does not move for this match; None if it would, as an arrival."""
        context = self._context
        if match.kind is Kind.SIMILAR:
            return because(Why.DIFFERENT, match.comparison.reason)
        if not context.roots.is_online(match.path):
            return because(Why.KEEPER_OFFLINE)
        try:
            keeper = context.facts.of_entry(match.entry, match.fingerprint)
            file, rules = self._file_of(subject, keeper.owner), context.rules(Occasion.ARRIVAL)
            return (yield from decide(file, keeper, match.comparison, rules)).objection
        except (ChangedError, OSError):
            return because(Why.CHANGED, "one of them")

    def _file_of(self, subject: Side, owner: int) -> File:
        """An outsider is taken as it would be once copied in, with its companions."""
        facts, fingerprint = self._context.facts, subject.fingerprint
        if subject.data is not None:
            stamp = Stamp(fingerprint.size, 0, 0, 0)
            return File("", fingerprint, stamp, _OUTSIDE, owner=owner, data=subject.data)
        if self._context.roots.of(subject.path):
            return facts.of(subject.path, fingerprint)
        file = facts.of(subject.path, fingerprint, place=_OUTSIDE)
        arriving = (replace(each, in_library=False, is_link=False) for each in file.companions)
        return replace(file, owner=owner, links=1, companions=tuple(arriving), duplicate_of="")
