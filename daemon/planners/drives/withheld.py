"""Whether its owner has deleted or hidden a file, by what a program says of it or of its original.

What is said of the file itself decides. Only if nothing is, does it fare as a related picture.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator

from dedupd.daemon.engine.folder_notes import hides_any, is_named, listed_for, shows_the_rest
from dedupd.daemon.engine.notes import read_note
from dedupd.daemon.exports import known
from dedupd.daemon.exports.documents import head_of
from dedupd.daemon.exports.reader import WITHHELD, Standing
from dedupd.daemon.roots.claims import title_of
from dedupd.daemon.roots.companion_names import (
    SHORTEST_CUT,
    is_apple_double,
    is_edit_of,
    is_sidecar,
    own_stem,
    whole_stems_of,
)
from dedupd.daemon.roots.companions import Family
from dedupd.index import blob
from dedupd.index.formats import suffix_of
from dedupd.index.metadata.read.json_notes import fields_in

_FamilyOf = Callable[[str], Family]
_FLAGS_OF_TAKEOUT = {"trashed": Standing.DELETED, "inLockedFolder": Standing.PRIVATE}
# Takeout's `-edited` in any language, or what is left of it at the end of a long name.
_MARK_OF_AN_EDIT = re.compile(r"-(?:[^\W\d]| )*(?=(?:\(\d+\))?$)")
_NUMBER = re.compile(r"\(\d+\)$")


def why_withheld(path: str, family_of: _FamilyOf) -> str:
    """One of WITHHELD, or nothing. Its notes count for this even if they are excluded."""
    if (own := _said_of(path, family_of)) is not None:
        return own
    family = family_of(path)
    if family.lead and (its_leads := why_withheld(family.lead, family_of)):
        return its_leads
    originals, notes = list[str](), list(family.ties)
    for guess in _names_before_an_edit(path):
        originals += (guess, *family_of(guess).others)
        notes += family_of(guess).ties
    is_unsure = _flag_in(notes) or any(_said_of(each, family_of) for each in originals)
    return Standing.UNSURE if is_unsure else ""


def standing_apart(picture: str, family_of: _FamilyOf) -> set[str]:
    """Its related files that a program tells apart from it, and the sidecars of those."""
    ties = family_of(picture).ties
    apart = {each for each in ties if _has_other_facts(each, picture)}
    for each in (each for each in ties if not (is_sidecar(each) or is_apple_double(each))):
        own = _said_of(each, family_of)
        if own is not None and own != why_withheld(picture, family_of):
            apart.add(each)
    if len(notes := _json_files_of(picture, family_of(picture))) > 1:
        shown = not why_withheld(picture, family_of)
        apart.update(each for each in notes if shown and _flag_in([each]))
    return apart | {each for each, tie in ties.items() if tie.owner in apart}


def _has_other_facts(companion: str, picture: str) -> bool:
    ours, theirs = known.item_at(companion), known.item_at(picture)
    if not ours or not (ours.is_listed or ours.standing):
        return False
    return not theirs or (ours.facts, ours.standing) != (theirs.facts, theirs.standing)


def _said_of(path: str, family_of: _FamilyOf) -> str | None:
    """Empty if its program shows it, and None if nothing speaks of this very file."""
    if (item := known.item_at(path)) and item.standing in WITHHELD:
        return item.standing
    notes = _json_files_of(path, family := family_of(path))
    own = [each for each in notes if (title := title_of(each)) and not is_edit_of(path, title)]
    said = {_flag_in(own or notes), *(f.withheld for f in listed_for(path, family.folder_files))}
    if (withheld := _first_of(said)) or own or (item and item.is_listed):
        return withheld
    # Picasa may have looked at the folder of a Takeout, and knows nothing of its flags.
    if family.lead and _flag_in(_json_files_of(family.lead, family_of(family.lead))):
        return None
    if is_named(path, family.folder_files):
        return ""
    is_garbled = not os.path.basename(path).isascii() and blob.has_guessed_name(path)
    if is_garbled and hides_any(os.path.dirname(path), family.folder_files):
        return Standing.UNSURE
    if not shows_the_rest(os.path.dirname(path), family.folder_files):
        return None
    # It may not know the RAW file or the clip of a picture that it hides.
    return Standing.UNSURE if family.lead and _said_of(family.lead, family_of) else ""


def _json_files_of(path: str, family: Family) -> list[str]:
    return [p for p, tie in family.ties.items() if tie.owner == path and suffix_of(p) == ".json"]


def _flag_in(notes: Iterable[str]) -> str:
    paths, flags = [e for e in notes if suffix_of(e) == ".json"], _FLAGS_OF_TAKEOUT.items()
    documents = (fields_in(read_note(each)) for each in paths)
    said = {why for fields in documents for flag, why in flags if fields.get(flag) is True}
    return _first_of(said) or (Standing.UNSURE if any(map(_cannot_be_opened, paths)) else "")


def _cannot_be_opened(path: str) -> bool:
    """As while it is open elsewhere, or only in the cloud."""
    return not blob.is_member(path) and not head_of(path, 1) and bool(blob.stamp_of(path).size)


def _first_of(said: Container[str]) -> str:
    return next((why for why in WITHHELD if why in said), "")


def _names_before_an_edit(path: str) -> Iterator[str]:
    folder, name = os.path.split(path)
    stem, suffix = own_stem(name), suffix_of(name)
    stems = {_MARK_OF_AN_EDIT.sub("", stem), *whole_stems_of(name)}
    if len(stem) > SHORTEST_CUT:  # the whole mark was cut off, so the edit got a number
        stems.add(_NUMBER.sub("", stem))
    return (os.path.join(folder, each + suffix) for each in stems - {stem, ""})
