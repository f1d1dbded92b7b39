"""`dedupd missing`."""

from argparse import Namespace
from collections import Counter

from dedupd.daemon.cli import console, plans
from dedupd.daemon.consolidate.missing import Inventory, Lack
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within

_MOST_PLACES = 4
_COUNTED = {
    Lack.NEW: "new",
    Lack.BETTER: "better than the library's",
    Lack.ADDS: "with tags or companions that it lacks",
    Lack.OTHER: "of other kinds",
    Lack.UNREADABLE: "unreadable",
}


def main(args: Namespace, settings: Settings) -> int:
    lacks = Counter[Lack]()
    with StateFolder(settings) as state, pool_for(settings) as pool:
        inventory = Inventory(state.keepers, sources_of(state, args.dirs))
        for missing in inventory.missing(pool.map, console.Stages()):
            lacks[missing.why] += 1
            if args.json:
                console.emit(missing.as_json())
            else:
                against = f", against {missing.match}" if missing.match else ""
                console.say(f"{missing.why:10} {missing.path} ({missing.reason}{against})")
    name, files = " and ".join(inventory.tops), text.count(inventory.total, "file")
    if lacks and not inventory.total:
        verdict = f"Do not wipe {name}: it could not be read."
    elif lacks:
        kinds = ", ".join(
            f"{lacks[why]:,} {words}" for why, words in _COUNTED.items() if lacks[why]
        )
        verdict = f"Do not wipe {name}: {lacks.total():,} of its {files} would be lost ({kinds})."
    elif inventory.total:
        kept = f"copies of its pictures and videos stay, {whereabouts(inventory.found_in)}"
        verdict = f"It is safe to wipe {name}, with its {files}: {kept}."
    else:
        verdict = f"There are no files in {name}; if it is a drive, check that it is mounted."
    (console.warn if args.json else console.say)(verdict)
    return 1 if lacks else 0


def sources_of(state: StateFolder, names: list[str]) -> tuple[str, ...]:
    """The folders as typed, each counted once."""
    named = list(dict.fromkeys(plans.folders(names)))
    tops = [a for a in named if not any(a != b and is_within(a, b) for b in named)]
    for root in state.roots.active:
        if state.roots.why_offline(root):
            console.warn(f"{root.path} is offline, so the copies in it do not count")
        elif root.path in root.unscanned:
            console.warn(f"{root.path} is not all indexed yet; `dedupd run --once` finishes that")
    return tuple(tops)


def whereabouts(found_in: Counter[str]) -> str:
    """As in "40 in /Pictures and 3 in /Laptop"."""
    places = [f"{number:,} in {top}" for top, number in found_in.most_common(_MOST_PLACES)]
    if rest := sum(number for _, number in found_in.most_common()[_MOST_PLACES:]):
        places.append(f"{rest:,} elsewhere")
    return " and ".join(filter(None, (", ".join(places[:-1]), places[-1])))
