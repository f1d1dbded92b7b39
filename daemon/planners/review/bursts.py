"""Find the bursts and look-alikes of a library."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.selection import KeeperSelector, clusters
from dedupd.daemon.planners.groups import read_old_links
from dedupd.daemon.planners.library_pictures import LibraryPictures
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.comparison import Kind
from dedupd.index.hashing.phash import correlation, sketch_levels
from dedupd.index.jobs import RunAll, Task
from dedupd.index.records import Entry, Fingerprint

Burst = tuple[File, ...]
# A camera that is held by hand moves between frames. A shift by 4% of the width takes a photo's
# hash up to 16 bits away, and mostly leaves the sketches a correlation over 0.7. Unrelated photos
# were 18 bits apart or more, with a correlation under 0.55.
_NEXT_FRAME_BITS, _NEXT_FRAME_CORRELATION, _NEXT_FRAME_NS = 16, 0.7, 60 * 10**9


def find_bursts(
    context: Context, rules: Rules, run_all: RunAll, progress: Progress
) -> tuple[list[Burst], dict[str, list[File]]]:
    """Pictures that are alike, directly or through others; and by its path, each one's copies.

    A copy is no frame of its own. It is listed only if it could go for its frame.
    """
    catalog, disk = context.catalog, Disk(context)
    # The same matches as `dedupd groups` finds, and beside them the frames of a moving camera.
    read_old_links(context, run_all, progress)
    (library := LibraryPictures(context, rules)).search(True, progress)
    matches = library.all_neighbours()
    links = defaultdict(set, {digest: {*others} for digest, others in matches.items() if others})
    folders: dict[str, list[Entry]] = defaultdict(list)
    for entry in (each for each in catalog.all_entries() if each.picture):
        folders[os.path.dirname(entry.path)].append(entry)
    paths: dict[bytes, list[str]] = defaultdict(list)
    for entries in counted(list(folders.values()), "looking for bursts", progress):
        stills = [
            (e, known) for e in entries if (known := catalog.picture(e.picture)) and known.hashes
        ]
        for entry, known in stills:
            paths[known.digest].append(entry.path)
        for a, b in _next_frames(stills):
            links[a].add(b)
            links[b].add(a)

    copies: dict[str, list[File]] = {}

    def without_copies(cluster: Iterable[bytes]) -> Task[Burst]:
        named = (path for digest in cluster for path in paths.get(digest, ()))
        files = [file for path in named if (file := disk.file(path)) and not file.belongs_to]
        decisions = (yield from KeeperSelector(context, rules, matches).select(files)).decisions
        gone = {path for path, d in decisions.items() if d.comparison.kind is not Kind.SIMILAR}
        frames = [file for file in files if file.path not in gone]
        for each in (decisions[path] for path in sorted(gone) if frames[1:]):
            if not each.objections:
                copies.setdefault(each.keeper.path, []).append(each.file)
        return tuple(sorted(frames, key=lambda file: _named(file.path)))

    bursts, linked = [], list(clusters(links))
    for burst in run_all(map(without_copies, counted(linked, "comparing", progress))):
        if isinstance(burst, Exception):
            raise burst
        bursts.append(burst)
    return [burst for burst in bursts if len(burst) > 1], copies


def _named(path: str) -> list[str]:
    """Sorts IMG_9 before IMG_10."""
    return [part.zfill(20) for part in re.split(r"(\d+)", path.casefold())]


def _next_frames(stills: list[tuple[Entry, Fingerprint]]) -> Iterator[tuple[bytes, bytes]]:
    """Neighbours by name and by date in one folder, which need not be as close as other matches."""
    by_suffix: dict[str, list[tuple[int, Fingerprint]]] = defaultdict(list)
    for entry, known in sorted(stills, key=lambda each: _named(each[0].path)):
        # By suffix, since a frame's RAW stands between it and the next.
        by_suffix[os.path.splitext(entry.path)[1]].append((entry.stamp.mtime_ns, known))
    for frames in by_suffix.values():
        for (earlier, a), (later, b) in pairwise(frames):
            bits = (a.hashes[0] ^ b.hashes[0]).bit_count()
            is_near = abs(later - earlier) <= _NEXT_FRAME_NS and bits <= _NEXT_FRAME_BITS
            if is_near and a.digest != b.digest and _correlation(a, b) >= _NEXT_FRAME_CORRELATION:
                yield a.digest, b.digest


def _correlation(a: Fingerprint, b: Fingerprint) -> float:
    return correlation(*sketch_levels(a.sketch + b.sketch))
