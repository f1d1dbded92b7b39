"""Zip archives, with the names that Windows and macOS write."""

import io
import stat
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from dedupd.daemon.sources import archive, zip_directory
from dedupd.daemon.sources.archive import Archive, Header
from dedupd.daemon.sources.unpacking import ChunkFile, Chunks, Inflater, decoded, next_bytes
from dedupd.daemon.sources.zip_directory import Entry, fields_in
from dedupd.index.errors import UnreadableError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_NAME = 0x7075  # Info-ZIP's extra field, which WinRAR and 7-Zip write too
_STORED, _DEFLATED = 0, 8
_OWN_HEADER, _OWN_HEADER_MARK = struct.Struct("<4s22x2H"), b"PK\3\4"


class Zip(Archive):
    """Any member can be read at any time."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._entries: list[Entry] = []

    def _headers(self) -> Iterator[Header]:
        with open(self.path, "rb") as file:
            directory = zip_directory.directory_of(file, self.status.st_size)
            entries = zip_directory.entries_in(file, directory)
        # Each member may look harmless alone.
        if archive.is_too_packed(sum(each.size for each in entries), self.status.st_size):
            raise UnreadableError(archive.TOO_PACKED)
        self._entries = entries
        for position, entry in enumerate(entries):
            if not (name := _name_of(entry)).endswith("/") or entry.size:
                mtime, problem = _time_of(entry), _problem_of(entry)
                yield archive.header_of(name, entry.size, mtime, position, problem)

    def open(self, header: Header) -> IO[bytes]:
        return io.BufferedReader(ChunkFile(self._bytes_of(self._entries[header.position])))

    def _bytes_of(self, entry: Entry) -> Chunks:
        with open(self.path, "rb") as file:
            _own_header(file, entry)
            packed, inflater = next_bytes(file, entry.packed_size), Inflater(-zlib.MAX_WBITS)
            is_packed = entry.method == _DEFLATED and entry.packed_size
            left, checksum = entry.size, 0
            for chunk in decoded(inflater, packed) if is_packed else packed:
                checksum = zlib.crc32(own := chunk[:left], checksum)
                yield own
                if (left := left - len(chunk)) < 0:
                    break
            if left > 0 or checksum != entry.checksum:
                raise ValueError(f"{_name_of(entry)} fails its checksum")

    def close(self) -> None:
        """The file is open only while it is being read."""


def _own_header(file: IO[bytes], entry: Entry) -> bytes:
    """Gives its extra fields, and leaves the file at the member's data."""
    file.seek(entry.start)
    mark, *lengths = _OWN_HEADER.unpack(file.read(_OWN_HEADER.size))
    name, extra = map(file.read, lengths)
    if (mark, name) != (
        _OWN_HEADER_MARK,
        entry.name,
    ) or file.tell() + entry.packed_size > entry.end:
        raise ValueError(f"{_name_of(entry)} is not where the list of members says")
    return extra


def _problem_of(entry: Entry) -> str:
    if entry.flags & _ENCRYPTED:
        return "it is encrypted; unpack the archive with its password first"
    if stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
        return archive.A_LINK
    if entry.method not in (_STORED, _DEFLATED):
        return "it is packed by a method that dedupd does not read; unpack the archive first"
    return archive.TOO_PACKED if archive.is_too_packed(entry.size, entry.packed_size) else ""


def _time_of(entry: Entry) -> float:
    day, clock = entry.time >> 16, entry.time & 0xFFFF
    date = 1980 + (day >> 9), day >> 5 & 15, day & 31
    try:
        return time.mktime((*date, clock >> 11, clock >> 5 & 63, (clock & 31) * 2, 0, 0, -1))
    except (OverflowError, ValueError):
        return 0.0


def _name_of(entry: Entry) -> str:
    """macOS writes UTF-8 without saying so, and some Windows programs write backslashes."""
    name = entry.name.decode("cp437")
    with suppress(UnicodeDecodeError):
        name = (entry.name if entry.flags & _UTF8_NAME else _unicode_name(entry)).decode()
    return name.replace("\\", "/")


def _unicode_name(entry: Entry) -> bytes:
    for kind, body in fields_in(entry.extra):
        if kind == _UNICODE_NAME and body[1:5] == zlib.crc32(entry.name).to_bytes(4, "little"):
            return body[5:] or entry.name
    return entry.name
