"""Measure the margins of verification, and what each of its rules is for.

usage: python benchmarks/margins.py DATA [--half 1|2] [--seed N] [--rules] [--cache FILE]

DATA holds photos/ and web/photos/ (JPEGs of about 600 pixels), camera/ (large JPEGs) and
series/NAME/ (frames of one scene). The first half of the photos and programs is for setting
thresholds, the second for reporting. README.md has the results.

Needs Debian's imagemagick, graphicsmagick, ffmpeg, netpbm, libjpeg-turbo-progs, jpegoptim,
libvips-tools, webp, libavif-bin, libheif-examples, libjxl-tools, libgdk-pixbuf2.0-bin, php-cli and
php-gd; pyjpegli from PyPI; and `npm install sharp`, found through NODE_PATH.
"""

import argparse
import os
import pickle
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from hard_cases import COPY, Case, cases

from dedupd.index.comparison import Kind, Search, Side
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.limits import Limits
from dedupd.index.match.comparer import decided_without_decoding
from dedupd.index.match.ranking import relate
from dedupd.index.verify.compare import compare_each

ALL = float("inf")
# What lets a copy pass: the name to replace, and the value that turns it off.
ALLOWANCES = {
    "fitted filter": ("resampling._EXACT", ALL),
    "fitted offsets": ("resampling._MAX_OFFSET", 0),
    "averaged cells": ("resampling._CELLS", ()),
    "sampling before the filter": ("resampling._POOR_FIT", ALL),
    "linear light": ("resampling._GAMMAS", ()),
    "last 3×3 filter": ("residual._TAP_RANGE", (0, 0)),
    "share of contrast": ("residual._PER_CONTRAST", np.zeros(64, np.float32)),
    "share of a coefficient": ("residual._PER_SIZE", 0),
    "contrast nearby": ("residual._NEARBY_PIXELS", 1),
    "busiest blocks": ("residual._TIMES_IF_BUSIEST", 1),
    "colour cut off by sharpening": ("residual._COLOUR_PER_LUMA_CONTRAST", 0),
    "the camera's own file": ("planes.came_first", lambda *_: False),
    "clipping": ("residual._undo_clipping", lambda *_: None),
}
# What keeps a file: likewise, and words from the reason that it gives.
GUARDS = {
    "tone": ("trend.BlockMeans.lean", lambda *_: False, "overall tone"),
    "local contrast": ("trend.BlockMeans.differ_in_contrast", lambda *_: False, "local contrast"),
    "many blocks astray": ("trend.BlockMeans.stray", lambda *_: False, "local contrast"),
    "specks": ("judge._speck", lambda *_: None, "differs at"),
    "sharpness, at full size": ("judge._GAINS", (-ALL, ALL), "sharpness"),
    "sharpness, shrunk": ("judge._GAINS_IF_SHRUNK", (-ALL, ALL), "sharpness"),
    "coarse text": ("judge._MIN_MARK", 0, "too coarse"),
    "less allowance on a page": ("judge._LIMIT_ON_A_PAGE", 1, "differs at"),
    "less allowance if small": ("judge._LIMIT_IF_SMALL", 1, "differs at"),
    "less for an exact plane": ("residual._IF_EXACT", 1, "differs at"),
    "wide edits are no noise, with tables": ("residual._SPREAD_WITH_TABLES", 1e9, "differs at"),
    "wide edits are no noise, without": ("residual._SPREAD_WITHOUT", 1e9, "differs at"),
    "blurred error": ("residual._BLURRED_PER_CONTRAST", 1e9, "differs at"),
    "detail with no origin": ("direction._MAX_UNFOUNDED", ALL, "fine detail"),
    "past two passes": ("direction._TWO_PASSES", ALL, "fine detail"),
    "shared rounding": ("direction._MAX_SHARED", ALL, "the other may"),
    "grain": ("direction._lacks_grain", lambda *_: None, "the other"),
    "crisper than a soft picture": ("direction._is_crisper", lambda _: False, "it is sharper"),
    "carried rounding": ("direction._MAX_CARRIED_IF_SHRUNK", ALL, "enlargement"),
    "past the finer step": ("direction._MIN_PAST_FINER_STEP", -ALL, "made from it"),
    "enlargement, without tables": ("direction._may_be_enlarged", lambda *_: False, "enlargement"),
    "gaps in 8×8 blocks": ("direction._MIN_DROPPED_IN_BLOCKS", -ALL, "the better"),
    "gaps in 4×4 blocks": ("direction._MIN_DROPPED_IN_QUARTERS", -ALL, "the better"),
    "gaps, shrunk": ("direction._MIN_DROPPED_IF_SHRUNK", -ALL, "fine detail"),
    "loss between two without tables": ("direction._MIN_LOST_BETWEEN_LOSSY", -ALL, "the better"),
    "noise over the original's": ("direction._MIN_NOISE_OVER_JPEG", 0, "the better"),
    "an earlier, hidden pass": ("statistics._ON_STEPS", ALL, "the better"),
}

