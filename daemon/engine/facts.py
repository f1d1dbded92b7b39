"""Gather from the disk the facts that the policy decides by."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from dedupd.daemon.engine.folder_notes import listed_for
from dedupd.daemon.engine.places import Places
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Companion, File, Place
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import HeldFile, QuarantineRecord
from dedupd.daemon.roots.apple_double import attributes_in
from dedupd.daemon.roots.companion_names import apple_double_of, is_apple_double, is_sidecar
from dedupd.daemon.roots.companions import Families, Family, is_named_for
from dedupd.daemon.roots.exclusions import Exclusions, Protection
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.clock import NEVER
from dedupd.daemon.system.paths import folded, joined, leads_through_link
from dedupd.daemon.system.tags import Tags, personal, tags_of
from dedupd.daemon.system.views import is_in_memory, may_hide_another
from dedupd.index import blob, system
from dedupd.index.errors import ChangedError
from dedupd.index.formats import suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.records import CHOICES, Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog


def sidecar_among(picture: str, companions: Iterable[str]) -> str:
    """`a.jpg.xmp`, or else `a.xmp`: the order in which programs look."""
    by_name = {folded(path): path for path in companions}
    wanted = (folded(stem + ".xmp") for stem in (picture, os.path.splitext(picture)[0]))
    return next((by_name[name] for name in wanted if name in by_name), "")


def _sidecar_in(family: Family, picture: str, leaving: Sequence[str] = ()) -> str:
    """An `a.xmp` may be another file's. Programs read `a.jpg.xmp` whatever it says inside."""
    staying = (each for each in family.companions if each not in leaving)
    own = (e for e in staying if family.ties[e].owner == picture or is_named_for(e, picture))
    return sidecar_among(picture, own)


def _is_note(companion: str, picture: str) -> bool:
    """Of the XMP files, darktable's `a_01.jpg.xmp` describes another version of the picture."""
    if not is_sidecar(companion) or is_apple_double(companion):
        return False
    return suffix_of(companion) != ".xmp" or bool(sidecar_among(picture, [companion]))


def _said_of_media(companion: str, folder_files: tuple[str, ...]) -> tuple[Listed, ...]:
    is_media = folder_files and not (is_sidecar(companion) or is_apple_double(companion))
    return listed_for(companion, folder_files) if is_media else ()


def _tags_in(apple_double: str) -> Tags:
    """Under the names that they would have as real attributes."""
    return personal((f"user.{name}", value) for name, value in attributes_in(apple_double) or ())


def _with_apple_doubles(path: str, tags: Tags, companions: Mapping[str, Companion]) -> Tags:
    """`companions` are by the paths that they have, or had before they were held."""
    double = companions.get(apple_double_of(path))
    return tags | double.tags if double else tags


def _regular(path: str, has_link: Callable[[str], bool] = leads_through_link) -> os.stat_result:
    try:
        found = blob.lstat(path)
    except OSError:
        raise ChangedError(path) from None
    if not stat.S_ISREG(found.st_mode) or has_link(os.path.dirname(path)):
        raise ChangedError(path)
    return found


_NOT_YET_SEEN = 2**62  # later than any file that is indexed


