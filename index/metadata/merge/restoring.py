"""Add again what earlier merges wrote into a sidecar, and another program has since dropped."""

from contextlib import suppress
from dataclasses import replace

from dedupd.index.formats import suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates.capture import most_trusted
from dedupd.index.metadata.dates.taken import DateSource
from dedupd.index.metadata.merge.carried import depends_on_frame
from dedupd.index.metadata.merge.hiding import completed
from dedupd.index.metadata.merge.merger import UNWRITABLE, FactMerger
from dedupd.index.metadata.merge.merging_result import MergedSidecar
from dedupd.index.metadata.merge.notes import ORIENTATION, Sidecar, read_sidecar
from dedupd.index.metadata.merge.toolkit import is_dedupds
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import CAPTION, KEYWORD, RATING, TAKEN, Fact
from dedupd.index.metadata.model.xmp import Value, parse
from dedupd.index.metadata.pictures import Picture, metadata_of


def restore(
    picture: Described, sidecar: bytes, gained: list[tuple[bytes, bool]], *, limits: Limits
) -> MergedSidecar:
    """A property that now has another value is the owner's change, and is left alone.

    If nothing was dropped, it gets what it hides of the picture's own facts.
    `gained` has each merge's packet, newest first, and whether it was written for these very bytes.
    """
    read = metadata_of(picture.side, limits=limits)
    try:
        now, values = read_sidecar(sidecar, read), dict(parse(sidecar))
    except ValueError:
        return MergedSidecar(blocked=(UNWRITABLE,))
    no_xmp = tuple(note for note in picture.notes if suffix_of(note[0]) != ".xmp")
    merger = FactMerger(read, read, 0, replace(picture, notes=no_xmp), sidecar)
    ratings = list[Fact]()
    present = {name: value for name, value in values.items() if not value.is_empty}
    for packet, is_same_file in gained:
        said = read_sidecar(packet, read)
        if TAKEN not in dict(parse(packet)):  # any other date is not when it was taken
            said = replace(said, dates=[])
        if not is_same_file:
            fitting = [each for each in said.properties if not depends_on_frame(each[0])]
            said = replace(said, properties=fitting, turn=None)
        _take_lost(merger, said, now, present)
        ratings += (fact for fact in said.facts if fact.name == RATING)
    # No stars is a value that an owner may choose, but also what an overwriting program writes.
    for rating in ratings if merger.has_changes else ():
        merger.take(rating)
    merger.blocked.clear()
    restored = merger.result(keeper_wins=True)
    for packet in (each for each, _ in gained or [(b"", True)] if restored.holds):
        with suppress(ValueError):
            written, hidden = completed(sidecar, read, picture, packet)
            if hidden:
                return MergedSidecar(written, tuple(hidden), was_hiding=True)
    if is_dedupds(sidecar) and gained and not any(is_same_file for _, is_same_file in gained):
        merged = FactSet(f for packet, _ in gained for f in read_sidecar(packet, read).facts)
        return replace(restored, outdated=_outdated(FactSet(now.facts), merged, read))
    return restored


def _outdated(said: FactSet, merged: FactSet, picture: Picture) -> tuple[str, ...]:
    """The facts that the sidecar only repeated, and that the picture now gives otherwise."""
    own = FactSet(picture.facts)
    rivals = (said.rival_of(fact) for fact in picture.facts if not said.holds(fact))
    stale = (each for each in rivals if each and not (merged.holds(each) or own.holds(each)))
    return tuple(dict.fromkeys(each.label for each in stale))


def _take_lost(merger: FactMerger, said: Sidecar, now: Sidecar, present: dict[str, Value]) -> None:
    merger.take_edits(said)
    in_sidecar, date = FactSet(now.facts), most_trusted(said.dates)
    # A list that still has one of the merged entries was edited, not overwritten.
    edited = {fact.name for fact in said.facts if in_sidecar.holds(fact)}
    for fact in said.facts:
        if fact.name not in (edited if fact.slot is None else present):
            merger.take(fact, date.source if date else DateSource.PERSON)
    if said.turn is not None and ORIENTATION not in present:
        merger.take_turn(said.turn, is_from_sidecar=True)
    if date and date.source.is_guess and not now.dates:
        merger.take_guess(date)
    # darktable drops these three, and leaves the second spelling of each, which it does not know.
    keywords = {*dict(said.properties).get(KEYWORD, Value()).texts()}
    is_dropped = {
        CAPTION: CAPTION not in present,
        KEYWORD: keywords.isdisjoint(present.get(KEYWORD, Value()).texts()),
    }
    merger.repeat(f for f in said.facts if is_dropped.get(f.name) and in_sidecar.holds(f))
    if date and TAKEN not in present and any(each.time == date.time for each in now.dates):
        merger.write_date(date)
