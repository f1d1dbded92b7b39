"""Work out what a keeper's XMP sidecar must gain, so that a copy and its notes add nothing."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format, suffix_of
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import FROM_EXIF, compose, turn_size, undo
from dedupd.index.limits import Limits
from dedupd.index.metadata.facts import briefly, facts_at_stake
from dedupd.index.metadata.merge import sidecars
from dedupd.index.metadata.merge.merging_result import Conflict, Merged
from dedupd.index.metadata.model import regions, xmp
from dedupd.index.metadata.model.contents import UNREADABLE, Contents, Origin
from dedupd.index.metadata.model.holdings import Holdings
from dedupd.index.metadata.model.meanings import (
    CREATED,
    POSITION,
    RATING,
    REGION_LISTS,
    SAVED,
    TAKEN,
    Fact,
    Moment,
    facts_of,
    item_fact,
    moment_fact,
    property_facts,
)
from dedupd.index.metadata.read import file_contents, takeout

# What means the same in a sidecar as in a file. An edit, a panorama or a clip's place does not.
_CARRIED_NAMESPACES = (
    *("dc", "xmp", "xmpRights", "xmpDM", "tiff", "exif", "exifEX", "aux", "photoshop", "lr"),
    *("Iptc4xmpCore", "Iptc4xmpExt", "plus", "mwg-rs", "mwg-kw", "mwg-coll", "MicrosoftPhoto"),
    *("MP", "digiKam", "acdsee", "mediapro", "fstop"),
)
_ALSO_CARRIED = ("xmpMM:PreservedFileName", "darktable:colorlabels")
_EDITS = ("crs:", "darktable:", "xmpMM:History", "digiKam:ImageHistory", "photoshop:History")
_OTHER_REGIONS = "Iptc4xmpExt:ImageRegion"
_DATES = (TAKEN, CREATED, SAVED)
# 1980-01-03. A clock that was never set, on Unix or on a FAT card, gives an earlier date.
_EARLIEST_FILE_DATE = 315_705_600
_ROTATION = "a rotation that its sidecar sets"
_UNMAPPED = "regions that cannot be mapped onto the keeper"
_UNCHECKED = "a date or position that cannot be checked against the keeper's own"


@dataclass(frozen=True, slots=True)
class _Picture:
    contents: Contents
    size: tuple[int, int]  # as it is stored
    frame: int | None  # the turn from there to upright, if programs agree on it
    is_known: bool  # whether any date or position that it holds was read


def merge(
    copy: Side,
    keeper: Side,
    turn: int,
    notes: list[tuple[str, bytes]],
    sidecar: bytes | None,
    keeper_wins: bool,
    file_date: float | None,
    *,
    limits: Limits,
) -> Merged:
    """`turn` turns the keeper into the copy. `notes` are the copy's companions, by name."""
    is_twin = copy.fingerprint.digest == keeper.fingerprint.digest
    if is_twin and not notes and file_date is None:
        return Merged(holds=True)
    theirs = _picture(keeper, limits, is_twin)
    ours = theirs if is_twin else _picture(copy, limits, is_twin)
    merger = _Merger(ours, theirs, 0 if is_twin else turn, sidecar or b"")
    for name, data in notes:  # a sidecar's word comes before its picture's
        if suffix_of(name) == ".xmp" and data != sidecar:
            merger.take_sidecar(data)
    if not is_twin:
        for fact in sorted(facts_at_stake(ours.contents), key=lambda fact: fact.name == SAVED):
            merger.take(fact)
    for name, data in notes:
        if suffix_of(name) == ".json":
            merger.take_takeout(takeout.facts_in(data))
    holds = not (merger.added or merger.blocked)
    if file_date is not None:
        merger.take_file_date(file_date)
    conflicts, written = tuple(merger.conflicts), None
    if merger.added and (keeper_wins or not conflicts):
        try:
            written = sidecars.with_facts(sidecar or b"", merger.added, merger.held, theirs.size)
        except ValueError:
            if not holds:  # a file date alone keeps no file
                merger.blocked["the keeper's sidecar, which cannot be read or added to"] = None
    carried = tuple(dict.fromkeys(fact.label for fact in merger.added)) if written else ()
    return Merged(written, carried, conflicts, tuple(merger.blocked), holds)


def _picture(side: Side, limits: Limits, may_be_opaque: bool) -> _Picture:
    format, contents = side.fingerprint.format, None
    if format is Format.RAW:
        contents = file_contents.read(data, format) if (data := bytes_of(side, limits)) else None
    elif format is not Format.VIDEO:
        with suppress(UnreadableError), decoding():
            contents = file_contents.contents_of(Source(bytes_of(side, limits), format, limits))
    if contents is None and not may_be_opaque:
        raise UnreadableError(f"the metadata of {side.path} cannot be read")
    is_known = contents is not None and all(other[0] != UNREADABLE for other in contents.others)
    contents = contents or Contents()
    frame = FROM_EXIF.get(contents.orientation, 0)
    size = turn_size((side.fingerprint.width, side.fingerprint.height), frame)
    is_agreed = contents.own_orientation in (None, contents.orientation)
    return _Picture(contents, size, frame if is_agreed else None, is_known)


def _sidecar_facts(data: bytes, picture: _Picture) -> list[Fact]:
    """Raises ValueError. Unlike a picture's own XMP, a sidecar can turn its picture."""
    properties = xmp.parse(data)
    # darktable names the picture itself there.
    said = [(n, v) for n, v in properties if not (n == "xmpMM:DerivedFrom" and v.text)]
    own = "", "0", str(picture.contents.orientation)
    turns = [v.text for n, v in properties if n == "tiff:Orientation" and v.text not in own]
    return [*property_facts(said, Origin.SIDECAR), *(Fact(_ROTATION, t, t) for t in turns)]


