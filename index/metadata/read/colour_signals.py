"""The ways to name a colour space that the decoders do not apply. All but sRGB are facts."""

import struct
from collections.abc import Sequence
from fractions import Fraction

from PIL import ExifTags

from dedupd.index.imaging import colour
from dedupd.index.metadata.model.contents import COLOUR, Contents

_WHITE, _PRIMARIES = (0.3127, 0.3290), (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_GAMMA = 2.2
# In the code points of ITU-T H.273, where 2 is "unspecified".
_SRGB_PRIMARIES, _SRGB_TRANSFERS = (1, 2), (2, 13)
_ADOBE_RGB = "Adobe RGB"


def _hint(what: str, ours: Sequence[float], srgb: Sequence[float], contents: Contents) -> None:
    is_srgb = len(ours) == len(srgb) and all(
        abs(a - b) <= 0.005 * b for a, b in zip(ours, srgb, strict=True)
    )
    if not is_srgb:
        contents.colour_hints.append(f"{what} {' '.join(f'{number:.5g}' for number in ours[:8])}")


def read_code_points(primaries: int, transfer: int, contents: Contents) -> None:
    """PNG's cICP and HEIF's nclx, which viewers may prefer to a profile."""
    if primaries not in _SRGB_PRIMARIES or transfer not in _SRGB_TRANSFERS:
        contents.add_value(COLOUR, f"primaries {primaries} with transfer {transfer}")


def read_png_chunk(name: str, body: bytes, contents: Contents) -> None:
    if name == "cICP":
        read_code_points(body[0], body[1], contents)
        if body[2:] != b"\0\1":
            contents.add_value(COLOUR, "of narrow range")
    elif name == "gAMA":
        _hint("gamma", [100_000 / struct.unpack(">I", body)[0]], [_GAMMA], contents)
    else:
        numbers = [number / 100_000 for number in struct.unpack(">8I", body)]
        _hint("white", numbers[:2], _WHITE, contents)
        _hint("primaries", numbers[2:], _PRIMARIES, contents)


def read_bmp_end_points(body: bytes, contents: Contents) -> None:
    """Those of a calibrated BMP: three colours in XYZ, and a gamma for each."""
    if any(body):
        contents.colour_hints.append(f"end points {body.hex()}")


def read_unapplied_profile(profile: bytes, contents: Contents) -> None:
    """That of a GIF or BMP, or in a PNG's text, which the decoder passes over."""
    if not colour.looks_like_srgb(profile):
        contents.add_bytes(COLOUR, profile)


def read_exif_index(index: str, contents: Contents) -> None:
    if index == "R03":
        contents.colour_hints.append(_ADOBE_RGB)


def read_exif_tag(tag: int, numbers: list[str], contents: Contents) -> None:
    values = [float(Fraction(number)) for number in numbers if not number.endswith("/0")]
    if tag == ExifTags.Base.WhitePoint:
        _hint("white", values, _WHITE, contents)
    elif tag == ExifTags.Base.PrimaryChromaticities:
        _hint("primaries", values, _PRIMARIES, contents)
    elif tag == ExifTags.Base.Gamma:
        _hint("gamma", values, [_GAMMA], contents)
    elif values not in ([], [0], [1], [0xFFFF]):  # sRGB, or "uncalibrated"
        contents.colour_hints.append(_ADOBE_RGB if values == [2] else f"number {numbers[0]}")
