"""Scrub the library in the background, in a process of the lowest priority that then leaves."""

import signal
import sys
import time
from contextlib import closing
from functools import partial

from dedupd.daemon.event_log import Event, describe
from dedupd.daemon.notifications.notifier import Notifier
from dedupd.daemon.planners.damage.suspects import examine_suspects
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.status import activity_of
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock
from dedupd.daemon.system.native import native
from dedupd.daemon.workers import child
from dedupd.index.errors import DedupdError

_DAY_SECONDS = 86400
# A download can keep the daemon busy for days, so the scrub does not wait for it for ever.
_LONGEST_PAUSE_SECONDS, _PAUSE_STEP_SECONDS = 30.0, 0.5


class ScrubProcess:
    """The daemon's side: start the process once a day, for the files whose turn has come."""

    def __init__(self, settings: Settings, days: float, clock: Clock) -> None:
        self._clock, self._apart, self._due = clock, min(days, 1) * _DAY_SECONDS, 0.0
        self.child = child.Child(__name__, settings, self._apart, clock)

    def poll(self) -> None:
        if self.child.may_start() and self._clock.now() >= self._due:
            self._due = self._clock.now() + self._apart
            self.child.start(0)


def give_way(state_dir: str) -> None:
    """Wait while the daemon has files in hand."""
    deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
    while (doing := activity_of(state_dir)) and doing.pending and time.monotonic() < deadline:
        time.sleep(_PAUSE_STEP_SECONDS)


def _scrub(state: StateFolder, notifier: Notifier) -> None:
    since = state.scrub.clock.date() - (state.settings.scrub_days or 0) * _DAY_SECONDS
    if not (due := state.scrub.due(since)):
        return
    with pool_for(state.settings, 1) as pool:
        with closing(state.scrub.run(due, pool.map, partial(give_way, state.state_dir))) as run:
            for _ in run:
                notifier.poll(busy=True)
        examine_suspects(state.scrub, pool.map)


def main() -> int:
    native.run_only_when_idle()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that its progress is saved
    with StateFolder(child.from_parent()[0]) as state:
        warn = partial(state.log.warn, state.state_dir)
        with closing(Notifier(state.settings, True, SYSTEM_CLOCK, warn)) as notifier:

            def tell(logged: Event) -> None:
                notifier.hear(logged)
                print(text.printable(describe(logged)), file=sys.stderr)

            state.log.listener = tell
            try:
                _scrub(state, notifier)
            except (DedupdError, OSError) as error:
                warn(f"the scrub has stopped, and will be tried again: {text.cause(error)}")
                return 1
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
