"""Decide which of two copies its owner would keep. The order of scanning plays no part."""

from typing import NamedTuple

from dedupd.daemon.policy import names, policy
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.records import Mark, Trait


class Preference(NamedTuple):
    """A key that sorts the file to keep first. An earlier field outweighs all later ones."""

    keeps_nothing: bool
    on_purpose: bool
    preferred: int
    passing: bool
    damaged: bool
    album: bool
    named: bool
    unprotected: bool
    pixels: int
    # A lossless file that has a lossy file's pixels was made from that file. If it is the source
    # instead, the comparison of pixels says that it is the better file, which overrules this order.
    lossless: bool
    step: float
    marked: bool
    root: int
    copys_name: bool
    untidy: int
    modified: int
    unnamed: bool
    path: tuple[int, str]


_WHY_FIRST = {
    "keeps_nothing": "the other copy is in a trash, a cache or another program's folder",
    "on_purpose": "the other copy is in a kept folder, a Git repository or the like",
    "preferred": "it is in a preferred folder",
    "passing": "the other copy is in a folder that is named like a backup or a download",
    "damaged": "the other copy is damaged",
    "album": "the other copy is in a folder that looks like an album",
    "named": "it is outside the folders that you named",
    "unprotected": "it is protected or read-only",
    "pixels": "it has more pixels",
    "lossless": "the other copy was converted from it",
    "step": "it is less compressed",
    "marked": "you restored the other copy, or chose to keep it as well",
    "root": "you indexed or listed its folder first",
    "copys_name": "the other file is named like a copy, as `a (1).jpg` is",
    "untidy": "the other copy's folder looks copied or unsorted",
    "modified": "it is the older file",
    "unnamed": "the other copy's folder has only a date for a name",
    "path": "the copies are alike in every way, and its path is shorter or sorts first",
}


def preference(file: File, rules: Rules) -> Preference:
    place, (damaged, pixels, step) = file.place, file.fingerprint.rank
    return Preference(
        bool(policy.why_keeps_nothing(place, rules)),
        bool(policy.on_purpose(place, rules)),
        *policy.rank(place, rules),
        damaged,
        bool(policy.album_of(place, rules)),
        policy.is_named(file, rules),
        place.is_writable and not file.is_protected,
        pixels,
        Trait.LOSSLESS in file.fingerprint.traits,
        step,
        bool(file.marks & (Mark.KEPT | Mark.RESTORED)),
        place.root,
        names.is_copys_file(file.path),
        place.untidy,
        file.stamp.mtime_ns,
        names.is_only_a_date(place.folder),
        (len(file.path), file.path),
    )


def why_preferred(keeper: File, other: File, rules: Rules) -> str:
    """Say in words why `keeper` is kept rather than `other`."""
    ours, theirs = preference(keeper, rules), preference(other, rules)
    if ours >= theirs:
        return "it has something that the other copy lacks"
    fields = zip(Preference._fields, ours, theirs, strict=True)
    return next(_WHY_FIRST[name] for name, a, b in fields if a != b)
