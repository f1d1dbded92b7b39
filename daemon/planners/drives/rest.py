"""`--rest`: the folder for a source's files that are no pictures, such as documents."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, filterfalse, takewhile
from typing import TYPE_CHECKING

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.plan import Add
from dedupd.daemon.exports.folder_files import names_in
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.filing import cut_to_fit
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.systems import is_in_a_document
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.policy.discarded import is_in_trash, is_short_lived
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.quarantine.snapshot import Digests
from dedupd.daemon.sources.parts import without_suffix
from dedupd.daemon.system.attributes import can_have_attributes
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import (
    as_windows_allows,
    folded,
    is_within,
    joined,
    nearest_folder,
    rebased,
    relative,
    steps_of,
    upwards,
    walk,
)
from dedupd.index import blob, system
from dedupd.index.errors import DedupdError

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

_MOST_TRIED = 64  # of the files of one size, besides those of the same name


class Rest:
    """Finds such files there by their content, and plans the copying of those that are not."""

    def __init__(self, folder: str, drive: Drive, is_in_library: bool) -> None:
        self._is_in_library = is_in_library
        self.folder, self._drive, self._digests = folder, drive, Digests()
        self._tops: list[str] = []  # one for each source that it has taken
        self._by_size: dict[int, list[str]] = {}
        self._by_digest: dict[int, dict[bytes, list[str]]] = {}  # for the sizes that are read
        self._allowed = as_windows_allows if Mounts().has_windows_names(folder) else str
        self.wanted: dict[str, None] = {}  # all that belongs there, whether it is there or not
        self._first_there = nearest_folder(folder)
        self._device = system.stat(self._first_there).st_dev

    def require_its_drive(self) -> None:
        """Or the files would land in the empty folder that it was mounted on."""
        there = self._first_there
        if not os.path.isdir(there) or system.stat(there).st_dev != self._device:
            raise DedupdError(f"{there} has gone, as if it were unplugged; run the command again")

    def look_again(self) -> None:
        self._by_size, self._by_digest, self.wanted = defaultdict(list), {}, {}
        lasting = filterfalse(_expires, names_in(self.folder))
        self._tops = [joined(self.folder, name) for name in lasting]
        for item in walk(self.folder, self._does_not_last):
            with suppress(OSError):
                if item.is_file(follow_symlinks=False):
                    self._by_size[item.stat(follow_symlinks=False).st_size].append(item.path)

    def _does_not_last(self, item: system.Entry) -> bool:
        """A file at its own place counts all the same, since any name may come from a source."""
        if item.name.startswith(".dedupd-"):  # such as a copy that is not finished
            return True
        return _expires(item.name) if item.is_dir() else is_in_trash([item.name])

    def file_for(self, missing: Missing, is_included: bool) -> str:
        """What is copied for it, if anything. An archive on a drive is copied as a whole."""
        is_unreadable = missing.why is MissingReason.UNREADABLE and not missing.file
        is_an_archives = missing.why is MissingReason.ADDS and missing.path in self._drive.opened
        is_other = missing.why is MissingReason.OTHER or (
            is_included and missing.is_a_deleted_document
        )
        would_show = missing.is_unsure and self._is_in_library  # a picture that may be hidden
        if would_show or not (is_other or is_unreadable or is_an_archives):
            return ""
        path = blob.true_path(missing.path)
        if archive := self._drive.archive_around(path):
            if archive not in self._drive.tops:
                return archive
            return path if is_other else ""
        with suppress(OSError):
            return path if stat.S_ISREG(system.lstat(path).st_mode) else ""
        return ""

    def proof_for(self, path: str) -> "Proof | None":
        self.wanted[path] = None
        with suppress(OSError):
            for other in self._alike(path):
                if proof := proving.of_identical(path, other, self._digests):
                    return proof
        return None

    def _alike(self, path: str) -> Iterator[str]:
        """Its own place first, so that as a rule nothing else is read."""
        own = os.path.join(self.folder, *(steps := self._steps_for(path)))
        yield from filter(
            _is_plain_file, takewhile(os.path.lexists, _numbered(*os.path.split(own)))
        )
        if any(map(_expires, steps[1:])) or is_in_trash(
            steps
        ):  # the drive may have had another name
            yield from filter(_is_plain_file, (os.path.join(top, *steps[1:]) for top in self._tops))
        if (size := blob.stamp_of(path).size) not in self._by_size:
            return
        if size not in self._by_digest:
            self._by_digest[size] = defaultdict(list)
            for other in self._by_size[size]:
                self._by_digest[size][self._digests.of(other)[0]].append(other)
        yield from self._by_digest[size].get(self._digests.of(path)[0], [])[:_MOST_TRIED]

    def _steps_for(self, path: str) -> list[str]:
        top = self._drive.top_of(path)
        name = without_suffix(os.path.basename(top)).lstrip(".") or "drive"
        name += " (imported)" if _expires(name) else ""
        return [cut_to_fit(self._allowed(step)) for step in (name, *steps_of(relative(path, top)))]

    def steps(self, for_library: Iterable[Add], progress: Progress) -> Iterator[Add]:
        """Each goes to its own path, even if a file of another name has the same bytes."""
        planned, folders = {folded(step.path) for step in for_library}, dict[tuple[str, str], str]()
        for done, path in enumerate(self.wanted, 1):
            progress("looking at the other files", done, len(self.wanted))
            *above, name = self._steps_for(path)
            folder = self.folder
            for turn, step in enumerate(above):
                if (folder, step) not in folders:
                    source = list(upwards(path, with_top=True))[len(above) - turn]
                    fit = _fit_for_a_folder(folder, step, planned)
                    folders[folder, step] = next(e for e in fit if not self._would_mix(source, e))
                folder = folders[folder, step]
            with suppress(OSError):  # it stays on the list of what is missing
                if target := self._target_for(path, _numbered(folder, name), planned):
                    planned.add(folded(target))
                    yield Add(target, blob.stamp_of(path).size, path, is_rest=True)

    def _would_mix(self, source: str, folder: str) -> bool:
        """Whether both are folders that make one document, and in two versions."""
        if not (is_in_a_document(os.path.basename(source) + os.sep) and os.path.isdir(folder)):
            return False
        inside = (path for path in self.wanted if is_within(path, source))
        pairs = ((path, rebased(path, source, folder)) for path in inside)
        return any(os.path.isfile(b) and not self._has_same_bytes(a, b) for a, b in pairs)

    def _target_for(self, path: str, targets: Iterable[str], planned: set[str]) -> str:
        """Nothing if an earlier run has copied it."""
        for target in (each for each in targets if folded(each) not in planned):
            if not os.path.lexists(target):
                return target
            is_itself = (
                os.path.exists(path) and os.path.exists(target) and os.path.samefile(path, target)
            )
            is_same = not is_itself and self._has_same_bytes(path, target)
            # Where no file can have tags, one more copy would not have them either.
            if is_same and (
                proving.of_identical(path, target, self._digests) or not can_have_attributes(target)
            ):
                planned.add(folded(target))
                break
        return ""

    def _has_same_bytes(self, path: str, other: str) -> bool:
        is_as_long = system.lstat(other).st_size == blob.stamp_of(path).size
        return is_as_long and self._digests.of(path)[0] == self._digests.of(other)[0] != b""


def _expires(folder_name: str) -> bool:
    return folder_name == QUARANTINE or is_short_lived(folder_name)


def _is_plain_file(path: str) -> bool:
    return os.path.realpath(path) == path and os.path.isfile(path)


def _numbered(folder: str, name: str) -> Iterator[str]:
    yield joined(folder, name)
    stem, suffix = os.path.splitext(name)
    yield from (joined(folder, cut_to_fit(stem, f" ({n}){suffix}")) for n in count(2))


def _fit_for_a_folder(parent: str, name: str, planned: set[str]) -> Iterator[str]:
    for path in _numbered(parent, name):
        is_a_folder = os.path.isdir(path) and not system.is_link(path)
        if is_a_folder or not (os.path.lexists(path) or folded(path) in planned):
            yield path
