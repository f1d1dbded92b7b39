"""Why a file stays: each reason, its words, and the rule for it. No rule reads the disk."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, unique

from dedupd.daemon.policy import ranks
from dedupd.daemon.policy.files import File, Occasion, Place, Rules
from dedupd.daemon.system.paths import is_within
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.errors import DedupdError
from dedupd.index.records import FileState, Mark

MOST_TIMES_QUARANTINED = 3
_EDITING_SECONDS = 86400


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
    FOLDER_NAME = (
        "its folder's name says “{label}”, and neither the other's path nor its keywords do"
    )
    LISTED = "{name} gives it {facts}, which the other lacks"
    COMPANION_LISTED = "{source} describes its related file {name}, and not the other's"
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
    KEEPER_OUTSIDE = "the other copy is in {folder}, which is not part of your library"
    KEEPER_MIRRORS = "the other copy is in {folder}, which may be a backup; if not, --prefer that"
    KEEPER_RESTORED = "the other copy was restored after this one came"
    IS_THE_KEEPER = "it is the one to keep, since {ground}"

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
    BACKUP = "it looks like a backup of {original}, which has the same name and folder"
    KEEPS_RETURNING = "it keeps coming back, as from a sync client; remove it at the source"
    FRESH_DUPLICATE = "it was duplicated beside {name}, so it is left for a day to be edited"
    STILL_ARRIVING = (
        "its folder and {folder} are new and one may be an album, so it is left for now"
    )
    CHANGED_IN_PLACE = "it was changed in place, so it does not count as a new file"
    IN_LIBRARY = "it is part of the library, where only `dedupd clean` moves files"

    CHANGED = "{path} is gone or has changed"
    LATE_COMPANION = "{path} has arrived beside it"
    MOVE_FAILED = "it could not be moved: {cause}"
    SOURCE_GONE = "it may be the only copy, since {source} is gone, has changed or cannot be read"
    OUTSIDE_LIBRARY = "{path} is not in the library, and an import writes nowhere else"
    REPLACED_NOT_HELD = "the file that it replaced is no longer in the quarantine"
    PURGED_FOR = "a copy has been purged for it since"
    UNPLUGGED = "its folder is offline; plug it in or, if it has moved, run `dedupd forget` on it"
    FORGOTTEN = (
        "its folder or its quarantine is not indexed; plug it in, and run `dedupd groups` on it"
    )
    REPLACED = "{path} has taken its place"
    EDITED = "it has been changed since"


# The file has something that the other lacks, so the other might go for it instead.
HOLDS_MORE = frozenset(
    {Why.BETTER, Why.ADDS, Why.CONFLICT, Why.CANNOT_CARRY, Why.NAME_TAKEN, Why.ATTRIBUTES}
    | {Why.NO_TWIN, Why.TWIN_DIFFERS, Why.ONLY_LABEL, Why.LABELS_DISAGREE}
    | {Why.NAME, Why.LISTED, Why.COMPANION_LISTED, Why.MIGHT_BELONG, Why.NOT_UNDERSTOOD}
    | {Why.FOLDER_NAME}
)
# The other file cannot stand in for this one, whatever it holds.
NO_KEEPER = frozenset(
    {Why.SAME_FILE, Why.SAME_VIEW, Why.KEEPER_SHORT_LIVED, Why.KEEPER_IN_MEMORY}
    | {Why.KEEPER_IN_STORE, Why.KEEPER_DAMAGED}
)
# What a user who was shown it may overrule. All else stands, whoever asks.
WAIVABLE = HOLDS_MORE | {
    *(Why.DIFFERENT, Why.OTHER_OWNER, Why.KEEPER_PASSING, Why.PREFERRED),
    *(Why.KEEPER_ON_PURPOSE, Why.KEEPER_MIRRORS, Why.ALBUM, Why.WORK_TREE),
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


def objections_to(
    file: File, keeper: File, comparison: Comparison, rules: Rules
) -> list[Objection]:
    """Why the file stays even if its keeper counts and nothing would be lost."""
    found = []
    if file.owner != keeper.owner and not rules.across_owners:
        found.append(because(Why.OTHER_OWNER))
    if keeper.is_excluded:
        found.append(because(Why.EXCLUDED, "the other"))
    if rules.occasion is not Occasion.CONTENT:
        found += [*_why_fixed(file, rules), *_why_not_there(file, keeper, rules)]
        if comparison.damage and not comparison.better:
            found = _for_damaged(found, file, keeper, rules)
    if rules.exact_only and comparison.kind is not Kind.EXACT:
        found.append(because(Why.NOT_EXACT))
    if rules.occasion is Occasion.ARRIVAL:
        found += _why_not_by_itself(file, keeper, rules)
    return found


def _for_damaged(found: list[Objection], file: File, keeper: File, rules: Rules) -> list[Objection]:
    """It must leave no gap in the library. As an arrival, it may be an unfinished upload."""
    if file.place.is_source:
        return found
    if keeper.replaces == file.path:  # a healed RAW or clip is still beside its picture
        return [each for each in found if each.why is not Why.BELONGS_TO]
    if rules.occasion is Occasion.ARRIVAL or not ranks.is_better_placed(keeper, file, rules):
        return [*found, because(Why.DAMAGED)]
    return found


def why_keeps_nothing(place: Place, rules: Rules) -> Objection | None:
    if not ranks.may_vanish(place, rules):
        return None
    if place.store and not place.short_lived:
        return because(Why.KEEPER_IN_STORE, place.store.folder, place.store.program)
    return because(Why.KEEPER_SHORT_LIVED, place.short_lived)


def _why_fixed(file: File, rules: Rules) -> Iterator[Objection]:
    """Why `file` stays whatever it matches."""
    place = file.place
    if file.is_protected:
        yield because(Why.PROTECTED)
    if file.is_excluded:
        yield because(Why.EXCLUDED, "it")
    if not place.is_writable:
        yield because(Why.READ_ONLY)
    if Mark.RESTORED in file.marks:
        yield because(Why.RESTORED)
    if Mark.KEPT in file.marks:
        yield because(Why.KEPT)
    if place.kept:
        yield because(Why.KEPT_FOLDER, place.kept)
    if not ranks.is_named(file, rules):
        yield because(Why.NOT_NAMED)
    if place.work_tree and not ranks.is_named_in(place.work_tree, place, rules.only_in):
        yield because(Why.WORK_TREE, place.work_tree)
    store = place.store
    if store and not (store.is_inbox or ranks.is_named_in(store.folder, place, rules.only_in)):
        yield because(Why.IN_STORE, store.folder, store.program)
    if file.hides_another:
        yield because(Why.HIDES_ANOTHER)
    if file.links > 1:
        yield because(Why.HARD_LINKS)
    if file.belongs_to:
        yield because(Why.BELONGS_TO, os.path.basename(file.belongs_to))
    for companion in file.along:
        name = os.path.basename(companion.path)
        if companion.is_link:
            yield because(Why.COMPANION_LINK, name)
        if companion.is_kept:
            yield because(Why.COMPANION_KEPT, name)
        if companion.is_excluded:
            yield because(Why.EXCLUDED, f"its related file {name}")


def _why_not_there(file: File, keeper: File, rules: Rules) -> Iterator[Objection]:
    """What speaks against the keeper's place."""
    ours, theirs = ranks.rank(file.place, rules), ranks.rank(keeper.place, rules)
    is_in_library = file.place.top and file.place.is_watched
    if ours[0] < min(theirs[0], len(rules.prefer)):
        yield because(Why.PREFERRED, rules.prefer[ours[0]])
    elif ours[0] < theirs[0] or (is_in_library and not keeper.place.is_watched):
        yield because(Why.KEEPER_OUTSIDE, keeper.place.top)
    elif ours < theirs:
        yield because(Why.KEEPER_PASSING, keeper.place.passing)
    elif ours[1] <= theirs[1]:  # an album stays even for a preferred folder
        album, keepers_album = (ranks.album_of(each.place, rules) for each in (file, keeper))
        if album and album != keepers_album:
            yield because(Why.ALBUM)
        elif keepers_album != album and ours == theirs:
            yield because(Why.KEEPER_ON_PURPOSE, keeper.place.folder)
    top = ranks.on_purpose(keeper.place, rules, for_a_filed_copy=not file.place.passing)
    if top and not is_within(file.place.folder, top):
        yield because(Why.KEEPER_ON_PURPOSE, top)
    ends = file.path, file.place.synced, keeper.path, keeper.place.synced
    is_mirrored = ours[0] >= theirs[0] and ranks.may_be_in_a_mirror(keeper, file, rules)
    if is_mirrored or ranks.are_two_ends_of_a_sync(*ends):
        yield because(Why.KEEPER_MIRRORS, keeper.place.top)


def _why_not_by_itself(file: File, keeper: File, rules: Rules) -> Iterator[Objection]:
    if file.state is FileState.LIBRARY:
        yield because(Why.IN_LIBRARY)
    if file.state is FileState.CHANGED:
        yield because(Why.CHANGED_IN_PLACE)
    if not file.place.is_inbox:
        yield because(Why.NOT_IN_INBOX)
    if file.backup_of:
        yield because(Why.BACKUP, file.backup_of)
    if Mark.RESTORED in keeper.marks and keeper.seen > file.seen > 0:
        yield because(Why.KEEPER_RESTORED)  # whoever restores a copy wants both
    if file.times_quarantined >= MOST_TIMES_QUARANTINED:
        yield because(Why.KEEPS_RETURNING)
    for companion in (each for each in file.along if each.in_library):
        yield because(Why.COMPANION_IN_LIBRARY, os.path.basename(companion.path))
    if file.duplicate_of and rules.now < edited_by(file):
        yield because(Why.FRESH_DUPLICATE, file.duplicate_of)


def edited_by(file: File) -> float:
    """Until when a duplicate is left alone. Its mtime is its original's, so it does not count."""
    return max(file.seen, file.stamp.ctime_ns) / 1e9 + _EDITING_SECONDS
