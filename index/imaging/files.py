"""Read a user's file once, and know that it held still meanwhile."""

import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO, FileIO
from typing import BinaryIO

from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError
from dedupd.index.formats import HEAD_BYTES, Format, sniff
from dedupd.index.limits import MAX_STILL_BYTES, Limits
from dedupd.index.records import Stamp
from dedupd.index.system import open_file


@dataclass(frozen=True, slots=True)
class Content:
    """A file as it was read. `data` is empty for video, and past the size limit."""

    format: Format
    digest: bytes
    size: int
    data: bytes
    stamp: Stamp | None = None


@contextmanager
def opened(path: str) -> Iterator[tuple[FileIO, Stamp]]:
    """A regular file, never through a symlink and never blocking on a FIFO."""
    with FileIO(path, opener=open_file) as file:
        before = system.fstat(file.fileno())
        if not stat.S_ISREG(before.st_mode):
            raise ChangedError(path)
        yield file, Stamp.of(before)
        if Stamp.of(system.fstat(file.fileno())) != Stamp.of(before):
            raise ChangedError(path)


@contextmanager
def opened_side(side: Side) -> Iterator[BinaryIO]:
    """For a file that is too large to hold in memory. Its digest is not checked."""
    if side.data is not None:
        yield BytesIO(side.data)
        return
    with opened(side.path) as (file, stamp):
        if stamp.size != side.fingerprint.size:
            raise ChangedError(side.path)
        yield file


def require_digest(side: Side) -> None:
    """Raises ChangedError unless the file has the bytes that were hashed, if it was hashed."""
    known = side.fingerprint
    if side.data is None and known.is_hashed and digest_of(side.path)[0] != known.digest:
        raise ChangedError(side.path)


def format_of(path: str) -> Format | None:
    with opened(path) as (file, _):
        return sniff(file.read(HEAD_BYTES), path)


def digest_of(path: str) -> tuple[bytes, Stamp]:
    with opened(path) as (file, stamp):
        return hashlib.file_digest(file, "sha256").digest(), stamp


def digests_of(paths: list[str], *, limits: Limits) -> list[tuple[bytes, Stamp]]:
    return [digest_of(path) for path in paths]


def read(path: str, limits: Limits) -> Content:
    with opened(path) as (file, stamp):
        format = sniff(file.read(HEAD_BYTES), path) or Format.UNKNOWN
        file.seek(0)
        if format in (Format.VIDEO, Format.UNKNOWN) or stamp.size > min(
            MAX_STILL_BYTES, limits.memory
        ):
            digest = hashlib.file_digest(file, "sha256").digest()
            return Content(format, digest, stamp.size, b"", stamp)
        limits.reserve(stamp.size)
        data = file.readall()
    return Content(format, hashlib.sha256(data).digest(), len(data), data, stamp)


def bytes_of(side: Side, limits: Limits) -> bytes:
    """Raises ChangedError unless they are the bytes that were fingerprinted."""
    if side.data is not None:
        return side.data
    content = read(side.path, limits)
    if content.digest != side.fingerprint.digest:
        raise ChangedError(side.path)
    return content.data


def content_of(data: bytes, name: str = "") -> Content:
    format = sniff(data[:HEAD_BYTES], name) or Format.UNKNOWN
    return Content(format, hashlib.sha256(data).digest(), len(data), data)
