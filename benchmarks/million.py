"""The store and the band index at 1,000 to 1,000,000 records, beside NumPy and a BK-tree.

usage: million.py FOLDER [RECORDS]      (needs the `benchmarks` extra)

The hashes are skewed as real ones are because they are real: each is the pHash of a random
crop of one of FOLDER's pictures. One in fifty repeats one of twenty hashes, as screenshots do.
"""

import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pybktree
from common import dedupd, environment, medians, pictures_in, seconds
from PIL import Image

from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.index import Index
from dedupd.index.hashing import phash
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import read_file
from dedupd.index.records import Entry, Stamp

IMPORTS = "import lmdb, numpy, PIL.Image, pydantic_settings"
LOOKUPS = 200


def fingerprints(paths, rng):
    template = read_file(str(paths[0]), (), limits=Limits()).fingerprint
    greys = [Image.open(path).convert("L").resize((160, 160)) for path in paths]

    def crop():
        width, height = rng.uniform(32, 160), rng.uniform(32, 160)
        left, top = rng.uniform(0, 160 - width), rng.uniform(0, 160 - height)
        box = left, top, left + width, top + height
        square = np.asarray(
            rng.choice(greys).resize((32, 32), Image.Resampling.BOX, box), np.float32
        )
        hashes, firm = phash.hashes_of(square)
        return {"hashes": hashes, "firm_hashes": firm, "sketch": phash.sketch_of(square)}

    screens = [crop() for _ in range(20)]
    while True:
        looks = rng.choice(screens) if rng.random() < 0.02 else crop()
        yield replace(template, digest=rng.randbytes(32), size=rng.randrange(10**6, 10**7), **looks)


def grow(workspace, made, hashes, count):
    while len(hashes) < count:
        with workspace.store.writing():
            for _ in range(min(2000, count - len(hashes))):
                number, fingerprint = len(hashes), next(made)
                folder = f"/volume1/photos/family/2019/2019-07-19 event number {number // 300}"
                stamp = Stamp(fingerprint.size, 10**18, 10**18, fingerprint.size * 64 + number % 64)
                picture = workspace.catalog.add_picture(fingerprint)
                workspace.index_writer.add(
                    Entry(f"{folder}/IMG_{number:08}.jpg", stamp, picture, number)
                )
                hashes.append(fingerprint.hashes[0])


def time_lookups(workspace, hashes, tree, asked):
    array = np.array(hashes, np.uint64)

    def bands(eight, radius=2):
        return {picture - 1 for picture in workspace.catalog.bands.near(eight, radius)}

    def scan(eight):
        near = (np.flatnonzero(np.bitwise_count(array ^ np.uint64(hash)) <= 2) for hash in eight)
        return {number for found in near for number in found.tolist()}

    def bk_tree(eight):
        return {found for hash in eight for _, found in tree.find(hash, 2)}

    for eight in asked[:10]:
        assert bands(eight) >= scan(eight)  # the bands hold the firm hashes too
        assert {hashes[number] for number in scan(eight)} == bk_tree(eight)
    ways = {"bands": bands, "radius 6": partial(bands, radius=6), "NumPy": scan, "BK-tree": bk_tree}
    return {name: seconds(list, map(way, asked)) * 1000 / len(asked) for name, way in ways.items()}


def main(folder, records=1_000_000):
    paths, rng = pictures_in(folder), random.Random(1)
    made, hashes, tree = (
        fingerprints(paths, rng),
        [],
        pybktree.BKTree(lambda a, b: (a ^ b).bit_count()),
    )
    asked = [next(made).hashes for _ in range(LOOKUPS)]
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        with StateFolder(Settings(state_dir=str(small)), create=True) as workspace:
            grow(workspace, made, [], 1000)
        print("records   ms a lookup: bands  radius 6     NumPy   BK-tree   bytes a picture")
        with StateFolder(Settings(state_dir=str(large)), create=True) as workspace:
            for count in sorted(
                {n for n in (10**3, 10**4, 10**5) if n < int(records)} | {int(records)}
            ):
                before = len(hashes)
                grow(workspace, made, hashes, count)
                for hash in set(hashes[before:]) - set(hashes[:before]):
                    tree.add(hash)
                took = time_lookups(workspace, hashes, tree, asked)
                size = (large / "index/data.mdb").stat().st_size / count
                print(f"{count:<18,}", *(f"{ms:9.3f}" for ms in took.values()), f"{size:12.0f}")
        # Both stores hold the original of the picture asked about, so each query verifies a copy.
        Image.open(paths[0]).save(copy := Path(scratch, "copy.jpg"), quality=70)
        for state in (small, large):
            with Index(state / "index") as index:
                index.add(paths[0])
        took = medians(
            25,
            small=lambda: dedupd(environment(small), "query", copy),
            large=lambda: dedupd(environment(large), "query", copy),
            imports=lambda: subprocess.run([sys.executable, "-c", IMPORTS], check=True),
        )
    print(
        f"query: {took['large']:.3f} s, which is {took['large'] / took['small']:.2f}x that at 1,000"
    )
    print(f"and {took['large'] / took['imports']:.2f}x `{IMPORTS}` ({took['imports']:.3f} s)")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
