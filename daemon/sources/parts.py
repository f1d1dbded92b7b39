"""Tell by their names which archives are the parts of one export.

Parts share their sidecars, so archives that only might belong together stay apart: a JSON file
that finds no picture is listed, but a stranger's caption would be believed.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

_SUFFIX = re.compile(r"\.(?:zip|tar|tgz|tbz2?|txz|tar\.(?:gz|bz2|xz))$", re.IGNORECASE)
_NOT_READ = re.compile(
    r".*\.(?:7z|rar|[rz]\d\d|zipx|sitx?|arj|lzh|ace|tzst|tar\.(?:zst|lz4|lzma|lz|z|br)"
    r"|(?:7z|zip|rar|tar|tgz|tar\.gz)\.(?:\d{1,3}|a[a-z]|bak|old)|gz\.\d{3})",
    re.I | re.S,
)
_NOT_READ_MARKS = b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07"
UNPACK_FIRST = (
    "dedupd does not read this kind of archive, such as 7z, RAR or split; unpack it first"
)
_TAKEOUT = re.compile(r"(takeout(?:-.*)?-)(\d{3})", re.IGNORECASE)

# Google names an export for the second in which it was made: `takeout-20240101T120000Z-3-001`.
_TIMED = re.compile(r"(.*\d{8}T\d{6}Z)(?:-\d{1,3})+")
# `Photos Part 1 of 6`. iCloud translates the words, and some languages name the total first.
_OF_A_TOTAL = re.compile(r"(.*icloud\D*|.*\bpart )(\d{1,3})(\D+)(\d{1,3})(\D*)", re.IGNORECASE)
_PLAINLY_A_PART = re.compile(r"(.+[-_ .])(?:0\d\d|part[-_ ]?\d{1,3})", re.IGNORECASE)
_WORD_AND_NUMBER = re.compile(r"(.*[^\W\d_][-_ .]*)(\d{1,3})")
_DOWNLOADED_AGAIN = re.compile(r"(.*\d{8}T\d{6}Z(?:-\d{1,3})+) ?\(\d+\)")
_SHORTEST_CUT = 36


def without_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def must_be_unpacked(name: str, head: bytes = b"") -> bool:
    return bool(_NOT_READ.fullmatch(name)) or head.startswith(_NOT_READ_MARKS)


def missing_parts(parts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The number and the path of each part of a Takeout that is before one of these."""
    numbers = defaultdict[str, dict[int, str]](dict)
    for path in sorted(parts):
        if found := _TAKEOUT.fullmatch(_name_of(path)):
            numbers[found[1]][int(found[2])] = path
    for start, paths in numbers.items():
        folder = os.path.dirname(paths[last := max(paths)])
        absent = (number for number in range(1, last) if number not in paths)
        yield from ((number, os.path.join(folder, f"{start}{number:03}")) for number in absent)


def total_of_parts(path: str) -> int:
    """By a name such as `Part 1 of 6`."""
    found = _OF_A_TOTAL.fullmatch(_name_of(path))
    return max(int(found[2]), int(found[4])) if found else 1


def in_sets(archives: Iterable[str]) -> list[list[str]]:
    """Each of them once, with the other parts of its export."""
    exports = defaultdict[tuple[object, ...], list[str]](list)
    for path in archives:
        exports[_export_of(path)].append(path)
    return [parts for paths in exports.values() for parts in _divided(sorted(paths))]


def is_same_part(one: str, other: str) -> bool:
    """As when it was downloaded twice."""
    return one != other and _name_of(one) == _name_of(other)


def _name_of(path: str) -> str:
    name = without_suffix(os.path.basename(path))
    return found[1] if (found := _DOWNLOADED_AGAIN.fullmatch(name)) else name


def _export_of(path: str) -> tuple[object, ...]:
    """Only a name with a time in it means the same export in another folder."""
    folder, name = os.path.dirname(path), _name_of(path)
    if found := _TIMED.fullmatch(name):
        return (found[1],)
    if found := _OF_A_TOTAL.fullmatch(name):
        return folder, *found.group(1, 3, 5), max(int(found[2]), int(found[4]))
    for pattern in (_PLAINLY_A_PART, _WORD_AND_NUMBER):
        if found := pattern.fullmatch(name):
            return folder, found[1], pattern
    return (path,)


def _divided(paths: list[str]) -> Iterable[list[str]]:
    if _may_be_years(paths):
        return ([path] for path in paths)
    if len(set(map(_name_of, paths))) == len(paths):
        return [paths]
    copies = defaultdict(list)  # of one export, each in its own folder
    for path in paths:
        copies[os.path.dirname(path)].append(path)
    return copies.values()


def _may_be_years(paths: list[str]) -> bool:
    """Parts are counted from 1, unlike `Summer 98` and `Summer 99`."""
    names = list(map(_name_of, paths))
    if any(each.fullmatch(names[0]) for each in (_TIMED, _OF_A_TOTAL, _PLAINLY_A_PART)):
        return False
    return all(int(found[2]) > 1 for name in names if (found := _WORD_AND_NUMBER.fullmatch(name)))


def name_without_marks(path: str) -> str:
    """The same for a picture, its edit, its clip and their notes. Takeout cuts long names."""
    folder, name = os.path.split(path)
    stem = re.split(r"[.(]|-[^\W\d]+(?=[.(])", name.lower().removeprefix("._"))[0]
    return os.path.join(folder, stem[:_SHORTEST_CUT])


def doubtful_names(times_seen: Mapping[str, int]) -> set[str]:
    """With two pictures of one name, nothing says which of them a sidecar describes."""
    twice = (path for path, times in times_seen.items() if times > 1)
    return {name_without_marks(path) for path in twice if suffix_of(path) in MEDIA_SUFFIXES}


def doubtful_folders(archive: str, times_seen: Mapping[str, int]) -> set[str]:
    """A program may repeat a name in its export's parts. A person's parts then had two folders."""
    if any(each.fullmatch(_name_of(archive)) for each in (_TIMED, _TAKEOUT, _OF_A_TOTAL)):
        return set()
    twice = (path for path, times in times_seen.items() if times > 1)
    return {os.path.dirname(path) for path in twice if not path.startswith("Takeout/")}
