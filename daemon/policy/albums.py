"""Tell albums, whose copies were picked on purpose, from mirrors, whose copies are redundant."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import filterfalse

from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Place
from dedupd.daemon.policy.labels import is_general, says_something
from dedupd.daemon.system.paths import folded, relative, steps_of

Pictures = frozenset[int]
# An album may also hold an edit, or a picture whose original is gone.
_LEAST_PICKED = 0.75
_NUMBER = re.compile(r" ?\(\d\d?\)$")  # that a file manager gives a copy
_FEWEST_PICTURES = 3  # or any stray copy would be an album


def is_named_like_an_album(place: Place) -> bool:
    """The name of the indexed folder counts for the folders in it, and not for itself."""
    is_below = bool(place.top) and place.folder != place.top
    is_in_albums = is_below and names.is_albums(relative(place.folder, os.path.dirname(place.top)))
    return is_in_albums or is_an_album_by_name(place)


def is_an_album_by_name(place: Place) -> bool:
    """`To print` and its subfolders are, whatever they have. `Albums/Rome` may have originals."""
    steps = steps_of(relative(place.folder, place.top)) if place.top else []
    return not place.is_in_inboxes and any(map(names.is_a_selection, steps))


def may_be_an_album(place: Place) -> bool:
    """Copies in `Unsorted`, `2024/01` or an inbox were dropped there, and not picked."""
    if not place.top or place.is_in_inboxes:
        return False
    is_dump = names.is_unsorted(name := os.path.basename(place.folder))
    is_labelled = any(not each.may_name_a_backup for each in place.folder_labels) and not (
        is_dump or names.source_of_duplicate(name)
    )
    return is_labelled or is_named_like_an_album(place)


def title_of(place: Place) -> str:
    """The same for an album and a copy of it, but not for another that was picked from it."""
    steps = steps_of(relative(place.folder, place.top))
    *above, own = map(_as_before_copying, steps)
    return folded(" / ".join([*filterfalse(is_general, above), own]))


def _as_before_copying(name: str) -> str:
    source = names.source_of_duplicate(name) or _NUMBER.sub("", name)
    return name if source == name else _as_before_copying(source)


def may_be_picked(place: Place, pictures: Pictures, source: Pictures) -> bool:
    """Whether the folder could become an album, once the rest of its originals have come."""
    is_enough = len(pictures) >= _FEWEST_PICTURES or is_named_like_an_album(place)
    has_its_own = len(source) > max(1, len(pictures & source))
    return is_enough and has_its_own and may_be_an_album(place)


class AlbumFinder:
    """Looks only at the folders that share pictures with the one that it is asked about.

    `folders_with` gives those that have a picture, among those of its kind. An album and its
    mirrors get the same name, which is the path of one of them.
    """

    def __init__(
        self,
        pictures_in: Callable[[str], Pictures],
        folders_with: Callable[[int], Iterable[str]],
        title_if_named: Callable[[str], str] = lambda _: "",
        copies_of: Callable[[int], Iterable[int]] = lambda _: (),
    ) -> None:
        self._pictures_in, self._folders_with = pictures_in, folders_with
        self._title_if_named, self._copies_of = title_if_named, copies_of
        self._by_contents = cache(self._name_by_contents)

    def name_of(self, folder: str) -> str:
        """Empty if it is no album."""
        pictures = self._pictures_in(folder)
        if title := self._title_if_named(folder):
            return self._by_contents(pictures) or self._name_if_named(pictures, title)
        return self._by_contents(pictures) if len(pictures) >= _FEWEST_PICTURES else ""

    def first_like(self, folder: str) -> str:
        """Of the folders with just its pictures, the one whose path sorts first."""
        return self._first_with(self._pictures_in(folder))

    def _holders(self, picture: int) -> set[Pictures]:
        return set(map(self._pictures_in, self._folders_with(picture)))

    def _first_with(self, pictures: Pictures) -> str:
        folders = self._folders_with(min(pictures)) if pictures else ()
        alike = (each for each in folders if self._pictures_in(each) == pictures)
        return min(alike, default=str(hash(pictures)))  # a picture in very many folders lists few

    def _name_by_contents(self, pictures: Pictures) -> str:
        holders, alone = {}, 0
        for picture in pictures:
            if others := self._holders(picture) - {pictures}:
                holders[picture] = others
            elif (alone := alone + 1) > (1 - _LEAST_PICKED) * len(pictures):
                return ""
        copied, rarest = frozenset(holders), min(holders.values(), key=len, default=())
        mirrored = {other for other in rarest if len(other) <= 2 * len(copied) and copied <= other}
        # What mirrors an album is that album again; what mirrors any other folder is none.
        # A part of a still larger folder does not count, since it may be a stray copy itself.
        larger = (o for o in mirrored if len(o) > len(pictures) and not any(o < e for e in rarest))
        if not (_is_picked(pictures, mirrored, holders) and all(map(self._by_contents, larger))):
            return ""
        turn = -len(pictures), self._first_with(pictures)
        earlier = (other for other in mirrored if (-len(other), self._first_with(other)) < turn)
        return min(filter(None, map(self._by_contents, earlier)), default=turn[1])

    def _name_if_named(self, pictures: Pictures, title: str) -> str:
        """A name is evidence enough for half an event, and for copies that were shrunk since."""

        def is_source(folder: str, all_alike: set[int]) -> bool:
            """All of one day may be picked. All of a folder with a name was merely copied."""
            is_dated = not (says_something(name := os.path.basename(folder)) or is_general(name))
            is_a_part = is_dated or not self._pictures_in(folder) <= all_alike
            return is_a_part and self._title_if_named(folder) != title

        def is_picked(alike: dict[int, set[int]]) -> bool:
            is_a_source = cache(partial(is_source, all_alike=set[int]().union(*alike.values())))
            picked = sum(
                any(is_a_source(folder) for each in same for folder in self._folders_with(each))
                for same in alike.values()
            )
            return picked >= _LEAST_PICKED * len(pictures)

        is_album = is_picked({each: {each} for each in pictures})
        is_album = is_album or is_picked({p: {p, *self._copies_of(p)} for p in pictures})
        return self._first_with(pictures) if is_album else ""


def _is_picked(
    pictures: Pictures, mirrored: set[Pictures], holders: dict[int, set[Pictures]]
) -> bool:
    others = [each - mirrored for each in holders.values()]
    if len(others) == len(pictures) and all(others):
        return True
    # A folder with pictures of its own is no album merely because parts of it were copied out.
    picked = sum(any(not other <= pictures for other in each) for each in others)
    return picked >= _LEAST_PICKED * len(pictures)
