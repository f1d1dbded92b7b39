"""Read two files, and say whether one is a damaged copy of the other.

Healing must never undo an edit. So the damaged file has to be a part of the good one, or differ
from it in only a few places, and something other than a guess has to show which one is damaged.
"""

from contextlib import suppress
from functools import cached_property
from typing import BinaryIO

from dedupd.index.comparison import Side
from dedupd.index.damage import faults
from dedupd.index.damage.differences import Difference, difference
from dedupd.index.damage.health import UNCOMPRESSED, Fault, Health, is_damaged
from dedupd.index.damage.layout import all_of, coded_data
from dedupd.index.damage.verdicts import Verdict
from dedupd.index.damage.video_faults import is_broken_frame
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import HEAD_BYTES, Format
from dedupd.index.imaging.containers import is_padding
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import opened_side, read_at
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.metadata.model.contents import APPENDED
from dedupd.index.metadata.read.file_contents import contents_of
from dedupd.index.verify.compare import pixel_digest

_FEW_BYTES = 16
_MIN_EQUAL_BYTES_PER_CHANGED = 3
_FEW_BLOCKS = 4
# Unrelated pictures from one program share their tables and their colour profile, but no more.
_MIN_EQUAL_BYTES, _MIN_BYTES_OF_EXIF = 2048, 4096
# A blank sector is lost if the twin has this much there. If not, it may be silence or paper.
_LOST_SECTOR_BYTES = 256
# With these faults, changed tags are part of the damage and no edit.
_HARMS_TAGS = Fault.START_LOST, Fault.BAD_HEADER, Fault.NO_INDEX, Fault.ROTTED


class _File:
    """One of the two, open."""

    def __init__(self, side: Side, file: BinaryIO, limits: Limits) -> None:
        self.fingerprint, self.health = side.fingerprint, Health.of(side.fingerprint)
        self.format, self.size = side.fingerprint.format, side.fingerprint.size
        self.side, self.file, self.limits, self.whole = side, file, limits, all_of(file)
        limits.reserve(0 if self.format is Format.VIDEO else self.size)
        self.coded = coded_data(file, self.format)

    @cached_property
    def finding(self) -> faults.Finding:
        if (
            self.format is Format.VIDEO
            and self.health.is_decoded
            and not is_damaged(self.fingerprint)
        ):
            return faults.Finding()
        return faults.decode_in_full(self.side, self.limits)

    @cached_property
    def has_complaint(self) -> bool:
        if self.finding.has_complaint or self.format is not Format.JPEG:
            return self.finding.has_complaint
        return is_broken_frame("mjpeg", b"".join(self.coded.chunks()))

    def source(self) -> Source:
        return Source(read_at(self.file, 0, self.size), self.format, self.limits)


def judge(subject: Side, other: Side, *, limits: Limits) -> Verdict | None:
    """The gate reads both again before it acts on this, so their digests are not checked here."""
    are_twins = False
    with opened_side(subject) as our_file, opened_side(other) as their_file:
        ours, theirs = _File(subject, our_file, limits), _File(other, their_file, limits)
        for suspect, good in ((ours, theirs), (theirs, ours)):
            if is_damaged(good.fingerprint) or not (found := _near_difference(suspect, good)):
                continue
            if (fault := _fault_of(suspect, good, found)) and _is_good(good, suspect, found):
                return Verdict(fault, suspect is ours, _adds(suspect, good, found, fault))
            are_twins = are_twins or _looks_like_rot(suspect, good, found)
    return Verdict(Fault.TWIN, True) if are_twins else None


def _looks_like_rot(suspect: _File, other: _File, found: Difference) -> bool:
    """Whether no program would have made this difference between two files that both decode."""
    is_accepted = suspect.health.is_accepted or other.health.is_accepted
    if is_damaged(suspect.fingerprint) or is_accepted or not found.changed:
        return False
    if found.changed == 1 or other.format in UNCOMPRESSED:  # there, even one pixel can be an edit
        return found.changed == 1
    if other.format in (Format.VIDEO, Format.RAW):  # a remux can put a few packets in another order
        return len(found.changed_blocks) <= _FEW_BLOCKS
    with suppress(UnreadableError), decoding():  # and a tagger can do that to a JPEG's tables
        return pixel_digest(suspect.source()) != pixel_digest(other.source())
    return True


