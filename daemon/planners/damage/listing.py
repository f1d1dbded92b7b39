"""List the files that are known to be damaged, each with its good copy if there is one."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from dedupd.daemon.engine.context import Context
from dedupd.daemon.planners.damage.suspects import relatives, verdict_against
from dedupd.daemon.policy.ranks import is_same_shot
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.paths import folded, is_within_any
from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.damage.health import (
    Fault,
    Health,
    is_damaged,
    keeps_size_and_date,
    may_be_damaged_pair,
)
from dedupd.index.damage.verdicts import Verdict
from dedupd.index.jobs import Task
from dedupd.index.records import Entry, Fingerprint, Stamp
from dedupd.index.storage.catalog import Catalog

_ALL_FILES = 1 << 30
_DATE_SLACK_NS = 2 * 10**9  # FAT rounds dates to two seconds


class Found(Enum):
    """How a good copy was found."""

    NOWHERE = ""
    BY_CONTENT = "by content"
    BY_PART = "by part"  # it has all that is left, but so might another picture
    NEARLY = "nearly"  # damage does not explain all that they differ in, so it is no good copy
    IN_QUARANTINE = "in the quarantine"
    BY_DIGEST = "by digest"  # of a file that the disk can no longer read
    BY_NAME = "by name"  # or by size and date, which proves nothing


@dataclass(frozen=True, slots=True)
class DamagedFile:
    """One file, what is wrong with it, and where its good copy is."""

    path: str
    fault: Fault
    good_copy: str = ""
    found: Found = Found.NOWHERE
    twin: str = ""  # a file that is nearly the same, and is not proven to be its good copy
    doubt: str = ""

    @property
    def why(self) -> str:
        if self.found is Found.NEARLY:
            return f"{self.fault}; {self.twin} is nearly the same file, but {self.doubt}"
        if self.twin:
            return f"it differs from {self.twin} in only a few bytes, so one may be damaged"
        if self.found is Found.BY_PART:
            return f"{self.fault}, and what is left does not prove which picture it was"
        if self.found is Found.BY_NAME:
            return f"{self.fault}, so its good copy is only a guess from its name, size and date"
        return str(self.fault)

    @property
    def can_heal(self) -> bool:
        return self.found in (Found.BY_CONTENT, Found.BY_PART)

    def as_json(self) -> dict[str, str | None]:
        return {"file": self.path, "why": self.why, "good_copy": self.good_copy or None}


def known_damage(catalog: Catalog, roots: Roots) -> Iterator[tuple[Entry, Fault]]:
    return (each for each in _all_damage(catalog) if roots.takes_part(each[0].path))


def _all_damage(catalog: Catalog) -> Iterator[tuple[Entry, Fault]]:
    """From the index alone, so that it wakes no disk."""
    own_faults = catalog.damage.file_faults()
    for path, fault in own_faults.items():
        if entry := catalog.entry(path):
            yield entry, fault
    for picture in catalog.damage.pictures():
        if (fingerprint := catalog.picture(picture)) and not Health.of(fingerprint).is_accepted:
            fault = Health.of(fingerprint).fault or Fault.DECODER_ERROR
            entries = catalog.files_of(picture, _ALL_FILES)
            yield from ((entry, fault) for entry in entries if entry.path not in own_faults)


def damaged_count(catalog: Catalog, roots: Roots) -> int:
    return catalog.store.cached_count(
        "damaged files", lambda: sum(1 for _ in known_damage(catalog, roots))
    )


def damaged_files(
    context: Context, held_table: HeldTable, folders: tuple[str, ...] = ()
) -> Task[list[DamagedFile]]:
    """In the order of their paths. It reads each of them, and the files that may be its copy."""
    catalog, roots = context.catalog, context.roots
    known = [
        (entry, fault)
        for entry, fault in known_damage(catalog, roots)
        if (not folders or is_within_any(entry.path, folders))
        and (not roots.is_online(entry.path) or _is_still_there(entry))
    ]
    if not known:
        return []
    held, listed = _HeldContents(held_table), []
    namesakes = _namesakes(catalog, [e for e, fault in known if _has_no_clue(catalog, e, fault)])
    for entry, fault in sorted(known, key=lambda each: each[0].path):
        file, fingerprint = DamagedFile(entry.path, fault), catalog.picture(entry.picture)
        if fault is Fault.READ_ERROR:
            whole = {e.path for e in catalog.files_of(entry.picture)} - {e.path for e, _ in known}
            file = _with_copy(file, min(whole, default=""), Found.BY_DIGEST)
        elif fingerprint and fault is not Fault.ZEROS and roots.is_online(entry.path):
            file = yield from _with_proven_copy(file, fingerprint, context, held)
        if not file.good_copy and _has_no_clue(catalog, entry, fault):
            file = _with_copy(file, _best_guess(entry, fault, namesakes), Found.BY_NAME)
        listed.append(file)
    return listed


def _is_still_there(entry: Entry) -> bool:
    """It may have been deleted or replaced since it was indexed."""
    try:
        return keeps_size_and_date(entry.stamp, Stamp.of(system.lstat(entry.path)))
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)


def _with_copy(file: DamagedFile, path: str, found: Found) -> DamagedFile:
    return replace(file, good_copy=path, found=found) if path else file


def _has_no_clue(catalog: Catalog, entry: Entry, fault: Fault) -> bool:
    """Whether too little of it is left to find its good copy by."""
    if fault is Fault.CUT_SHORT and (fingerprint := catalog.picture(entry.picture)):
        return not Health.of(fingerprint).coded_start
    return fault in (Fault.EMPTY, Fault.ZEROS)


def _with_proven_copy(
    file: DamagedFile, fingerprint: Fingerprint, context: Context, held: "_HeldContents"
) -> Task[DamagedFile]:
    in_library = list(relatives(context.catalog, context.roots, fingerprint))
    others = [*in_library, *held.like(fingerprint)]

    def same_shot(verdict: Verdict, good: Side) -> str:
        """A file of that content that is known to show the damaged one's picture."""
        paths, catalog, content = [good.path], context.catalog, good.fingerprint
        if good in in_library:
            same = catalog.files_of(catalog.picture_with(content.digest, content.size))
            paths += (entry.path for entry in same if context.roots.is_online(entry.path))
        return next((p for p in paths if is_same_shot(file.path, p, verdict.as_comparison())), "")

    found = yield from verdict_against(
        context.catalog, Side(file.path, fingerprint), others, lambda *pair: bool(same_shot(*pair))
    )
    if not found:
        return file
    verdict, path = found
    if verdict.fault is Fault.TWIN:
        return replace(file, twin=path)
    if verdict.doubt:
        return replace(file, twin=path, doubt=verdict.doubt, found=Found.NEARLY)
    if all(side.path != path for side in in_library):
        return _with_copy(file, path, Found.IN_QUARANTINE)
    if proven := same_shot(verdict, next(side for side in in_library if side.path == path)):
        return _with_copy(file, proven, Found.BY_CONTENT)
    return _with_copy(file, path, Found.BY_PART)


