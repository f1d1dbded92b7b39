"""Why a file stays: the reasons as values, and the one place that puts them into words."""

from collections import defaultdict
from enum import Enum, unique
from typing import NamedTuple


@unique
class Why(Enum):
    """Each reason, with its sentence. What is in braces stands for the objection's detail."""

    DIFFERENT = "{difference}"
    BETTER = "{advantage}"
    ADDS = "{facts}"
    ATTRIBUTES = "it has tags or comments in its attributes that the other lacks"
    NO_TWIN = "the other has no companion like {name}"
    TWIN_DIFFERS = "the other's companion differs from {name}"

    SAME_FILE = "the two are one file"
    OTHER_OWNER = "the other has another owner"
    KEEPER_OFFLINE = "the other is offline"
    KEEPER_LOST = "its keeper is gone, changed or offline"
    FIRST_SEEN = "it was seen first, and the other is no better"

    PROTECTED = "it is in a protected folder"
    READ_ONLY = "its folder is read-only"
    RESTORED = "it was restored before"
    KEPT = "it is marked to be kept"
    HARD_LINKS = "it has hard links"
    BELONGS_TO = "it belongs to {name}"
    KEEPS_RETURNING = "it keeps coming back, as from a sync client; remove it at the source"
    COMPANION_FIXED = "its companion {problem}"
    CHANGED_IN_PLACE = "it was changed in place, so it is no arrival"
    IN_LIBRARY = "it is part of the library, where only `dedupd clean` moves files"
    CHANGED = "{path} is gone or has changed"
    MOVE_FAILED = "it could not be moved: {cause}"


class Objection(NamedTuple):
    """One reason why a file stays."""

    why: Why
    detail: str = ""

    def __str__(self) -> str:
        return self.why.value.format_map(defaultdict(lambda: self.detail))