def _near_difference(suspect: _File, good: _File) -> Difference | None:
    """Byte for byte, or else with the tags left out, since either may have been tagged since."""
    may_be_cut = is_damaged(suspect.fingerprint)
    if suspect.size == good.size or (may_be_cut and suspect.size < good.size):
        found = difference(suspect.whole, good.whole, good.coded.spans)
        if found and _is_near(found, suspect, good):
            return found
    ours, theirs = suspect.coded, good.coded
    if suspect.format is good.format and (
        ours.size == theirs.size or (may_be_cut and ours.size < theirs.size)
    ):
        found = difference(ours, theirs, [(0, theirs.size)])
        if found and found.equal:
            found.changed_in_tags = 1  # they were left out, so any of them may differ
            return found if _is_near(found, suspect, good) else None
    return None


def _is_near(found: Difference, suspect: _File, good: _File) -> bool:
    if found.most_lost_in_other >= _LOST_SECTOR_BYTES:
        return False
    if found.changed_in_tags and _has_a_trailer_of_its_own(suspect, good):
        return False
    if good.format in UNCOMPRESSED and found.changed:
        is_spot = len(found.changed_blocks) <= _FEW_BLOCKS  # any more may be a retouched spot
        if not is_spot or suspect.size != good.size:
            return False
    if found.changed > max(_FEW_BYTES, found.equal // _MIN_EQUAL_BYTES_PER_CHANGED):
        return False
    if found.equal >= min(_MIN_EQUAL_BYTES, good.coded.size // 2):
        return True
    # Only tags are left of it, but a camera's tags are those of one photo alone.
    start = good.whole.read(0, _MIN_BYTES_OF_EXIF)
    is_beginning = not found.changed_blocks and start == suspect.whole.read(0, len(start))
    return is_beginning and b"Exif\0\0" in start[:HEAD_BYTES]


def _has_a_trailer_of_its_own(suspect: _File, good: _File) -> bool:
    """No sidecar could carry it, and the end of a damaged JPEG is not looked at again."""
    if suspect.format is not Format.JPEG or suspect.health.fault in _HARMS_TAGS:
        return False
    ours, theirs = (
        each.whole.read(each.coded.spans[-1][1] if each.coded.spans else 0, each.size)
        for each in (suspect, good)
    )
    return not is_padding(ours) and not theirs.startswith(ours)


def _fault_of(suspect: _File, good: _File, found: Difference) -> Fault:
    """What shows that the suspect is the damaged one."""
    if is_damaged(suspect.fingerprint):
        return suspect.health.fault or suspect.finding.fault or Fault.DECODER_ERROR
    if suspect.health.is_accepted:
        return Fault.NONE
    if not found.changed and _has_lost_sectors(found, good.format):
        return Fault.BLANK_BLOCKS
    if not (found.changed or found.blank):
        return Fault.NONE
    if suspect.health.earlier == good.fingerprint.digest and not suspect.health.fault:
        return Fault.CHANGED
    if suspect.finding.fault or not suspect.has_complaint or good.has_complaint:
        return suspect.finding.fault
    return Fault.DECODER_ERROR if _looks_like_rot(suspect, good, found) else Fault.NONE


def _has_lost_sectors(found: Difference, format: Format) -> bool:
    """What someone has erased from an uncompressed picture does not begin where a sector does."""
    is_erased = format in UNCOMPRESSED and not found.is_lost_cleanly
    return found.most_lost >= _LOST_SECTOR_BYTES and not is_erased


def _is_good(good: _File, suspect: _File, found: Difference) -> bool:
    """A video that has every byte of the other is not decoded, since that can take an hour."""
    if not found.changed:
        return good.format is Format.VIDEO or not good.finding.fault
    is_worse = good.has_complaint and not suspect.has_complaint
    return not good.finding.fault and not is_worse


def _adds(damaged: _File, good: _File, found: Difference, fault: Fault) -> str:
    if not found.changed_in_tags or (damaged.size == good.size and fault in _HARMS_TAGS):
        return ""
    if good.format not in (Format.VIDEO, Format.RAW):
        with suppress(UnreadableError), decoding():
            ours = contents_of(damaged.source())
            if damaged.format is Format.JPEG:  # all that follows its tags has been compared
                ours.others = [each for each in ours.others if each[0] != APPENDED]
            return facts.surplus_of(ours, contents_of(good.source()))
    return "its tags differ from those of the good copy"
