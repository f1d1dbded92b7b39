"""What an XMP sidecar says of its picture."""

from dataclasses import dataclass, field

from dedupd.index.imaging.orientation import FROM_EXIF
from dedupd.index.metadata.dates import in_xmp
from dedupd.index.metadata.dates.taken import Taken
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.meanings import Fact, property_facts
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.pictures import Picture

ORIENTATION = "tiff:Orientation"
# darktable and Lightroom write the picture's own name there.
_NAMES_OF_THE_PICTURE = ("xmpMM:DerivedFrom", "crs:RawFileName")


@dataclass(frozen=True, slots=True)
class Sidecar:
    """What an XMP sidecar says of its picture."""

    properties: list[xmp.Property] = field(default_factory=list)  # but for a date that is a guess
    dates: list[Taken] = field(default_factory=list)
    turn: int | None = None  # from the stored pixels to what is shown, if it overrules the picture

    @property
    def facts(self) -> list[Fact]:
        return property_facts(self.properties, Origin.SIDECAR)


def read_sidecar(data: bytes, picture: Picture) -> Sidecar:
    """Raises ValueError."""
    properties = xmp.parse(data)
    said = [
        (name, value)
        for name, value in properties
        if not (name in _NAMES_OF_THE_PICTURE and value.text)
        and not (name in in_xmp.DATE_PROPERTIES and in_xmp.source_of(value, properties).is_guess)
        and not (name in in_xmp.DATE_PROPERTIES and _is_never_meant(value))
    ]
    turns = {str(number): turn for number, turn in FROM_EXIF.items()}
    turns.pop(str(picture.contents.orientation), None)
    turn = turns.get(dict(properties).get(ORIENTATION, xmp.Value()).text)
    return Sidecar(said, in_xmp.in_sidecar(properties), turn)


def _is_never_meant(date: xmp.Value) -> bool:
    return bool((moment := Moment.parse(date.text)) and moment.is_never_meant)


def orientation_for(turn: int) -> xmp.Value:
    return xmp.Value(next(str(number) for number, each in FROM_EXIF.items() if each == turn))
