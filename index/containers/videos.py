"""All that dedupd knows of each kind of video file. A new kind is one more row in CONTAINERS.

A row needs only FFmpeg's name for it and its first bytes. Such videos are indexed, compared and
decoded in the search for damage. Until the row names a `reader`, their tags are not understood, so
only a file with the same bytes counts as a copy.
"""

from collections.abc import Callable
from typing import NamedTuple

from dedupd.index.containers.boxes import ByteRange, claimed_chunks, top_boxes

HEAD_BYTES = 1024  # so many of a file's first bytes say what it is
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_SEARCHED_BYTES = 4096
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_NEEDED_BOXES = "mdat", "moov", "moof"
_MATROSKA_SEGMENT = b"\x18S\x80g"
_RIFF_SLACK_BYTES = 16  # some cameras count the header, or the padding, twice
# The size of a transport stream's packets, and where in each its sync byte is.
_TRANSPORT_PACKETS = ((188, 0), (192, 4))


class Container(NamedTuple):
    """A kind of video file. The defaults are right for one of which nothing more is known."""

    demuxer: str  # FFmpeg's name for it
    start: bytes | Callable[[bytes], object]  # its first bytes, or a test of them
    # Only those that no other kind of file uses, so not .ts, .mts, .mod, .dv or .360.
    suffixes: str = ""
    # A file that is smaller is cut short. 0 where it does not say.
    promised_size: Callable[[ByteRange], int] = lambda whole: 0
    reader: str = ""  # the module in `video/readers` that accounts for all but its packets
    has_tags: bool = True  # which a program may rewrite, so that a change to them is no damage
    lists_tracks: bool = False  # in a header, so that FFmpeg need not read on to find them


def container_of(head: bytes) -> Container | None:
    """The kind of video file that starts with `head`."""
    for each in CONTAINERS:
        if head.startswith(each.start) if isinstance(each.start, bytes) else each.start(head):
            return each
    return None


def transport_layout(head: bytes) -> tuple[int, int] | None:
    """The size of its packets and the place of their sync byte, if five in a row agree."""
    fitting = (each for each in _TRANSPORT_PACKETS if head[each[1] :: each[0]][:5] == b"GGGGG")
    return None if head.isascii() else next(fitting, None)


def _starts_with_a_box(head: bytes) -> bool:
    """A box begins with its length, which keeps a text with one of these words from counting."""
    return head[4:8] in _FIRST_BOXES and (head[0] == 0 or head[4:8] == b"mdat")


def _starts_as_avi(head: bytes) -> bool:
    return head[:4] == b"RIFF" and head[8:12] == b"AVI "


def _starts_as_dv(head: bytes) -> bool:
    return head[:3] == b"\x1f\x07\0" and head[81:83] == b"\x07\0" and head[80] >> 5 == 1


def _size_of_boxes(whole: ByteRange) -> int:
    return next((box.end for box in top_boxes(whole)[-1:] if box.name in _NEEDED_BOXES), 0)


def _size_of_avi(whole: ByteRange) -> int:
    """A large one has several RIFF chunks, and may be cut inside the length of the last."""
    end = 0
    for chunk, following in claimed_chunks(whole._replace(end=whole.end + 4)):
        if chunk.name != "RIFF":
            break
        if chunk.size == 0xFFFFFFFF:  # left open
            return 0
        end = following
    return end - _RIFF_SLACK_BYTES


def _size_of_matroska(whole: ByteRange) -> int:
    head = whole.head(_SEARCHED_BYTES)
    if (at := head.find(_MATROSKA_SEGMENT) + 4) < 4:
        return 0
    width = 9 - int.from_bytes(head[at : at + 1]).bit_length()
    left_open = (1 << 7 * width) - 1
    length = int.from_bytes(head[at : at + width]) & left_open
    return 0 if length == left_open else at + width + length


def _size_of_asf(whole: ByteRange) -> int:
    head = whole.head(_SEARCHED_BYTES)
    if (at := head.find(ASF_FILE_PROPERTIES)) < 0:
        return 0
    is_broadcast = int.from_bytes(head[at + 88 : at + 89]) & 1
    return 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")


def _size_of_packets(whole: ByteRange) -> int:
    size, sync_at = transport_layout(whole.head(HEAD_BYTES)) or _TRANSPORT_PACKETS[0]
    last = whole.size - whole.size % size  # a packet that is begun there, and not a trailer
    return last + size if whole.after(last + sync_at).head(1) == b"G" else 0


# The first row that fits counts, so the loosest tests come last.
CONTAINERS = (
    MATROSKA := Container(
        "matroska", b"\x1aE\xdf\xa3", "mkv webm", _size_of_matroska, "matroska", lists_tracks=True
    ),
    Container("mpeg", b"\0\0\x01\xba", "mpeg mpg vob", has_tags=False),
    Container("mxf", b"\x06\x0e+4\x02\x05\x01\x01\x0d\x01\x02", "mxf"),
    Container("asf", b"0&\xb2u\x8ef\xcf\x11", "wmv", _size_of_asf),
    Container("flv", b"FLV\x01", "flv"),
    AVI := Container("avi", _starts_as_avi, "avi", _size_of_avi, "avi"),
    QUICKTIME := Container(
        "mov",
        _starts_with_a_box,
        "3g2 3gp insv m4v mov mp4",
        _size_of_boxes,
        "quicktime",
        lists_tracks=True,
    ),
    Container("dv", _starts_as_dv, has_tags=False),
    TRANSPORT_STREAM := Container(
        "mpegts", transport_layout, "m2t m2ts tod", _size_of_packets, "transport", has_tags=False
    ),
)
