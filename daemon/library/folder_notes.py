"""Find what Picasa, iCloud and Takeout say of a picture in the files that describe its folder."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import BinaryIO

from dedupd.daemon.policy.names import folded
from dedupd.daemon.roots.small_files import Remembered
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read import folder_files
from dedupd.index.metadata.read.folder_files import EVERY_PICTURE, FolderFile
from dedupd.index.records import Stamp

_MOST_BYTES = 32 << 20  # iCloud's list of 200,000 pictures
# An iCloud export has these two folders side by side.
_ICLOUD_PICTURES, _ICLOUD_ALBUMS = "Photos", "Albums"


def listed_for(picture: str, files: Sequence[str]) -> tuple[Listed, ...]:
    """`files` are those that describe its folder. Each is parsed once, not for each picture."""
    versions = []
    for path in files:
        with suppress(OSError):
            versions.append((path, blob.stamp_of(path)))
    if not versions:
        return ()
    folder, name = os.path.split(picture)
    said = _said_in(folder, tuple(versions), _albums_stamp(folder))
    spellings = said.get(folded(name), {})
    own = spellings.get(name, ())
    # Another spelling is this picture's, unless it is the name of another one.
    for other, facts in () if own else spellings.items():
        if not _is_another_file(os.path.join(folder, other), picture):
            own = facts
    return (*own, *said.get(EVERY_PICTURE, {}).get(EVERY_PICTURE, ()))


def pictures_covering(path: str) -> list[str] | None:
    """The pictures whose facts are all that the file at `path` says.

    None if it says more than that, or is not a file that describes a folder.
    """
    folder, name = os.path.split(path)
    if os.path.basename(folder) == _ICLOUD_ALBUMS and suffix_of(name) == ".csv":
        folder = os.path.join(os.path.dirname(folder), _ICLOUD_PICTURES)
        if path not in _album_lists(folder, _names_in(folder)):
            return None
    elif not folder_files.describes_its_folder(name):
        return None
    if not (parsed := _parsed(path)) or parsed.says_more:
        return None
    present = [each for each in _names_in(folder) if not each.startswith("._")]
    by_folded, covering = {folded(each): each for each in present}, list[str]()
    for picture in (picture for picture, facts in parsed.said.items() if facts):
        if picture == EVERY_PICTURE:
            covering += [each for each in present if suffix_of(each) in MEDIA_SUFFIXES]
        elif blob.exists(os.path.join(folder, picture)) and "/" not in picture:
            covering.append(picture)
        elif folded(picture) in by_folded:
            covering.append(by_folded[folded(picture)])
        else:
            return None
    return [os.path.join(folder, each) for each in covering]


@lru_cache(maxsize=32)
def _said_in(
    folder: str, versions: tuple[tuple[str, Stamp], ...], albums: Stamp | None
) -> Mapping[str, Mapping[str, Sequence[Listed]]]:
    """By folded name, and then by its spelling. The stamps only make a change read it again."""
    paths = [path for path, _ in versions]
    said: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for path in (*paths, *_album_lists(folder, list(map(os.path.basename, paths)))):
        for name, facts in (_parsed(path) or FolderFile()).said.items():
            said[folded(name)][name] += (replace(fact, source=path) for fact in facts)
    return said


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
    if size > _MOST_BYTES:
        return FolderFile(says_more=True)
    return folder_files.read(os.path.basename(path), file.read())


_parsed = Remembered(_parse, most=4)
