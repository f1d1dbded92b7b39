"""Find out from the index which folders are albums, and only for those that are asked about."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from dedupd.daemon.engine.context import Context
from dedupd.daemon.policy import albums, ranks
from dedupd.daemon.policy.files import Place, Rules


def with_albums(
    context: Context, rules: Rules, known: Callable[[str], Place | None] = lambda _: None
) -> Rules:
    """Each answer is remembered, so that the moves of a plan do not change the next answer."""
    place_of = cache(lambda folder: known(folder) or context.facts.places.of(folder))
    return replace(rules, albums=cache(_Albums(context, rules, place_of).name_of))


class _Albums:
    """What is on a drive that is unplugged still shows that an album was picked from it.

    Passing folders are looked at apart from the others: `Rome` was not picked from `Downloads`.
    """

    def __init__(self, context: Context, rules: Rules, place_of: Callable[[str], Place]) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._place, self._passing = place_of, cache(self._is_passing)
        self._finder, self._pictures = cache(self._finder_for), cache(self._pictures_in)

    def name_of(self, folder: str) -> str:
        passing = self._passing(folder)
        if passing is None or not albums.may_be_an_album(self._place(folder)):
            return ""
        return self._finder(passing).name_of(folder)

    def _is_passing(self, folder: str) -> bool | None:
        """None if it has no part in any album."""
        if not self._context.roots.takes_part(folder):
            return None
        place = self._place(folder)
        return None if ranks.on_purpose(place, self._rules) else ranks.rank(place, self._rules)[1]

    def _finder_for(self, passing: bool) -> albums.AlbumFinder:
        def folders_with(picture: int) -> Iterator[str]:
            folders = (os.path.dirname(entry.path) for entry in self._catalog.files_of(picture))
            return (folder for folder in folders if self._passing(folder) == passing)

        def is_named(folder: str) -> bool:
            return albums.is_named_like_an_album(self._place(folder))

        return albums.AlbumFinder(self._pictures, folders_with, is_named, self._copies_of)

    def _pictures_in(self, folder: str) -> albums.Pictures:
        return frozenset(each.picture for each in self._catalog.entries_in(folder) if each.picture)

    def _copies_of(self, picture: int) -> list[int]:
        known = self._catalog.picture(picture)
        return [each.picture for each in self._context.near(known, False)] if known else []
