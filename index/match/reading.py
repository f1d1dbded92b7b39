"""Have a worker read a file, and decode nothing whose bytes the index knows."""

from collections.abc import Iterable
from dataclasses import replace

from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import PICTURE_SUFFIXES, suffix_of
from dedupd.index.jobs import Task
from dedupd.index.records import Clip, Fingerprint, Reading
from dedupd.index.storage.catalog import SAME_SIZE_DIGESTS, Catalog


def read_unless_known(
    catalog: Catalog,
    path: str,
    size: int,
    also_known: Iterable[bytes] = (),
    namesake: Fingerprint | None = None,
) -> Task[Reading]:
    """The Reading has no fingerprint if the index, or `also_known`, has the file's digest.

    `namesake` is that of a file of the same name that is not in the index yet.
    """
    indexed = catalog.digests_of_size(size)
    known = (*indexed, *also_known)
    # Uncompressed scans and RAW files all have one size, and are too many to hand to a worker.
    if len(indexed) == SAME_SIZE_DIGESTS and suffix_of(path) in PICTURE_SUFFIXES:
        [(digest, stamp)] = yield jobs.hashing([path], size)
        if digest in known or catalog.picture_with(digest, size):
            return Reading(digest, stamp)
    alike = tuple(
        filter(None, (namesake, *map(catalog.picture, catalog.namesakes.like(path, size))))
    )
    read = yield jobs.reading(path, size, known, alike)
    return (yield from with_complete_fingerprint(read, path))


def read_afresh(path: str, size: int) -> Task[Reading]:
    return (yield from with_complete_fingerprint((yield jobs.reading(path, size)), path))


def with_complete_fingerprint(read: Reading, path: str, data: bytes | None = None) -> Task[Reading]:
    """A video is decoded in a job of its own, so that it keeps its digest if that job dies."""
    if not (read.fingerprint and read.fingerprint.is_incomplete):
        return read
    found = yield from completed(Side(path, read.fingerprint, data))
    if found.stamp not in (read.stamp, None):
        raise ChangedError(path)
    return replace(read, fingerprint=found.fingerprint, problem=found.problem)


def completed(side: Side) -> Task[Reading]:
    """A video that cannot be decoded gets an empty clip, and matches only the same bytes."""
    try:
        found: Reading = yield jobs.completing(side)
    except UnreadableError as error:
        bare = replace(side.fingerprint, clip=Clip())
        return Reading(bare.digest, None, bare, str(error))
    return found
