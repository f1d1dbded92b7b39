"""Settle what the index only suspects: pairs of twins, and what an older release could not read."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from dedupd.daemon.planners.damage.scrub import Scrub
from dedupd.daemon.roots.registry import Roots
from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.damage.health import FAULTS_BY_COMPARISON, Fault, Health, is_damaged
from dedupd.index.damage.verdicts import Verdict
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match.related import damage_between, related
from dedupd.index.records import NOT_WHOLE, Entry, Fingerprint, Stamp
from dedupd.index.storage.catalog import Catalog


def file_in_reach(catalog: Catalog, roots: Roots, picture: int) -> Entry | None:
    """One that is online, and is still as it was indexed."""
    for entry in catalog.files_of(picture):
        with suppress(OSError):
            is_in_reach = roots.takes_part(entry.path) and roots.is_online(entry.path)
            if is_in_reach and Stamp.of(system.lstat(entry.path)) == entry.stamp:
                return entry
    return None


def relatives(catalog: Catalog, roots: Roots, fingerprint: Fingerprint) -> Iterator[Side]:
    """A file of each content that may be its good copy or its twin, the most likely first."""
    for picture, other in related(catalog, fingerprint).items():
        if not is_damaged(other) and (entry := file_in_reach(catalog, roots, picture)):
            yield Side(entry.path, other)


def verdict_against(
    catalog: Catalog,
    subject: Side,
    others: list[Side],
    is_sure: Callable[[Verdict, Side], bool] = lambda *_: True,
) -> Task[tuple[Verdict, str] | None]:
    """The first that is proven to be the subject's good copy, or else one that only may be.

    `is_sure` says whether one that explains the damage is also known to be the same picture.
    """
    hints = []
    for other in others:
        with suppress(ChangedError, OSError):
            verdict = yield from damage_between(subject, other, catalog)
            if verdict and verdict.is_subject_damaged:
                if verdict.is_proven and is_sure(verdict, other):
                    return verdict, other.path
                hints.append((verdict, other.path))
    return min(hints, key=lambda h: (not h[0].is_proven, h[0].fault is Fault.TWIN), default=None)


def examine_suspects(scrub: Scrub, run_all: RunAll) -> None:
    catalog = scrub.catalog
    suspects, unexamined = set[int](), []
    for alike in catalog.damage.lookalikes():
        sums = {Health.of(each).sums for each in map(catalog.picture, alike) if each}
        if len(sums) > 1 or not all(sums):  # otherwise only their tags differ
            suspects.update(alike)
    for picture, fingerprint in catalog.all_pictures():
        health = Health.of(fingerprint)
        if health.earlier or health.fault is Fault.TWIN:
            suspects.add(picture)
        is_flawed = fingerprint.traits & NOT_WHOLE
        if health.awaits_full_decode or (is_flawed and not fingerprint.health):
            unexamined.append(picture)
    for settle, pictures in ((_examine, unexamined), (_compare_with_twins, sorted(suspects))):
        for result in run_all(settle(scrub, picture) for picture in pictures):
            if isinstance(result, Exception) and not isinstance(result, ChangedError | OSError):
                raise result


def _examine(scrub: Scrub, picture: int) -> Task[None]:
    entry = file_in_reach(scrub.catalog, scrub.roots, picture)
    if entry and (fingerprint := scrub.catalog.picture(picture)):
        yield from scrub.decode(Side(entry.path, fingerprint), entry.stamp)


def _compare_with_twins(scrub: Scrub, picture: int) -> Task[None]:
    """A twin is no longer listed once the other is deleted, or proves to be the damaged one."""
    catalog, roots = scrub.catalog, scrub.roots
    if not (fingerprint := catalog.picture(picture)) or is_damaged(fingerprint):
        return
    health, others = Health.of(fingerprint), list(relatives(catalog, roots, fingerprint))
    if not (others or health.fault) or not (entry := file_in_reach(catalog, roots, picture)):
        return
    found = yield from verdict_against(catalog, Side(entry.path, fingerprint), others)
    fault = found[0].fault if found else Fault.NONE
    if fault is not health.fault and not health.is_accepted:
        scrub.record(replace(health, fault=fault).given_to(fingerprint))


def accept(catalog: Catalog, entries: list[Entry]) -> None:
    """Stop reporting these. One that only its history spoke against counts as whole again."""
    for entry in entries:
        if fingerprint := catalog.picture(entry.picture):
            health = replace(Health.of(fingerprint), is_accepted=True)
            if health.fault in FAULTS_BY_COMPARISON:
                health = replace(health, fault=Fault.NONE, earlier=b"")
            catalog.set_health(health.given_to(fingerprint))
