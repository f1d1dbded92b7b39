"""Drives and folders of Windows and macOS, as people have them."""

import os
import plistlib
import shutil
import subprocess
import unicodedata
from contextlib import contextmanager
from functools import partial

import pytest
from apple_doubles import BARE
from fakes import Cloud
from pictures import put
from systems import not_on_windows, only_windows
from tagged import dated, picture, takeout
from world import QUARANTINE, World, visible

from dedupd.daemon.system.native import native, service_files

pytestmark = pytest.mark.usefixtures("jobs_here")


def scan(world):
    return world.cli("run", "--once", world.root)


def purge(world):
    return world.cli("purge", "--older-than", "0", "--yes", code=None)


def source(world, files):
    for name, data in files.items():
        put(world.base / "old" / name, data)
    return world.base / "old"


@pytest.fixture
def cloud(monkeypatch):
    return Cloud(monkeypatch)


@contextmanager
def locked_by_another_program(path):
    from dedupd.index.system import win32

    with win32.opened(str(path), win32.READ | win32.WRITE, share=0):
        yield


@not_on_windows("it is how Linux shows a drive of Windows")
def test_a_onedrive_folder_that_linux_shows_as_a_link_is_no_programs(world):
    """ntfs-3g shows it just so, although the pictures in it are on the disk."""
    pc = source(world, {"Windows/System32/a.dll": b"MZ", "Users/Ann/Downloads/z.jpg": picture(2)})
    (pc / "Users/Ann/OneDrive").symlink_to("unsupported reparse tag 0x9000701a")
    options = "--merge", "--rest", world.base / "rest", "--ignore", "system", "--yes"
    said = world.cli("import", pc, "--to", world.root, *options)
    assert "It is safe to wipe" not in said.out + said.err


DETAILS = (
    b"imgName,favorite,hidden,deleted,originalCreationDate\na.jpg,no,yes,no,\nb.jpg,no,no,no,\n"
)
HIDING = {
    "takeout": ("a.jpg.json", {"a.jpg": picture(), "a.jpg.json": takeout("", inLockedFolder=True)}),
    "picasa": (".picasa.ini", {"a.jpg": picture(), ".picasa.ini": b"[a.jpg]\nhidden=yes\n"}),
    "icloud": (
        "Photos/Photo Details.csv",
        {
            "Photos/a.jpg": picture(),
            "Photos/b.jpg": picture(1),
            "Photos/Photo Details.csv": DETAILS,
        },
    ),
}


@pytest.mark.parametrize("program", HIDING)
def test_a_hidden_picture_stays_out_while_its_note_is_only_in_the_cloud(world, cloud, program):
    note, files = HIDING[program]
    old = source(world, files)
    cloud.take(dated(old / note, 2001))
    said = world.cli("import", old, "--to", world.root, "--yes")
    assert picture() not in visible(world.root).values(), said


@only_windows
@pytest.mark.parametrize("program", HIDING)
def test_a_hidden_picture_stays_out_while_its_note_is_open_elsewhere(world, program):
    note, files = HIDING[program]
    old = source(world, files)
    with locked_by_another_program(old / note):
        said = world.cli("import", old, "--to", world.root, "--yes")
    assert picture() not in visible(world.root).values(), said


def test_a_pattern_matches_a_name_as_a_mac_spells_it(world):
    name = unicodedata.normalize("NFD", "Privé")
    old = source(world, {f"{name}/a.jpg": picture(), "Rome/b.jpg": picture(1)})
    said = world.cli("import", old, "--to", world.root, "--exclude", "Privé", "--yes")
    assert picture() not in visible(world.root).values(), said


def test_a_library_file_does_not_move_for_being_downloaded(world, cloud):
    world.put("Photos/a.jpg", picture())
    path = dated(world.put("Photos/b.jpg", picture()), 2001)
    cloud.take(path), scan(world), cloud.give_back(path), scan(world)
    assert path.exists()


@only_windows
@pytest.mark.parametrize("name", ["Con.jpg", "Tom Jr./b.jpg"])
def test_a_backup_is_not_called_whole_without_a_name_that_windows_misreads(world, name):
    """A Mac, Linux or a NAS has put it on the drive."""
    world.put("a.jpg", picture()), put(world.base / "backup/a.jpg", picture())
    path = "\\\\?\\" + str(world.root) + "\\" + name.replace("/", "\\")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(picture(1))
    assert name.split("/")[0] in os.listdir(world.root)
    scan(world)
    said = world.cli("check", "--backup", world.base / "backup", code=None)
    assert name.split("/")[0] in said.out + said.err, said


@only_windows
def test_a_copy_stays_while_picasas_caption_is_open_elsewhere(world):
    world.put("Photos/IMG_1.jpg", picture())
    scan(world)
    copy = world.put("Downloads/IMG_7.jpg", picture())
    ini = world.put("Downloads/.picasa.ini", b"[IMG_7.jpg]\ncaption=Oma at ninety\n")
    with locked_by_another_program(ini):
        scan(world)
    assert copy.exists()


