"""A model's cosines for edits, bursts, scenes and strangers; or the graph's recall.

Needs the `semantic` extra. PHOTOS holds unrelated pictures, and SERIES a folder of frames for
each burst or clip. Both are split in two by name, alternately: set a model's cuts on the first
half, and report the second.

With --graph, 100,000 vectors are made from the embeddings of 1,000 random crops of PHOTOS: each
is one of them plus noise that has their covariance.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from common import pictures_in, seconds
from PIL import Image, ImageOps

from dedupd.daemon.settings import SemanticSettings
from dedupd.index.datasets.variants import VARIANTS
from dedupd.index.semantic.embedder import Embedder
from dedupd.index.semantic.model import locate
from dedupd.index.semantic.vectors import Vectors
from dedupd.index.storage.store import Store

VECTORS, CROPS, QUERIES = 100_000, 1000, 500
EDITS = "crop 10%", "rotate 2°", "watermark", "grey"
HALVES = {"first": slice(0, None, 2), "second": slice(1, None, 2)}


def opened(folder):
    return [
        ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in pictures_in(folder)
    ]


def embed(embedder, images):
    squares = [image.resize((embedder.model.side,) * 2).tobytes() for image in images]
    step = embedder.batch_size
    return np.concatenate(
        [embedder.pictures(squares[n : n + step]) for n in range(0, len(squares), step)]
    )


def spread(cosines):
    return f"{min(cosines):.3f} to {max(cosines):.3f}, median {np.median(cosines):.3f}"


def edits_of(image, rng):
    """Those of EDITS, and an off-centre crop to another shape."""
    width, height = (round(side * rng.uniform(0.65, 0.9)) for side in image.size)
    left, top = rng.randrange(image.width - width), rng.randrange(image.height - height)
    reframed = image.crop((left, top, left + width, top + height))
    return [*(VARIANTS[name][0](image).convert("RGB") for name in EDITS), reframed]


def report_edits(embedder, photos):
    rng, start = random.Random(1), time.process_time()
    edits = embed(embedder, [edit for photo in photos for edit in edits_of(photo, rng)])
    print(f"{(time.process_time() - start) / len(edits):.2f} s of CPU a picture")
    originals = embed(embedder, photos)
    cosines = edits @ originals.T
    is_own = np.eye(len(photos), dtype=bool).repeat(len(EDITS) + 1, axis=0)
    own, other = cosines[is_own], np.where(is_own, -1, cosines).max(axis=1)
    print(f"{len(edits)} edits of {len(photos)} photos; {np.mean(own > other):.1%} rank it first")
    print(f"with the original {spread(own)}; with the closest other photo {spread(other)}")
    print(f"unrelated pairs {spread((originals @ originals.T)[np.triu_indices(len(photos), 1)])}")
    print("cosine  reach the original  reach another photo")
    for cut in sorted({0.75, 0.8, 0.85, 0.9, 0.95, embedder.model.cuts.similar}):
        print(f"{cut:6.2f}  {np.mean(own >= cut):18.1%}  {np.mean(other >= cut):19.1%}")


def report_series(embedder, folders):
    cuts = embedder.model.cuts
    for folder in folders:
        vectors = embed(embedder, opened(folder))
        cosines = vectors @ vectors.T
        neighbours, pairs = cosines.diagonal(1), cosines[np.triu_indices(len(vectors), 1)]
        print(
            f"{folder.name:14} neighbours {spread(neighbours)}, "
            f"{sum(neighbours >= cuts.near)} of {len(neighbours)} near; "
            f"least {pairs.min():.3f}, {sum(pairs >= cuts.sibling)} of {len(pairs)} pairs siblings"
        )


def crops(photos, rng):
    for _ in range(CROPS):
        image, share = rng.choice(photos), rng.uniform(0.2, 0.9)
        left, top = (rng.uniform(0, 1 - share) * side for side in image.size)
        yield image.crop((left, top, left + share * image.width, top + share * image.height))


def recall(real):
    rng, count = np.random.default_rng(1), VECTORS + QUERIES
    noise = rng.standard_normal((count, len(real)), np.float32) @ (real - real.mean(axis=0))
    rows = real[rng.integers(len(real), size=count)] + 0.6 * noise / np.sqrt(len(real))
    rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
    rows, queries = rows[:VECTORS], rows[VECTORS:]
    with tempfile.TemporaryDirectory() as scratch:
        vectors = Vectors(store := Store(scratch), "benchmark")
        vectors.adopt_model()
        with store.writing():
            for number, row in enumerate(rows):
                vectors.put(number, row)
        built, start = seconds(vectors.update_graph), time.perf_counter()
        found = [{number for number, _ in vectors.nearest(query, 10)} for query in queries]
        took = (time.perf_counter() - start) / QUERIES
    exact = np.argpartition(-(queries @ rows.T), 10)[:, :10].tolist()
    share = np.mean([len(ours & set(best)) / 10 for ours, best in zip(found, exact, strict=True)])
    print(f"recall at 10: {share:.4f}; {took * 1000:.1f} ms a search; built in {built:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", metavar="PHOTOS")
    parser.add_argument("series", metavar="SERIES", nargs="?", type=Path)
    parser.add_argument("--model", default=SemanticSettings().model)
    parser.add_argument("--half", choices=HALVES, default="second")
    parser.add_argument("--graph", action="store_true")
    args = parser.parse_args()
    embedder, photos = Embedder(locate(args.model)), opened(args.photos)
    if args.graph:
        recall(embed(embedder, crops(photos, random.Random(1))))
        return
    report_edits(embedder, photos[HALVES[args.half]])
    if args.series:
        report_series(embedder, sorted(args.series.iterdir())[HALVES[args.half]])


if __name__ == "__main__":
    main()
