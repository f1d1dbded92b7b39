"""`dedupd clean`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from dedupd.daemon.cli import console, plans
from dedupd.daemon.cli.commands.groups import same_for, surveyed
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.gate.plan import Add, Hold
from dedupd.daemon.planners.groups import Survey
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.kernel import CannotShareError

# For the files that stay: what they have in common, and what would clear them.
_ADDS = "with tags or companions that the keeper lacks (--merge carries those over)"
_ADVICE = {
    **dict.fromkeys((Why.ADDS, Why.NO_TWIN, Why.TWIN_DIFFERS), _ADDS),
    Why.BETTER: "better than the keeper (--merge puts it in that one's place)",
    Why.CONFLICT: "at odds with the keeper (--merge --keeper-wins overrules that)",
    Why.ALBUM: "in albums (name an album's folder to clean it)",
    Why.WORK_TREE: "in work trees (name the folder to clean it)",
}


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, pool_for(settings) as pool:
        found = surveyed(state, pool, args, with_similar=False)
        plan = found.plan("clean", share=args.share)
        plans.show(plan, [root.path for root in state.roots.active], args)
        say = (lambda *_: None) if args.json else console.say
        if better := [s for s in plan.steps if isinstance(s, Add) and isinstance(s.replaces, Hold)]:
            say(f"{text.count(len(better), 'keeper')} would give way to a better file, and be held")
        if staying := list(_staying(found, args)):
            say(*staying)
        if not plan.steps:
            say("there are no duplicates to move")
            return 0
        verbs = {"add": "add", "move": "quarantine", "share": "share the blocks of"}
        asked = ((verb, plans.files_of(plan, action)) for action, verb in verbs.items())
        question = "; ".join(f"{verb} {plans.amount(files)}" for verb, files in asked if files)
        if not console.confirmed(args, question[0].upper() + question[1:] + "?"):
            return 0
        unshared: list[Outcome] = []
        outcomes = _but_unshared(state.gate.carry_out(plan, pool.map), unshared)
        result = plans.follow(plan, outcomes, state.log, args, "cleaning", "is left as it is")
        # What was held for a file that has just moved needs a keeper that stays.
        state.held_files.recheck_all(pool.run)
    if unshared:
        files = text.count(len(unshared), "file")
        console.warn(f"{files} not shared: the filesystem cannot, or the keeper is on another")
    if shared := result.files("share"):
        say(f"now sharing blocks: {plans.amount(shared)}")
    if added := result.files("add"):
        say(f"added {plans.amount(added)}")
    if (moved := result.files("move")) or added:
        say(f"quarantined {plans.amount(moved)}; `dedupd undo` reverses this")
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
        d.objection.why for d in decisions if d.objection and policy.is_named(d.file, found.rules)
    ]
    if whys:
        stay = "stays" if len(whys) == 1 else "stay"
        yield f"{text.count(len(whys), 'duplicate')} {stay}; `{same_for('groups', args)}` says why."
    advised = (Why.CONFLICT, Why.ALBUM, Why.WORK_TREE) if args.merge else _ADVICE
    counts = Counter(_ADVICE[why] for why in whys if why in advised)
    for advice, number in counts.most_common():
        yield f"    {number:,} {advice}"
    if 0 < counts.total() < len(whys):
        yield f"    {len(whys) - counts.total():,} for other reasons"
