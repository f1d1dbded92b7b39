"""Finding companions in real folders, small and large."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from pictures import jpeg

from dedupd.daemon.roots import listings
from dedupd.daemon.roots.companions import Families


def related(path):
    family = Families().of(path)
    return family.companions, family.others


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [str(folder / name) for name in names]


@pytest.mark.parametrize(
    ("picture", "sidecar", "sharer"),
    [
        ("IMG_1234.HEIC", "IMG_1234.AAE", "IMG_E1234.JPG"),
        ("a.jpg", "a.jpg.supplemental-metadata.json", "a-edited.jpg"),
        ("a.jpg", "a.xmp", "a.png"),
        ("x" * 50 + "1.jpg", "x" * 46 + ".json", "x" * 50 + "2.jpg"),
        ("a.jpg", "a.pp3", "a-edited.tif"),
    ],
)
def test_each_picture_that_shares_a_sidecar_is_shown(tmp_path, picture, sidecar, sharer):
    picture, sidecar, sharer, *_ = make(tmp_path, picture, sidecar, sharer, "b.jpg", "b.xmp")
    for one, other in ((picture, sharer), (sharer, picture)):
        family = Families().of(one)
        assert (family.companions, family.others) == ((sidecar,), (other,))


def test_a_sidecar_with_one_pictures_whole_name_is_not_its_namesakes(tmp_path):
    jpeg, png, notes = make(tmp_path, "a.jpg", "a.png", "A.PNG.json")
    assert related(jpeg) == ((), (png,))
    assert related(png) == ((notes,), (jpeg,))


def test_long_names_that_begin_alike_are_not_one_family(tmp_path):
    names = (f"{'long name ' * 5}{n}.{suffix}" for n in range(3) for suffix in ("jpg", "CR2"))
    picture, raw, *_ = make(tmp_path, *names)
    assert related(picture) == ((raw,), ())
    assert related(raw) == ((), (picture,))


@pytest.fixture
def names_read(monkeypatch):
    counts, listdir = [], os.listdir

    def counted(folder):
        counts.append(len(names := listdir(folder)))
        return names

    monkeypatch.setattr(os, "listdir", counted)
    return counts


def test_a_companion_under_any_name_is_seen_as_soon_as_it_arrives_in_a_large_folder(tmp_path):
    pictures, families = (
        make(tmp_path, *(f"{'long name ' * 5}{n}.jpg" for n in range(600))),
        Families(),
    )
    assert not any(families.of(path).companions or families.of(path).others for path in pictures)
    for name in ("7_09.Jpg.Xmp", "7.cR3", "7.jpg.out.pp3"):
        [arrived] = make(tmp_path, "long name " * 5 + name)
        assert families.of(pictures[7]).companions == (arrived,)
        os.unlink(arrived)
    assert not families.of(pictures[7]).companions


def test_a_large_folder_that_never_rests_is_not_read_for_each_file(
    tmp_path, names_read, monkeypatch
):
    ticks = itertools.count(1000, 0.001)  # time that passes earns readings too
    monkeypatch.setattr(listings, "time", SimpleNamespace(monotonic=ticks.__next__))
    pictures, families = make(tmp_path, *(f"{n}.jpg" for n in range(3000))), Families()
    for n, path in enumerate(pictures[:400]):
        ending = (".jpg.xmp", ".MOV", ".jpg.supplemental-metadata.json", "_01.jpg.xmp")[n % 4]
        arrived = make(tmp_path, f"{n}{ending}")
        families.changed(str(tmp_path))
        assert list(families.of(path).companions) == arrived
    assert len(names_read) < 400 / 3


def test_threads_that_ask_at_once_each_see_the_whole_listing(tmp_path):
    pictures = make(tmp_path, *(f"{n}.jpg" for n in range(1500)))
    make(tmp_path, *(f"{n}.Jpg.Xmp" for n in range(1500)))
    with ThreadPoolExecutor(4) as threads:
        assert all(family.companions for family in threads.map(Families().of, pictures))


def test_a_held_picture_returns_for_settings_that_arrive_in_a_subfolder(world, held):
    _, copy = held
    world.put("inbox/CaptureOne/Settings153/a.jpg.cos", b"edits")
    world.once()
    assert copy.read_bytes() == jpeg(0)
