"""Fingerprint a file from one read and one reduced decode."""

import hashlib
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PIL import Image

from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.hashing import linking, phash
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import NoDecoderError, NoPictureError, decoding
from dedupd.index.imaging.files import Content, content_of
from dedupd.index.imaging.orientation import turn_array
from dedupd.index.imaging.preview import reduce
from dedupd.index.limits import Limits
from dedupd.index.records import Fingerprint, Reading, Trait

# Below this a reduced decode moves the hash by more than a re-save does.
_REDUCED_SIDE = 128
# Low frequencies weigh most, as they do to the eye.
_STEP_WEIGHTS = [1 / (1 + row + column) ** 2 for row in range(8) for column in range(8)]
# Fingerprints a RAW file of which there is no picture, given its size in pixels.
StandIn = Callable[[Content, tuple[int, int], Limits], Fingerprint]


def read_bytes(data: bytes, name: str, *, limits: Limits) -> Reading:
    return read_content(content_of(data, name), limits=limits)


def read_content(content: Content, *, limits: Limits, stand_in: StandIn | None = None) -> Reading:
    """What does not decode still gets a fingerprint, which matches by digest alone."""
    traits, problem = Trait.EXACT_ONLY, ""
    if content.format is not Format.VIDEO:
        try:
            return Reading(content.digest, content.stamp, _decoded(content, limits))
        except UnreadableError as error:
            if isinstance(error, NoPictureError) and stand_in:
                with suppress(UnreadableError):
                    found = stand_in(content, error.size, limits)
                    return Reading(content.digest, content.stamp, found)
            problem = str(error)
            traits |= Trait.NO_DECODER if isinstance(error, NoDecoderError) else Trait.UNREADABLE
    bare = Fingerprint(content.digest, content.size, content.format, traits)
    return Reading(content.digest, content.stamp, bare, problem)


def _decoded(content: Content, limits: Limits) -> Fingerprint:
    if content.size and not content.data and content.format is not Format.UNKNOWN:
        raise UnreadableError(f"at {content.size >> 20} MB it is past the size limit for a picture")
    small, size, source = reduce(content.data, content.format, _REDUCED_SIDE, limits)
    with decoding():
        traits = source.traits() if source else Trait.EXACT_ONLY
        tables = source.tables() if source else []
        # Of two JPEGs with the same tables, the one with fewer scans ranks lower.
        coarser = 1 + source.unfinished if source else 1
        shown_as = source.shown_as() if source and content.format is Format.JPEG else b""
        links = linking.links_in_tags(source, content.data)
    grey = (image := colour.flattened(small.image)).convert("L")
    square = turn_array(phash.grey_square(grey, small.extent), small.turn)
    hashes, firm_hashes = phash.hashes_of(square)
    return Fingerprint(
        content.digest,
        content.size,
        content.format if source else Format.RAW,
        traits,
        *size,
        step=_mean_step(tables[0], coarser) if tables else 0.0,
        hashes=hashes,
        firm_hashes=firm_hashes,
        histogram=phash.histogram_of(image),
        sketch=phash.sketch_of(square),
        shown_as=shown_as,
        links=replace(links, inside=linking.inside_border(grey, small.turn)).pack(),
    )


def of_sensor_data(content: Content, size: tuple[int, int], sensor: bytes) -> Fingerprint:
    """It looks like noise that the digest `sensor` decides, so a search finds only its like."""
    side = phash.SIDE
    image = Image.frombytes("L", (side, side), hashlib.shake_128(sensor).digest(side * side))
    square = phash.grey_square(image, image.size)
    return Fingerprint(
        content.digest,
        content.size,
        Format.RAW,
        Trait.EXACT_ONLY,
        *size,
        hashes=phash.hashes_of(square)[0],
        histogram=phash.histogram_of(image),
        sketch=phash.sketch_of(square),
    )


def _mean_step(table: list[int], factor: float) -> float:
    mean = sum(map(float.__mul__, _STEP_WEIGHTS, map(float, table))) / sum(_STEP_WEIGHTS)
    # As the store will keep it, so that equal tables tie.
    return float(struct.unpack("f", struct.pack("f", mean * factor))[0])
