"""Read the list of members at the end of a zip archive.

zipfile has no limit on that list, and does not say which bytes of the file it has passed over.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

from dedupd.daemon.sources import archive
from dedupd.index.errors import UnreadableError

_END, _END_MARK = struct.Struct("<4xH6xLLH"), b"PK\5\6"
_END_64, _END_64_MARK = struct.Struct("<16xL20xQQ"), b"PK\6\6"
_LOCATOR_BYTES, _LOCATOR_MARK = 20, b"PK\6\7"
_ENTRY, _ENTRY_MARK = struct.Struct("<4s4x2H4L3H4x2L"), b"PK\1\2"
_ZIP64_FIELD, _IN_ZIP64_FIELD = 0x0001, 0xFFFFFFFF
_MOST_DIRECTORY_BYTES = 128 << 20
_TAILS = 128 << 10, 16 << 20  # in which to look for the end; the first has room for any comment
_MOST_FALSE_ENDS = 16


@dataclass(slots=True, eq=False)
class ZipEntry:
    """One member, or one folder, as the directory describes it."""

    name: bytes
    flags: int
    method: int
    time: int  # with the date, as MS-DOS kept them
    checksum: int
    packed_size: int
    size: int
    mode: int
    extra: bytes
    comment: bytes
    start: int  # of its own header
    end: int = 0  # where the next one starts, or else the directory


@dataclass(frozen=True, slots=True)
class ZipDirectory:
    """Where the list lies in the file."""

    start: int
    size: int
    shift: int  # by which its offsets are wrong, because of what was put before the archive
    comment: bytes
    end: int  # of the whole archive


def directory_of(file: IO[bytes], size: int) -> ZipDirectory:
    for at in islice(_ends(file, size), _MOST_FALSE_ENDS):
        if found := _directory_before(file, at):
            return found
    raise ValueError("it has no list of members at its end, so it may be cut short")


def _ends(file: IO[bytes], size: int) -> Iterator[int]:
    for length in _TAILS:
        start = file.seek(max(0, size - length))
        tail = file.read(length)
        at = len(tail) - _END.size + len(_END_MARK)
        while at > 0 and (at := tail.rfind(_END_MARK, 0, at)) >= 0:
            yield start + at


def _directory_before(file: IO[bytes], at: int) -> ZipDirectory | None:
    first = file.seek(max(0, at - _END_64.size - _LOCATOR_BYTES))
    before = file.read(at - first)
    disk, size, offset, comment_size = _END.unpack(file.read(_END.size))
    comment, end = file.read(comment_size), at + _END.size + comment_size
    if before.startswith(_END_64_MARK) and before[_END_64.size :].startswith(_LOCATOR_MARK):
        (disk, size, offset), at = _END_64.unpack_from(before), first
    if size > at:
        return None
    start = file.seek(at - size)
    if (size and file.read(4) != _ENTRY_MARK) or (not size and (offset or disk)):
        return None
    if disk:
        raise UnreadableError("it is one part of a split archive; unpack the archive first")
    return ZipDirectory(start, size, start - offset, comment, end)


def entries_in(file: IO[bytes], directory: ZipDirectory) -> list[ZipEntry]:
    """In the order in which they lie in the file."""
    if directory.size > _MOST_DIRECTORY_BYTES:
        raise UnreadableError(archive.TOO_MANY)
    entries, left = list[ZipEntry](), directory.size
    file.seek(directory.start)
    while left > 0:
        if len(entries) >= archive.MOST_MEMBERS:
            raise UnreadableError(archive.TOO_MANY)
        entries.append(entry := _next_entry(file))
        entry.start += directory.shift
        left -= _ENTRY.size + len(entry.name) + len(entry.extra) + len(entry.comment)
    if left:
        raise ValueError("its list of members is malformed")
    entries.sort(key=lambda each: each.start)
    end = directory.start
    for entry in reversed(entries):
        entry.end, end = end, min(end, entry.start)
    return entries


def _next_entry(file: IO[bytes]) -> ZipEntry:
    fields = _ENTRY.unpack(file.read(_ENTRY.size))
    mark, flags, method, time, checksum, packed, size, *lengths, attributes, start = fields
    if mark != _ENTRY_MARK:
        raise ValueError("its list of members is malformed")
    name, extra, comment = map(file.read, lengths)
    if _IN_ZIP64_FIELD in (size, packed, start):
        body = next((body for kind, body in fields_in(extra) if kind == _ZIP64_FIELD), b"")
        large = iter(struct.unpack_from(f"<{len(body) // 8}Q", body))
        size, packed, start = (
            next(large, each) if each == _IN_ZIP64_FIELD else each for each in (size, packed, start)
        )
    mode = attributes >> 16
    return ZipEntry(name, flags, method, time, checksum, packed, size, mode, extra, comment, start)


def fields_in(extra: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and the body of each extra field."""
    at, last = 0, len(extra.rstrip(b"\0"))
    while at < last:
        size = int.from_bytes(extra[at + 2 : at + 4], "little")
        yield int.from_bytes(extra[at : at + 2], "little"), extra[at + 4 : at + 4 + size]
        at += 4 + size
