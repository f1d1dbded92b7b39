"""Time `missing` on a copy of the library, beside reading both sides.

usage: missing.py FOLDER [FILES]      (600)

Reading is one process that hashes every file of both, as `sha256sum` would. Both are timed from the
page cache, and again with the files dropped from it.
"""

import hashlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, fill, pictures_in, seconds


def read_all(paths):
    for path in paths:
        with open(path, "rb") as file:
            hashlib.file_digest(file, "sha256")


def drop_from_cache(paths):
    for path in paths:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main(folder, files=600):
    with tempfile.TemporaryDirectory() as scratch:
        library = fill(Path(scratch, "library"), pictures_in(folder), int(files))
        card, env = (
            shutil.copytree(library, Path(scratch, "card")),
            environment(Path(scratch, "state")),
        )
        paths = [*library.iterdir(), *card.iterdir()]
        dedupd(env, "run", "--once", library)
        os.sync()
        print(f"{sum(path.stat().st_size for path in paths) / 1e9:.1f} GB on both sides together")
        for name, prepare in (("cached", read_all), ("from the disk", drop_from_cache)):
            runs = []
            for _ in range(3):
                prepare(paths)
                ours = seconds(dedupd, env, "missing", card)
                prepare(paths)
                runs.append((ours, seconds(read_all, paths)))
            ours, floor = map(statistics.median, zip(*runs, strict=True))
            print(f"{name}: missing {ours:.1f} s, reading {floor:.1f} s, {ours / floor:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
