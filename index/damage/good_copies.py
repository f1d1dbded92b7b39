"""Read two files, and say whether one is a damaged copy of the other.

Healing must never undo an edit or a repair, so damage has to explain every difference. A missing
end explains only the end, and a blank block only that block. Other bytes are explained only if they
changed while no program wrote to the file, or if they are why it fails to decode.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import BinaryIO

from PIL import ExifTags

from dedupd.index.comparison import Side
from dedupd.index.containers.boxes import read_at
from dedupd.index.containers.coded_data import Pieces, coded_data, whole_file
from dedupd.index.containers.walks import END_MARKER, is_padding
from dedupd.index.damage import faults
from dedupd.index.damage.blanks import SECTOR_BYTES
from dedupd.index.damage.differences import ByteCounts, difference
from dedupd.index.damage.health import UNCOMPRESSED, Fault, Health, is_damaged
from dedupd.index.damage.verdicts import WAS_REWRITTEN, Verdict
from dedupd.index.damage.video_faults import is_broken_frame
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import HEAD_BYTES, Format
from dedupd.index.imaging.coded import coded_picture
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import opened_side
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.metadata.dates.headers import header_of
from dedupd.index.metadata.model.contents import APPENDED
from dedupd.index.metadata.model.turns import turn_by_tags
from dedupd.index.metadata.read.file_contents import contents_of
from dedupd.index.verify.compare import pixel_digest

_FEW_BYTES = 16
_MIN_EQUAL_BYTES_PER_CHANGED = 3
_FEW_BLOCKS = 4
# Unrelated pictures from one program share their tables and their colour profile, but no more.
_MIN_EQUAL_BYTES, _MIN_BYTES_OF_EXIF = 2048, 4096
# A blank run is lost if the twin has this much there. If not, it may be silence or paper.
_LEAST_LOST_BYTES = 256
# In these, erased ink and muted sound are blank too. But they do not follow a disk's blocks.
_WITH_PLAIN_SAMPLES = UNCOMPRESSED | {Format.VIDEO, Format.RAW}


class _File:
    """One of the two, open."""

    def __init__(self, side: Side, file: BinaryIO, limits: Limits) -> None:
        self.fingerprint, self.health = side.fingerprint, Health.of(side.fingerprint)
        self.format, self.size = side.fingerprint.format, side.fingerprint.size
        self.side, self.file, self.limits, self.whole = side, file, limits, whole_file(file)
        limits.reserve(0 if self.format is Format.VIDEO else self.size)
        self.coded = coded_data(file, self.format)

    @cached_property
    def finding(self) -> faults.Finding:
        is_known_whole = self.health.is_decoded and not is_damaged(self.fingerprint)
        if self.format is Format.VIDEO and is_known_whole:
            return faults.Finding()
        return faults.decode_in_full(self.side, self.limits)

    @cached_property
    def has_complaint(self) -> bool:
        if self.finding.has_complaint or self.format is not Format.JPEG:
            return self.finding.has_complaint
        return is_broken_frame("mjpeg", b"".join(self.coded.chunks()))

    @cached_property
    def pixels(self) -> bytes:
        return pixel_digest(self.source())

    @property
    def decodes_in_full(self) -> bool:
        """Many whole JPEGs and PNGs draw a warning, but for them it never means "not decoded"."""
        is_plain = self.format in (Format.JPEG, Format.PNG) and bool(self.fingerprint.hashes)
        is_quirk = is_plain and self.finding.has_complaint
        return not self.finding.fault and (is_quirk or not self.has_complaint)

    def taken(self) -> datetime | None:
        self.file.seek(0)
        return header_of(self.file, self.size).roughly_taken

    def source(self) -> Source:
        return Source(read_at(self.file, 0, self.size), self.format, self.limits)


def judge(subject: Side, other: Side, *, limits: Limits) -> Verdict | None:
    """The gate reads both again before it acts on this, so their digests are not checked here."""
    with opened_side(subject) as our_file, opened_side(other) as their_file:
        ours, theirs = _File(subject, our_file, limits), _File(other, their_file, limits)
        verdicts = [
            replace(found, is_subject_damaged=suspect is ours or found.fault is Fault.TWIN)
            for suspect, good in ((ours, theirs), (theirs, ours))
            if not is_damaged(good.fingerprint) and (found := _verdict(suspect, good))
        ]
    return min(verdicts, key=lambda v: (not v.is_proven, v.fault is Fault.TWIN), default=None)


def _verdict(suspect: _File, good: _File) -> Verdict | None:
    had_its_bytes = suspect.health.earlier == good.fingerprint.digest
    if had_its_bytes and suspect.health.fault is Fault.ROTTED:
        return Verdict(Fault.ROTTED, is_same_shot=True) if good.decodes_in_full else None
    if not (found := _near_difference(suspect, good)):
        return None
    if not (fault := _fault_of(suspect, good, found)):
        return Verdict(Fault.TWIN) if _looks_like_rot(suspect, good, found) else None
    if not good.decodes_in_full:
        return None
    if (adds := _adds(suspect, good, found)) is None:
        return Verdict(fault, doubt="their tags differ in a way that cannot be checked")
    if not (found.is_cut or found.blank or found.changed):
        return None  # whatever is wrong with the one is wrong with the other
    if good.format in UNCOMPRESSED and _only_ends_blank(suspect, found):
        return Verdict(fault, doubt="its blank end may have been painted so")
    if suspect.health.earlier and (suspect.health.fault is not Fault.ROTTED or found.changed):
        return Verdict(fault, doubt=WAS_REWRITTEN)
    if found.changed and not _fails_where_it_differs(suspect, good, found):
        return Verdict(fault, doubt="they also differ where no damage shows")
    is_same_shot, has_other_bytes = (
        _is_same_shot(suspect, good, found),
        found.changed or found.blank,
    )
    return Verdict(
        fault, adds=adds, is_same_shot=is_same_shot, may_undo_a_write=bool(has_other_bytes)
    )


def _only_ends_blank(suspect: _File, found: ByteCounts) -> bool:
    """Such a run has one edge alone, which falls on a disk's block by chance too often."""
    last = suspect.coded.read(max(0, suspect.coded.size - SECTOR_BYTES), SECTOR_BYTES)
    is_blank = not last.strip(b"\0") or not last.strip(b"\xff")
    is_unfit = suspect.finding.fault or suspect.has_complaint or not suspect.fingerprint.hashes
    return bool(found.blank) and is_blank and not (found.is_cut or is_unfit)


