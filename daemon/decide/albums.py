"""Tell albums, whose copies were picked on purpose, from mirrors, whose copies are redundant."""

from collections import defaultdict
from collections.abc import Mapping

Pictures = frozenset[int]
# An album may also hold an edit, or a picture whose original is gone.
_LEAST_PICKED = 0.75


def find_albums(folders: Mapping[str, Pictures]) -> dict[str, str]:
    """Of folders in equal places, the albums, each with a name that its own mirrors share."""
    alike: dict[Pictures, list[str]] = defaultdict(list)
    for folder, pictures in sorted(folders.items()):
        alike[pictures].append(folder)
    holders: dict[int, list[Pictures]] = defaultdict(list)
    for pictures in alike:
        for picture in pictures:
            holders[picture].append(pictures)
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
    sources = [[other for other in holders[each] if other not in itself] for each in pictures]
    if all(sources):
        return True
    # A folder with pictures of its own is no album merely because parts of it were copied out.
    parts = {other for other in set[Pictures]().union(*sources) if other <= pictures}
    picked = sum(not parts.issuperset(others) for others in sources)
    return picked >= _LEAST_PICKED * len(pictures)
