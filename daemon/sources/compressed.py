"""Read a file that gzip, bzip2 or xz has compressed.

The standard library's files pass over a comment, and over other data after the compressed stream.
"""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from dedupd.daemon.sources import harmless
from dedupd.daemon.sources.unpacking import (
    CHUNK_BYTES,
    ChunkFile,
    Chunks,
    Decoder,
    Inflater,
    decoded,
)
from dedupd.index import system
from dedupd.index.errors import UnreadableError

_GZIP, _HAS_FIELD, _HAS_COMMENT = b"\x1f\x8b", 0x04, 0x10
_DECODERS: dict[bytes, Callable[[], Decoder]] = {
    _GZIP: partial(Inflater, zlib.MAX_WBITS + 16),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
}
MARKS = tuple(_DECODERS)
_HEAD_BYTES = 14


class Unpacked(io.RawIOBase):
    """Going back means reading it again from its start."""

    def __init__(self, path: str, note_fact: Callable[[str], None]) -> None:
        self._path, self._note_fact = path, note_fact
        self._file, self._at = ChunkFile(self._chunks()), 0

    def _chunks(self) -> Chunks:
        """pbzip2 and others write many streams, one after the other."""
        packed, rest = chunks_of(self._path), b""
        while rest := _next_stream(rest, packed):
            if not (mark := next(filter(rest.startswith, MARKS), b"")):
                raise UnreadableError("it has more data after its compressed stream")
            flags = int.from_bytes(rest[3:4]) if mark == _GZIP else 0
            if flags & _HAS_COMMENT:
                self._note_fact("gzip's comment")
            if flags & _HAS_FIELD and not harmless.is_gzip_field(rest[12:14]):
                self._note_fact("gzip's extra field")
            yield from decoded(decoder := _DECODERS[mark](), chain([rest], packed))
            rest = decoder.unused_data

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._at += (size := self._file.readinto(buffer))
        return size

    def tell(self) -> int:
        return self._at

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        assert whence == io.SEEK_SET
        if position < self._at:
            self._file.close()
            self._file, self._at = ChunkFile(self._chunks()), 0
        while self.read(min(position - self._at, CHUNK_BYTES)):
            pass
        return self._at

    def close(self) -> None:
        self._file.close()
        super().close()


def chunks_of(path: str) -> Chunks:
    with open(path, "rb", opener=system.open_shared) as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _next_stream(rest: bytes, packed: Iterator[bytes]) -> bytes:
    """Its first bytes, after the zeros with which a tape's last block is filled."""
    while len(rest := rest.lstrip(b"\0")) < _HEAD_BYTES and (more := next(packed, b"")):
        rest += more
    return rest
