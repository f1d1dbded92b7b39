"""The pictures of the folders that are online, and which of them may match each other."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.selection import Neighbours, clusters
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.errors import ChangedError
from dedupd.index.formats import Format
from dedupd.index.match import versions
from dedupd.index.records import Fingerprint

_SEARCHES_WORTH_LOADING = 2000  # fewer save less time than it takes to load the hashes


class LibraryPictures:
    """Made in one pass over the index. It keeps only numbers, since there may be a million."""

    def __init__(self, context: Context, rules: Rules) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._facts, self.place_of = context.facts.for_one_pass(), cache(context.place_if_counted)
        self._near: dict[int, tuple[int, ...]] = defaultdict(tuple)
        self._repeated = array("I")  # those with several files
        is_named = cache(lambda folder: not rules.only_in or is_within_any(folder, rules.only_in))
        size = self._catalog.last_picture() + 1  # a daemon may add more meanwhile
        self._copies, self._is_wanted = array("I", [0]) * size, bytearray(size)
        for entry in self._catalog.all_entries():
            if 0 < entry.picture < size and self.place_of(folder := os.path.dirname(entry.path)):
                self._copies[entry.picture] += 1
                self._is_wanted[entry.picture] |= is_named(folder)

    def search(self, with_similar: bool, progress: Progress) -> None:
        wanted = array("I", (picture for picture, is_so in enumerate(self._is_wanted) if is_so))
        context, is_exact = self._context, self._rules.exact_only
        if len(wanted) > _SEARCHES_WORTH_LOADING and not is_exact:
            context = replace(context, catalog=self._catalog.for_many_searches())
        for picture in counted(wanted, "looking for matches", progress):
            with self._catalog.store.reading():
                ours = self._catalog.picture(picture)
                if not ours or ours.format is Format.UNKNOWN:
                    continue
                others = set() if is_exact else self._like(picture, ours, context, with_similar)
            if self._copies[picture] > 1:
                self._repeated.append(picture)
            if others := others.difference(self._near.get(picture, ())):
                self._near[picture] += tuple(others)
                for other in others:
                    self._near[other] += (picture,)

    def _like(
        self, picture: int, ours: Fingerprint, context: Context, with_similar: bool
    ) -> set[int]:
        others = {candidate.picture for candidate in context.near(ours, with_similar)}
        if with_similar:
            paths = (entry.path for entry in self._catalog.files_of(picture))
            others.update(versions.linked(context.catalog, ours, paths))
        return others - {picture}

    def clusters(self) -> list[tuple[int, ...]]:
        """The pictures that may match, directly or through others, or that have several files."""
        alone = ((picture,) for picture in self._repeated if picture not in self._near)
        return [*map(tuple, clusters(self._near)), *alone]

    def files_and_neighbours(self, cluster: Iterable[int]) -> tuple[list[File], Neighbours]:
        known = {picture: found for picture in cluster if (found := self._catalog.picture(picture))}
        files = [file for each in known.items() for file in self._files_with(*each)]
        return files, self._by_digest({picture: each.digest for picture, each in known.items()})

    def all_neighbours(self) -> Neighbours:
        known = ((picture, self._catalog.picture(picture)) for picture in self._near)
        return self._by_digest({picture: each.digest for picture, each in known if each})

    def _by_digest(self, digests: dict[int, bytes]) -> Neighbours:
        return {
            digest: {digests[each] for each in self._near.get(picture, ()) if each in digests}
            for picture, digest in digests.items()
        }

    def _files_with(self, picture: int, fingerprint: Fingerprint) -> Iterator[File]:
        copies = self._copies[picture] if picture < len(self._copies) else 0
        for entry in self._catalog.files_of(picture, copies + 64):
            with suppress(ChangedError, OSError):
                if place := self.place_of(os.path.dirname(entry.path)):
                    file = self._facts.of_entry(entry, fingerprint, place)
                    if not file.is_excluded:
                        yield file
