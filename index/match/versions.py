"""Find the other versions of a picture's shot, and say why they are linked.

A link is a guess, so it only ever makes two pictures `similar`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.jobs import Task, in_worker
from dedupd.index.links import Links, name_key
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.versions import MOST_OF_ONE_KEY, OWN_ID, SHOT, SOURCE
from dedupd.index.work import index

_MOST_LOOKS = 6  # more pictures of one time come from a clock that stood still, or from a burst
_BITS_OF_ONE_LOOK, _BITS_FROM_AN_INSIDE = 8, 7
_MIN_CORRELATION = 0.9
_Found = dict[int, Fingerprint]


def linked(catalog: Catalog, subject: Fingerprint, paths: Iterable[str]) -> _Found:
    """By picture. `paths` are the subject's files, one of which an export may name."""
    ours, tables, found = Links.of(subject), catalog.versions, _Found()
    if not subject.hashes:
        return found
    with catalog.store.reading():
        # A file that gives its own name as its source's says nothing of others with that name.
        names, namesakes = set(map(name_key, paths)), catalog.namesakes.of
        sources = [key for key in ours.sources if key not in names]
        lists = [tables.filed(SHOT, ours.shot)] if ours.shot else []
        lists += [tables.filed(SOURCE, key) for key in ours.own]
        lists += [tables.filed(OWN_ID, key) for key in sources]
        for pictures in lists:
            found |= _of_one_shot(catalog, subject, pictures)
        for key in sources:
            named = _of_one_shot(catalog, subject, namesakes(key)).items()
            found |= {p: o for p, o in named if not ours.names_other_id_than(Links.of(o))}
        for key in names:
            exports = [*{*tables.filed(SOURCE, key)} - {*namesakes(key)}]
            naming = _of_one_shot(catalog, subject, exports).items()
            found |= {p: o for p, o in naming if not Links.of(o).names_other_id_than(ours)}
        near = tables.insides.near(subject.hashes, _BITS_FROM_AN_INSIDE) if tables.insides else {}
        if ours.inside:
            near |= catalog.bands.near([ours.inside.hash], _BITS_FROM_AN_INSIDE)
        nearest = sorted(near, key=near.__getitem__)[:MOST_OF_ONE_KEY]
        for picture, other in _known(catalog, subject, nearest).items():
            if _has_inside(subject, other) or _has_inside(other, subject):
                found[picture] = other
    return found


def _of_one_shot(catalog: Catalog, subject: Fingerprint, pictures: list[int]) -> _Found:
    """None of them, if so many share the key that it says nothing."""
    if not 0 < len(pictures) < MOST_OF_ONE_KEY:
        return {}
    ours, known = Links.of(subject), _known(catalog, subject, pictures)
    others = {p: o for p, o in known.items() if not ours.is_other_shot_than(Links.of(o))}
    return others if _count_looks(others.values()) <= _MOST_LOOKS else {}


def _known(catalog: Catalog, subject: Fingerprint, pictures: list[int]) -> _Found:
    known = ((picture, catalog.picture(picture)) for picture in pictures)
    return {
        p: other for p, other in known if other and other.hashes and other.digest != subject.digest
    }


def _count_looks(pictures: Iterable[Fingerprint]) -> int:
    """A picture and its copies count as one."""
    looks: list[int] = []
    for each in pictures:
        if all((a ^ b).bit_count() > _BITS_OF_ONE_LOOK for a in looks for b in each.hashes):
            looks.append(each.hashes[0])
    return len(looks)


def _has_inside(framed: Fingerprint, photo: Fingerprint) -> bool:
    if not (inside := Links.of(framed).inside) or not photo.hashes:
        return False
    from dedupd.index.hashing import phash  # NumPy, which an idle daemon does without

    is_near = (inside.hash ^ photo.hashes[0]).bit_count() <= _BITS_FROM_AN_INSIDE
    return is_near and phash.correlation_with(inside, photo.sketch) >= _MIN_CORRELATION


def with_link(
    found: Comparison, subject: Side, other: Side, keeps_its_name: bool = True
) -> Comparison:
    """Adds what depends on the files' names, which a stored verdict does not know.

    A file with the very same pixels is the subject's twin, and not what it was made from.
    """
    is_named = keeps_its_name and name_key(found.source_name) == name_key(other.path)
    if found.source_name and is_named and found.kind is Kind.COPY:
        return replace(found, adds=found.adds_beside_source)
    if found.kind is Kind.SIMILAR and (link := next(_reasons(subject, other), "")):
        return replace(found, reason=f"{link}; {found.reason}")
    return found


def _reasons(subject: Side, other: Side) -> Iterator[str]:
    a, b = subject.fingerprint, other.fingerprint
    if not (a.links or b.links):
        return
    ours, theirs = Links.of(a), Links.of(b)
    if not ours.is_other_shot_than(theirs):
        our_name, their_name = name_key(subject.path), name_key(other.path)
        if set(theirs.own) & set(ours.sources):
            yield "it names the other as its source"
        if set(ours.own) & set(theirs.sources):
            yield "the other names it as its source"
        # A name alone may be its own earlier one, or that of any other scan1.jpg.
        if our_name != their_name and their_name in ours.sources:
            yield "its tags give the other's file name"
        if our_name != their_name and our_name in theirs.sources:
            yield "the other's tags give its file name"
        if ours.shot and theirs.shot:
            yield "the same camera took both at the same time"
    if _has_inside(a, b):
        yield "it looks like the other with a border"
    if _has_inside(b, a):
        yield "the other looks like it with a border"


def read_links(catalog: Catalog, picture: int) -> Task[None]:
    """For a picture from an earlier release. It stays unread while all its files are away."""
    known = catalog.picture(picture)
    for entry in catalog.files_of(picture) if known else ():
        assert known
        call = partial(index.media.kinds.links_of, Side(entry.path, known))
        with suppress(ChangedError, OSError):
            try:
                links = yield from in_worker(call, known.size)
            except UnreadableError:
                links = b""
            return catalog.set_links(picture, links)
