"""What the index knows of a file's condition, and what follows from it. Imports no decoder."""

import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from math import ceil
from typing import Self

from dedupd.index.errors import DamagedRecordError
from dedupd.index.formats import Format
from dedupd.index.records import Fingerprint, Stamp, Trait

# The sums are stored, so these never change. Block n of the coded data is added to sum n % SUMS.
BLOCK_BYTES, SUMS = 4096, 32
_MOST_CHANGED_SUMS = 4
# In these formats an edit can leave the size, and most of the bytes, as they were.
UNCOMPRESSED = frozenset({Format.BMP, Format.TIFF})
_FIXED = struct.Struct("<B??IIIQB")


class Fault(IntEnum):
    """What is wrong with a file. The values are stored in the index."""

    NONE = 0
    CUT_SHORT = 1
    EMPTY = 2
    ZEROS = 3
    START_LOST = 4
    BAD_HEADER = 5
    NO_INDEX = 6
    DECODER_ERROR = 7
    BLANK_BLOCKS = 8
    REWRITTEN = 9
    CHANGED = 10  # and it is not known whether a program wrote to it
    READ_ERROR = 11
    TWIN = 12  # it or its twin is damaged, and nothing shows which
    ROTTED = 13

    def __str__(self) -> str:
        return _WORDS[self]


# Only the file's past, or another file, shows these.
FAULTS_BY_COMPARISON = Fault.REWRITTEN, Fault.CHANGED, Fault.ROTTED, Fault.TWIN
_FOUND_BY_DECODERS = Fault.BAD_HEADER, Fault.DECODER_ERROR
_WORDS = {
    Fault.NONE: "it is whole",
    Fault.CUT_SHORT: "it is cut short",
    Fault.EMPTY: "it is empty",
    Fault.ZEROS: "it is filled with zeros",
    Fault.START_LOST: "its beginning is blank",
    Fault.BAD_HEADER: "its header is broken",
    Fault.NO_INDEX: "the index that a player needs is missing from it",
    Fault.DECODER_ERROR: "its coded data has errors",
    Fault.BLANK_BLOCKS: "a part of it is blank",
    Fault.REWRITTEN: (
        "it was rewritten: some of its coded data changed, while its size and date stayed the same"
    ),
    Fault.CHANGED: "its bytes changed, while its size and dates stayed the same",
    Fault.ROTTED: "its bytes changed, although no program wrote to it",
    Fault.READ_ERROR: "the disk cannot read it",
    Fault.TWIN: "it differs from another file in only a few bytes, so one may be damaged",
}


@dataclass(frozen=True, slots=True)
class Health:
    """A content's fault, and the checksums that find its other versions without reading them.

    The coded data is all of the file but its tags. A checksum is 0 if the file is too short for it.
    """

    fault: Fault = Fault.NONE
    is_decoded: bool = False  # in full, by a scrub
    is_accepted: bool = False  # the fault is harmless, or its owner no longer wants to hear of it
    start: int = 0  # a checksum of the file's first bytes
    coded_start: int = 0
    end: int = 0
    coded_size: int = 0
    sums: bytes = b""  # two bytes each; a large video has none until its first scrub
    earlier: bytes = b""  # the digest that the file had before it changed

    @classmethod
    def of(cls, fingerprint: Fingerprint) -> Self:
        if not (data := fingerprint.health):
            return cls()
        try:
            fault, is_decoded, is_accepted, start, coded_start, end, coded_size, length = (
                _FIXED.unpack_from(data)
            )
            return cls(
                fault=Fault(fault),
                is_decoded=is_decoded,
                is_accepted=is_accepted,
                start=start,
                coded_start=coded_start,
                end=end,
                coded_size=coded_size,
                sums=data[_FIXED.size : _FIXED.size + length],
                earlier=data[_FIXED.size + length :],
            )
        except (ValueError, struct.error) as error:
            raise DamagedRecordError from error

    @property
    def awaits_full_decode(self) -> bool:
        """Whether its fault is only the word of a quick decode, or of an earlier decoder."""
        return self.fault in _FOUND_BY_DECODERS and not (self.is_decoded or self.earlier)

    def given_to(self, fingerprint: Fingerprint) -> Fingerprint:
        """The fingerprint with this health, and with the trait that goes with its fault."""
        flags = self.fault, self.is_decoded, self.is_accepted
        checksums = self.start, self.coded_start, self.end, self.coded_size, len(self.sums)
        traits = fingerprint.traits & ~Trait.DAMAGED
        if self.fault not in (Fault.NONE, Fault.TWIN):
            traits |= Trait.DAMAGED
        packed = _FIXED.pack(*flags, *checksums) + self.sums + self.earlier
        return replace(fingerprint, health=packed, traits=traits)

    def changed_sums(self, other: "Health") -> int:
        ours, theirs = memoryview(self.sums).cast("H"), memoryview(other.sums).cast("H")
        return sum(a != b for a, b in zip(ours, theirs, strict=True))


