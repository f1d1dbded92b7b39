"""All that the owner would lose with a file, if only its keeper were left."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from dedupd.daemon.engine.notes import described, merging, notes_among, read_note, read_notes
from dedupd.daemon.policy import labels, names
from dedupd.daemon.policy.files import Companion, File, Label
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.roots.companion_names import is_apple_double, name_beside, role_of
from dedupd.index import jobs
from dedupd.index.comparison import SAME_BYTES, Comparison, Kind
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match.matching import holds_all_of
from dedupd.index.metadata.dates.file_names import has_date
from dedupd.index.metadata.merge.merging_result import MergedSidecar
from dedupd.index.metadata.model.described import Described
from dedupd.index.work import index

# The keeper may hold these in another form, which only reading its metadata shows.
_FACTS = (Why.ADDS, Why.NAME, Why.LISTED)


@dataclass(frozen=True, slots=True)
class Losses:
    """What would be lost, and which of the keeper's files stand in for the rest."""

    found: tuple[Objection, ...] = ()
    twins: Mapping[str, str] = field(default_factory=dict)  # companion: the keeper's identical one
    in_sidecar: bool = False  # some of its facts are held only with the keeper's sidecar


def losses(file: File, keeper: File, comparison: Comparison, in_full: bool) -> Task[Losses]:
    """Pixels, tags, attributes, companions, a descriptive name, and its folder's name and notes.

    Of a different picture only the difference is given, unless the list is wanted `in_full`.
    """
    found = list(_in_the_file(file, keeper, comparison))
    is_copy = comparison.kind is not Kind.SIMILAR or comparison.likely
    if not (is_copy or in_full):
        return Losses(tuple(found))
    found += _in_words(beside := said_only_of(file, keeper))
    twins, unmatched = {}, {}
    # The tags in a `._` file are counted among those of the file that it is named for.
    for ours in (each for each in file.companions if not is_apple_double(each.path)):
        twin, objection = yield from _twin_of(ours, file, keeper)
        if twin:
            twins[ours.path] = twin.path
        if objection:
            unmatched[ours.path] = objection
        found += _said_only_of_companion(ours, twin, file, keeper)
    lacking = (c for c in file.companions if c.path not in twins and suffix_of(c.path) == ".xmp")
    notes, in_sidecar = notes_among(file, lacking), False
    may_hold_tags = comparison.adds and (in_full or _says_more_than_its_file(keeper))
    is_worth_reading = notes or beside.title or beside.listed or may_hold_tags
    if is_copy and is_worth_reading and (in_full or not comparison.better):
        present = read_note(keeper.sidecar) if keeper.sidecar else None
        copy, theirs = replace(beside, notes=read_notes(notes)), described(keeper, with_xmp=False)
        merged = yield from merging(copy, theirs, comparison, present)
        on_sidecar = [each.tags for each in keeper.companions if each.path == keeper.sidecar]
        if merged.holds and not any(note.tags.difference(*on_sidecar) for note in notes):
            in_sidecar = bool(keeper.sidecar)
            found = [*conflicts_of(merged), *(each for each in found if each.why not in _FACTS)]
            for note in notes:
                del unmatched[note.path]
    if at_stake := labels.at_stake(file, keeper):
        unsaid = yield from _not_in_keywords(at_stake, keeper)
        found += (because(Why.FOLDER_NAME, each.name) for each in unsaid)
        in_sidecar |= bool(keeper.sidecar) and unsaid != at_stake
    return Losses((*found, *unmatched.values()), twins, in_sidecar)


def _not_in_keywords(at_stake: list[Label], keeper: File) -> Task[list[Label]]:
    call = partial(index.metadata.merge.merging.keywords_of, described(keeper))
    try:
        keywords = yield from in_worker(call, keeper.stamp.size, carries_bytes=True)
    except UnreadableError:
        return at_stake
    return labels.lacking(at_stake, [keeper.lasting_path, *keywords])


def said_only_of(file: File, keeper: File) -> Described:
    """What the file's name and its folder's notes say, and the keeper's do not."""
    title = names.title_in(file.origin or file.path)
    listed = tuple(each for each in file.listed if each.label and each not in keeper.listed)
    said = (
        keeper.path,
        *(f"{each.title.replace('/', ' ')}.jpg" for each in file.listed if each.title),
    )
    is_in_name = not title or any(names.says_all_of(each, title) for each in said)
    return Described(file.side, listed=listed, title="" if is_in_name else title)


