"""Read EXIF, and a TIFF file's tags, into the XMP properties that mean the same."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction

from PIL import ExifTags

from dedupd.index.containers.tiff_directories import (
    ASCII,
    RATIONAL,
    SIGNED_RATIONAL,
    Directory,
    Span,
    Tiff,
    TiffTag,
)
from dedupd.index.containers.walks import uncovered
from dedupd.index.metadata.model import harmless, maker_notes, xmp
from dedupd.index.metadata.model.contents import APPENDED, COMMENT, Contents, Origin, decoded
from dedupd.index.metadata.model.meanings import SAVED, TAKEN, coordinate_text
from dedupd.index.metadata.read import colour_signals, photoshop

Tag = ExifTags.Base
_SAME_NAMES = {
    "tiff": "Make Model",
    "exif": """ExposureTime FNumber ExposureProgram SpectralSensitivity ISOSpeedRatings
        ShutterSpeedValue ApertureValue BrightnessValue ExposureBiasValue MaxApertureValue
        SubjectDistance MeteringMode LightSource FocalLength FlashEnergy FocalPlaneXResolution
        FocalPlaneYResolution FocalPlaneResolutionUnit ExposureIndex SensingMethod FileSource
        SceneType CustomRendered ExposureMode WhiteBalance DigitalZoomRatio FocalLengthIn35mmFilm
        SceneCaptureType GainControl Contrast Saturation Sharpness SubjectDistanceRange
        RelatedSoundFile""",
    "exifEX": """SensitivityType StandardOutputSensitivity RecommendedExposureIndex ISOSpeed
        CameraOwnerName BodySerialNumber LensSpecification LensMake LensModel LensSerialNumber
        CompositeImage""",
}
_PROPERTIES: dict[int, str] = {
    ExifTags.Base[name]: f"{prefix}:{name}"
    for prefix, names in _SAME_NAMES.items()
    for name in names.split()
} | {
    Tag.ImageDescription: "dc:description",
    Tag.Artist: "dc:creator",
    Tag.Copyright: "dc:rights",
    Tag.Rating: "xmp:Rating",
    Tag.RatingPercent: "MicrosoftPhoto:Rating",
    0x9214: "exif:SubjectArea",
}
_WINDOWS_PROPERTIES: dict[int, str] = {
    Tag.XPTitle: "dc:title",
    Tag.XPComment: COMMENT,
    Tag.XPAuthor: "dc:creator",
    Tag.XPKeywords: "dc:subject",
}
_SEQUENCES = ("exif:ISOSpeedRatings", "exif:SubjectArea", "exifEX:LensSpecification")
# A date, its fraction of a second, and its zone.
_TIMES = {
    TAKEN: (Tag.DateTimeOriginal, Tag.SubsecTimeOriginal, Tag.OffsetTimeOriginal),
    "xmp:CreateDate": (Tag.DateTimeDigitized, Tag.SubsecTimeDigitized, Tag.OffsetTimeDigitized),
    SAVED: (Tag.DateTime, Tag.SubsecTime, Tag.OffsetTime),
}
_DATE = re.compile(r"(\d{4}):(\d\d):(\d\d)(?: (\d\d:\d\d:\d\d))?")
_COORDINATES = ("GPSLatitude", "GPSLongitude", "GPSDestLatitude", "GPSDestLongitude")
_COLOUR_TAGS = (Tag.ColorSpace, Tag.WhitePoint, Tag.PrimaryChromaticities, Tag.Gamma)
_INTEROPERABILITY_INDEX = 1
_MAX_POINTERS, _MOST_PAGES = 16, 1000
SEGMENT_BYTES = 65533  # the most that one segment of a JPEG holds


def read(block: bytes, contents: Contents, *, counted_from: int = SEGMENT_BYTES) -> None:
    """Bytes that no tag leads to are a rewrite's leftovers, but count from `counted_from` on."""
    with contents.or_unreadable(block):
        while block.startswith(b"Exif\0"):
            block = block[6:]
        reader = _DirectoryReader(Tiff.of(block), contents)
        reader.read(has_pages=not counted_from)  # then the block is a whole TIFF
        contents.add_bytes(APPENDED, uncovered(block, [(0, counted_from), *reader.covered]))


