"""Decide which picture a related file does belong to, when its name fits more than one.

A file that only might belong to a picture keeps that picture. Nothing is ever read from it or
copied for it, because a wrong caption is as bad as a lost one.
"""

import os
import re
from collections.abc import Sequence
from datetime import timedelta
from enum import IntEnum
from html import unescape
from typing import BinaryIO

from dedupd.daemon.roots import companion_names as names
from dedupd.daemon.roots.companion_names import Rank, own_stem, rank_of
from dedupd.daemon.roots.small_files import Remembered
from dedupd.daemon.system.paths import folded
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.dates.headers import Header, header_of
from dedupd.index.metadata.model import note_limits
from dedupd.index.metadata.read.json_notes import as_text, fields_in

_LONGEST_CLIP_SECONDS = 10.0  # a Live Photo's lasts about 3
_MOST_BYTES = 1 << 20  # of an XMP sidecar, in which to look for a name
# Where darktable, Lightroom and Photoshop say which file an XMP sidecar is for.
_NAMED_IN_XMP = re.compile(
    rb"""\w:(DerivedFrom|RawFileName|SidecarForExtension)"""
    rb"""(?:\s*=\s*(?:"([^"]{1,999})"|'([^']{1,999})')"""
    rb"""|(?:\s+xmlns[^<>]{1,999})?>\s*([^<\s][^<]{0,999})<)"""
)
# Takeout's JSON and Apple's adjustments describe a photo together with its edit.
_FOR_EDITS_TOO = (".json", ".aae")
_SAME_FORMAT = {".jpeg": ".jpg", ".jpe": ".jpg", ".tiff": ".tif", ".heif": ".heic"}


class Claim(IntEnum):
    """How well a related file's name fits a picture's."""

    VARIANT = 0  # as `a_01.jpg.xmp` or `a-edited.xmp` fits `a.jpg`
    STEM = 1  # `A.xmp`
    EXACT_STEM = 2  # `a.xmp`
    NAME = 3  # `A.JPG.xmp`
    EXACT_NAME = 4  # `a.jpg.xmp`


def claim(companion: str, picture: str) -> Claim:
    ours, name = os.path.basename(companion), os.path.basename(picture)
    stem = os.path.splitext(name)[0]
    if ours.startswith(name + ".") or ours == stem:
        return Claim.EXACT_NAME
    if names.is_named_for(ours, name):
        return Claim.NAME
    if ours.startswith(stem + "."):
        return Claim.EXACT_STEM
    return Claim.STEM if names.is_named_for(ours, stem) else Claim.VARIANT


def is_a_rivals(companion: str, picture: str, rivals: Sequence[str]) -> bool:
    """Whether it plainly belongs to one of the other pictures, and so is nothing to this one."""
    ours = claim(companion, picture)
    for rival in rivals:
        if names.is_a_videos_note(companion) and rank_of(picture) < rank_of(rival) == Rank.VIDEO:
            return True
        is_spelt_alike = folded(rival) == folded(picture)
        is_plain = (theirs := claim(companion, rival)) >= Claim.NAME or is_spelt_alike
        is_shared = suffix_of(companion) in _FOR_EDITS_TOO and names.is_edit_of(picture, rival)
        if theirs > ours and is_plain and not is_shared:
            return True
    return False


def owner_of(
    sidecar: str, picture: str, followers: Sequence[str], rivals: Sequence[str], is_alone: bool
) -> str:
    """The picture, or the one of its clips and RAW files, that a sidecar does belong to.

    Empty if it only might. `is_alone` says that the picture has no other JSON with a cut name.
    """
    suffix, (stem, inner) = suffix_of(sidecar), names.file_named_by(sidecar)
    covers_edits = suffix in _FOR_EDITS_TOO
    if covers_edits:
        rivals = [
            r for r in rivals if not (names.is_edit_of(r, picture) or names.is_edit_of(picture, r))
        ]
    if any(claim(sidecar, rival) > claim(sidecar, picture) for rival in rivals):
        return ""
    said = _named_inside(sidecar) or "" if suffix in (".json", ".xmp") else ""
    if names.is_cut_short(sidecar) and claim(sidecar, picture) is Claim.VARIANT:
        is_numbered_alike = (number := names.number_of(sidecar)) == names.number_of(picture)
        is_exact = folded(said) == folded(os.path.basename(picture))
        has_rival = any(
            names.number_of(r) == number and (not said or _fits(said, r)) for r in rivals
        )
        if not ((is_numbered_alike and not has_rival) or (is_exact and is_alone)):
            return ""
    for owner in (picture, *followers):
        if inner and _format_of(inner) != _format_of(suffix_of(owner)):
            continue
        if inner and not covers_edits and not names.is_version_of(stem, own_stem(owner)):
            continue
        # Google names a photo's JSON for the file that it exports, but titles it as it was sent.
        if not said or _fits(said, owner, any_format=bool(inner) and suffix == ".json"):
            return owner
    return ""


def _format_of(suffix: str) -> str:
    return _SAME_FORMAT.get(suffix, suffix)


def _fits(said: str, picture: str, any_format: bool = False) -> bool:
    """Whether a name that is written inside a sidecar is this picture's."""
    stem, suffix = os.path.splitext(folded(said))
    if said.startswith("*"):
        return _format_of(suffix) == _format_of(suffix_of(picture))
    if suffix not in MEDIA_SUFFIXES:
        stem = folded(said)
    elif not any_format and _format_of(suffix) != _format_of(suffix_of(picture)):
        return False
    # Takeout replaces the characters that some system forbids, and cuts long names.
    wanted = re.sub(r"\W", "_", stem)
    stems = (re.sub(r"\W", "_", each) for each in names.stems_before_takeout(picture))
    return any(
        each == wanted or (len(each) >= names.SHORTEST_CUT and wanted.startswith(each))
        for each in stems
    )


def title_of(path: str) -> str:
    """The name of the picture for which Takeout wrote this JSON."""
    return _named_inside(path) or ""


def _read_name(path: str, file: BinaryIO, size: int) -> str:
    """The name of the file that a sidecar says it is for, or `*.suffix`, or nothing."""
    if suffix_of(path) == ".json":
        notes = {} if note_limits.JSON.problem(size) else fields_in(file.read())
        title = as_text(notes.get("title"))
        is_takeouts = "photoTakenTime" in notes or suffix_of(title) in MEDIA_SUFFIXES
        return title.strip()[: note_limits.LONGEST_NAME] if is_takeouts else ""
    named = {
        found[1]: unescape((found[2] or found[3] or found[4]).decode(errors="replace").strip())
        for found in _NAMED_IN_XMP.finditer(file.read(_MOST_BYTES))
    }
    name = named.get(b"RawFileName") or named.get(b"DerivedFrom", "")
    if suffix_of(name) in MEDIA_SUFFIXES:
        return re.split(r"[/\\]", name)[-1]
    return f"*.{named[b'SidecarForExtension']}" if b"SidecarForExtension" in named else ""


def is_clip_of(clip: Header | None, still: Header | None) -> bool:
    """Whether a video with a photo's name is that photo's clip. Cameras use a number again."""
    clip, still = clip or Header(), still or Header()
    if clip.content_id and still.content_id:
        return clip.content_id == still.content_id
    ours, theirs = clip.roughly_taken, still.roughly_taken
    is_another_day = bool(ours and theirs and abs(ours - theirs) > timedelta(days=1))
    return clip.length <= _LONGEST_CLIP_SECONDS and not is_another_day


_named_inside = Remembered(_read_name, most=8192)
header_at = Remembered(lambda _, file, size: header_of(file, size), most=1024)
