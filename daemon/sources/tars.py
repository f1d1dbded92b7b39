"""Tar archives, plain or compressed. A compressed one can only be read from its start."""

import base64
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from urllib.parse import unquote

from dedupd.daemon.sources import archive, harmless, tar_entries
from dedupd.daemon.sources.archive import Archive, MemberHeader
from dedupd.daemon.sources.compressed import Unpacked
from dedupd.daemon.sources.tar_entries import TarEntry
from dedupd.daemon.sources.unpacking import ChunkFile, next_bytes
from dedupd.daemon.system.attributes import Extended
from dedupd.daemon.system.native.interface import USER
from dedupd.index.errors import UnreadableError

_AS_IT_IS, _IN_BASE64 = "SCHILY.xattr.", "LIBARCHIVE.xattr."
# As on a disk, these hold rights and the system's own notes. macOS's names have no prefix at all.
_OF_THE_SYSTEM = "security.", "system.", "trusted.", "btrfs."


class Tar(Archive):
    """If it is a stream, a member that lies behind the last one read costs a new pass."""

    def __init__(
        self, path: str, is_stream: bool, file: str = "", outer: Archive | None = None
    ) -> None:
        super().__init__(path, file, outer)
        self.is_stream = is_stream
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if not self._file:
            raw = Unpacked(self.file, self.note_fact) if self.is_stream else io.FileIO(self.file)
            self._file = io.BufferedReader(raw)
        return self._file

    def _headers(self) -> Iterator[MemberHeader]:
        entries = tar_entries.entries(self._opened(), self._refuse_if_too_packed, self.note_stray)
        for count, entry in enumerate(entries):
            if count >= archive.MOST_MEMBERS:
                raise UnreadableError(archive.TOO_MANY)
            attributes = self._attributes_of(entry)
            if entry.is_folder:
                self.note_loose_attributes(attributes, entry.name)
            else:
                problem = "" if entry.is_file else archive.A_LINK
                place = entry.size, entry.mtime, entry.start
                yield archive.header_of(entry.name, *place, problem, attributes)

    def _attributes_of(self, entry: TarEntry) -> Extended:
        """Notes all else that its records say. bsdtar writes each attribute in both forms."""
        found = dict[str, bytes]()
        for key, value in entry.records.items():
            if attribute := _attribute(key, value):
                name, value = attribute
                if not name.startswith(_OF_THE_SYSTEM):
                    name = USER + name.removeprefix(USER)
                    if found.setdefault(name, value) != value:
                        self.note_fact(f"a second value of the attribute {name}", entry.name)
            elif not harmless.is_pax_record(key, value):
                self.note_fact(
                    "the comment" if key == "comment" else f"the field {key}", entry.name
                )
        return tuple(found.items())

    def _refuse_if_too_packed(self, size: int) -> None:
        if self.is_stream and archive.is_too_packed(size, self.on_disk.status.st_size):
            raise UnreadableError(archive.TOO_PACKED)

    def open(self, header: MemberHeader) -> IO[bytes]:
        self._opened().seek(header.position)
        return io.BufferedReader(ChunkFile(next_bytes(self._opened(), header.size)))

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


def _attribute(key: str, value: bytes) -> tuple[str, bytes] | None:
    name = unquote(key.partition(".xattr.")[2], errors="surrogateescape")
    with suppress(ValueError):
        if key.startswith(_IN_BASE64):
            return name, base64.b64decode(value + b"=" * (-len(value) % 4), validate=True)
    return (name, value) if key.startswith(_AS_IT_IS) else None
