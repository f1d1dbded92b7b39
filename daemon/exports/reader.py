"""The interface between dedupd and one program's library, backup or export."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import takewhile

from dedupd.daemon.exports.folder_files import FolderFile
from dedupd.daemon.system.paths import as_one_step, as_prefix, folded, slashed
from dedupd.index.formats import RAW_SUFFIXES, VIDEO_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed


class Standing(StrEnum):
    """Why a file is not simply its owner's picture. All but UNSURE are values of `why`."""

    DELETED = "deleted"
    PRIVATE = "private"
    UNSURE = "unsure"  # it may be hidden: it is listed as private, but is never given up as such
    SYSTEM = "system"
    CLOUD = "cloud"
    OTHER = "other"
    UNREADABLE = "unreadable"


# The first that holds counts, so a picture that may be private stays so when it is deleted.
WITHHELD = Standing.PRIVATE, Standing.UNSURE, Standing.DELETED


@dataclass(frozen=True, slots=True)
class Item:
    """What a program says of one file. It may be a file that should be there, and is not."""

    path: str
    # Its real name, in a folder of the source that need not exist. Files that are shown with one
    # stem are related, and a number is added to a stem that is taken.
    shown_at: str = ""
    family: str = ""  # the same for the files that must keep one stem
    facts: tuple[Listed, ...] = ()
    standing: Standing | None = None
    reason: str = ""
    original: str = ""  # of which it is a thumbnail or a preview
    describes: tuple[str, ...] | None = None  # for notes: the pictures whose facts are all it has
    is_absent: bool = False
    may_be_an_edit: bool = False  # for a preview

    @property
    def is_listed(self) -> bool:
        """Whether its program has an entry for it."""
        return bool(self.facts or self.family)


@dataclass(frozen=True, slots=True)
class Export:
    """One library, backup or export."""

    items: Iterable[Item]
    top: str = ""  # the folder in which the program has named all folders, so that none is a label
    read_from: tuple[str, ...] = ()  # if one of these changes, what was read no longer holds


class SourceFiles:
    """All files of the sources. Look up here every path that a database or a JSON file gives."""

    def __init__(self, paths: Iterable[str], scratch: Callable[[], str]) -> None:
        self._paths = sorted(paths)
        self.scratch = scratch  # gives a private folder, which lasts as long as the command

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __contains__(self, path: str) -> bool:
        at = bisect_left(self._paths, path)
        return self._paths[at : at + 1] == [path]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for path in self._paths:
            found[folded(os.path.basename(path))].append(path)
        return found

    def ending_with(self, on_its_computer: str) -> str:
        """The file at a path from a program's list, if only one has that path and volume's name."""
        tail = "/" + folded(on_its_computer).lstrip("/").removeprefix("volumes/")
        found = self._with_tail(tail) if os.path.dirname(tail) != "/" else []
        return found[0] if len(found) == 1 else ""

    def perhaps_at(self, on_its_computer: str) -> list[str]:
        """All that could be that file, on a drive that was renamed or copied."""
        below = re.sub(r"^/?volumes/[^/]+", "", folded(on_its_computer))
        return self._with_tail("/" + "/".join(below.strip("/").split("/")[-2:]))

    def _with_tail(self, tail: str) -> list[str]:
        alike = self.by_name.get(os.path.basename(tail), ())
        return [path for path in alike if folded(slashed(path)).endswith(tail)]

    def starting(self, start: str) -> list[str]:
        at = bisect_left(self._paths, start)
        rest = (self._paths[n] for n in range(at, len(self._paths)))
        return list(takewhile(lambda path: path.startswith(start), rest))

    def under(self, folder: str) -> list[str]:
        return self.starting(as_prefix(folder))


@dataclass(frozen=True, slots=True)
class FolderNotes:
    """For a program whose notes lie among its pictures. They count in the library too."""

    folder_of: Callable[[str], str]  # the folder that the file at a path describes, or nothing
    parse: Callable[[str, bytes], FolderFile]  # it may raise ValueError
    outside: Callable[[str], list[str]] = lambda _: []  # the files elsewhere that describe a folder


@dataclass(frozen=True, slots=True)
class Reader:
    """`read` is called only if `is_a_sign` holds for some files, and is given those."""

    is_a_sign: Callable[[str], bool] = lambda _: False
    read: Callable[[list[str], SourceFiles], Iterable[Export]] = lambda *_: ()
    folder_notes: FolderNotes | None = None


def plain_name(name: object) -> str:
    """A name from a database, as one that leads into no other folder. Empty if there is none."""
    last = re.split(r"[/\\]", name)[-1].replace("\0", "") if isinstance(name, str) else ""
    return as_one_step(last) if last.strip(".") else ""


def as_an_edit(original: str, edit: str) -> str:
    """Where an edit is shown: beside its original, but not with its stem."""
    return f"{os.path.splitext(original)[0]} (edited){os.path.splitext(edit)[1]}"


def stills_first(path: str) -> tuple[bool, bool, str]:
    return suffix_of(path) in VIDEO_SUFFIXES, suffix_of(path) in RAW_SUFFIXES, path
