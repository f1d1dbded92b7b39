"""Zip archives, with the names that Windows and macOS write.

The bytes in and around a member are accounted for when it is read, which saves a second pass.
"""

import io
import re
import stat
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import IO

from dedupd.daemon.sources import archive, harmless, zip_directory
from dedupd.daemon.sources.archive import Archive, MemberHeader
from dedupd.daemon.sources.unpacking import (
    ChunkFile,
    Chunks,
    Inflater,
    Inflater64,
    decoded,
    next_bytes,
)
from dedupd.daemon.sources.zip_directory import ZipDirectory, ZipEntry, fields_in
from dedupd.index import system
from dedupd.index.errors import UnreadableError

_ENCRYPTED, _HAS_DESCRIPTOR, _UTF8_NAME = 0x1, 0x8, 0x800
_UNICODE_NAME = 0x7075  # Info-ZIP's extra field, which WinRAR and 7-Zip write too
_STORED, _DEFLATED, _DEFLATED_64 = 0, 8, 9  # Explorer uses the last above 2 GB
_METHODS = _STORED, _DEFLATED, *([_DEFLATED_64] if find_spec("inflate64") else [])
_UNIX_TIME, _WINDOWS_TIME, _WINDOWS_EPOCH = 0x5455, 0x000A, 11_644_473_600
_OWN_HEADER, _OWN_HEADER_MARK = struct.Struct("<4s22x2H"), b"PK\3\4"
_DESCRIPTOR_MARK, _MOST_DESCRIPTOR_BYTES = b"PK\7\x08", 24
_MIGHT_HAVE_BEEN_SPLIT = b"PK\7\x08", b"PK00"  # such an archive begins with one of these


class Zip(Archive):
    """Any member can be read at any time."""

    def __init__(self, path: str, file: str = "", outer: Archive | None = None) -> None:
        super().__init__(path, file, outer)
        self._entries: list[ZipEntry] = []
        self._unread: set[ZipEntry] = set()

    def _headers(self) -> Iterator[MemberHeader]:
        with open(self.file, "rb", opener=system.open_shared) as file:
            directory = zip_directory.directory_of(file, self.status.st_size)
            entries = zip_directory.entries_in(file, directory)
            self._account_for_ends(
                file, directory, entries[0].start if entries else directory.start
            )
        # Each member may look harmless alone.
        if archive.is_too_packed(sum(each.size for each in entries), self.on_disk.status.st_size):
            raise UnreadableError(archive.TOO_PACKED)
        self._entries = entries
        for position, entry in enumerate(entries):
            name, problem = _name_of(entry), _problem_of(entry)
            self._note_facts(name, entry.extra, entry.comment)
            if not name.endswith("/"):
                header = archive.header_of(name, entry.size, _time_of(entry), position, problem)
                yield header if _in_utf8(entry) else replace(header, has_guessed_name=True)
            elif entry.size:
                self.note_stray("in the entry of a folder")
            if name.endswith("/") or not problem:
                self._unread.add(entry)

    def _account_for_ends(self, file: IO[bytes], directory: ZipDirectory, first: int) -> None:
        file.seek(0)
        if first != (4 if file.read(4) in _MIGHT_HAVE_BEEN_SPLIT else 0):
            self.note_stray("at its start, as when archives are joined or one is cut short")
        if directory.end > self.status.st_size:
            self.problem = str(archive.damage(EOFError()))
        file.seek(directory.end)
        if any(each.strip(b"\0") for each in next_bytes(file, self.status.st_size - directory.end)):
            self.note_stray("after its end")
        self._note_facts("", b"", directory.comment)

    def _note_facts(self, name: str, extra: bytes, comment: bytes = b"") -> None:
        if comment and not harmless.is_comment(comment):
            self.note_fact("the comment", name)
        for kind, body in fields_in(extra):
            if not harmless.is_zip_field(kind, body):
                self.note_fact(f"the extra field 0x{kind:04x}", name)

    def read_the_rest(self) -> None:
        try:
            for entry in self._entries:
                for _ in (
                    self._bytes_of(entry) if entry in self._unread and not self.problem else ()
                ):
                    pass
        except archive.DAMAGE as error:
            self.problem = str(archive.damage(error))

    def open(self, header: MemberHeader) -> IO[bytes]:
        return io.BufferedReader(ChunkFile(self._bytes_of(self._entries[header.position])))

    def _bytes_of(self, entry: ZipEntry) -> Chunks:
        with open(self.file, "rb", opener=system.open_shared) as file:
            self._note_facts(_name_of(entry), _own_header(file, entry))
            end = file.tell() + entry.packed_size
            packed, is_wide = next_bytes(file, entry.packed_size), entry.method == _DEFLATED_64
            inflater = Inflater64() if is_wide else Inflater(-zlib.MAX_WBITS)
            is_packed = entry.method != _STORED and entry.packed_size
            left, checksum = entry.size, 0
            for chunk in decoded(inflater, packed) if is_packed else packed:
                checksum = zlib.crc32(own := chunk[:left], checksum)
                yield own
                if (left := left - len(chunk)) < 0:
                    break
            if left > 0 or checksum != entry.checksum:
                raise ValueError(f"{_name_of(entry)} fails its checksum")
            if left < 0 or inflater.unused_data or file.tell() < end:
                self.note_stray(f"in the packed data of {_name_of(entry)}")
            elif not _is_descriptor(file, entry, entry.end - end):
                self.note_stray(f"after {_name_of(entry)}")
        self._unread.discard(entry)

    def close(self) -> None:
        """The file is open only while it is being read."""


