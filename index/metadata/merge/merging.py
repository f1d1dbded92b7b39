"""Work out what a keeper's XMP sidecar must say. A worker runs these as jobs."""

from dataclasses import replace

from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.formats import Format, suffix_of
from dedupd.index.imaging.orientation import compose, undo
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates import capture, in_xmp
from dedupd.index.metadata.dates.taken import DateSource, Taken
from dedupd.index.metadata.facts import facts_at_stake
from dedupd.index.metadata.merge import sidecars
from dedupd.index.metadata.merge.carried import depends_on_frame
from dedupd.index.metadata.merge.hiding import completed
from dedupd.index.metadata.merge.merger import (
    UNMAPPED,
    UNTURNED,
    UNWRITABLE,
    FactMerger,
)
from dedupd.index.metadata.merge.merging_result import MergedSidecar
from dedupd.index.metadata.merge.notes import ORIENTATION, Sidecar, orientation_for, read_sidecar
from dedupd.index.metadata.model import regions, xmp
from dedupd.index.metadata.model.contents import APPENDED
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import FACES, KEYWORD, REGION_LISTS, SAVED, Fact
from dedupd.index.metadata.model.pointers import without_pointers
from dedupd.index.metadata.model.turns import is_turned_by_its_tag, stored_turn, turn_to_show
from dedupd.index.metadata.pictures import Picture, metadata_of
from dedupd.index.metadata.read import listed, takeout

# The picture for which a sidecar's faces and rotation were turned, by the start of its digest.
_TURNED_FOR = "dedupd:TurnedFor"


def merge(
    copy: Described,
    keeper: Described,
    comparison: Comparison,
    sidecar: bytes | None,
    keeper_wins: bool,
    *,
    limits: Limits,
) -> MergedSidecar:
    """What the keeper's `sidecar` must gain, so that the copy and its notes add nothing."""
    is_twin = copy.side.fingerprint.digest == keeper.side.fingerprint.digest
    is_twin |= comparison.damage and not comparison.adds  # its own tags are all in its good copy
    theirs = metadata_of(keeper.side, limits=limits)
    ours = theirs if is_twin else metadata_of(copy.side, limits=limits)
    if not (is_twin or (ours.is_read and theirs.is_read)):
        return MergedSidecar(blocked=("metadata that cannot be read",))
    turn = 0 if is_twin else stored_turn(ours.contents, theirs.contents, comparison.turn)
    merger = FactMerger(ours, theirs, turn, keeper, sidecar or b"")
    is_same_grid = is_twin or (comparison.kind is Kind.PIXEL and turn == 0 and not comparison.turn)
    place = merger.position or capture.position_among([*capture.noted_facts(copy), *ours.facts])
    if corrected := capture.correction_in(
        replace(copy, name=copy.name or keeper.name), ours, place
    ):
        merger.take_correction(corrected)
    ours_said = Sidecar()
    for name, data in copy.notes:  # a sidecar's word comes before its picture's
        if suffix_of(name) == ".xmp" and data != sidecar:
            try:
                ours_said = read_sidecar(data, ours)
            except ValueError:
                merger.blocked["its sidecar, which cannot be read"] = None
            else:
                _take_sidecar(merger, ours_said, is_same_grid)
    is_of_its_source = comparison.source_name and comparison.adds == comparison.adds_beside_source
    at_stake = without_pointers(ours.contents) if is_of_its_source else ours.contents
    embedded = [] if is_twin else facts_at_stake(at_stake)
    if comparison.damage and copy.side.fingerprint.format is Format.JPEG:
        embedded = [fact for fact in embedded if fact.name != APPENDED]  # that is its broken end
    for fact in (fact for fact in embedded if fact.name != SAVED):
        merger.take(fact, in_xmp.source_of_embedded(ours.contents))
    is_turned = is_turned_by_its_tag(ours.contents, theirs.contents, comparison.turn)
    if is_turned and ours_said.turn is None:
        merger.take_turn(turn_to_show(ours.contents), is_from_sidecar=False)
    for name, data in copy.notes:
        if suffix_of(name) == ".json":
            merger.take_from_a_cloud(takeout.facts_in(data))
    merger.overrule([f for each in copy.listed if each.overrides for f in listed.facts_in(each)])
    merger.take_from_a_cloud([fact for each in copy.listed for fact in listed.facts_in(each)])
    if copy.title:
        merger.take_title(copy.title)
    dates = [*ours_said.dates, *capture.noted_dates(copy, ours, merger.position)]
    if all(each.source.is_guess for each in dates):
        hinted = capture.hinted_dates(copy, merger.position)
        dates += (each for each in hinted if not capture.may_be_older(copy, each))
    saves = [fact for fact in embedded if fact.name == SAVED]
    _take_guesses(merger, [e for e in dates if not _is_outranked(e, keeper)], saves)
    for each in copy.listed:
        merger.check_listed(each)
    merged, unknown = merger.result(keeper_wins), ours.contents.not_understood()
    return replace(
        merged, is_blocked_by_unknown=bool(merged.blocked) and unknown >= {*merged.blocked}
    )


