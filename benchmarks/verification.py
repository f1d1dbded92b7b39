"""Time verification against decoding both pictures in full with Pillow.

usage: python benchmarks/verification.py FOLDER

Each JPEG in FOLDER is paired with a 1,600-pixel copy and with a full-size re-save.
"""

import argparse
import io
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Pillow decodes on one core too

from PIL import Image, ImageOps

from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.limits import Limits
from dedupd.index.verify import verify

COPY_SIDE = 1600
REPEATS = 3


def copies_of(data: bytes) -> dict[str, bytes]:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    sized = {"full size": image}
    if max(image.size) > COPY_SIDE:
        box = COPY_SIDE, COPY_SIDE
        sized[f"{COPY_SIDE} px"] = ImageOps.contain(image, box, Image.Resampling.LANCZOS)
    copies = {}
    for name, copy in sized.items():
        file = io.BytesIO()
        copy.save(file, "JPEG", quality=75, icc_profile=image.info.get("icc_profile"))
        copies[name] = file.getvalue()
    return copies


def fastest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(original: bytes, copy: bytes) -> tuple[float, float] | None:
    """Seconds to verify and to decode; None if the pair is rejected, which is quicker."""
    limits = Limits()

    def accepted() -> bool:
        a, b = (Source(data, Format.JPEG, limits) for data in (original, copy))
        return verify(a, b, turn=0) is None

    def decode() -> None:
        for data in (original, copy):
            Image.open(io.BytesIO(data)).load()

    return (fastest(accepted), fastest(decode)) if accepted() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        parser.error(f"there are no JPEG files in {folder}")
    ratios: dict[str, list[float]] = {}
    for path in paths:
        original = path.read_bytes()
        with Image.open(path) as image:
            label = f"{path.name:28} {image.width * image.height / 1e6:5.1f} MP"
        for name, copy in copies_of(original).items():
            if (times := measure(original, copy)) is None:
                print(f"{label}  {name:9}  rejected")
                continue
            ratio = times[0] / times[1]
            ratios.setdefault(name, []).append(ratio)
            print(f"{label}  {name:9} {times[0] * 1e3:5.0f} ms  {ratio:.2f}× decoding")
    for name, values in sorted(ratios.items()):
        print(f"{name}: median {statistics.median(values):.2f}× decoding, of {len(values)} pairs")


if __name__ == "__main__":
    main()
