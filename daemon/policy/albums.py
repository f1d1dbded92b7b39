"""Tell albums, whose copies were picked on purpose, from mirrors, whose copies are redundant."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

Pictures = frozenset[int]
# An album may also hold an edit, or a picture whose original is gone.
_LEAST_PICKED = 0.75


def find_albums(folders: Mapping[str, Pictures]) -> dict[str, str]:
    """Finds the albums among folders of one rank. An album and its mirrors get the same name."""
    alike: dict[Pictures, list[str]] = defaultdict(list)
    for folder, pictures in sorted(folders.items()):
        alike[pictures].append(folder)
    holders = _holders_of(alike)
    albums: dict[Pictures, str] = {}
    for pictures in sorted(alike, key=lambda each: (-len(each), alike[each][0])):
        copied = frozenset(picture for picture in pictures if len(holders[picture]) > 1)
        if not copied or len(copied) < _LEAST_PICKED * len(pictures):
            continue
        rarest = min((holders[picture] for picture in copied), key=len)
        mirrored = [
            other
            for other in rarest
            if other is not pictures and len(other) <= 2 * len(copied) and copied <= other
        ]
        # What mirrors an album is that album again; what mirrors any other folder is none.
        larger = [other for other in mirrored if len(other) > len(pictures)]
        if all(other in albums for other in larger) and _is_picked(pictures, mirrored, holders):
            same = [albums[other] for other in mirrored if other in albums]
            albums[pictures] = min(same, default=alike[pictures][0])
    return {folder: name for pictures, name in albums.items() for folder in alike[pictures]}


def _is_picked(
    pictures: Pictures, mirrored: list[Pictures], holders: dict[int, list[Pictures]]
) -> bool:
    itself = {pictures, *mirrored}
    if all(any(other not in itself for other in holders[each]) for each in pictures):
        return True
    # A folder with pictures of its own is no album merely because parts of it were copied out.
    picked = sum(
        any(other not in itself and not other <= pictures for other in holders[each])
        for each in pictures
    )
    return picked >= _LEAST_PICKED * len(pictures)


def find_named_albums(named: Mapping[str, Pictures], others: Iterable[Pictures]) -> dict[str, str]:
    """Of the folders that are `named` like albums, those that were picked from the `others`.

    A name is evidence enough for copies that were tagged or shrunk since, and for half an event.
    """
    holders, first = _holders_of(set(others)), dict[Pictures, str]()
    for folder, pictures in sorted(named.items()):
        picked = sum(any(not other <= pictures for other in holders[each]) for each in pictures)
        if picked >= _LEAST_PICKED * len(pictures):
            first.setdefault(pictures, folder)
    return {folder: first[pictures] for folder, pictures in named.items() if pictures in first}


def _holders_of(folders: Iterable[Pictures]) -> dict[int, list[Pictures]]:
    holders: dict[int, list[Pictures]] = defaultdict(list)
    for pictures in folders:
        for picture in pictures:
            holders[picture].append(pictures)
    return holders
