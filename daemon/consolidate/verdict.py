"""Say whether a drive is safe to wipe."""

from collections.abc import Iterator

from dedupd.daemon.consolidate.lacks import Lack
from dedupd.daemon.consolidate.missing import Inventory, Tally
from dedupd.daemon.system import text
from dedupd.index import blob

_MOST_FOLDERS = 3
_COUNTED = {
    Lack.NEW: "new",
    Lack.BETTER: "better than the library's",
    Lack.ADDS: "with tags or related files that it lacks",
    Lack.ELSEWHERE: "with a copy only outside the library",
    Lack.DELETED: "deleted",
    Lack.PRIVATE: "private",
    Lack.OTHER: "other than pictures or videos",
    Lack.UNREADABLE: "unreadable",
}


def verdict_on(inventory: Inventory) -> Iterator[str]:
    """Notes first, and the answer in the last line."""
    tally, library = inventory.tally, f"the library ({inventory.library})"
    name, files = " and ".join(inventory.drive.tops), text.count(tally.files, "file")
    yield from _notes(tally)
    if tally.lacks and not tally.files:
        yield f"Do not wipe {name}: it could not be read, or compared with {library}."
    elif tally.lacks:
        counts = (
            f"{tally.lacks[why]:,} {words}" for why, words in _COUNTED.items() if tally.lacks[why]
        )
        lacking = f"{library} lacks {tally.lacks.total():,} of its {files}"
        yield f"Do not wipe {name}: {lacking} ({', '.join(counts)})."
    elif tally.files:
        trust = ", if the likely re-encodes are what they seem" if tally.likely else ""
        yield f"It is safe to wipe {name}: {library} has all that is in its {files}{trust}."
    else:
        yield f"There are no files in {name}. If it is a drive, check that it is mounted."


def _notes(tally: Tally) -> Iterator[str]:
    for path, keeper in tally.likely.items():
        reason = f"it is most likely a re-encode of {keeper}, which is not proven"
        yield f"{'likely':10} {blob.true_path(path)} ({reason})"
    if tally.thumbnails:
        thumbnails = text.count(tally.thumbnails, "thumbnail")
        yield f"Skipped {thumbnails}, because the full pictures exist."
    if temporary := tally.in_temporary_folders:
        named = [folder for folder, _ in temporary.most_common(_MOST_FOLDERS)]
        folders = ", ".join(named + (["and others"] if len(temporary) > len(named) else []))
        yield (
            f"The library has {text.count(temporary.total(), 'picture')} only in a folder that "
            f"looks temporary ({folders}). Move those before you empty that folder."
        )
    if tally.would_prefer_help:
        yield (
            "Some copies do not count, because they are outside the library or in another "
            "program's folder. To count them, name each folder of your library with --prefer."
        )
