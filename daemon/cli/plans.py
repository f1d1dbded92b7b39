"""Show a plan at the terminal, ask, and carry it out."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from dedupd.daemon.cli import console
from dedupd.daemon.engine.plan import Plan, PlanLine, Restore, Step
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners.summary import by_folder, shortener
from dedupd.daemon.policy.objections import RefusedError
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.system.claims import FolderTakenError
from dedupd.daemon.system.spill import Spill
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import ChangedError, StoreError

_MOST_FOLDERS, _MOST_FILES = 40, 100
_RELATION = {
    **dict.fromkeys(("move", "purge"), "its keeper is"),
    **{"share": "with", "add": "from", "remove": "made from"},
}
_NOT_PROVEN = (
    "These videos look like re-encodes of the ones that are kept, but that is not proven. "
    "Watch any that matter to you before you purge them."
)


def is_long(plan: Plan, args: Namespace) -> bool:
    return not (args.json or args.all) and any(islice(plan.files(), _MOST_FILES, None))


def show(
    plan: Plan, roots: list[str], args: Namespace, long: bool = False, most: int = _MOST_FOLDERS
) -> None:
    """With --yes, files are named later, as they are dealt with, unless a loss is possible."""
    if args.json:
        for file in () if args.yes else plan.files():
            console.emit(file.as_event())
        return
    short = shortener(roots)
    most = 10**9 if args.all else most
    emptied, summary = set(plan.emptied), by_folder(plan.files(), roots, most)
    if lines := [line.sentence(short, line.folder in emptied) for line in summary]:
        console.say(*lines, "")
    long = long or is_long(plan, args)
    likely, is_likely = [], False
    for file in plan.files():
        is_likely = is_likely if file.companion_of else file.likely
        if is_likely:
            likely.append(_line(file, short))
        elif file.only_copy or not (long or args.yes):
            console.say(_line(file, short))
    if likely:
        console.say("", _NOT_PROVEN, *likely, "")
    if long and not args.yes:
        console.say("Add --all, or --json, to list every file.")


def _line(file: PlanLine, short: Callable[[str], str]) -> str:
    name, other = short(file.path), file.source or file.keeper
    alone = "; NO COPY OF IT STAYS" if file.only_copy else ""
    if file.companion_of and file.action != "add":
        return f"    with {name}{alone}"
    notes = [f"{_RELATION[file.action]} {short(other)}" if other and other != file.path else ""]
    said = ": ".join(filter(None, (*notes, file.reason))) + alone
    return f"would {file.action} {name}" + (f" ({said})" if said else "")


def amount(files: Iterable[PlanLine]) -> str:
    return amounts(file._replace(action="") for file in files)[""] or _in_words(0, 0)


def amounts(files: Iterable[PlanLine]) -> defaultdict[str, str]:
    """How many there are and how large, by their action. Empty for an action that none has."""
    counts, sizes = Counter[str](), Counter[str]()
    for file in files:
        counts[file.action] += 1
        sizes[file.action] += file.size
    return defaultdict(str, {action: _in_words(n, sizes[action]) for action, n in counts.items()})


def _in_words(count: int, size: int) -> str:
    return f"{text.count(count, 'file')}, {text.size(size)}"


@dataclass(slots=True)
class Result:
    """How a plan went. A step that the gate refused, or whose file had changed, is no failure."""

    done: Spill[Step] = field(default_factory=Spill)
    failed: bool = False

    def files(self, action: str = "") -> Iterator[PlanLine]:
        return (file for file in Plan(self.done).files() if action in ("", file.action))

    @property
    def status(self) -> int:
        return 2 if self.failed else 0


def follow(
    plan: Plan, outcomes: Iterator[Outcome], log: EventLog, args: Namespace, doing: str, fate: str
) -> Result:
    """Report each step as it is carried out. `fate` is said of a file whose step was not."""
    if not is_long(plan, args):
        log.listener = console.emit if args.json else console.say_event
    result, progress = Result(), console.Progress(doing)
    for number, (step, outcome) in enumerate(outcomes, 1):
        progress(number, len(plan.steps))
        if isinstance(outcome, StoreError | FolderTakenError):
            raise outcome
        if isinstance(outcome, Exception):
            result.failed |= not isinstance(outcome, ChangedError | RefusedError)
            console.warn(f"{next(step.files()).path} {fate}: {text.cause(outcome)}")
        else:
            result.done.append(step)
    return result


def agreed_to(
    proposed: Callable[[], Plan],
    present: Callable[[Plan], str],
    state: StateFolder,
    pool: Pool,
    args: Namespace,
    may_come_back: Callable[[QuarantineRecord], bool] | None,
) -> Plan | None:
    """The plan to carry out, or None if the user says no. `present` shows it and gives a question.

    A merge may need files from the quarantine: a good copy, or a sidecar that a crash left there.
    With `may_come_back`, such files are put back first, as a part of what is asked.
    """
    held_files, due = state.held_files, Plan(())
    if may_come_back and (args.yes or console.can_ask()):
        state.mover.recover()
        state.additions.recover()
    if may_come_back and args.yes:
        _put_back(state, pool, args, may_come_back)
    plan = proposed()
    if may_come_back and not args.yes:
        due = held_files.due_back(pool.run, may_come_back)
    shown = replace(plan, steps=Spill(chain(due.steps, plan.steps))) if due.steps else plan
    question = present(shown)
    if shown.steps and not console.confirmed(args, question):
        return None
    if not due.steps:
        return plan
    ids = {step.held.id for step in due.steps if isinstance(step, Restore)}
    _put_back(state, pool, args, lambda held: held.id in ids)
    plan = proposed()
    if set(plan.files()) <= set(shown.files()):
        return plan
    console.say("With those files back, the plan has changed.")
    return plan if console.confirmed(args, present(plan)) else None


def _put_back(
    state: StateFolder, pool: Pool, args: Namespace, is_wanted: Callable[[QuarantineRecord], bool]
) -> None:
    silent, state.log.listener = (
        state.log.listener,
        console.emit if args.json else console.say_event,
    )
    state.held_files.recheck_all(pool.run, is_wanted)
    state.log.listener = silent


def held_named(state: StateFolder, names: list[str]) -> list[QuarantineRecord]:
    named = state.held_files.named(names)
    if not names and len(named) < len(state.held_table):
        for root in sorted({held.root for held in state.held_table} - {h.root for h in named}):
            console.warn(f"{root} was only looked at; to include its quarantine, name that folder")
    return named


def question_for(plan: Plan, words_by_action: dict[str, str]) -> str:
    """Each of the words has braces where the number and size of its files go."""
    words_by_action = {"restore": "put back {}, from the quarantine"} | words_by_action
    planned = amounts(plan.files())
    asked = ((words, planned[action]) for action, words in words_by_action.items())
    said = ", and ".join(words.replace("{}", size, 1) for words, size in asked if size)
    return f"{said[:1].upper()}{said[1:]}?"
