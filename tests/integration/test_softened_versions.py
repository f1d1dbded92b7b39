"""A larger version that was softened is no keeper for a crisp one."""

import numpy as np
import pytest
from commands import cleaned, drive, is_anywhere, merged, purged
from pictures import decode, encode, photo
from PIL import Image, ImageFilter

pytestmark = pytest.mark.usefixtures("jobs_here")


def shrunk(image, width):
    return image.resize((width, width * 3 // 4), Image.Resampling.LANCZOS)


def detail(data):
    """How much fine detail it shows at the smaller file's size."""
    grey = shrunk(decode(data).convert("L"), 480)
    return np.subtract(grey, grey.filter(ImageFilter.GaussianBlur(1)), dtype=float).std()


def enlarged_from_a_smaller_copy(shot):
    return shrunk(shot, 320).resize(shot.size, Image.Resampling.BICUBIC)


def softened(shot):
    return shot.filter(ImageFilter.GaussianBlur(1.5))


@pytest.fixture(params=[enlarged_from_a_smaller_copy, softened])
def soft_and_crisp(request):
    """Both come from a shot that is gone. The one with more pixels shows less."""
    shot = photo(0, (960, 720))
    soft, crisp = encode(request.param(shot), quality=92), encode(shrunk(shot, 480), quality=80)
    assert detail(crisp) > 1.15 * detail(soft)
    return soft, crisp


def test_the_crispest_version_is_not_purged_for_a_larger_soft_one(world, soft_and_crisp):
    soft, crisp = soft_and_crisp
    cleaned(world, {"Photos/print.jpg": soft, "Photos/a.jpg": crisp})
    purged(world)
    assert is_anywhere(world, crisp)


def test_a_merge_does_not_put_a_larger_soft_download_in_its_place(world, soft_and_crisp):
    soft, crisp = soft_and_crisp
    merged(world, {"Photos/a.jpg": crisp, "Downloads/a.jpg": soft})
    purged(world)
    assert is_anywhere(world, crisp)


def test_a_card_with_the_crispest_version_is_not_safe_to_wipe(world, soft_and_crisp):
    soft, crisp = soft_and_crisp
    said = world.cli("missing", drive(world, {"a.jpg": soft}, {"a.jpg": crisp}), code=None)
    assert "It is safe to wipe" not in said.out + said.err
