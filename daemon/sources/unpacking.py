"""Undo a compression, and see exactly where the compressed data ends."""

import io
import zlib
from collections.abc import Generator, Iterator
from typing import IO, Any, Protocol

CHUNK_BYTES = 64 << 10
_BYTES_FED = 1024  # which expand to 30 MB at most
Chunks = Generator[bytes, None, None]


class Decoder(Protocol):
    """As the standard library has them for bzip2 and xz."""

    @property
    def eof(self) -> bool: ...

    @property
    def needs_input(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Inflater:
    """zlib's decoder, in the shape of the others."""

    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        found = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(found) < max_length
        return found


class Inflater64:
    """The same for Deflate64. Its library has no limit, so it is fed only a little at a time."""

    def __init__(self) -> None:
        import inflate64

        self._inflater, self._rest = inflate64.Inflater(), b""
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        rest = self._rest + data
        size = max(1, min(_BYTES_FED, len(rest) - 1))  # the last byte alone, to see if it is needed
        found, self._rest = self._inflater.inflate(rest[:size]), rest[size:]
        self.eof, self.needs_input, self.unused_data = (
            self._inflater.eof,
            not self._rest,
            self._rest,
        )
        return bytes(found)


def decoded(decoder: Decoder, packed: Iterator[bytes]) -> Chunks:
    """One compressed stream. What follows it is left in `decoder` and in `packed`."""
    while not decoder.eof:
        if (data := next(packed, None) if decoder.needs_input else b"") is None:
            raise EOFError
        yield decoder.decompress(data, CHUNK_BYTES)


def next_bytes(file: IO[bytes], size: int) -> Chunks:
    while size > 0:
        if not (data := file.read(min(size, CHUNK_BYTES))):
            raise EOFError
        size -= len(data)
        yield data


class ChunkFile(io.RawIOBase):
    """Chunks as a file."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._chunks.close()
        super().close()
