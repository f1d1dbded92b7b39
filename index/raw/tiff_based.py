"""Account for a RAW file that is a kind of TIFF: DNG, CR2, NEF, ARW, ORF, RW2 and others."""

from dataclasses import replace

from PIL.ExifTags import Base as Tag

from dedupd.index.containers import walks
from dedupd.index.containers.tiff_directories import Directory, Span, Tiff
from dedupd.index.metadata.model.contents import APPENDED, Contents
from dedupd.index.metadata.read import exif, jpeg_contents
from dedupd.index.raw import sony

PREVIEW = "another preview picture"
_LAYOUT = (
    *(Tag.ImageWidth, Tag.ImageLength, Tag.BitsPerSample, Tag.Compression, Tag.SamplesPerPixel),
    *(Tag.PhotometricInterpretation, Tag.PlanarConfiguration, Tag.Predictor, Tag.SampleFormat),
    *(Tag.RowsPerStrip, Tag.TileWidth, Tag.TileLength, Tag.FillOrder),
)
_SENSOR_COLOURS = ((32803,), (34892,))  # a mosaic, and linear RAW
_PANASONIC, _PANASONIC_JPEG, _PANASONIC_SENSOR = b"IIU\0", 0x2E, 0x118


def read(data: bytes, contents: Contents) -> list[bytes]:
    """Gives the sensor data. Raises ValueError if there is none."""
    tiff = Tiff.of(data)
    directories = list(tiff.pictures())
    covered: list[Span] = [(0, 16 if tiff.big or data[8:10] == b"CR" else 8)]
    if sum(end - start for each in directories for start, end in _pieces(each, data)) > 4 * len(
        data
    ):
        raise ValueError("pictures that overlap")
    sensor = max(directories, key=lambda directory: _likeness_to_a_sensor(directory, data))
    for directory in directories:
        covered += [directory.span, *_pieces(directory, data)]
        covered += [(entry.start, entry.start + entry.size) for entry in directory.entries]
        covered += _read_tags(tiff, directory, contents)
        if directory is not sensor:
            contents.add_bytes(PREVIEW, b"".join(data[a:b] for a, b in _pieces(directory, data)))
    contents.orientation = int(next(iter(directories[0].numbers(Tag.Orientation)), 1))
    contents.add_bytes(APPENDED, walks.uncovered(data, covered))
    if not any(pieces := [data[start:end] for start, end in _pieces(sensor, data)]):
        raise ValueError("no sensor data")
    return [data[:4], repr([sensor.numbers(tag) for tag in _LAYOUT]).encode(), *pieces]


def _pieces(directory: Directory, data: bytes) -> list[Span]:
    if data.startswith(_PANASONIC) and (start := directory.numbers(_PANASONIC_SENSOR)):
        return [(int(start[0]), len(data))]
    return [(start, min(end, len(data))) for start, end in directory.pieces() if start < len(data)]


def _likeness_to_a_sensor(directory: Directory, data: bytes) -> tuple[bool, int]:
    has_sensor_colours = directory.numbers(Tag.PhotometricInterpretation) in _SENSOR_COLOURS
    return has_sensor_colours, sum(end - start for start, end in _pieces(directory, data))


def _read_tags(tiff: Tiff, directory: Directory, contents: Contents) -> list[Span]:
    """A tag that only says where something is changes with every rewrite, and is no fact."""
    covered, plain, is_panasonic = [], [], tiff.data.startswith(_PANASONIC)
    for entry in directory.entries:
        if entry.tag == Tag.DNGPrivateData and entry.size == 4:
            covered += sony.read_private_data(tiff, entry, contents)
        elif is_panasonic and entry.tag == _PANASONIC_JPEG:
            read_preview(bytes(entry.raw), contents)
        elif entry.tag != Tag.SubIFDs and not (is_panasonic and entry.tag == _PANASONIC_SENSOR):
            plain.append(entry)
    return covered + exif.read_directory(tiff, replace(directory, entries=tuple(plain)), contents)


def read_preview(jpeg: bytes, contents: Contents) -> None:
    """A JPEG that holds the RAW file's tags."""
    jpeg_contents.read(jpeg, contents)
    scans = (part for part in walks.jpeg_segments(jpeg) if part.name == walks.SCAN)
    contents.add_bytes(PREVIEW, jpeg[next((scan.start for scan in scans), 0) :])
