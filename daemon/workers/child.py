"""A process beside the daemon that is handed its settings, and never outlives it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from dedupd.daemon.settings import Settings
from dedupd.daemon.system.clock import Clock


class Child:
    """Runs a module, one process at a time. Starts after a failure are `rest` seconds apart."""

    def __init__(self, module: str, settings: Settings, rest: float, clock: Clock) -> None:
        self._module, self._settings, self._rest, self._clock = module, settings, rest, clock
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self.failed = False

    def may_start(self) -> bool:
        if self._process and (code := self._process.poll()) is not None:
            self.stop()
            self.failed = bool(code)
        return not (
            self._process or (self.failed and self._clock.now() < self._started + self._rest)
        )

    def start(self, argument: int, descriptors: Sequence[int] = ()) -> None:
        command = [sys.executable, "-P", "-m", self._module, str(argument)]
        # In a group of its own, so that Ctrl-C and a reload signal reach only the daemon.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=descriptors, process_group=0
        )
        self._started, self.failed = self._clock.now(), False
        assert self._process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(self._settings, self._process.stdin)
            self._process.stdin.flush()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)
            process.kill()
            process.wait()


def settings_from_parent() -> Settings:
    settings: Settings = pickle.load(sys.stdin.buffer)

    def end_with_parent() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    return settings
