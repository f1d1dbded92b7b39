"""Have the workers draw pictures for the browser, and keep the latest thumbnails."""

import threading
from collections import OrderedDict
from functools import partial

from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.comparison import Side
from dedupd.index.jobs import Job
from dedupd.index.work import index

Rendition = tuple[str, bytes]  # a media type, and the file
# In memory only, so that nothing of a deleted picture stays behind on a disk.
_MOST_BYTES_KEPT = 48 << 20
_LARGEST_SIDE_KEPT = 1000  # pixels


class Renditions:
    """Files with the same bytes share a thumbnail, so a group of copies is decoded once."""

    def __init__(self, runner: ThreadedPool) -> None:
        self._runner, self._lock = runner, threading.Lock()
        self._kept: OrderedDict[tuple[bytes, int, float], Rendition] = OrderedDict()
        self._bytes_kept = 0

    def _drawn(self, call: partial[Rendition]) -> Rendition:
        has_bytes = any(isinstance(each, Side) and each.data is not None for each in call.args)
        job = Job.of(call, carries_bytes=has_bytes)
        drawn: Rendition = self._runner.result_of(job)
        return drawn

    def view(self, picture: Side, turn: int, side: int) -> Rendition:
        return self._drawn(partial(index.media.browser_views.view, picture, turn, side))

    def difference(
        self, picture: Side, other: Side, turn: int, side: int, second: float
    ) -> Rendition:
        draw = index.media.browser_views.difference
        return self._drawn(partial(draw, picture, other, turn, side, second))

    def thumbnail(self, picture: Side, side: int, at: float) -> Rendition:
        """`at` is the share of a video's length."""
        key = picture.fingerprint.digest, side, at
        with self._lock:
            if known := self._kept.get(key):
                self._kept.move_to_end(key)
                return known
        drawn = self._drawn(partial(index.media.browser_views.thumbnail, picture, side, at))
        with self._lock:
            if side <= _LARGEST_SIDE_KEPT and key not in self._kept:
                self._kept[key] = drawn
                self._bytes_kept += len(drawn[1])
                while self._bytes_kept > _MOST_BYTES_KEPT:
                    self._bytes_kept -= len(self._kept.popitem(last=False)[1][1])
        return drawn
