"""The result of comparing two pictures. Imports no decoder."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from dedupd.index.records import Fingerprint

ORIENTATIONS = (
    "upright",
    "mirrored",
    "flipped",
    "turned 180°",
    "transposed",
    "turned 90° clockwise",
    "turned 90° anticlockwise",
    "transversed",
)
# In grey levels. The sketches of true copies differ by up to 8.
_MAX_SKETCH_GAP = 14.0

Region = tuple[float, float, float, float]  # left, top, right, bottom, in shares of the picture


def place_of(region: Region) -> str:
    column = ("left", "centre", "right")[min(2, int(1.5 * (region[0] + region[2])))]
    row = ("top", "middle", "bottom")[min(2, int(1.5 * (region[1] + region[3])))]
    return f"{row} {column}".replace("middle centre", "centre")


class Kind(StrEnum):
    """Closest first."""

    EXACT = "exact"
    PIXEL = "pixel"
    COPY = "copy"
    SIMILAR = "similar"


class VideoSearch(IntEnum):
    """Which pairs of videos are read to compare them. Each value includes those before it."""

    SAME_DATA = 0  # those that are as long as each other, and begin with the same coded frames
    RE_ENCODES = 1  # those that look alike and are as long as each other
    PARTS = 2  # those of which one may be a trimmed copy of the other


@dataclass(frozen=True, slots=True)
class Search:
    """How far to look for matches: the `match` settings."""

    radius: int = 6  # for copies
    similar_radius: int = 6
    recoloured: bool = False
    videos: VideoSearch = VideoSearch.SAME_DATA


@dataclass(frozen=True, slots=True)
class Candidate:
    """An indexed picture whose hash is near, before its pixels are compared."""

    picture: int
    fingerprint: Fingerprint
    distance: int = 0
    turn: int = 0  # what turns the candidate into the subject
    gap: float = 0.0  # the largest difference between their sketches
    gap_at: Region = (0, 0, 1, 1)
    same_shape: bool = True
    firm_distance: int = 63

    def may_be_copy(self, recoloured: bool = False) -> bool:
        return self.same_shape and (recoloured or self.gap <= _MAX_SKETCH_GAP)


@dataclass(frozen=True, slots=True)
class Side:
    """One of a pair: a file, or bytes that are in no file yet."""

    path: str
    fingerprint: Fingerprint
    data: bytes | None = None
    # What was read of it earlier, for the member of an archive that cannot be read again.
    metadata: object = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Comparison:
    """How the subject stands to the other picture."""

    kind: Kind
    reason: str
    better: str = ""  # in what way the subject's pixels are the better ones
    adds: str = ""  # what else it holds that the other lacks or contradicts
    distance: int = 0
    turn: int = 0  # what turns the other into the subject
    region: Region | None = None  # of the upright subject
    cosine: float | None = None
    likely: bool = False  # a similar video that is most likely a re-encode, which is not proven
    damage: bool = False  # one is a damaged copy of the other: the subject, unless it is `better`
    covers: tuple[float, float] | None = None  # of a trimmed pair: seconds of the other
    is_same_shot: bool = False  # with `damage`: more than its beginning shows which picture it was
    adds_only_unknown: bool = False  # all that it `adds` is bytes that dedupd does not understand
    source_name: str = ""  # the one file that its XMP names as its source
    adds_beside_source: str = ""  # what it adds to a file of that name

    @property
    def surplus(self) -> str:
        """What would be lost if only the other were kept."""
        return self.better or self.adds

    def as_json(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "kind": self.kind.value,
            "distance": self.distance,
            "orientation": ORIENTATIONS[self.turn],
            "reason": self.reason,
        }
        if self.likely:
            fields["likely"] = True
        if self.covers:
            fields["covers"] = [round(seconds, 1) for seconds in self.covers]
        if self.region:
            fields["region"] = [round(edge, 4) for edge in self.region]
        if self.cosine is not None:
            fields["cosine"] = round(self.cosine, 4)
        return fields


# A comparison, and the pixel digest of each side where that is known by now.
Compared = tuple[Comparison, tuple[bytes, bytes]]

SAME_BYTES = Comparison(Kind.EXACT, "the same bytes")
NOT_COMPARABLE = "one of them cannot be compared in full"
