"""Clocks that a test moves."""

import time

from dedupd.daemon.system.clock import this_boot


class FakeClock:
    """Stands still until it is moved. With `running` it also follows the real one."""

    def __init__(self, running=False):
        self._running, self._passed, self._set_by = running, 0.0, 0.0

    def now(self):
        return self._passed + (time.monotonic() if self._running else 1000.0)

    def date(self):
        return self._passed + self._set_by + (time.time() if self._running else 1.8e9)

    def boot(self, date):
        return this_boot(date - self._passed)

    def advance(self, seconds):
        self._passed += seconds

    def set_date(self, date):
        self._set_by += date - self.date()
