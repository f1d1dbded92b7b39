"""Find names in the library for imported files, so that each family stays one, and no more."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from dedupd.daemon.engine import stores
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.folder_notes import listed_for
from dedupd.daemon.engine.losses import are_twins
from dedupd.daemon.engine.plan import Add
from dedupd.daemon.engine.selection import clusters
from dedupd.daemon.policy.discarded import is_short_lived
from dedupd.daemon.policy.files import Companion, File
from dedupd.daemon.roots.companion_names import whole_stems_of
from dedupd.daemon.roots.companions import Families, follows, is_named_for, name_beside, stems_of
from dedupd.daemon.system.attributes import can_have_attributes
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import folded
from dedupd.index import blob, system
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.records import Mark

_LONGEST_NAME, _LONGEST_STEM = 255, 200  # bytes; Windows and macOS allow as many letters
REFUSED_NAME = "the library's disk does not allow its name"
_RENAMED = " (imported)"
_SUFFIXES = {Format.JPEG: ".jpg", Format.HEIF: ".heic", Format.VIDEO: ".mp4"}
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
    _planned: set[str]  # the folded paths of all that the plan writes
    allowed: Callable[[str], str] = str  # gives a name that the library's disk takes
    mixes_folders: bool = False  # so that any file may come to lie beside a video
    # The stems of all that is planned, and of the sidecars, clips and RAW files among that. Each
    # has the folders that such files came from.
    _stems: dict[Key, set[str]] = field(default_factory=dict)
    _following: dict[Key, set[str]] = field(default_factory=dict)
    _folders: set[str] = field(default_factory=set)  # folded, like `_planned`
    _numbers: dict[Key, int] = field(default_factory=dict)  # the last that each name was given

    def add(self, family: list[File], folder: str, reason: str) -> Task[tuple[Targets, list[Add]]]:
        """What an earlier run has copied is not copied again."""
        pictures, owners = {file.path: file for file in family}, _owners(family)
        sources = {path: Companion(path, file.stamp, file.tags) for path, file in pictures.items()}
        sources |= {c.path: c for file in family for c in file.companions if c.path in owners}
        stems = {file.path: self._name_for(file, folder) for file in family}
        if self.allowed is not str or native.has_other_spellings:
            stems = _told_apart(stems)
        key = folder, folded(stems[family[0].path][0])
        # An earlier run may have left it under any number. All others can skip the numbers in use.
        may_be_there = any(Mark.SECOND_COPY in file.marks for file in family)
        start = 2 if may_be_there else self._numbers.get(key, 2)
        for number, targets in _namings(family, _Naming(stems, owners), folder, start):
            self._numbers[key] = max(number, self._numbers.get(key, 2))
            needed = yield from self._not_there(targets, sources)
            if needed is not None and not self._meets_strangers(family, targets, needed):
                break
        needed = needed or []
        for source, path in ((each, targets[each]) for each in needed):
            self._planned.add(folded(path))
            for key in _keys(path, stems_of):
                self._stems.setdefault(key, set()).add(_origin(source, path))
            for key in _keys(path, whole_stems_of) if follows(path) else ():
                self._following.setdefault(key, set()).add(_origin(source, path))
        first, name = targets[family[0].path], os.path.basename(family[0].path)
        if self.allowed(name) != name:
            reason = "; ".join(filter(None, (reason, REFUSED_NAME)))
        return targets, [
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
            if folded(path) in self._planned or folded(path) in self._folders:
                return None
            if not os.path.lexists(path):
                needed.append(source)
                continue
            ours, theirs = sources[source], self.facts.companion(path)
            # Where no file can have tags, one more copy would not have them either.
            lacks_tags = ours.tags - theirs.tags and can_have_attributes(path)
            if lacks_tags or not (yield from are_twins(ours, theirs)):
                return None
        return needed

    def _meets_strangers(self, family: list[File], targets: Targets, needed: list[str]) -> bool:
        """Whether it would seem to own another picture's companions, or that one to own its."""
        new, related = [targets[each] for each in needed], self.facts.families.of
        gives = list(filter(follows, new))
        for source, path in zip(needed, new, strict=True):
            met_from = [self._following.get(key) for key in _keys(path, stems_of)]
            met_from += [self._stems.get(k) for k in _keys(path, whole_stems_of) if follows(path)]
            # Files that lay side by side under these names were told apart, and will be again.
            if any(origins - {_origin(source, path)} for origins in met_from if origins):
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
            # The folder's notes may still describe an earlier picture of that name.
            said = listed_for(targets[file.path], there.folder_files) if file.path in needed else ()
            of_any = listed_for(
                os.path.join(os.path.dirname(targets[file.path]), "?"), there.folder_files
            )
            if any(each not in (*of_any, *file.listed) for each in said):
                return True
        return False

    def folder_for(self, steps: Iterable[str]) -> str:
        """A folder whose files would be skipped, or would not count, gets another name."""
        path = self.top
        for step in (self.allowed(each.lstrip(".") or "dots") for each in steps if each):
            there = os.path.join(path, _cut(step, _LONGEST_STEM) if _is_too_long(step) else step)
            is_taken = folded(there) in self._planned or (
                os.path.lexists(there) and (system.is_link(there) or not os.path.isdir(there))
            )
            would_not_count = is_short_lived(step) or stores.keeps_nothing(there)
            is_unfit = is_taken or would_not_count or self._is_skipped(there, is_folder=True)
            path = there + _RENAMED if is_unfit else there
            self._folders.add(folded(path))
        return path

    def _name_for(self, file: File, folder: str) -> tuple[str, str]:
        """A stem and a suffix, under which the file is indexed and counts as a keeper."""
        stem, suffix = os.path.splitext(
            self.allowed(os.path.basename(file.path).lstrip(".") or "dots")
        )
        path = os.path.join(folder, stem + suffix)
        if self._is_skipped(path, is_folder=False):
            return stem + suffix + _RENAMED, usual_suffix(file.fingerprint.format)
        may_become_it = self.mixes_folders and stores.may_be_artwork(stem + suffix)
        is_artwork = may_become_it or any(stores.as_artwork(each, ()) for each in (file.path, path))
        return stem + _RENAMED if is_artwork else stem, suffix

    def _is_skipped(self, path: str, is_folder: bool) -> bool:
        root, name = self.facts.roots.of(self.top), os.path.basename(path)
        return self.facts.exclusions.skips(root.path if root else self.top, path, name, is_folder)


