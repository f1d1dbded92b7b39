"""Notice a file whose bytes have changed in place, and remember those that were rewritten."""

from dataclasses import replace
from functools import partial

from dedupd.daemon.event_log import Event, event
from dedupd.daemon.system.mounts import Mounts
from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.damage.health import (
    Fault,
    Health,
    after_change,
    is_damaged,
    keeps_size_and_date,
    may_be_patched,
)
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Task, in_worker
from dedupd.index.records import Entry, Fingerprint, Mark, Reading, Stamp
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.rewrites import sign_of, sign_of_digest
from dedupd.index.work import index


def ready_to_compare(catalog: Catalog, old: Entry, reading: Reading) -> Task[Reading]:
    """A large video is read once more if its sums may show how much of it has changed."""
    before, now = catalog.picture(old.picture), reading.fingerprint
    if not (before and now and reading.stamp and keeps_size_and_date(old.stamp, reading.stamp)):
        return reading
    if not now.is_hashed or Health.of(now).sums or not Health.of(before).sums:
        return reading
    side = Side(old.path, now)
    now = yield from in_worker(partial(index.damage.examining.with_sums, side), now.size)
    require_stamp(old.path, reading.stamp)
    return replace(reading, fingerprint=now)


def require_stamp(path: str, stamp: Stamp) -> None:
    if Stamp.of(system.lstat(path)) != stamp:
        raise ChangedError(path)


def note_change(
    catalog: Catalog, old: Entry, stamp: Stamp, picture: int, before: Fingerprint | None = None
) -> list[Event]:
    """Call it before the file's `old` entry is replaced by one with this stamp and picture."""
    before, now = before or catalog.picture(old.picture), catalog.picture(picture)
    if not before:
        return []
    if not now:  # it may be empty in the middle of a save
        return _note_rewrite(catalog, old.path, sign_of(before)) if old.stamp != stamp else []
    if picture == old.picture:
        # Little of a large video was read. It is not logged, since it is mostly a `chmod`.
        if old.stamp != stamp and not now.is_hashed:
            catalog.rewrites.add(sign_of(before))
        return []
    events, is_unwritten = [], _is_unwritten(old, stamp)
    if not is_unwritten and may_be_patched(before, now):
        events += _note_rewrite(catalog, old.path, sign_of(before))
        if (earlier := Health.of(before).earlier) not in (b"", now.digest):  # a partial repair
            events += note_rewrite_of(catalog, old.path, earlier, before.size)
    # Bytes that another file has had all along may have been copied over this one to repair it.
    if not catalog.files_of(picture, limit=1):
        catalog.set_health(now := after_change(before, old.stamp, now, stamp, is_unwritten))
    is_news = is_damaged(now) and not is_damaged(before)
    return events + ([damage_event(old.path, Health.of(now).fault)] if is_news else [])


def note_rewrite_of(catalog: Catalog, path: str, digest: bytes, size: int) -> list[Event]:
    """For a content whose record may have gone with its last file."""
    known = catalog.picture(catalog.picture_with(digest, size))
    return _note_rewrite(catalog, path, sign_of(known) if known else sign_of_digest(digest))


def _note_rewrite(catalog: Catalog, path: str, sign: bytes) -> list[Event]:
    """The event is for a rebuilt index."""
    catalog.rewrites.add(sign)
    return [event("remembered", path, rewritten=sign.hex())]


def _is_unwritten(old: Entry, stamp: Stamp) -> bool:
    """Whether no program can have written to the file since it was read."""
    is_unchanged = old.stamp == stamp and Mark.RENAMED not in old.marks
    return is_unchanged and Mounts().keeps_true_ctime(old.path)


def damage_event(path: str, fault: Fault) -> Event:
    return event("damaged", path, reason=str(fault))
