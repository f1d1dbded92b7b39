"""Decode two pictures, and say what kind of match they are and what the subject adds."""

import hashlib
from dataclasses import replace

import numpy as np

from dedupd.index.comparison import NOT_COMPARABLE, ORIENTATIONS, Candidate, Comparison, Kind, Side
from dedupd.index.formats import Format
from dedupd.index.imaging import colour
from dedupd.index.imaging.coded import Coded, coded_picture, differ_in_places
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import turn_box, undo
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.records import Fingerprint, Trait
from dedupd.index.verify import Difference, direction, verify
from dedupd.index.verify.masks import hides_more
from dedupd.index.verify.same_code import have_same_code

# Equal pixels give equal sketches, but for one coming from a reduced decode.
_GAP_OF_EQUAL_JPEGS, _GAP_OF_EQUAL_PIXELS = 0.05, 6.0
_STRIP_ROWS = 256
_PHOTOMETRIC = 262  # the TIFF tag that is 0 if white is zero
_SAME_PIXELS = Comparison(Kind.PIXEL, "the same pixels")
_SAME_CODE = Comparison(Kind.PIXEL, "the same coded picture")
_OTHER_CODE = Comparison(Kind.SIMILAR, NOT_COMPARABLE)
_HIDES_MORE = "it has more of the picture under its transparent part"
_TWINS = Comparison(Kind.SIMILAR, "they differ in only a few bytes, so one of them may be damaged")


def compare_each(
    subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, *, limits: Limits
) -> list[tuple[Comparison, tuple[bytes, bytes]]]:
    """Each subject's comparison, and each side's pixel digest if it is known by now."""
    b, results = other.fingerprint, []
    content = bytes_of(other, limits)
    with decoding():
        theirs = Source(content, b.format, limits, keeps_pixels=len(subjects) > 1)
        their_code = coded_picture(theirs)
    for subject, candidate in subjects:
        a, content = subject.fingerprint, bytes_of(subject, limits)
        digests = a.pixel_digest, b.pixel_digest
        with decoding():
            ours = Source(content, a.format, limits)
            if ours.header.mode in colour.DEEP_GREY_MODES:
                digests = b"", b""  # those that release 0.3 stored leave out two tags
            our_code = coded_picture(ours)
            if a.comparable and b.comparable:
                found = _by_coded_data(ours, theirs, our_code, their_code)
            else:
                found = _SAME_CODE if have_same_code(ours, theirs) else _OTHER_CODE
            if not found and _may_share_pixels(a, b, candidate):
                digests = digests[0] or pixel_digest(ours), digests[1] or pixel_digest(theirs)
            if not found and digests[0] and digests[0] == digests[1]:
                found = _SAME_PIXELS
            if not found and not candidate.turn and _has_other_tables(our_code, their_code):
                found = _TWINS
            found = found or _verified(a, b, ours, theirs, candidate.turn, recolour)
            if found.kind is not Kind.SIMILAR:
                found = facts.with_surplus_of_stills(found, ours, theirs)
                if a.comparable and not found.better and hides_more(ours, theirs):
                    found = replace(found, better=_HIDES_MORE)
        b = replace(b, pixel_digest=digests[1])
        results.append((replace(found, distance=candidate.distance), digests))
    return results


def _by_coded_data(ours: Source, theirs: Source, a: Coded, b: Coded) -> Comparison | None:
    """The verdict, if it needs no decoding. No encoder changes a few bytes and keeps the rest."""
    if ours.format is not theirs.format:
        return None
    if a.data and a == b and ours.format in (Format.JPEG, Format.HEIF):
        return _SAME_PIXELS if ours.turn == theirs.turn else None
    # Damage to the file's structure can hide where the coded data ends.
    compared = (a.data, b.data) if len(a.data) == len(b.data) else (ours.data, theirs.data)
    return _TWINS if differ_in_places(*compared) else None


def _has_other_tables(a: Coded, b: Coded) -> bool:
    return a.data == b.data and differ_in_places(a.tables, b.tables)


def _may_share_pixels(a: Fingerprint, b: Fingerprint, candidate: Candidate) -> bool:
    if (a.width, a.height) != (b.width, b.height) or candidate.turn:
        return False
    if a.step and b.step:
        return a.step == b.step and candidate.gap <= _GAP_OF_EQUAL_JPEGS
    possible = a.format is b.format or Trait.LOSSLESS in a.traits | b.traits
    return possible and candidate.gap <= _GAP_OF_EQUAL_PIXELS


def pixel_digest(source: Source) -> bytes:
    """Of the upright RGBA pixels and the colour space that they are in."""
    source.limits.reserve(source.peak_bytes() * (2 if source.turn else 1))
    image = source.upright()
    kind = ""
    if image.mode in colour.DEEP_GREY_MODES:  # whose samples Pillow gives as they are stored
        is_negative = getattr(source.header, "tag_v2", {}).get(_PHOTOMETRIC) == 0
        kind = f"deep{' negative' * is_negative}{image.info.get('transparency', '')}"
    if image.mode == "CMYK":
        kind = "CMYK"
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


def _verified(
    a: Fingerprint, b: Fingerprint, ours: Source, theirs: Source, turn: int, recolour: bool
) -> Comparison:
    """Either may be the copy. The one that ranks lower is tried as that first."""
    if {ours.header.mode, theirs.header.mode} <= {*colour.DEEP_GREY_MODES}:
        return _OTHER_CODE  # only their top 8 bits could be compared, and a dim picture has none
    better = direction.plainly_better(a, b, ours, theirs)
    ours_first = a.pixels < b.pixels or (a.pixels == b.pixels and not 0 < a.step < b.step)
    found: list[Difference] = []
    for ours_as_copy in (ours_first, not ours_first)[: 2 if a.pixels == b.pixels else 1]:
        if ours_as_copy:
            if not (difference := verify(theirs, ours, turn, recolour)):
                return Comparison(Kind.COPY, _describe(a, b, turn), better, turn=turn)
        elif not (difference := verify(ours, theirs, undo(turn), recolour)):
            reason = "the same picture, and the match is the poorer file"
            why = "it is less compressed" if 0 < a.step < b.step else "the other was made from it"
            return Comparison(Kind.COPY, reason, better or why, turn=turn)
        elif difference.region:
            difference = replace(difference, region=turn_box(difference.region, turn))
        found.insert(0 if ours_as_copy else len(found), difference)
        # What the coarser of two JPEGs cannot explain, the finer will not either.
        if ours_as_copy and difference.region and a.step and b.step:
            break
    return Comparison(Kind.SIMILAR, found[0].reason, turn=turn, region=found[0].region)


def _describe(a: Fingerprint, b: Fingerprint, turn: int) -> str:
    changes = ["re-encoded" if a.format is b.format else f"saved as {a.format.name}"]
    if a.pixels < b.pixels:
        changes.append(f"shrunk to {a.width}×{a.height}")
    if turn:
        changes.append(ORIENTATIONS[turn])
    return "the same picture, " + ", ".join(changes)
