"""The one place that says which kind of media a format is. The functions here are jobs.

A new kind needs its format in `formats.py`, a module beside this one, and a line in `kind_of`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dedupd.index.comparison import Candidate, Compared, Side
from dedupd.index.containers import wholeness
from dedupd.index.damage.examining import first_look
from dedupd.index.damage.health import Health
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.hashing.fingerprint import read_content
from dedupd.index.hashing.linking import links_in_tags
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import Content, bytes_of, content_of, opened, read
from dedupd.index.limits import Limits
from dedupd.index.links import Links
from dedupd.index.media.kind import MediaKind
from dedupd.index.records import NOT_WHOLE, Clip, Fingerprint, Reading, Stamp

if TYPE_CHECKING:  # a scan starts sooner without the XML parser
    from dedupd.index.metadata.model.contents import Contents


def kind_of(format: Format) -> MediaKind:
    """Each is imported on first use, since its decoders take a while to load."""
    if format is Format.VIDEO:
        from dedupd.index.media.video import Video

        return Video()
    if format is Format.RAW:
        from dedupd.index.media.raw import Raw

        return Raw()
    if format is Format.UNKNOWN:
        return MediaKind()
    from dedupd.index.media.still import Still

    return Still()


def read_file(
    path: str, known: Collection[bytes], alike: Sequence[Fingerprint] = (), *, limits: Limits
) -> Reading:
    """Fingerprint `path`, unless its digest is among the `known`.

    Nor is it decoded if it differs from one of those that may be `alike` only in its tags.
    """
    content = read(path, limits)
    if content.digest in known:
        return Reading(content.digest, content.stamp)
    if retagged := fingerprint_like(content, alike, limits):
        return Reading(content.digest, content.stamp, retagged)
    reading = read_content(content, limits=limits, stand_in=_raw_without_picture)
    return _with_health(reading, path, content.data or None, limits)


def read_bytes(data: bytes, name: str, *, limits: Limits) -> Reading:
    reading = read_content(content_of(data, name), limits=limits, stand_in=_raw_without_picture)
    return _with_health(reading, "", data, limits)


def _raw_without_picture(content: Content, size: tuple[int, int], limits: Limits) -> Fingerprint:
    from dedupd.index.media.raw import without_picture

    return without_picture(content, size, limits)


def _with_health(reading: Reading, path: str, data: bytes | None, limits: Limits) -> Reading:
    """A fingerprint that is incomplete gets its health in `complete`."""
    if not reading.fingerprint or reading.fingerprint.is_incomplete:
        return reading
    return replace(reading, fingerprint=first_look(Side(path, reading.fingerprint, data), limits))


def complete(side: Side, *, limits: Limits) -> Reading:
    if side.data is not None:
        return _completed(side, None, limits)
    with opened(side.path) as (_, stamp):
        return _completed(side, stamp, limits)


def _completed(side: Side, stamp: Stamp | None, limits: Limits) -> Reading:
    """A video that does not open still has its health, which may say why."""
    known = first_look(side, limits)
    try:
        found = kind_of(known.format).fingerprint(replace(side, fingerprint=known), limits)
    except UnreadableError as error:
        return Reading(known.digest, stamp, replace(known, clip=Clip()), str(error))
    return Reading(known.digest, stamp, found)


def compare_each(
    subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, *, limits: Limits
) -> list[Compared]:
    return kind_of(other.fingerprint.format).compare(subjects, other, recolour, limits)


def contents_of(side: Side, *, limits: Limits) -> "Contents":
    return kind_of(side.fingerprint.format).contents(side, limits)


def links_of(side: Side, *, limits: Limits) -> bytes:
    content = content_of(bytes_of(side, limits), side.path)
    found = read_content(content, limits=limits).fingerprint
    return found.links if found else b""


def fingerprint_like(
    content: Content, others: Sequence[Fingerprint], limits: Limits
) -> Fingerprint | None:
    """A JPEG's fingerprint without a decode, if a known one differs from it only in its tags.

    None unless one of the `others` is whole, has the same coded data, and is shown alike.
    """
    if not (others and content.data and content.format is Format.JPEG):
        return None
    try:
        with decoding():
            source = Source(content.data, content.format, limits)
            shown_as, traits = source.shown_as(), source.traits()
    except UnreadableError:
        return None
    bare = Fingerprint(content.digest, content.size, content.format, traits)
    ours = first_look(Side("", bare, content.data), limits)
    if not _is_whole(ours) or wholeness.is_cut_short(content.data, content.format):
        return None
    for other in others:
        if _is_whole(other) and other.shown_as == shown_as and _code(other) == _code(ours):
            renamed = replace(other, digest=ours.digest, size=ours.size, pixel_digest=b"")
            links = replace(links_in_tags(source, content.data), inside=Links.of(other).inside)
            return replace(renamed, traits=ours.traits, health=ours.health, links=links.pack())
    return None


def _is_whole(fingerprint: Fingerprint) -> bool:
    is_marked = fingerprint.traits & NOT_WHOLE
    return not (is_marked or Health.of(fingerprint).fault)


def _code(fingerprint: Fingerprint) -> tuple[int, int, bytes]:
    health = Health.of(fingerprint)
    return health.coded_start, health.coded_size, health.sums
