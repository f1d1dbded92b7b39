"""Find the coded picture in a file, apart from its tags, and compare it without decoding it."""

from dataclasses import dataclass

import numpy as np
from PIL import TiffImagePlugin

from dedupd.index.containers import heif_items, walks
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source

# Two separate encodings agree in about one byte of 256, so a half is far beyond chance.
_MIN_SHARE_OF_EQUAL_BYTES = 0.5
_JPEG_COMMENT, _JPEG_APPLICATION = "FE", "E"
_TIFF_OFFSETS_AND_LENGTHS = (273, 279), (324, 325)  # the tags for strips, and for tiles


@dataclass(frozen=True, slots=True)
class Coded:
    """A picture as its encoder wrote it. Tagging the file changes neither part."""

    data: bytes
    tables: bytes = b""  # all else that decides its pixels; only read from a JPEG, HEIC or AVIF


def coded_picture(source: Source) -> Coded:
    data = source.data
    match source.format:
        case Format.JPEG:
            return _of_jpeg(source)
        case Format.HEIF | Format.AVIF:
            return _of_items(data)
        case Format.PNG:
            starts = [part.start for part in walks.png_chunks(data) if part.name == "IDAT"]
            last = max(starts, default=0)
            checksum_end = last + int.from_bytes(data[last - 8 : last - 4], "big") + 4
            return Coded(data[min(starts, default=0) : checksum_end])
        case Format.WEBP:
            parts = (p for p in walks.riff_chunks(data) if p.name in ("VP8 ", "VP8L", "ALPH"))
            return Coded(b"".join(part.body for part in parts))
        case Format.JXL:
            parts = (p for p in walks.iso_boxes(data) if p.name in ("jxlc", "jxlp"))
            skipped = {"jxlc": 0, "jxlp": 4}  # a partial box starts with its number
            return Coded(b"".join(part.body[skipped[part.name] :] for part in parts) or data)
        case _ if isinstance(header := source.header, TiffImagePlugin.TiffImageFile):
            spans = (
                span
                for offsets, lengths in _TIFF_OFFSETS_AND_LENGTHS
                for span in zip(
                    header.tag_v2.get(offsets, ()), header.tag_v2.get(lengths, ()), strict=False
                )
            )
            # Raw samples have no code to break, and two files may differ where nothing shows.
            is_raw = header.info.get("compression") == "raw"
            return Coded(b"" if is_raw else b"".join(data[at : at + n] for at, n in spans))
    return Coded(b"")  # GIF and BMP are lossless, so their pixels show every change that matters


def differ_in_places(a: bytes, b: bytes) -> bool:
    """Whether they have one length and are mostly equal, as a file and its rotted twin are."""
    if len(a) != len(b) or a == b:
        return False
    equal = np.count_nonzero(np.frombuffer(a, np.uint8) == np.frombuffer(b, np.uint8))
    return bool(equal >= _MIN_SHARE_OF_EQUAL_BYTES * len(a))


def _of_jpeg(source: Source) -> Coded:
    *segments, end = walks.jpeg_segments(source.data)
    names = [segment.name for segment in segments]
    if walks.SCAN not in names:
        return Coded(b"")
    first_scan = names.index(walks.SCAN)
    tables = [
        name.encode() + body
        for name, body, _ in segments[:first_scan]
        if name != _JPEG_COMMENT and not name.startswith(_JPEG_APPLICATION)
    ]
    # These two segments can say that the channels are RGB, or overrule names that say so.
    info = source.header.info
    if "adobe" in info or any(channel.name == ord("R") for channel in source.channels):
        tables.append(repr((info.get("adobe_transform"), "jfif" in info)).encode())
    data = source.data[segments[first_scan].start : end.start]
    return Coded(data, b"".join(tables) + source.profile)


def _of_items(data: bytes) -> Coded:
    """The main picture and its tiles. Its transparency and the like count among the tables."""
    try:
        items = {item.id: item for item in heif_items.items_of(data)}
    except ValueError:
        return Coded(b"")
    main = [item for item in items.values() if item.is_primary]
    beside = [item for item in items.values() if main and main[0].id in item.refers_to("auxl")]

    def with_tiles(pictures: list[heif_items.Item]) -> list[heif_items.Item]:
        tiles = (id for item in pictures for how, id in item.references if how == "dimg")
        return pictures + [items[id] for id in tiles if id in items]

    main, beside = with_tiles(main), with_tiles(beside)
    if any(item.refers_to("dimg") for item in main[1:]):  # made from tiles that are not listed
        return Coded(b"")
    tables = [
        item.type.encode() + b"".join(name.encode() + body for name, body, _ in item.properties)
        for item in main + beside
    ]
    return Coded(
        b"".join(item.content(data) for item in main),
        b"".join(tables + [item.content(data) for item in beside]),
    )
