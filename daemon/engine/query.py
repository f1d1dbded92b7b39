"""The answer to "what matches this picture?", as `query` and the HTTP API give it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dedupd.daemon.engine.albums import with_albums
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.engine.semantic import semantic_of
from dedupd.daemon.policy.files import File, Occasion, Place, Rules
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.settings import SemanticSettings
from dedupd.index.comparison import Kind, Side
from dedupd.index.errors import ChangedError, ModelError
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import FileState, Mark, Stamp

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
            context.catalog, subject, context.settings.search, limit, with_versions=True
        )
        if self._semantic:
            try:
                found = yield from self._semantic.add_similar(subject, found, limit, threshold)
            except ModelError as error:
                self._warn(f"using hashes alone: {error}")
                self._semantic = None
        rows, rules = [], with_albums(context, context.rules(Occasion.ARRIVAL))
        for match in found:
            if not os.path.lexists(match.path) and context.roots.is_online(match.path):
                self._warn(f"{match.path} was a match, but it has been moved or deleted")
                continue
            objection = yield from self._why_stays(subject, match, rules)
            why_not = objection and str(objection)
            rows.append(match.as_json() | {"moves": not objection, "why_not": why_not})
        return {"file": name, "matches": rows}

    def _why_stays(self, subject: Side, match: Match, rules: Rules) -> Task[Objection | None]:
        """Why the subject does not move for this match; None if it would, as an arrival."""
        if match.kind is Kind.SIMILAR:
            return because(Why.DIFFERENT, match.comparison.reason)
        if not self._context.roots.is_online(match.path):
            return because(Why.KEEPER_OFFLINE)
        known = {subject.fingerprint.digest: {match.fingerprint.digest: match.comparison}}
        context = replace(self._context, remembered=known)
        with suppress(ChangedError, OSError):
            keeper = context.facts.of_entry(match.entry, match.fingerprint)
            file = self._file_of(subject, keeper.owner)
            file = yield from Lookup(context, rules).with_backup(file)
            if decision := (yield from KeeperSelector(context, rules).decision_on(file, [keeper])):
                return decision.objection
        return because(Why.CHANGED, "one of them")

    def _file_of(self, subject: Side, owner: int) -> File:
        """An outsider is taken as it would be once copied in, with its companions."""
        facts, fingerprint = self._context.facts, subject.fingerprint
        if subject.data is not None:
            stamp = Stamp(fingerprint.size, 0, 0, 0)
            return File("", fingerprint, stamp, _OUTSIDE, owner=owner, data=subject.data)
        if self._context.roots.takes_part(subject.path):
            return facts.of(subject.path, fingerprint)
        file = facts.of(subject.path, fingerprint, place=_OUTSIDE)
        arriving = (replace(each, in_library=False, is_link=False) for each in file.companions)
        file = replace(file, state=FileState.ARRIVAL, marks=Mark(0), duplicate_of="")
        return replace(file, owner=owner, links=1, companions=tuple(arriving))
