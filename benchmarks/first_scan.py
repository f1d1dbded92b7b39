"""Time a first scan beside the floor, and beside decoding in full, on every core.

usage: first_scan.py FOLDER [COUNT]

FOLDER's pictures are repeated, each time with other bytes, to make COUNT files (240). So
the library is also full of duplicates. The floor reads, hashes and asks for a draft.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, fill, medians, pictures_in

DECODE = """
import concurrent.futures, hashlib, io, os, pathlib, sys
from PIL import Image
paths = list(pathlib.Path(sys.argv[1]).glob("[0-9]*"))
if any(path.suffix.lower() in (".heic", ".heif", ".hif") for path in paths):
    import pillow_heif; pillow_heif.register_heif_opener()
def touch(path):
    data = path.read_bytes(); hashlib.sha256(data).digest()
    image = Image.open(io.BytesIO(data))
    if sys.argv[2] == "draft": image.draft("RGB", (64, 64))
    image.load()
list(concurrent.futures.ThreadPoolExecutor(os.cpu_count()).map(touch, paths))
"""


def main(folder, count=240):
    with tempfile.TemporaryDirectory() as scratch:
        root = fill(Path(scratch) / "photos", pictures_in(folder), int(count))

        def decode(how):
            subprocess.run([sys.executable, "-c", DECODE, root, how], check=True)

        def scan():
            dedupd(environment(tempfile.mkdtemp(dir=scratch)), "run", "--once", root)

        took = medians(3, dedupd=scan, floor=lambda: decode("draft"), full=lambda: decode("full"))
    for name, time in took.items():
        print(f"{name:8}{time:7.2f} s{int(count) / time:8.1f} files/s")
    print(f"{took['dedupd'] / took['floor']:.2f}x the floor's time")
    print(f"{took['full'] / took['dedupd']:.1f}x as fast as decoding in full")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
