"""A time as a clock showed it. Imports no decoder."""

import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta, tzinfo

_ISO_TIME = re.compile(
    r"(\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d)?)?)?)?)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?", re.A
)
_DAY = re.compile(r"^(\d{4})[-:](\d\d)[-:](\d\d)(?:[ T]|$)")
_SHORT_ZONE = re.compile(r"(:\d\d(?:\.\d+)?[+-]\d\d)(\d\d)$")
_UNKNOWN_PARTS = re.compile(r"(?<=^\d{4})-00.*|(?<=^\d{4}-\d\d)-00.*")  # as in 1974-00-00
# The first day of the calendar, and of Windows', OLE's, QuickTime's, Unix's and FAT's clocks.
_EPOCHS = ("0001-01-01", "1601-01-01", "1899-12-30", "1904-01-01", "1970-01-01", "1980-01-01")
# Android's camera library, a clock that stands still, and a date of all zeros made valid.
_CONSTANTS = ("2002-12-08T12:00:00", "2000-01-01T00:00:00", "1999-11-30T00:00:00")
_WRITTEN_IN = "2027"
_MATROSKA_EPOCH = "2001-01-01"  # a photo of that day is believed
# The seconds from the start of each format's clock to 1970.
_QUICKTIME_SECONDS, _MATROSKA_SECONDS = 2_082_844_800, -978_307_200


def time_at(seconds: float) -> datetime:
    """In UTC, from the start of 1970. `fromtimestamp` refuses an earlier time on Windows."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    """Without a zone, in this machine's. Windows has that only from 1970 on."""
    try:
        return time.astimezone(zone)
    except OSError:
        return time.astimezone(time.replace(year=1972).astimezone().tzinfo)


@dataclass(frozen=True, slots=True)
class Moment:
    """A time as the clock showed it, to any precision, and its zone if that is known."""

    clock: str
    fraction: str = ""
    zone: str = ""

    @staticmethod
    def parse(words: str) -> "Moment | None":
        """Reads a time as XMP writes it, or as EXIF or a script does."""
        words = _SHORT_ZONE.sub(r"\1:\2", _DAY.sub(r"\1-\2-\3T", words).removesuffix("T"))
        words = _UNKNOWN_PARTS.sub("", words)
        if not (found := _ISO_TIME.fullmatch(words)):
            return None
        zone = "+00:00" if found[3] == "Z" else found[3] or ""
        return Moment(found[1], (found[2] or "").rstrip("0"), zone if "T" in found[1] else "")

    @property
    def time(self) -> datetime | None:
        """The start of the year, day or second that it names. None if there is no such date."""
        with suppress(ValueError):
            return datetime.fromisoformat(self.clock + "-01-01"[max(0, len(self.clock) - 4) :])
        return None

    @property
    def is_unset(self) -> bool:
        """Whether it is what a device writes when nobody has set its clock."""
        return self.is_a_devices or self.is_never_meant

    @property
    def is_a_devices(self) -> bool:
        return self.clock.startswith(_EPOCHS) or self.clock in _CONSTANTS

    @property
    def is_never_meant(self) -> bool:
        """Not even in a sidecar, into which an editor may have copied it."""
        is_a_start = self.clock.startswith(_EPOCHS[:4]) and "T" in self.clock
        return is_a_start or self.clock == _CONSTANTS[0] or self._is_to_come

    @property
    def _is_to_come(self) -> bool:
        """Allows for any time zone, and for a machine whose own clock was never set."""
        latest = f"{datetime.now() + timedelta(days=1):%Y-%m-%d}"
        return self.clock[:10] > (latest if latest > _WRITTEN_IN else "2099")

    def is_within(self, other: "Moment") -> bool:
        same_rest = self.fraction in ("", other.fraction) and self.zone in ("", other.zone)
        return same_rest and other.clock.startswith(self.clock)

    def united(self, other: "Moment") -> "Moment | None":
        """What both say, unless they disagree."""
        both = Moment(*map(max, astuple(self), astuple(other)))
        return both if self.is_within(both) and other.is_within(both) else None

    def __str__(self) -> str:
        return self.clock + (f".{self.fraction}" if self.fraction else "") + self.zone


def from_quicktime(created: int) -> int:
    """In seconds since 1970. Some programs count from then, and no video is older than that."""
    return created - _QUICKTIME_SECONDS if created >= _QUICKTIME_SECONDS else created


def from_matroska(nanoseconds: int) -> float:
    """In seconds since 1970."""
    return nanoseconds / 10**9 - _MATROSKA_SECONDS


def is_unset_in_a_video(time: str) -> bool:
    """Whether the ISO time of its header is on the first day of some clock."""
    return time.startswith((*_EPOCHS, _MATROSKA_EPOCH))
