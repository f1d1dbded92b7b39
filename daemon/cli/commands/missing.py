"""`dedupd missing`, and the parts of it that `dedupd import` uses too."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from dedupd.daemon.cli import console
from dedupd.daemon.cli.indexing import catch_up, folders_named, state_for, take_in_library
from dedupd.daemon.exports import known
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.library import library_of
from dedupd.daemon.planners.drives.rest import Rest
from dedupd.daemon.planners.drives.source_cache import SourceCache, repeats_for
from dedupd.daemon.planners.drives.streams import Streams
from dedupd.daemon.planners.drives.verdict import by_kind, verdict_on
from dedupd.daemon.settings import Settings
from dedupd.daemon.sources.mounted import Mounted
from dedupd.daemon.state.destination import rest_folder
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system.paths import resolved
from dedupd.index import blob
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll

_MOST_OF_A_PROGRAM = 20


def main(args: Namespace, settings: Settings) -> int:
    sources, prefer = sources_of(args.dirs), folders_named(args.prefer)
    library = [*settings.prefer, *filter(None, [settings.importing.to])]
    with state_for(settings, prefer, library) as state, pool_for(settings) as pool:
        take_in_library(state, prefer)
        catch_up(state, pool)
        with inventory_of(sources, state, pool.map, args) as (inventory, run_all):
            for missing in inventory.missing(run_all, console.Stages()):
                missing = replace(missing, path=blob.true_path(missing.path))
                if args.json:
                    console.emit(missing.as_json())
                elif (
                    missing.why is not MissingReason.SYSTEM
                    or inventory.tally.lacks[missing.why] <= _MOST_OF_A_PROGRAM
                ):
                    console.say(line_of(missing))
            if (
                not args.json
                and (more := inventory.tally.lacks[MissingReason.SYSTEM] - _MOST_OF_A_PROGRAM) > 0
            ):
                console.say(f"and {more:,} more of a system or a program, which --json lists.")
            summary = (line for _, line in by_kind(inventory.tally.lacks))
            console.reporter(args)(*summary, *verdict_on(inventory, lists_all=True))
    return 1 if inventory.tally.lacks else 0


def line_of(missing: Missing) -> str:
    match = f"; the closest match is {missing.match}" if missing.match else ""
    return f"{missing.why:10} {blob.true_path(missing.path)} ({missing.reason}{match})"


def sources_of(names: list[str]) -> tuple[str, ...]:
    """The folders and archives as typed, each counted once."""
    named = {resolved(name): name for name in names}
    for path, name in named.items():
        if not name or not (os.path.isdir(path) or os.path.isfile(path)):
            raise DedupdError(f"{name!r} is not a folder or an archive; check the name")
    return tuple(named)


@contextmanager
def inventory_of(
    sources: tuple[str, ...], state: StateFolder, pool_map: RunAll, args: Namespace, to: str = ""
) -> Iterator[tuple[Inventory, RunAll]]:
    """With the archives open. `to` is the destination of an import."""
    rest = "" if args.rest is None else rest_folder(state, args.rest, sources)
    context = state.context.trusting_likely(args.likely)
    usual = "" if args.prefer else state.settings.importing.to or ""
    library = library_of(
        context, folders_named(args.prefer), state.settings.watch, to or usual, sources
    )
    library = replace(library, rules=replace(library.rules, likely=args.likely))
    for root in (root for root in state.roots.active if root.watched):
        if state.roots.why_offline(root):
            console.warn(f"{root.path} is offline, so the copies in it do not count")
        elif root.path in root.unscanned:
            console.warn(f"{root.path} is only partly indexed so far")
    with closing(Mounted(state.state_dir)) as mounted:
        drive = Drive(sources, mounted, library.folders, args.exclude or [])
        cache = SourceCache(context, bool(to), drive.labels_of, drive.is_excluded)
        run_all = mounted.running_on(cache.running_on(pool_map))
        with ExitStack() as stack:
            repeats = stack.enter_context(repeats_for(context)) if to else None
            streams = Streams(cache, repeats, drive.is_media, run_all, console.Stages())
            drive.open_archives(streams.after)
        try:
            drive.read_exports()
            ignored = frozenset(
                MissingReason(each) for kinds in args.ignore or () for each in kinds
            )
            taken = frozenset(map(MissingReason, (to and args.include) or ()))
            yield (
                Inventory(
                    drive,
                    library,
                    cache,
                    ignored,
                    taken,
                    Rest(rest, drive, bool(state.roots.in_library(rest))) if rest else None,
                ),
                run_all,
            )
        finally:
            known.forget_all()
