"""One screen of a list at a time, however many pictures there are."""

import os
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from dedupd.daemon.engine.plan import PlanLine
from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.policy.files import File
from dedupd.daemon.system.paths import is_within, relative, upwards
from dedupd.daemon.web.importing.findings import Entry, Findings, digest_of, id_of
from dedupd.daemon.web.page.pictures.cards import Card, GoneError, thumbnail_card
from dedupd.index import blob

_ON_A_PAGE, _IN_A_MOSAIC = 48, 4
_T = TypeVar("_T")


@dataclass
class Folder:
    """A folder of a source that has new pictures, in it or below it."""

    path: str
    parent: "Folder | None" = None
    folders: list["Folder"] = field(default_factory=list)
    own: list[Entry] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)  # with those below it
    hidden: list[str] = field(default_factory=list)  # the private ones, which its tick leaves alone

    @cached_property
    def as_shown(self) -> str:
        """It changes with the folder's pictures, so that a tick reaches no others."""
        return digest_of(entry.as_shown for entry in self.entries)

    @cached_property
    def size(self) -> int:
        return sum(entry.file.stamp.size for entry in self.entries if entry.file)

    @cached_property
    def best_files(self) -> int:
        """Of pictures that the sources have elsewhere too, but perhaps not as good."""
        return sum(
            any(not is_within(each.path, self.path) for each in entry.lesser_repeats)
            for entry in (self.entries if self.path else ())
        )

    def first_with_a_choice(self) -> "Folder":
        is_a_passage = len(self.folders) == 1 and not self.own
        return self.folders[0].first_with_a_choice() if is_a_passage else self


