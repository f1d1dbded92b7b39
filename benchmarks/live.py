"""How soon an arrival is handled, also during a long scan; and what an idle daemon costs.

usage: live.py FOLDER      (Linux; takes about four minutes)

The arrivals are 1,600-pixel copies of FOLDER's pictures, and the settle time is the default.
"""

import io
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import daemon, dedupd, environment, fill, pictures_in, status
from PIL import Image, ImageOps

SETTLE_SECONDS, IDLE_SECONDS, SCANNED_FILES = 3, 120, 3000


def shrunk(path):
    image = ImageOps.exif_transpose(Image.open(path))
    image.thumbnail((1600, 1600), Image.Resampling.LANCZOS)
    image.save(file := io.BytesIO(), "JPEG", quality=70, icc_profile=image.info.get("icc_profile"))
    return file.getvalue()


def delays(folder, copies):
    for number, data in enumerate(copies):
        (path := folder / f"{time.time_ns()}-{number}.jpg").write_bytes(data)
        start = time.perf_counter()
        while path.exists():
            assert time.perf_counter() - start < 60, "a copy was not quarantined"
            time.sleep(0.005)
        yield time.perf_counter() - start - SETTLE_SECONDS


def report(when, times):
    print(f"{when}: settle time + {statistics.median(times):.2f} s, at worst + {max(times):.2f} s")


def usage(pid):
    """CPU seconds, calls that write, and bytes sent to disk."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    cpu = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return cpu, int(counts["syscw"]), int(counts["write_bytes"])


def main(folder):
    sources = pictures_in(folder)[:6]
    copies = [shrunk(path) for path in sources]
    with tempfile.TemporaryDirectory() as scratch:
        home = fill(Path(scratch, "home"), sources, len(sources))
        archive = fill(Path(scratch, "archive"), sources, SCANNED_FILES)
        env = environment(Path(scratch, "state"))
        dedupd(env, "run", "--once", home)
        os.sync()
        with daemon(env, home, archive) as process:
            time.sleep(2)
            report("during a scan of another root", list(delays(home, copies[:4])))
            assert status(env)["to_read"], "the scan ended too soon; use larger pictures"
            while status(env)["pending"]:
                time.sleep(1)
            time.sleep(20)
            os.sync()  # a page that is dirty already would hide a write to it
            before = usage(process.pid)
            time.sleep(IDLE_SECONDS)
            cpu, writes, written = (b - a for a, b in zip(before, usage(process.pid), strict=True))
            heap = Path(f"/proc/{process.pid}/status").read_text().split("RssAnon:")[1].split()[0]
            print(f"idle: {cpu / IDLE_SECONDS:.3%} of a core, {writes} writes, {written} bytes")
            print(f"idle heap: {int(heap) / 1024:.0f} MB")
            report("from idle", list(delays(home, copies)))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
