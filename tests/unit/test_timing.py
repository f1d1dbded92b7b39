"""What waits, on a clock that the test moves: settling, back-off, the queues and rescans."""

import errno
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from clocks import FakeClock

from dedupd.daemon.pipeline.intake.entries import Pending
from dedupd.daemon.pipeline.intake.settling import Settling
from dedupd.daemon.pipeline.queues.task_queue import RETRY_SECONDS, Backoff, TaskQueue
from dedupd.daemon.pipeline.watch.root_monitor import RootMonitor
from dedupd.daemon.roots.root import Root
from dedupd.index.errors import ChangedError, StoreError
from dedupd.index.records import Stamp

FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def clock():
    return FakeClock()


def written(clock, ago=0.0, first=False, remote=False, odd_ns=1):
    stamp = Stamp(1, 0, round(clock.date() - ago) * 10**9 + odd_ns, 1)
    return Pending("/a.jpg", stamp, "/", first, 0, True, remote)


@pytest.mark.parametrize(
    ("how", "seconds"),
    [
        ({}, 3),
        ({"ago": 2}, 1),
        ({"ago": 60}, 0),
        ({"ago": -3600}, 3),
        ({"ago": 60, "remote": True}, 3),
        ({"first": True}, 0.02),
        ({"first": True, "odd_ns": 0}, 2),
    ],
)
def test_a_file_waits_for_what_is_left_of_its_settling_time(clock, how, seconds):
    settling, pending = Settling(clock, 3), written(clock, **how)
    settling.add(pending)
    assert settling.next_due() - clock.now() == pytest.approx(seconds, abs=1e-3)
    clock.advance(seconds + 1e-3)
    assert list(settling.take_due()) == [pending]


def test_a_file_that_keeps_changing_is_put_off_and_counts_as_restless(clock):
    settling, pending = Settling(clock, 3), written(clock)
    settling.add(pending)
    for _ in range(4):
        clock.advance(2)
        pending.stamp = written(clock).stamp
        settling.put_off(pending)
        assert not list(settling.take_due())
    assert settling.restless == {pending.path}
    clock.advance(3)
    assert list(settling.take_due()) == [pending]


def test_a_pause_is_told_once_and_ends_when_retries_stop_failing(clock):
    told = []
    backoff = Backoff(clock, told.append)
    for _ in range(5):
        assert backoff.may_try()
        backoff.failed(FULL)
        assert not backoff.may_try()
        clock.advance(RETRY_SECONDS)
    assert (told, backoff.cause()) == ([FULL], FULL)
    clock.advance(2 * RETRY_SECONDS)
    assert backoff.cause() is None


class Letters(TaskQueue):
    """Its pool only collects the functions that end each task."""

    def __init__(self, clock):
        self.waiting, self.running, self.ended = list("cba"), {}, []
        pool = SimpleNamespace(start=lambda task, end, _: self.running.update({task: end}))
        super().__init__(pool, 2, Backoff(clock, lambda _: None))

    def __len__(self):
        return len(self.waiting)

    def _gather(self):
        self._ready, self.waiting = self.waiting, []

    def _begin(self, key):
        self._start(key, key, self.ended.append)


@pytest.mark.parametrize(("error", "pauses"), [(None, 0), (ChangedError("a"), 0), (FULL, 1)])
def test_a_queue_runs_a_few_at_once_and_rests_after_an_error_that_passes(clock, error, pauses):
    queue = Letters(clock)
    queue.advance()
    assert list(queue.running) == ["a", "b"]
    queue.running.pop("a")(error)
    queue.advance()
    assert (queue.ended, len(queue.running)) == ([error], 2 - pauses)
    clock.advance(RETRY_SECONDS)
    queue.advance()
    assert list(queue.running) == ["b", "c"]


def test_a_damaged_store_ends_a_queue(clock):
    queue = Letters(clock)
    queue.advance()
    with pytest.raises(StoreError):
        queue.running["a"](StoreError())


@pytest.mark.parametrize(("silent", "seconds"), [(False, 3600), (True, 120)])
def test_a_root_is_rescanned_on_time_and_sooner_if_it_gives_no_events(clock, silent, seconds):
    roots, scanner = Mock(active=[Root("/pictures")], why_offline=lambda _: ""), Mock()
    settings = SimpleNamespace(rescan_seconds=3600, poll_seconds=120)
    monitor = RootMonitor(
        roots, Mock(), Mock(), scanner, settings, clock, Mock(), True, Mock(), Mock()
    )
    [state] = monitor.states
    state.offline, state.silent, state.rescan_due = "", silent, 0
    scans = []
    for _ in range(12):
        monitor.check(Mock())
        scans.append(scanner.request.call_count)
        clock.advance(seconds * 0.26)
    assert scans == [1] * 4 + [2] * 4 + [3] * 4
