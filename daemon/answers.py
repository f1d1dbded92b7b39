"""The answer to "what matches this picture?", as `query` and the HTTP API give it."""

from typing import Any

from dedupd.daemon import policy
from dedupd.daemon.workspace import Workspace
from dedupd.index import matching
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Case
from dedupd.index.matching import Match


def matches_for(workspace: Workspace, subject: Side, limit: int) -> Case[list[Match]]:
    return matching.matches(workspace.catalog, subject, workspace.search, limit)


def why_stays(workspace: Workspace, subject: Side, match: Match) -> str:
    """Why the subject would not move for this match; empty if it would, as an arrival."""
    if objection := policy.why_no_copy(match.comparison):
        return objection
    if not workspace.roots.is_online(match.path):
        return "the other is offline"
    try:
        keeper = workspace.facts.of(match.entry, match.fingerprint)
        if not (entry := workspace.catalog.entry(subject.path)):
            return ""
        file = workspace.facts.of(entry, subject.fingerprint)
    except (ChangedError, OSError):
        return "one of them has changed since it was indexed"
    across = workspace.settings.match.across_owners
    objection = policy.decide(file, keeper, match.comparison, by_itself=True, across_owners=across)
    return objection or "it is part of the library, where only `dedupd clean` moves files"


def as_json(workspace: Workspace, name: str, subject: Side, found: list[Match]) -> dict[str, Any]:
    rows = []
    for match in found:
        objection = why_stays(workspace, subject, match)
        rows.append(match.as_json() | {"moves": not objection, "why_not": objection or None})
    return {"file": name, "matches": rows}