class Lists:
    """Unless it `shows_private`, it knows of no private file but how many there are."""

    def __init__(
        self, found: Findings, tops: Sequence[str], shows_private: bool, short: Callable[[str], str]
    ) -> None:
        def in_order(entries: Sequence[Entry]) -> list[Entry]:
            shown = (e for e in entries if shows_private or e.why is not MissingReason.PRIVATE)
            return sorted(shown, key=lambda entry: os.path.split(entry.path))

        self._tops, self._shows_private, self._short = tops, shows_private, short
        self.take_lines_of(found)
        tickable = in_order(list(found.tickable.values()))
        self.hidden = len(found.tickable) - len(tickable)
        self._entries = {
            "changes": [entry for entry in tickable if entry.ours],
            "dates": [entry for entry in tickable if entry.has_guessed_date],
            **{f"left-{kind}": in_order(entries) for kind, entries in found.left_out.items()},
        }
        self._all = Folder("")
        self._folders = {id_of(""): self._all}
        self._tickable = {entry.id: entry for entry in tickable}
        self._file_by_folder([entry for entry in tickable if not entry.ours])
        if self.hidden:
            self._note_hidden(found.tickable.keys() - {entry.path for entry in tickable})
        self._files = {id: entry.file for id, entry in self._tickable.items()}
        for entry in (entry for entries in self._entries.values() for entry in entries):
            self._files |= {id_of(f.path, f): f for f in (entry.file, entry.ours) if f}

    def take_lines_of(self, found: Findings) -> None:
        """Its entries are the same as before, as they are after a tick."""
        self.found, self._lines = found, found.lines
        if found.private and not self._shows_private:
            self._lines = [
                line
                for line in found.lines
                if found.private.isdisjoint(
                    (line.path, line.source, line.keeper, line.companion_of)
                )
            ]

    def _note_hidden(self, paths: set[str]) -> None:
        by_path = {folder.path: folder for folder in self._folders.values()}
        for path in (each for each in paths if not self.found.tickable[each].ours):
            for folder in filter(None, map(by_path.get, {"", *upwards(path)})):
                folder.hidden.append(path)

    def _file_by_folder(self, entries: list[Entry]) -> None:
        by_path = {"": self._all}

        def folder_at(path: str) -> Folder:
            if path not in by_path:
                above = os.path.dirname(path)
                parent = folder_at("" if path in self._tops or above == path else above)
                by_path[path] = self._folders[id_of(path)] = Folder(path, parent)
                parent.folders.append(by_path[path])
            return by_path[path]

        for entry in entries:
            own = folder_at(os.path.dirname(entry.path))
            own.own.append(entry)
            folder: Folder | None = own
            while folder:
                folder.entries.append(entry)
                folder = folder.parent

    def counts(self) -> dict[str, int]:
        counts = {name: len(self._entries[name]) for name in ("changes", "dates")}
        return counts | {"new": len(self._all.entries), "files": len(self._lines)}

    def file(self, id: str) -> File:
        if not (file := self._files.get(id)):
            raise GoneError("that picture is not in this import")
        return file

    def named(self, id: str, as_shown: str) -> list[Entry] | None:
        """A picture, or a folder's pictures. None if they are not those that were shown."""
        if folder := self._folders.get(id):
            return folder.entries if folder.as_shown == as_shown else None
        entry = self._tickable.get(id)
        return [entry] if entry and entry.as_shown == as_shown else None

    def page(self, name: str, folder: str, number: int, unticked: Container[str]) -> dict[str, Any]:
        if name == "files":
            lines, place = _page_of(self._lines, number)
            return place | {"lines": [self._line(line) for line in lines]}
        if name != "new":
            entries, place = _page_of(self._entries.get(name, []), number)
            return place | {"items": [self._item(entry, unticked) for entry in entries]}
        top = self._all.first_with_a_choice()
        here = self._folders.get(folder, top)
        shown, place = _page_of([*here.folders, *here.own], number)
        inside = (each.first_with_a_choice() for each in shown if isinstance(each, Folder))
        above = here.parent
        while above and above.first_with_a_choice() is here.first_with_a_choice():
            above = above.parent
        return place | {
            "here": self._folder(here, "", unticked) | {"pictures": []},
            "above": above and {"id": id_of(above.path), "label": self._label(above, "")},
            "folders": [self._folder(each, here.path, unticked) for each in inside],
            "items": [self._item(each, unticked) for each in shown if isinstance(each, Entry)],
        }

    def _label(self, folder: Folder, start: str) -> str:
        if start:
            return relative(folder.path, start)
        return self._short(folder.path) if folder.path else "All sources"

    def _folder(self, folder: Folder, start: str, unticked: Container[str]) -> dict[str, Any]:
        entries = folder.entries
        spread = entries[:: max(1, len(entries) // _IN_A_MOSAIC)][:_IN_A_MOSAIC]
        return {
            "id": id_of(folder.path),
            "as_shown": folder.as_shown,
            "label": self._label(folder, start),
            "count": len(entries),
            "ticked": sum(entry.path not in unticked for entry in entries),
            "hidden": sum(path not in unticked for path in folder.hidden),
            "best_files": folder.best_files,
            "bytes": folder.size,
            "pictures": [self._card(entry.path, entry.file) for entry in spread],
        }

    def _card(self, path: str, file: File | None) -> Card:
        id = id_of(path, file)
        card = thumbnail_card(id, file.fingerprint) if file else {"id": id}
        folder, name = os.path.split(path)
        related = [{"name": os.path.basename(c.path)} for c in (file.companions if file else ())]
        card |= {"path": blob.true_path(path), "name": name, "related": related}
        return card | {"folder": {"path": folder, "label": self._short(folder)}}

    def _item(self, entry: Entry, unticked: Container[str]) -> dict[str, Any]:
        return {
            "file": self._card(entry.path, entry.file),
            "as_shown": entry.as_shown,
            "ticked": entry.path not in unticked,
            "target": entry.target and self._short(entry.target),
            "notes": [note for note in entry.notes if note],
            "warnings": entry.warnings,
            "repeats": len(entry.repeats),
            "lesser_repeats": len(entry.lesser_repeats),
            "ours": entry.ours and self._card(entry.ours.path, entry.ours),
            "replaces": entry.replaces,
            "ours_goes": entry.ours_goes,
        }

    def _line(self, line: PlanLine) -> dict[str, Any]:
        said = {"action": line.action, "path": self._short(line.path), "bytes": line.size}
        return said | {"source": line.source and self._short(line.source), "reason": line.reason}


def _page_of(items: Sequence[_T], number: int) -> tuple[Sequence[_T], dict[str, Any]]:
    pages = max(1, -(-len(items) // _ON_A_PAGE))
    number = min(number, pages)
    start = (number - 1) * _ON_A_PAGE
    return items[start : start + _ON_A_PAGE], {"page": number, "pages": pages}
