"""Sort each fact of a copy: the keeper holds it, gains it, contradicts it, or cannot take it."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from dedupd.index.comparison import ORIENTATIONS
from dedupd.index.imaging.orientation import compose, undo
from dedupd.index.metadata.dates import capture, in_xmp
from dedupd.index.metadata.dates.taken import DateSource, Position, Taken
from dedupd.index.metadata.facts import briefly
from dedupd.index.metadata.merge import sidecars
from dedupd.index.metadata.merge.carried import EDITS, OTHER_REGIONS, is_garbled, why_not_carried
from dedupd.index.metadata.merge.hiding import completed
from dedupd.index.metadata.merge.merging_result import Conflict, MergedSidecar
from dedupd.index.metadata.merge.notes import ORIENTATION, Sidecar, orientation_for, read_sidecar
from dedupd.index.metadata.model import harmless, regions, xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Described, Listed, TimeIs
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import (
    CAPTION,
    CREATED,
    POSITION,
    RATING,
    REGION_LISTS,
    SAVED,
    TAKEN,
    TITLE,
    Fact,
    item_fact,
    moment_fact,
    property_facts,
)
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.model.turns import turn_to_show
from dedupd.index.metadata.pictures import Picture

_DATES = (TAKEN, CREATED, SAVED)
_SAME_PLACE_DEGREES = 0.001  # about 100 m
_ROUNDING_DEGREES = 0.0001
UNMAPPED = "faces or regions that cannot be placed on the keeper"
UNTURNED = "a rotation that cannot be applied to the keeper"
UNWRITABLE = "the keeper's sidecar, which cannot be read or added to"
_UNCHECKED = "a date or position that cannot be checked against the keeper's own"
_TOO_LATE = "the time of a save, which would hide the date of the keeper's folder, clip or RAW file"


class FactMerger:
    """Takes the copy's facts, the most trusted first, and then gives the `result`."""

    def __init__(
        self, ours: Picture, theirs: Picture, turn: int | None, keeper: Described, sidecar: bytes
    ) -> None:
        """`turn` turns the copy as it is stored into the keeper as it is stored, if it is known."""
        self._ours, self._theirs, self._turn, self._data = ours, theirs, turn, sidecar
        self._keeper, self._sidecar = keeper, Sidecar()
        with suppress(ValueError):  # that is reported only if it has to be written
            self._sidecar = read_sidecar(sidecar, theirs)
        self._own = FactSet(embedded := theirs.facts)
        self.held = FactSet([*self._sidecar.facts, *embedded])
        self._held_before, self._in_the_copy = FactSet(self.held), FactSet(ours.facts)
        self._corrections = FactSet()  # what the copy's sidecar says, and its own file does not
        self._added: list[Fact] = []
        self._replacing: dict[str, xmp.Value] = {}  # properties that are written as a whole
        self._carried: dict[str, None] = {}
        self._conflicts: dict[Conflict, None] = {}
        self.blocked: dict[str, None] = {}
        self._is_elsewhere = False  # whether the copy's position is in conflict
        self._sidecars_turn = self._sidecar.turn
        self._new_dates: list[Taken] = []

    def result(self, keeper_wins: bool) -> MergedSidecar:
        conflicts, holds = tuple(self._conflicts), not (self._carried or self.blocked)
        if self._carried and (keeper_wins or not conflicts):
            added, size, replacing = self._added, self._theirs.size, self._replacing
            try:
                written = sidecars.with_facts(self._data, added, self.held, size, replacing)
                gained = sidecars.with_facts(b"", added, FactSet(added), size, replacing)
                written, _ = completed(written, self._theirs, self._keeper, gained)
                return MergedSidecar(
                    written, (*self._carried,), conflicts, (*self.blocked,), False, gained
                )
            except ValueError:
                self.blocked[UNWRITABLE] = None
        return MergedSidecar(None, (), conflicts, (*self.blocked,), holds)

    @property
    def has_changes(self) -> bool:
        return bool(self._carried)

    @property
    def position(self) -> Position | None:
        return capture.position_among(self.held.named(POSITION))

    def take(self, fact: Fact, source: DateSource = DateSource.CAMERA) -> None:
        """`source` is what the fact ranks as if it is the time taken."""
        if (placed := self._placed(fact)) is None:
            if not self.held.holds(fact):
                self.blocked[UNMAPPED] = None
            return
        placed = replace(placed, origin=Origin.SIDECAR)
        if fact.origin is Origin.SIDECAR and not self._in_the_copy.holds(fact):
            self._corrections.add(placed)
        if self.held.holds(placed) or self._own.holds(fact):
            return
        if obstacle := self._obstacle(placed):
            self.blocked[obstacle] = None
        elif is_garbled(fact) and self._in_the_copy.holds(fact):
            self.blocked[f"{fact.label}, which is in an unknown code page"] = None
        elif fact.name == SAVED and isinstance(fact.meaning, Moment):
            self._take_save(fact.meaning)
        elif rival := self._rival(placed := self._refined(placed)):
            self._is_elsewhere |= fact.name == POSITION
            self._conflicts[Conflict(fact.label, *briefly(fact.shown, rival))] = None
            if self._is_at_odds_with_itself(fact, placed):
                self.blocked[f"two different values of {fact.label}"] = None
        elif fact.name == TAKEN and isinstance(placed.meaning, Moment):
            self.write_date(Taken(placed.meaning, source))
            self.held.add(placed)
        else:
            self._added.append(placed)
            self.held.add(placed)
            self._carried[fact.label] = None

    def repeat(self, facts: Iterable[Fact]) -> None:
        """Write facts under all their names, though the sidecar has them under one."""
        for fact in facts:
            self._added.append(fact)
            self._carried[fact.label] = None

    def take_from_a_cloud(self, facts: list[Fact]) -> None:
        """Its place is often a guess, and its stars are ours, so they only fill a gap."""
        has_place = bool(self.held.named(POSITION)) or self._is_elsewhere
        for fact in facts:
            if _is_of_place(fact):
                is_wanted = self._theirs.is_known and not (has_place or self.held.named(fact.name))
            else:
                is_wanted = fact.name != RATING or not self.held.named(RATING)
            if is_wanted:
                self.take(fact)

    def overrule(self, facts: list[Fact]) -> None:
        """Let what its owner set in a program replace what the copy's own file says."""
        for fact in (each for each in facts if not self.held.holds(each)):
            rival = self.held.rival_of(fact)
            if not rival or rival.origin is Origin.SIDECAR or not self._in_the_copy.holds(rival):
                continue
            places = [capture.position_among([each]) for each in (fact, rival)]
            if not (all(places) and math.dist(*filter(None, places)) <= _ROUNDING_DEGREES):
                self.held = FactSet(each for each in self.held if each.name != fact.name)
                self.take(fact)

    def check_listed(self, listed: Listed) -> None:
        """A place or a day that is far from the keeper's was corrected by someone. Call it last."""
        if (ours := listed.position) and any(ours):
            if not (theirs := self.position):
                self.blocked["a position that cannot be written"] = None
            elif math.dist(ours, theirs) > _SAME_PLACE_DEGREES:
                shown = ("{:.4f}, {:.4f}".format(*each) for each in (ours, theirs))
                self._conflicts[Conflict("position", *shown)] = None
        ratings = [fact.shown for fact in self.held.named(RATING)]
        if listed.rating and ratings and str(listed.rating) not in ratings:
            self._conflicts[Conflict("rating", str(listed.rating), ratings[0])] = None
        # Any other kind of time has been taken as a correction, or is no more than a guess.
        is_plain = listed.time_is is TimeIs.TAKEN
        for taken in capture.listed_date(listed, self.position) if is_plain else ():
            dates = [each for each in self._keepers_dates() if each.source is not DateSource.FILE]
            is_known = not all(capture.are_far_apart(each, taken) for each in dates)
            if not is_known and (best := capture.most_trusted(dates)):
                days = (f"{each.time:%Y-%m-%d}" for each in (taken, best))
                self._conflicts[Conflict("date", *days)] = None

    def take_title(self, title: str) -> None:
        said = (fact.shown for name in (TITLE, CAPTION) for fact in self.held.named(name))
        if not any(title.casefold() in words.casefold() for words in said):
            for fact in property_facts([(TITLE, xmp.text(title))], Origin.OTHER):
                self.take(fact)

    def take_edits(self, sidecar: Sidecar) -> None:
        """For a keeper with the very same pixels. Two histories of edits are never mixed."""
        edits = {
            name: value
            for name, value in sidecar.properties
            if why_not_carried(name)
            and (name.startswith(EDITS) or name not in harmless.XMP_PROPERTIES)
        }
        facts = property_facts(edits.items(), Origin.SIDECAR)
        present = [fact for fact in self._sidecar.facts if why_not_carried(fact.name)]
        if all(map(self.held.holds, facts)) or not all(map(FactSet(facts).holds, present)):
            return
        if all(map(xmp.can_be_written, edits.values())):
            self._replacing |= edits
            for fact in facts:
                self.held.add(fact)
                self._carried[why_not_carried(fact.name)] = None

    def take_turn(self, turn: int | None, is_from_sidecar: bool) -> None:
        """`turn` leads from the copy's stored pixels to the way up that someone chose for it."""
        own = turn_to_show(self._theirs.contents)
        if turn is None or self._turn is None or own is None:
            self.blocked[UNTURNED] = None
            return
        wanted = compose(undo(self._turn), turn)
        shown = own if self._sidecars_turn is None else self._sidecars_turn
        if wanted == shown:
            return
        # Every camera writes "upright" when it cannot tell, so that tag contradicts nothing.
        if self._sidecars_turn is not None or (own and not is_from_sidecar):
            self._conflicts[Conflict("rotation", ORIENTATIONS[wanted], ORIENTATIONS[shown])] = None
        else:
            self._replacing[ORIENTATION] = orientation_for(wanted)
            self._sidecars_turn = wanted
            self._carried["rotation"] = None

    def take_correction(self, date: Taken) -> None:
        """A date that a person set in another program outranks the camera's."""
        best = capture.most_trusted(self._keepers_dates())
        if best and not best.source.is_guess and not capture.are_far_apart(best, date):
            return
        if best and best.source is DateSource.PERSON:
            days = (f"{each.time:%Y-%m-%d}" for each in (date, best))
            self._conflicts[Conflict("date", *days)] = None
        elif (not best or best.source.is_guess) and (stated := self._stated_date()):
            if not self.held.holds(moment_fact(TAKEN, date.moment)):
                self._conflicts[Conflict("date", f"{date.time:%Y-%m-%d}", stated.shown)] = None
        elif self._theirs.is_known or self._theirs.header.clocks:
            self.write_date(date)
            self.held.add(replace(moment_fact(TAKEN, date.moment), origin=Origin.SIDECAR))
        else:
            self.blocked[_UNCHECKED] = None

    def take_guess(self, guess: Taken) -> None:
        """A guess is written only if it is better than every date that the keeper has."""
        if self._stated_date() or not (self._theirs.is_known or self._theirs.header.clocks):
            return
        best = capture.most_trusted(dates := self._keepers_dates())
        days_later = [(guess.time - each.time) / timedelta(days=1) for each in dates]
        if best is None or guess.source < best.source:
            # A chat app names a picture by the day it was sent, which may be years too late.
            is_better = guess.source is not DateSource.NAME or all(n <= 1 for n in days_later)
        elif best.source is guess.source is DateSource.FILE:
            is_better = all(days < -1 for days in days_later)
        else:  # galleries read no names, and a cloud's time confirms the day in this one
            is_in_name_only = best.source is DateSource.NAME and not self._written_dates()
            is_same_day = best.time.date() == guess.time.date()
            is_better = is_in_name_only and is_same_day and guess.source is DateSource.UTC
        if is_better:
            self.write_date(guess)

    def _take_save(self, saved: Moment) -> None:
        """When the copy was last saved, which is at stake only if it has no other date."""
        dates = [each for each in self._keepers_dates() if each.source is not DateSource.FILE]
        taken = [each for each in dates if each.source < DateSource.SAVE]
        if any(each.moment.clock <= saved.clock for each in (*taken, *self._written_dates())):
            return
        best = capture.most_trusted(dates)
        if rival := moment_fact(SAVED, best.moment) if best else self._stated_date():
            ours = moment_fact(SAVED, saved)
            self._conflicts[Conflict("DateTime", ours.shown, rival.shown)] = None
        elif capture.may_be_older(self._keeper, Taken(saved, DateSource.SAVE)):
            self.blocked[_TOO_LATE] = None
        else:
            self.write_date(Taken(saved, DateSource.SAVE))

    def write_date(self, taken: Taken) -> None:
        self._replacing |= in_xmp.properties_for(taken)
        self._new_dates = [taken]
        self._carried["DateTimeOriginal"] = None

    def _stated_date(self) -> Fact | None:
        return capture.stated_among(self.held.named(TAKEN))

    def _written_dates(self) -> list[Taken]:
        return self._new_dates or self._sidecar.dates

    def _keepers_dates(self) -> list[Taken]:
        known = capture.all_dates(self._keeper, self._theirs, self.position)
        return [*self._written_dates(), *known]

    def _placed(self, fact: Fact) -> Fact | None:
        """The fact in the keeper's frame, if it can be put there."""
        if fact.name in REGION_LISTS:
            if self._turn is None or not (fact.within and fact.value and all(self._theirs.size)):
                return None
            region = regions.turned(fact.value, self._turn)
            return item_fact(fact.name, region) if region else None
        is_same_grid = self._turn == 0 and self._ours.size == self._theirs.size
        return fact if is_same_grid or fact.name != OTHER_REGIONS else None

    def _obstacle(self, fact: Fact) -> str:
        if fact.value is None:
            return fact.label
        if why := why_not_carried(fact.name):
            return why
        if not xmp.can_be_written(fact.value):
            return f"{fact.label}, which is not plain text"
        is_unchecked = fact.name in _DATES and not self._theirs.header.clocks
        if not self._theirs.is_known and (is_unchecked or _is_of_place(fact)):
            return _UNCHECKED
        if fact.name in REGION_LISTS and not all(f.within for f in self.held.named(fact.name)):
            return UNMAPPED
        if fact.name in (TAKEN, SAVED) and not isinstance(fact.meaning, Moment):
            return f"{fact.label}, which is not a date"
        return ""

    def _refined(self, fact: Fact) -> Fact:
        """A time with what the keeper knows of it besides, such as its zone."""
        for other in self.held.named(fact.name) if fact.name in _DATES else ():
            if isinstance(fact.meaning, Moment) and isinstance(other.meaning, Moment):
                fact = moment_fact(fact.name, fact.meaning.united(other.meaning) or fact.meaning)
        return fact

    def _is_at_odds_with_itself(self, fact: Fact, placed: Fact) -> bool:
        """The keeper cannot win with a value that it never had. A sidecar beats its picture."""
        is_corrected = fact.origin is not Origin.SIDECAR and self._corrections.rival_of(placed)
        is_settled = is_corrected or self._held_before.rival_of(placed)
        return bool(self.held.rival_of(placed)) and not is_settled

    def _rival(self, fact: Fact) -> str:
        """The keeper's value that contradicts it, as it is shown."""
        if rival := self.held.rival_of(fact):
            return rival.shown or "another"
        return "of another position" if self._is_elsewhere and _is_of_place(fact) else ""


def _is_of_place(fact: Fact) -> bool:
    return fact.name.startswith("exif:GPS")