def is_damaged(fingerprint: Fingerprint) -> bool:
    return Trait.DAMAGED in fingerprint.traits


def may_be_twins(a: Fingerprint, b: Fingerprint) -> bool:
    """Whether their coded data may be the same but for a few places."""
    ours, theirs = Health.of(a), Health.of(b)
    if a.digest == b.digest or not ours.coded_size or ours.coded_size != theirs.coded_size:
        return False
    starts_alike = bool(ours.coded_start) and ours.coded_start == theirs.coded_start
    if not (ours.sums and theirs.sums):
        return a.size == b.size and (starts_alike or ours.end == theirs.end)
    changed = ours.changed_sums(theirs)
    few = min(_MOST_CHANGED_SUMS, ceil(ours.coded_size / BLOCK_BYTES / 2))
    # A picture that is compressed anew does not come out with the same start and the same length.
    return changed > 0 and (changed <= few or (starts_alike and a.format not in UNCOMPRESSED))


def likeness(a: Fingerprint, b: Fingerprint) -> int:
    """How many signs there are that the two were once the same file."""
    ours, theirs = Health.of(a), Health.of(b)
    checksums = (ours.start, theirs.start), (ours.coded_start, theirs.coded_start)
    signs = sum(one == other != 0 for one, other in checksums)
    if a.size == b.size:
        signs += ours.end == theirs.end != 0
        signs += bool(ours.sums and theirs.sums) and ours.changed_sums(theirs) <= _MOST_CHANGED_SUMS
        signs += 4 * (a.digest == theirs.earlier or b.digest == ours.earlier)
    return signs


def may_be_damaged_pair(a: Fingerprint, b: Fingerprint) -> bool:
    """Whether one may be a damaged copy of the other. Only reading both can settle that."""
    if a.digest == b.digest or (is_damaged(a) and is_damaged(b)):
        return False
    if is_damaged(a) or is_damaged(b):
        # An index that an older release wrote has no checksums until it is scrubbed.
        return likeness(a, b) > 0 or not (a.health and b.health)
    ours, theirs = Health.of(a), Health.of(b)
    if a.digest == theirs.earlier or b.digest == ours.earlier:
        return True
    one_ends_blank = bool(ours.end) != bool(theirs.end)
    if a.size == b.size and ours.start == theirs.start != 0 and one_ends_blank:
        return True
    return may_be_twins(a, b)


def keeps_size_and_date(old: Stamp, new: Stamp) -> bool:
    return (old.size, old.mtime_ns) == (new.size, new.mtime_ns)


def after_change(
    old: Fingerprint, old_stamp: Stamp, new: Fingerprint, stamp: Stamp, is_unwritten: bool
) -> Fingerprint:
    """The `new` content of a file, with what its change shows about its health.

    Programs edit files and keep the date, so new tags or a new picture are no damage.
    """
    before, now = Health.of(old), Health.of(new)
    if not (old.is_hashed and new.is_hashed):
        return new
    # Files of zeros are all alike, so what one of them was says nothing about the others.
    if now.fault is Fault.ZEROS or new.digest == before.earlier:
        return new
    is_retagged = bool(before.sums) and before.sums == now.sums
    if not keeps_size_and_date(old_stamp, stamp):
        return new
    if is_unwritten:
        earlier = before.earlier if before.fault is Fault.ROTTED else old.digest
        return replace(now, fault=Fault.ROTTED, earlier=earlier, is_accepted=False).given_to(new)
    if before.fault and not before.is_accepted:
        # It may just have been repaired. If only its tags changed, it is as damaged as it was.
        fault: Fault = Fault.REWRITTEN if before.fault is Fault.ROTTED else before.fault
        return (
            replace(now, fault=fault, earlier=before.earlier).given_to(new) if is_retagged else new
        )
    if not (before.sums and now.sums):
        # A file with the earlier bytes may yet show what has changed.
        return replace(now, earlier=old.digest).given_to(new)
    if not ((now.fault and not before.fault) or may_be_twins(old, new)):
        return new
    fault = now.fault or (Fault.CHANGED if stamp == old_stamp else Fault.REWRITTEN)
    return replace(now, fault=fault, earlier=old.digest, is_accepted=False).given_to(new)


def may_be_patched(old: Fingerprint, new: Fingerprint) -> bool:
    """Whether a file's `new` content might be taken for a damaged copy of its `old` one."""
    before, now = Health.of(old), Health.of(new)
    if before.sums and (before.sums, before.coded_size) == (now.sums, now.coded_size):
        return False
    return old.size == new.size or before.coded_size == now.coded_size or is_damaged(new)