def read_directory(tiff: Tiff, directory: Directory, contents: Contents) -> list[Span]:
    """Reads one picture's tags, with its EXIF and GPS. Gives the bytes that those two take up."""
    reader = _DirectoryReader(tiff, contents)
    reader.picture(directory)
    return reader.covered


class _DirectoryReader:
    def __init__(self, tiff: Tiff, contents: Contents) -> None:
        self._tiff, self._contents = tiff, contents
        self._pointers, self._room = _MAX_POINTERS, 4 * len(tiff.data)
        self.covered: list[Span] = [(0, 16 if tiff.big else 8)]

    def read(self, has_pages: bool) -> None:
        main = self._directory(self._tiff.first)
        self._contents.orientation = int(next(iter(main.numbers(Tag.Orientation)), 1))
        self._contents.has_orientation_tag = bool(main.numbers(Tag.Orientation))
        self.picture(main)
        if not 0 < (at := main.next) < len(self._tiff.data):
            return
        if has_pages:
            self._read_pages(at)
        else:  # the thumbnail's, which may repeat some tags
            self.picture(self._directory(at))

    def _read_pages(self, at: int) -> None:
        """Each counts as a whole, wherever in the file it lies."""
        data, number = self._tiff.data, 2
        with suppress(ValueError):  # then the rest counts as appended
            while 0 < at < len(data) and number <= _MOST_PAGES:
                self._pointers += 1
                page = self._directory(at)
                self._room -= sum(max(0, end - start) for start, end in page.pieces())
                if self._room < 0:
                    raise LookupError("pages that overlap")
                pieces = (data[start:end] for start, end in page.pieces())
                whole = b"".join((b"%d" % number, repr(page.values()).encode(), *pieces))
                self._contents.add_bytes("a further page", whole)
                at, number = page.next, number + 1

    def _directory(self, at: int) -> Directory:
        directory = self._tiff.directory(at)
        self._pointers -= 1
        self._room -= sum(len(entry.raw) for entry in directory.entries)
        if self._pointers < 0 or self._room < 0:
            raise ValueError("directories or values that overlap")
        self.covered += [directory.span, *directory.pieces()]
        self.covered += [(e.start, e.start + e.size) for e in directory.entries]
        return directory

    def _below(self, entries: list[TiffTag], tag: int) -> list[TiffTag]:
        """Takes the pointers of that tag out of `entries`, and follows them."""
        starts = [int(at) for e in entries if e.tag == tag for at in e.numbers() if at]
        entries[:] = [entry for entry in entries if entry.tag != tag]
        with self._contents.or_unreadable(self._tiff.data):  # the other tags can still be read
            return [entry for at in starts for entry in self._directory(at).entries]
        return []

    def picture(self, directory: Directory) -> None:
        entries, contents = list(directory.entries), self._contents
        entries += self._below(entries, Tag.ExifOffset)
        _Position(self._below(entries, Tag.GPSInfo), contents).read()
        for entry in self._below(entries, Tag.ExifInteroperabilityOffset):
            if entry.tag == _INTEROPERABILITY_INDEX:
                colour_signals.read_exif_index(_text(entry), contents)
            elif entry.tag != harmless.INTEROPERABILITY_VERSION_TAG:
                entries.append(entry)
        tags, repeated = _by_tag(entries)
        for name, parts in _TIMES.items():
            _read_time(name, parts, tags, contents)
        make = bytes(tags[Tag.Make].raw) if Tag.Make in tags else b""
        for entry in (*tags.values(), *repeated):
            if entry.tag == Tag.MakerNote and entry.is_whole:
                if any(entry.raw):
                    note = maker_notes.read(self._tiff, entry, make)
                    contents.others.append((maker_notes.NAME, note, ""))
            else:
                _read_entry(entry, contents)


