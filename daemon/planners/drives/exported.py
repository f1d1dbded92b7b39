"""Have the readers go through a source, and show its exports' files under their real names."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count

from dedupd.daemon.exports import known
from dedupd.daemon.exports.folder_files import names_in
from dedupd.daemon.exports.reader import WITHHELD, Item, SourceFiles, Standing
from dedupd.daemon.exports.readers import all_readers
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.planners.drives.systems import is_always_the_owners
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.sources.mounted import Mounted, is_named_like_an_archive
from dedupd.daemon.sources.parts import must_be_unpacked
from dedupd.daemon.system.paths import folded, is_within_any
from dedupd.index import blob
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.model.note_limits import MOST_FACTS_OF_A_PICTURE
from dedupd.index.records import Stamp

_TOO_MANY = Listed(uncarried=(f"more than the limit of {MOST_FACTS_OF_A_PICTURE:,} facts", ""))
_DOUBTFUL_DATE = "it has a date that was not carried over, since it looks like an unset clock's"


class Exports:
    """A folder that gains such a file is listed here with all its files, and not where it is."""

    def __init__(self, mounted: Mounted) -> None:
        self._mounted = mounted
        self.listings: list[FolderContents] = []
        self.absent: list[Missing] = []
        self.read_with: dict[str, tuple[str, ...]] = {}  # a database and its log, by either
        self._shown_at: dict[str, str] = {}
        self._read_from: dict[str, Stamp | None] = {}
        self._signatures: dict[str, int] = {}  # by folder, as it was when it was read
        self._signs, self._late = set[int](), dict[str, None]()

    def read(self, stored: Callable[[], Iterator[FolderContents]], tops: tuple[str, ...]) -> None:
        readers, signs = all_readers(), defaultdict[int, list[str]](list)
        for listing in stored():
            self._signatures.setdefault(listing.folder, listing.signature())
            for turn, path in _signs_in(listing):
                signs[turn].append(path)
                self._signs.add(hash(path))
        if not signs:
            return
        files = SourceFiles(
            (p for each in stored() for p in each.files), self._mounted.spool.folder
        )
        items, named = dict[str, Item](), set[str]()
        for export in (
            each for n, paths in signs.items() for each in readers[n].read(paths, files)
        ):
            self._read_from |= {path: stamp_now(path) for path in export.read_from}
            self.read_with |= dict.fromkeys(export.read_from, export.read_from)
            named.update(filter(None, [export.top]))
            for item in export.items:
                if item.is_absent and item.standing:
                    self.absent.append(
                        Missing(item.path, MissingReason(item.standing), item.reason)
                    )
                elif item.path in files:
                    items[item.path] = _joined(items.get(item.path), _unless_the_owners(item))
        for source in set(_with_a_doubtful_date(items.values())):
            for path in filter(items.__contains__, self.read_with.get(source, ())):
                items[path] = Item(path, standing=Standing.OTHER, reason=_DOUBTFUL_DATE)
        # If only a part of a library was named, a real name may lie outside the source.
        self._show([each for each in items.values() if is_within_any(each.shown_at, tops)], files)
        known.remember({self.shown_at(p): self._as_shown(each) for p, each in items.items()}, named)

    def shown_at(self, path: str) -> str:
        return self._shown_at.get(path, path)

    def without_those_shown_elsewhere(self, listing: FolderContents) -> FolderContents:
        if self._signatures and self._signatures.get(listing.folder) != listing.signature():
            self._late |= {p: None for _, p in _signs_in(listing) if hash(p) not in self._signs}
        if self._shown_at.keys().isdisjoint(listing.files):
            return listing
        moved = [path for path in listing.files if path in self._shown_at]
        staying = [path for path in listing.files if path not in self._shown_at]
        return replace(listing, files=staying, shown_elsewhere=moved)

    def changed(self) -> Iterator[str]:
        """Since the readers went through the source: the lists that they read, and new ones."""
        yield from (path for path, stamp in self._read_from.items() if stamp_now(path) != stamp)
        yield from filter(blob.exists, self._late)

    def _as_shown(self, item: Item) -> Item:
        described = item.describes and tuple(map(self.shown_at, item.describes))
        return replace(item, original=self.shown_at(item.original), describes=described)

    def _show(self, items: list[Item], files: SourceFiles) -> None:
        families = defaultdict[str, list[Item]](list)
        for item in items:
            if item.family:
                families[item.family].append(item)
            elif item.shown_at not in files:
                self._shown_at[item.path] = item.shown_at
        numbers = defaultdict[str, Iterator[int]](lambda: count(1))
        taken = set[str]()
        for family in families.values():
            self._shown_at |= _numbered(family, numbers, taken, files)
        gaining, losing = defaultdict[str, list[str]](list), set[str]()
        for path, at in self._shown_at.items():
            self._mounted.show(path, at)
            gaining[os.path.dirname(at)].append(at)
            losing.add(os.path.dirname(path))
        names = {f: _names_staying(f, self._shown_at) for f in (*gaining, *losing)}
        for folder, paths in sorted(gaining.items()):
            own = [p for name in names[folder] if (p := os.path.join(folder, name)) in files]
            self._shown_at |= {path: path for path in own}
            self.listings.append(FolderContents(folder, files=sorted((*own, *paths))))
            names[folder] += map(os.path.basename, paths)
        blob.mount({}, names)


def _signs_in(listing: FolderContents) -> Iterator[tuple[int, str]]:
    """Each with the number of its reader."""
    readers = list(enumerate(all_readers()))
    return (
        (turn, path) for path in listing.files for turn, each in readers if each.is_a_sign(path)
    )


def _unless_the_owners(item: Item) -> Item:
    """No reader can make a program's file of a document, or of an archive that was not read."""
    name = item.shown_at or item.path
    if item.standing is Standing.SYSTEM and (
        is_always_the_owners(name) or is_named_like_an_archive(name) or must_be_unpacked(name)
    ):
        reason = f"{os.path.basename(name)} is among a program's files, but may be its owner's"
        return Item(item.path, standing=Standing.OTHER, reason=reason)
    return item


