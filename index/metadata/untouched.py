"""Tell a JPEG that is as its camera wrote it, and so was made from no other picture file.

Many programs copy every tag to an edit or a re-save, so the tags alone prove nothing. The file
must also be coded as no such program would code it.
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

# Tables, a baseline frame, a restart interval, and the segments APP0 to APP12. Editors add
# APP13, APP14 or a comment.
_CAMERAS_SEGMENTS = {"C0", "C4", "DB", "DD", *(f"E{n:X}" for n in range(13))}
_EDITORS_XMP = re.compile(rb"xmpMM:|CreatorTool|photoshop:|crs:")
_WORD = re.compile(rb"\b[a-z]{3,}\b")
_WORDS_OF_FIRMWARE = {b"camera", b"digital", b"firmware", b"ver", b"version"}


def came_first(original: Source, copy: Source) -> bool:
    """Whether `original` is untouched, and `copy` has lost what a camera writes."""
    if not _is_untouched(original):
        return False
    return all(name != maker_notes.NAME for name, *_ in contents_of(copy).others)


def _is_untouched(source: Source) -> bool:
    segments = source.header_segments
    if not segments or any(each.name not in _CAMERAS_SEGMENTS for each in segments):
        return False
    if any(each.name == "E1" and _EDITORS_XMP.search(each.body) for each in segments):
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
    is_unmarked = saved in (b"", taken) and programs <= _WORDS_OF_FIRMWARE
    return is_unmarked and tuple(source.tables()[0]) not in _tables_of_libjpeg()


@cache
def _tables_of_libjpeg() -> set[tuple[int, ...]]:
    """For luma, at each quality. Nearly every program that leaves no mark uses these."""
    tables, pixel = set(), Image.new("L", (1, 1))
    for quality in range(1, 101):
        pixel.save(file := BytesIO(), "JPEG", quality=quality)
        tables.add(tuple(JpegImageFile(BytesIO(file.getvalue())).quantization[0]))
    return tables
