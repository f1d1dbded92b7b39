"""The evidence without which no file is moved, replaced, deleted, skipped or called safe.

Only `judge/proving.py` may import this module to make one. All others import it under
TYPE_CHECKING, and `lint-imports` fails if they do more.
"""

from dataclasses import dataclass
from typing import Literal

from dedupd.daemon.quarantine.snapshot import Snapshot
from dedupd.index.errors import ChangedError

ProofKind = Literal[
    "identical",  # a keeper that counts has the same bytes
    "copy",  # it has the same coded data or pixels, or the verifier passed the pair
    "damaged part",  # damage explains every difference from the keeper
    "thumbnail",  # its program's layout names its original, which is whole and is kept
    "carried over",  # it is a sidecar or an export's file, and the library has all its facts
    "litter",  # it is no picture or video, and is on the list of what programs leave
    "choice",  # the user was shown what would be lost, and chose that
]


@dataclass(frozen=True, slots=True)
class Proof:
    """That nothing is lost with the file at `path`, for as long as what was `seen` is unchanged."""

    kind: ProofKind
    path: str
    keeper: str  # what stays in its stead; litter needs nothing
    seen: Snapshot

    def require_valid_for(self, *paths: str) -> None:
        """Call it at the last moment before these files are touched. Raises ChangedError."""
        for path in paths:
            if path not in self.seen.stamps:  # it has turned up since the proof was made
                raise ChangedError(path)
        self.seen.require_unchanged()
