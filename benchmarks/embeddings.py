"""The default model's cosines for bursts, scenes and strangers; and the graph's recall.

usage: embeddings.py PHOTOS SERIES      (needs the `semantic` extra)

PHOTOS holds unrelated pictures, and SERIES a folder of frames for each burst or clip. The
100,000 vectors are made from the embeddings of 1,000 random crops of PHOTOS: each is one of
them plus noise that has their covariance.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import pictures_in, seconds
from PIL import Image, ImageOps

from dedupd.daemon.settings import SemanticSettings
from dedupd.index.semantic.embedder import Embedder
from dedupd.index.semantic.model import locate
from dedupd.index.semantic.vectors import Vectors
from dedupd.index.storage.store import Store

VECTORS, CROPS, QUERIES = 100_000, 1000, 500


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


def cuts(embedder, photos, series):
    for folder in sorted(Path(series).iterdir()):
        vectors = embed(embedder, opened(folder))
        cosines = vectors @ vectors.T
        print(
            f"{folder.name:14} neighbours {spread(cosines.diagonal(1))}; least {cosines.min():.3f}"
        )
    vectors = embed(embedder, photos)
    print(f"unrelated pairs {spread((vectors @ vectors.T)[np.triu_indices(len(photos), 1)])}")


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


def main(photos, series):
    embedder, photos = Embedder(locate(SemanticSettings().model)), opened(photos)
    cuts(embedder, photos, series)
    start = time.perf_counter()
    real = embed(embedder, crops(photos, random.Random(1)))
    print(f"{(time.perf_counter() - start) / CROPS * 1000:.0f} ms a picture")
    recall(real)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
