"""What the readers have said of the sources of this command. Like `blob`, it is one for all."""

from collections.abc import Mapping

from dedupd.daemon.exports.reader import Item
from dedupd.daemon.system.paths import upwards

_items: dict[str, Item] = {}
_tops: set[str] = set()


def remember(items: Mapping[str, Item], tops: set[str]) -> None:
    """`items` are by the paths at which they are shown."""
    _items.update(items)
    _tops.update(tops)


def forget_all() -> None:
    _items.clear()
    _tops.clear()


def item_at(path: str) -> Item | None:
    return _items.get(path)


def is_named_by_a_program(folder: str) -> bool:
    return bool(_tops) and not _tops.isdisjoint(upwards(folder))
