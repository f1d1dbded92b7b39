"""Time a repeated scrub beside sha256sum on the same files.

usage: scrub.py FOLDER [MEGABYTES]

The pictures and videos in FOLDER are copied, each time with other bytes, until there are
MEGABYTES of them (2,000). Both programs read them from the page cache, where a scrub's own
overhead shows most. The first scrub also decodes every file, and is timed apart.
"""

import itertools
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, medians, seconds, with_other_bytes

from dedupd.index.formats import MEDIA_SUFFIXES


def filled(folder, sources, size):
    folder.mkdir()
    for number, source in enumerate(itertools.cycle(sources)):
        path = folder / f"{number}{source.suffix}"
        size -= path.write_bytes(with_other_bytes(source.read_bytes(), number))
        if size <= 0:
            return sorted(folder.iterdir())


def cpu_seconds(work):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder, megabytes="2000"):
    sources = sorted(p for p in Path(folder).rglob("*") if p.suffix.lower() in MEDIA_SUFFIXES)
    if not sources:
        sys.exit(f"there are no pictures or videos in {folder}")
    with tempfile.TemporaryDirectory() as scratch:
        root, env = Path(scratch, "pictures"), environment(Path(scratch, "state"), settle_seconds=0)
        paths = filled(root, sources, int(megabytes) * 10**6)
        dedupd(env, "run", "--once", root)
        works = {
            "scrub": lambda: dedupd(env, "damaged", "--scrub"),
            "sha256sum": lambda: subprocess.run(["sha256sum", *paths], capture_output=True),
        }
        print(f"{len(paths):,} files, {megabytes} MB; first scrub {seconds(works['scrub']):.1f} s")
        taken = medians(3, **works)
        for name, work in works.items():
            print(f"{name:10} {taken[name]:6.2f} s, with {cpu_seconds(work):.2f} s of CPU time")
        print(f"a repeated scrub takes {taken['scrub'] / taken['sha256sum']:.2f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:]) if 1 < len(sys.argv) < 4 else sys.exit(__doc__)
