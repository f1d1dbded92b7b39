"""Find what another program says of a picture: in its export, or in its folder's notes."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse
from typing import BinaryIO

from dedupd.daemon.exports import folder_files, known, readers
from dedupd.daemon.exports.folder_files import EVERY_PICTURE, FolderFile, names_in
from dedupd.daemon.exports.reader import Standing
from dedupd.daemon.policy.labels import label_of, lacking
from dedupd.daemon.roots.small_files import Remembered
from dedupd.daemon.system.paths import folded
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.model.note_limits import MOST_FACTS_OF_A_FOLDER, limit_for
from dedupd.index.records import Stamp

_TOO_MUCH = f"the notes on its folder are past the limit of {MOST_FACTS_OF_A_FOLDER:,} facts"


@dataclass(frozen=True, slots=True)
class _Said:
    """All that the files which describe one folder say."""

    facts: Mapping[str, Mapping[str, Sequence[Listed]]]  # by folded name, and then by its spelling
    refused: Mapping[str, str]  # the files that are past a limit, and which
    shows_the_rest: bool


class _UnreadError(Exception):
    """Its text is the path of a file that describes a folder."""


def listed_for(picture: str, files: Sequence[str]) -> tuple[Listed, ...]:
    """`files` are those that describe its folder. Each is parsed once, not for each picture."""
    exported = item.facts if (item := known.item_at(picture)) else ()
    if not files:
        return exported
    folder, name = os.path.split(picture)
    said = _said_by(folder, files).facts
    spellings = said.get(folded(name), {})
    own = list(spellings.get(name, ()))
    # Another spelling is this picture's, unless it is the name of another one.
    for other, facts in spellings.items():
        if other != name and not _is_another_file(os.path.join(folder, other), picture):
            own += facts
    return (*exported, *own, *said.get(EVERY_PICTURE, {}).get(EVERY_PICTURE, ()))


def is_named(picture: str, files: Sequence[str]) -> bool:
    """Whether the files that describe its folder have an entry for it, even an empty one."""
    folder, name = os.path.split(picture)
    return bool(files) and folded(name) in _said_by(folder, files).facts


def shows_the_rest(folder: str, files: Sequence[str]) -> bool:
    """Whether the files that describe it would name any picture that is hidden."""
    return bool(files) and _said_by(folder, files).shows_the_rest


def is_an_exports(folder: str, for_its_own_files: bool) -> bool:
    """Whether a program has named the folder, or its notes give its name to them as an album."""
    if known.is_named_by_a_program(folder):
        return True
    files = _files_describing(folder) if for_its_own_files else []
    said = _said_by(folder, files).facts.get(EVERY_PICTURE, {}) if files else {}
    albums = [fact.album or os.path.basename(folder) for fact in said.get(EVERY_PICTURE, ())]
    label = label_of(os.path.basename(folder))
    return bool(albums) and not (label and lacking([label], albums))


def hides_any(folder: str, files: Sequence[str]) -> bool:
    """Whether the files that describe it say of some picture that it is hidden or deleted."""
    named = _said_by(folder, files).facts.values() if files else ()
    return any(fact.withheld for each in named for facts in each.values() for fact in facts)


def _files_describing(folder: str) -> list[str]:
    with suppress(OSError):
        return _listed_in(folder, blob.stamp_of(folder) if os.path.isdir(folder) else None)
    return []


@lru_cache(maxsize=256)
def _listed_in(folder: str, _: Stamp | None) -> list[str]:
    paths = (os.path.join(folder, name) for name in sorted(names_in(folder)))
    return list(filter(readers.describes_its_folder, paths))


def why_refused(path: str) -> str:
    """The limit that a file which describes a folder is past. Nothing for any other file."""
    if not (folder := readers.folder_described_by(path)):
        return ""
    return _said_by(folder, _files_describing(folder)).refused.get(path, "")


def may_describe_a_folder(path: str) -> bool:
    return suffix_of(path) == ".csv" or readers.describes_its_folder(path)


def pictures_covering(path: str) -> list[str] | None:
    """The pictures whose facts are all that the file at `path` says.

    None if it says more than that, or is not a file that describes a folder.
    """
    if (item := known.item_at(path)) and item.describes is not None:
        return list(item.describes)
    if not (folder := readers.folder_described_by(path)) or why_refused(path) or _was_read(path):
        return None
    if not (parsed := _parsed(path)) or parsed.says_more:
        return None
    if folded(parsed.title) not in ("", folded(os.path.basename(folder))):
        return None
    present = [each for each in names_in(folder) if not each.startswith("._")]
    by_folded, covering = {folded(each): each for each in present}, list[str]()
    spelled = set(present)  # to open a name would not tell, where any letter case does that
    for picture in (picture for picture, facts in parsed.said.items() if facts):
        if picture == EVERY_PICTURE:
            if not (media := [each for each in present if suffix_of(each) in MEDIA_SUFFIXES]):
                return None  # they may be in another part of the export
            covering += media
        elif picture in spelled:
            covering.append(picture)
        elif folded(picture) in by_folded:
            covering.append(by_folded[folded(picture)])
        else:
            return None
    return [os.path.join(folder, each) for each in covering]


def _was_read(path: str) -> bool:
    """Whether the reader of its export has given its facts, across all parts."""
    return bool((item := known.item_at(path)) and item.path == path)


def _said_by(folder: str, files: Sequence[str]) -> _Said:
    versions = []
    for path in (*files, *filterfalse(_was_read, readers.notes_outside(folder))):
        with suppress(OSError):
            if not os.path.isdir(path):
                versions.append((path, blob.stamp_of(path)))
    try:
        return _said_in(tuple(versions))
    except _UnreadError as error:  # it may be open elsewhere or in the cloud, so it is not cached
        unread = ("notes that cannot be read now", "")
        facts = [Listed(uncarried=unread, withheld=Standing.UNSURE, source=str(error))]
        return _Said({EVERY_PICTURE: {EVERY_PICTURE: facts}}, {}, False)


@lru_cache(maxsize=32)
def _said_in(versions: tuple[tuple[str, Stamp], ...]) -> _Said:
    """The stamps only make a change read it again."""
    refused, room, shows_the_rest = {}, MOST_FACTS_OF_A_FOLDER, False
    said: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for path, _ in versions:
        if (parsed := _parsed(path) if room >= 0 else FolderFile()) is None:
            raise _UnreadError(path)
        if (room := room - sum(len(facts) or 1 for facts in parsed.said.values())) < 0:
            parsed = folder_files.refused(_TOO_MUCH)
        shows_the_rest |= parsed.shows_the_rest
        if parsed.problem:
            refused[path] = parsed.problem
        for name, facts in parsed.said.items():
            said[folded(name)][name] += (replace(fact, source=path) for fact in facts)
    return _Said(said, refused, shows_the_rest)


def _is_another_file(path: str, picture: str) -> bool:
    """Where any letter case opens a file, both paths are the same one."""
    with suppress(OSError):
        return blob.stamp_of(path) != blob.stamp_of(picture)
    return blob.exists(path)


def _parse(path: str, file: BinaryIO, size: int) -> FolderFile:
    if problem := limit_for(path).problem(size):
        return folder_files.refused(problem)
    return readers.parse_folder_file(path, file.read())


_parsed = Remembered(_parse, most=4)
