"""Account for every chunk of an AVI file."""

import re
from collections.abc import Iterator

from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange, claimed_chunks
from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.video.movie import Movie
from dedupd.index.video.readers import tags
from dedupd.index.video.readers.header import TRACK_NAME, ContainerHeader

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


def read(movie: Movie, header: ContainerHeader) -> None:
    _read_inside(movie.whole, header, depth=0)


def _read_inside(parent: ByteRange, header: ContainerHeader, depth: int) -> None:
    for chunk in _chunks(parent):
        header.track_count += chunk.name == "strl"
        if chunk.name in _PARENTS and depth < _MOST_DEPTH:
            _read_inside(chunk, header, depth + 1)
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
        elif chunk.name == LOOSE_BYTES:
            header.add_unknown(chunk, APPENDED)
        elif chunk.name not in _HARMLESS and not _is_stock_filler(chunk):
            header.add_unknown(chunk)


def _read_track_header(head: bytes, header: ContainerHeader) -> None:
    header.describe(header.track_count - 1, head[:8])
    if int.from_bytes(head[8:9]) & 1:
        header.switch_off(header.track_count - 1)
    if language := int.from_bytes(head[14:16], "little"):
        header.add_language(f"number {language} of Windows")


def between_packets(movie_list: ByteRange, track_count: int) -> Iterator[ByteRange]:
    for chunk in _chunks(movie_list):
        for each in _chunks(chunk) if chunk.name == "rec " else [chunk]:
            found = _PACKET_OR_INDEX.fullmatch(each.name)
            if not found or int(found[1] or found[2]) >= track_count:
                yield each


def _is_stock_filler(chunk: ByteRange) -> bool:
    if chunk.name != "JUNK" or chunk.size > _LONGEST_FILLER:
        return False
    body = chunk.body()
    repeated = _MPLAYERS_FILLER * (len(body) // len(_MPLAYERS_FILLER) + 1)
    return repeated.startswith(body) or bool(_STOCK_FILLER.fullmatch(body))


def _chunks(parent: ByteRange) -> Iterator[ByteRange]:
    """One level. A list is named by its type."""
    at = parent.start
    for chunk, following in claimed_chunks(parent):
        is_list = chunk.name in ("RIFF", "LIST")
        if not chunk.name.strip("\0") or chunk.end > parent.end or (is_list and chunk.size < 4):
            break
        yield chunk.after(4)._replace(name=chunk.head(4).decode("latin-1")) if is_list else chunk
        at = following
    if at < parent.end:
        yield ByteRange(LOOSE_BYTES, parent.file, at, parent.end)
