"""Compare two stills whose pixels cannot be compared in full, by their coded data.

These are animations, files of several pages, and colour of more than 8 bits. All that is left out
here is a tag, which `metadata` accounts for.
"""

from collections.abc import Iterator

from PIL import ExifTags

from dedupd.index.containers import heif_items, walks
from dedupd.index.containers.coded_data import spans_of
from dedupd.index.containers.tiff_directories import Tiff
from dedupd.index.formats import Format
from dedupd.index.imaging.coded import coded_picture
from dedupd.index.imaging.decode import Source
from dedupd.index.metadata.model import harmless
from dedupd.index.metadata.read.file_contents import contents_of

Tag = ExifTags.Base
_PNG_TAGS = "tEXt", "zTXt", "iTXt", "eXIf", "tIME", "pHYs", "bKGD", "orNT"
_WEBP_TAGS = "EXIF", "XMP ", "XMP\0"
_ENDS = walks.TRAILER, walks.UNCLOSED
_GIF_COMMENT, _GIF_VERSION_BYTES = "FE", 6
_TIFF_POINTERS = {Tag.ExifOffset, Tag.GPSInfo}
_TIFF_NOTES = {
    *(Tag.Software, Tag.HostComputer, Tag.ProcessingSoftware, Tag.ImageUniqueID),
    *(Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, 0xEA1C, 0xEA1D),
}
_TIFF_LAYOUT = harmless.EXIF_TAGS - _TIFF_NOTES


def have_same_code(ours: Source, theirs: Source) -> bool:
    """Whether any decoder must show the same for both, in every frame."""
    if ours.format is not theirs.format or _shown_as(ours) != _shown_as(theirs):
        return False
    code = list(_code_of(ours))
    return any(code) and code == list(_code_of(theirs))


def _shown_as(source: Source) -> tuple[object, ...]:
    across, down = source.header.info.get("dpi") or source.header.info.get("aspect") or (1, 1)
    shape_of_a_pixel = round(float(across / down), 2) if across > 0 and down > 0 else 1
    return source.profile, source.header.size, shape_of_a_pixel, contents_of(source).orientation


def _code_of(source: Source) -> Iterator[object]:
    data = source.data
    match source.format:
        case Format.JPEG | Format.JXL:
            if (coded := coded_picture(source)).data:
                yield coded
                *_, end = walks.jpeg_segments(data)
                yield end.body  # further views
        case Format.PNG:
            yield _of_png(data)
        case Format.WEBP:
            for name, body, _ in walks.riff_chunks(data):
                if name not in (*_WEBP_TAGS, *_ENDS):
                    yield name, body[1:] if name == "VP8X" else body  # its flags list the tags
        case Format.GIF:
            yield _of_gif(data)
        case Format.HEIF | Format.AVIF:
            yield from _of_items(data)
        case Format.TIFF:
            yield from _of_tiff(data)


def _of_png(data: bytes) -> bytes:
    *chunks, end = walks.png_chunks(data)
    tags = (each for each in chunks if each.name in _PNG_TAGS)
    return walks.uncovered(data[: end.start], spans_of(tags, before=8, after=4))


def _of_gif(data: bytes) -> bytes:
    *blocks, end = walks.gif_blocks(data)
    tags = (b for b in blocks if b.name == _GIF_COMMENT or b.body.startswith(walks.GIF_XMP))
    spans = [(0, _GIF_VERSION_BYTES), *spans_of(tags, before=2, after=1)]
    return walks.uncovered(data[: end.start], spans)


def _of_items(data: bytes) -> Iterator[object]:
    if any(box.name == "moov" for box in walks.iso_boxes(data)):
        yield data  # an animation's frames and their times are in no item
    for item in heif_items.items_of(data):
        if item.type not in ("Exif", "mime"):
            properties = [(name, body) for name, body, _ in item.properties]
            yield item.id, item.type, item.is_primary, item.references, properties
            yield item.content(data)


def _of_tiff(data: bytes) -> Iterator[object]:
    """Only the first page's tags are read as facts, so those of a later one must be the same."""
    tiff = Tiff.of(data)
    yield tiff.order
    for number, page in enumerate(tiff.pictures()):
        if number and any(entry.tag in _TIFF_POINTERS for entry in page.entries):
            yield data
        yield [each for each in page.values() if number or each[0] in _TIFF_LAYOUT]
        yield [memoryview(data)[start:end] for start, end in page.pieces()]
    if page.next:  # it has more pages than are read
        yield data
