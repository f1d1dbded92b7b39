"""Find names in the library for imported files, so that each family stays one, and no more."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from dedupd.daemon.gate.plan import Add
from dedupd.daemon.judge.losses import are_twins
from dedupd.daemon.library.facts import Facts
from dedupd.daemon.planners.choosing import clusters
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Companion, File
from dedupd.daemon.roots.companion_names import whole_stems_of
from dedupd.daemon.roots.companions import Families, follows, is_named_for, name_beside, stems_of
from dedupd.index.jobs import Task
from dedupd.index.records import Mark

_LONGEST_STEM = 200
Key = tuple[str, str]  # a folder and a stem
Targets = dict[str, str]  # the new path of each file of a family


def families_among(files: list[File], families: Families) -> list[list[File]]:
    """Pictures that share a stem or a companion, as a photo and its edit do."""
    by_path, ties = {file.path: file for file in files}, defaultdict[str, set[str]](set)
    for path, file in by_path.items():
        for other in (path, *families.of(path).others, *(c.path for c in file.companions)):
            ties[path].add(other)
            ties[other].add(path)
    in_order = (sorted(each & by_path.keys(), key=_original_first) for each in clusters(ties))
    return [[by_path[path] for path in paths] for paths in in_order]


def _original_first(path: str) -> tuple[bool, int, str]:
    return follows(path), len(os.path.splitext(path)[0]), path


@dataclass(slots=True)
class Filing:
    """Remembers the names that it has given out."""

    facts: Facts
    top: str
    _planned: set[str] = field(default_factory=set)  # folded paths
    _stems: set[Key] = field(default_factory=set)  # of all that is planned
    _following: set[Key] = field(default_factory=set)  # of the sidecars, clips and RAWs among that

    def add(self, family: list[File], folder: str, reason: str) -> Task[list[Add]]:
        """`folder` is from the top. What an earlier run has copied is not copied again."""
        pictures, owners = {file.path: file for file in family}, _owners(family)
        sources = {path: Companion(path, file.stamp, file.tags) for path, file in pictures.items()}
        sources |= {c.path: c for file in family for c in file.companions if c.path in owners}
        for targets in _namings(family, owners, self._visible(folder.split("/"))):
            needed = yield from self._not_there(targets, sources)
            if needed is not None and not self._meets_strangers(family, targets, needed):
                break
        needed = needed or []
        for path in (targets[each] for each in needed):
            self._planned.add(names.folded(path))
            self._stems |= _keys(path, stems_of)
            if follows(path):
                self._following |= _keys(path, whole_stems_of)
        first = targets[family[0].path]
        return [
            Add(
                targets[path],
                sources[path].stamp.size,
                path,
                fingerprint=pictures[path].fingerprint if path in pictures else None,
                reason=reason if path in pictures else "",
                companion_of=targets[owners[path]] if path in owners else "",
                family=first,
                marks=pictures[path].marks & Mark.SECOND_COPY if path in pictures else Mark(0),
            )
            for path in needed
        ]

    def _not_there(self, targets: Targets, sources: dict[str, Companion]) -> Task[list[str] | None]:
        """None if a name is another file's."""
        needed = []
        for source, path in targets.items():
            if names.folded(path) in self._planned:
                return None
            if not os.path.lexists(path):
                needed.append(source)
            elif not (yield from are_twins(sources[source], self.facts.companion(path))):
                return None
        return needed

    def _meets_strangers(self, family: list[File], targets: Targets, needed: list[str]) -> bool:
        """Whether it would seem to own another picture's companions, or that one to own its."""
        new, related = [targets[each] for each in needed], self.facts.families.of
        gives = list(filter(follows, new))
        if any(_keys(path, stems_of) & self._following for path in new):
            return True
        if any(_keys(path, whole_stems_of) & self._stems for path in gives):
            return True
        at_home = [related(file.path) for file in family]
        kin = {_likeness(path) for each in at_home for path in (*each.others, *each.companions)}
        for file in family:
            there = related(targets[file.path])
            met = (there.companions if file.path in needed else ()) + (
                there.others if gives else ()
            )
            if any(path not in targets.values() and _likeness(path) not in kin for path in met):
                return True
        return False

    def _visible(self, folders: Iterable[str]) -> str:
        """What came out of a hidden folder or a bundle gets a name that a scan does not skip."""
        root, path = self.facts.roots.of(self.top), self.top
        skips, top = self.facts.exclusions.skips, root.path if root else self.top
        for step in (each.lstrip(".") or "dots" for each in folders if each):
            is_skipped = skips(top, os.path.join(path, step), step, True)
            is_taken = os.path.lexists(there := os.path.join(path, step)) and not os.path.isdir(
                there
            )
            path = f"{there} (imported)" if is_skipped or is_taken else there
        return path


def _keys(path: str, stems: Callable[[str], set[str]]) -> set[Key]:
    folder, name = os.path.split(path)
    return {(names.folded(folder), stem) for stem in stems(name)}


def _likeness(path: str) -> tuple[str, int, int]:
    """A copy keeps all three, its date to within what FAT can store."""
    found = os.lstat(path)
    return os.path.basename(path), found.st_size, int(found.st_mtime) // 2


def _owners(family: list[File]) -> dict[str, str]:
    """For each companion, the picture that it is named after, or else the first."""
    pictures, claims = {file.path for file in family}, defaultdict[str, list[str]](list)
    for file in family:
        for path in (each.path for each in file.companions):
            if path not in pictures and os.path.isfile(path) and not os.path.islink(path):
                claims[path].append(file.path)
    return {
        path: min(owners, key=lambda owner: not is_named_for(path, os.path.splitext(owner)[0]))
        for path, owners in claims.items()
    }


def _namings(family: list[File], owners: dict[str, str], folder: str) -> Iterator[Targets]:
    """As they are called, and then numbered. A family that numbers would break gets a folder."""
    yield _named(family, owners, folder, "")
    for number in (f" ({each})" for each in count(2)):
        targets = _named(family, owners, folder, number)
        stems = {path: stems_of(os.path.basename(new)) for path, new in targets.items()}
        pairs = ((f.path, c.path) for f in family for c in f.companions if c.path in targets)
        holds_together = len(set(targets.values())) == len(targets) and all(
            stems[a] & stems[b] for a, b in pairs
        )
        if holds_together:
            yield targets
        # Takeout ties long names by their beginnings, which a number at the end leaves as they are.
        if not holds_together or any(stems[p] & stems_of(os.path.basename(p)) for p in stems):
            yield _named(family, owners, os.path.splitext(targets[family[0].path])[0], "")


def _named(family: list[File], owners: dict[str, str], folder: str, number: str) -> Targets:
    targets = {}
    for file in family:
        stem, suffix = os.path.splitext(os.path.basename(file.path).lstrip(".") or "dots")
        if number:
            stem = os.fsdecode(os.fsencode(stem)[:_LONGEST_STEM])
        targets[file.path] = new = os.path.join(folder, stem + number + suffix)
        own = (path for path, owner in owners.items() if owner == file.path)
        targets |= {path: name_beside(path, file.path, new) for path in own}
    return targets
