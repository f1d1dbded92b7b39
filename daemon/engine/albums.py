"""Find out from the index which folders are albums, and only for those that are asked about."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from dedupd.daemon.engine.context import Context
from dedupd.daemon.policy import albums, ranks
from dedupd.daemon.policy.files import Place, Rules
from dedupd.index.records import Entry, FileState

PlaceOf = Callable[[str], Place | None]


def with_albums(context: Context, rules: Rules, place_of: PlaceOf | None = None) -> Rules:
    """Each answer is remembered, so that the moves of a plan do not change the next answer."""
    return replace(rules, albums=cache(_Albums(context, rules, place_of).name_of))


class _Albums:
    def __init__(self, context: Context, rules: Rules, place_of: PlaceOf | None) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._place = place_of or cache(context.place_if_counted)
        self._rank, self._finder = cache(self._rank_of), cache(self._finder_for)
        self._pictures = cache(self._pictures_in)

    def name_of(self, folder: str) -> str:
        place, rank = self._place(folder), self._rank(folder)
        if not (place and rank and albums.may_be_an_album(place)):
            return ""
        # New files cannot turn a folder that was there before into an album picked from them.
        has_arrivals = any(map(_is_arrival, self._catalog.entries_in(folder)))
        return self._finder(rank, has_arrivals).name_of(folder)

    def _rank_of(self, folder: str) -> tuple[int, bool] | None:
        if not (place := self._place(folder)):
            return None
        return None if ranks.on_purpose(place, self._rules) else ranks.rank(place, self._rules)

    def _finder_for(self, rank: tuple[int, bool], with_arrivals: bool) -> albums.AlbumFinder:
        def folders_with(picture: int) -> Iterator[str]:
            entries = (
                e for e in self._catalog.files_of(picture) if with_arrivals or not _is_arrival(e)
            )
            return (f for f in (os.path.dirname(e.path) for e in entries) if self._rank(f) == rank)

        return albums.AlbumFinder(
            partial(self._pictures, with_arrivals),
            folders_with,
            lambda folder: albums.is_named_like_an_album(self._place(folder) or Place()),
            self._copies_of,
        )

    def _pictures_in(self, with_arrivals: bool, folder: str) -> albums.Pictures:
        entries = (each for each in self._catalog.entries_in(folder) if each.picture)
        return frozenset(each.picture for each in entries if with_arrivals or not _is_arrival(each))

    def _copies_of(self, picture: int) -> list[int]:
        known = self._catalog.picture(picture)
        return [each.picture for each in self._context.near(known, False)] if known else []


def _is_arrival(entry: Entry) -> bool:
    return entry.state is FileState.ARRIVAL
