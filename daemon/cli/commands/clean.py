"""`dedupd clean`."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from dedupd.daemon.cli import console, plans
from dedupd.daemon.cli.commands.groups import same_for, say_of_folders, state_for_groups, surveyed
from dedupd.daemon.engine.plan import Plan
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners.groups import Survey, cleaning_plan
from dedupd.daemon.policy import ranks
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.native.interface import CannotShareError

# For the duplicates that stay: what they have in common, and what would let them go.
_ADDS = "with tags or related files that the keeper lacks. --merge adds those to the keeper."
_DAMAGE = "that cannot go while one of the copies is damaged. --merge heals the damaged one."
_ADVICE = {
    **dict.fromkeys((Why.ADDS, Why.NO_TWIN, Why.TWIN_DIFFERS), _ADDS),
    **dict.fromkeys((Why.DAMAGED, Why.KEEPER_DAMAGED), _DAMAGE),
    Why.BETTER: "of better quality than the keeper. --merge puts it in the keeper's place.",
    Why.CONFLICT: "with tags that contradict the keeper's. --merge --keeper-wins drops those.",
    Why.MAY_BE_ANOTHER: "damaged, with a probable good copy. --merge --likely heals it.",
    Why.ALBUM: "in an album. To clean an album, name its folder.",
    Why.WORK_TREE: "in a Git repository or the like. To clean one, name its folder.",
}
_ASKED = {
    "add": "add {}, to the library",
    "move": "move {}, to the quarantine",
    "share": "let {}, share disk space with their keepers",
}


def main(args: Namespace, settings: Settings) -> int:
    say = (lambda *_: None) if args.json else console.say
    with state_for_groups(settings, args) as state, pool_for(settings) as pool:
        roots, found = state.roots.taking_part(), list[Survey]()

        def proposed() -> Plan:
            found[:] = [surveyed(state, pool, args, with_similar=False)]
            return cleaning_plan(state.context, found[0], "clean", args.share)

        def present(plan: Plan) -> str:
            if not args.json:
                say_of_folders(found[0], roots)
            plans.show(plan, roots, args)
            if staying := list(_staying(found[0], args)):
                say(*staying)
            elif not plan.steps:
                say("There are no duplicates to move.")
            return plans.question_for(plan, _ASKED)

        may_come_back = (lambda _: True) if args.merge else None
        plan = plans.agreed_to(proposed, present, state, pool, args, may_come_back)
        if not (plan and plan.steps):
            if plan and args.yes:
                state.held_files.recheck_all(pool.run)
            return 0
        state.held_files.mark_outdated()  # now, so that it need not read the new records too
        unshared: list[Outcome] = []
        outcomes = _but_unshared(state.gate.carry_out(plan, pool.map), unshared)
        result = plans.follow(plan, outcomes, state.log, args, "cleaning", "is left as it is")
        # What was held for a file that has just moved needs a keeper that stays.
        state.held_files.recheck_all(pool.run)
    if unshared:
        console.warn(
            f"{text.count(len(unshared), 'file')} could not share disk space. The filesystem "
            "cannot do that, or the keeper is on another filesystem."
        )
    done = plans.amounts(result.files())
    if shared := done["share"]:
        say(f"Disk space is now shared by {shared}.")
    if added := done["add"]:
        say(f"Added {added}.")
    if moved := done["move"]:
        say(f"Moved {moved}, to the quarantine.")
    if removed := sum(not os.path.lexists(folder) for folder in plan.emptied):
        say(f"Removed {text.count(removed, 'empty folder')}.")
    if moved or added:
        say("`dedupd undo` reverses this. The space is freed only when you run `dedupd purge`.")
    return result.status


def _but_unshared(outcomes: Iterator[Outcome], unshared: list[Outcome]) -> Iterator[Outcome]:
    for outcome in outcomes:
        if isinstance(outcome[1], CannotShareError):
            unshared.append(outcome)
        else:
            yield outcome


def _staying(found: Survey, args: Namespace) -> Iterator[str]:
    decisions = (each for group in found.groups for each in group.decisions)
    whys = [
        d.objection.why for d in decisions if d.objection and ranks.is_named(d.file, found.rules)
    ]
    if whys:
        duplicates, command = text.count(len(whys), "duplicate"), same_for("groups", args)
        yield f"{duplicates} will not be moved. `{command}` gives the reason for each."
    advised = (
        (Why.CONFLICT, Why.MAY_BE_ANOTHER, Why.ALBUM, Why.WORK_TREE) if args.merge else _ADVICE
    )
    counts = Counter(_ADVICE[why] for why in whys if why in advised)
    for advice, number in counts.most_common():
        yield f"    {text.count(number, 'file')} {advice}"
    if 0 < counts.total() < len(whys):
        yield f"    {text.count(len(whys) - counts.total(), 'file')} for other reasons."