def _is_same_shot(suspect: _File, good: _File, found: ByteCounts) -> bool:
    """Frames of a burst share their second, and a clock that was never set begins a year."""
    if not (taken := suspect.taken()) or (taken.month, taken.day, taken.hour) == (1, 1, 0):
        return False
    return taken == good.taken() and _shares_its_start(found, good)


def _shares_its_start(found: ByteCounts, good: _File) -> bool:
    return found.equal >= min(_MIN_EQUAL_BYTES, good.coded.size // 2)


def _fault_of(suspect: _File, good: _File, found: ByteCounts) -> Fault:
    """What shows that the suspect is the damaged one."""
    if is_damaged(suspect.fingerprint):
        return suspect.health.fault or suspect.finding.fault or Fault.DECODER_ERROR
    if suspect.health.is_accepted or not (found.changed or found.blank):
        return Fault.NONE
    if found.blank >= _LEAST_LOST_BYTES and not found.changed:
        return Fault.BLANK_BLOCKS
    if suspect.health.earlier == good.fingerprint.digest and not suspect.health.fault:
        return Fault.REWRITTEN
    if suspect.finding.fault or not (found.changed and _looks_like_rot(suspect, good, found)):
        return suspect.finding.fault
    return Fault.DECODER_ERROR if _fails_where_it_differs(suspect, good, found) else Fault.NONE


def _fails_where_it_differs(suspect: _File, good: _File, found: ByteCounts) -> bool:
    """A decoder does not say where it failed, so that is known only if there is just one place."""
    lines_up = found.changed <= _FEW_BYTES or found.equal_after_changes >= SECTOR_BYTES
    if found.is_cut or found.blank or not (found.is_in_one_place and lines_up):
        return False
    # A mere complaint may be about a tag, except in a JPEG, which is decoded without its tags.
    is_about_data = suspect.format is Format.JPEG or not found.changed_in_tags
    fails = suspect.finding.fault or (is_about_data and suspect.has_complaint)
    return bool(fails) and not suspect.finding.is_harmless and not good.has_complaint


def _looks_like_rot(suspect: _File, other: _File, found: ByteCounts) -> bool:
    """Whether no program would have made this difference between two files that both decode."""
    is_accepted = suspect.health.is_accepted or other.health.is_accepted
    if is_damaged(suspect.fingerprint) or is_accepted or not found.changed:
        return False
    if other.format in (Format.VIDEO, Format.RAW):  # a remux can put a few packets in another order
        return len(found.changed_blocks) <= _FEW_BLOCKS
    if other.format in UNCOMPRESSED:  # there, even a few pixels can be an edit
        return found.changed == 1
    with suppress(UnreadableError), decoding():
        # Programs do change a palette, or an animation's pauses, in place.
        if other.format is Format.GIF or getattr(other.source().header, "is_animated", False):
            return suspect.has_complaint
        # And a tagger can put a JPEG's tables in another order.
        return found.changed == 1 or suspect.pixels != other.pixels
    return True


def _near_difference(suspect: _File, good: _File) -> ByteCounts | None:
    """Byte for byte, or else with the tags left out, since either may have been tagged since."""
    whole_blocks = good.format in _WITH_PLAIN_SAMPLES
    if ours := _as_far_as_it_goes(suspect, suspect.whole, good.whole):
        found = difference(ours, good.whole, good.coded.spans, whole_blocks)
        if found and _is_near(found, suspect, good):
            return found
    ours = _as_far_as_it_goes(suspect, suspect.coded, good.coded)
    if ours and suspect.format is good.format:
        found = difference(ours, good.coded, [(0, good.coded.size)], whole_blocks)
        if found and found.equal:
            found.changed_in_tags = 1  # they were left out, so any of them may differ
            return found if _is_near(found, suspect, good) else None
    return None


def _as_far_as_it_goes(suspect: _File, ours: Pieces, theirs: Pieces) -> Pieces | None:
    """Only a damaged file may be the shorter one. Recovery programs close it with an end marker."""
    if ours.size == theirs.size:
        return ours
    if ours.size > theirs.size or not is_damaged(suspect.fingerprint):
        return None
    end = max(0, ours.size - len(END_MARKER))
    is_closed = suspect.format is Format.JPEG and ours.read(end, ours.size) == END_MARKER
    return ours.up_to(end) if is_closed else ours


def _is_near(found: ByteCounts, suspect: _File, good: _File) -> bool:
    if found.changed_in_tags and _has_a_trailer_of_its_own(suspect, good):
        return False
    if good.format in UNCOMPRESSED and found.changed:
        is_spot = len(found.changed_blocks) <= _FEW_BLOCKS  # any more may be a retouched spot
        if not is_spot or suspect.size != good.size:
            return False
    if found.changed > max(_FEW_BYTES, found.equal // _MIN_EQUAL_BYTES_PER_CHANGED):
        return False
    if _shares_its_start(found, good):
        return True
    # Only tags are left of it, but a camera's tags are those of one photo alone.
    start = good.whole.read(0, _MIN_BYTES_OF_EXIF)
    is_beginning = not (found.changed or found.changed_in_tags)
    is_beginning &= start == suspect.whole.read(0, len(start))
    return is_beginning and b"Exif\0\0" in start[:HEAD_BYTES]


def _has_a_trailer_of_its_own(suspect: _File, good: _File) -> bool:
    """No sidecar could carry it, and the end of a damaged JPEG is not looked at again."""
    if suspect.format is not Format.JPEG:
        return False
    ours, theirs = (
        each.whole.read(each.coded.spans[-1][1] if each.coded.spans else 0, each.size)
        for each in (suspect, good)
    )
    if not ours and suspect.size == good.size:  # its end marker may be what it has lost
        ours = suspect.whole.read(good.size - len(theirs), good.size)
        return any(byte not in (0, other) for byte, other in zip(ours, theirs, strict=False))
    return not is_padding(ours) and not theirs.startswith(ours)


def _adds(damaged: _File, good: _File, found: ByteCounts) -> str | None:
    """What its tags have that the good copy's lack. None if that cannot be worked out."""
    if not found.changed_in_tags:
        return ""
    if good.format in (Format.VIDEO, Format.RAW):
        return None
    with suppress(UnreadableError), decoding():
        ours, theirs = damaged.source(), good.source()
        contents, of_good = contents_of(ours), contents_of(theirs)
        is_shown_alike = _how_it_is_shown(ours) == _how_it_is_shown(theirs)
        if is_shown_alike and not turn_by_tags(contents, of_good):
            if damaged.format is Format.JPEG:  # all that follows its tags has been compared
                contents.others = [each for each in contents.others if each[0] != APPENDED]
            return facts.surplus_of(contents, of_good)
    return None


def _how_it_is_shown(source: Source) -> tuple[object, ...]:
    """What its tags say of its pixels. For whole files, comparing the pixels covers this."""
    header, tables = source.header, coded_picture(source).tables
    palette = header.palette and header.palette.getdata()
    polarity = getattr(header, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    return header.size, header.mode, palette, polarity, source.profile, tables
