"""A plan by folder, since that is how people think of their pictures."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from dedupd.daemon.engine.plan import PlanLine
from dedupd.daemon.planners.folders import SameFolders
from dedupd.daemon.roots.litter import is_not_the_owners
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import listings, relative, steps_of, upwards

_MOST_KEEPER_FOLDERS = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class FolderLine:
    """What a plan takes from one folder, or from a folder and its subfolders."""

    folder: str
    is_tree: bool
    files: int
    size: int
    keeper_folders: tuple[str, ...]  # the one with the most keepers first
    staying: int
    has_subfolders: bool
    replaced: int  # of the files, those whose place a better version takes
    given_up: int  # of the files, those of which no copy stays
    likely: int  # of the files, the videos that are taken for re-encodes without proof
    is_purge: bool  # the files are in the quarantine already, and came from this folder

    def sentence(self, short: Callable[[str], str], is_removed: bool = False) -> str:
        name = short(self.folder) + (" and its subfolders" if self.is_tree else "")
        said = [self._going(), *self._reasons(short)]
        if self.staying:
            others = text.count(self.staying, "other file")
            said.append(f"{others} will stay in the folder.")
        elif is_removed:
            said.append("Nothing else is in the folder, so it will be removed.")
        elif not (self.replaced or self.is_purge):
            but = ", apart from its subfolders" if self.has_subfolders else ""
            said.append(f"The folder will then be empty{but}.")
        return f"{name}: {' '.join(said)}"

    def _going(self) -> str:
        these = f"{text.count(self.files, 'file')} ({text.size(self.size)})"
        if self.is_purge:
            return f"{these} that came from here will be deleted from the quarantine."
        return f"{these} will move to the quarantine."

    def _reasons(self, short: Callable[[str], str]) -> Iterator[str]:
        copies = self.files - self.replaced - self.given_up - self.likely
        kinds = (
            (copies, "has a copy", "have a copy", f" in {self._where(short)}"),
            (self.likely, "is likely a re-encoded video", "are likely re-encoded videos", ""),
            (self.replaced, "is", "are", " replaced by a better or undamaged version"),
            (self.given_up, "has no copy", "have no copy", " that stays"),
        )
        for number, one, several, rest in kinds:
            if number:
                whole = "It" if number == 1 else "They all"
                these = whole if number == self.files else f"{number:,} of them"
                yield f"{these} {one if number == 1 else several}{rest}."

    def _where(self, short: Callable[[str], str]) -> str:
        folders = self.keeper_folders
        if folders in ((), (self.folder,)):
            return "the same folder"
        if len(folders) <= _MOST_KEEPER_FOLDERS:
            return " and ".join(map(short, folders))
        return f"{short(folders[0])} and {len(folders) - 1:,} other folders"


def same_sentence(same: SameFolders, short: Callable[[str], str]) -> str:
    but = f" but for {text.count(same.different, 'file')}" if same.different else ""
    said = f"{short(same.copy)} is the same as {short(same.original)}{but}."
    said += f" They share {text.count(same.files, 'file')} ({text.size(same.size)})"
    if same.inexact:
        copies = "is a copy" if same.inexact == 1 else "are copies"
        said += f", of which {same.inexact:,} {copies} saved at another size or in another way"
    return said + "."


@dataclass(slots=True)
class _Going:
    """The numbers for a FolderLine."""

    counts: Counter[str] = field(default_factory=Counter)
    # The folders of the keepers: of pictures, and of companions.
    keepers: tuple[Counter[str], Counter[str]] = field(
        default_factory=lambda: (Counter(), Counter())
    )

    def add(self, file: PlanLine, is_replaced: bool) -> None:
        counts, is_a_copy = self.counts, not (file.only_copy or file.likely)
        counts["files"] += 1
        counts["size"] += file.size
        counts["purged"] += file.action == "purge"
        counts["given up"] += file.only_copy
        counts["likely"] += file.likely
        counts["leads"] += is_a_copy and not file.companion_of
        if is_a_copy and is_replaced:
            counts["replaced"] += 1
        elif is_a_copy:
            self.keepers[bool(file.companion_of)][os.path.dirname(file.keeper)] += 1

    @classmethod
    def total(cls, parts: Iterable["_Going"]) -> "_Going":
        total = cls()
        for part in parts:
            total.counts.update(part.counts)
            for ours, theirs in zip(total.keepers, part.keepers, strict=True):
                ours.update(theirs)
        return total


def by_folder(files: Iterable[PlanLine], roots: Iterable[str], most: int) -> list[FolderLine]:
    """One line for each folder. If that makes more than `most`, whole trees get a line each."""
    going, added, in_doubt = defaultdict[str, _Going](_Going), set[str](), list[PlanLine]()
    for file in files:
        if file.action == "add":
            added.add(file.path)
        elif file.action in ("move", "purge") and _has_its_keepers_stem(file):
            in_doubt.append(file)
        elif file.action in ("move", "purge"):
            going[os.path.dirname(file.path)].add(file, is_replaced=False)
    for file in in_doubt:
        going[os.path.dirname(file.path)].add(file, is_replaced=file.keeper in added)
    tops, under, children = set(roots), defaultdict(list), defaultdict(set)
    for folder in going:
        for step in upwards(folder):
            under[step].append(folder)
            if step in tops:
                break
            children[os.path.dirname(step)].add(step)
    trees = [(-len(under[top]), top) for top in tops if top in under]
    heapq.heapify(trees)
    lines: list[FolderLine] = []
    while trees:
        _, top = heapq.heappop(trees)
        parts = len(children[top]) + (top in going)
        if parts > 1 and len(lines) + len(trees) + parts > most:
            lines.append(_line(top, True, _Going.total(going[each] for each in under[top])))
            continue
        if top in going:
            lines.append(_line(top, False, going[top]))
        for child in children[top]:
            heapq.heappush(trees, (-len(under[child]), child))
    return sorted(lines, key=lambda line: steps_of(line.folder))


def _has_its_keepers_stem(file: PlanLine) -> bool:
    """A file of another format takes its place under another suffix."""
    return os.path.splitext(file.companion_of or file.path)[0] == os.path.splitext(file.keeper)[0]


def _line(folder: str, is_tree: bool, going: _Going) -> FolderLine:
    counts, keepers = going.counts, going.keepers[not going.counts["leads"]]
    present, has_subfolders = (0, False) if counts["purged"] else _count_files(folder, is_tree)
    return FolderLine(
        folder=folder,
        is_tree=is_tree,
        files=counts["files"],
        size=counts["size"],
        keeper_folders=tuple(sorted(keepers, key=lambda each: (-keepers[each], each))),
        staying=max(0, present - counts["files"]),
        has_subfolders=has_subfolders,
        replaced=counts["replaced"],
        given_up=counts["given up"],
        likely=counts["likely"],
        is_purge=bool(counts["purged"]),
    )


def _count_files(folder: str, is_tree: bool) -> tuple[int, bool]:
    """How many files its owner has in it, and whether it has subfolders that were not counted."""
    present = 0
    for _, items in listings(folder, is_not_the_owners):
        are_folders = [] if isinstance(items, OSError) else [item.is_dir() for item in items]
        present += are_folders.count(False)
        if not is_tree:
            return present, any(are_folders)
    return present, False


def shortener(roots: list[str]) -> Callable[[str], str]:
    """Makes a function that leaves a path's root out. Of several roots, it keeps the name."""
    names = {os.path.basename(root) for root in roots}
    starts = roots if len(roots) == 1 else list(map(os.path.dirname, roots))
    tops = dict(zip(roots, starts, strict=True)) if len(names) == len(roots) else {}

    def short(path: str) -> str:
        root = next((step for step in upwards(path) if step in tops), None)
        return (relative(path, tops[root]) if root else "") or path

    return short
