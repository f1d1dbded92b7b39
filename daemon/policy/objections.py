"""Why a file stays: the reasons as values, and the one place that puts them into words."""

import re
from dataclasses import dataclass
from enum import Enum, unique

from dedupd.index.errors import DedupdError


@unique
class Why(Enum):
    """Each reason, with its sentence. An objection's details fill the braces, in order."""

    DIFFERENT = "{difference}"
    BETTER = "{advantage}"
    ADDS = "{facts}"
    CONFLICT = "its {fact} is {ours}, and the other's is {theirs}"
    CANNOT_CARRY = "no sidecar can carry {facts}"
    NOT_UNDERSTOOD = "no sidecar can carry {facts}, which dedupd does not understand"
    NAME = "its name says “{title}”, and neither the other's name nor its title does"
    LISTED = "{name} gives it {facts}, which the other lacks"
    MIGHT_BELONG = "{name} may be its sidecar or another picture's, so it is not merged"
    NAME_TAKEN = "its related file {name} cannot follow, since another file is at {path}"
    ATTRIBUTES = "{name} has tags or comments in its attributes that the other lacks: {names}"
    NO_TWIN = "the other has no related file like {name}"
    TWIN_DIFFERS = "the other's related file differs from {name}"
    ONLY_LABEL = "it has the label {name}, and the other has none like it"
    LABELS_DISAGREE = "their labels disagree: {ours} against {theirs}"

    SAME_FILE = "the two are one file"
    SAME_VIEW = "{keeper} may be this very file, shown again by a pool, a mount or a share"
    KEEPER_SHORT_LIVED = "the other copy is in {folder}, a trash or cache that may be emptied"
    KEEPER_IN_MEMORY = "the other copy is only in memory, and will be gone after a restart"
    KEEPER_IN_STORE = "the other copy is in {folder}, which {program} manages and may change"
    KEEPER_DAMAGED = "the other copy is damaged"
    OTHER_OWNER = "the other has another owner"
    KEEPER_OFFLINE = "the other is offline"
    KEEPER_READ_ONLY = "nothing can be carried to the other, whose folder is read-only"
    SIDECAR_FIXED = "the other's sidecar {path} is not to be replaced"
    KEEPER_LOST = "its keeper is gone, changed or offline"
    KEEPER_PASSING = "the other copy is in {folder}, which is named like a backup or a download"
    PREFERRED = "it is in a preferred folder, {folder}"
    KEEPER_ON_PURPOSE = "the other is a copy made on purpose, in {folder}"
    FIRST_SEEN = "it was seen first, and the other is no better"

    PROTECTED = "it is in a protected folder"
    EXCLUDED = "{name} is excluded"
    READ_ONLY = "its folder is read-only"
    RESTORED = "it was restored before"
    KEPT = "it is marked to be kept"
    KEPT_FOLDER = "it is in a kept folder, {folder}"
    WORK_TREE = "it is in {folder}, a Git repository or the like; name that folder to clean it"
    ALBUM = "its folder looks like an album; name that folder to clean it"
    IN_STORE = "it is in {folder}, which {program} manages; name a folder in there to clean it"
    HIDES_ANOTHER = "another disk of its pool may have a file of the same name, which would go too"
    DAMAGED = "it is damaged; `dedupd clean --merge` puts the good copy in its place"
    MAY_BE_ANOTHER = (
        "it is damaged, and what is left does not prove that it showed the other's picture; "
        "if it did, add --likely"
    )
    HARD_LINKS = "it has hard links"
    BELONGS_TO = "it belongs to {name}"
    COMPANION_LINK = "its related file {name} is a link"
    COMPANION_KEPT = "its related file {name} is to be kept"
    COMPANION_IN_LIBRARY = "its related file {name} is part of the library"

    NOT_NAMED = "it is outside the folders that were named"
    NOT_EXACT = "it is not an exact copy"
    NOT_IN_INBOX = "it is outside the inboxes, where only `dedupd clean` moves files"
    KEEPS_RETURNING = "it keeps coming back, as from a sync client; remove it at the source"
    FRESH_DUPLICATE = "it was duplicated beside {name}, so it is left for a day to be edited"
    CHANGED_IN_PLACE = "it was changed in place, so it does not count as a new file"
    IN_LIBRARY = "it is part of the library, where only `dedupd clean` moves files"

    CHANGED = "{path} is gone or has changed"
    MOVE_FAILED = "it could not be moved: {cause}"
    SOURCE_GONE = "it may be the only copy, since {source} is gone, has changed or cannot be read"
    OUTSIDE_LIBRARY = "{path} is not in the library, and an import writes nowhere else"
    REPLACED_NOT_HELD = "the file that it replaced is no longer in the quarantine"
    PURGED_FOR = "a copy has been purged for it since"
    REPLACED = "{path} has taken its place"
    EDITED = "it has been changed since"


# The file has something that the other lacks, so the other might go for it instead.
HOLDS_MORE = frozenset(
    {Why.BETTER, Why.ADDS, Why.CONFLICT, Why.CANNOT_CARRY, Why.NAME_TAKEN, Why.ATTRIBUTES}
    | {Why.NO_TWIN, Why.TWIN_DIFFERS, Why.ONLY_LABEL, Why.LABELS_DISAGREE}
    | {Why.NAME, Why.LISTED, Why.MIGHT_BELONG, Why.NOT_UNDERSTOOD}
)
# The other file cannot stand in for this one, whatever it holds.
NO_KEEPER = frozenset(
    {Why.SAME_FILE, Why.SAME_VIEW, Why.KEEPER_SHORT_LIVED, Why.KEEPER_IN_MEMORY}
    | {Why.KEEPER_IN_STORE, Why.KEEPER_DAMAGED}
)
# What a user who was shown it may overrule. All else stands, whoever asks.
WAIVABLE = HOLDS_MORE | {
    *(Why.DIFFERENT, Why.OTHER_OWNER, Why.KEEPER_PASSING, Why.PREFERRED),
    *(Why.KEEPER_ON_PURPOSE, Why.ALBUM, Why.WORK_TREE),
}


@dataclass(frozen=True, slots=True)
class Objection:
    """One reason why a file stays."""

    why: Why
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        return re.sub(r"{\w+}", "{}", self.why.value).format(*self.details)


def because(why: Why, *details: str) -> Objection:
    return Objection(why, details)


class RefusedError(DedupdError):
    """The gate did not let a step through."""

    def __init__(self, objection: Objection) -> None:
        super().__init__(str(objection))
        self.objection = objection
