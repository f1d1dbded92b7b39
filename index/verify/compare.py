"""Decode two pictures, and say what kind of match they are and what the subject adds."""

import hashlib
from dataclasses import replace

import numpy as np

from dedupd.index.comparison import ORIENTATIONS, Candidate, Comparison, Kind, Side
from dedupd.index.formats import Format
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import turn_box, undo
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.records import Fingerprint, Trait
from dedupd.index.verify.align import Difference, verify

_STEP_TOLERANCE = 1.05
# Equal pixels give equal sketches, but for one coming from a reduced decode.
_GAP_OF_EQUAL_JPEGS, _GAP_OF_EQUAL_PIXELS = 0.05, 6.0
_STRIP_ROWS = 256
_ONLY_8_BITS = "it has 16 bits a pixel, of which only 8 are verified"


def compare(
    subject: Side, other: Side, candidate: Candidate, recolour: bool, *, limits: Limits
) -> tuple[Comparison, tuple[bytes, bytes]]:
    """The comparison, and each side's pixel digest if it is known by now."""
    a, b = subject.fingerprint, other.fingerprint
    digests = a.pixel_digest, b.pixel_digest
    contents = bytes_of(subject, limits), bytes_of(other, limits)
    with decoding():
        ours, theirs = Source(contents[0], a.format, limits), Source(contents[1], b.format, limits)
        if _may_share_pixels(a, b, candidate):
            digests = digests[0] or pixel_digest(ours), digests[1] or pixel_digest(theirs)
        if digests[0] and digests[0] == digests[1]:
            found = Comparison(Kind.PIXEL, "the same pixels")
        else:
            found = _verified(a, b, ours, theirs, candidate.turn, recolour)
        if found.kind is not Kind.SIMILAR and not found.better:
            if found.kind is Kind.COPY and ours.header.mode in colour.DEEP_GREY_MODES:
                found = replace(found, better=_ONLY_8_BITS)
            else:
                found = replace(found, adds=facts.surplus(ours, theirs))
    return replace(found, distance=candidate.distance), digests


def _may_share_pixels(a: Fingerprint, b: Fingerprint, candidate: Candidate) -> bool:
    if (a.width, a.height) != (b.width, b.height) or candidate.turn:
        return False
    if a.format is b.format is Format.JPEG:
        return a.step == b.step and candidate.gap <= _GAP_OF_EQUAL_JPEGS
    possible = a.format is b.format or Trait.LOSSLESS in a.traits | b.traits
    return possible and candidate.gap <= _GAP_OF_EQUAL_PIXELS


def pixel_digest(source: Source) -> bytes:
    """Of the upright RGBA pixels and the colour space that they are in."""
    source.limits.reserve(source.peak_bytes() * (2 if source.turn else 1))
    image = source.upright()
    kind = "deep" if image.mode in colour.DEEP_GREY_MODES else "CMYK" * (image.mode == "CMYK")
    digest = hashlib.sha256(f"{image.size}{kind}".encode() + colour.space_id(source.profile))
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(image.height, top + _STRIP_ROWS)))
        if kind:
            digest.update(np.asarray(strip).astype("<u2").tobytes())
        elif image.has_transparency_data:
            pixels = np.array(strip.convert("RGBA"))
            pixels[pixels[..., 3] == 0] = 0  # encoders change what cannot be seen
            digest.update(pixels.tobytes())
        else:
            digest.update(strip.convert("RGBA").tobytes())
    return digest.digest()


def _better(a: Fingerprint, b: Fingerprint, ours: Source, theirs: Source) -> str:
    """In what way `a` is of better quality than `b`, if any."""
    if Trait.DAMAGED in b.traits:
        return "the other is damaged"
    if a.pixels > b.pixels:
        return f"it has more pixels ({a.width}×{a.height} against {b.width}×{b.height})"
    if ours.header.mode == "CMYK" != theirs.header.mode:
        return "it holds CMYK separations"
    if a.step and b.step * (a.pixels / b.pixels) ** 0.5 > a.step * _STEP_TOLERANCE:
        return "it is less compressed"
    return ""


def _verified(
    a: Fingerprint, b: Fingerprint, ours: Source, theirs: Source, turn: int, recolour: bool
) -> Comparison:
    surplus = _better(a, b, ours, theirs)
    difference: Difference | None = None
    if a.pixels <= b.pixels and (not surplus or a.pixels < b.pixels):
        difference = verify(theirs, ours, turn, recolour)
        if difference is None:
            return Comparison(Kind.COPY, _describe(a, b, turn), surplus, turn=turn)
    # Between two JPEGs of one size, the tables have already said which could be the copy.
    if difference is None or (a.pixels == b.pixels and not (a.step and b.step)):
        reverse = verify(ours, theirs, undo(turn), recolour)
        if reverse is None:
            surplus = surplus or "the other was made from it"
            return Comparison(
                Kind.COPY, "the same picture, and the match is the poorer file", surplus, turn=turn
            )
        region = turn_box(reverse.region, turn) if reverse.region else None
        difference = difference or replace(reverse, region=region)
    return Comparison(Kind.SIMILAR, difference.reason, turn=turn, region=difference.region)


def _describe(a: Fingerprint, b: Fingerprint, turn: int) -> str:
    changes = ["re-encoded" if a.format is b.format else f"saved as {a.format.name}"]
    if a.pixels < b.pixels:
        changes.append(f"shrunk to {a.width}×{a.height}")
    if turn:
        changes.append(ORIENTATIONS[turn])
    return "the same picture, " + ", ".join(changes)