def _by_tag(entries: list[TiffTag]) -> tuple[dict[int, TiffTag], list[TiffTag]]:
    """The first entry of each tag, and those that repeat one with another value."""
    tags: dict[int, TiffTag] = {}
    return tags, [e for e in entries if tags.setdefault(e.tag, e).raw != e.raw]


def _text(entry: TiffTag) -> str:
    """The same for the same value, however a writer chose to store it."""
    if entry.is_bytes and (entry.type in (ASCII, 129) or entry.size != 1):
        return xmp.text(decoded(bytes(entry.raw))).text
    return " ".join(_numbers(entry))


def _numbers(entry: TiffTag) -> Iterator[str]:
    numbers = entry.numbers()
    if entry.type not in (RATIONAL, SIGNED_RATIONAL):
        return map(str, numbers)
    pairs = zip(numbers[::2], numbers[1::2], strict=False)
    return ("{}/{}".format(*Fraction(a, b).as_integer_ratio()) if b else f"{a}/0" for a, b in pairs)


def _read_entry(entry: TiffTag, contents: Contents) -> None:
    tag = entry.tag
    name = f"EXIF {ExifTags.TAGS.get(tag, f'{tag:#06x}')}"
    contents.has_profile |= tag == Tag.InterColorProfile
    if tag in harmless.EXIF_TAGS:
        return
    raw = bytes(entry.raw)
    blocks: dict[int, Callable[[bytes, Contents], None]] = {
        Tag.XMLPacket: lambda packet, _: contents.add_xmp(packet),
        Tag.IPTCNAA: photoshop.read_iptc,
        Tag.ImageResources: photoshop.read_resources,
    }
    if not entry.is_whole:
        contents.add_bytes(name, raw)
    elif tag in blocks:
        blocks[tag](raw, contents)
    elif tag in _COLOUR_TAGS:
        colour_signals.read_exif_tag(tag, list(_numbers(entry)), contents)
    elif tag in _WINDOWS_PROPERTIES:
        words, name = raw.decode("utf-16-le", "backslashreplace"), _WINDOWS_PROPERTIES[tag]
        for each in words.split(";") if tag in (Tag.XPAuthor, Tag.XPKeywords) else [words]:
            contents.add(Origin.EXIF, name, xmp.text(each))
    elif tag == Tag.UserComment:
        contents.add(Origin.EXIF, COMMENT, _coded_text(entry))
    elif tag == Tag.Flash and len(bits := entry.numbers()) == 1 and bits[0] in range(128):
        contents.add(Origin.EXIF, "exif:Flash", _flash(int(bits[0])))
    elif _PROPERTIES.get(tag) in _SEQUENCES:
        items = xmp.array(xmp.Form.SEQ, map(xmp.text, _numbers(entry)))
        contents.add(Origin.EXIF, _PROPERTIES[tag], items)
    elif tag == Tag.Artist:
        for each in _text(entry).split(";"):
            contents.add(Origin.EXIF, "dc:creator", xmp.text(each))
    elif tag in _PROPERTIES:
        contents.add(Origin.EXIF, _PROPERTIES[tag], xmp.text(_text(entry)))
    elif entry.size > 64 or (entry.is_bytes and entry.type != ASCII and entry.size > 1):
        contents.add_bytes(name, raw if entry.is_bytes else _text(entry).encode())
    else:
        contents.add_value(name, _text(entry))


def _coded_text(entry: TiffTag) -> xmp.Value:
    """A text whose first eight bytes name its encoding."""
    raw = bytes(entry.raw)
    code, body = raw[:8], raw[8:]
    if code == b"UNICODE\0":
        # It should follow the EXIF's byte order, but stays as it is when a rewrite changes that.
        even, odd = body[::2].count(0), body[1::2].count(0)
        is_big = even > odd or (even == odd and entry.order == ">")
        encoding = "utf-16-be" if is_big else "utf-16-le"
        if body.startswith((b"\xff\xfe", b"\xfe\xff")):
            encoding = "utf-16"
        return xmp.text(body.decode(encoding, "backslashreplace"))
    return xmp.text(decoded(body if code.rstrip(b"\0 ") in (b"ASCII", b"") else raw))


