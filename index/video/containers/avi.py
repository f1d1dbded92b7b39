"""Account for every chunk of an AVI file."""

import re
from collections.abc import Iterator

from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.video.containers import tags
from dedupd.index.video.containers.header import TRACK_NAME, Header, Stretch

_LOOSE_BYTES = "loose"
_PARENTS = ("AVI ", "AVIX", "hdrl", "strl", "odml")
_HARMLESS = ("avih", "vprp", "indx", "idx1", "dmlh")
_PACKET_OR_INDEX = re.compile(r"(\d\d)(?:dc|db|wb|tx|ix)|ix(\d\d)")
# Room that FFmpeg leaves for an index, and the signatures of programs.
_STOCK_FILLER = re.compile(
    rb"(\x04\0{7}\d\d(dc|wb|db)|odmldmlh\xf8|VirtualDub(Mod)? build \d+/release)\0*"
)
_MPLAYERS_FILLER = b"[= MPlayer junk data! =]"
_LONGEST_FILLER = 1 << 16
_MOST_DEPTH = 4


def read(parent: Stretch, header: Header, depth: int = 0) -> None:
    for chunk in _chunks(parent):
        header.track_count += chunk.name == "strl"
        if chunk.name in _PARENTS and depth < _MOST_DEPTH:
            read(chunk, header, depth + 1)
        elif chunk.name == "movi":
            header.media.append(chunk)
        elif chunk.name == "INFO":
            for tag in _chunks(chunk):
                tags.add_tag(header.contents, tag.name, decoded(tag.body()))
        elif chunk.name == "IDIT":
            tags.add_tag(header.contents, chunk.name, decoded(chunk.body()))
        elif chunk.name == "strh":
            _read_track_header(chunk.head(16), header)
        elif chunk.name == "strf":
            header.describe(header.track_count - 1, chunk.body())
        elif chunk.name == "strn":
            header.contents.add_value(TRACK_NAME, decoded(chunk.body()).rstrip("\0"))
        elif chunk.name == "_PMX":
            header.contents.add_xmp(chunk.body())
        elif chunk.name == _LOOSE_BYTES:
            header.add_unknown(chunk, APPENDED)
        elif chunk.name not in _HARMLESS and not _is_stock_filler(chunk):
            header.add_unknown(chunk)


def _read_track_header(head: bytes, header: Header) -> None:
    header.describe(header.track_count - 1, head[:8])
    if int.from_bytes(head[8:9]) & 1:
        header.switch_off(header.track_count - 1)
    if language := int.from_bytes(head[14:16], "little"):
        header.add_language(f"number {language} of Windows")


def between_packets(movie_list: Stretch, track_count: int) -> Iterator[Stretch]:
    for chunk in _chunks(movie_list):
        for each in _chunks(chunk) if chunk.name == "rec " else [chunk]:
            found = _PACKET_OR_INDEX.fullmatch(each.name)
            if not found or int(found[1] or found[2]) >= track_count:
                yield each


def _is_stock_filler(chunk: Stretch) -> bool:
    if chunk.name != "JUNK" or chunk.size > _LONGEST_FILLER:
        return False
    body = chunk.body()
    repeated = _MPLAYERS_FILLER * (len(body) // len(_MPLAYERS_FILLER) + 1)
    return repeated.startswith(body) or bool(_STOCK_FILLER.fullmatch(body))


def _chunks(parent: Stretch) -> Iterator[Stretch]:
    """One level. A list is named by its type."""
    rest = parent
    while len(head := rest.head(12)) >= 8 and any(head[:4]):
        length = 8 + int.from_bytes(head[4:8], "little")
        name, skipped = (head[8:], 12) if head[:4] in (b"RIFF", b"LIST") else (head[:4], 8)
        if not skipped <= length <= rest.size:
            break
        yield Stretch(name.decode("latin-1"), rest.file, rest.start + skipped, rest.start + length)
        rest = rest.after(length + length % 2)
    if rest.size:
        yield rest._replace(name=_LOOSE_BYTES)
