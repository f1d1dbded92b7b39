"""When a picture or a video was taken, for filing it by date."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of, opened
from dedupd.index.limits import Limits
from dedupd.index.metadata.model.meanings import CREATED, SAVED, TAKEN, Fact, Moment, facts_of
from dedupd.index.metadata.read import takeout
from dedupd.index.metadata.read.file_contents import contents_of

_FROM_1904 = 2_082_844_800  # QuickTime's seconds at the Unix epoch
_MOST_BOXES = 1000
# As chat apps, screenshots and phones write it: IMG-20200109-WA0009, Screenshot 2018-03-04 at 10.
_DATE_IN_NAME = re.compile(r"(?<!\d)(199\d|20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")
_UNSET_YEARS = (1, 1904, 1970)  # what a camera with no clock writes


def capture_time(picture: Side, notes: list[bytes], *, limits: Limits) -> datetime | None:
    """By the file itself, or else by Takeout's JSON among its `notes`, or else by its name."""
    times: list[datetime] = []
    with suppress(UnreadableError, ValueError, OverflowError):
        times += _embedded(picture, limits)
    for note in notes:
        times += _times_in(takeout.facts_in(note))
    times += _times_named(os.path.basename(picture.path))
    return next((time for time in times if time.year not in _UNSET_YEARS), None)


def _embedded(picture: Side, limits: Limits) -> list[datetime]:
    format = picture.fingerprint.format
    if format is Format.VIDEO:
        return list(_movie_time(picture.path))
    data = bytes_of(picture, limits)
    with decoding():
        if format is not Format.RAW:
            return list(_times_in(facts_of(contents_of(Source(data, format, limits)))))
        from rawpy import _rawpy as libraw

        with libraw.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            return [time] if (time := raw.other.timestamp) and time.timestamp() > 0 else []


def _times_in(facts: Iterable[Fact]) -> Iterator[datetime]:
    moments = [(f.name, f.meaning) for f in facts if isinstance(f.meaning, Moment)]
    for wanted in (TAKEN, CREATED, SAVED):
        for clock in (moment.clock for name, moment in moments if name == wanted):
            with suppress(ValueError):
                yield datetime.fromisoformat(clock + "-01-01"[max(0, len(clock) - 4) :])


def _times_named(name: str) -> Iterator[datetime]:
    for year, _, month, day in _DATE_IN_NAME.findall(name):
        with suppress(ValueError):
            if (time := datetime(int(year), int(month), int(day))) <= datetime.now():
                yield time


def _movie_time(path: str) -> Iterator[datetime]:
    """From the `mvhd` box of an MP4 or a MOV, which is in UTC."""
    with opened(path) as (file, _):
        at = 0
        for _ in range(_MOST_BOXES):
            box = os.pread(file.fileno(), 24, at)
            length = int.from_bytes(box[:4])
            if box[4:8] == b"mvhd" and len(box) == 24:
                seconds = int.from_bytes(box[12:20] if box[8] else box[12:16])
                if seconds > _FROM_1904:
                    yield datetime.fromtimestamp(seconds - _FROM_1904)
                return
            length = int.from_bytes(box[8:16]) if length == 1 else length
            if length < 8:
                return
            at += 8 if box[4:8] == b"moov" else length
