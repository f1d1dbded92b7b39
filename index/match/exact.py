"""Hash in full the videos that their size and sample cannot tell from another."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.hashing.sampling import sample_of_bytes
from dedupd.index.jobs import Task
from dedupd.index.records import Stamp, Trait
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.samples import UNKNOWN, Filed, is_large_video

_OUT_OF_REACH = ChangedError, UnreadableError, OSError


def settle(catalog: Catalog, subject: Side) -> Task[None]:
    """Afterwards an indexed file with the subject's bytes is found by the subject's digest.

    Call it before matching a file that is not in the index. It is quick for all but a large video.
    """
    size = subject.fingerprint.size
    if not is_large_video(subject.fingerprint) or not catalog.samples.any_lacks_digest(size):
        return
    if subject.data is not None:
        sample = sample_of_bytes(subject.data)
    else:
        sample, _ = yield jobs.sampling(subject.path)
    own = catalog.entry(subject.path)
    rivals = catalog.samples.like(size, sample) if sample else ()
    yield from _hash_all(catalog, [r for r in rivals if not own or r.picture != own.picture])


def settle_size(catalog: Catalog, size: int) -> Task[None]:
    """Settle the indexed videos of this size. It stays marked while one of them is out of reach."""
    samples = catalog.samples
    for filed in list(samples.like(size, UNKNOWN)):
        yield from _sample(catalog, filed.picture)
    for _, alike in groupby(list(samples.like(size)), lambda filed: filed.sample):
        if len(rivals := list(alike)) > 1:
            yield from _hash_all(catalog, rivals)
    with catalog.store.writing():
        if not _collide(samples.like(size)):
            samples.clear_collision(size)


def _collide(all_of_a_size: Iterable[Filed]) -> bool:
    for sample, alike in groupby(all_of_a_size, lambda filed: filed.sample):
        digests = [filed.has_digest for filed in alike]
        if sample == UNKNOWN or (len(digests) > 1 and not all(digests)):
            return True
    return False


def _sample(catalog: Catalog, picture: int) -> Task[None]:
    for entry in catalog.files_of(picture):
        with suppress(*_OUT_OF_REACH):
            sample, stamp = yield jobs.sampling(entry.path)
            with catalog.store.writing():
                if sample and stamp == entry.stamp and catalog.picture(picture):
                    catalog.samples.put(picture, stamp.size, sample, has_digest=True)
                    return


def _hash_all(catalog: Catalog, rivals: list[Filed]) -> Task[None]:
    for rival in rivals:
        for entry in [] if rival.has_digest else catalog.files_of(rival.picture):
            if catalog.entry(entry.path) == entry:  # not done meanwhile, as a hard link is
                with suppress(*_OUT_OF_REACH):
                    [(digest, stamp)] = yield jobs.hashing([entry.path], entry.stamp.size)
                    _record(catalog, rival, digest, stamp)


def _record(catalog: Catalog, rival: Filed, digest: bytes, stamp: Stamp) -> None:
    with catalog.store.writing():
        files = [entry for entry in catalog.files_of(rival.picture) if entry.stamp == stamp]
        if files and (old := catalog.picture(rival.picture)):
            whole = replace(old, digest=digest, traits=old.traits & ~Trait.SAMPLED)
            picture = catalog.add_picture(whole, rival.sample)
            for entry in files:
                catalog.put(replace(entry, picture=picture))
