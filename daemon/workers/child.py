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


class Child:
    def __init__(
        self, module: str, settings: Settings, argument: int, descriptors: Sequence[int] = ()
    ) -> None:
        command = [sys.executable, "-P", "-m", module, str(argument)]
        # In a group of its own, so that Ctrl-C and a reload signal reach only the daemon.
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=descriptors, process_group=0
        )
        assert self.process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(settings, self.process.stdin)
            self.process.stdin.flush()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def settings_from_parent() -> Settings:
    settings: Settings = pickle.load(sys.stdin.buffer)

    def end_with_parent() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    return settings
