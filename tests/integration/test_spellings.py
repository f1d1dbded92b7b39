"""One folder under two spellings is one folder, and a drive can go from system to system."""

import ctypes
import json
import os
import shutil
import subprocess
import unicodedata

import pytest
from archives import zipped
from pictures import put
from systems import IS_WINDOWS, IS_WINE, only_windows, skip_here
from tagged import picture, sidecar
from world import QUARANTINE, World, visible, wait_until

from dedupd.daemon.system.native import native

pytestmark = pytest.mark.usefixtures("jobs_here")


def in_capitals(folder):
    return str(folder).upper()


def decomposed(folder):
    return unicodedata.normalize("NFD", str(folder))


def with_slashes(folder):
    return folder.as_posix() + "/"


def as_short_name(folder):
    found = ctypes.create_unicode_buffer(1000)
    assert ctypes.windll.kernel32.GetShortPathNameW(str(folder), found, len(found))
    return found.value


def as_long_path(folder):
    return f"\\\\?\\{folder}"


def through_a_junction(folder):
    if IS_WINE:
        skip_here("Wine makes no junctions")
    subprocess.run(["cmd", "/c", "mklink", "/J", folder.with_name("other"), folder], check=True)
    return str(folder.with_name("other"))


OF_WINDOWS = as_short_name, as_long_path, through_a_junction
SPELLINGS = [
    *(in_capitals, decomposed, with_slashes),
    *(pytest.param(each, marks=only_windows) for each in OF_WINDOWS),
]


@pytest.mark.parametrize("spelled", SPELLINGS)
def test_a_folder_in_another_spelling_is_the_same_folder(world, spelled):
    folder = world.put("Our café photos/a.jpg", picture()).parent
    if not os.path.isdir(other := spelled(folder)):
        skip_here("on this disk that spelling names another folder")
    world.cli("run", "--once", folder)
    world.cli("run", "--once", other)
    world.cli("clean", folder, other, "--yes")
    assert set(visible(folder)) == {"a.jpg"}
    assert [root["path"] for root in world.json("status")[0]["roots"]] == [str(folder)]
    assert "Do not wipe" in world.cli("missing", other, code=1).out


@pytest.mark.parametrize(("old", "new"), [("x/a.jpg", "x/A.JPG"), ("x", "X")])
def test_a_picture_is_no_copy_of_itself_after_a_change_of_letter_case(world, old, new):
    world.put("x/a.jpg", picture())
    with world.daemon():
        (world.root / old).rename(world.root / new)
        [name] = visible(world.root)
        copy = world.put("Downloads/a.jpg", picture())
        wait_until(lambda: not copy.exists() and world.is_idle())
    assert [held.lead.path for held in world.held()] == [str(copy)]
    assert visible(world.root) == {name: picture()}
    with world.open_state() as state:
        assert [each.path for each in state.catalog.all_entries()] == [str(world.root / name)]


def as_another_system_wrote(value, root):
    if isinstance(value, dict):
        return {key: as_another_system_wrote(each, root) for key, each in value.items()}
    if isinstance(value, list):
        return [as_another_system_wrote(each, root) for each in value]
    if not (isinstance(value, str) and value.startswith(str(root))):
        return value
    top, separator = ("/media/ann/Photos", "/") if IS_WINDOWS else ("E:\\Photos", "\\")
    return top + value.removeprefix(str(root)).replace(os.sep, separator)


@pytest.fixture
def laptop(world, pool):
    """It has been given a drive with a quarantine that another kind of system made."""
    for folder in ("Rome", "Downloads/new"):
        world.put(f"{folder}/a.jpg", picture())
        world.put(f"{folder}/a.jpg.xmp", sidecar("Oma"))
        world.once()
    [record] = (world.root / QUARANTINE).glob("records/*.json")
    foreign = as_another_system_wrote(json.loads(record.read_bytes()), world.root)
    record.write_text(json.dumps(foreign))
    laptop = World(world.base / "laptop", pool)
    laptop.root.rmdir()
    shutil.copytree(world.root, laptop.root)
    shutil.rmtree(world.root)
    laptop.once()
    return laptop


def test_a_quarantine_from_another_system_is_restored(laptop):
    [held] = laptop.held()
    assert held.lead.keeper == str(laptop.root / "Rome/a.jpg")
    laptop.cli("restore", "--all")
    files = visible(laptop.root)
    assert files["Downloads/new/a.jpg"] == picture()
    assert files["Downloads/new/a.jpg.xmp"] == sidecar("Oma")
    assert not laptop.held() and not laptop.findings()


def test_a_file_held_on_another_system_goes_back_when_its_keeper_is_lost(laptop):
    shutil.rmtree(laptop.root / "Rome")
    laptop.once()
    assert set(visible(laptop.root)) == {"Downloads/new/a.jpg", "Downloads/new/a.jpg.xmp"}


@pytest.fixture
def no_shell(monkeypatch):
    monkeypatch.setattr(native, "expands_patterns", False)


@pytest.mark.parametrize("pattern", ["takeout-*.zip", "takeout-00?.zip", "t*"])
def test_wildcards_are_expanded_where_no_shell_does_it(world, no_shell, pattern):
    folder = world.base / "old [1]"
    for n, name in enumerate(["takeout-001.zip", "takeout-002.zip", "other.zip"]):
        put(folder / name, zipped({f"{n}.jpg": picture(n)}))
    world.cli("import", folder / pattern, "--to", world.root, "--yes", code=0)
    assert sorted(visible(world.root).values()) == sorted([picture(0), picture(1)])


def test_a_wildcard_that_matches_nothing_is_named_in_the_error(world, no_shell):
    said = world.cli("import", world.base / "takeout-*.zip", "--to", world.root, code=2).err
    assert "takeout-*.zip" in said
