"""A picture with all that other files say of it, as a value for a worker. Imports no decoder."""

from dataclasses import dataclass, field
from enum import Enum, auto

from dedupd.index.comparison import Region, Side

DELETED, PRIVATE = "deleted", "private"


class TimeIs(Enum):
    """What the time in a program's notes is."""

    TAKEN = auto()  # as far as that program could tell
    EDITABLE = auto()  # the same, in a program in which people correct it
    UPLOAD = auto()


@dataclass(frozen=True, slots=True)
class Listed:
    """One thing that a program's database, or a file such as `.picasa.ini`, says of a picture."""

    caption: str = ""
    title: str = ""
    person: str = ""
    rating: int = 0
    keyword: str = ""
    album: str = ""
    folder: str = ""  # the name of one that it lay in
    is_favourite: bool = False
    face: tuple[str, Region] | None = None  # a name, and where it is in the stored pixels
    position: tuple[float, float] | None = None  # degrees north and east
    seconds: int = 0  # when it was taken, counted in UTC from 1970
    clock: str = ""  # the same as local time in ISO form, perhaps with its zone
    time_is: TimeIs = TimeIs.TAKEN
    overrides: bool = False  # its owner set it in that program, whatever the file itself says
    uncarried: tuple[str, str] | None = None  # what XMP cannot hold, in words, and its value
    withheld: str = ""  # DELETED or PRIVATE, which is no fact that a keeper needs
    source: str = field(default="", compare=False)  # the path of the file that says it

    @property
    def label(self) -> str:
        labels = {
            "a caption": self.caption.strip(),
            "a title": self.title.strip(),
            "a person": self.person.strip(),
            "a rating": self.rating,
            f"the keyword {self.keyword}": self.keyword,
            f"the album {self.album}": self.album,
            f"the folder's name {self.folder}": self.folder,
            "a star": self.is_favourite,
            "a face": self.face,
            "a position": self.position,
            "a date": self.seconds or self.clock,
        }
        other = self.uncarried[0] if self.uncarried else ""
        return next((label for label, value in labels.items() if value), other)


@dataclass(frozen=True, slots=True)
class Described:
    """A picture or a video, and its notes. Only notes that do belong to it may be given."""

    side: Side
    name: str = ""  # the file's, without its folder
    modified: float = 0.0  # the file's own date, in seconds
    notes: tuple[tuple[str, bytes], ...] = ()  # the name and bytes of each XMP, JSON, THM or XML
    listed: tuple[Listed, ...] = ()
    title: str = ""  # its name, if a person gave it
    folders_date: str = ""  # as `1974` or `1974-07`, from the name of a folder above it
    has_raw_or_clip: bool = False
    has_short_sidecar: bool = False  # `a.xmp`, from which a new `a.jpg.xmp` begins
