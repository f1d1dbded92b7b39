"""Whole folders: those that are the same as another, and those that a plan leaves empty."""

import filecmp
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.plan import Leaving, Plan
from dedupd.daemon.roots.litter import is_not_the_owners
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import (
    is_within,
    is_within_any,
    joined,
    relative,
    upwards,
    walk,
)
from dedupd.index import system
from dedupd.index.comparison import Kind
from dedupd.index.errors import DedupdError

# How many files may differ, for each file that two folders share, if they are to be called the
# same. Folders above several such pairs must be closer, or else the pairs say more.
_MOST_DIFFERENT, _MOST_DIFFERENT_ABOVE = 0.75, 0.1
_MOST_TRIES = 20  # pairs of folders that are compared, for each that is asked for


@dataclass(frozen=True, slots=True)
class SameFolders:
    """Two folders that, with their subfolders, have the same files or nearly so."""

    copy: str
    original: str
    files: int  # of the copy's, those that the original has too
    size: int  # of those, in bytes
    inexact: int  # the shared files that show the same picture with other bytes
    different: int  # the files that only one of the two has


def same_folders(
    decisions: Iterable[Decision], roots: Collection[str], most: int
) -> list[SameFolders]:
    """Largest first. The folders are listed on disk, so a document that differs counts too."""
    matches = _Matches(decisions, roots)
    found: list[SameFolders] = []
    # Of two pairs with the same files, the inner one comes first and stands for both.
    ranked = sorted(matches.sizes, key=lambda p: (-matches.sizes[p], -len(p[0]), p))
    listed = ((p, q) for p, q in ranked if not any(_overlap(p, q, each) for each in found))
    for _, (copy, original) in zip(range(_MOST_TRIES * most), listed, strict=False):
        same = matches.compare(copy, original)
        share = _MOST_DIFFERENT if (copy, original) in matches.innermost else _MOST_DIFFERENT_ABOVE
        if same.files > 1 and same.different <= share * same.files:
            found.append(same)
        if len(found) == most:
            break
    return found


def _overlap(copy: str, original: str, other: SameFolders) -> bool:
    is_inside = is_within(copy, other.copy) and is_within(original, other.original)
    return is_inside or (is_within(other.copy, copy) and is_within(other.original, original))


class _Matches:
    """Which files stand for which, and the pairs of folders that they lie in.

    It has only a hash of each path, since there may be a million. No file moves on its word.
    """

    def __init__(self, decisions: Iterable[Decision], roots: Collection[str]) -> None:
        self._keeper_of: dict[int, int] = {}
        self._inexact: set[int] = set()
        self.innermost = Counter[tuple[str, str]]()
        for each in filter(_is_redundant, decisions):
            file, keeper = each.file, each.keeper.side.path
            for ours, theirs in ((file.path, keeper), *each.twins.items()):
                self._keeper_of[hash(ours)] = hash(theirs)
            if each.comparison.kind is not Kind.EXACT:
                self._inexact.add(hash(file.path))
            self.innermost[os.path.dirname(file.path), os.path.dirname(keeper)] += file.size
        self.sizes = Counter[tuple[str, str]]()
        for (copy, original), size in self.innermost.items():
            for pair in _pairs_from(copy, original, roots):
                self.sizes[pair] += size

    def _kept_as(self, path: str) -> int:
        """A file may have been matched with one that stays although it is an exact copy itself."""
        first = self._keeper_of.get(own := hash(path), own)
        return self._keeper_of.get(first, first)

    def compare(self, copy: str, original: str) -> SameFolders:
        is_shared = dict.fromkeys((self._kept_as(each.path) for each in _files_in(original)), False)
        files = size = inexact = 0
        only_ours, equal = set[int](), set[int]()  # by their paths below the two folders
        for item in _files_in(copy):
            name = relative(item.path, copy)
            if (kept := self._kept_as(item.path)) in is_shared:
                is_shared[kept], inexact = True, inexact + (hash(item.path) in self._inexact)
            elif _are_equal(item.path, joined(original, name)):
                equal.add(hash(name))
            else:
                only_ours.add(hash(name))
                continue
            with suppress(OSError):
                files, size = files + 1, size + item.stat(follow_symlinks=False).st_size
        different = len(only_ours)
        for path in (item.path for item in _files_in(original)):
            if is_shared.get(self._kept_as(path)):
                inexact += hash(path) in self._inexact
            else:
                name_hash = hash(relative(path, original))
                different += name_hash not in equal and name_hash not in only_ours
        return SameFolders(copy, original, files, size, inexact, different)


def _is_redundant(decision: Decision) -> bool:
    if decision.comparison.kind is Kind.EXACT:
        return True
    is_proven = decision.comparison.kind is not Kind.SIMILAR
    return is_proven and not (decision.objections or decision.is_merged or decision.keeper.source)


def _pairs_from(copy: str, original: str, roots: Collection[str]) -> Iterator[tuple[str, str]]:
    """The two folders, and the two above them for as long as the names are the same."""
    while not (is_within(copy, original) or is_within(original, copy)):
        yield copy, original
        if os.path.basename(copy) != os.path.basename(original) or {copy, original} & {*roots}:
            return
        copy, original = os.path.dirname(copy), os.path.dirname(original)


def _files_in(folder: str) -> Iterator[system.Entry]:
    return (
        each for each in walk(folder, is_not_the_owners) if not each.is_dir(follow_symlinks=False)
    )


def _are_equal(first: str, second: str) -> bool:
    with suppress(OSError):
        return filecmp.cmp(first, second, shallow=False)
    return False


def emptied_by(plan: Plan, roots: Collection[str], spared: Iterable[str]) -> tuple[str, ...]:
    """The folders in which the plan leaves nothing but litter, the innermost first.

    A folder that is empty already has no file in the plan, so it stays, and so do those above it.
    """
    fixed, going, emptied = {*roots, *spared, *Mounts().types}, Leaving(plan), []
    folders = {step for each in going.folders for step in upwards(each)}
    for folder in sorted(folders - fixed - going.gaining, reverse=True):
        with suppress(OSError, DedupdError):
            if is_within_any(folder, roots) and (
                proving.of_leftovers(folder, going, going.if_whole) is not None
            ):
                going.emptied.add(folder)
                emptied.append(folder)
    return tuple(emptied)
