"""Time the recheck of held files from one folder, as that folder and their number grow.

usage: rechecks.py [COUNT ...]

COUNT copies are held from a folder that has COUNT other files. Renaming the keepers' folder has
them all judged again. The CPU time for each should not grow with COUNT.
"""

import resource
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, status


def cpu_seconds(work):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    work()
    return used() - before


def fill(folder, prefix, numbers):
    """Tiny clips, which cost nothing to decode."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / f"{prefix}{number}.mp4").write_bytes(b"\0\0\0\x10ftypmp42" + number.to_bytes(8))


def measure(count):
    with tempfile.TemporaryDirectory() as scratch:
        root, env = Path(scratch, "pictures"), environment(Path(scratch, "state"), settle_seconds=0)
        fill(root / "library", "", range(count))
        fill(root / "new", "own", range(count, 2 * count))
        dedupd(env, "run", "--once", root)
        fill(root / "new", "again", range(count))
        dedupd(env, "run", "--once")
        unchanged = cpu_seconds(lambda: dedupd(env, "run", "--once"))
        (root / "library").rename(root / "renamed")
        renamed = cpu_seconds(lambda: dedupd(env, "run", "--once"))
        assert status(env)["quarantined"] == count
    return renamed - unchanged


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1000, 4000, 16000)):
        seconds = measure(count)
        print(f"{count:,} held files: {seconds:.1f} s of CPU, {1000 * seconds / count:.2f} ms each")
