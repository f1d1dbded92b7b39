"""Read all of an archive, to learn which contents it can still give."""

import hashlib
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field

from dedupd.daemon.sources.archive import DAMAGE
from dedupd.daemon.sources.mounted import archive_at
from dedupd.daemon.system.attributes import Extended
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.records import Stamp


@dataclass(frozen=True, slots=True)
class ArchiveContents:
    """The members that read to their end."""

    stamp: Stamp | None = None  # None if the archive cannot be opened
    attributes: dict[bytes, Extended] = field(default_factory=dict)  # of each, by its digest
    is_whole: bool = False


def contents_of(path: str) -> ArchiveContents:
    with suppress(OSError, ChangedError):
        if archive := archive_at(path):
            found, is_whole = defaultdict[bytes, Extended](tuple), True
            with closing(archive):
                for header in (each for each in archive.headers() if not each.problem):
                    try:
                        with archive.open(header) as member:
                            digest = hashlib.sha256()
                            while chunk := member.read(1 << 20):
                                digest.update(chunk)
                        found[digest.digest()] += header.attributes
                    except (*DAMAGE, UnreadableError):
                        is_whole = False
            is_whole &= not archive.problem
            return ArchiveContents(Stamp.of(archive.status), dict(found), is_whole)
    return ArchiveContents()