@dataclass(frozen=True, slots=True)
class Facts:
    """Reads a file's facts afresh each time it is asked."""

    catalog: Catalog
    held_table: HeldTable
    roots: Roots
    places: Places
    exclusions: Exclusions
    protection: Protection
    families: Families = field(default_factory=Families)
    _as_of: float = NEVER
    _has_link: Callable[[str], bool] = leads_through_link
    _is_hidden: Callable[[str], bool] | None = None
    _place_of: Callable[[str], Place] | None = None

    def for_one_pass(self) -> Self:
        """For many files at once: it reads what is true of a whole folder only once."""
        afresh = replace(self, _is_hidden=None)
        return replace(
            self,
            _as_of=time.monotonic(),
            _has_link=cache(leads_through_link),
            _is_hidden=cache(lambda folder: afresh._is_excluded(folder, is_folder=True)),
            _place_of=cache(self.places.of),
        )

    def family_of(self, path: str) -> Family:
        return self.families.of(path, as_of=self._as_of)

    def of_entry(self, entry: Entry, fingerprint: Fingerprint, place: Place | None = None) -> File:
        """Raises ChangedError if the file is not as it was indexed."""
        file = self.of(entry.path, fingerprint, place=place)
        if file.stamp != entry.stamp:
            raise ChangedError(entry.path)
        return file

    def of(
        self,
        path: str,
        fingerprint: Fingerprint,
        labels: Sequence[str] = (),
        place: Place | None = None,
    ) -> File:
        """Any file, indexed or not. Whether it has this `fingerprint` is for a proof to show."""
        found, entry = _regular(path, self._has_link), self.catalog.entry(path)
        if not place and self._place_of:
            place = self._place_of(os.path.dirname(path))
        place = self.places.of_file(path, place)
        if entry and Mark.SECOND_COPY in entry.marks:
            place = replace(place, passing=place.passing or place.folder)
        family = self.family_of(path)
        companions = self._companions(path, family, labels)
        return File(
            path,
            fingerprint,
            Stamp.of(found),
            place,
            found.st_dev,
            found.st_nlink,
            found.st_uid,
            _with_apple_doubles(path, tags_of(path), companions),
            entry.marks if entry else Mark(0),
            entry.state if entry else FileState.ARRIVAL,
            entry.seen if entry else _NOT_YET_SEEN,
            self._is_protected(path),
            self._is_excluded(path),
            self.held_table.times_quarantined(path, fingerprint.digest),
            companions=tuple(companions.values()),
            sidecar=_sidecar_in(family, path),
            listed=listed_for(path, family.folder_files),
            belongs_to=family.lead,
            hides_another=any(may_hide_another(each, found.st_dev) for each in (path, *companions)),
            duplicate_of=_duplicated_from(path, bool(place.passing)),
        )

    def _companions(
        self, path: str, family: Family, labels: Sequence[str] = ()
    ) -> dict[str, Companion]:
        found = {}
        for each, tie in sorted(family.ties.items()):
            found[each] = replace(
                self.companion(each),
                shared_with=tie.shared_with,
                is_doubtful=not tie.owner,
                is_note=tie.owner == path and _is_note(each, path),
                is_litter=each in family.litter,
                is_label=each in labels,
                listed=_said_of_media(each, family.folder_files),
            )
        # A label in a folder of labels is its picture's alone, or `prune` would not have given it.
        for each in (each for each in labels if each not in found):
            found[each] = replace(self.companion(each), is_label=True)
        return {p: replace(c, tags=_with_apple_doubles(p, c.tags, found)) for p, c in found.items()}

    def companion(self, path: str) -> Companion:
        found, entry = blob.lstat(path), self.catalog.entry(path)
        is_marked = bool(entry and entry.marks & CHOICES)
        is_double = is_apple_double(path)  # which no scan sees, since its name is hidden
        is_media = not (is_double or is_sidecar(path))
        return Companion(
            path,
            Stamp.of(found),
            tags=_tags_in(path) if is_double else tags_of(path),
            picture=entry.picture if entry and entry.stamp == Stamp.of(found) else 0,
            is_link=not stat.S_ISREG(found.st_mode) or found.st_nlink > 1,
            is_kept=is_marked or self._is_protected(path),
            is_excluded=not is_double and self._is_excluded(path),
            in_library=is_media and not (entry and entry.state is FileState.ARRIVAL),
        )

    def _is_protected(self, path: str) -> bool:
        root = self.roots.of(path)
        return self.protection.covers(root.path if root else os.path.dirname(path), path)

    def _is_excluded(self, path: str, is_folder: bool = False) -> bool:
        if not (root := self.roots.of(path)):
            return False
        if not self._is_hidden:
            return self.exclusions.hides(root.path, path, is_folder)
        folder, name = os.path.split(path)
        return self._is_hidden(folder) or self.exclusions.skips(root.path, path, name, is_folder)

    def of_held(self, held: QuarantineRecord) -> File:
        origin = held.lead.path
        parts = {part.path: self._held_part(held, part) for part in held.parts}
        tagged = [replace(c, tags=_with_apple_doubles(p, c.tags, parts)) for p, c in parts.items()]
        lead, sidecar = tagged[0], sidecar_among(origin, parts)
        return File(
            lead.path,
            held.fingerprint,
            lead.stamp,
            Place(is_in_memory=is_in_memory(os.path.dirname(origin))),
            device=system.lstat(lead.path).st_dev,
            owner=held.owner,
            tags=lead.tags,
            companions=tuple(tagged[1:]),
            sidecar=parts[sidecar].path if sidecar else "",
            listed=listed_for(origin, self.families.folder_files(origin)),
            origin=origin,
        )

    def _held_part(self, held: QuarantineRecord, part: HeldFile) -> Companion:
        stamp, recorded = Stamp.of(_regular(part.held)), held.attributes_of(part)
        tags = tags_of(part.held) | personal(recorded.extended if recorded else ())
        if is_apple_double(part.path):
            tags = _tags_in(part.held)
        listed = _said_of_media(part.path, self.families.folder_files(part.path))
        is_note = _is_note(part.path, held.lead.path)
        return Companion(part.held, stamp, tags, is_note=is_note, listed=listed)

    def in_place_of(
        self, poorer: File, better: File, path: str, leaving: Sequence[str]
    ) -> tuple[File, File]:
        """The two as they stand once `better` is copied to `path`, in the place of `poorer`.

        The companions that are `leaving` go with the poorer file, and the rest stay where they are.
        """
        family, source = self.families.of(path, read_at=poorer.path), better.source or better.path
        staying = {p: c for p, c in self._companions(path, family).items() if p not in leaving}
        if any(c.path not in (*staying, *leaving) for c in poorer.companions):
            raise ChangedError(poorer.path)
        going = tuple(each for each in poorer.companions if each.path in leaving)
        sidecar = poorer.sidecar if poorer.sidecar in leaving else ""
        # The new file gets the old one's attributes too, unless its own have another value.
        tags = frozenset((dict(tags_of(poorer.path)) | dict(tags_of(source))).items())
        return replace(poorer, companions=going, sidecar=sidecar), replace(
            better,
            path=path,
            source=source,
            replaces=poorer.path,
            stamp=better.stamp._replace(inode=0),
            place=poorer.place,
            tags=_with_apple_doubles(path, tags, staying),
            companions=tuple(replace(each, shared_with=()) for each in staying.values()),
            sidecar=_sidecar_in(family, path, leaving),
            listed=listed_for(path, family.folder_files),
        )


def _duplicated_from(path: str, is_passing: bool) -> str:
    """In a passing folder `a (1).jpg` is a second download. Elsewhere someone pasted it."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    source = names.source_of_duplicate(stem)
    if not source and not is_passing:
        source = names.source_of_numbered(stem) or names.source_of_edit(stem)
    return source + suffix if source and os.path.lexists(joined(folder, source + suffix)) else ""
