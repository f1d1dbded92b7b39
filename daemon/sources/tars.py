"""Tar archives, plain or compressed. A compressed one can only be read from its start."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from typing import IO, Any

from dedupd.daemon.sources import archive, tar_entries
from dedupd.daemon.sources.archive import Archive, Header
from dedupd.daemon.sources.unpacking import ChunkFile, next_bytes
from dedupd.index.errors import UnreadableError

Opener = Callable[[str], Any]
COMPRESSIONS: dict[bytes, Opener] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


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

    def _headers(self) -> Iterator[Header]:
        for count, entry in enumerate(
            tar_entries.entries(self._opened(), self._refuse_if_too_packed)
        ):
            if count >= archive.MOST_MEMBERS:
                raise UnreadableError(archive.TOO_MANY)
            if not entry.is_folder or entry.size:
                problem = "" if entry.is_file else archive.A_LINK
                yield archive.header_of(entry.name, entry.size, entry.mtime, entry.start, problem)

    def _refuse_if_too_packed(self, size: int) -> None:
        if self.is_stream and archive.is_too_packed(size, self.status.st_size):
            raise UnreadableError(archive.TOO_PACKED)

    def open(self, header: Header) -> IO[bytes]:
        self._opened().seek(header.position)
        return io.BufferedReader(ChunkFile(next_bytes(self._opened(), header.size)))

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
