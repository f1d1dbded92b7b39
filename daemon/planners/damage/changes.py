"""Notice a file whose bytes have changed in place, and remember those that were rewritten."""

import os
from dataclasses import replace
from functools import partial

from dedupd.daemon.event_log import Event, event
from dedupd.daemon.system.mounts import Mounts
from dedupd.index.comparison import Side
from dedupd.index.damage.health import (
    Fault,
    Health,
    after_change,
    is_damaged,
    keeps_size_and_date,
    may_be_twins,
)
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Task, in_worker
from dedupd.index.records import Entry, Fingerprint, Mark, Reading, Stamp
from dedupd.index.storage.catalog import Catalog, short_hash
from dedupd.index.work import index

_REWRITTEN = b"rewritten "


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
    if Stamp.of(os.lstat(path)) != stamp:
        raise ChangedError(path)


def remember_rewrite(catalog: Catalog, digest_or_path: str, earlier: bytes) -> None:
    """This outlasts the picture's record, which goes with its last file."""
    catalog.store.table("meta").put(_REWRITTEN + short_hash(digest_or_path), earlier)


def with_history(catalog: Catalog, found: Fingerprint, path: str) -> Fingerprint:
    """A file that a program rewrote must never be healed back to its earlier bytes."""
    keys = (_REWRITTEN + short_hash(each) for each in (found.digest.hex(), path) if each)
    earlier = next(filter(None, map(catalog.store.table("meta").get, keys)), found.digest)
    if earlier == found.digest:
        return found
    return replace(Health.of(found), earlier=earlier).given_to(found)


def note_change(
    catalog: Catalog, old: Entry, stamp: Stamp, picture: int, before: Fingerprint | None = None
) -> list[Event]:
    """Call it before the file's `old` entry is replaced by one with this stamp and picture."""
    before, now = before or catalog.picture(old.picture), catalog.picture(picture)
    if not (before and now) or picture == old.picture:
        return []
    events = []
    # Bytes that another file has had all along may have been copied over this one to repair it.
    was, is_known = now, bool(catalog.files_of(picture, limit=1))
    if not is_known:
        now = after_change(before, old.stamp, now, stamp, _has_true_ctime(old, stamp))
    elif may_be_twins(before, now) and not Health.of(now).earlier:
        earlier = Health.of(before).earlier or before.digest
        now = (
            replace(Health.of(now), earlier=earlier).given_to(now) if earlier != now.digest else now
        )
    if now != was:
        catalog.set_health(now)
        if (health := Health.of(now)).earlier and health.fault is not Fault.ROTTED:
            for key in (now.digest.hex(), old.path):
                remember_rewrite(catalog, key, health.earlier)
            # From this a new index learns not to heal it back.
            digests = {"sha256": now.digest.hex(), "earlier": health.earlier.hex()}
            events.append(event("remembered", old.path, **digests))
    is_news = is_damaged(now) and not is_damaged(before)
    return events + ([damage_event(old.path, Health.of(now).fault)] if is_news else [])


def _has_true_ctime(old: Entry, stamp: Stamp) -> bool:
    """It matters only if the stamp is the same, and the mount table is slow to read."""
    is_unchanged = old.stamp == stamp and Mark.RENAMED not in old.marks
    return is_unchanged and Mounts().keeps_true_ctime(old.path)


def damage_event(path: str, fault: Fault) -> Event:
    return event("damaged", path, reason=str(fault))
