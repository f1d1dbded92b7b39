"""How `groups`, the plan of `clean` and `missing` grow with the library.

usage: library_size.py [FILES...]      (10000 100000)

Half the files are a library of small generated pictures, in folders of 200. The other half are a
backup of it, of which one in fifty is a re-save that has to be verified. `missing` is asked about
that backup. Memory is the main process's largest heap; the index is mapped, and not counted.
"""

import io
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import DEDUPD, dedupd, environment
from PIL import Image


def build(root, files):
    rng = np.random.default_rng(files)
    for number in range(files // 2):
        light = Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8))
        light.resize((96, 72), Image.Resampling.BICUBIC).save(
            file := io.BytesIO(), "JPEG", quality=92
        )
        original = copy = file.getvalue()
        if number % 50 == 0:
            Image.open(file).save(again := io.BytesIO(), "JPEG", quality=70)
            copy = again.getvalue()
        for top, data in (("Photos", original), ("Backup", copy)):
            (folder := root / top / f"{number // 4000}/{number // 200}").mkdir(
                parents=True, exist_ok=True
            )
            (folder / f"IMG_{number}.jpg").write_bytes(data)


def measured(env, *args):
    """Seconds, the heap in MB, and the lines printed."""
    start, heap = time.perf_counter(), 0
    with tempfile.TemporaryFile() as out:
        process = subprocess.Popen([*DEDUPD, *args], env=env, stdout=out, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(OSError, TypeError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                heap = max(heap, int(re.search(r"RssAnon:\s*(\d+)", status)[1]) // 1024)
            time.sleep(0.1)
        assert process.returncode in (0, 1)
        out.seek(0)
        return time.perf_counter() - start, heap, sum(1 for _ in out)


def main(sizes):
    for files in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            root, env = Path(scratch, "files"), environment(Path(scratch, "state"))
            build(root, files)
            dedupd(env, "run", "--once", root)
            for args in (["groups"], ["clean"], ["missing", root / "Backup"]):
                seconds, heap, lines = measured(env, *args)
                print(f"{files:9,} files  {args[0]:8}{seconds:7.1f} s {heap:5} MB {lines:9,} lines")


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [10_000, 100_000])
