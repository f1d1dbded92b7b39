"""Which of two copies its owner would keep, as an order that scanning has no part in."""

from typing import NamedTuple

from dedupd.daemon.policy import names, policy
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.records import Mark, Trait


class Preference(NamedTuple):
    """Sorts the file to keep first. An earlier field outweighs all later ones."""

    keeps_nothing: bool
    on_purpose: bool
    preferred: int
    passing: bool
    damaged: bool
    album: bool
    named: bool
    unprotected: bool
    pixels: int
    # A lossless file with a lossy one's pixels was made from it. If it is the source, verification
    # says that it is the better, which overrules this order.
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
    "on_purpose": "the other is a copy made on purpose",
    "preferred": "it is in a preferred folder",
    "passing": "the other copy is in a temporary place, such as a backup or Downloads",
    "damaged": "the other is damaged",
    "album": "the other is in an album",
    "named": "it is outside the folders that were named",
    "unprotected": "it is protected or read-only",
    "pixels": "it has more pixels",
    "lossless": "the other is a conversion of it",
    "step": "it is less compressed",
    "marked": "the other was restored or marked as a second copy",
    "root": "its root was named first",
    "copys_name": "the other has a copy's name",
    "untidy": "the other's folder looks copied or unsorted",
    "modified": "it is the older file",
    "unnamed": "the other's folder is called only by a date",
    "path": "they are alike in every way, and its path comes first",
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
    """In words, what made `keeper` the keeper and not `other`."""
    ours, theirs = preference(keeper, rules), preference(other, rules)
    if ours >= theirs:
        return "it holds more than the other"
    fields = zip(Preference._fields, ours, theirs, strict=True)
    return next(_WHY_FIRST[name] for name, a, b in fields if a != b)