def taken_elsewhere(world, pool, change):
    laptop = World(world.base / "laptop", pool)
    laptop.root.rmdir()
    shutil.move(world.root, laptop.root)
    change(laptop.root)
    return laptop


@not_on_windows("Wine opens a name in either form")
def test_a_quarantine_of_a_mac_is_restored_where_names_are_composed(world, pool):
    """macOS lists the names of an exFAT drive decomposed, and stores them composed."""
    world.put("Photos/a.jpg", picture())
    scan(world)
    world.put(unicodedata.normalize("NFD", "Downloads/Zürich/a.jpg"), picture())
    world.put("Downloads/b.jpg", picture(1))
    scan(world)
    assert world.held()

    def compose(top):
        for path in sorted(top.rglob("*"), reverse=True):
            path.rename(path.with_name(unicodedata.normalize("NFC", path.name)))

    laptop = taken_elsewhere(world, pool, compose)
    scan(laptop)
    said = laptop.cli("restore", "--all", code=None)
    assert not laptop.events("missing") and "Downloads/Zürich/a.jpg" in visible(laptop.root), said


def test_an_apple_double_among_the_records_is_no_damaged_record(world, pool):
    world.put("Photos/a.jpg", picture())
    scan(world)
    world.put("Downloads/a.jpg", picture())
    scan(world)

    def litter(top):
        for path in list((top / QUARANTINE).rglob("*")):
            put(path.with_name("._" + path.name), BARE)

    laptop = taken_elsewhere(world, pool, litter)
    ran = scan(laptop)
    said = laptop.cli("check", code=None)
    assert "damaged" not in ran.out + ran.err + said.out, said


def test_no_service_is_installed_without_the_settings_of_the_environment(world, monkeypatch):
    monkeypatch.setattr(
        native, "service", partial(service_files.for_launchd, str(world.base / "h"), 501)
    )
    monkeypatch.setattr(subprocess, "run", lambda c, **_: subprocess.CompletedProcess(c, 0, "", ""))
    monkeypatch.setenv("DEDUPD_PROTECT", '["Wedding"]')
    said = world.cli("service", "install", world.root, code=2)
    assert "DEDUPD_PROTECT" in said.err and not (world.base / "h").exists()


def test_a_copy_is_not_purged_while_picasas_caption_is_only_in_the_cloud(world, cloud):
    world.put("Photos/IMG_1.jpg", picture())
    scan(world)
    copy = world.put("Downloads/IMG_7.jpg", picture())
    ini = world.put("Downloads/.picasa.ini", b"[IMG_7.jpg]\ncaption=Oma at ninety\n")
    cloud.take(dated(ini, 2001))
    scan(world)
    purge(world)
    assert copy.exists() or world.held()


@only_windows
def test_the_folder_for_the_rest_is_in_no_source_in_any_spelling(world):
    """On Linux, a bind mount of the source does the same."""
    old = source(world, {"a.jpg": picture(), "will.docx": b"my will"})
    options = "--to", world.root, "--rest", old / "Documents", "--yes"
    for _ in range(2):  # the first run says that `import --rest` would settle what is left
        done = subprocess.run(
            world.command("import", f"\\\\?\\{old}", *options),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert b"It is safe to wipe" not in done.stdout + done.stderr


def test_protect_matches_a_name_as_a_mac_spells_it(world):
    world.configure(protect=["Café"])
    world.put("Photos/a.jpg", picture())
    scan(world)
    names = "Downloads/Café/a.jpg", unicodedata.normalize("NFD", "Downloads/new/Café/a.jpg")
    typed, of_a_mac = (world.put(name, picture()) for name in names)
    scan(world)
    assert typed.exists()
    assert of_a_mac.exists()


def test_a_merged_sidecar_that_is_only_in_the_cloud_is_not_to_be_put_aside(world, cloud):
    world.put("Photos/a.jpg", picture())
    world.put("Downloads/a.jpg", picture(0, "Oma"))
    world.put("Photos/b.jpg", picture(1))
    scan(world)
    world.cli("clean", "--merge", "--prefer", world.root / "Photos", "--yes")
    purge(world)
    cloud.take(dated(world.root / "Photos/a.jpg.xmp", 2001))
    scan(world)
    assert ".unreadable" not in world.cli("check", code=None).out


def test_a_backup_of_an_icloud_stub_is_no_backup_of_its_picture(world):
    """macOS up to 13 leaves this file for one that is only in iCloud Drive, and rsync copies it."""
    said = {"NSURLNameKey": "b.jpg", "NSURLFileSizeKey": 3_000_000}
    world.put("a.jpg", picture())
    world.put(".b.jpg.icloud", plistlib.dumps(said, fmt=plistlib.FMT_BINARY))
    backup = shutil.copytree(world.root, world.base / "backup")
    scan(world)
    said = world.cli("check", "--backup", backup, code=None)
    assert "b.jpg" in said.out + said.err
