"""What a file says of itself, as lines that a person can lay beside another file's."""

import hashlib
from collections import defaultdict
from dataclasses import replace

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates.capture import time_taken
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.meanings import Fact, facts_of
from dedupd.index.metadata.read.file_contents import contents_of

_LONGEST = 200


def listed(picture: Side, *, limits: Limits) -> dict[str, str]:
    """A line for each label. Two lines are equal only if their values are."""
    values: dict[str, set[str]] = defaultdict(set)
    for fact in _facts(picture, limits):
        values[fact.label].add(fact.shown or f"data #{_short_hash(repr(fact.meaning))}")
    lines = {label: ", ".join(sorted(each)) for label, each in values.items()}
    return {
        label: line if len(line) <= _LONGEST else f"{line[:_LONGEST]}… #{_short_hash(line)}"
        for label, line in lines.items()
    }


def taken(picture: Side, *, limits: Limits) -> str:
    """By the camera's clock, in a form that sorts; or nothing."""
    found = time_taken(Described(picture), limits=limits)
    return "" if found.source.is_guess else str(replace(found.moment, zone=""))


def _facts(picture: Side, limits: Limits) -> list[Fact]:
    if picture.fingerprint.format in (Format.RAW, Format.VIDEO, Format.UNKNOWN):
        return []
    data = bytes_of(picture, limits)
    try:
        with decoding():
            return facts_of(contents_of(Source(data, picture.fingerprint.format, limits)))
    except UnreadableError:
        return []


def _short_hash(words: str) -> str:
    return hashlib.sha256(words.encode(errors="backslashreplace")).hexdigest()[:6]
