"""Read the `._a.jpg` in which macOS keeps a file's attributes, where the disk cannot hold them."""

import hashlib
import os
import struct
from typing import BinaryIO

from dedupd.daemon.roots.small_files import Remembered

Attributes = tuple[tuple[str, bytes], ...]

_MAGIC, _MOST_BYTES = b"\0\x05\x16\x07", 16 << 20
_RESOURCE_FORK, _FINDER_INFO = 2, 9
_BLANK_FORK = b"This resource fork intentionally left blank"
_BLANK_FORK_BYTES = 286
_NO_TAGS = b"bplist00\xa0"  # what Finder leaves when the last tag is taken off
_BOOKKEEPING = {f"com.apple.{n}" for n in ("quarantine", "provenance", "macl", "lastuseddate#PS")}
_NOT_UNDERSTOOD = "AppleDouble data"


def attributes_in(path: str) -> Attributes | None:
    """All but the bookkeeping of macOS. None if the file is no AppleDouble file."""
    found = _remembered(path)
    return ((_NOT_UNDERSTOOD, os.fsencode(path)),) if found is None else found[0]


def _read(path: str, file: BinaryIO, size: int) -> tuple[Attributes | None]:
    if not (data := file.read(_MOST_BYTES)).startswith(_MAGIC):
        return (None,)
    try:
        found = [each for each in _attributes(data) if each[0] not in _BOOKKEEPING]
    except (struct.error, ValueError):
        found = [(_NOT_UNDERSTOOD, hashlib.sha256(data).digest())]
    if size > _MOST_BYTES:
        found.append((_NOT_UNDERSTOOD, os.fsencode(path)))
    return (tuple(each for each in found if not each[1].startswith(_NO_TAGS)),)


def _attributes(data: bytes) -> list[tuple[str, bytes]]:
    found = []
    for number in range(min(int.from_bytes(data[24:26]), 16)):
        kind, start, length = struct.unpack_from(">III", data, 26 + 12 * number)
        body = data[start : start + length]
        if kind == _FINDER_INFO and any(body[8:32]):  # the first eight bytes only name its type
            found.append(("com.apple.FinderInfo", body[:32]))
        elif kind == _RESOURCE_FORK and any(body):
            if length > _BLANK_FORK_BYTES or _BLANK_FORK not in body:
                found.append(("com.apple.ResourceFork", body))
        elif kind != _FINDER_INFO and any(body):
            raise ValueError("an entry that macOS does not write")
    at, room = 120, len(data)
    for _ in range(int.from_bytes(data[118:120]) if data[84:88] == b"ATTR" else 0):
        start, length = struct.unpack_from(">II", data, at)
        end = data.index(b"\0", at + 11, at + 11 + 256)
        if (room := room - length) < 0:
            raise ValueError("values that overlap")
        found.append((os.fsdecode(data[at + 11 : end]), data[start : start + length]))
        at = end + 4 & ~3
    return found


_remembered = Remembered(_read, most=1024)
