"""May this file move, given that keeper? Pure functions of the facts; docs/matching.md."""

import os
from collections.abc import Iterator

from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import File, Occasion, Place, Rules
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.system.paths import is_within, is_within_any
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.records import FileState, Mark

MOST_TIMES_QUARANTINED = 3
_EDITING_SECONDS = 86400


def objections(file: File, keeper: File, comparison: Comparison, rules: Rules) -> list[Objection]:
    """Why the file stays even if its keeper counts and nothing would be lost."""
    found = []
    if file.owner != keeper.owner and not rules.across_owners:
        found.append(because(Why.OTHER_OWNER))
    if keeper.is_excluded:
        found.append(because(Why.EXCLUDED, "the other"))
    if rules.occasion is not Occasion.CONTENT:
        found += [*why_fixed(file, rules), *why_not_there(file, keeper, rules)]
        if comparison.damage and not comparison.better:
            found = _for_damaged(found, file, keeper, rules)
    if rules.exact_only and comparison.kind is not Kind.EXACT:
        found.append(because(Why.NOT_EXACT))
    if rules.occasion is Occasion.ARRIVAL:
        found += _why_not_by_itself(file, rules)
    return found


def _for_damaged(found: list[Objection], file: File, keeper: File, rules: Rules) -> list[Objection]:
    """It must leave no gap in the library. As an arrival, it may be an unfinished upload."""
    if file.place.is_source:
        return found
    if keeper.replaces == file.path:  # a healed RAW or clip is still beside its picture
        return [each for each in found if each.why is not Why.BELONGS_TO]
    if rules.occasion is Occasion.ARRIVAL or not is_better_placed(keeper, file, rules):
        return [*found, because(Why.DAMAGED)]
    return found


def is_same_shot(damaged: str, good: str, comparison: Comparison) -> bool:
    """Whether a good copy may take a damaged file's name and facts. Screenshots can begin alike."""
    return (
        comparison.is_same_shot
        or len({names.folded(os.path.basename(p)) for p in (damaged, good)}) == 1
    )


def is_better_placed(file: File, other: File, rules: Rules) -> bool:
    """Going by their folders and names alone."""

    def standing(each: File) -> tuple[object, ...]:
        place, has_copys_name = each.place, names.is_copys_file(each.path)
        may_vanish = bool(why_keeps_nothing(place, rules))
        return may_vanish, rank(place, rules), place.root, has_copys_name, place.untidy

    return standing(file) < standing(other)


def why_keeps_nothing(place: Place, rules: Rules) -> Objection | None:
    """Why a file in this place cannot be relied on to be there tomorrow."""
    if place.short_lived:
        return because(Why.KEEPER_SHORT_LIVED, place.short_lived)
    store = place.store
    if store and not store.has_originals and not _is_named_in(store.folder, place, rules.prefer):
        return because(Why.KEEPER_IN_STORE, store.folder, store.program)
    return None


def why_fixed(file: File, rules: Rules) -> Iterator[Objection]:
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
    if not is_named(file, rules):
        yield because(Why.NOT_NAMED)
    if place.work_tree and not _is_named_in(place.work_tree, place, rules.only_in):
        yield because(Why.WORK_TREE, place.work_tree)
    store = place.store
    if store and not (store.is_inbox or _is_named_in(store.folder, place, rules.only_in)):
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


def is_named(file: File, rules: Rules) -> bool:
    return not rules.only_in or is_within_any(file.place.folder, rules.only_in)


def _is_named_in(top: str, place: Place, named: tuple[str, ...]) -> bool:
    """Naming a folder above a work tree or a store is not naming the work tree or the store."""
    return is_within_any(place.folder, (folder for folder in named if is_within(folder, top)))


def rank(place: Place, rules: Rules) -> tuple[int, bool]:
    """The best place sorts first. Under one preferred folder, a passing one still comes last."""
    turns = (n for n, folder in enumerate(rules.prefer) if is_within(place.folder, folder))
    turn = next(turns, len(rules.prefer))
    asked_for = turn < len(rules.prefer) and is_within(rules.prefer[turn], place.passing or "/")
    return turn, bool(place.passing) and not asked_for


def on_purpose(place: Place, rules: Rules) -> str:
    """The kept folder or work tree whose files keep nothing outside it, unless it is preferred."""
    top = max(place.kept, place.work_tree, key=len)
    return "" if not top or _is_named_in(top, place, rules.prefer) else top


def album_of(place: Place, rules: Rules) -> str:
    return "" if place.folder in rules.only_in else rules.albums.get(place.folder, "")


def why_not_there(file: File, keeper: File, rules: Rules) -> Iterator[Objection]:
    """What speaks against the keeper's place."""
    ours, theirs = rank(file.place, rules), rank(keeper.place, rules)
    if ours[0] < theirs[0]:
        yield because(Why.PREFERRED, rules.prefer[ours[0]])
    elif ours < theirs:
        yield because(Why.KEEPER_PASSING, keeper.place.passing)
    elif ours == theirs and album_of(file.place, rules) != album_of(keeper.place, rules):
        if album_of(file.place, rules):
            yield because(Why.ALBUM)
        else:
            yield because(Why.KEEPER_ON_PURPOSE, keeper.place.folder)
    if (top := on_purpose(keeper.place, rules)) and not is_within(file.place.folder, top):
        yield because(Why.KEEPER_ON_PURPOSE, top)


def _why_not_by_itself(file: File, rules: Rules) -> Iterator[Objection]:
    if file.state is FileState.LIBRARY:
        yield because(Why.IN_LIBRARY)
    if file.state is FileState.CHANGED:
        yield because(Why.CHANGED_IN_PLACE)
    if not file.place.is_inbox:
        yield because(Why.NOT_IN_INBOX)
    if file.times_quarantined >= MOST_TIMES_QUARANTINED:
        yield because(Why.KEEPS_RETURNING)
    for companion in (each for each in file.along if each.in_library):
        yield because(Why.COMPANION_IN_LIBRARY, os.path.basename(companion.path))
    if file.duplicate_of and rules.now < edited_by(file):
        yield because(Why.FRESH_DUPLICATE, file.duplicate_of)


def edited_by(file: File) -> float:
    """Until when a duplicate is left alone. Its mtime is its original's, so it does not count."""
    return max(file.seen, file.stamp.ctime_ns) / 1e9 + _EDITING_SECONDS


def arrival_order(file: File) -> tuple[bool, int]:
    """Of equal files that arrive together, the least stays."""
    return names.is_copys_file(file.path), file.seen
