"""Walk through a tar archive block by block.

`TarFile` takes a damaged or missing header for the archive's end, reads a long header of any size,
and keeps every header that it has read. So tarfile is given only single blocks to decode.
"""

import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from tarfile import BLOCKSIZE
from typing import IO

from dedupd.index.errors import UnreadableError

MOST_HEADER_BYTES = 1 << 20  # of one member's long name and list of attributes
_MOST_PADDING_BYTES = 4 << 20  # tar fills up its last record, which for a tape is this large
_TOO_LONG = "a member's headers are past the limit of 1 MB"
_LONG_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}
_FOR_ALL, _FOR_THE_NEXT = b"g", (b"x", b"X")  # the two kinds of list in the pax format
_WITHOUT_DATA = b"123456"  # links, devices, folders and pipes
_PLAIN_FILES = tarfile.REGTYPE, tarfile.AREGTYPE, tarfile.CONTTYPE
_RECORD = re.compile(rb"(\d{1,7}) ([^=]+)=")


@dataclass(frozen=True, slots=True)
class TarEntry:
    """A member, with all that the headers before it say. The whole archive is a nameless folder."""

    name: str
    records: dict[str, bytes]
    is_folder: bool
    is_file: bool = False
    size: int = 0
    mtime: float = 0
    start: int = 0  # of its data


def entries(
    file: IO[bytes], admit: Callable[[int], None], note_stray: Callable[[str], None]
) -> Iterator[TarEntry]:
    """`admit` is told how far the archive is about to be read. The caller may move the file."""
    at, first, claimed, records = 0, 0, 0, dict[str, bytes]()
    while any(block := _read(file, at, BLOCKSIZE)):
        try:
            header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        except tarfile.HeaderError:
            if at >= claimed:
                raise
            note_stray("in the entry of a folder or a link")
            admit(first := (at := claimed))
            continue
        kind, start, size = block[156:157], at + BLOCKSIZE, header.size
        is_long = kind in (*_LONG_NAMES, *_FOR_THE_NEXT, _FOR_ALL)
        if kind == tarfile.GNUTYPE_SPARSE and block[482]:
            start = _after_sparse_map(file, start)
        if (size := size if is_long else int(records.get("size") or size)) < 0:
            raise ValueError("a size is negative")
        if is_long and start + size - first > MOST_HEADER_BYTES:
            raise UnreadableError(_TOO_LONG)
        claimed = start + size + -size % BLOCKSIZE
        # Some programs give a folder a size, although no data follows.
        size, at = (0, start) if kind in _WITHOUT_DATA else (size, claimed)
        admit(at)
        if kind in _LONG_NAMES:
            records[_LONG_NAMES[kind]] = _read(file, start, size).rstrip(b"\0")
        elif kind in _FOR_THE_NEXT:
            records.update(_records(_read(file, start, size)))
        elif kind == _FOR_ALL:
            yield TarEntry("", dict(_records(_read(file, start, size))), is_folder=True)
        else:
            yield (entry := _entry(header, kind, start, size, records))
            first, records = at, {}
            if entry.is_folder and size:
                note_stray("in the entry of a folder or a link")
        if any(_read(file, start + size, at - start - size)):
            note_stray("between its members")
    if records:
        raise EOFError
    # Reading to the end also checks the checksum of the compression.
    while rest := file.read(1 << 20):
        admit(file.tell())
        if rest.strip(b"\0"):
            raise UnreadableError("it has more data after its last member")
    if file.tell() - at > (_MOST_PADDING_BYTES if at else tarfile.RECORDSIZE):
        raise UnreadableError("a long part of it is blank, as after a failed copy or download")


def _read(file: IO[bytes], at: int, size: int) -> bytes:
    file.seek(at)
    if len(data := file.read(size)) < size:
        raise EOFError
    return data


def _after_sparse_map(file: IO[bytes], start: int) -> int:
    for at in range(start, start + MOST_HEADER_BYTES, BLOCKSIZE):
        if not _read(file, at, BLOCKSIZE)[504]:  # which says that another block follows
            return at + BLOCKSIZE
    raise UnreadableError(_TOO_LONG)


def _records(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Each is `30 key=value` and a new line, and begins with its own length."""
    at, last = 0, len(data.rstrip(b"\0"))
    while at < last:
        found = _RECORD.match(data, at)
        if not found or (at := at + int(found[1])) <= found.end() or data[at - 1 : at] != b"\n":
            raise ValueError("a header is malformed")
        yield _text(found[2]), data[found.end() : at - 1]


def _entry(
    header: tarfile.TarInfo, kind: bytes, start: int, size: int, records: dict[str, bytes]
) -> TarEntry:
    long_name, mtime = (
        _text(records.get("GNU.sparse.name") or records.get("path", b"")),
        header.mtime,
    )
    with suppress(ValueError):
        mtime = int(records.get("mtime", b"").partition(b".")[0])
    # The oldest tars mark a folder only by a slash, and a name that was cut may end in one too.
    has_slash = long_name.endswith("/") if long_name else header.isdir() or header.name[-1:] == "/"
    is_folder = kind == tarfile.DIRTYPE or (kind in _PLAIN_FILES and has_slash)
    is_file = kind in _PLAIN_FILES and not any(key.startswith("GNU.sparse.") for key in records)
    return TarEntry(long_name or header.name, records, is_folder, is_file, size, mtime, start)


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
