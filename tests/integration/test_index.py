import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import decode, encode, jpeg, photo, put
from PIL import Image

from dedupd.index import Index, UnreadableError
from dedupd.index.errors import NewerFormatError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging.orientation import TURNS, turn_image
from dedupd.index.limits import Limits
from dedupd.index.records import Entry, Stamp
from dedupd.index.storage import store
from dedupd.index.storage.bands import MAX_RADIUS, Bands
from dedupd.index.storage.store import Store


def fingerprint(data):
    return read_bytes(data, "", limits=Limits()).fingerprint


@pytest.mark.parametrize("radius", range(MAX_RADIUS + 1))
def test_the_band_lookup_returns_just_what_brute_force_does(tmp_path, radius):
    rng, opened = random.Random(radius), Store(str(tmp_path))
    bands, centres = Bands(opened), [rng.getrandbits(63) for _ in range(20)] + [0, 2**63 - 1]

    def near(centre):
        return centre ^ sum(1 << bit for bit in rng.sample(range(63), rng.randrange(10)))

    hashes = {picture: near(rng.choice(centres)) for picture in range(1, 6000)}
    with opened.writing():
        for picture, hash in hashes.items():
            bands.add(hash, picture)
        for picture in range(1, 6000, 7):
            bands.remove(hashes.pop(picture), picture)
    for centre in centres:
        asked = [centre, near(centre), *(rng.getrandbits(63) for _ in range(6))]
        distances = {p: min((h ^ a).bit_count() for a in asked) for p, h in hashes.items()}
        expected = {picture: d for picture, d in distances.items() if d <= radius}
        assert expected
        assert bands.near(asked, radius) == expected
    opened.close()


@pytest.mark.parametrize("turn", TURNS)
def test_the_hash_of_a_turned_picture_is_one_of_the_eight(turn):
    upright, turned = (fingerprint(encode(turn_image(photo(3), t), "PNG")) for t in (0, turn))
    assert turned.hashes[0] == upright.hashes[turn]
    assert len(set(upright.hashes)) == 8


def test_the_hash_is_the_published_one():
    image = photo(4).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
    basis = np.cos(np.pi * np.outer(np.arange(8), 2 * np.arange(32) + 1) / 64)
    basis[0] /= np.sqrt(2)
    block = (basis @ np.asarray(image) @ basis.T).ravel()[1:]
    expected = int("".join(str(int(bit)) for bit in block > np.median(block)), 2)
    assert fingerprint(encode(image, "PNG")).hashes[0] == expected


def test_cmyk_and_sixteen_bits_hash_like_the_plain_picture():
    deep = Image.fromarray(np.asarray(photo(5).convert("L")).astype(np.uint16) * 257)
    plain = fingerprint(jpeg(5)).hashes[0]
    for data in (encode(photo(5).convert("CMYK")), encode(deep, "PNG"), encode(deep, "TIFF")):
        assert (fingerprint(data).hashes[0] ^ plain).bit_count() <= 2


def test_art_that_is_only_in_alpha_has_a_hash_of_its_own():
    def drawing(seed):
        image = Image.new("RGBA", (480, 360))
        image.putalpha(photo(seed).convert("L"))
        return fingerprint(encode(image, "PNG")).hashes[0]

    assert (drawing(1) ^ drawing(2)).bit_count() > 10


@given(st.binary(min_size=1), st.integers(-(2**70), 2**70), st.integers(0, 2**64 - 1))
def test_an_entry_survives_packing(name, nanoseconds, inode):
    entry = Entry(name.decode(errors="surrogateescape"), Stamp(1, nanoseconds, 5, inode), 2, 3)
    assert Entry.unpack(entry.pack()) == entry


def test_the_map_grows_and_another_process_keeps_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(store.system, "spare_map_bytes", lambda _: 1 << 18)
    reader = Store(str(tmp_path))
    grow = (
        "import sys; from dedupd.index.storage import store;"
        "store.system.spare_map_bytes = lambda _: 1 << 18;"
        "table = store.Store(sys.argv[1]).table('verdicts');"
        "[table.put(b'%d' % n, bytes(100_000)) for n in range(50)]"
    )
    subprocess.run([sys.executable, "-c", grow, tmp_path], check=True)
    assert len(reader.table("verdicts")) == 50
    reader.close()


def test_an_index_of_a_later_format_is_refused_and_left_alone(world, held):
    with world.open_state() as state:
        state.store.table("meta").put(b"format", b"99")
    with pytest.raises(NewerFormatError):
        Store(str(world.state / "index"))
    assert "upgrade dedupd" in world.cli("check", "--repair", code=2).err
    assert (world.state / "index").exists()


def test_the_library_adds_queries_and_removes(tmp_path):
    original = put(tmp_path.resolve() / "a.jpg", jpeg(0))
    with Index(tmp_path / "index") as index:
        index.add(original)
        [match] = index.query(encode(decode(jpeg(0)), quality=70))
        assert (match.path, match.kind, match.adds_nothing) == (str(original), "copy", True)
        with pytest.raises(UnreadableError):
            index.query(b"no picture")
        index.remove(original)
        assert (len(index), index.query(jpeg(0))) == (0, [])


def test_the_documented_example_checks_before_it_adds(tmp_path):
    page = (Path(__file__).parents[2] / "docs/programs.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.S)
    put(tmp_path / "a.jpg", jpeg(0))
    put(tmp_path / "b.jpg", encode(decode(jpeg(0)), quality=70))
    command = [sys.executable, "-c", example, "a.jpg", "b.jpg"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert said.startswith("added a.jpg\nskipped b.jpg")


def test_the_index_never_imports_the_daemon():
    sources = list((Path(__file__).parents[2] / "index").rglob("*.py"))
    assert sources
    assert not [path.name for path in sources if "dedupd.daemon" in path.read_text("utf-8")]
