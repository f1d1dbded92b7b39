"""Say what is left on the sources, what would settle it, and whether each is safe to wipe."""

from collections import Counter
from collections.abc import Iterator, Mapping

from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.tally import EXCLUDED, SourceTally, Tally
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.system import text
from dedupd.index import blob

_MOST_FOLDERS = 3
# Each kind in words, and what settles it. The owner's documents come first.
_KINDS = {
    MissingReason.OTHER: (
        "not a picture or a video",
        "`import --rest DIR` copies such files, but for links. --ignore other gives them up.",
    ),
    MissingReason.NEW: ("new", "`dedupd import` copies such files."),
    MissingReason.BETTER: ("better than the library's", "`import --merge` takes such files."),
    MissingReason.ADDS: (
        "with more tags or related files",
        "`import --merge` carries over all that a sidecar can hold.",
    ),
    MissingReason.ELSEWHERE: (
        "with a copy only outside the library",
        "`dedupd import` copies such files.",
    ),
    MissingReason.UNREADABLE: (
        "unreadable",
        "`import --rest DIR` copies those whose bytes can be read. --exclude PATTERN gives one up.",
    ),
    MissingReason.PRIVATE: (
        "private",
        "`import --include private` takes the pictures. --ignore private gives them up.",
    ),
    MissingReason.DELETED: (
        "deleted",
        "`import --include deleted` takes them. --ignore deleted gives them up.",
    ),
    MissingReason.CLOUD: (
        "only in the cloud",
        "Download them and run this again, or give them up with --ignore cloud.",
    ),
    MissingReason.SYSTEM: (
        "of a system or a program",
        "--ignore system gives them up. `import --include system` takes the pictures.",
    ),
}
_GUESSES = {
    EXCLUDED: "The pictures and documents that --exclude gives up",
    MissingReason.OTHER: "Among the other files, pictures and archives that dedupd does not read",
    MissingReason.PRIVATE: "The pictures that only may be hidden",
    MissingReason.DELETED: "The files that were taken for deleted",
    MissingReason.SYSTEM: "The pictures and documents that were taken for a program's",
}
_PROOFS = {
    "identical": "identical",
    "copy": "with a copy that is as good or better",
    "damaged part": "damaged, with a file that has all that is left",
    "choice": "taken for re-encodes",
}


def by_kind(counts: Mapping[MissingReason, int]) -> Iterator[tuple[MissingReason, str]]:
    """A line for each kind that is left, with the option that would settle it."""
    for why, (words, remedy) in _KINDS.items():
        if number := counts.get(why):
            yield why, f"{text.count(number, 'file')} ({words}): {remedy}"


def remedy_for(why: MissingReason) -> str:
    return _KINDS[why][1]


def given_up(inventory: Inventory, lists_all: bool = False) -> Iterator[str]:
    """These kinds are guesses, so the owner is shown where one may be wrong."""
    for why, words in _GUESSES.items():
        counts = inventory.tally.given_up[why]
        if folders := counts.most_common(None if lists_all else _MOST_FOLDERS):
            short, more = shortener(list(inventory.drive.tops)), len(counts) - len(folders)
            named = ", ".join(f"{short(folder)} ({number:,})" for folder, number in folders)
            named += f", and {more:,} more, which --all lists" if more else ""
            yield f"{words} are in {named}."
    if unlisted := inventory.tally.unlisted:
        shown = unlisted if lists_all else unlisted[:_MOST_FOLDERS]
        named = ", ".join(map(shortener(list(inventory.drive.tops)), shown))
        yield f"{text.count(len(unlisted), 'ignored folder')} could not be read, such as {named}."
    whole = inventory.rest.wanted if inventory.rest else ()
    for archive in sorted(inventory.tally.private_archives.intersection(whole)):
        yield f"--rest takes {archive} as a whole, with the private pictures in it."


def verdict_on(inventory: Inventory, lists_all: bool = False) -> Iterator[str]:
    """Notes first, and then a line for each source. If any is not safe, the last line says so."""
    yield from _notes(inventory.tally)
    yield from given_up(inventory, lists_all)
    for top, tally in sorted(inventory.tally.sources.items(), key=lambda each: bool(each[1].lacks)):
        yield _answer(top, tally, inventory)


def _answer(name: str, tally: SourceTally, inventory: Inventory) -> str:
    library, files = f"the library ({inventory.library})", text.count(tally.files, "file")
    if tally.lacks and not tally.files:
        return f"Do not wipe {name}: no file could be read there. If it is a drive, is it mounted?"
    if tally.lacks:
        lacking = f"{tally.lacks.total():,} of {files} ({_counted(tally.lacks)})"
        return f"Do not wipe {name}: {lacking} could not be found in {library}."
    found = [
        f"{tally.proven[kind]:,} {words}" for kind, words in _PROOFS.items() if tally.proven[kind]
    ]
    said = f"It is safe to wipe {name}: {library} has all that "
    said += f"you want of its {files}" if tally.ignored or tally.excluded else f"is in its {files}"
    said += f" ({', '.join(found)})" if found else ""
    if inventory.rest and tally.in_rest:
        said += f", together with {inventory.rest.folder}, which has {tally.in_rest:,}"
    said += ", if the likely re-encodes are what they seem" if tally.proven["choice"] else ""
    given_up = [_counted(tally.ignored)] if tally.ignored else []
    if tally.excluded:
        ways = [*inventory.drive.patterns, *["unticking"] * bool(inventory.drive.unticked)]
        given_up.append(f"{tally.excluded:,} left out by {' or '.join(ways)}")
    return said + (f". Ignored, and lost with it: {', '.join(given_up)}." if given_up else ".")


def _counted(counts: Counter[MissingReason]) -> str:
    return ", ".join(
        f"{counts[why]:,} {words}" for why, (words, _) in _KINDS.items() if counts[why]
    )


def _notes(tally: Tally) -> Iterator[str]:
    for path, keeper in tally.likely.items():
        reason = f"it is most likely a re-encode of {keeper}, which is not proven"
        yield f"{'likely':10} {blob.true_path(path)} ({reason})"
    if thumbnails := sum(each.proven["thumbnail"] for each in tally.sources.values()):
        skipped = text.count(thumbnails, "thumbnail")
        yield f"Skipped {skipped}, because the library has their originals."
    if temporary := Counter(tally.temporary_folders.values()):
        folders = _commonest(temporary)
        yield (
            f"The library has {text.count(temporary.total(), 'picture')} only in a folder that "
            f"is named like a backup or a download ({folders}). Before you delete that folder, "
            "move its pictures somewhere else in the library."
        )
    if tally.relied_on:
        yield (
            "A source is inside the library, and so are its copies, in "
            f"{_commonest(tally.relied_on)}. Do not delete those too."
        )
    if tally.would_prefer_help:
        yield (
            "Some copies do not count, because they are outside the library or in another "
            "program's folder. To count them, name each folder of your library with --prefer."
        )


def _commonest(folders: Counter[str]) -> str:
    named = [folder for folder, _ in folders.most_common(_MOST_FOLDERS)]
    return ", ".join(named + (["and others"] if len(folders) > len(named) else []))
