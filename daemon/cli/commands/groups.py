"""`dedupd groups`."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace

from dedupd.daemon.cli import console, plans
from dedupd.daemon.cli.indexing import catch_up, folders_named, state_for, take_in
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.planners.folders import same_folders
from dedupd.daemon.planners.groups import Group, Survey, survey
from dedupd.daemon.planners.summary import same_sentence, shortener
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import NO_LIBRARY, StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.match import exact

_MOST_SAME_FOLDERS = 20


def main(args: Namespace, settings: Settings) -> int:
    with state_for_groups(settings, args) as state, pool_for(settings) as pool:
        found = surveyed(state, pool, args, args.similar)
        if not args.json:
            say_of_folders(found, state.roots.taking_part())
    for group in found.groups:
        console.emit(group.as_json()) if args.json else console.say(*_lines(group), "")
    if not args.json:
        summary = f"Found {text.count(len(found.groups), 'group')} of files that match."
        if amount := plans.amounts(found.plan("").files())["move"]:
            command = same_for("clean", args)
            summary += f" `{command}` would move {amount}, to the quarantine."
        console.say(summary)
        if found.settled:
            settled = text.count(len(found.settled), "group")
            console.say(f"Not listed: {settled} whose copies you have restored or chosen to keep.")
    return 0


def say_of_folders(found: Survey, roots: list[str]) -> None:
    decisions = (each for group in found.groups for each in group.decisions)
    short = shortener(roots)
    if same := same_folders(decisions, roots, _MOST_SAME_FOLDERS):
        console.say(*(same_sentence(each, short) for each in same), "")
    for (backup, original), number in found.backups().items():
        console.say(
            f"{backup} looks like a backup of {original}: both have {text.count(number, 'file')} "
            "under the same name and folder. To leave it as it is, name only the other folder.",
            "",
        )


def state_for_groups(settings: Settings, args: Namespace) -> StateFolder:
    """With the folders that `groups` or `clean` was given."""
    only_in, prefer = folders_named(args.dirs), folders_named(args.prefer)
    if args.keeper_wins and not args.merge:
        raise DedupdError("--keeper-wins works only together with --merge")
    with ExitStack() as stack:
        state = stack.enter_context(state_for(settings, only_in, prefer))
        state.require_named_folders(settings)
        take_in(state, only_in, prefer)
        stack.pop_all()
    if not state.roots.taking_part():
        console.warn(NO_LIBRARY)
    return state


def surveyed(state: StateFolder, pool: Pool, args: Namespace, with_similar: bool) -> Survey:
    """By the arguments that `groups` and `clean` share."""
    only_in, prefer = folders_named(args.dirs), folders_named(args.prefer)
    catch_up(state, pool)
    rules = state.context.rules(Occasion.COMMAND, prefer)
    rules = replace(rules, only_in=only_in, exact_only=args.kind == "exact", likely=args.likely)
    merging = MergeOptions(args.keeper_wins) if args.merge else None
    for _ in pool.map(exact.hash_re_encodes(state.catalog) if args.likely else ()):
        pass  # a video that cannot be read now simply has no match
    context = state.context.trusting_likely(args.likely)
    found = survey(context, rules, pool.map, console.Stages(), with_similar, merging)
    for first, second in sorted(found.mirrored):
        where = f"two folders in {first}" if first == second else f"{first} and {second}"
        console.warn(
            f"{where} show the same files, as a pool and its disk do, or cannot be proven not to. "
            "Those files are not duplicates, so they stay."
        )
    return found


def same_for(command: str, args: Namespace) -> str:
    """The other command, with the same choice of files."""
    words = ["dedupd", command, *args.dirs]
    words += [word for folder in args.prefer or () for word in ("--prefer", folder)]
    words += ["--kind", "exact"] if args.kind == "exact" else []
    flags = {"--merge": args.merge, "--keeper-wins": args.keeper_wins, "--likely": args.likely}
    return native.command_line([*words, *(flag for flag, is_set in flags.items() if is_set)])


def _lines(group: Group) -> list[str]:
    lines = [f"keeper   {group.keeper.path} ({group.why})"]
    for decision in group.decisions:
        why, objection = decision.comparison.reason, decision.objection
        if decision.keeper.path != group.keeper.path:
            why += f", against {decision.keeper.path}"
        if objection and objection.why is not Why.DIFFERENT:
            why += f"; it stays: {objection}"
        lines.append(f"{decision.comparison.kind:8} {decision.file.path} ({why})")
        lines += [f"{'':8} with {each.path}" for each in decision.file.along if not objection]
    return lines
