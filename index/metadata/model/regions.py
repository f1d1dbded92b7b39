"""Where a face is in a picture, as the Metadata Working Group and as Windows write it."""

import math
from dataclasses import replace

from dedupd.index.imaging.orientation import turn_box
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.xmp import Value

_AREA, _RECTANGLE = "mwg-rs:Area", "MPReg:Rectangle"
_MEASURES = ("stArea:x", "stArea:y", "stArea:w", "stArea:h")
# digiKam keeps a region in whole pixels, and writes it back from those.
_ROUNDING = 0.005


def _box(region: Value) -> tuple[float, ...] | None:
    try:
        if rectangle := region.field(_RECTANGLE).text:
            left, top, width, height = map(float, rectangle.split(","))
        else:
            x, y, width, height = (float(region.field(_AREA).field(m).text) for m in _MEASURES)
            left, top = x - width / 2, y - height / 2
    except ValueError:
        return None
    box = left, top, left + width, top + height
    return box if all(map(math.isfinite, box)) else None


def _without_box(region: Value) -> set[xmp.Property]:
    return {field for field in region.fields if field[0] not in (_AREA, _RECTANGLE)}


def are_at_one_place(ours: Value, theirs: Value) -> bool:
    a, b = _box(ours), _box(theirs)
    return bool(a and b and all(abs(m - n) <= _ROUNDING for m, n in zip(a, b, strict=True)))


def is_rounded_to(ours: Value, theirs: Value) -> bool:
    return are_at_one_place(ours, theirs) and _without_box(ours) <= _without_box(theirs)


def person_of(region: Value) -> str:
    return region.field("mwg-rs:Name").text or region.field("MPReg:PersonDisplayName").text


def face(name: str, box: tuple[float, ...]) -> Value:
    area = xmp.struct(_measures(box) | {"stArea:unit": Value("normalized")})
    return xmp.struct({_AREA: area, "mwg-rs:Name": xmp.text(name), "mwg-rs:Type": Value("Face")})


def _measures(box: tuple[float, ...]) -> dict[str, Value]:
    left, top, right, bottom = box
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return {m: Value(f"{n:.6f}") for m, n in zip(_MEASURES, numbers, strict=True)}


def turned(region: Value, turn: int) -> Value | None:
    """None for a point, a circle, or a region with measures that are not understood."""
    if not turn or len(_without_box(region)) == len(region.fields):
        return region
    box = _box(region)
    if box is None or region.field("mwg-rs:Rotation").text.strip("+-0."):
        return None
    if not region.field("mwg-rs:Extensions").is_empty:
        return None
    left, top, right, bottom = box = turn_box(box, turn)
    width, height, fields = right - left, bottom - top, dict(region.fields)
    if _RECTANGLE in fields:
        fields[_RECTANGLE] = Value(", ".join(f"{n:.6f}" for n in (left, top, width, height)))
    else:
        fields[_AREA] = xmp.struct(dict(fields[_AREA].fields) | _measures(box))
    return replace(region, fields=xmp.struct(fields).fields)
