"""`dedupd damaged`."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from dedupd.daemon.cli import console
from dedupd.daemon.cli.indexing import catch_up, library_below, state_for, take_in
from dedupd.daemon.planners.damage.listing import DamagedFile, Found, damaged_files, known_damage
from dedupd.daemon.planners.damage.suspects import accept, examine_suspects
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import NO_LIBRARY, StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within, is_within_any, outermost, resolved
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import ChangedError, DedupdError

_ADVICE = {
    Found.BY_CONTENT: "can be healed from a good copy. Run `dedupd clean --merge` to do that.",
    Found.BY_PART: (
        "can probably be healed. Look at the good copy, and if it is the right picture, "
        "run `dedupd clean --merge --likely`."
    ),
    Found.NEARLY: "cannot be healed with proof. Look at both files, and keep the better one.",
    Found.IN_QUARANTINE: "can be healed from the quarantine. Run `dedupd clean --merge`.",
    Found.BY_DIGEST: "could not be read. Check the disk, and copy the good file by hand.",
    Found.BY_NAME: "can be matched only by a guess. Look at the other file, and copy it by hand.",
    Found.NOWHERE: (
        "cannot be healed from these folders. "
        "If an old drive may have a good copy, run `dedupd import DRIVE --to FOLDER --merge`."
    ),
}


def main(args: Namespace, settings: Settings) -> int:
    paths = tuple(map(resolved, args.dirs))
    for name, path in zip(args.dirs, paths, strict=True):
        if not name or not os.path.lexists(path):
            raise DedupdError(f"{name!r} does not exist; check the name")
    with state_for(settings, paths) as state, pool_for(settings) as pool:
        _take_in(state, paths)
        if args.accept:
            return _accept(state, paths, args)
        catch_up(state, pool)
        _warn_of_offline_places(state, paths)
        is_complete = _scrub(state, pool, paths, args) if args.scrub else True
        examine_suspects(state.scrub, pool.map)
        found = pool.run(damaged_files(state.context, state.held_table, paths))
        folders = [*filter(os.path.isdir, args.dirs), *_left_out_by_clean(state, paths, found)]
    for file in found:
        console.emit(file.as_json()) if args.json else console.say(*_lines(file))
    if not args.json:
        command = native.command_line(["dedupd", "clean", *folders])
        console.say(
            *(line.replace("dedupd clean", command) for line in _summary(found, args.scrub))
        )
    return 1 if found else 0 if is_complete else 2


def _warn_of_offline_places(state: StateFolder, paths: tuple[str, ...]) -> None:
    for place in filter(state.roots.takes_part, state.roots.offline_places()):
        if not paths or is_within_any(place, paths) or any(is_within(p, place) for p in paths):
            console.warn(f"{place} is offline, so its files were not checked")


def _left_out_by_clean(
    state: StateFolder, paths: tuple[str, ...], found: list[DamagedFile]
) -> tuple[str, ...]:
    """For `clean`, a folder above the library stands for the library, so these must be named."""
    above = {path for path in paths if library_below(state, path)}
    files = (path for each in found if each.can_heal for path in (each.path, each.good_copy))
    outside = [p for p in files if is_within_any(p, above) and not state.roots.in_library(p)]
    for path in (each for each in outside if os.path.dirname(each) in above):
        console.warn(f"`clean` will not see {path}; first move it into your library")
    return outermost({*map(os.path.dirname, outside)} - above)


def _take_in(state: StateFolder, paths: tuple[str, ...]) -> None:
    """Of anything that is not indexed, "no damage" would be untrue."""
    known_files = (path for path in paths if not os.path.isdir(path) and state.roots.of(path))
    take_in(
        state, [*filter(os.path.isdir, paths), *map(os.path.dirname, known_files)], vouches=True
    )
    for path in paths:
        if not (os.path.isdir(path) or state.roots.of(path)):
            raise DedupdError(f"{path} is not indexed; name the folder that it is in")
    if not state.roots.taking_part():
        raise DedupdError(NO_LIBRARY)


def _accept(state: StateFolder, paths: tuple[str, ...], args: Namespace) -> int:
    if not paths:
        raise DedupdError("name the files to accept, as in `dedupd damaged --accept a.jpg`")
    known = known_damage(state.catalog, state.roots)
    entries = [entry for entry, _ in known if entry.picture and is_within_any(entry.path, paths)]
    accept(state.catalog, entries)
    if not args.json:
        console.say(f"Accepted {text.count(len(entries), 'file')}, which will no longer be listed.")
    return 0


def _scrub(state: StateFolder, pool: Pool, paths: tuple[str, ...], args: Namespace) -> bool:
    """Whether every file that is online could be read."""
    began, is_resumed = state.scrub.begin(paths)
    due, progress = state.scrub.due(began, paths), console.Progress("scrubbing")
    if is_resumed:
        console.warn(f"going on with the scrub that was stopped; {len(due):,} still to read")
    read = size = changed = failed = 0
    try:
        with closing(state.scrub.run(due, pool.map)) as outcomes:
            for done, (entry, error) in enumerate(outcomes, 1):
                progress(done, len(due))
                if isinstance(error, ChangedError | FileNotFoundError):
                    changed += 1
                elif error:
                    failed += 1
                    console.warn(f"{entry.path} was not scrubbed: {text.cause(error)}")
                else:
                    read, size = read + 1, size + entry.stamp.size
    except KeyboardInterrupt:
        console.warn("the scrub is stopped; the same command goes on from here")
        raise
    state.scrub.end(paths)
    if changed:
        files = text.count(changed, "file")
        console.warn(f"skipped {files} that changed or went away during the scrub")
    if not args.json:
        console.say(f"Read {text.count(read, 'file')} in full, {text.size(size)}.")
    return not failed


def _lines(file: DamagedFile) -> Iterator[str]:
    yield f"{file.path}: {file.why}"
    if file.good_copy:
        yield f"    good copy: {file.good_copy}"


def _summary(found: list[DamagedFile], was_scrubbed: bool) -> Iterator[str]:
    yield f"Found {text.count(len(found), 'damaged file')}." if found else "No damage was found."
    counts = Counter(file.found for file in found if file.doubt or not file.twin)
    yield from (f"    {counts[how]:,} {_ADVICE[how]}" for how in _ADVICE if counts[how])
    if twins := len(found) - counts.total():
        yield f"    {twins:,} cannot be told from a twin. Look at both, and keep the better one."
    if not was_scrubbed:
        yield "Some damage shows only when a file is read in full. Add --scrub to do that."
