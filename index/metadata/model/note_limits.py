"""The limits on the notes that are parsed: sidecars, and the files that describe a folder.

A parsed value takes a hundred times the room of its shortest spelling, so values are counted too.
"""

import re
from dataclasses import dataclass

from dedupd.index.formats import suffix_of


@dataclass(frozen=True, slots=True)
class NoteLimit:
    """For one kind of note."""

    most_bytes: int
    counts: tuple[tuple[bytes, int], ...] = ()  # the marks that begin a value, and the most of them

    def problem(self, size: int, data: bytes = b"") -> str:
        """Empty if it is within the limits. Without `data`, only the size is looked at."""
        if size > self.most_bytes:
            return f"it is too large to read, past the limit of {self.most_bytes >> 20} MB"
        for marks, most in self.counts:
            if size > most and sum(map(data.count, marks)) > most:
                return f"it has too many values to read, past the limit of {most:,}"
        return ""

    def is_surely_within(self, size: int) -> bool:
        return size <= min([self.most_bytes, *(most for _, most in self.counts)])


JSON = NoteLimit(16 << 20, ((b"{[,", 100_000),))  # Takeout's have 1 kB; a dataset's, a picture
XMP = NoteLimit(16 << 20, ((b"<=", 200_000),))  # Lightroom writes two for each dab of a brush
INI = NoteLimit(16 << 20, ((b"\n,;", 500_000), (b"\r", 500_000)))  # ten for each of Picasa's photos
# iCloud's list of 200,000 pictures
CSV = NoteLimit(32 << 20, ((b"\n", 250_000), (b"\r", 250_000), (b",", 2_500_000)))
_BY_SUFFIX = {".json": JSON, ".xmp": XMP, ".ini": INI, ".csv": CSV}
_OTHER = NoteLimit(16 << 20)  # a camera's notes, in which a few values are looked up
_MOST_COMMENTS = 200
_LONG_NAMESPACE = re.compile(rb"""xmlns(?::[^\s:=]*+)?\s*+=\s*+(?:"[^"]{256}|'[^']{256})""")
MOST_FACTS_OF_A_PICTURE = 1000  # in one file that describes its folder
MOST_FACTS_OF_A_FOLDER = 500_000  # in all such files together
LONGEST_NAME = 1000  # of a file, a person or an album, since a name is repeated for each picture


def is_costly_xml(data: bytes) -> bool:
    """The parser copies a namespace for each of its values, and a text for each comment in it."""
    comments = data.count(b"<!--") + data.count(b"<?")
    return comments > _MOST_COMMENTS or bool(_LONG_NAMESPACE.search(data))


def limit_for(name: str) -> NoteLimit:
    return _BY_SUFFIX.get(suffix_of(name), _OTHER)