def _told_apart(names: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """For a disk on which `A.JPG` and `a.jpg` are one name."""
    seen, apart = Counter[str](), {}
    for path, (stem, suffix) in names.items():
        seen[name := folded(stem + suffix)] += 1
        apart[path] = f"{stem} {seen[name]}" if seen[name] > 1 else stem, suffix
    return apart


def usual_suffix(format: Format) -> str:
    return _SUFFIXES.get(format, f".{format.name.lower()}")


def _is_too_long(name: str) -> bool:
    return len(os.fsencode(name)) > _LONGEST_NAME


def cut_to_fit(name: str, ending: str = "") -> str:
    """With the `ending`, which is kept. A name without one keeps its suffix."""
    if not _is_too_long(name + ending):
        return name + ending
    stem, ending = (name, ending) if ending else os.path.splitext(name)
    return _cut(stem, _LONGEST_STEM) + _cut(ending, _LONGEST_NAME - _LONGEST_STEM)


def _cut(name: str, most_bytes: int) -> str:
    while len(os.fsencode(name := name[:most_bytes])) > most_bytes:
        name = name[:-1]
    return name


def _origin(source: str, path: str) -> str:
    """The folder that it comes from, if it keeps its name."""
    return os.path.dirname(source) if os.path.basename(source) == os.path.basename(path) else source


def _keys(path: str, stems: Callable[[str], set[str]]) -> set[Key]:
    folder, name = os.path.split(path)
    return {(folded(folder), stem) for stem in stems(name)}


def _likeness(path: str) -> tuple[str, int, int]:
    """A copy keeps all three, its date to within what FAT can store."""
    found = blob.lstat(path)
    return os.path.basename(path), found.st_size, int(found.st_mtime) // 2


def _owners(family: list[File]) -> dict[str, str]:
    """For each companion, the picture that it is named after, or else the first."""
    pictures, claims = {file.path for file in family}, defaultdict[str, list[str]](list)
    for file in family:
        for path in (each.path for each in file.companions):
            if path not in pictures and stat.S_ISREG(blob.lstat(path).st_mode):
                claims[path].append(file.path)
    return {
        path: min(owners, key=lambda owner: not is_named_for(path, os.path.splitext(owner)[0]))
        for path, owners in claims.items()
    }


@dataclass(frozen=True, slots=True)
class _Naming:
    """Each picture's stem and suffix, and the picture that each companion is named after."""

    names: dict[str, tuple[str, str]]
    owners: dict[str, str]

    def targets(self, folder: str, number: str) -> Targets:
        targets = {}
        for picture, (stem, suffix) in self.names.items():
            if number:
                stem = _cut(stem, _LONGEST_STEM)
            targets[picture] = new = os.path.join(folder, stem + number + suffix)
            own = (path for path, owner in self.owners.items() if owner == picture)
            targets |= {path: name_beside(path, picture, new) for path in own}
        return targets


def _namings(
    family: list[File], naming: _Naming, folder: str, start: int
) -> Iterator[tuple[int, Targets]]:
    """As they are called, and then numbered. A family that numbers would break gets a folder."""
    plain = naming.targets(folder, "")
    sidecars = (plain[file.path] + ".xmp" for file in family if file.listed or file.companions)
    if not any(_is_too_long(os.path.basename(path)) for path in (*plain.values(), *sidecars)):
        yield 1, plain
    for number in count(start):
        targets = naming.targets(folder, f" ({number})")
        stems = {path: stems_of(os.path.basename(new)) for path, new in targets.items()}
        pairs = ((f.path, c.path) for f in family for c in f.companions if c.path in targets)
        holds_together = len(set(targets.values())) == len(targets) and all(
            stems[a] & stems[b] for a, b in pairs
        )
        if holds_together:
            yield number, targets
        # Takeout ties long names by their beginnings, which a number at the end leaves as they are.
        if not holds_together or any(stems[p] & stems_of(os.path.basename(p)) for p in stems):
            yield number, naming.targets(os.path.splitext(targets[family[0].path])[0], "")
