"""What the readers of containers find in a file."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange
from dedupd.index.containers.walks import is_padding
from dedupd.index.errors import UnreadableError
from dedupd.index.metadata.model.contents import Contents

CHAPTERS, TRACK_NAME = "chapters", "a track's name"
PRIMARIES, TRANSFER, MATRIX, RANGE = "primaries", "transfer", "matrix", "range"
_MOST_FACTS = 100_000
_NUMBER_BYTES = 8
_FILLERS = ("free", "skip", "wide", "JUNK", "ec", LOOSE_BYTES)
_ENGLISH = ("eng", "en")


def digest_unless_padding(parts: Iterable[ByteRange]) -> bytes:
    """Empty if they hold nothing but padding."""
    digest, is_empty = hashlib.sha256(), True
    for part in parts:
        for block in part.blocks():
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
class ContainerHeader:
    """All that a container holds beside its packets."""

    contents: Contents = field(default_factory=Contents)
    colour: dict[str, int] = field(default_factory=dict)  # in the code points of ITU-T H.273
    edits: dict[int, Edit] = field(default_factory=dict)  # by the number of the track
    descriptions: dict[int, bytes] = field(default_factory=dict)  # of each track's codec, as stored
    media: list[ByteRange] = field(default_factory=list)  # where the packets lie
    languages: set[str] = field(default_factory=set)
    playback: list[str] = field(default_factory=list)  # another speed, or a faint volume
    crop: str = "none"  # the edges of the picture that a player is told to leave out
    track_count: int = 0  # where only FFmpeg finds the packets, so that none is passed over

    def add_unknown(self, part: ByteRange, name: str = "") -> None:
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
