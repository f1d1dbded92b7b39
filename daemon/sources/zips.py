"""Zip archives, with the names that Windows and macOS write."""

import io
import stat
import struct
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from dedupd.daemon.sources import archive
from dedupd.daemon.sources.archive import Archive, Header
from dedupd.index.errors import UnreadableError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_NAME = 0x7075  # Info-ZIP's extra field, which WinRAR and 7-Zip write too
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
_MOST_DIRECTORY_BYTES = 128 << 20


class _Bounded(io.BufferedReader):
    """zipfile reads the whole list of members in one call, and then makes an object of each."""

    is_listing = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listing and size and size > _MOST_DIRECTORY_BYTES:
            raise UnreadableError(archive.TOO_MANY)
        data = super().read(size)
        if self.is_listing and data.count(b"PK\x01\x02") > archive.MOST_MEMBERS:
            raise UnreadableError(archive.TOO_MANY)
        return data


class Zip(Archive):
    """Any member can be read at any time."""

    _zip: zipfile.ZipFile | None = None

    def _opened(self) -> zipfile.ZipFile:
        if not self._zip:
            self._file = _Bounded(io.FileIO(self.path))
            try:
                self._zip = zipfile.ZipFile(self._file)
            finally:
                self._file.is_listing = False
                if not self._zip:
                    self._file.close()
        return self._zip

    def headers(self) -> Iterator[Header]:
        try:
            members = self._opened().infolist()
        except UnreadableError as error:
            self.problem = str(error)
            return
        except archive.DAMAGE as error:
            self.problem = str(archive.damage(error))
            return
        # Members can share their packed bytes, so each may look harmless alone.
        if archive.is_too_packed(sum(each.file_size for each in members), self.status.st_size):
            self.problem = archive.TOO_PACKED
            return
        for position, member in enumerate(members):
            if not (name := _name_of(member)).endswith("/") or member.file_size:
                size, mtime = member.file_size, _time_of(member)
                yield archive.header_of(name, size, mtime, position, _problem_of(member))

    def open(self, header: Header) -> IO[bytes]:
        return self._opened().open(self._opened().infolist()[header.position])

    def close(self) -> None:
        if self._zip:
            self._zip = None
            self._file.close()


def _problem_of(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _ENCRYPTED:
        return "it is encrypted; unpack the archive with its password first"
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        return archive.A_LINK
    if member.compress_type not in _METHODS:
        return "it is packed by a method that dedupd does not read; unpack the archive first"
    is_too_packed = archive.is_too_packed(member.file_size, member.compress_size)
    return archive.TOO_PACKED if is_too_packed else ""


def _time_of(member: zipfile.ZipInfo) -> float:
    with suppress(OverflowError, ValueError):
        return time.mktime((*member.date_time, 0, 0, -1))
    return 0.0


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and some Windows programs write backslashes."""
    name = member.orig_filename
    if not member.flag_bits & _UTF8_NAME:
        stored = name.encode("cp437")
        with suppress(UnicodeDecodeError):
            name = (_unicode_name(member.extra, stored) or stored).decode()
    return name.replace("\\", "/")


def _unicode_name(extra: bytes, stored: bytes) -> bytes:
    at = 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        body, at = extra[at + 4 : at + 4 + size], at + 4 + size
        if kind == _UNICODE_NAME and body[1:5] == zlib.crc32(stored).to_bytes(4, "little"):
            return body[5:]
    return b""
