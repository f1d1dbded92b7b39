"""Work that outlasts a request: it tells its progress, and can be stopped."""

import threading
from collections.abc import Callable
from typing import Any

from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError

_CLOSING_SECONDS = 3.0


class StoppedError(DedupdError):
    """The user has stopped the work."""


class Work:
    """One function, running in a thread of its own."""

    def __init__(self, function: Callable[["Work"], None]) -> None:
        self.is_stopped, self.problem = False, ""
        self.progress = "starting", 0, 0  # what it does, how much is done, and of how much
        self._thread = threading.Thread(target=self._run, args=(function,), daemon=True)
        self._thread.start()

    def _run(self, function: Callable[["Work"], None]) -> None:
        try:
            function(self)
        except StoppedError:
            pass
        except (DedupdError, OSError) as error:
            self.problem = text.cause(error)
        except Exception:
            self.problem = "dedupd has met a fault of its own; its output has the details"
            raise

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def report(self, doing: str, done: int, total: int) -> None:
        """Raises StoppedError, for work that may end at any step."""
        self.progress = doing, done, total
        if self.is_stopped:
            raise StoppedError

    def stop(self) -> None:
        self.is_stopped = True

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def as_json(self) -> dict[str, Any]:
        return dict(zip(("doing", "done", "total"), self.progress, strict=True))


class Background:
    """All the work of one server, so that it can be ended before the store is closed."""

    def __init__(self) -> None:
        self._works: list[Work] = []
        self._lock = threading.Lock()

    def start(self, function: Callable[[Work], None]) -> Work:
        with self._lock:
            self._works = [*(each for each in self._works if each.is_running), Work(function)]
            return self._works[-1]

    def close(self) -> None:
        for work in self._works:
            work.stop()
        for work in self._works:
            work.wait(_CLOSING_SECONDS)
