"""Read all of an archive, to learn which contents it can still give."""

import hashlib
import os
import shutil
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import IO

from dedupd.daemon.sources.archive import DAMAGE, Archive
from dedupd.daemon.sources.mounted import archive_at, is_named_like_an_archive
from dedupd.daemon.system.attributes import Extended
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.records import Stamp


@dataclass(frozen=True, slots=True)
class ArchiveContents:
    """The members that read to their end."""

    stamp: Stamp | None = None  # None if the archive cannot be opened
    attributes: dict[bytes, Extended] = field(default_factory=dict)  # of each, by its digest
    is_whole: bool = False
    digests: dict[str, bytes] = field(default_factory=dict)  # by name, but for inner archives


def contents_of(path: str) -> ArchiveContents:
    with suppress(OSError, ChangedError, UnreadableError):
        if archive := archive_at(path):
            found = defaultdict[bytes, Extended](tuple)
            is_whole = _read(archive, found, digests := dict[str, bytes]())
            return ArchiveContents(Stamp.of(archive.status), dict(found), is_whole, digests)
    return ArchiveContents()


def _read(archive: Archive, found: defaultdict[bytes, Extended], by_name: dict[str, bytes]) -> bool:
    """Whether all of it reads, and all of the archives in it."""
    is_whole = True
    with closing(archive):
        for header in (each for each in archive.headers() if not each.problem):
            try:
                with archive.open(header) as member:
                    if archive.outer or not is_named_like_an_archive(header.name):
                        digest = hashlib.sha256()
                        while chunk := member.read(1 << 20):
                            digest.update(chunk)
                        found[digest.digest()] += header.attributes
                        by_name.setdefault(header.name, digest.digest())
                    else:
                        is_whole &= _read_inner(member, header.name, archive, found)
            except (*DAMAGE, UnreadableError):
                is_whole = False
    return is_whole and not archive.problem


def _read_inner(
    member: IO[bytes], name: str, outer: Archive, found: defaultdict[bytes, Extended]
) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "inner"), "xb") as copy:
            shutil.copyfileobj(member, copy)
        return _read(inner, found, {}) if (inner := archive_at(name, copy.name, outer)) else False
