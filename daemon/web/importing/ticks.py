"""What the user has ticked and unticked on the import page."""

import threading
from collections.abc import Callable, Iterable

from dedupd.daemon.planners.drives.findings import NEEDS_INCLUDE
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.unticked import Unticked
from dedupd.daemon.web.importing.findings import Entry


class Ticks:
    """Requests change them, and hold `lock` for that, while a plan is being made from them."""

    def __init__(
        self, include: Iterable[str], lock: threading.RLock, on_lapse: Callable[[], None]
    ) -> None:
        self.include = set(include)
        self.unticked = dict[str, Entry]()  # by path, each as it was shown
        self._lock, self._on_lapse = lock, on_lapse

    def tick(self, entries: Iterable[Entry], is_ticked: bool) -> None:
        for entry in entries:
            if is_ticked:
                self.unticked.pop(entry.path, None)
            else:
                self.unticked.setdefault(entry.path, entry)

    def take_kind(self, kind: str, is_taken: bool) -> None:
        self.include = self.include | {kind} if is_taken else self.include - {kind}
        left_out = set(NEEDS_INCLUDE) - self.include  # their ticks are no longer to be seen
        self.unticked = {p: e for p, e in self.unticked.items() if e.why not in left_out}

    def hand_to(self, run: ImportRun) -> list[Entry]:
        """Gives the unticked ones that it goes by from now on."""
        with self._lock:
            unticked, include = list(self.unticked.values()), sorted(self.include)
        run.choose(Unticked((entry.files, entry.others) for entry in unticked), include)
        return unticked

    def still_in_force(self, entries: list[Entry], run: ImportRun) -> list[Entry]:
        """After a pass, which ends the untick of each picture that has changed."""
        in_force = run.inventory.drive.unticked
        with self._lock:
            for entry in entries:
                if entry.path not in in_force and self.unticked.get(entry.path) is entry:
                    del self.unticked[entry.path]
                    self._on_lapse()
        return [entry for entry in entries if entry.path in in_force]
