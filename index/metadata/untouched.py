"""Tell a JPEG that is as its camera wrote it, and so was made from no other picture file.

Many programs copy every tag to an edit or a re-save, so the tags alone prove nothing. The file
must also be laid out as a camera's chip does it, and the common encoders do not.
"""

import re
from functools import cache
from io import BytesIO

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile

from dedupd.index.imaging.decode import Source
from dedupd.index.metadata.dates.headers import exif_tags_in, text_of
from dedupd.index.metadata.model import maker_notes
from dedupd.index.metadata.read.file_contents import contents_of

# EXIF comes first, and then the maker's own segments. One segment has all the quantisation tables,
# and one the standard's Huffman tables. It has a baseline frame, and may have an interval.
_CAMERAS_LAYOUT = re.compile(r"E1(?: E[1-9A-C])*(?: (?:DB|C4|C0|DD))+")
_STANDARD_HUFFMAN_BYTES = 416
_EDITORS_XMP = re.compile(rb"xmpMM:|CreatorTool|photoshop:|crs:")
_WORD = re.compile(rb"(?<![\w\x80-\xff])[a-z\x80-\xff]{3,}(?!\w)")
_WORDS_OF_FIRMWARE = {b"camera", b"digital", b"firmware", b"ver", b"version"}


def came_first(original: Source, copy: Source) -> bool:
    """Whether `original` is untouched, and `copy` has lost what a camera writes."""
    if not (_is_coded_by_a_camera(original) and _is_unmarked(original)):
        return False
    return all(name != maker_notes.NAME for name, *_ in contents_of(copy).others)


def _is_coded_by_a_camera(source: Source) -> bool:
    segments = source.header_segments
    names = [each.name for each in segments]
    if not _CAMERAS_LAYOUT.fullmatch(" ".join(names)) or names.count("DB") != 1:
        return False
    if [len(each.body) for each in segments if each.name == "C4"] != [_STANDARD_HUFFMAN_BYTES]:
        return False
    luma, *colour = source.tables()
    return bool(colour) and luma != colour[0] and tuple(luma) not in _tables_of_libjpeg()


def _is_unmarked(source: Source) -> bool:
    if any(each.name == "E1" and _EDITORS_XMP.search(each.body) for each in source.header_segments):
        return False
    tags = exif_tags_in(source.header.info.get("exif", b""))
    if Tag.MakerNote not in tags or not any(tags[Tag.MakerNote].raw):
        return False
    sides = (tags.get(tag) for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight))
    if [list(side.numbers()) for side in sides if side] != [[n] for n in source.header.size]:
        return False

    def words(*names: int) -> set[bytes]:
        return {word for name in names for word in _WORD.findall(text_of(tags.get(name)).lower())}

    saved, taken = (text_of(tags.get(tag)) for tag in (Tag.DateTime, Tag.DateTimeOriginal))
    programs = words(Tag.Software, Tag.ProcessingSoftware) - words(Tag.Make, Tag.Model)
    return saved in (b"", taken) and programs <= _WORDS_OF_FIRMWARE


@cache
def _tables_of_libjpeg() -> set[tuple[int, ...]]:
    """For luma, at each quality. Nearly every program that leaves no mark uses these."""
    tables, pixel = set(), Image.new("L", (1, 1))
    for quality in range(1, 101):
        pixel.save(file := BytesIO(), "JPEG", quality=quality)
        tables.add(tuple(JpegImageFile(BytesIO(file.getvalue())).quantization[0]))
    return tables
