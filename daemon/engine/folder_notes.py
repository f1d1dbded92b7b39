"""Find what Picasa, iCloud and Takeout say of a picture in the files that describe its folder."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import BinaryIO

from dedupd.daemon.roots.small_files import Remembered
from dedupd.daemon.system.paths import folded
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.model.note_limits import MOST_FACTS_OF_A_FOLDER, limit_for
from dedupd.index.metadata.read import folder_files
from dedupd.index.metadata.read.folder_files import EVERY_PICTURE, FolderFile
from dedupd.index.records import Stamp

# An iCloud export has these two folders side by side.
_ICLOUD_PICTURES, _ICLOUD_ALBUMS = "Photos", "Albums"
_TOO_MUCH = f"the notes on its folder are past the limit of {MOST_FACTS_OF_A_FOLDER:,} facts"


@dataclass(frozen=True, slots=True)
class _Said:
    """All that the files which describe one folder say."""

    facts: Mapping[str, Mapping[str, Sequence[Listed]]]  # by folded name, and then by its spelling
    refused: Mapping[str, str]  # the files that are past a limit, and which


def listed_for(picture: str, files: Sequence[str]) -> tuple[Listed, ...]:
    """`files` are those that describe its folder. Each is parsed once, not for each picture."""
    if not files:
        return ()
    folder, name = os.path.split(picture)
    said = _said_by(folder, files).facts
    spellings = said.get(folded(name), {})
    own = list(spellings.get(name, ()))
    # Another spelling is this picture's, unless it is the name of another one.
    for other, facts in spellings.items():
        if other != name and not _is_another_file(os.path.join(folder, other), picture):
            own += facts
    return (*own, *said.get(EVERY_PICTURE, {}).get(EVERY_PICTURE, ()))


def is_an_exports(folder: str) -> bool:
    return any(blob.exists(os.path.join(folder, name)) for name in ("metadata.json",))


def why_refused(path: str) -> str:
    """The limit that a file which describes a folder is past. Nothing for any other file."""
    if not (folder := _folder_described_by(path)):
        return ""
    names = sorted(filter(folder_files.describes_its_folder, _names_in(folder)))
    return _said_by(folder, [os.path.join(folder, each) for each in names]).refused.get(path, "")


def may_describe_a_folder(path: str) -> bool:
    return suffix_of(path) == ".csv" or folder_files.describes_its_folder(os.path.basename(path))


def _folder_described_by(path: str) -> str:
    folder, name = os.path.split(path)
    if os.path.basename(folder) == _ICLOUD_ALBUMS and suffix_of(name) == ".csv":
        folder = os.path.join(os.path.dirname(folder), _ICLOUD_PICTURES)
        return folder if path in _album_lists(folder, _names_in(folder)) else ""
    return folder if folder_files.describes_its_folder(name) else ""


def pictures_covering(path: str) -> list[str] | None:
    """The pictures whose facts are all that the file at `path` says.

    None if it says more than that, or is not a file that describes a folder.
    """
    if not (folder := _folder_described_by(path)) or why_refused(path):
        return None
    if not (parsed := _parsed(path)) or parsed.says_more:
        return None
    if folded(parsed.title) not in ("", folded(os.path.basename(folder))):
        return None
    present = [each for each in _names_in(folder) if not each.startswith("._")]
    by_folded, covering = {folded(each): each for each in present}, list[str]()
    for picture in (picture for picture, facts in parsed.said.items() if facts):
        if picture == EVERY_PICTURE:
            if not (media := [each for each in present if suffix_of(each) in MEDIA_SUFFIXES]):
                return None  # they may be in another part of the export
            covering += media
        elif blob.exists(os.path.join(folder, picture)) and os.path.basename(picture) == picture:
            covering.append(picture)
        elif folded(picture) in by_folded:
            covering.append(by_folded[folded(picture)])
        else:
            return None
    return [os.path.join(folder, each) for each in covering]


def _said_by(folder: str, files: Sequence[str]) -> _Said:
    versions = []
    for path in files:
        with suppress(OSError):
            versions.append((path, blob.stamp_of(path)))
    return _said_in(folder, tuple(versions), _albums_stamp(folder))


@lru_cache(maxsize=32)
def _said_in(folder: str, versions: tuple[tuple[str, Stamp], ...], albums: Stamp | None) -> _Said:
    """The stamps only make a change read it again."""
    paths, refused, room = [path for path, _ in versions], {}, MOST_FACTS_OF_A_FOLDER
    said: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for path in (*paths, *_album_lists(folder, list(map(os.path.basename, paths)))):
        parsed = (room >= 0 and _parsed(path)) or FolderFile()
        if (room := room - sum(len(facts) or 1 for facts in parsed.said.values())) < 0:
            parsed = folder_files.refused(_TOO_MUCH)
        if parsed.problem:
            refused[path] = parsed.problem
        for name, facts in parsed.said.items():
            said[folded(name)][name] += (replace(fact, source=path) for fact in facts)
    return _Said(said, refused)


def _albums_beside(folder: str) -> str:
    return os.path.join(os.path.dirname(folder), _ICLOUD_ALBUMS)


def _albums_stamp(folder: str) -> Stamp | None:
    with suppress(OSError):
        if os.path.basename(folder) == _ICLOUD_PICTURES:
            return blob.stamp_of(_albums_beside(folder))
    return None


def _album_lists(folder: str, names: list[str]) -> Iterator[str]:
    is_export = any(map(folder_files.is_icloud_details, names))
    if is_export and os.path.basename(folder) == _ICLOUD_PICTURES:
        lists = (n for n in sorted(_names_in(_albums_beside(folder))) if suffix_of(n) == ".csv")
        yield from (os.path.join(_albums_beside(folder), name) for name in lists)


def _names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return blob.listdir(folder)
    return []


def _is_another_file(path: str, picture: str) -> bool:
    """Where any letter case opens a file, both paths are the same one."""
    with suppress(OSError):
        return blob.stamp_of(path) != blob.stamp_of(picture)
    return blob.exists(path)


def _parse(path: str, file: BinaryIO, size: int) -> FolderFile:
    if problem := limit_for(path).problem(size):
        return folder_files.refused(problem)
    return folder_files.read(os.path.basename(path), file.read())


_parsed = Remembered(_parse, most=4)
