"""Time the one command on a large old drive, beside reading that drive once.

usage: old_drive.py FOLDER [FILES]      (20000; needs about 3 MB of free space for each file)

Of the drive's files, half are new, a quarter are a backup of some of those, and a quarter are in
the library, where every tenth has been given a comment since. Each is a JPEG of 10 MP that is put
together from strips of FOLDER's photos, so that thousands differ and none has to be encoded.
Nothing is in the page cache at the start, and the library has not been indexed.
"""

import io
import os
import random
import re
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, pictures_in, seconds
from library_size import measured
from missing import drop_from_cache
from PIL import Image, ImageChops

SIZE, ROWS_IN_A_STRIP, VARIANTS = (3648, 2736), 19, 12
RESTART = re.compile(rb"\xff[\xd0-\xd7]")


def strips_of(photos, rng):
    """A header, and for each variant of each photo its strips, which decode on their own."""
    variants = []
    for path in photos:
        image = Image.open(path).convert("RGB").resize(SIZE)
        for _ in range(VARIANTS):
            rolled = ImageChops.offset(image, *map(rng.randrange, SIZE))
            rolled.save(
                file := io.BytesIO(), "JPEG", quality=90, restart_marker_rows=ROWS_IN_A_STRIP
            )
            data = file.getvalue()
            start = data.index(b"\xff\xda") + 14
            variants.append(RESTART.split(data[start:-2]))
    return data[:start], variants


def new_photo(header, variants, rng):
    *strips, last = (rng.choice(variants)[n] for n in range(len(variants[0])))
    marked = (strip + bytes([0xFF, 0xD0 + n % 8]) for n, strip in enumerate(strips))
    return b"".join([header, *marked, last, b"\xff\xd9"])


def build(base, photos, files):
    rng = random.Random(1)
    header, variants = strips_of(photos, rng)
    for number in range(files * 3 // 4):
        data, name = new_photo(header, variants, rng), f"{number // 200}/IMG_{number}.jpg"
        copies = {f"drive/Photos/{name}": data}
        if number < files // 4:
            comment = b"" if number % 10 else b"\xff\xfe\0\x0aAt a zoo"
            copies[f"library/{name}"] = data[:20] + comment + data[20:]
        elif number < files // 2:
            copies[f"drive/Backup/{name}"] = data
        for path, content in copies.items():
            (base / path).parent.mkdir(parents=True, exist_ok=True)
            (base / path).write_bytes(content)
    os.sync()


def main(folder, files=20_000):
    with tempfile.TemporaryDirectory() as scratch:
        base, env = Path(scratch), environment(Path(scratch, "state"))
        build(base, pictures_in(folder), int(files))
        on_drive = sorted((base / "drive").rglob("*.jpg"))
        size = sum(path.stat().st_size for path in on_drive)
        drop_from_cache(base.rglob("*.jpg"))
        reading = seconds(lambda: [len(path.read_bytes()) for path in on_drive])
        print(f"reading {len(on_drive):,} files, {size / 1e9:.1f} GB: {reading:.0f} s", flush=True)
        command = "import", base / "drive", "--to", base / "library", "--merge", "--yes"
        drop_from_cache(on_drive)
        took, heap, _ = measured(env, *command)
        print(f"import: {took:.0f} s, {took / reading:.1f} times as long, {heap} MB", flush=True)
        drop_from_cache(base.rglob("*.jpg"))
        print(f"missing, afterwards: {seconds(dedupd, env, 'missing', base / 'drive'):.0f} s")
        assert sum(1 for _ in (base / "library").rglob("*.jpg")) == int(files) * 3 // 4


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
