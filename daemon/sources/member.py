"""One file in an archive, as a source of bytes."""

import errno
import hashlib
import io
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, BinaryIO

from dedupd.daemon.sources import archive
from dedupd.daemon.sources.archive import Archive, MemberHeader
from dedupd.daemon.sources.spool import Spool
from dedupd.daemon.system.attributes import Extended
from dedupd.daemon.system.paths import joined, unslashed
from dedupd.index import system
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import HEAD_BYTES, Format, sniff
from dedupd.index.records import Stamp

_CHUNK_BYTES = 1 << 20


class OutOfReachError(UnreadableError):
    """The member lies behind us in a compressed tar archive, which is not read again for it."""

    def __init__(self) -> None:
        super().__init__("they are too far apart in a compressed tar archive")


class _Checked(io.RawIOBase):
    """Turns the errors of a damaged archive into ours, and leaves those of the caller alone."""

    def __init__(self, source: Archive, header: MemberHeader) -> None:
        self._source, self._header = source, header
        self._file: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._file = self._file or self._source.open(self._header)
            data = self._file.read(len(buffer))
        except archive.DAMAGE as error:
            raise archive.damage(error) from None
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()


@dataclass(slots=True, eq=False)
class Member:
    """What has been learnt of it is kept, so that it is read as seldom as can be."""

    source: Archive
    header: MemberHeader
    spool: Spool
    problem: str = ""
    _digest: bytes = b""
    _format: Format | None = None  # it is known once the digest is
    _note: slice | None = None
    _metadata: slice | None = None

    @property
    def archive(self) -> str:
        """The file on the disk that it is in."""
        return self.source.on_disk.path

    @property
    def has_guessed_name(self) -> bool:
        return self.header.has_guessed_name or self.source.has_guessed_name

    @property
    def path(self) -> str:
        return joined(self.source.path, unslashed(self.header.name))

    @property
    def attributes(self) -> Extended:
        return self.header.attributes

    @property
    def is_note(self) -> bool:
        return bool(self._note)

    def stat(self) -> os.stat_result:
        return self.source.status_of(self.header)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self._note:
            yield io.BytesIO(self.spool.kept(self._note))
        elif copy := self.spool.path_of(self.path):
            with open(copy, "rb") as file:
                yield file
        elif self._is_out_of_reach():
            raise OSError(errno.ESPIPE, str(OutOfReachError()), self.path)
        else:
            self._require_unchanged()
            with io.BufferedReader(_Checked(self.source, self.header)) as file:
                yield file

    def _is_out_of_reach(self) -> bool:
        return self.source.is_stream and bool(self._digest) and not self.source.may_start_again

    def _require_unchanged(self) -> None:
        if Stamp.of(system.stat(self.archive)) != Stamp.of(self.source.on_disk.status):
            raise ChangedError(self.archive)

    def _chunks(self) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with self.open() as file:
            chunk = file.read(_CHUNK_BYTES)
            self._format = sniff(chunk[:HEAD_BYTES], self.header.name)
            while chunk:
                digest.update(chunk)
                yield chunk
                chunk = file.read(_CHUNK_BYTES)
        self._digest = digest.digest()

    def digest(self) -> bytes:
        self._require_unchanged()
        for _ in () if self._digest else self._chunks():
            pass
        return self._digest

    def format(self) -> Format | None:
        if self._digest:
            return self._format
        with self.open() as file:
            return sniff(file.read(HEAD_BYTES), self.header.name)

    def as_file(self) -> str:
        """A temporary file with its bytes. It lasts while the caller is `using` the member."""
        if copy := self.spool.path_of(self.path):
            return copy
        if self.source.is_stream and self._digest and not self._note:
            raise OutOfReachError
        return self.spool.put(self.path, self._chunks())

    def as_lasting_file(self) -> str:
        """A temporary file with its bytes, which lasts as long as the command."""
        return self.spool.put_lasting(self._chunks())

    def take_from_stream(self, is_note: bool) -> bool:
        """Read it now, while the stream is at it. Returns whether it is a picture or a video."""
        if is_note:
            self._note = self.spool.keep(b"".join(self._chunks()))
            return self._format is not None
        chunks = self._chunks()
        first = next(chunks, b"")
        if self._format is not None:
            self.spool.put(self.path, chain([first], chunks))
        for _ in chunks:
            pass
        return self._format is not None

    @property
    def metadata(self) -> object:
        return pickle.loads(self.spool.kept(self._metadata)) if self._metadata else None

    def keep_metadata(self, metadata: object) -> None:
        self._metadata = self.spool.keep(pickle.dumps(metadata))
