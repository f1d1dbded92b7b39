"""The pictures that were unticked on the import page. An untick gives up only what was shown."""

from collections.abc import Iterable, Sequence

from dedupd.daemon.policy.files import File
from dedupd.daemon.quarantine.snapshot import Snapshot
from dedupd.index import blob
from dedupd.index.records import Stamp


def stamps_of(files: Iterable[File]) -> dict[str, Stamp]:
    """With their related files. One that is shared stays with the other picture."""
    stamps: dict[str, Stamp] = {}
    for file in files:
        stamps |= {file.path: file.stamp} | {each.path: each.stamp for each in file.along}
    return stamps


class Unticked:
    """A path alone says nothing, since the next card has other pictures of the same names."""

    def __init__(self, unticks: Iterable[tuple[Sequence[File], Sequence[File]]] = ()) -> None:
        """Each is what is given up, and the other files of that picture, which the user saw."""
        self._given_up: dict[str, list[str]] = {}
        self._shown: dict[str, Snapshot] = {}
        for files, others in unticks:
            self._given_up[files[0].path] = list(stamps := stamps_of(files))
            self._shown[files[0].path] = Snapshot(stamps=stamps | stamps_of(others))
        self._paths = self._true_paths()

    def _true_paths(self) -> set[str]:
        return {blob.true_path(path) for each in self._shown for path in self._given_up[each]}

    def __bool__(self) -> bool:
        return bool(self._paths)

    def __contains__(self, path: str) -> bool:
        return bool(self._paths) and blob.true_path(path) in self._paths

    def drop_changed(self) -> list[str]:
        """Ends each untick of which any file has changed, and gives its picture."""
        if changed := [path for path, each in self._shown.items() if not each.is_unchanged()]:
            for path in changed:
                del self._shown[path]
            self._paths = self._true_paths()
        return changed
