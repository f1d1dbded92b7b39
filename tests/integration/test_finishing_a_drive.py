"""`system`, `--rest`, `--ignore` and `--exclude` take a real drive to a verdict."""

import os

import pytest
from archives import zipped
from commands import drive, lacks
from faults import Crash
from headers import still, tiff
from pictures import put
from tagged import picture, sidecar, takeout
from world import visible

from dedupd.daemon.quarantine.additions import Additions

pytestmark = pytest.mark.usefixtures("jobs_here")
SIGNS = {
    "Windows": ["Windows/System32/a.dll"],
    "Mac": ["System/Library/a.kext"],
    "Linux": ["etc/passwd", "usr/bin/ls"],
    "none": [],
}


def take(world, *args, code=0):
    said = world.cli("import", *args, "--to", world.root, "--yes", code=code)
    return said.out + said.err


@pytest.mark.parametrize(
    ("system", "name", "why"),
    [
        ("Windows", "WINDOWS.old/Users/Ann/a.jpg", "new"),
        ("Windows", "Program Files (x86)/HP/a.jpg", "system"),
        ("Windows", "Program Files/Outlook Express/mail.dbx", "other"),
        ("Windows", "Windows/Desktop/a.jpg", "new"),
        ("Windows", "Users/Public/Pictures/Sample Pictures/Koala.jpg", "system"),
        ("Windows", "Users/Ann/AppData/Local/Temp/a.jpg", "system"),
        ("Windows", "Users/Ann/AppData/Local/Temp/Will.docx", "other"),
        ("Windows", "Users/Ann/AppData/Roaming/Viber/Cache/a.jpg", "new"),
        ("Windows", "Users/Ann/AppData/Roaming/Game/saves/a.jpg", "new"),
        (
            "Windows",
            "Documents and Settings/A/Local Settings/Temporary Internet Files/a.jpg",
            "system",
        ),
        ("none", "Windows/a.jpg", "new"),
        ("none", "Program Files/a.jpg", "new"),
        ("none", "Cache/a.jpg", "new"),
        ("Mac", "Library/Desktop Pictures/a.jpg", "system"),
        ("Mac", "Users/ann/Library/Caches/Safari/a.jpg", "system"),
        ("Mac", "Users/ann/Library/Messages/Attachments/a.jpg", "new"),
        ("none", "Old/Chess.app/Contents/Resources/a.jpg", "system"),
        ("Linux", "usr/share/backgrounds/a.jpg", "system"),
        ("Linux", "var/www/a.jpg", "new"),
        ("Linux", "home/ann/.cache/mozilla/a.jpg", "system"),
        ("none", "Android/data/com.shop/cache/a.jpg", "system"),
        ("none", "WhatsApp/Media/WhatsApp Stickers/a.jpg", "system"),
        ("none", "Android/media/com.whatsapp/WhatsApp/Media/WhatsApp Images/a.jpg", "new"),
    ],
)
def test_whose_a_file_is(world, system, name, why):
    files = dict.fromkeys(SIGNS[system], b"x") | {name: picture() if ".jpg" in name else b"x"}
    assert lacks(world, drive(world, {}, files))[name] == why


def test_a_cameras_picture_is_no_programs_and_the_rest_come_if_asked(world):
    shot = still(tiff({"Make": "Kodak"}, DateTimeOriginal="2004:05:06 10:00:00"))
    card = drive(world, {}, {"Windows/System32/a.jpg": shot, "Windows/Web/b.jpg": picture()})
    assert "Ignored, and lost with it: 1 of a system" in take(world, card, "--ignore", "system")
    assert list(visible(world.root).values()) == [shot]
    take(world, card, "--include", "system")
    assert picture() in visible(world.root).values()


def test_the_rest_has_every_other_file_with_its_date_and_tags(world):
    files = {"a.jpg": picture(), "x/a.docx": b"will", "y/a.docx": b"will", "empty.jpg": b""}
    files |= {"tools.zip": zipped({"b.jpg": picture(1), "setup.exe": b"MZ"}), "cut.zip": b"PK\3\4"}
    card, rest = drive(world, {}, files), world.base / "rest"
    os.setxattr(card / "x/a.docx", "user.xdg.tags", b"red")
    take(world, card, "--rest", rest)
    assert visible(rest / "card") == {name: data for name, data in files.items() if name != "a.jpg"}
    assert os.getxattr(rest / "card/x/a.docx", "user.xdg.tags") == b"red"
    assert (rest / "card/x/a.docx").stat().st_mtime == (card / "x/a.docx").stat().st_mtime
    assert "nothing to copy" in take(world, card, "--rest", rest)
    (rest / "card/x").rename(rest / "sorted")
    world.cli("missing", card, "--rest", rest, code=0)
    (rest / "sorted").rename(rest / "card/x")
    world.cli("undo", "--yes")
    assert not (visible(world.root) or rest.exists() or world.findings())


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_source_is_not_in_the_rest(world, link):
    card = drive(world, {}, {"a.docx": b"will"})
    link(card / "a.docx", put(world.base / "rest/card/other", b"").with_name("a.docx"))
    world.cli("missing", card, "--rest", world.base / "rest", code=1)
    take(world, card, "--rest", world.base / "rest")
    assert (world.base / "rest/card/a (2).docx").read_bytes() == b"will"


