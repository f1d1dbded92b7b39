"""An action as the page's dialogs show it."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from dedupd.daemon.gate.plan import Hold, Touched
from dedupd.daemon.planners.review.proposals import Proposal, Staying, totals_of
from dedupd.daemon.present.summary import by_folder, shortener
from dedupd.daemon.web.page.actions.running import Action, Result, Stage
from dedupd.daemon.web.page.wording import rewording

_MOST_FOLDERS, _WORTH_SUMMING_UP = 12, 8
Short = Callable[[str], str]


def report(action: Action, roots: list[str], most: int) -> dict[str, Any]:
    """`most` limits each list, but for the files of which something would be lost."""
    stage, work = action.stage, action.work
    said: dict[str, Any] = {"id": action.id, "verb": action.verb, "stage": stage}
    said |= {"progress": work.as_json(), "stopped": work.is_stopped}
    if stage is Stage.SHOWN and action.proposal:
        said |= {"revision": action.revision, "plan": _plan(action.proposal, roots, most)}
    if stage is Stage.OVER:
        result = _result(action.result or Result(), roots, most)
        said |= {"problem": work.problem, "result": result}
    return said


def _plan(proposal: Proposal, roots: list[str], most: int) -> dict[str, Any]:
    plan, short, reworded = proposal.plan, shortener(roots), rewording(*roots)
    files = list(plan.files())
    holds = (step.decision for step in plan.steps if isinstance(step, Hold))
    weighty = {each.file.path for each in holds if each.waived}
    weighty |= {file.companion_of or file.path for file in files if file.only_copy}
    first = [file for file in files if (file.companion_of or file.path) in weighty]
    rest = [file for file in files if (file.companion_of or file.path) not in weighty]
    lines = by_folder(files, roots, _MOST_FOLDERS) if len(files) > _WORTH_SUMMING_UP else []
    leaving = {file.path for file in files if file.action == "remove"}
    return {
        "totals": totals_of(files),
        "only_copies": sum(file.only_copy for file in files),
        "folders": [line.sentence(short) for line in lines],
        "files": [_file(file, short, reworded, leaving) for file in (*first, *rest[:most])],
        "unlisted": len(rest[most:]),
        "staying": _staying(proposal.staying, roots, most),
        "note": proposal.note,
        "can_go_ahead": bool(plan.steps or proposal.undo),
    }


def _file(file: Touched, short: Short, reworded: Short, leaving: set[str]) -> dict[str, Any]:
    other = file.source or file.keeper
    is_taken = file.action == "restore" and file.path not in leaving and os.path.lexists(file.path)
    return {
        "action": file.action,
        "path": short(file.path),
        "bytes": file.size,
        "other": short(other) if other and other != file.path else "",
        "reason": reworded(file.reason),
        "companion": bool(file.companion_of) and file.action != "add",
        "only_copy": file.only_copy,
        "taken": is_taken,
    }


def _staying(files: Sequence[Staying], roots: list[str], most: int) -> dict[str, Any]:
    short, reworded = shortener(roots), rewording(*roots)
    listed = [{"path": short(each.path), "why": reworded(each.why)} for each in files[:most]]
    return {"count": len(files), "listed": listed}


def _result(result: Result, roots: list[str], most: int) -> dict[str, Any]:
    short = shortener(roots)
    return {
        "totals": result.totals,
        "failed": _staying(result.failed, roots, most),
        "renamed": [{"path": short(old), "name": new} for old, new in result.renamed],
        "not_begun": result.not_begun,
    }
