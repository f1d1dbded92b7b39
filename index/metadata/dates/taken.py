"""A time taken, with the source that it came from. Imports no decoder."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from zoneinfo import ZoneInfo

from dedupd.index.metadata.model.moments import Moment, in_zone, time_at

Position = tuple[float, float]  # degrees north and east
_DAY_SECONDS = 86400
_FAT_EPOCH_SECONDS = 315_532_800  # 1980, by a clock in any zone


class DateSource(IntEnum):
    """Where a date comes from, the most trusted first. Sidecars hold these names."""

    PERSON = 1  # an XMP sidecar, a scan's IPTC, or a correction in another program
    CAMERA = 2
    NAME = 3
    UTC = 4  # a video's header, or a cloud's notes; either may be the time of an upload
    FOLDER = 5  # the name of one; this is never written
    SAVE = 6  # when a program last wrote the picture, or it was uploaded
    FILE = 7

    @property
    def is_guess(self) -> bool:
        return self > DateSource.CAMERA


@dataclass(frozen=True, slots=True)
class Taken:
    """The local time at which a picture was taken. `moment.zone` is empty if it is not known."""

    moment: Moment
    source: DateSource

    @property
    def time(self) -> datetime:
        return self.moment.time or datetime(1970, 1, 1)


def by_clock(moment: Moment | None, source: DateSource) -> Iterator[Taken]:
    """Gives nothing for a date that does not exist, or that means "not set"."""
    if moment and moment.time and not moment.is_unset:
        yield Taken(moment, source)


def by_utc(
    seconds: float, position: Position | None, source: DateSource = DateSource.UTC
) -> Iterator[Taken]:
    with suppress(ValueError, OverflowError, OSError):
        if not _is_unset_in_some_zone(seconds):
            yield Taken(_local(seconds, position), source)


def _is_unset_in_some_zone(seconds: float) -> bool:
    """A cloud repeats a camera's unset clock, after it has guessed a zone for it."""
    as_it_is = Moment(time_at(seconds).isoformat()[:19])
    if as_it_is.is_unset or (seconds % 1800 and seconds > _FAT_EPOCH_SECONDS + _DAY_SECONDS):
        return as_it_is.is_unset
    shifted = (time_at(seconds + 1800 * n) for n in range(-24, 29))
    return any(Moment(each.isoformat()[:19]).is_a_devices for each in shifted)


def by_file_date(seconds: float) -> Iterator[Taken]:
    """A file date from before 1980 comes from a clock that was never set."""
    with suppress(ValueError, OverflowError, OSError):
        if seconds >= _FAT_EPOCH_SECONDS + 2 * _DAY_SECONDS:
            yield from by_clock(_local(seconds, None), DateSource.FILE)


def _local(seconds: float, position: Position | None) -> Moment:
    """The time at that position, or else in this machine's zone."""
    zone = _zone_at(position) if position else None
    time = in_zone(time_at(int(seconds)), zone).isoformat()
    return Moment(time[:19], zone=time[19:25])


def _zone_at(position: Position) -> ZoneInfo | None:
    import tzfpy  # its map of the world takes 30 MB

    north, east = position
    with suppress(LookupError, ValueError):
        if (north or east) and abs(north) <= 90 and abs(east) <= 180:
            return ZoneInfo(tzfpy.get_tz(east, north))
    return None
