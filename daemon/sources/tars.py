"""Tar archives, plain or compressed. A compressed one can only be read from its start."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable, Iterator
from typing import IO, Any, Self

from dedupd.daemon.sources import archive
from dedupd.daemon.sources.archive import Archive, Header
from dedupd.index.errors import UnreadableError

Opener = Callable[[str], Any]
COMPRESSIONS: dict[bytes, Opener] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MOST_HEADER_BYTES = 1 << 20  # of a long name, or a list of attributes
_LONG_HEADERS = (b"x", b"X", b"g", b"L", b"K")


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        if len(buf) < tarfile.BLOCKSIZE:
            raise EOFError
        try:
            header = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if any(buf):
                raise ValueError(error) from None
            raise
        if header.size < 0 or (header.type in _LONG_HEADERS and header.size > _MOST_HEADER_BYTES):
            raise ValueError("a header is too long")
        return header


class _Part(io.RawIOBase):
    """One member's bytes, in a file that is at their start."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._left))
        if self._left and not data:
            raise EOFError
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


class Tar(Archive):
    """With `unpack`, a member that lies behind the last one read costs a new pass."""

    def __init__(self, path: str, unpack: Opener | None) -> None:
        super().__init__(path)
        self._unpack, self.is_stream = unpack, bool(unpack)
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if not self._file:
            self._file = self._unpack(self.path) if self._unpack else open(self.path, "rb")  # noqa: SIM115
        return self._file

    def headers(self) -> Iterator[Header]:
        try:
            yield from self._headers()
        except UnreadableError as error:
            self.problem = str(error)
        except (*archive.DAMAGE, RecursionError) as error:
            self.problem = str(archive.damage(error))

    def _headers(self) -> Iterator[Header]:
        file, count = self._opened(), 0
        tar = tarfile.TarFile(fileobj=file, tarinfo=_StrictHeader, encoding="utf-8")
        while member := tar.next():
            vars(tar)["members"].clear()  # or it keeps every header that it has read
            if (count := count + 1) > archive.MOST_MEMBERS:
                raise UnreadableError(archive.TOO_MANY)
            if not member.issparse():
                self._refuse_if_too_packed(member.offset_data + member.size)
            if not member.isdir():
                problem = "" if member.isreg() and not member.issparse() else archive.A_LINK
                yield archive.header_of(
                    member.name, member.size, member.mtime, member.offset_data, problem
                )
        # Reading to the end also checks the checksum of the compression.
        while rest := file.read(1 << 20):
            self._refuse_if_too_packed(file.tell())
            if rest.strip(b"\0"):
                raise UnreadableError("it has more data after its last member")

    def _refuse_if_too_packed(self, size: int) -> None:
        if self.is_stream and archive.is_too_packed(size, self.status.st_size):
            raise UnreadableError(archive.TOO_PACKED)

    def open(self, header: Header) -> IO[bytes]:
        self._opened().seek(header.position)
        return io.BufferedReader(_Part(self._opened(), header.size))

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