Results = list[tuple[Case, str]]  # with why the supposed copy stays, which is empty if it moves


def why_it_stays(case: Case) -> str:
    """Through screening and comparison, as the daemon asks."""
    # A bare JPEG XL is known only with its suffix. All other formats are known by their content.
    ours, theirs = (
        Side("", read_bytes(data, "a.jxl", limits=Limits()).fingerprint, data)
        for data in (case.copy, case.original)
    )
    candidate = relate(ours.fingerprint, 1, theirs.fingerprint)
    found = decided_without_decoding(ours.fingerprint, candidate, Search())
    found = found or compare_each([(ours, candidate)], theirs, False, limits=Limits())[0][0]
    return found.reason if found.kind is Kind.SIMILAR else found.better


def judged(some: Iterable[Case]) -> Results:
    return [(case, why_it_stays(case)) for case in some]


def table(heads: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def report(results: Results) -> None:
    copies, changes = defaultdict(list), defaultdict(list)
    for case, found in results:
        (copies[case.program] if case.change == COPY else changes[case.change]).append(found)
    for head, groups in (("true copies", copies), ("changes", changes)):
        rows = [(name, len(group), group.count("")) for name, group in sorted(groups.items())]
        total = "all", sum(row[1] for row in rows), sum(row[2] for row in rows)
        table([head, "pairs", "moved"], [*rows, total])


def turned(name: str, value: object, results: Results) -> int:
    """How many of the verdicts change."""
    with mock.patch(f"dedupd.index.verify.{name}", value):
        again = judged(case for case, _ in results)
    return sum(bool(a) != bool(b) for (_, a), (_, b) in zip(results, again, strict=True))


def report_rules(results: Results) -> None:
    accepted = [(case, found) for case, found in results if case.change == COPY and not found]
    refused = [(c, d) for c, d in results if c.change != COPY and d]
    rows = ((rule, turned(*switch, accepted)) for rule, switch in ALLOWANCES.items())
    table(["without", "more copies stay"], rows)
    rows = (
        (rule, turned(name, value, [(c, d) for c, d in refused if words in d]))
        for rule, (name, value, words) in GUARDS.items()
    )
    table(["without", "more changes pass"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", type=int, choices=(1, 2), default=2)
    parser.add_argument("--seed", type=int, default=0, help="for other edits and pages")
    parser.add_argument("--rules", action="store_true", help="turn each rule off in turn")
    parser.add_argument("--cache", type=Path, help="keep the cases in this file between runs")
    arguments = parser.parse_args()
    if not (arguments.data / "photos").is_dir():
        parser.error(f"there is no folder {arguments.data / 'photos'}")
    if arguments.cache and arguments.cache.exists():
        made = pickle.loads(arguments.cache.read_bytes())
    else:
        made = list(cases(arguments.data, arguments.half - 1, arguments.seed))
        if arguments.cache:
            arguments.cache.write_bytes(pickle.dumps(made))
    report(results := judged(made))
    if arguments.rules:
        report_rules(results)


if __name__ == "__main__":
    main()
