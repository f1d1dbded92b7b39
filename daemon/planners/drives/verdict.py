"""Say whether a drive is safe to wipe."""

from collections import Counter
from collections.abc import Iterator

from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.planners.drives.inventory import Inventory, Tally
from dedupd.daemon.system import text
from dedupd.index import blob

_MOST_FOLDERS = 3
_COUNTED = {
    MissingReason.NEW: "new",
    MissingReason.BETTER: "better than the library's",
    MissingReason.ADDS: "with more tags or related files",
    MissingReason.ELSEWHERE: "with a copy only outside the library",
    MissingReason.DELETED: "deleted",
    MissingReason.PRIVATE: "private",
    MissingReason.SYSTEM: "made by a program",
    MissingReason.CLOUD: "only in the cloud",
    MissingReason.OTHER: "not a picture or a video",
    MissingReason.UNREADABLE: "unreadable",
}


def verdict_on(inventory: Inventory) -> Iterator[str]:
    """Notes first, and the answer in the last line."""
    tally, library = inventory.tally, f"the library ({inventory.library})"
    name, files = " and ".join(inventory.drive.tops), text.count(tally.files, "file")
    yield from _notes(tally)
    if 0 < len(tally.lacking_sources) < len(inventory.drive.tops):
        sources = " and ".join(sorted(tally.lacking_sources))
        yield f"All the files that were not found are in {sources}."
    if tally.lacks and not tally.files:
        yield f"Do not wipe {name}: no file could be read there. If it is a drive, is it mounted?"
    elif tally.lacks:
        counts = (
            f"{tally.lacks[why]:,} {words}" for why, words in _COUNTED.items() if tally.lacks[why]
        )
        lacking = f"{tally.lacks.total():,} of {files} ({', '.join(counts)})"
        yield f"Do not wipe {name}: {lacking} could not be found in {library}."
    else:
        trust = ", if the likely re-encodes are what they seem" if tally.likely else ""
        yield f"It is safe to wipe {name}: {library} has all that is in its {files}{trust}."


def _notes(tally: Tally) -> Iterator[str]:
    for path, keeper in tally.likely.items():
        reason = f"it is most likely a re-encode of {keeper}, which is not proven"
        yield f"{'likely':10} {blob.true_path(path)} ({reason})"
    if tally.thumbnails:
        thumbnails = text.count(tally.thumbnails, "thumbnail")
        yield f"Skipped {thumbnails}, because the library has their originals."
    if temporary := Counter(tally.temporary_folders.values()):
        named = [folder for folder, _ in temporary.most_common(_MOST_FOLDERS)]
        folders = ", ".join(named + (["and others"] if len(temporary) > len(named) else []))
        yield (
            f"The library has {text.count(temporary.total(), 'picture')} only in a folder that "
            f"is named like a backup or a download ({folders}). Before you delete that folder, "
            "move its pictures somewhere else in the library."
        )
    if tally.lacks[MissingReason.SYSTEM]:
        yield "To take the previews that programs have made, import with --include system."
    if tally.lacks[MissingReason.OTHER]:
        yield "dedupd copies and looks for pictures and videos only. Save the other files yourself."
    if tally.would_prefer_help:
        yield (
            "Some copies do not count, because they are outside the library or in another "
            "program's folder. To count them, name each folder of your library with --prefer."
        )
