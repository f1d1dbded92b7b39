"""What the readers of containers share: a stretch of the file, and what they find in it."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO, NamedTuple

from dedupd.index.errors import UnreadableError
from dedupd.index.imaging.containers import is_padding
from dedupd.index.imaging.files import read_at
from dedupd.index.metadata.model.contents import Contents

CHAPTERS, TRACK_NAME = "chapters", "a track's name"
PRIMARIES, TRANSFER, MATRIX, RANGE = "primaries", "transfer", "matrix", "range"
_BLOCK_BYTES = 1 << 20
_MOST_BODY_BYTES = 16 << 20
_MOST_FACTS = 100_000
_NUMBER_BYTES = 8
_FILLERS = ("free", "skip", "wide", "JUNK", "ec", "loose")
_ENGLISH = ("eng", "en")


class Stretch(NamedTuple):
    """The body of a box, chunk or element. It is read only when asked for."""

    name: str
    file: BinaryIO
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def head(self, length: int) -> bytes:
        return read_at(self.file, self.start, max(0, min(length, self.size)))

    def body(self) -> bytes:
        if self.size > _MOST_BODY_BYTES:
            raise ValueError("a part that is too large to hold a tag")
        return self.head(self.size)

    def after(self, length: int) -> "Stretch":
        return self._replace(start=min(self.start + length, self.end))

    def blocks(self) -> Iterator[bytes]:
        for at in range(0, self.size, _BLOCK_BYTES):
            yield self.after(at).head(_BLOCK_BYTES)


def digest_unless_padding(stretches: Iterable[Stretch]) -> bytes:
    """Empty if they hold nothing but padding."""
    digest, is_empty = hashlib.sha256(), True
    for stretch in stretches:
        for block in stretch.blocks():
            if not is_padding(block):
                digest.update(block)
                is_empty = False
    return b"" if is_empty else digest.digest()


@dataclass(frozen=True, slots=True)
class Edit:
    """Which part of a track is shown, and when. All is in seconds."""

    delay: float = 0.0
    skipped: float = 0.0
    length: float = math.inf
    cuts: tuple[tuple[float, ...], ...] = ()  # the whole list, if it says more than that
    is_played: bool = True  # not if it is switched off, or has no volume


@dataclass(slots=True)
class Header:
    """What a container says."""

    contents: Contents = field(default_factory=Contents)
    colour: dict[str, int] = field(default_factory=dict)  # in the code points of ITU-T H.273
    edits: dict[int, Edit] = field(default_factory=dict)  # by the number of the track
    descriptions: dict[int, bytes] = field(default_factory=dict)  # of each track's codec, as stored
    media: list[Stretch] = field(default_factory=list)  # where the packets lie
    languages: set[str] = field(default_factory=set)
    crop: str = "none"  # the edges of the picture that a player is told to leave out
    track_count: int = 0  # where only FFmpeg finds the packets, so that none is passed over

    def add_unknown(self, part: Stretch, name: str = "") -> None:
        """Only a file with the same bytes in such a part holds it too."""
        if len(self.contents.others) > _MOST_FACTS:
            raise UnreadableError(f"it has over {_MOST_FACTS:,} parts that dedupd does not know")
        name = name or f"{part.name.strip()} data"
        # A number such as 32 or 255 looks like padding.
        if part.size <= _NUMBER_BYTES and part.name not in _FILLERS and any(number := part.body()):
            self.contents.others.append((name, number, ""))
        elif digest := digest_unless_padding([part]):
            self.contents.others.append((name, digest, ""))

    def describe(self, track: int, data: bytes) -> None:
        self.descriptions[track] = hashlib.sha256(self.descriptions.get(track, b"") + data).digest()

    def add_chapter(self, seconds: float, title: str = "") -> None:
        for words in {"one", f'"{title}"' if title else "one"}:
            self.contents.others.append((CHAPTERS, f"{words} at {seconds:.1f} s", ""))

    def add_language(self, code: str) -> None:
        if code not in ("", "und"):
            self.languages.add("eng" if code in _ENGLISH else code)

    def switch_off(self, track: int) -> None:
        self.contents.add_value("a track that is switched off", "one")
        self.edits[track] = replace(self.edits.get(track, Edit()), is_played=False)