def _with_a_doubtful_date(items: Iterable[Item]) -> Iterator[str]:
    """The lists that have one. It is not written, but a person may have typed 1 January 1970."""
    for fact in (fact for item in items for fact in item.facts if fact.time_is is TimeIs.EDITABLE):
        if (moment := Moment.parse(fact.clock)) and moment.time and moment.is_unset:
            yield fact.source


def _prevailing(earlier: Item, later: Item) -> Item:
    """What one list shows is not given up on the word of another."""
    for one, other in ((earlier, later), (later, earlier)):
        if other.is_listed and not other.standing:
            if one.standing is Standing.SYSTEM:
                return other
            if one.standing in WITHHELD:
                return replace(one, standing=Standing.UNSURE)
    if earlier.standing is Standing.DELETED and later.standing in (
        Standing.PRIVATE,
        Standing.UNSURE,
    ):
        return later
    return earlier if earlier.standing or earlier.describes is not None else later


def _joined(earlier: Item | None, item: Item) -> Item:
    """Several lists may name one picture."""
    if not earlier:
        return item
    facts = tuple(dict.fromkeys((*earlier.facts, *item.facts)))
    return replace(
        _prevailing(earlier, item),
        shown_at=earlier.shown_at or item.shown_at,
        family=earlier.family or item.family,
        facts=facts
        if len(facts) <= MOST_FACTS_OF_A_PICTURE
        else (replace(_TOO_MANY, source=facts[0].source), *facts[1:MOST_FACTS_OF_A_PICTURE]),
    )


def _names_staying(folder: str, shown_at: dict[str, str]) -> list[str]:
    return [name for name in names_in(folder) if os.path.join(folder, name) not in shown_at]


def _numbered(
    family: list[Item], numbers: dict[str, Iterator[int]], taken: set[str], files: SourceFiles
) -> dict[str, str]:
    """Where each is shown. No two families get one stem, or they would seem to be related."""
    first = folded(os.path.splitext(family[0].shown_at)[0])
    while True:
        number, shown = next(numbers[first]), dict[str, str]()
        for item in family:
            stem, suffix = os.path.splitext(item.shown_at)
            stem += f" ({number})" if number > 1 else ""
            repeats = (f"{stem} {turn}{suffix}" for turn in count(2))
            free = (path for path in chain([stem + suffix], repeats) if path not in shown.values())
            shown[item.path] = next(free)
        stems = {folded(os.path.splitext(path)[0]) for path in shown.values()}
        if taken.isdisjoint(stems) and not any(path in files for path in shown.values()):
            taken |= stems
            return shown
