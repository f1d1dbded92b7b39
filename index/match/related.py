"""Propose a damaged picture and its good copy to each other, and have a worker compare them."""

from dataclasses import replace
from functools import partial

from dedupd.index.comparison import Side
from dedupd.index.damage.health import Fault, Health, is_damaged, likeness, may_be_damaged_pair
from dedupd.index.damage.verdicts import WAS_REWRITTEN, Verdict
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match.videos import seconds_to_decode
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog
from dedupd.index.work import index

_MOST_PROPOSED = 4  # each one costs a read of both files


def related(catalog: Catalog, subject: Fingerprint) -> dict[int, Fingerprint]:
    """By picture, the most likely first. They need not look alike, or even decode."""
    health, tables = Health.of(subject), catalog.damage
    if health.fault is Fault.ZEROS:
        return {}
    with catalog.store.reading():
        pictures = tables.beginning_like(subject, of_any_length=is_damaged(subject))
        if is_damaged(subject):
            pictures.update(catalog.pictures_of_size(subject.size))
        else:
            pictures |= tables.damaged_like(subject)
        if health.earlier:
            pictures.add(catalog.picture_with(health.earlier, subject.size))
        pictures -= {0, catalog.picture_with(subject.digest, subject.size)}
        others = [(picture, catalog.picture(picture)) for picture in sorted(pictures)]
    found = [
        (picture, other)
        for picture, other in others
        if other and other.format is not Format.UNKNOWN and may_be_damaged_pair(subject, other)
    ]
    found.sort(key=lambda pair: -likeness(subject, pair[1]))
    return dict(found[:_MOST_PROPOSED])


def want_digests(catalog: Catalog, picture: int) -> None:
    """A large video and its damaged copy need true digests, since one may replace the other."""
    video = catalog.picture(picture)
    if video and video.format is Format.VIDEO:
        for other in related(catalog, video):
            catalog.samples.want_digest(picture)
            catalog.samples.want_digest(other)


def damage_between(subject: Side, other: Side, catalog: Catalog | None) -> Task[Verdict | None]:
    """None if neither is a damaged copy of the other."""
    both = subject.fingerprint, other.fingerprint
    if not may_be_damaged_pair(*both):
        return None
    try:
        verdict = yield from in_worker(
            partial(index.damage.good_copies.judge, subject, other),
            size=sum(each.size for each in both),
            carries_bytes=subject.data is not None,
            extra_seconds=sum(map(seconds_to_decode, both)),
        )
    except UnreadableError:
        return None
    if verdict and verdict.may_undo_a_write and catalog:
        good = other if verdict.is_subject_damaged else subject
        if good.fingerprint in catalog.rewrites:
            return replace(verdict, doubt=WAS_REWRITTEN)
    return verdict
