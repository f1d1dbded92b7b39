"""Pixels under a mask, further bands and low bits are part of a picture."""

import zlib

import numpy as np
import pytest
from commands import cleaned, drive, is_anywhere, purged
from pictures import decode, encode, photo, put
from PIL import Image, TiffImagePlugin

pytestmark = pytest.mark.usefixtures("jobs_here")
SIZE = 240, 180


def band(seed, scale=257):
    return np.asarray(photo(seed, SIZE).convert("L")).astype("<u2") * scale


def tiff_of(*bands, photometric=1, is_planar=True):
    """16 bits and Deflate. Bands after the first are extra samples of no stated meaning."""
    strips = [
        zlib.compress(each.tobytes()) for each in (bands if is_planar else [np.dstack(bands)])
    ]
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update({256: SIZE[0], 257: SIZE[1], 258: (16,) * len(bands), 259: 8, 262: photometric})
    tags.update({277: len(bands), 278: SIZE[1], 284: 1 + is_planar, 279: tuple(map(len, strips))})
    tags[273] = tuple(sum(map(len, strips[:n])) for n in range(len(strips)))
    tags.update({338: (0,) * (len(bands) - 1)} if bands[1:] else {})
    return b"II*\0\x08\0\0\0" + tags.tobytes(8) + b"".join(strips)


def is_called_safe(world, library, files):
    said = world.cli("missing", drive(world, library, files), code=None)
    return "It is safe to wipe" in said.out + said.err


def test_a_deep_tiff_with_more_bands_is_not_purged_for_its_first_band(world):
    stack = tiff_of(band(0), band(1), band(2))
    cleaned(world, {"Photos/red.tif": tiff_of(band(0)), "Downloads/stack.tif": stack})
    purged(world)
    assert is_anywhere(world, stack)


def test_a_card_whose_deep_tiff_has_another_second_band_is_not_safe_to_wipe(world):
    ours, theirs = tiff_of(band(0), band(1)), tiff_of(band(0), band(2))
    assert not is_called_safe(world, {"a.tif": ours}, {"a.tif": theirs})


@pytest.fixture
def masked_and_cut_out():
    """A whole photo with a mask, and the lossless WebP of it, which drops what the mask hides."""
    whole, mask = photo(0), Image.new("L", (480, 360))
    mask.paste(255, (150, 100, 330, 260))
    whole.putalpha(mask)
    masked, cut_out = encode(whole, "TIFF"), encode(whole, "WEBP", lossless=True)
    assert np.array_equal(decode(masked).convert("RGB"), photo(0))
    assert np.abs(np.asarray(decode(cut_out).convert("RGB"), int) - photo(0))[:90].mean() > 50
    return masked, cut_out


def test_a_whole_photo_under_a_mask_is_not_purged_for_its_cut_out(world, masked_and_cut_out):
    masked, cut_out = masked_and_cut_out
    cleaned(world, {"Photos/a.webp": cut_out, "Desktop/a.tif": masked})
    purged(world)
    assert is_anywhere(world, masked)


def test_a_card_with_the_whole_photo_under_a_mask_is_not_safe_to_wipe(world, masked_and_cut_out):
    masked, cut_out = masked_and_cut_out
    assert not is_called_safe(world, {"a.webp": cut_out}, {"a.tif": masked})


def test_a_positive_is_not_purged_for_a_deep_scan_that_shows_as_its_negative(world):
    negative = tiff_of(band(0), photometric=0)  # white is zero
    positive = encode(photo(0, SIZE).convert("L"), quality=85)
    cleaned(world, {"Photos/scan.tif": negative, "Photos/positive.jpg": positive})
    purged(world)
    assert is_anywhere(world, positive)


def test_two_unrelated_dim_exposures_of_16_bits_are_not_called_the_same_picture(world):
    ours, theirs = (encode(Image.fromarray(band(seed, scale=1)), "PNG") for seed in (0, 2))
    world.put("a.png", ours)
    world.once()
    [answer] = world.json("query", put(world.base / "b.png", theirs), code=None)
    assert [match["reason"] for match in answer["matches"] if match["kind"] != "similar"] == []


def test_a_whole_deep_grey_tiff_with_a_mask_is_not_called_damaged(world):
    card = drive(
        world, {"b.jpg": encode(photo(5))}, {"a.tif": tiff_of(band(0), band(1), is_planar=False)}
    )
    assert "a kind that dedupd does not know" in world.cli("missing", card, code=None).out.replace(
        str(card), ""
    )
