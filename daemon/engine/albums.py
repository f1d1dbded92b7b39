"""Find out from the index which folders are albums, and only for those that are asked about."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.policy import albums, ranks
from dedupd.daemon.policy.files import Place, Rules
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.rewrites import sign_of

_ANYWHERE = frozenset([False, True])  # in passing folders, and in the others
_MOST_HELD = 4  # of the held files with one content, whose keepers are looked at


def with_albums(
    context: Context, rules: Rules, known: Callable[[str], Place | None] = lambda _: None
) -> Rules:
    """Each answer is remembered, so that the moves of a plan do not change the next answer."""
    place_of = cache(lambda folder: known(folder) or context.facts.places.of(folder))
    return replace(rules, albums=cache(_Albums(context, rules, place_of).name_of))


def may_become_an_album(catalog: Catalog, decision: Decision, rules: Rules) -> bool:
    """Whether the file's folder or its keeper's may turn out to be picked from the other."""
    ours, theirs = decision.file.place, decision.keeper.place
    if ours.folder == theirs.folder or ranks.rank(ours, rules)[1] != ranks.rank(theirs, rules)[1]:
        return False
    mine, others = (_pictures_in(catalog, place.folder) for place in (ours, theirs))
    return albums.may_be_picked(ours, mine, others) or albums.may_be_picked(theirs, others, mine)


def _pictures_in(catalog: Catalog, folder: str) -> albums.Pictures:
    return frozenset(each.picture for each in catalog.entries_in(folder) if each.picture)


class _Versions:
    """Gives a picture's versions one number, so that an album outlasts changes to its originals.

    Those are the contents that differ only in their tags, and a held file's with its keeper's.
    """

    def __init__(self, context: Context) -> None:
        self._catalog, self._held = context.catalog, context.facts.held_table
        self._found: dict[int, frozenset[int] | None] = {}  # None for one that has no other

    def number_of(self, picture: int) -> int:
        return min(self.of(picture))

    def of(self, picture: int) -> frozenset[int]:
        if picture not in self._found:
            versions, stack = {picture}, [picture]
            while stack:
                next_to = self._next_to(stack.pop())
                new = {each for each in next_to if each and each not in self._found} - versions
                versions |= new
                stack += new
            together = frozenset(versions) if len(versions) > 1 else None
            self._found |= dict.fromkeys(versions, together)
        return self._found[picture] or frozenset([picture])

    def _next_to(self, picture: int) -> Iterator[int]:
        catalog, table = self._catalog, self._held
        if not (known := catalog.picture(picture)):
            return
        for other in catalog.damage.beginning_like(known, of_any_length=False) - {picture}:
            if (theirs := catalog.picture(other)) and sign_of(theirs) == sign_of(known):
                yield other
        if len(table):
            ids = table.with_content(known.digest, _MOST_HELD)
            ids += [id for entry in catalog.files_of(picture) for id in table.kept_by(entry.path)]
            for lead in (held.lead for held in map(table.get, ids) if held and not held.chosen):
                yield catalog.picture_with(lead.digest, lead.size)
                yield catalog.picture_with(lead.keeper_digest, lead.keeper_size)


class _Albums:
    """What is on a drive that is unplugged still shows that an album was picked from it.

    Passing folders are looked at apart from the others: `Rome` was not picked from `Downloads`,
    though `Best of` may have been. A drive that is only looked at does not say which folders of
    the library are albums.
    """

    def __init__(self, context: Context, rules: Rules, place_of: Callable[[str], Place]) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._place, self._passing = place_of, cache(self._is_passing)
        self._finder, self._pictures = cache(self._finder_for), cache(self._pictures_in)
        self._versions, roots = _Versions(context), context.roots
        self._sets: dict[albums.Pictures, albums.Pictures] = {}  # so equal ones compare at once
        self._has_drives = not all(map(roots.in_library, roots.taking_part()))

    def name_of(self, folder: str) -> str:
        if (passing := self._passing(folder)) is None:
            return ""
        if ranks.on_purpose(place := self._place(folder), self._rules):
            return ""  # its files stay anyway
        if not albums.may_be_an_album(place):
            return ""
        name = self._name_among(frozenset([passing]), place)
        if not (name or passing) and albums.is_named_like_an_album(place):
            name = self._name_among(_ANYWHERE, place)
        if not name and albums.is_an_album_by_name(place):
            name = self._finder(_ANYWHERE, False).first_like(folder)
        return f"{name} {albums.title_of(place)}" if name else ""

    def _name_among(self, passing: frozenset[bool], place: Place) -> str:
        name = self._finder(passing, False).name_of(place.folder)
        if not (place.is_watched and self._has_drives):
            return name
        in_library = self._finder(passing, True).name_of(place.folder)
        return in_library and (name or in_library)  # its mirror on a drive has that same name

    def _is_passing(self, folder: str) -> bool | None:
        """None if it has no part in any album."""
        takes_part = self._context.roots.takes_part(folder)
        return ranks.rank(self._place(folder), self._rules)[1] if takes_part else None

    def _finder_for(self, passing: frozenset[bool], library_only: bool) -> albums.AlbumFinder:
        def folders_with(picture: int) -> Iterator[str]:
            entries = (
                e for each in self._versions.of(picture) for e in self._catalog.files_of(each)
            )
            folders = (os.path.dirname(entry.path) for entry in entries)
            alike = (folder for folder in folders if self._passing(folder) in passing)
            return (each for each in alike if not library_only or self._place(each).is_watched)

        @cache
        def title_if_named(folder: str) -> str:
            place = self._place(folder)
            return albums.title_of(place) if albums.is_named_like_an_album(place) else ""

        return albums.AlbumFinder(self._pictures, folders_with, title_if_named, self._copies_of)

    def _pictures_in(self, folder: str) -> albums.Pictures:
        pictures = frozenset(map(self._versions.number_of, _pictures_in(self._catalog, folder)))
        return self._sets.setdefault(pictures, pictures)

    def _copies_of(self, picture: int) -> list[int]:
        known = self._catalog.picture(picture)
        near = self._context.near(known, False) if known else ()
        return [self._versions.number_of(each.picture) for each in near]