class _HeldContents:
    """The files in the quarantine, by their size and by how they begin."""

    def __init__(self, held_table: HeldTable) -> None:
        self._by_sign: dict[int, list[Side]] = defaultdict(list)
        self._by_digest: dict[bytes, str] = {}
        for held in held_table:
            self._by_digest |= {part.digest: part.held for part in held.parts}
            if not is_damaged(held.fingerprint):
                for sign in _signs(held.fingerprint):
                    self._by_sign[sign].append(Side(held.lead.held, held.fingerprint))

    def like(self, damaged: Fingerprint) -> list[Side]:
        alike = {side.path: side for sign in _signs(damaged) for side in self._by_sign[sign]}
        found = [side for side in alike.values() if may_be_damaged_pair(damaged, side.fingerprint)]
        # A clip or a RAW that was held with its still has no fingerprint of its own.
        if path := self._by_digest.get(earlier := Health.of(damaged).earlier):
            found.insert(0, Side(path, Health().given_to(replace(damaged, digest=earlier))))
        return found


def _signs(fingerprint: Fingerprint) -> set[int]:
    health = Health.of(fingerprint)
    return {fingerprint.size, health.start, health.coded_start} - {0}


def _namesakes(catalog: Catalog, damaged: list[Entry]) -> dict[object, list[Entry]]:
    """The whole files that have the name or the size of one of these."""
    found: dict[object, list[Entry]] = {clue: [] for entry in damaged for clue in _clues(entry)}
    for entry in catalog.all_entries() if damaged else ():
        for clue in _clues(entry) & found.keys():
            if (fingerprint := catalog.picture(entry.picture)) and not is_damaged(fingerprint):
                found[clue].append(entry)
    return found


def _best_guess(damaged: Entry, fault: Fault, namesakes: dict[object, list[Entry]]) -> str:
    """A file of zeros has kept its size, and any other has lost some of it."""
    ranked, size = [], damaged.stamp.size
    for entry in (entry for clue in _clues(damaged) for entry in namesakes[clue]):
        fits = entry.stamp.size == size if fault is Fault.ZEROS else entry.stamp.size > size
        has_name = _name(entry) == _name(damaged)
        has_date = abs(entry.stamp.mtime_ns - damaged.stamp.mtime_ns) <= _DATE_SLACK_NS
        if fits and (has_name or has_date):
            ranked.append((not has_name, not has_date, entry.path))
    return min(ranked)[-1] if ranked else ""


def _name(entry: Entry) -> str:
    return folded(os.path.basename(entry.path))


def _clues(entry: Entry) -> set[object]:
    """A date alone is none, since a copy can give thousands of files the same one."""
    return {_name(entry), entry.stamp.size}