def _said_only_of_companion(
    ours: Companion, twin: Companion | None, file: File, keeper: File
) -> list[Objection]:
    """No merge carries that. An import answers for a source's notes file by file."""
    known = (*file.listed, *keeper.listed, *(twin.listed if twin else ()))
    lacking = [each.source for each in ours.listed if each.label and each not in known]
    if not lacking or file.place.is_source:
        return []
    return [because(Why.COMPANION_LISTED, *map(os.path.basename, (lacking[0], ours.path)))]


def _in_words(said: Described) -> Iterator[Objection]:
    if said.title:
        yield because(Why.NAME, said.title)
    by_source: dict[str, dict[str, None]] = defaultdict(dict)
    for each in said.listed:
        by_source[os.path.basename(each.source)][each.label] = None
    yield from (because(Why.LISTED, name, ", ".join(labels)) for name, labels in by_source.items())


def _says_more_than_its_file(keeper: File) -> bool:
    has_notes = keeper.sidecar or keeper.listed or notes_among(keeper, keeper.companions)
    return bool(has_notes) or has_date(os.path.basename(keeper.path))


def _in_the_file(file: File, keeper: File, comparison: Comparison) -> Iterator[Objection]:
    if comparison.kind is Kind.SIMILAR:
        yield because(Why.DIFFERENT, comparison.reason)
    if comparison.better:
        yield because(Why.BETTER, comparison.better)
    if comparison.adds:
        yield because(Why.ADDS, comparison.adds)
    if lacking := file.tags - keeper.tags:
        yield because(Why.ATTRIBUTES, "it", ", ".join(sorted(name for name, _ in lacking)))


def _twin_of(
    ours: Companion, file: File, keeper: File
) -> Task[tuple[Companion | None, Objection | None]]:
    """The keeper's companion with the same bytes, and what would be lost with ours."""
    if ours.shared_with and any(each.path == ours.path for each in keeper.companions):
        return ours, None
    name, going = os.path.basename(ours.path), {each.path for each in file.along}
    alike = [c for c in keeper.companions if role_of(c.path) == role_of(ours.path)]
    alike = [each for each in alike if each.path not in going]
    for theirs in alike:
        if (yield from are_twins(ours, theirs)) or (
            yield from _has_grown(ours, theirs, file, keeper)
        ):
            lacking = ", ".join(sorted(name for name, _ in ours.tags - theirs.tags))
            return theirs, because(Why.ATTRIBUTES, name, lacking) if lacking else None
    if ours.is_label and alike:
        return None, because(Why.LABELS_DISAGREE, ours.path, alike[0].path)
    if ours.is_label:
        return None, because(Why.ONLY_LABEL, ours.path)
    return None, because(Why.TWIN_DIFFERS if alike else Why.NO_TWIN, name)


def _has_grown(ours: Companion, theirs: Companion, file: File, keeper: File) -> Task[bool]:
    """Whether a RAW, a clip or their sidecar is the other's as it was before tags were added."""
    if ours.stamp != theirs.stamp and (yield from holds_all_of(theirs.path, ours.path)):
        return True
    is_its_own = ours.is_note and ours.path == file.sidecar
    if suffix_of(ours.path) != ".xmp" or is_its_own or ours.stamp == theirs.stamp:
        return False
    is_alike = name_beside(ours.path, file.path, keeper.path).lower() == theirs.path.lower()
    return is_alike and (yield from sidecar_holds(theirs.path, ours.path, file))


def sidecar_holds(sidecar: str, other: str, picture: File) -> Task[bool]:
    copy = Described(picture.side, notes=((other, read_note(other)),))
    merged = yield from merging(copy, Described(picture.side), SAME_BYTES, read_note(sidecar))
    return merged.holds and not merged.conflicts


def are_twins(a: Companion, b: Companion) -> Task[bool]:
    """They have the same bytes, or are Takeout's JSON from two exports."""
    if (yield from _are_identical(a, b)):
        return True
    if a.stamp == b.stamp or suffix_of(a.path) != ".json":
        return False
    call = partial(index.metadata.read.takeout.say_the_same, read_note(a.path), read_note(b.path))
    return (yield from in_worker(call, carries_bytes=True))


def _are_identical(a: Companion, b: Companion) -> Task[bool]:
    """By the index, where it knows both. The gate reads them again before anything moves."""
    if a.stamp.size != b.stamp.size or a.stamp == b.stamp:
        return False
    if a.picture and b.picture:
        return a.picture == b.picture
    try:
        (ours, _), (theirs, _) = yield jobs.hashing([a.path, b.path], 2 * a.stamp.size)
    except (OSError, ChangedError):  # a link, or a file that has just gone
        return False
    return bool(ours == theirs)


def conflicts_of(merged: MergedSidecar) -> Iterator[Objection]:
    return (because(Why.CONFLICT, each.name, each.ours, each.theirs) for each in merged.conflicts)
