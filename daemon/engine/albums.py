"""Find out from the index which folders are albums, and only for those that are asked about."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from dedupd.daemon.engine.context import Context
from dedupd.daemon.policy import albums, ranks
from dedupd.daemon.policy.files import Place, Rules

Rank = tuple[int, bool]


def with_albums(
    context: Context, rules: Rules, known: Callable[[str], Place | None] = lambda _: None
) -> Rules:
    """Each answer is remembered, so that the moves of a plan do not change the next answer."""
    place_of = cache(lambda folder: known(folder) or context.facts.places.of(folder))
    return replace(rules, albums=cache(_Albums(context, rules, place_of).name_of))


class _Albums:
    """What is on a drive that is unplugged still shows that an album was picked from it."""

    def __init__(self, context: Context, rules: Rules, place_of: Callable[[str], Place]) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._place, self._rank = place_of, cache(self._rank_of)
        self._finder, self._pictures = cache(self._finder_for), cache(self._pictures_in)

    def name_of(self, folder: str) -> str:
        rank = self._rank(folder)
        may_be = rank and albums.may_be_an_album(self._place(folder))
        return self._finder(rank).name_of(folder) if may_be else ""

    def _rank_of(self, folder: str) -> Rank | None:
        if not self._context.roots.takes_part(folder):
            return None
        place = self._place(folder)
        return None if ranks.on_purpose(place, self._rules) else ranks.rank(place, self._rules)

    def _finder_for(self, rank: Rank) -> albums.AlbumFinder:
        def folders_with(picture: int) -> Iterator[str]:
            folders = (os.path.dirname(entry.path) for entry in self._catalog.files_of(picture))
            return (folder for folder in folders if self._rank(folder) == rank)

        def is_named(folder: str) -> bool:
            return albums.is_named_like_an_album(self._place(folder))

        return albums.AlbumFinder(self._pictures, folders_with, is_named, self._copies_of)

    def _pictures_in(self, folder: str) -> albums.Pictures:
        return frozenset(each.picture for each in self._catalog.entries_in(folder) if each.picture)

    def _copies_of(self, picture: int) -> list[int]:
        known = self._catalog.picture(picture)
        return [each.picture for each in self._context.near(known, False)] if known else []
