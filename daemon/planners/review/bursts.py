"""Find the bursts and look-alikes of a library."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dedupd.daemon.judge.keeper_search import KeeperSearch
from dedupd.daemon.planners.choosing import Chooser, Progress, clusters
from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.planners.review.progress import counted
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.comparison import Kind
from dedupd.index.hashing.phash import sketch_levels
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match.comparer import settled_without_decoding
from dedupd.index.records import Entry, Fingerprint

Burst = tuple[File, ...]
# A camera that is held by hand moves between frames. A shift by 4% of the width takes a photo's
# hash up to 16 bits away, and mostly leaves the sketches a correlation over 0.7. Unrelated photos
# were 18 bits apart or more, with a correlation under 0.55.
_NEXT_FRAME_BITS, _NEXT_FRAME_CORRELATION, _NEXT_FRAME_NS = 16, 0.7, 60 * 10**9


def find_bursts(
    keepers: KeeperSearch, rules: Rules, run_all: RunAll, progress: Progress
) -> list[Burst]:
    """Pictures that are alike, directly or through others. Copies are left to the duplicates."""
    catalog, disk = keepers.catalog, Disk(keepers)
    folders: dict[str, list[Entry]] = defaultdict(list)
    paths: dict[int, list[str]] = defaultdict(list)
    for entry in (each for each in catalog.all_entries() if each.picture):
        folders[os.path.dirname(entry.path)].append(entry)
        paths[entry.picture].append(entry.path)
    links, copies, ids = _Links(), _Links(), dict[bytes, int]()
    for picture in counted(list(paths), "looking for matches", progress):
        if (ours := catalog.picture(picture)) and ours.hashes:
            ids[ours.digest] = picture
            for other in (each for each in keepers.near(ours, True) if each.picture != picture):
                links.add(ours, other.fingerprint)
                if not settled_without_decoding(ours, other, keepers.settings.search):
                    copies.add(ours, other.fingerprint)
    for entries in counted(list(folders.values()), "looking for bursts", progress):
        for pair in _next_frames(entries, keepers):
            links.add(*pair)

    def without_copies(cluster: set[bytes]) -> Task[Burst]:
        named = (path for digest in cluster for path in paths.get(ids.get(digest, 0), ()))
        files = [file for path in named if (file := disk.file(path)) and not file.belongs_to]
        decisions = (yield from Chooser(keepers, rules, copies.by_digest).choose(files)).decisions
        gone = {path for path, d in decisions.items() if d.comparison.kind is not Kind.SIMILAR}
        return tuple(sorted((f for f in files if f.path not in gone), key=lambda f: _named(f.path)))

    bursts, linked = [], clusters(links.by_digest)
    for burst in run_all(map(without_copies, counted(linked, "comparing", progress))):
        if isinstance(burst, Exception):
            raise burst
        bursts.append(burst)
    return [burst for burst in bursts if len(burst) > 1]


class _Links:
    def __init__(self) -> None:
        self.by_digest: dict[bytes, set[bytes]] = {}

    def add(self, a: Fingerprint, b: Fingerprint) -> None:
        self.by_digest.setdefault(a.digest, set()).add(b.digest)
        self.by_digest.setdefault(b.digest, set()).add(a.digest)


def _named(path: str) -> list[str]:
    """Sorts IMG_9 before IMG_10."""
    return [part.zfill(20) for part in re.split(r"(\d+)", path.casefold())]


def _next_frames(
    entries: list[Entry], keepers: KeeperSearch
) -> Iterator[tuple[Fingerprint, Fingerprint]]:
    """Neighbours by name and by date in one folder, which need not be as close as other matches."""
    in_order = sorted(entries, key=lambda entry: _named(entry.path))
    by_suffix: dict[str, list[tuple[int, Fingerprint]]] = defaultdict(list)
    for entry in in_order:  # a frame's clip or RAW stands between it and the next
        if (known := keepers.catalog.picture(entry.picture)) and known.hashes:
            by_suffix[os.path.splitext(entry.path)[1]].append((entry.stamp.mtime_ns, known))
    for frames in by_suffix.values():
        for (earlier, a), (later, b) in pairwise(frames):
            bits = (a.hashes[0] ^ b.hashes[0]).bit_count()
            is_near = abs(later - earlier) <= _NEXT_FRAME_NS and bits <= _NEXT_FRAME_BITS
            if is_near and a.digest != b.digest and _correlation(a, b) >= _NEXT_FRAME_CORRELATION:
                yield a, b


def _correlation(a: Fingerprint, b: Fingerprint) -> float:
    ours, theirs = (each - each.mean() for each in sketch_levels(a.sketch + b.sketch))
    return float(np.mean(ours * theirs) / (ours.std() * theirs.std() + 1.0))
