"""`dedupd calibrate`."""

import csv
import io
import os
import random
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from dedupd.daemon import console
from dedupd.daemon.datasets import pictures_in, tools_for
from dedupd.daemon.settings import Settings
from dedupd.index.datasets import calibration, report
from dedupd.index.datasets.calibration import LabelledPair
from dedupd.index.errors import DedupdError
from dedupd.index.formats import VIDEO_SUFFIXES, suffix_of

_SYNTHETIC, _SAMPLE, _MOST = 400, 100, 1000
_LABELS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "same", "duplicate", "match"), True)
_LABELS |= dict.fromkeys(("0", "0.0", "false", "no", "n", "different", "distinct"), False)


def main(args: Namespace, settings: Settings) -> int:
    if args.sample and args.sample > _MOST:
        raise DedupdError(f"--sample can be at most {_MOST}, since every pair is compared")
    if args.plot and suffix_of(args.plot) not in (".png", ".svg", ".pdf"):
        raise DedupdError(f"name the plot {args.plot} with .png, .svg or .pdf")
    console.require_new_file(args.plot)
    synthetic = args.dir is None and not args.pairs
    with tools_for(args, settings) as tools:
        if args.pairs:
            result = calibration.on_pairs(read_pairs(args.pairs, args.dir), tools)
        elif synthetic:
            result = calibration.on_variants(args.sample or _SYNTHETIC, tools)
        else:
            paths = pictures_in(args.dir, settings, follow_links=True)
            paths = [path for path in paths if suffix_of(path) not in VIDEO_SUFFIXES]
            sample = random.Random(0).sample(paths, min(len(paths), args.sample or _SAMPLE))
            result = calibration.on_variants(sample, tools)
    if args.json:
        answer = asdict(result) | {
            "suggested": report.suggestions(result),
            "note": report.ODD_RADII,
        }
        if synthetic:
            fields = "figure", "published", "here"
            rows = report.beside_published(result)
            answer["published"] = [dict(zip(fields, row, strict=True)) for row in rows]
        console.emit(answer)
    else:
        console.say(*report.tables(result, synthetic))
    if args.plot:
        report.plot(result, args.plot)
    return 0


def read_pairs(path: str, folder: str | None) -> list[LabelledPair]:
    """Rows of two files, a label and perhaps a kind. Names start at `folder`, or at the file."""
    try:
        content = Path(path).read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DedupdError(f"{path} is not UTF-8; save it as CSV in UTF-8") from None
    base = folder or os.path.dirname(os.path.abspath(path))
    first = content.lstrip().partition("\n")[0]
    reader = csv.reader(
        io.StringIO(content, newline=""),
        delimiter=max(",;\t", key=first.count),
        skipinitialspace=True,
    )
    try:
        rows = [
            (reader.line_num, [c.strip() for c in row]) for row in reader if "".join(row).strip()
        ]
    except csv.Error as error:
        raise DedupdError(f"{path}, line {reader.line_num}: {error}") from None
    pairs = []
    for number, (line, row) in enumerate(rows):
        files = [os.path.join(base, os.path.expanduser(name)) for name in row[:2]]
        label = _LABELS.get(row[2].lower()) if len(row) > 2 else None
        if label is None and not number and not os.path.isfile(files[0]):
            continue  # a header
        if label is None:
            raise DedupdError(f"{path}, line {line}: a row is file, file, then same or different")
        if missing := [file for file in files if not os.path.isfile(file)]:
            raise DedupdError(f"{path}, line {line}: there is no file {missing[0]}")
        pairs.append(LabelledPair(files[0], files[1], label, "".join(row[3:4]).lower()))
    return pairs
