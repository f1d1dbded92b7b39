"""Flip single bits in real files, and count how many of the flips are found.

usage: bit_errors.py FOLDER [FLIPS]

Each kind of file in FOLDER gets FLIPS flips (100), each at a random place in a fresh copy of one
of its files. A flip in the tags counts like any other. The columns give the share that is found:

alone      in a file that dedupd first sees after the flip, and that has no other copy
with twin  the same, with a good copy in the library; "healed" if the good one is also identified
changed    in a file that was indexed before the flip, and has been written to or copied since

A flip in a file that no program has touched since it was indexed always changes its SHA-256.
"""

import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from dedupd.index.comparison import Side
from dedupd.index.damage import examining, good_copies
from dedupd.index.damage.health import Fault, Health, after_change, is_damaged, may_be_damaged_pair
from dedupd.index.imaging.files import format_of
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import complete, read_bytes
from dedupd.index.records import Stamp

LIMITS = Limits()
COLUMNS = "alone", "with twin", "healed", "changed"


def scrubbed(data, name):
    """What the index knows of these bytes after a scrub."""
    side = Side("", read_bytes(data, name, limits=LIMITS).fingerprint, data)
    if side.fingerprint.is_incomplete:
        side = replace(side, fingerprint=complete(side, limits=LIMITS).fingerprint)
    return replace(side, fingerprint=examining.examine(side, limits=LIMITS))


def found(good, bad):
    a, b, verdict = bad.fingerprint, good.fingerprint, None
    if may_be_damaged_pair(a, b):
        verdict = good_copies.judge(bad, good, limits=LIMITS)
    is_healed = bool(verdict) and verdict.fault is not Fault.TWIN
    assert not is_healed or verdict.is_subject_damaged, "the good file was called the damaged one"
    changed = after_change(b, Stamp(b.size, 1, 2, 1), a, Stamp(b.size, 1, 3, 1))
    return is_damaged(a), is_damaged(a) or bool(verdict), is_healed, is_damaged(changed)


def main(folder, flips="100"):
    kinds, rng = defaultdict(list), random.Random(0)
    for path in sorted(p for p in Path(folder).rglob("*") if p.is_file()):
        if format := format_of(str(path)):
            kinds[format].append(path)
    print(f"{'':6} files flips", *(f"{column:>10}" for column in COLUMNS))
    for format, paths in sorted(kinds.items()):
        counts = Counter()
        for path, times in Counter(rng.choices(paths, k=int(flips))).items():
            good = scrubbed(path.read_bytes(), path.name)
            assert not Health.of(good.fingerprint).fault, f"{path} is damaged already"
            for _ in range(times):
                data = bytearray(good.data)
                data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
                results = found(good, scrubbed(bytes(data), path.name))
                counts.update(dict(zip(COLUMNS, results, strict=True)))
        shares = (f"{counts[column] / int(flips):10.0%}" for column in COLUMNS)
        print(f"{format.name:6} {len(paths):5} {flips:>5}", *shares, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if 1 < len(sys.argv) < 4 else sys.exit(__doc__)
