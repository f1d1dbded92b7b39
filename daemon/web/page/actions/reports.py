"""An action as the page's dialog shows it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.held_status import HeldStatus
from dedupd.daemon.engine.plan import Add, Plan, PlanLine, Purge, QuarantineStep, Restore
from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.planners.review.proposals import Proposal, Staying
from dedupd.daemon.planners.summary import by_folder
from dedupd.daemon.system import text
from dedupd.daemon.web.page.actions.last_batch import undoable
from dedupd.daemon.web.page.actions.running import ActionResult, PageAction, Stage, Verb
from dedupd.daemon.web.page.pictures.cards import Pictures
from dedupd.daemon.web.page.review import Review
from dedupd.daemon.web.page.wording import Short, worded
from dedupd.index.comparison import Kind

_MOST_FOLDERS, _WORTH_SUMMING_UP = 12, 8


def report(action: PageAction, review: Review, most: int) -> dict[str, Any]:
    """`most` limits each list, but for the files of which something would be lost."""
    stage, work = action.stage, action.work
    said: dict[str, Any] = {"id": action.id, "verb": action.verb, "stage": stage}
    said |= {"progress": work.as_json(), "stopped": work.is_stopped}
    if stage is Stage.SHOWN and action.proposal:
        said |= {
            "revision": action.revision,
            "plan": _plan(action.proposal, review, most),
        }
    if stage is Stage.OVER:
        result = _result(action.result or ActionResult(), review.pictures.short, most)
        # The gate asks the daemon to look again at each file that it would not delete.
        is_refused = action.verb is Verb.PURGE and result["failed"]["count"] > 0
        result["may_come_back"] = is_refused and review.state.held_files.daemon_is_running()
        said |= {"problem": work.problem, "result": result}
    return said


def _files_of(plan: Plan) -> Iterator[PlanLine]:
    """A damaged file that goes, and its good copy that takes the place, are one line."""
    replaced = ((s, s.replaces) for s in plan.steps if isinstance(s, Add))
    healing = {
        hold.decision.file.path: add
        for add, hold in replaced
        if isinstance(hold, QuarantineStep) and hold.decision.comparison.damage
    }
    added = {add.path for add in healing.values()}
    for file in plan.files():
        if file.action == "move" and (add := healing.get(file.path)):
            renamed = (
                "" if add.path == file.path else f"it is named {os.path.basename(add.path)} then"
            )
            yield file._replace(action="heal", size=add.size, source=add.source, reason=renamed)
        elif not (file.action == "add" and file.path in added):
            yield file


def _totals(files: Iterable[PlanLine]) -> dict[str, dict[str, int]]:
    """For each of move, purge, restore, heal, add and remove."""
    totals: dict[str, dict[str, int]] = {}
    for file in files:
        total = totals.setdefault(file.action, {"files": 0, "related": 0, "bytes": 0})
        total["files"] += 1
        total["bytes"] += file.size
        total["related"] += bool(file.companion_of)
    return totals


def _plan(proposal: Proposal, review: Review, most: int) -> dict[str, Any]:
    pictures, held_table = review.pictures, review.state.held_table
    files, short = list(_files_of(proposal.plan)), pictures.short
    lines = _Lines(proposal.plan, files, pictures)
    doubts = _doubts(proposal.plan, review.finder)
    weighty = {path for path, hold in lines.holds.items() if hold.decision.waived}
    weighty |= {file.companion_of or file.path for file in files if file.only_copy} | {*doubts}
    first = [file for file in files if (file.companion_of or file.path) in weighty]
    rest = [file for file in files if (file.companion_of or file.path) not in weighty]
    is_long = len(files) > _WORTH_SUMMING_UP
    folders = by_folder(files, pictures.root_paths, _MOST_FOLDERS) if is_long else []
    emptied = set(proposal.plan.emptied)
    unsaid = sorted(emptied - {line.folder for line in folders})
    removed = [
        f"{short(each)} will be empty, so it will be removed." for each in unsaid[:_MOST_FOLDERS]
    ]
    if len(unsaid) > _MOST_FOLDERS:
        removed.append(f"So will {text.count(len(unsaid) - _MOST_FOLDERS, 'more empty folder')}.")
    return {
        "totals": _totals(files),
        "only_copies": sum(file.only_copy for file in files),
        "folders": [*(line.sentence(short, line.folder in emptied) for line in folders), *removed],
        "files": [lines.of(f) | {"doubt": doubts.get(f.path)} for f in (*first, *rest[:most])],
        "unlisted": len(rest[most:]),
        "staying": _staying(proposal.staying, short, most),
        "gone": proposal.gone,
        "batch": undoable(proposal.undo.batch, held_table) if proposal.undo else None,
        "can_go_ahead": bool(proposal.plan.steps or proposal.undo),
    }


def _doubts(plan: Plan, finder: HeldKeepers) -> dict[str, str]:
    """By its path, what is wrong with the keeper of a file that is to be deleted."""
    purged = (step.held for step in plan.steps if isinstance(step, Purge))
    judged = map(HeldStatus(finder).in_full, purged)
    return {held.lead.path: trouble.what for held, trouble in judged if trouble}


class _Lines:
    """Words each file of one plan, from the step that touches it."""

    def __init__(self, plan: Plan, files: list[PlanLine], pictures: Pictures) -> None:
        self._pictures = pictures
        self._leaving = {file.path for file in files if file.action == "remove"}
        steps = (step.replaces if isinstance(step, Add) else step for step in plan.steps)
        self.holds = {
            step.decision.file.path: step for step in steps if isinstance(step, QuarantineStep)
        }
        held = (step for step in plan.steps if isinstance(step, Restore | Purge))
        self._held_ids = {next(step.files()): step.held.id for step in held}

    def of(self, file: PlanLine) -> dict[str, Any]:
        short, other = self._pictures.short, file.source or file.keeper
        is_taken = file.path not in self._leaving and os.path.lexists(file.path)
        line: dict[str, Any] = {
            "action": file.action,
            "path": short(file.path),
            "bytes": file.size,
            "other": short(other) if other and other != file.path else "",
            "keeper": file.keeper and file_id(file.keeper),
            "notes": [file.reason] if file.reason else [],
            "waived": [],
            "related": bool(file.companion_of) and file.action != "add",
            "only_copy": file.only_copy,
            "likely": file.likely,
            "taken": file.action == "restore" and is_taken,
        }
        if not file.companion_of:
            shown = file.source if file.action in ("add", "heal") else file.path
            id = self._held_ids.get(file) or file_id(shown)
            line["picture"] = self._pictures.card(file.path, id)
        if file.action == "move" and (hold := self.holds.get(file.path)):
            line |= _about(hold, short)
        if file.action == "heal":
            line["is_guess"] = self.holds[file.path].decision.may_be_another_picture
        return line


def _about(hold: QuarantineStep, short: Short) -> dict[str, Any]:
    decision, keeper = hold.decision, hold.decision.keeper
    waived = [worded(objection, short) for objection in decision.waived]
    notes = [hold.reason or decision.comparison.reason]
    if decision.is_merged:
        notes.append("what it adds is copied to the keeper first")
    if decision.is_replacement:
        notes.append(f"{short(keeper.source)} takes its place")
    return {
        "notes": [note for note in notes if note not in waived],
        "waived": waived,
        "is_frame": decision.comparison.kind is Kind.SIMILAR and not decision.comparison.likely,
    }


def _staying(files: Sequence[Staying], short: Short, most: int) -> dict[str, Any]:
    listed = [{"path": short(each.path), "why": worded(each.why, short)} for each in files[:most]]
    return {"count": len(files), "listed": listed}


def _result(result: ActionResult, short: Short, most: int) -> dict[str, Any]:
    return {
        "totals": _totals(_files_of(result.done)),
        "failed": _staying(result.failed, short, most),
        "renamed": [{"path": short(old), "name": new} for old, new in result.renamed],
        "not_begun": result.not_begun,
    }
