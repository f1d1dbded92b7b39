"""How two files of one picture are stored, and which way up each is shown."""

from dedupd.index.imaging.orientation import FROM_EXIF, compose, undo
from dedupd.index.metadata.model.contents import Contents


def turn_to_show(contents: Contents) -> int | None:
    """The turn from the stored pixels to what is shown. None if programs disagree about it."""
    is_agreed = contents.own_orientation in (None, contents.orientation)
    return FROM_EXIF.get(contents.orientation, 0) if is_agreed else None


def stored_turn(ours: Contents, theirs: Contents, turn: int) -> int | None:
    """The turn from our stored pixels to theirs, if `turn` turns theirs into ours as shown."""
    our_turn, their_turn = turn_to_show(ours), turn_to_show(theirs)
    if our_turn is None or their_turn is None:
        return None
    return compose(our_turn, undo(turn), undo(their_turn))


def is_turned_by_its_tag(ours: Contents, theirs: Contents, turn: int) -> bool:
    """Whether the pixels are stored alike, and our tag makes them show another way up.

    A copy with no tag has only lost it, and says nothing.
    """
    return bool(turn) and turn == turn_by_tags(ours, theirs)


def turn_by_tags(ours: Contents, theirs: Contents) -> int:
    """The turn from theirs to ours as they are shown, if their pixels are stored alike."""
    if not (ours.has_orientation_tag or ours.own_orientation not in (None, 1)):
        return 0
    our_turn, their_turn = (
        FROM_EXIF.get(each.own_orientation or each.orientation, 0) for each in (ours, theirs)
    )
    return compose(undo(their_turn), our_turn)
