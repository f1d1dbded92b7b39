"""Decide which of two copies its owner would keep. The order of scanning plays no part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from dedupd.daemon.policy import names, ranks
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.records import CHOICES, FileState, Trait

_Key = Callable[[File, Rules], Any]
_HAS_MORE = "it has something that the other copy lacks"
# Why the keeper won, and a key by which it sorts first. An earlier row outweighs all later ones.
_GROUNDS: dict[str, _Key] = {
    "the other copy is in a trash, a cache or another program's folder": (
        lambda file, rules: ranks.may_vanish(file.place, rules)
    ),
    "the other copy is in a kept or synced folder, a Git repository or the like": (
        lambda file, rules: bool(ranks.on_purpose(file.place, rules))
    ),
    "it is in a preferred folder": (
        lambda file, rules: min(ranks.rank(file.place, rules)[0], len(rules.prefer))
    ),
    "the other copy is outside your library": lambda file, rules: ranks.rank(file.place, rules)[0],
    "the other copy is in a folder that is named like a backup or a download": (
        lambda file, rules: ranks.rank(file.place, rules)[1]
    ),
    "the other copy is in a backup or an inbox": lambda file, rules: ranks.is_swept(
        file.place, rules
    ),
    "the other copy is damaged": lambda file, _: file.fingerprint.rank[0],
    "the other copy is in a folder that looks like an album": (
        lambda file, rules: bool(ranks.album_of(file.place, rules))
    ),
    "it is outside the folders that you named": ranks.is_named,
    "it is protected or read-only": (
        lambda file, _: file.place.is_writable and not file.is_protected
    ),
    "it has more pixels": lambda file, _: file.fingerprint.rank[1],
    # A lossless file that has a lossy file's pixels was made from that file. If it is the source
    # instead, the comparison of pixels says that it is the better file, which overrules this order.
    "the other copy was converted from it": (
        lambda file, _: Trait.LOSSLESS in file.fingerprint.traits
    ),
    "it is less compressed": lambda file, _: file.fingerprint.rank[2],
    "you restored the other copy, or chose to keep it as well": (
        lambda file, _: bool(file.marks & CHOICES)
    ),
    "you indexed or listed its folder first": lambda file, _: file.place.root,
    "the other file is named like a copy, as `a (1).jpg` is": (
        lambda file, _: names.is_copys_file(file.path)
    ),
    "the other copy's folder looks copied or unsorted": lambda file, _: file.place.untidy,
    "it was in the library first": lambda file, _: file.state is FileState.ARRIVAL,
    "it is the older file": lambda file, _: file.stamp.mtime_ns,
    "the other copy's folder has only a date for a name": (
        lambda file, _: names.is_only_a_date(file.place.folder)
    ),
    "the copies are alike in every way, and its path is shorter or sorts first": (
        lambda file, _: (len(file.path), file.path)
    ),
}


def in_order_of_preference(files: list[File], rules: Rules) -> list[File]:
    if len(files) < 2:
        return files
    as_ranked = _as_ranked(files)
    return [files[n] for n in _in_order(range(len(files)), as_ranked, rules, [*_GROUNDS.values()])]


def why_preferred(keeper: File, other: File, rules: Rules) -> str:
    """Say in words why `keeper` is kept rather than `other`."""
    pair = _as_ranked([keeper, other])
    for why, key in _GROUNDS.items():
        if (ours := key(pair[0], rules)) != (theirs := key(pair[1], rules)):
            return why if ours < theirs else _HAS_MORE
    return _HAS_MORE


def _in_order(
    tied: Sequence[int], files: list[File], rules: Rules, keys: list[_Key]
) -> Iterator[int]:
    """A key is worked out only for files that all earlier keys leave tied."""
    for turn, key in enumerate(keys if len(tied) > 1 else (), 1):
        values = {n: key(files[n], rules) for n in tied}
        if len(set(values.values())) > 1:
            for _, still_tied in groupby(sorted(tied, key=values.__getitem__), values.__getitem__):
                yield from _in_order(list(still_tied), files, rules, keys[turn:])
            return
    yield from tied


def _as_ranked(files: list[File]) -> list[File]:
    """A new file does not outrank an earlier one merely because its root was named first."""
    if all(file.place.root == files[0].place.root for file in files):
        return files
    known_since: dict[int, int] = {}  # by root
    for file in (each for each in files if each.state is not FileState.ARRIVAL):
        known_since[file.place.root] = min(file.seen, known_since.get(file.place.root, file.seen))

    def as_ranked(file: File) -> File:
        came = min(file.seen, file.stamp.ctime_ns) if file.state is FileState.ARRIVAL else 0
        last = max((root for root, since in known_since.items() if since < came), default=0)
        return (
            replace(file, place=replace(file.place, root=last)) if last > file.place.root else file
        )

    return list(map(as_ranked, files))
