"""Choose which of a drive's files to copy, and what the library's own files are to gain."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.plan import Add
from dedupd.daemon.engine.selection import KeeperSelector, Selection, clusters
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.findings import Missing
from dedupd.daemon.planners.drives.source_cache import repeats_for
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.policy import names
from dedupd.daemon.policy.discarded import is_short_lived
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.folder_dates import date_in
from dedupd.index.errors import StoreError
from dedupd.index.jobs import RunAll
from dedupd.index.records import Mark


@dataclass(slots=True)
class ImportSelection:
    """The best file of each picture, with what its repeats on the drive add to it."""

    new: list[File] = field(default_factory=list)
    # By the new file's path on the drive. They are planned as if it stayed there.
    with_new: dict[str, list[Add]] = field(default_factory=lambda: defaultdict(list))
    for_library: list[Add] = field(default_factory=list)
    repeats: int = 0
    repeats_of: dict[str, list[File]] = field(default_factory=lambda: defaultdict(list))
    undated: int = 0  # the new pictures that are filed by the file's own date
    trusted: dict[str, str] = field(default_factory=dict)  # likely re-encodes, and their originals
    failed: dict[str, Exception] = field(default_factory=dict)  # those that cannot be planned for


@dataclass(frozen=True, slots=True)
class RepeatFinder:
    """Chooses as `clean --merge` would, if the drive were the worst place in the library."""

    drive: Drive
    context: Context
    rules: Rules
    merging: MergeOptions
    changes_library: bool

    def among(self, wanted: list[Missing], run_all: RunAll, progress: Progress) -> ImportSelection:
        by_digest, neighbours = self._related(wanted, progress)
        chosen, sets = ImportSelection(), list[list[File]]()
        for cluster in clusters(neighbours):
            files = [file for digest in cluster for file in by_digest[digest].values()]
            sets.append(files) if len(files) > 1 else chosen.new.extend(files)

        def selector() -> KeeperSelector:
            return KeeperSelector(
                self.context, self.rules, neighbours, self.merging, _is_from_the_drive
            )

        for done, selection in enumerate(run_all(selector().select(each) for each in sets), 1):
            progress("comparing", done, len(sets))
            if isinstance(selection, StoreError):
                raise selection
            if isinstance(selection, Exception):
                chosen.failed |= {f.path: selection for f in sets[done - 1] if _is_on_the_drive(f)}
            else:
                _take(selection, chosen)
        chosen.new.sort(key=lambda file: os.path.split(file.path))
        return chosen

    def _related(
        self, wanted: list[Missing], progress: Progress
    ) -> tuple[dict[bytes, dict[str, File]], dict[bytes, set[bytes]]]:
        """The files with each digest, and the digests that may be of the same picture."""
        by_digest: dict[bytes, dict[str, File]] = defaultdict(dict)
        neighbours: dict[bytes, set[bytes]] = defaultdict(set)

        def link(a: bytes, b: bytes) -> None:
            neighbours[a].update({b} - {a})
            neighbours[b].update({a} - {b})

        files = [(each, self._ranked(each.file, each)) for each in wanted if each.file]
        with repeats_for(self.context) as repeats:
            for done, (missing, file) in enumerate(files, 1):
                progress("looking for repeats", done, len(files))
                digest = file.fingerprint.digest
                by_digest[digest][file.path] = file
                link(digest, digest)
                if digest not in repeats.sides:
                    for other in repeats.near(file.fingerprint):
                        link(digest, other.fingerprint.digest)
                    repeats.add(file.side)
                if self.changes_library and (keeper := missing.keeper):
                    by_digest[keeper.fingerprint.digest][keeper.path] = keeper
                    link(digest, keeper.fingerprint.digest)
        return by_digest, neighbours

    def _ranked(self, file: File, missing: Missing) -> File:
        """Of repeats, one in the trash or in a backup is the last to be taken.

        Of the rest, one whose folders give neither a date nor a label comes after the others.
        """
        steps = self.drive.steps_to(os.path.dirname(file.path))
        hints = names.is_untidy, names.is_passing, is_short_lived, lambda s: s.startswith(".")
        untidy = 2 * sum(any(hint(step) for hint in hints) for step in steps)
        untidy += not (file.place.folder_labels or date_in(steps))
        place = replace(file.place, root=self.drive.turn_of(file.path), untidy=untidy)
        return replace(file, place=place, marks=Mark.SECOND_COPY if missing.keeper else Mark(0))


def _is_on_the_drive(file: File) -> bool:
    return file.place.is_source


def _is_from_the_drive(file: File) -> bool:
    """Or is to be copied from there, into the place of a poorer file."""
    return _is_on_the_drive(file) or bool(file.source)


def _take(selection: Selection, chosen: ImportSelection) -> None:
    on_the_drive = {file.path: file for file in selection.order if _is_on_the_drive(file)}
    for path, file in on_the_drive.items():
        if not (decision := selection.decisions.get(path)) or decision.objections:
            chosen.new.append(file)
            continue
        chosen.repeats_of[decision.keeper.path].append(file)
        if decision.comparison.likely:
            chosen.trusted[path] = decision.keeper.path
        else:
            chosen.repeats += _is_on_the_drive(decision.keeper)
    for step in selection.additions:
        is_for_new = step.companion_of in on_the_drive
        (chosen.with_new[step.companion_of] if is_for_new else chosen.for_library).append(step)
