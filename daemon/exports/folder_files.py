"""What a file such as `.picasa.ini` says of the pictures in a folder."""

import codecs
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.index import blob
from dedupd.index.metadata.model import note_limits
from dedupd.index.metadata.model.described import Listed

EVERY_PICTURE = ""  # stands for a name, in what is said of the whole folder


@dataclass(slots=True)
class FolderFile:
    """What one such file says, by the name of each picture. Each `Listed` has one fact."""

    said: dict[str, list[Listed]] = field(default_factory=lambda: defaultdict(list))
    says_more: bool = False  # it also holds something that is no picture's fact
    title: str = ""  # what it calls its folder
    shows_the_rest: bool = False  # a file that it does not name is one that its program shows
    problem: str = ""  # the limit that it is past


def refused(problem: str) -> FolderFile:
    return FolderFile(says_more=True, problem=problem)


def within_limits(found: FolderFile) -> FolderFile:
    most, longest = note_limits.MOST_FACTS_OF_A_PICTURE, note_limits.LONGEST_NAME
    for facts in found.said.values():
        if len(facts) > most:
            return refused(f"it says too much of one picture, past the limit of {most:,} facts")
        if any(len(each.face[0] if each.face else each.album) > longest for each in facts):
            return refused(f"a name in it is past the limit of {longest:,} letters")
    return found


def decoded(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "surrogateescape")


def names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return blob.listdir(folder)
    return []
