"""`dedupd calibrate`: measure each way of matching on a sample, and suggest settings."""

import importlib.util
import random
from argparse import Namespace
from dataclasses import asdict

from dedupd.daemon.cli import console
from dedupd.daemon.cli.dataset_options import pictures_in, tools_for
from dedupd.daemon.settings import Settings
from dedupd.index.datasets import calibration, report
from dedupd.index.datasets.labelled_pairs import read_pairs
from dedupd.index.errors import DedupdError
from dedupd.index.formats import VIDEO_SUFFIXES, suffix_of

# Numbers of pictures.
_SYNTHETIC = 400  # that are generated when no folder is named
_SAMPLE = 100  # that are taken from a folder
_MOST = 1000


def main(args: Namespace, settings: Settings) -> int:
    if args.sample and args.sample > _MOST:
        raise DedupdError(f"--sample can be at most {_MOST}, since every pair is compared")
    if args.plot and suffix_of(args.plot) not in (".png", ".svg", ".pdf"):
        raise DedupdError(f"cannot write {args.plot}; the name must end in .png, .svg or .pdf")
    if args.plot and not importlib.util.find_spec("matplotlib"):
        raise DedupdError("--plot needs matplotlib; install dedupd with its `plot` extra")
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
