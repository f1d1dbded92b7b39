"""Read a picture's Links from its tags and its reduced pixels."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from dedupd.index.hashing import phash
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.orientation import turn_array
from dedupd.index.links import MOST_KEYS, Links, key_of
from dedupd.index.metadata.dates.headers import exif_tags_in, text_of
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.records import FrameHash

Tag = ExifTags.Base
_PLAIN_LEVELS = 4  # how far a border's pixels may be from its colour
_LEAST_SHARE_OF_EDGE = 0.25  # that has the border's colour
_STRAY_SHARE = 0.05  # of a line in the border
_INSIDE_SHARES = 0.05, 0.95  # of the whole
_LEAST_INSIDE_PIXELS = 24


def links_in_tags(source: Source | None, data: bytes) -> Links:
    """Without a `source` it is a RAW file."""
    info = source.header.info if source else {}
    block = info.get("exif") or (data if not source or data[:2] in (b"II", b"MM") else b"")
    named = _of_xmp(info.get("xmp") or b"")
    return replace(_of_exif(block), own=named.own, sources=named.sources)


def _of_exif(block: bytes) -> Links:
    tags = exif_tags_in(block) if block else {}
    make, model, time, fraction, serial = (
        text_of(tags.get(tag)).decode("latin-1")
        for tag in (
            *(Tag.Make, Tag.Model, Tag.DateTimeOriginal),
            *(Tag.SubsecTimeOriginal, Tag.BodySerialNumber),
        )
    )
    moment = Moment.parse(time) if make or model else None
    if not (moment and moment.time and "T" in moment.clock) or moment.is_unset:
        return Links()
    # Programs write a fraction with more or fewer zeros at its end, and a serial at its start.
    return Links(
        key_of(f"{make}\0{model}\0{moment.clock}"),
        key_of(fraction.rstrip("0"))[:4] if fraction else b"",
        key_of(serial.lstrip("0"))[:4] if serial else b"",
    )


def _of_xmp(packet: bytes) -> Links:
    if isinstance(packet, bytes) and (b"/xap/1.0/mm/" in packet or b"RawFileName" in packet):
        from dedupd.index.metadata.model import pointers, xmp  # most scans need no XML parser

        with suppress(ValueError):
            properties = list(xmp.parse(packet))
            own = list(dict.fromkeys(map(key_of, pointers.own_ids(properties))))
            named = dict.fromkeys(map(key_of, pointers.sources_named(properties)))
            sources = [key for key in named if key not in own]
            return Links(own=tuple(own[:MOST_KEYS]), sources=tuple(sources[:MOST_KEYS]))
    return Links()


def inside_border(grey: Image.Image, turn: int) -> FrameHash | None:
    """The look of the largest thing on a plain ground, which leaves out a screenshot's buttons."""
    levels = np.asarray(grey)
    edge = np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])
    counts = np.bincount(edge)
    ground = int(counts.argmax())
    if counts[max(0, ground - 1) : ground + 2].sum() < _LEAST_SHARE_OF_EDGE * len(edge):
        return None
    differs = np.abs(levels.astype(np.int16) - ground) > _PLAIN_LEVELS
    top, bottom = _longest_run(differs.mean(axis=1) > _STRAY_SHARE)
    if bottom - top < _LEAST_INSIDE_PIXELS:
        return None
    left, right = _longest_run(differs[top:bottom].mean(axis=0) > _STRAY_SHARE)
    share = (right - left) * (bottom - top) / levels.size
    if right - left < _LEAST_INSIDE_PIXELS or not _INSIDE_SHARES[0] < share < _INSIDE_SHARES[1]:
        return None
    inside = grey.crop((left, top, right, bottom))
    return phash.frame_hash(turn_array(phash.grey_square(inside, inside.size), turn))


def _longest_run(flags: NDArray[np.bool_]) -> tuple[int, int]:
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    start, end = runs[np.diff(runs).argmax()] if len(runs) else (0, 0)
    return int(start), int(end)
