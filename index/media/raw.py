"""RAW files."""

from dataclasses import replace

from dedupd.index.comparison import Candidate, Compared, Comparison, Kind, Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.hashing.fingerprint import of_sensor_data
from dedupd.index.imaging.files import Content, bytes_of
from dedupd.index.limits import Limits
from dedupd.index.media.still import Still
from dedupd.index.metadata import facts
from dedupd.index.metadata.model.contents import Contents
from dedupd.index.raw.parts import Parts, parts_of
from dedupd.index.records import Fingerprint

_COPIES_IN_MEMORY = 3  # the file, its sensor data, and what is left over


class Raw(Still):
    """A still that is found by its preview, and matches only a file with the same sensor data."""

    def compare(
        self, subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, limits: Limits
    ) -> list[Compared]:
        theirs, results = _parts(other, limits), []
        for subject, candidate in subjects:
            ours = _parts(subject, limits)
            found = Comparison(
                Kind.SIMILAR, "their sensor data differs", distance=candidate.distance
            )
            if ours.sensor == theirs.sensor:
                found = replace(found, kind=Kind.PIXEL, reason="the same sensor data")
                found = facts.with_surplus(found, ours.contents, theirs.contents)
            results.append((found, (b"", b"")))
        return results

    def contents(self, side: Side, limits: Limits) -> Contents:
        return _parts(side, limits).contents


def without_picture(content: Content, size: tuple[int, int], limits: Limits) -> Fingerprint:
    """`size` is (0, 0) if LibRaw does not open it. Then its name and structure must say RAW."""
    limits.reserve(_COPIES_IN_MEMORY * content.size)
    parts = parts_of(content.data)
    if not (any(size) or (content.format is Format.RAW and parts.is_understood)):
        raise UnreadableError("it has no sensor data")
    return of_sensor_data(content, size, parts.sensor)


def _parts(side: Side, limits: Limits) -> Parts:
    limits.reserve(_COPIES_IN_MEMORY * side.fingerprint.size)
    if not (data := bytes_of(side, limits)):
        raise UnreadableError("it is past the size limit for a picture")
    return parts_of(data)
