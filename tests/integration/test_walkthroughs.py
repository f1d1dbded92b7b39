"""The commands of docs/importing.md and docs/cleaning.md, as they are written there."""

import re
import shlex
from glob import glob
from os.path import expanduser
from pathlib import Path

import pytest
from archives import tarred, zipped
from pictures import put
from systems import set_home
from tagged import CLIP, picture, takeout
from world import visible

from dedupd.daemon.cli.main import main
from dedupd.daemon.workers.pool import Pool
from dedupd.index.limits import Limits

DOCS = Path(__file__).parents[2] / "docs"
PAGES = (DOCS / "importing.md").read_text("utf-8") + (DOCS / "cleaning.md").read_text("utf-8")
DRIVE, CARD, TAKEOUT, BACKUPS = re.findall(r"```sh\n(.*?)```", PAGES, re.S)
TAKEN = "2014:05:04 10:11:12"
LIBRARY = {"Rome/a.jpg": picture(0), "Rome/b.jpg": picture(1, small=True)}


@pytest.fixture
def follow(tmp_path, monkeypatch, jobs_here):
    set_home(monkeypatch, tmp_path)
    monkeypatch.setattr("dedupd.daemon.cli.console.can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    # Indexing needs real workers, and takes over the signals.
    monkeypatch.setattr("dedupd.daemon.service.pool_for", lambda _: Pool(1, Limits(), 120))
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def follow(commands, folder, files):
        """Gives the library afterwards, and the exit status of each `missing`."""
        for top, each in (("Pictures", LIBRARY), (folder, files)):
            for name, data in each.items():
                put(tmp_path / top / name, data)
        verdicts = []
        for line in commands.replace("/media", tmp_path.as_posix()).splitlines():
            program, *args = shlex.split(line, comments=True)
            args = [each for arg in args for each in sorted(glob(expanduser(arg))) or [arg]]
            status = main(args)
            assert program == "dedupd" and (status == 0 or args[0] == "missing"), line
            verdicts += [status] if args[0] == "missing" else []
        return visible(tmp_path / "Pictures"), verdicts

    return follow


OLD = {"2016/a.jpg": picture(0, "beach"), "2016/b.jpg": picture(1), "2016/c.jpg": picture(2)}


def test_an_old_drive_is_taken_in(follow, capsys):
    library, _ = follow(DRIVE, "old-pc", OLD | {"Will.docx": b"will"})
    assert b"beach" in library.pop("Rome/a.jpg.xmp") and "safe to wipe" in capsys.readouterr().out
    assert library == LIBRARY | {"Rome/b.jpg": picture(1), "2016/c.jpg": picture(2)}


def test_copies_in_the_library_are_cleared(follow):
    library, _ = follow(BACKUPS, "Pictures/Backup", OLD)
    assert b"beach" in library.pop("Rome/a.jpg.xmp")
    assert library == LIBRARY | {"Rome/b.jpg": picture(1), "Backup/2016/c.jpg": picture(2)}


def test_a_card_is_emptied(follow):
    new = {"c.jpg": picture(2, taken=TAKEN), "c.mov": CLIP}
    library, verdicts = follow(CARD, "card", new | {"a.jpg": picture(0)})
    assert library == LIBRARY | {f"2014/2014-05-04/{name}": data for name, data in new.items()}
    assert verdicts == [0]


def test_a_takeout_is_taken_in(follow, capsys):
    files = {"a.jpg": picture(0), "a.jpg.json": takeout("the forum"), "c.jpg": picture(2)}
    files["c.jpg.json"] = takeout("new", title="c.jpg", photoTakenTime={"timestamp": "1300000000"})
    pictures = {name: files.pop(name) for name in ("a.jpg", "c.jpg")}
    files["Takeout/archive_browser.html"] = b"<html>"
    parts = {"takeout-001.zip": zipped(files), "takeout-002.tgz": tarred(pictures)}
    library, _ = follow(TAKEOUT, "Downloads", parts)
    assert b"the forum" in library["Rome/a.jpg.xmp"] and b"new" in library["2011/03/c.jpg.xmp"]
    assert "2011/03/c.jpg" in library and "safe to wipe" in capsys.readouterr().out
