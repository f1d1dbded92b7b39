"""A softer video, a good copy without the trailer or a mere count never stands in for a file."""

import gzip

import numpy as np
import pytest
from archives import tarred, zipped
from commands import drive, is_anywhere, purge_and_repair
from harm import whole
from movies import encoded, unsigned
from pictures import encode, jpeg, photo
from PIL import Image

pytestmark = pytest.mark.usefixtures("jobs_here")


def cleaned_and_purged(world, files, *options):
    for name, data in files.items():
        world.put(name, data)
    world.once()
    world.cli("damaged", "--scrub", world.root, code=None)
    world.cli("clean", *options, "--yes")
    purge_and_repair(world)


def a_720p_original_and_a_1080p_export_of_its_chat_copy():
    view, shots = np.asarray(photo(0, (1280, 720))), []
    for number in range(10):
        shots.append(shot := view.copy())
        shot[300:400, 100 + 60 * number : 160 + 60 * number] = (235, 225, 200)
    chat = [Image.fromarray(each).resize((640, 360), Image.Resampling.LANCZOS) for each in shots]
    large = [np.asarray(each.resize((1920, 1080), Image.Resampling.LANCZOS)) for each in chat]
    return unsigned(encoded(shots, crf=18, rate=10)), unsigned(encoded(large, crf=12, rate=10))


def test_a_720p_original_is_not_safe_to_wipe_for_an_enlargement_of_its_360p_copy(world):
    original, export = a_720p_original_and_a_1080p_export_of_its_chat_copy()
    card = drive(world, {"clip.mp4": export}, {"MVI_0001.mp4": original})
    said = world.cli("import", card, "--to", world.root, "--merge", "--likely", "--yes").out
    assert is_anywhere(world, original) or "It is safe to wipe" not in said, said


def as_zstd(data):
    """One frame of raw blocks, which is how zstd stores what does not shrink."""
    head = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    assert len(data) <= 128 << 10
    return head + (len(data) << 3 | 1).to_bytes(3, "little") + data


UNREAD = {
    "Photos.tar.zst": lambda files: as_zstd(tarred(files, "")),
    "Photos.zipx": zipped,
    "Photos.zip.bak": zipped,
    "Photos.tar.gz.1": tarred,
    "Photos.tar.gz.aa": tarred,
    "Photos.gz": tarred,
    "Photos": zipped,
    "IMG_1.jpg.gz": lambda files: gzip.compress(files["IMG_1.jpg"]),
}


@pytest.mark.parametrize("name", UNREAD)
def test_an_archive_that_was_not_read_is_not_given_up_in_silence(world, name):
    card = drive(world, {}, {"IMG_0.jpg": jpeg(0), name: UNREAD[name]({"IMG_1.jpg": jpeg(1)})})
    said = world.cli(
        "import", card, "--to", world.root, "--ignore", "other", "--yes", code=None
    ).out
    assert "Do not wipe" in said or "archives that dedupd does not read are in" in said, said


def test_healing_keeps_a_trailer_whose_end_marker_is_in_the_lost_sector(world):
    plain = whole("jpg")
    good, tagged = (plain + words.rjust(2040, b".") + b"cbipcbbl" for words in (b"", b"Granny"))
    at = (len(plain) - 2) // 512 * 512
    damaged = tagged[:at] + bytes(512) + tagged[at + 512 :]
    assert b"Granny" in damaged
    cleaned_and_purged(world, {"2020/a.jpg": damaged, "Backup/a.jpg": good}, "--merge")
    assert is_anywhere(world, b"Granny")


def test_another_screenshot_with_the_same_top_is_not_called_a_whole_copy(world):
    one, other = np.array(photo(0)), np.array(photo(0))
    other[250:] = np.array(photo(1))[250:]
    one, other = (encode(Image.fromarray(each), "PNG") for each in (one, other))
    card = drive(world, {"Screenshot 2.png": other}, {"Screenshot 1.png": one[: len(one) // 3]})
    assert "with a whole copy" not in world.cli("missing", card, code=None).out
