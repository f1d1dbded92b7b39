"""Read a user's table of labelled pairs. Its cells are told by what they hold, in any order."""

import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path

from dedupd.index.errors import DedupdError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

_LABELS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "same", "duplicate", "match"), True)
_LABELS |= dict.fromkeys(("0", "0.0", "false", "no", "n", "different", "distinct"), False)
_LABEL_HEADINGS = {"label", "same", "duplicate", "match", "is_duplicate", "is_same"}
_KIND_HEADINGS = {"kind", "transformation"}


@dataclass(frozen=True, slots=True)
class LabelledPair:
    """Two files, and whether the user says that they are one picture."""

    a: str
    b: str
    same: bool
    kind: str = ""


def read_pairs(path: str, folder: str | None) -> list[LabelledPair]:
    """Names start at `folder`, or else at the table's own folder."""
    try:
        content = Path(path).read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DedupdError(f"{path} is not UTF-8; save it as CSV in UTF-8") from None
    base = folder or os.path.dirname(os.path.abspath(path))
    delimiter = max(",;\t", key=content.count)
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True)
    pairs: list[LabelledPair] = []
    headings: list[str] = []
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            named = (os.path.join(base, os.path.expanduser(cell)) for cell in cells)
            files = [f for f in named if suffix_of(f) in MEDIA_SUFFIXES or os.path.isfile(f)]
            if files or (pairs and any(cells)):
                pairs.append(_pair(files, [cell.lower() for cell in cells], headings))
            elif any(cells):
                headings = [cell.lower() for cell in cells]
    except (csv.Error, ValueError) as error:
        raise DedupdError(f"{path}, line {rows.line_num}: {error}") from None
    return pairs


def _pair(files: list[str], cells: list[str], headings: list[str]) -> LabelledPair:
    if missing := [file for file in files if not os.path.isfile(file)]:
        raise ValueError(f"there is no file {missing[0]}")
    if len(files) != 2:
        raise ValueError(f"a row must name two pictures, and this names {len(files)}")
    under = dict(zip(headings, cells, strict=False))
    headed = [under[heading] for heading in _LABEL_HEADINGS & under.keys()]
    labels = [_LABELS[cell] for cell in headed or cells if cell in _LABELS]
    if not labels:
        raise ValueError(f"no label in {headed or cells}; write same or different, or 1 or 0")
    if len(labels) > 1:
        raise ValueError("several cells could be the label; head its column `label`")
    kind = next((under[heading] for heading in _KIND_HEADINGS & under.keys()), "")
    return LabelledPair(files[0], files[1], labels[0], kind)
