"""Gather from the disk the facts that the policy decides by."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from dedupd.daemon.library.places import Places
from dedupd.daemon.library.tags import personal, tags_of
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Companion, File, Place
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import Held, Part
from dedupd.daemon.roots.companions import Families, follows, is_named_for, is_sidecar
from dedupd.daemon.roots.exclusions import Exclusions, Protection
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.views import is_in_memory, may_hide_another
from dedupd.index.errors import ChangedError
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog


def sidecar_among(picture: str, companions: Iterable[str]) -> str:
    """`a.jpg.xmp`, or else `a.xmp`: the order in which programs look."""
    by_name = {names.folded(path): path for path in companions}
    wanted = (names.folded(stem + ".xmp") for stem in (picture, os.path.splitext(picture)[0]))
    return next((by_name[name] for name in wanted if name in by_name), "")


def _sharers(companion: str, picture: str, others: tuple[str, ...]) -> tuple[str, ...]:
    """`a.jpg.xmp` is not `a.png`'s, though it may be an edit's such as `a-edited.jpg`."""
    if not is_named_for(companion, picture):
        return others
    stem = names.folded(os.path.splitext(picture)[0])
    return tuple(each for each in others if names.folded(os.path.splitext(each)[0]) != stem)


def _regular(path: str) -> os.stat_result:
    try:
        found = os.lstat(path)
    except OSError:
        raise ChangedError(path) from None
    folder = os.path.dirname(path)
    if not stat.S_ISREG(found.st_mode) or os.path.realpath(folder) != folder:
        raise ChangedError(path)
    return found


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
        found, entry = _regular(path), self.catalog.entry(path)
        place = self.places.of_file(path, place)
        if entry and Mark.SECOND_COPY in entry.marks:
            place = replace(place, passing=place.passing or place.folder)
        companions, sidecar, belongs_to = self._family(path, labels)
        family = (path, *(each.path for each in companions))
        return File(
            path,
            fingerprint,
            Stamp.of(found),
            place,
            found.st_dev,
            found.st_nlink,
            found.st_uid,
            tags_of(path),
            entry.marks if entry else Mark(0),
            entry.state if entry else FileState.ARRIVAL,
            entry.seen if entry else 0,
            self._is_protected(path),
            self._is_excluded(path),
            self.held_table.times_quarantined(path, fingerprint.digest),
            companions,
            sidecar,
            belongs_to,
            hides_another=any(may_hide_another(each, found.st_dev) for each in family),
            duplicate_of=_duplicated_from(path, bool(place.passing)),
        )

    def _family(self, path: str, labels: Sequence[str]) -> tuple[tuple[Companion, ...], str, str]:
        """The companions, the sidecar among them, and the still that the file belongs to."""
        family = self.families.of(path)
        companions = [
            self.companion(c, _sharers(c, path, family.others)) for c in family.companions
        ]
        # A label in a folder of labels is its picture's alone, or `prune` would not have given it.
        companions += [self.companion(each) for each in labels if each not in family.companions]
        companions = [replace(c, is_label=True) if c.path in labels else c for c in companions]
        sidecar = sidecar_among(path, family.companions)
        return (
            tuple(companions),
            sidecar,
            family.others[0] if family.others and follows(path) else "",
        )

    def companion(self, path: str, shared_with: tuple[str, ...] = ()) -> Companion:
        found, entry = os.lstat(path), self.catalog.entry(path)
        is_marked = bool(entry and entry.marks & (Mark.RESTORED | Mark.KEPT))
        return Companion(
            path,
            Stamp.of(found),
            tags_of(path),
            entry.picture if entry and entry.stamp == Stamp.of(found) else 0,
            not stat.S_ISREG(found.st_mode) or found.st_nlink > 1,
            is_marked or self._is_protected(path),
            self._is_excluded(path),
            not is_sidecar(path) and not (entry and entry.state is FileState.ARRIVAL),
            shared_with=shared_with,
        )

    def _is_protected(self, path: str) -> bool:
        root = self.roots.of(path)
        return self.protection.covers(root.path if root else os.path.dirname(path), path)

    def _is_excluded(self, path: str) -> bool:
        root = self.roots.of(path)
        return bool(root and self.exclusions.hides(root.path, path, is_folder=False))

    def of_held(self, held: Held) -> File:
        lead, *rest = (self._held_part(held, part) for part in held.parts)
        inside = {part.path: part.held for part in held.parts[1:]}
        return File(
            lead.path,
            held.fingerprint,
            lead.stamp,
            Place(is_in_memory=is_in_memory(os.path.dirname(held.lead.path))),
            device=os.lstat(lead.path).st_dev,
            owner=held.owner,
            tags=lead.tags,
            companions=tuple(rest),
            sidecar=inside.get(sidecar_among(held.lead.path, inside), ""),
        )

    def _held_part(self, held: Held, part: Part) -> Companion:
        stamp, recorded = Stamp.of(_regular(part.held)), held.attributes_of(part)
        tags = personal(recorded.extended) if recorded else tags_of(part.held)
        return Companion(part.held, stamp, tags)

    def in_place_of(
        self, poorer: File, better: File, path: str, leaving: Sequence[str]
    ) -> tuple[File, File]:
        """The two as they stand once `better` is copied to `path`, in the place of `poorer`.

        The companions that are `leaving` go with the poorer file, and the rest stay where they are.
        """
        staying = [each for each in self.families.of(path).companions if each not in leaving]
        if any(c.path not in (*staying, *leaving) for c in poorer.companions):
            raise ChangedError(poorer.path)
        going = tuple(each for each in poorer.companions if each.path in leaving)
        sidecar = poorer.sidecar if poorer.sidecar in leaving else ""
        return replace(poorer, companions=going, sidecar=sidecar), replace(
            better,
            path=path,
            source=better.source or better.path,
            replaces=poorer.path,
            stamp=better.stamp._replace(inode=0),
            place=poorer.place,
            companions=tuple(map(self.companion, staying)),
            sidecar=sidecar_among(path, staying),
        )


def _duplicated_from(path: str, is_passing: bool) -> str:
    """In a passing folder `a (1).jpg` is a second download. Elsewhere someone pasted it."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    source = names.source_of_duplicate(stem)
    if not source and not is_passing:
        source = names.source_of_numbered(stem) or names.source_of_edit(stem)
    return source + suffix if source and os.path.lexists(f"{folder}/{source}{suffix}") else ""