def test_undo_leaves_what_is_in_the_rest_once_its_source_is_wiped(world):
    take(world, card := drive(world, {}, {"a.docx": b"will"}), "--rest", world.base / "rest")
    (card / "a.docx").unlink()
    world.cli("undo", "--yes", code=None)
    assert visible(world.base / "rest") == {"card/a.docx": b"will"}


def test_the_same_command_finishes_the_rest_after_a_crash(world, monkeypatch):
    def power_cut(*_):
        raise Crash

    card, rest = drive(world, {}, {"a.docx": b"will"}), world.base / "rest"
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Additions, "publish", power_cut)
        take(world, card, "--rest", rest)
    take(world, card, "--rest", rest)
    assert [path.name for path in rest.rglob("*") if path.is_file()] == ["a.docx"]


@pytest.mark.parametrize("name", ["card/saved", ".", "tmp", ".Trash/saved", "no/such"])
def test_the_rest_must_last_and_be_apart_from_the_source(world, name):
    (world.base / ".Trash").mkdir()
    card = drive(world, {}, {"a.docx": b"will"})
    assert "after --rest" in take(world, card, "--rest", world.base / name, code=2)


def test_what_is_excluded_takes_its_own_sidecar_along_and_nothing_else(world):
    files = {"a.png": picture(format="PNG"), "a.png.xmp": sidecar("x"), "b.jpg": picture(1)}
    files |= {"b.jpg.xmp": sidecar("y"), "b.txt": b"words", "Memes/c.zip": b"PK"}
    said = take(
        world,
        drive(world, {}, files),
        *("--exclude", "*.PNG", "--exclude", "*.txt"),
        "--exclude",
        "memes",
    )
    assert set(visible(world.root)) == {"b.jpg", "b.jpg.xmp"} and "4 left out by" in said


def test_ignoring_one_kind_waives_no_other(world):
    files = {"a.jpg": picture(), "a.jpg.json": takeout("", trashed=True), "a.docx": b"will"}
    card = drive(world, {}, files)
    assert [r["why"] for r in world.json("missing", card, "--ignore", "Deleted", code=1)] == [
        "other"
    ]
    world.cli("missing", card, "--ignore", "deleted,other", code=0)
    assert "is not one of" in world.cli("missing", card, "--ignore", "new", code=2).err


def test_each_source_has_its_line_and_the_last_says_if_any_is_not_safe(world):
    drive(world, {"a.jpg": picture()}, {})
    stick = put(world.base / "stick/a.docx", b"will").parent
    cards = [put(world.base / f"card{n}/a.jpg", picture(small=bool(n))).parent for n in (0, 1)]
    lines = take(world, stick, *cards, code=1).splitlines()[-3:]
    assert lines[0].startswith(f"It is safe to wipe {cards[0]}") and "1 identical" in lines[0]
    assert "1 with a copy that is as good" in lines[1] and lines[2].startswith(
        f"Do not wipe {stick}"
    )


def test_the_plan_fits_on_one_screen(world):
    files = {f"Users/Ann/Pictures/{2000 + n}/{n % 12}/a.jpg": picture(n) for n in range(30)}
    files |= {f"Windows/System32/{n}.dll": b"MZ" for n in range(30)}
    files |= {f"Users/Ann/AppData/{n}.dat": b"x" for n in range(30)} | {"Users/Ann/Will.docx": b"x"}
    said = world.cli("import", drive(world, {}, files), "--to", world.root, code=1).out
    assert len(said.splitlines()) < 20
    assert all(
        words in said for words in ("Will.docx", "--rest DIR", "--ignore system", "from Users")
    )


def test_the_settings_give_the_folder_and_the_layout(world):
    world.configure(import__to=world.root, import__layout="%Y")
    card = drive(world, {}, {"x/a.jpg": picture()})
    world.cli("import", card, "--yes")
    put(card / "y/b.jpg", picture(1))
    world.cli("import", card, "--layout", "", "--yes")
    assert set(visible(world.root)) == {"2005/a.jpg", "y/b.jpg"}
