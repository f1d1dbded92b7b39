"""The hashes in memory give the same matches as those in the store."""

import random
from contextlib import closing

import pytest

from dedupd.index.storage.bands import MAX_RADIUS, Bands, LoadedBands
from dedupd.index.storage.store import Store


@pytest.mark.parametrize("count", [0, 2000])
def test_a_search_finds_just_the_hashes_within_its_radius(tmp_path, count):
    rng = random.Random(0)
    centres = [0, 2**64 - 1, *(rng.getrandbits(64) for _ in range(18))]

    def beside(hash):
        return hash ^ sum(1 << bit for bit in rng.sample(range(64), rng.randrange(10)))

    hashes = {picture: beside(rng.choice(centres)) for picture in range(1, count + 1)}
    with closing(Store(str(tmp_path), durable=False)) as store:
        with store.writing():
            for picture, hash in hashes.items():
                Bands(store).add(hash, picture)
        loaded = LoadedBands(store)
        for radius in range(MAX_RADIUS + 1):
            for wanted in (centres[:2], rng.sample(centres, 8)):
                least = {p: min((h ^ w).bit_count() for w in wanted) for p, h in hashes.items()}
                expected = {picture: bits for picture, bits in least.items() if bits <= radius}
                assert loaded.near(wanted, radius) == Bands(store).near(wanted, radius) == expected
