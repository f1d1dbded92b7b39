"""How good a place each folder is for a file to stay in."""

import os

from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import File, Place, Rules
from dedupd.daemon.system.paths import below, folded, is_within, is_within_any, relative
from dedupd.index.comparison import Comparison
from dedupd.index.records import FileState


def rank(place: Place, rules: Rules) -> tuple[int, bool]:
    """The best place sorts first. Under one preferred folder, a passing one still comes last."""
    turns = (n for n, folder in enumerate(rules.prefer) if is_within(place.folder, folder))
    turn = next(turns, len(rules.prefer) + (not place.is_watched))
    asked_for = turn < len(rules.prefer) and is_within(rules.prefer[turn], place.passing)
    return turn, bool(place.passing) and not asked_for


def is_better_placed(file: File, other: File, rules: Rules) -> bool:
    """Going by their folders and names alone."""

    def standing(each: File) -> tuple[object, ...]:
        place, has_copys_name = each.place, names.is_copys_file(each.path)
        order = place.root, has_copys_name, place.untidy
        return may_vanish(place, rules), rank(place, rules), *order

    return standing(file) < standing(other)


def may_vanish(place: Place, rules: Rules) -> bool:
    """Whether a file in this place cannot be relied on to be there tomorrow."""
    store = place.store
    is_managed = store and not (
        store.has_originals or is_named_in(store.folder, place, rules.prefer)
    )
    return bool(place.short_lived or is_managed)


def on_purpose(place: Place, rules: Rules, for_a_filed_copy: bool = False) -> str:
    """The folder whose files keep nothing outside it, unless it is preferred.

    A synced first root may be the library or a phone, so it keeps only temporary files.
    """
    is_the_library = not (place.root or for_a_filed_copy) and is_within(place.top, place.synced)
    top = max(place.kept, place.work_tree, "" if is_the_library else place.synced, key=len)
    return "" if not top or is_named_in(top, place, rules.prefer) else top


def are_two_ends_of_a_sync(file: str, ours: str, other: str, theirs: str) -> bool:
    """Then to remove the one removes the other. Each is given with its synced folder."""
    return bool(ours and theirs) and relative(file, ours) == relative(other, theirs)


def is_swept(place: Place, rules: Rules) -> bool:
    """Of temporary folders, a backup and an inbox lose files without anyone looking."""
    return rank(place, rules)[1] and (place.is_in_a_backup or place.is_in_inboxes)


def album_of(place: Place, rules: Rules) -> str:
    return "" if place.folder in rules.only_in else rules.albums(place.folder)


def is_named(file: File, rules: Rules) -> bool:
    return not rules.only_in or is_within_any(file.place.folder, rules.only_in)


def is_named_in(top: str, place: Place, named: tuple[str, ...]) -> bool:
    """Naming a folder above a work tree or a store is not naming the work tree or the store."""
    return is_within_any(place.folder, (folder for folder in named if is_within(folder, top)))


def looks_like_a_backup(file: File, other: File) -> bool:
    """Two indexed folders have them under one name, in folders of one name or at their tops."""
    ours, theirs = file.place, other.place
    if not (ours.top and theirs.top) or ours.top == theirs.top:
        return False
    are_at_the_top = (ours.folder, theirs.folder) == (ours.top, theirs.top)
    return _have_one_name(file.path, other.path) and (
        are_at_the_top or _have_one_name(ours.folder, theirs.folder)
    )


def may_be_in_a_mirror(keeper: File, file: File, rules: Rules) -> bool:
    """A mirror's next run deletes what its source has lost, so it keeps nothing outside itself."""
    ours, theirs = file.place, keeper.place
    turn = rank(theirs, rules)[0]
    is_all_trash = ours.short_lived and is_within(ours.top, ours.short_lived)
    if turn < len(rules.prefer) or is_all_trash or not theirs.top or ours.top == theirs.top:
        return False
    is_its_own = turn == rank(ours, rules)[0] and _may_be_mirrored_by(file, keeper, rules)
    return is_its_own or (theirs.root > 0 and rules.may_be_a_mirror(theirs.top))


def _may_be_mirrored_by(file: File, other: File, rules: Rules) -> bool:
    """Whether `other` may be in a mirror of the file's own root.

    Any later root may be one. Only a new or a passing file takes the index's word that it is not.
    """
    ours, theirs = file.place, other.place
    if not ours.top or ours.root >= theirs.root:
        return False
    if not ours.passing and file.state is not FileState.ARRIVAL:
        return True
    # A root may have much of its own, and mirror only the one folder.
    steps = *below(theirs.folder, theirs.top), theirs.top
    has_its_folder = any(_have_one_name(step, ours.passing or ours.folder) for step in steps)
    return has_its_folder or rules.may_mirror(ours.top, theirs.top)


def is_same_shot(damaged: str, good: str, comparison: Comparison) -> bool:
    """Whether a good copy may take a damaged file's name and facts. Screenshots can begin alike."""
    return comparison.is_same_shot or _have_one_name(damaged, good)


def _have_one_name(first: str, second: str) -> bool:
    return folded(os.path.basename(first)) == folded(os.path.basename(second))