class _Merger:
    """Sorts each fact of the copy: held already, to be added, in conflict, or blocked."""

    def __init__(self, ours: _Picture, theirs: _Picture, turn: int, sidecar: bytes) -> None:
        self._ours, self._theirs = ours, theirs
        self.held = Holdings()
        with suppress(ValueError):  # that is reported only if it has to be written
            self.held = Holdings(_sidecar_facts(sidecar, theirs))
        self._own = Holdings(embedded := facts_of(theirs.contents))
        for fact in embedded:
            self.held.add(fact)
        self.added: list[Fact] = []
        self.conflicts: dict[Conflict, None] = {}
        self.blocked: dict[str, None] = {}
        self._is_elsewhere = False  # whether the copy's position is in conflict
        # From the copy as it is stored to the keeper as it is stored.
        self._turn = 0 if ours is theirs else None
        if ours.frame is not None and theirs.frame is not None:
            self._turn = compose(ours.frame, undo(turn), undo(theirs.frame))

    def take_sidecar(self, data: bytes) -> None:
        try:
            facts = _sidecar_facts(data, self._ours)
        except ValueError:
            self.blocked["its sidecar, which cannot be read"] = None
            return
        for fact in facts:
            self.take(fact)

    def take_takeout(self, facts: list[Fact]) -> None:
        """Its time is often the upload's and its place a guess, so they only fill a gap."""
        has_place = bool(self.held.named(POSITION)) or self._is_elsewhere
        for fact in facts:
            if fact.name == TAKEN:
                is_wanted = self._lacks_a_date()
            elif _is_of_place(fact):
                is_wanted = self._theirs.is_known and not (has_place or self.held.named(fact.name))
            else:
                is_wanted = fact.name != RATING or not self.held.named(RATING)
            if is_wanted:
                self.take(fact)

    def take_file_date(self, seconds: float) -> None:
        with suppress(ValueError, OverflowError, OSError):
            time = datetime.fromtimestamp(int(seconds)).astimezone().isoformat()
            if self._lacks_a_date() and seconds >= _EARLIEST_FILE_DATE:
                self._add(moment_fact(TAKEN, Moment(time[:19], zone=time[19:25])))

    def _lacks_a_date(self) -> bool:
        return self._theirs.is_known and not any(map(self.held.named, _DATES))

    def take(self, fact: Fact) -> None:
        if (placed := self._placed(fact)) is None:
            if not self.held.holds(fact):
                self.blocked[_UNMAPPED] = None
            return
        if self.held.holds(placed := replace(placed, origin=Origin.SIDECAR)) or self._own.holds(
            fact
        ):
            return
        if obstacle := self._obstacle(placed):
            self.blocked[obstacle] = None
        elif rival := self._rival(placed := self._refined(placed)):
            self._is_elsewhere |= fact.name == POSITION
            self.conflicts[Conflict(fact.label, *briefly(fact.shown, rival))] = None
        else:
            self._add(replace(placed, name=TAKEN) if fact.name == SAVED else placed)

    def _add(self, fact: Fact) -> None:
        self.added.append(fact)
        self.held.add(fact)

    def _placed(self, fact: Fact) -> Fact | None:
        """The fact in the keeper's frame, if it can be put there."""
        if fact.name in REGION_LISTS:
            if self._turn is None or not (fact.within and fact.value and all(self._theirs.size)):
                return None
            region = regions.turned(fact.value, self._turn)
            return item_fact(fact.name, region) if region else None
        is_same_grid = self._turn == 0 and self._ours.size == self._theirs.size
        return fact if is_same_grid or fact.name != _OTHER_REGIONS else None

    def _obstacle(self, fact: Fact) -> str:
        if fact.value is None:
            return fact.label
        if fact.name not in _ALSO_CARRIED:
            if fact.name.startswith(_EDITS):
                return "an edit history"
            if fact.name.partition(":")[0] not in _CARRIED_NAMESPACES:
                return f"XMP {fact.label}"
        if not xmp.can_be_written(fact.value):
            return f"{fact.label}, which is not plain text"
        if not self._theirs.is_known and (fact.name in _DATES or _is_of_place(fact)):
            return _UNCHECKED
        if fact.name in REGION_LISTS and not all(f.within for f in self.held.named(fact.name)):
            return _UNMAPPED
        return ""

    def _refined(self, fact: Fact) -> Fact:
        """A time with what the keeper knows of it besides, such as its zone."""
        for other in self.held.named(fact.name) if fact.name in _DATES else ():
            if isinstance(fact.meaning, Moment) and isinstance(other.meaning, Moment):
                fact = moment_fact(fact.name, fact.meaning.united(other.meaning) or fact.meaning)
        return fact

    def _rival(self, fact: Fact) -> str:
        """The keeper's value that contradicts it, as it is shown."""
        rivals = [self.held.rival_of(fact)]
        if fact.name == SAVED:
            rivals = [date for name in _DATES for date in self.held.named(name)]
        if rival := next(filter(None, rivals), None):
            return rival.shown or "another"
        return "of another position" if self._is_elsewhere and _is_of_place(fact) else ""


def _is_of_place(fact: Fact) -> bool:
    return fact.name.startswith("exif:GPS")
