"""What the readers find in one file, before it is turned into facts."""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from struct import error as StructError

from dedupd.index.containers.walks import SAMSUNG_END, is_padding
from dedupd.index.metadata.model import xmp

UNREADABLE = "metadata that cannot be read"
APPENDED = "an appended clip, gain map or other data"
COLOUR = "its colour space"
COMMENT = "exif:UserComment"
_TURNS = frozenset("2345678")
_MOST_BYTES_BEFORE_A_CLIP = 256


class Origin(Enum):
    """Where a value was written. Copied from one of these to another, it may get rounded."""

    XMP = auto()
    EXIF = auto()
    OTHER = auto()
    SIDECAR = auto()


@dataclass(slots=True)
class Contents:
    """XMP properties, into which EXIF and IPTC are translated, and all that has no such name."""

    properties: list[tuple[Origin, xmp.Property]] = field(default_factory=list)
    others: list[tuple[str, Hashable, str]] = field(default_factory=list)  # name, value, as shown
    # Colour signals that count only if the file has no ICC profile, which overrides them.
    colour_hints: list[str] = field(default_factory=list)
    has_profile: bool = False
    orientation: int = 1  # by its EXIF
    has_orientation_tag: bool = False
    own_orientation: int | None = None  # by a container that overrides EXIF; 0 if it is unknown
    has_clip: bool = False  # what is appended begins as a video does, or is in Samsung's format

    def not_understood(self) -> set[str]:
        """The names of the bytes that may be anything, junk too. They never make a file better."""
        names = {name for name, *_ in self.others}
        unknown = {
            name for name in names if name in (APPENDED, UNREADABLE) or name.endswith(" data")
        }
        return unknown - {APPENDED} if self.has_clip else unknown

    def turns_only_in_xmp(self) -> list[str]:
        """Some programs heed such a rotation, and others do not."""
        if self.orientation != 1 or self.own_orientation not in (None, 1):
            return []
        said = (value.text for _, (name, value) in self.properties if name == "tiff:Orientation")
        return [] if self.has_orientation_tag else [each for each in said if each in _TURNS]

    def add(self, origin: Origin, name: str, value: xmp.Value) -> None:
        self.properties.append((origin, (name, value)))

    def add_text(self, name: str, data: bytes) -> None:
        self.add(Origin.OTHER, name, xmp.text(decoded(data)))

    def add_value(self, name: str, value: str) -> None:
        if value:
            self.others.append((name, value, value))

    def add_bytes(self, name: str, data: bytes) -> None:
        """For what is not understood: only the same bytes hold it."""
        if name == APPENDED:
            self.has_clip |= (
                data.endswith(SAMSUNG_END) or b"ftyp" in data[:_MOST_BYTES_BEFORE_A_CLIP]
            )
        if not is_padding(data):
            self.others.append((name, hashlib.sha256(data.rstrip(b"\0")).digest(), ""))

    def add_xmp(self, packet: bytes) -> None:
        with self.or_unreadable(packet):
            self.properties += [(Origin.XMP, found) for found in xmp.parse(packet)]

    @contextmanager
    def or_unreadable(self, block: bytes) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, ArithmeticError, StructError):
            self.add_bytes(UNREADABLE, block)


def decoded(data: bytes) -> str:
    """EXIF and IPTC name no reliable encoding: what is not UTF-8 is from an older Windows."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "surrogateescape")