def keywords_of(picture: Described, *, limits: Limits) -> list[str]:
    """Those in the file and in its notes, with the year in which it is known to be taken."""
    read = metadata_of(picture.side, limits=limits)
    facts = (*read.facts, *capture.noted_facts(picture))
    dates = (*capture.in_sidecars(picture), *capture.all_dates(picture, read))
    taken = capture.most_trusted(each for each in dates if not each.source.is_guess)
    return [f.shown for f in facts if f.name == KEYWORD] + ([str(taken.time.year)] if taken else [])


def _take_sidecar(merger: FactMerger, sidecar: Sidecar, is_same_grid: bool) -> None:
    if is_same_grid:
        merger.take_edits(sidecar)
    best = capture.most_trusted(each for each in sidecar.dates if not each.source.is_guess)
    for fact in sidecar.facts:
        merger.take(fact, best.source if best else DateSource.PERSON)
    if sidecar.turn is not None:
        merger.take_turn(sidecar.turn, is_from_sidecar=True)


def _is_outranked(guess: Taken, keeper: Described) -> bool:
    """By the date of a folder, a clip or a RAW file, which it would hide once it is written."""
    if guess.source is DateSource.NAME:
        return capture.may_be_older(keeper, guess)
    return guess.source > DateSource.FOLDER and bool(keeper.folders_date or keeper.has_raw_or_clip)


def _take_guesses(merger: FactMerger, dates: list[Taken], saves: list[Fact]) -> None:
    """In the order of their sources, so that the best is the one that is written."""
    for source in (source for source in DateSource if source.is_guess):
        for fact in saves if source is DateSource.SAVE else ():
            merger.take(fact)
        for guess in (each for each in dates if each.source is source):
            merger.take_guess(guess)


def reframe(
    poorer: Side, better: Side, turn: int, sidecar: bytes | None, *, limits: Limits
) -> MergedSidecar:
    """The poorer file's `sidecar` as it must be once the better file has taken its place.

    The faces stay on the same people, and the picture shows the same way up as before.
    """
    ours, theirs = (metadata_of(side, limits=limits) for side in (poorer, better))
    turned = _turned(ours, theirs, turn, sidecar, xmp.Value(better.fingerprint.digest[:8].hex()))
    if turned.blocked or not (written := turned.sidecar or sidecar):
        return turned
    try:
        whole, names = completed(written, theirs, Described(better))
    except ValueError:
        return turned
    if not names:
        return turned
    return replace(turned, sidecar=whole, carried=(*turned.carried, *names), holds=False)


def _turned(
    ours: Picture, theirs: Picture, turn: int, sidecar: bytes | None, mark: xmp.Value
) -> MergedSidecar:
    stored = stored_turn(ours.contents, theirs.contents, turn)
    if stored == 0:
        return MergedSidecar(holds=True)
    try:
        said = read_sidecar(sidecar or b"", ours)
    except ValueError:
        return MergedSidecar(blocked=(UNWRITABLE,))
    values = dict(said.properties)
    if values.get(_TURNED_FOR) == mark:  # by a merge that was cut short
        return MergedSidecar(holds=True)
    if not (turn or ORIENTATION in values or any(depends_on_frame(f.name) for f in said.facts)):
        return MergedSidecar(holds=True)
    shown = turn_to_show(ours.contents) if said.turn is None else said.turn
    if stored is None or shown is None:
        return MergedSidecar(blocked=(UNTURNED,))
    if (changed := _with_regions_turned(said, stored, theirs.size)) is None:
        return MergedSidecar(blocked=(UNMAPPED,))
    changed[ORIENTATION] = orientation_for(compose(undo(stored), shown))
    changed[_TURNED_FOR] = mark
    try:
        written, gained = (
            sidecars.with_facts(start, [], FactSet(), theirs.size, changed)
            for start in (sidecar or b"", b"")
        )
    except ValueError:
        return MergedSidecar(blocked=(UNWRITABLE,))
    return MergedSidecar(written, ("rotation",), gained=gained)


def _with_regions_turned(
    sidecar: Sidecar, turn: int, size: tuple[int, int]
) -> dict[str, xmp.Value] | None:
    """The new lists of faces. None if the sidecar has something that cannot be turned."""
    turned: dict[str, list[xmp.Value]] = {}
    for fact in (fact for fact in sidecar.facts if depends_on_frame(fact.name)):
        is_region = fact.name in REGION_LISTS and fact.within
        if not (region := is_region and fact.value and regions.turned(fact.value, turn)):
            return None
        turned.setdefault(fact.name, []).append(region)
    lists = {}
    for name, items in turned.items():
        fields = dict(dict(sidecar.properties)[name].fields)
        fields[REGION_LISTS[name]] = xmp.array(xmp.Form.BAG, items)
        lists[name] = xmp.struct(
            fields | dict([sidecars.dimensions(size)] if name == FACES else [])
        )
    return lists