def _own_header(file: IO[bytes], entry: ZipEntry) -> bytes:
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


def _is_descriptor(file: IO[bytes], entry: ZipEntry, size: int) -> bool:
    """Whether the bytes after its data only repeat its checksum and sizes, if there are any."""
    if not size or size > _MOST_DESCRIPTOR_BYTES or not entry.flags & _HAS_DESCRIPTOR:
        return not size
    sizes, data = (entry.packed_size, entry.size), file.read(size)
    narrow = struct.pack("<3L", entry.checksum, *(each % 2**32 for each in sizes))
    wide = struct.pack("<L2Q", entry.checksum, *sizes)
    return data in (narrow, wide, _DESCRIPTOR_MARK + narrow, _DESCRIPTOR_MARK + wide)


def _problem_of(entry: ZipEntry) -> str:
    if entry.flags & _ENCRYPTED:
        return "it is encrypted; unpack the archive with its password first"
    if stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
        return archive.A_LINK
    if entry.method not in _METHODS:
        return "it is packed by a method that dedupd does not read; unpack the archive first"
    return archive.TOO_PACKED if archive.is_too_packed(entry.size, entry.packed_size) else ""


def _time_of(entry: ZipEntry) -> float:
    """An extra field may have it in UTC. Otherwise it is taken as this machine's local time."""
    for kind, body in fields_in(entry.extra):
        if kind == _UNIX_TIME and len(body) >= 5 and body[0] & 1:
            return int.from_bytes(body[1:5], "little", signed=True)
        if kind == _WINDOWS_TIME and body[4:8] == b"\1\0\x18\0" and any(body[8:16]):
            return int.from_bytes(body[8:16], "little") // 10**7 - _WINDOWS_EPOCH
    day, clock = entry.time >> 16, entry.time & 0xFFFF
    date = 1980 + (day >> 9), day >> 5 & 15, day & 31
    try:
        return time.mktime((*date, clock >> 11, clock >> 5 & 63, (clock & 31) * 2, 0, 0, -1))
    except (OverflowError, ValueError):
        return 0.0


def _name_of(entry: ZipEntry) -> str:
    """Some Windows programs write backslashes. In Japanese, that byte may also end a letter."""
    if name := _in_utf8(entry):
        return name.replace("\\", "/")
    return re.sub(rb"(?<![\x81-\xfe])\\", b"/", entry.name).replace(b"\\", b"_").decode("cp437")


def _in_utf8(entry: ZipEntry) -> str:
    """macOS writes UTF-8 without saying so. Explorer writes the code page of its machine."""
    with suppress(UnicodeDecodeError):
        return (entry.name if entry.flags & _UTF8_NAME else _unicode_name(entry)).decode()
    return ""


def _unicode_name(entry: ZipEntry) -> bytes:
    for kind, body in fields_in(entry.extra):
        if kind == _UNICODE_NAME and body[1:5] == zlib.crc32(entry.name).to_bytes(4, "little"):
            return body[5:] or entry.name
    return entry.name
