"""Read more of the videos that the index knows too little about.

A large video is hashed in full only once another file may match it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from dedupd.index import jobs
from dedupd.index.comparison import Side, VideoSearch
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.hashing.sampling import sample_of_bytes
from dedupd.index.jobs import Task
from dedupd.index.match import reading, videos
from dedupd.index.match.related import related, want_digests
from dedupd.index.records import Fingerprint, Stamp, Trait
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.samples import UNKNOWN, Filed, is_large_video

_OUT_OF_REACH = ChangedError, UnreadableError, OSError


def hash_rivals(
    catalog: Catalog, subject: Side, search: VideoSearch = VideoSearch.SAME_DATA
) -> Task[None]:
    """Afterwards each indexed file that `search` may find for the subject has its true digest.

    Call it before matching a file that is not in the index. It is quick for all but a video.
    """
    size, rivals = subject.fingerprint.size, _partners(catalog, subject.fingerprint, search)
    if is_large_video(subject.fingerprint) and catalog.samples.any_lacks_digest(size):
        if subject.data is not None:
            sample = sample_of_bytes(subject.data)
        else:
            sample, _ = yield jobs.sampling(subject.path)
        rivals += [filed.picture for filed in catalog.samples.like(size, sample) if sample]
    if subject.fingerprint.clip:
        rivals += related(catalog, subject.fingerprint)
    own = catalog.entry(subject.path) if rivals else None
    yield from hash_in_full(catalog, [r for r in rivals if not own or r != own.picture])


def hash_re_encodes(catalog: Catalog) -> Iterator[Task[None]]:
    """Run these before planning to move re-encodes, since a move needs both true digests."""
    for picture in catalog.samples.lacking_digests():
        if known := catalog.picture(picture):
            partners = _partners(catalog, known, VideoSearch.RE_ENCODES)
            if any(partner != picture for partner in partners):
                yield hash_in_full(catalog, [picture])


def _partners(catalog: Catalog, subject: Fingerprint, search: VideoSearch) -> list[int]:
    found = videos.candidates(catalog, subject)
    return [each.picture for each in found if videos.reach(subject, each.fingerprint) <= search]


def hash_same_size(catalog: Catalog, size: int) -> Task[None]:
    """Hash the indexed videos of this size that may match.

    The size stays marked while one of them is out of reach.
    """
    samples = catalog.samples
    for filed in list(samples.like(size, UNKNOWN)):
        yield from _sample(catalog, filed.picture)
    for picture, fingerprint in _incomplete(catalog, size):
        yield from _complete(catalog, picture, fingerprint)
    for _, alike in groupby(list(samples.like(size)), lambda filed: filed.sample):
        if len(rivals := list(alike)) > 1 or rivals[0].is_wanted:
            yield from hash_in_full(catalog, [rival.picture for rival in rivals])
    with catalog.store.writing():
        if not (_collide(samples.like(size)) or _incomplete(catalog, size)):
            samples.clear_collision(size)


def _incomplete(catalog: Catalog, size: int) -> list[tuple[int, Fingerprint]]:
    known = ((picture, catalog.picture(picture)) for picture in catalog.pictures_of_size(size))
    return [(picture, each) for picture, each in known if each and each.is_incomplete]


def _complete(catalog: Catalog, picture: int, fingerprint: Fingerprint) -> Task[None]:
    for entry in catalog.files_of(picture):
        with suppress(*_OUT_OF_REACH):
            found = yield from reading.completed(Side(entry.path, fingerprint))
            if found.fingerprint and found.stamp in (entry.stamp, None):
                catalog.complete(picture, found.fingerprint)
                return want_digests(catalog, picture)


def _collide(all_of_a_size: Iterable[Filed]) -> bool:
    for sample, alike in groupby(all_of_a_size, lambda filed: filed.sample):
        rivals = list(alike)
        are_due = len(rivals) > 1 or rivals[0].is_wanted
        if sample == UNKNOWN or (are_due and not all(each.has_digest for each in rivals)):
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


def hash_in_full(catalog: Catalog, pictures: Iterable[int]) -> Task[None]:
    """Those of them that were only sampled. Each then has a new id."""
    for picture in pictures:
        known = catalog.picture(picture)
        for entry in catalog.files_of(picture) if known and not known.is_hashed else ():
            if catalog.entry(entry.path) == entry:  # not done meanwhile, as a hard link is
                with suppress(*_OUT_OF_REACH):
                    [(digest, stamp)] = yield jobs.hashing([entry.path], entry.stamp.size)
                    record_digest(catalog, picture, digest, stamp)


def record_digest(catalog: Catalog, sampled: int, digest: bytes, stamp: Stamp) -> None:
    """Give the files of a sampled picture that have this stamp their true digest."""
    with catalog.store.writing():
        files = [entry for entry in catalog.files_of(sampled) if entry.stamp == stamp]
        if files and (old := catalog.picture(sampled)):
            filed = (each for each in catalog.samples.like(old.size) if each.picture == sampled)
            sample = next((each.sample for each in filed), UNKNOWN)
            whole = replace(old, digest=digest, traits=old.traits & ~Trait.SAMPLED)
            picture = catalog.add_picture(whole, sample)
            for entry in files:
                catalog.put(replace(entry, picture=picture))