def _flash(bits: int) -> xmp.Value:
    fields = {
        "Fired": bool(bits & 1),
        "Return": bits >> 1 & 3,
        "Mode": bits >> 3 & 3,
        "Function": bool(bits & 32),
        "RedEyeMode": bool(bits & 64),
    }
    return xmp.struct({f"exif:{name}": xmp.text(str(value)) for name, value in fields.items()})


def _read_time(name: str, parts: tuple[int, ...], tags: dict[int, TiffTag], into: Contents) -> None:
    """Takes from `tags` the parts that make a time; any other is left to count by itself."""
    date, fraction, zone = (_text(tags[tag]) if tag in tags else "" for tag in parts)
    if not (found := _DATE.fullmatch(date)) or not found[4]:
        if not date.strip("0: "):
            tags.pop(parts[0], None)
        return
    time = "{}-{}-{}T{}".format(*found.groups())
    del tags[parts[0]]
    if fraction.isascii() and fraction.isdigit():
        time += "." + fraction
        del tags[parts[1]]
    if re.fullmatch(r"[+-]\d\d:\d\d", zone):
        time += zone
        del tags[parts[2]]
    into.add(Origin.EXIF, name, xmp.text(time))


class _Position:
    """The GPS directory, in which several tags make one property."""

    def __init__(self, entries: list[TiffTag], contents: Contents) -> None:
        self._contents = contents
        tags, self._repeated = _by_tag([e for e in entries if e.tag != harmless.GPS_VERSION_TAG])
        self._tags = {ExifTags.GPSTAGS.get(tag, f"GPS {tag}"): entry for tag, entry in tags.items()}

    def read(self) -> None:
        for name in _COORDINATES:
            side, angle = self._take_text(name + "Ref"), self._take_sixtieths(name)
            if angle is not None:
                self._add(name, xmp.text(coordinate_text(angle, side)))
        date = _DATE.fullmatch(_text(e)) if (e := self._tags.get("GPSDateStamp")) else None
        hours = self._take_sixtieths("GPSTimeStamp")
        if date and not date[4]:
            del self._tags["GPSDateStamp"]
            time = "" if hours is None else f"T{_clock(hours)}Z"
            self._add("GPSTimeStamp", xmp.text(f"{date[1]}-{date[2]}-{date[3]}{time}"))
        elif hours:
            self._contents.add_value("EXIF GPSTimeStamp", _clock(hours))
        for name, entry in self._tags.items():
            if name in ("GPSProcessingMethod", "GPSAreaInformation"):
                self._add(name, _coded_text(entry))
            elif name in (*_COORDINATES, "GPSTimeStamp", "GPSDateStamp") or " " in name:
                self._contents.add_value(f"EXIF {name}", _text(entry))
            else:
                self._add(name, xmp.text(_text(entry)))
        for entry in self._repeated:
            self._contents.add_value(f"EXIF GPS {entry.tag}", _text(entry))

    def _add(self, name: str, value: xmp.Value) -> None:
        self._contents.add(Origin.EXIF, f"exif:{name}", value)

    def _take_text(self, name: str) -> str:
        return _text(entry) if (entry := self._tags.pop(name, None)) else ""

    def _take_sixtieths(self, name: str) -> Fraction | None:
        """Degrees or hours, from those and their minutes and seconds. 0/0 is nothing."""
        entry = self._tags.get(name)
        if not entry or entry.type not in (RATIONAL, SIGNED_RATIONAL) or len(entry.raw) != 24:
            return None
        numbers = entry.numbers()
        pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
        if any(a < 0 or b < 0 or (a and not b) for a, b in pairs):
            return None
        del self._tags[name]
        return sum((Fraction(a, (b or 1) * 60**n) for n, (a, b) in enumerate(pairs)), Fraction())


def _clock(hours: Fraction) -> str:
    minutes, nanoseconds = divmod(round(hours * 3600 * 10**9), 60 * 10**9)
    seconds = f"{nanoseconds // 10**9:02}.{nanoseconds % 10**9:09}".rstrip("0").rstrip(".")
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds}"
