"""The result of merging a copy's facts into its keeper's XMP sidecar. Imports no decoder."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Conflict:
    """A fact on which the copy (`ours`) and the keeper (`theirs`) disagree, in short text."""

    name: str
    ours: str
    theirs: str


@dataclass(frozen=True, slots=True)
class MergedSidecar:
    """What a merge would write, and what stands in its way."""

    # The sidecar's new content. None if nothing needs writing, or a conflict is not waived.
    sidecar: bytes | None = None
    carried: tuple[str, ...] = ()  # the names of the facts that `sidecar` gains
    conflicts: tuple[Conflict, ...] = ()  # never written, whether waived or not
    blocked: tuple[str, ...] = ()  # what no sidecar can carry, in words
    # Whether the keeper and its present sidecar hold every fact, but for the conflicts.
    holds: bool = False
    gained: bytes = b""  # an XMP packet with only what `sidecar` gains
    is_blocked_by_unknown: bool = False  # all that is `blocked` is bytes that are not understood
    was_hiding: bool = False  # all that is `carried` is the picture's own
    outdated: tuple[str, ...] = ()  # what it repeats of the picture, which has changed since
