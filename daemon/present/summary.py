"""A plan by folder, since that is how people think of their pictures."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dedupd.daemon.gate.plan import Touched
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.roots.litter import is_litter_file, is_litter_folder
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import below, relative

_MOST_KEEPER_FOLDERS = 2
_NOT_THE_USERS = (QUARANTINE, "@eaDir")


@dataclass(frozen=True, slots=True)
class FolderLine:
    """What a plan takes from one folder, or from a whole tree."""

    folder: str
    is_tree: bool
    files: int
    size: int
    keeper_folders: tuple[str, ...]  # the one with the most keepers first
    staying: int
    has_subfolders: bool
    replaced: int  # of the files, those whose place a better version takes
    replaced_size: int

    def sentence(self, short: Callable[[str], str]) -> str:
        name = short(self.folder) + (" and its subfolders" if self.is_tree else "")
        copies, said = self.files - self.replaced, []
        if copies:
            said.append(self._these(copies, self.size - self.replaced_size, self._where(short)))
        if self.replaced:
            better = "replaced by " + (
                "a better version" if self.replaced == 1 else "better versions"
            )
            more = f"{self.replaced:,} more {'is' if self.replaced == 1 else 'are'} {better}"
            said.append(more if copies else self._these(self.replaced, self.size, better))
        if self.staying:
            said.append(f"{self.staying:,} {'stays' if self.staying == 1 else 'stay'}")
        elif not self.replaced:
            said.append(
                "only its subfolders stay" if self.has_subfolders else "it will be left empty"
            )
        return f"{name}: {'; '.join(said)}"

    def _these(self, number: int, size: int, what: str) -> str:
        if number < (total := self.files + self.staying):
            these = f"{number:,} of {text.count(total, 'file')}"
        else:
            these = f"all {number:,} files" if number > 1 else "its one file"
        return f"{these}, {text.size(size)}, {'is' if number == 1 else 'are'} {what}"

    def _where(self, short: Callable[[str], str]) -> str:
        folders = self.keeper_folders
        if folders == (self.folder,):
            return "in this folder twice"
        if len(folders) <= _MOST_KEEPER_FOLDERS:
            return "in " + " and ".join(map(short, folders))
        return f"in {short(folders[0])} and {len(folders) - 1:,} other folders"


def by_folder(files: Iterable[Touched], roots: Iterable[str], most: int) -> list[FolderLine]:
    """A line a folder. Where that makes more than `most`, whole trees get a line each."""
    going: dict[str, list[Touched]] = defaultdict(list)
    added = set()
    for file in files:
        if file.action == "move":
            going[os.path.dirname(file.path)].append(file)
        elif file.action == "add":
            added.add(file.path)
    tops, under, children = set(roots), defaultdict(list), defaultdict(set)
    for folder in going:
        for step in below(folder, "/"):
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
            lines.append(
                _line(top, True, [file for each in under[top] for file in going[each]], added)
            )
            continue
        if top in going:
            lines.append(_line(top, False, going[top], added))
        for child in children[top]:
            heapq.heappush(trees, (-len(under[child]), child))
    return sorted(lines, key=lambda line: line.folder.split("/"))


def _is_replaced(file: Touched, added: set[str]) -> bool:
    """A file of another format takes its place under another suffix."""
    if file.keeper not in added:
        return False
    return os.path.splitext(file.companion_of or file.path)[0] == os.path.splitext(file.keeper)[0]


def _line(folder: str, is_tree: bool, files: list[Touched], added: set[str]) -> FolderLine:
    present, has_subfolders = 0, False
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if not (name in _NOT_THE_USERS or is_litter_folder(name))
        ]
        present += sum(not is_litter_file(os.path.join(parent, name)) for name in names)
        if not is_tree:
            has_subfolders = bool(folders)
            break
    replaced = {file.path: file.size for file in files if _is_replaced(file, added)}
    copies = (file for file in files if not file.companion_of and file.path not in replaced)
    keepers = Counter(os.path.dirname(file.keeper) for file in copies)
    most_first = tuple(sorted(keepers, key=lambda each: (-keepers[each], each)))
    size, staying = sum(file.size for file in files), max(0, present - len(files))
    figures = len(files), size, most_first, staying, has_subfolders
    return FolderLine(folder, is_tree, *figures, len(replaced), sum(replaced.values()))


def shortener(roots: list[str]) -> Callable[[str], str]:
    """Gives a path from its root; from the root's name too, if there are several that differ."""
    names = {os.path.basename(root) for root in roots}
    starts = roots if len(roots) == 1 else list(map(os.path.dirname, roots))
    tops = dict(zip(roots, starts, strict=True)) if len(names) == len(roots) else {}

    def short(path: str) -> str:
        root = next((step for step in below(path, "/") if step in tops), None)
        return (relative(path, tops[root]) if root else "") or path

    return short
