"""The date in a file's name, as phones, chat apps and people write it. Imports no decoder."""

import os
import re
from collections.abc import Iterator
from datetime import UTC

from dedupd.index.metadata.dates.taken import DateSource, Position, Taken, by_clock, by_utc
from dedupd.index.metadata.model.moments import Moment

# IMG_20140504_101112, 20140504101112, IMG-20140504-WA0001, Screenshot 2018-03-04 at 9.11.12 PM.
# Eight digits with nothing between them count only from 1990, since they may be a serial number.
_DATE = re.compile(
    r"""(?<!\d)(?P<year>199\d|20\d\d|19\d\d(?=[-_.]))(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)
    (?P<day>\d\d)
    (?:(?:[-_T\ ]|\ \w{1,3}\ |,\ )?
        (?P<hour>[01]\d|2[0-3]|\d(?=[-_.:h]))(?P<colon>[-_.:h]?)(?P<minute>[0-5]\d)
        (?:(?P=colon)|m)(?P<second>[0-5]\d)(?:\d{1,3})?(?:\s?(?P<half>[AP]M))?
    )?(?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
# Digits that look like a date turn up by chance in hashes, UUIDs, Facebook's ids and the
# serial numbers that recovery programs give.
_RANDOM = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+_\d{9,}_\d+_[no]\b"
    r"|(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{12,}(?![0-9a-z])"
    r"|^(?:[bft]|file|recovered[-_ ]?(?:\w+_)?)\d{7,}(?!\d|[-_ ]\d{6})",
    re.IGNORECASE,
)
_TELEGRAM = re.compile(r"(?<=\d@)(\d\d)-(\d\d)-(\d{4})(?=_\d\d-)")  # photo_1@03-04-2015_10-00-00
# Since 1970, as Android's apps name a file. Other numbers of 13 digits are anything.
_MILLISECONDS = re.compile(
    r"(?:(?:fb_)?(?:img|vid)|image|photo|screenshot|mmexport|wx_camera|kakaotalk|line|inshot"
    r"|picsart|temp)?[-_]?(1[2-9]\d{8}|2\d{9})\d{3}(?:[-_ ~(].*)?",
    re.IGNORECASE,
)
_IN_UTC = "PXL_"  # Google's camera


def by_name(name: str, position: Position | None = None) -> Iterator[Taken]:
    stem = os.path.splitext(name)[0]
    if found := _MILLISECONDS.fullmatch(stem):
        yield from by_utc(int(found[1]), position, DateSource.NAME)
    for found in _DATE.finditer(_TELEGRAM.sub(r"\3-\2-\1", _RANDOM.sub(" ", stem))):
        clock = "{year}-{month}-{day}".format_map(found)
        if found["hour"]:
            hour, half = int(found["hour"]), (found["half"] or "").upper()
            if half:
                hour = hour % 12 + (12 if half == "PM" else 0)
            clock += f"T{hour:02}:{found['minute']}:{found['second']}"
        for taken in by_clock(Moment(clock), DateSource.NAME):
            if name.startswith(_IN_UTC) and found["hour"]:
                seconds = taken.time.replace(tzinfo=UTC).timestamp()
                yield from by_utc(seconds, position, DateSource.NAME)
            else:
                yield taken


def has_date(name: str) -> bool:
    return any(by_name(name))
