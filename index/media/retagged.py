"""Fingerprint a JPEG without decoding it, if a known one differs from it only in its tags.

The checksums only decide which files are compared later. No file moves because of them.
"""

from collections.abc import Sequence
from dataclasses import replace

from dedupd.index.comparison import Side
from dedupd.index.containers import wholeness
from dedupd.index.damage.examining import first_look
from dedupd.index.damage.health import Health
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import Content
from dedupd.index.limits import Limits
from dedupd.index.records import NOT_WHOLE, Fingerprint


def fingerprint_like(
    content: Content, others: Sequence[Fingerprint], limits: Limits
) -> Fingerprint | None:
    """None unless one of the `others` is whole, has the same coded data, and is shown alike."""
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
            return replace(renamed, traits=ours.traits, health=ours.health)
    return None


def _is_whole(fingerprint: Fingerprint) -> bool:
    is_marked = fingerprint.traits & NOT_WHOLE
    return not (is_marked or Health.of(fingerprint).fault)


def _code(fingerprint: Fingerprint) -> tuple[int, int, bytes]:
    health = Health.of(fingerprint)
    return health.coded_start, health.coded_size, health.sums
