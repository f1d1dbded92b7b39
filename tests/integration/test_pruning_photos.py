"""`prune` on a person's photos, and not on a dataset."""

import pytest
from pictures import encode, photo
from PIL import ExifTags, Image, ImageFilter
from tagged import picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def frame(shift, blur=0.0, **options):
    cut = photo(1, (486, 360)).crop((shift, 0, 480 + shift, 360))
    return encode(cut.filter(ImageFilter.GaussianBlur(blur)), quality=92, **options)


def taken_at(time):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2020:01:02 {time}"
    return exif


def pruned(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.cli("prune", world.root, "--yes")
    return sorted(visible(world.root))


def test_a_frame_goes_with_its_own_time_but_stays_for_a_keyword(world):
    files = {
        "sharp.jpg": frame(0, exif=taken_at("10:00:00")),
        "soft.jpg": frame(1, 0.6, exif=taken_at("10:00:01")),
        "tagged.jpg": frame(2, 0.6, exif=taken_at("10:00:02"), xmp=sidecar("birthday")),
    }
    assert pruned(world, files) == ["sharp.jpg", "tagged.jpg"]


def test_an_original_never_goes_for_its_small_sharpened_export(world):
    original = photo(1, (1200, 900))
    export = original.resize((400, 300)).filter(ImageFilter.UnsharpMask(2, 150, 0))
    files = {"original.jpg": encode(original, quality=92), "web.jpg": encode(export, quality=85)}
    assert "original.jpg" in pruned(world, files)


def test_places_count_in_a_folder_that_is_no_root(world):
    files = {"Backup/x/1.jpg": frame(0), "Photos/2.jpg": frame(2, 0.6)}
    files |= {"code/.git/HEAD": b"", "code/img/3.jpg": picture(4), "code/img/4.jpg": picture(4)}
    files |= {"Trip/5.jpg": picture(5), "Albums/Best/5.jpg": picture(5)}
    assert set(pruned(world, files)) >= {name for name in files if name.endswith(".jpg")}
