"""Hand idle workers on from pool to pool. Under Wine, to start one takes longer than most tests."""

import os

from dedupd.daemon.workers import pool


def _surroundings():
    """What a worker takes over from the process that starts it, and a test may change."""
    return os.getcwd(), os.environ.get("TZ"), os.environ.get("PYTHONPATH")


def install():
    usual, spare, start, close = _surroundings(), [], pool._new_worker, pool.Pool.__exit__

    def new_worker():
        return spare.pop() if spare and _surroundings() == usual else start()

    def keep_and_close(self, *raised):
        for worker in list(self._workers) if _surroundings() == usual else ():
            if not worker.requests and worker.process.poll() is None:
                self._workers.remove(worker)
                spare.append(worker)
        close(self, *raised)

    pool._new_worker, pool.Pool.__exit__ = new_worker, keep_and_close
