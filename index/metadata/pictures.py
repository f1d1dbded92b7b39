"""All that a picture's or a video's own file says of it, read in one place."""

import io
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import decoding
from dedupd.index.imaging.files import bytes_of, opened
from dedupd.index.imaging.orientation import FROM_EXIF, turn_size
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates.headers import Header, header_of, read_exif
from dedupd.index.metadata.dates.taken import DateSource, by_clock
from dedupd.index.metadata.model.contents import UNREADABLE, Contents, Origin
from dedupd.index.metadata.model.meanings import (
    POSITION,
    TAKEN,
    Fact,
    facts_of,
    moment_fact,
    position_properties,
    property_facts,
)
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.read import file_contents


@dataclass(frozen=True, slots=True)
class Picture:
    """The metadata of one file."""

    contents: Contents
    header: Header
    size: tuple[int, int]  # as it is stored
    is_read: bool  # whether `contents` accounts for the whole file
    is_known: bool  # whether any date or position that it holds was read

    @property
    def facts(self) -> list[Fact]:
        """With the date and the position from its header, if they were not read otherwise."""
        facts = facts_of(self.contents)
        names = {fact.name for fact in facts}
        if TAKEN not in names and not (self.is_read and self.is_known):
            facts += [moment_fact(TAKEN, taken.moment) for taken in self.header.cameras_dates[:1]]
        if POSITION not in names and self.header.position:
            north, east = (Fraction(str(degrees)) for degrees in self.header.position)
            facts += property_facts(position_properties(north, east), Origin.OTHER)
        return facts


def metadata_of(side: Side, *, limits: Limits) -> Picture:
    if isinstance(side.metadata, Picture):  # read earlier, from an archive that is now closed
        return side.metadata
    format, header, contents = side.fingerprint.format, header_in(side), None
    with suppress(UnreadableError):
        contents = jobs.reading_contents(side).run(limits)
    is_read = contents is not None
    if format is Format.RAW and not header.cameras_dates:
        _read_raws_date(bytes_of(side, limits), header)
    if contents is None:  # the tags of a picture that does not decode are often whole
        is_still = format not in (Format.VIDEO, Format.UNKNOWN)
        contents = file_contents.read(bytes_of(side, limits), format) if is_still else Contents()
    is_whole = is_read and all(name != UNREADABLE for name, *_ in contents.others)
    shown = side.fingerprint.width, side.fingerprint.height
    size = turn_size(shown, FROM_EXIF.get(contents.orientation, 0))
    return Picture(contents, header, size, is_read, is_whole or format is Format.VIDEO)


def header_in(side: Side) -> Header:
    if side.data is not None:
        return header_of(io.BytesIO(side.data), len(side.data))
    with opened(side.path) as (file, stamp):
        return header_of(file, stamp.size)


def _read_raws_date(data: bytes, header: Header) -> None:
    """Only the few formats that hold no EXIF, such as CRW and X3F, need the decoder."""
    read_exif(data, header)
    if not header.clocks:
        import rawpy

        with suppress(UnreadableError), decoding(), rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            if (time := raw.other.timestamp) and time.year > 1970:
                header.clocks += by_clock(Moment(time.isoformat()[:19]), DateSource.CAMERA)
