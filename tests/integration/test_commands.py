import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from pictures import decode, encode, jpeg, put
from systems import has_mode, own, with_any_name
from world import QUARANTINE, visible, wait_until


def poorer(quality, seed=0):
    return encode(decode(jpeg(seed)), quality=quality)


def test_query_lists_matches_best_first_and_never_the_file_itself(world):
    edited = decode(jpeg(0)).copy()
    edited.paste((255, 0, 0), (400, 300, 420, 320))
    files = {
        "similar.jpg": encode(edited, quality=95),
        "copy.jpg": jpeg(0),
        "pixel.png": encode(decode(poorer(70)), "PNG"),
        "exact.jpg": poorer(70),
        "self.jpg": poorer(70),
        "unrelated.jpg": jpeg(1),
    }
    world.survivors(files, {})
    asked = [world.root / "library" / name for name in ("self.jpg", "unrelated.jpg")] * 2
    first, second, *rest = world.json("query", *asked)
    named = [(os.path.basename(m["path"]).partition(".")[0], m["kind"]) for m in first["matches"]]
    assert named == [(kind, kind) for kind in ("exact", "pixel", "copy", "similar")]
    assert "bottom right" in first["matches"][3]["reason"]
    assert (second["matches"], rest) == ([], [first, second])
    assert len(world.json("query", asked[0], "--limit", 2)[0]["matches"]) == 2
    assert "no match" in world.cli("query", asked[1], code=1).out


def test_query_names_the_turn(world):
    world.survivors({"a.jpg": jpeg(0)}, {})
    turned = put(world.base / "t.jpg", encode(decode(jpeg(0)).rotate(-90, expand=True), quality=80))
    [match] = world.json("query", turned)[0]["matches"]
    assert (match["orientation"], match["moves"]) == ("turned 90° clockwise", True)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["query", "absent.jpg"], "cannot read absent.jpg: "),
        (["query", os.path.dirname(__file__)], "not a regular file"),
        (["query", __file__], "not a picture"),
        (["query", "--limit", "0", "a"], "above 0"),
        (["run", "--once", "/no/such/folder"], own("/no/such/folder does not exist")),
        (["run", "--once", __file__], "is not a folder"),
        (["restore"], "--all"),
        (["restore", "nothing.jpg"], "the quarantine has no"),
        (["restore", ""], "the quarantine has no"),
        (["purge", "--yes"], "--older-than"),
        (["purge", "--older-than", "soon"], "30d"),
        (["forget", "/no/such/folder"], "not an indexed folder"),
        (["keep", "absent.jpg"], "not in the index"),
        (["frobnicate"], "invalid choice"),
        (["status", "--state-dir", "/no/such/state"], "no index"),
    ],
)
def test_a_mistake_gives_one_line_and_exit_2(world, args, words):
    world.once()
    [line] = world.cli(*args, code=2).err.splitlines()
    assert words in line


def test_the_first_scan_moves_nothing_and_clean_moves_only_with_yes(world):
    files = {"a (1).jpg": jpeg(0), "a.jpg": jpeg(0), "small.jpg": poorer(60), "other.jpg": jpeg(1)}
    for name, data in files.items():
        os.utime(world.put(name, data), (1e9, 1e9))
    assert "dedupd clean" in world.cli("run", "--once", world.root).out
    [group] = world.json("groups")
    assert group["keeper"] == str(world.root / "a.jpg")
    assert [file["moves"] for file in group["files"]] == [True, True]
    assert "small.jpg" in world.cli("clean").out
    assert visible(world.root) == files
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {"a.jpg", "other.jpg"}


def test_clean_never_chains(world):
    twice = encode(decode(poorer(80)), quality=60)
    world.survivors({"a.jpg": twice, "b.jpg": twice, "c.jpg": poorer(80), "d.jpg": jpeg(0)}, {})
    world.cli("clean", "--yes")
    assert "library/d.jpg" in visible(world.root)
    assert len(world.held()) >= 2
    assert all(os.path.exists(event["keeper"]) for event in world.events("quarantined"))


def test_keep_is_remembered_until_undone(world):
    world.survivors({"a.jpg": jpeg(0), "b.jpg": jpeg(0)}, {})
    both = list((world.root / "library").iterdir())
    world.cli("keep", *both)
    world.once()
    assert not world.json("groups")
    world.cli("keep", "--undo", *both)
    assert len(world.json("groups")) == 1


def test_restore_keeps_times_and_modes_and_remakes_the_folder(world):
    world.survivors({"a.jpg": jpeg(0)}, {})
    copy = world.put("private/b.jpg", jpeg(0))
    os.utime(copy, (1e9, 1e9))
    copy.chmod(0o640)
    copy.parent.chmod(0o750)
    world.once()
    copy.parent.rmdir()
    assert has_mode(world.root / QUARANTINE, 0o700)
    world.cli("restore", world.held()[0].id.upper())
    found = copy.stat()
    assert found.st_mtime == 1e9 and has_mode(copy, 0o640)
    assert has_mode(copy.parent, 0o750)


def test_restore_never_overwrites(world, held):
    _, copy = held
    put(copy, jpeg(1))
    world.cli("restore", copy.parent)
    world.once()
    assert visible(copy.parent) == {"a.jpg": jpeg(1), "a (restored).jpg": jpeg(0)}


def test_restore_does_not_follow_a_link_that_replaced_the_folder(world, held):
    _, copy = held
    (world.base / "outside").mkdir()
    copy.parent.rmdir()
    copy.parent.symlink_to(world.base / "outside")
    assert "link" in world.cli("restore", "--all", code=2).err
    assert not os.listdir(world.base / "outside")
    assert not world.findings()


@with_any_name
def test_any_name_goes_comes_back_and_stays_text(world):
    names = ["a\nb.jpg", os.fsdecode(b"caf\xe9.jpg"), "\x1b[2J.jpg", "写真.JPG", "x" * 251 + ".jpg"]
    assert not world.survivors({"a.jpg": jpeg(0)}, dict.fromkeys(names, jpeg(0)))
    assert {os.path.basename(e["path"]) for e in world.events("quarantined")} == set(names)
    shown = world.cli("log").out + world.cli("quarantine").out
    assert all(line.isprintable() for line in shown.split("\n"))
    assert "caf\\xe9.jpg" in shown
    world.put(f"inbox/{names[-1]}", jpeg(1))
    world.cli("restore", "--all")
    assert list(visible(world.root / "inbox").values()).count(jpeg(0)) == len(names)


def test_purge_deletes_only_old_files_and_only_with_yes(world, held):
    [record] = world.held()
    world.cli("purge", "--older-than", "30d", "--yes")
    assert "would purge" in world.cli("purge", "--older-than", "0d").out
    assert os.path.exists(record.lead.held)
    world.cli("purge", "--older-than", "0 Days", "--yes")
    assert os.listdir(world.root / QUARANTINE) == ["records"]
    assert [event["id"] for event in world.events("purged")] == [record.id]
    assert not world.findings()


@pytest.mark.parametrize("lose", [os.unlink, lambda path: put(path, jpeg(1))])
def test_purge_spares_a_file_whose_keeper_was_lost_since_the_last_scan(world, held, lose):
    lose(held[0])
    assert "not purged" in world.cli("purge", "--older-than", "0", "--yes").err
    assert held[1].exists() or os.path.exists(world.held()[0].lead.held)


def test_retention_purges_what_has_been_held_long_enough(world, held):
    assert not world.survivors({}, {"b.jpg": jpeg(0)})
    old, young = world.held()
    with world.open_state() as state:
        state.mover.relink(replace(old, time=old.time - 40 * 86400))
    world.once()
    assert len(world.held()) == 2
    world.configure(retention_days=30)
    world.once()
    assert world.held() == [young]


def test_the_quarantine_can_be_restored_with_the_state_folder_gone(world, held):
    shutil.rmtree(world.state)
    world.once()
    assert not held[1].exists()
    assert not world.findings()
    world.cli("restore", "--all")
    assert held[1].read_bytes() == jpeg(0)


def test_forget_drops_a_root_and_returns_what_it_kept(world):
    drive = put(world.base / "drive/a.jpg", jpeg(0)).parent
    world.once(world.root, drive)
    copy = world.put("b.jpg", jpeg(0))
    world.once(world.root, drive)
    shutil.rmtree(drive)
    world.cli("forget", drive)
    [status] = world.json("status")
    assert copy.exists()
    assert (status["files"], [root["path"] for root in status["roots"]]) == (1, [str(world.root)])


def damage_index(world, change):
    data = world.state / "index/data.mdb"
    data.write_bytes(change(data.read_bytes()))


def garble_a_picture(world):
    with world.open_state() as state:
        state.catalog.pictures.put(b"\0\0\0\1", b"junk")
    assert "check --repair" in world.cli("query", world.root / "library/a.jpg", code=2).err


DAMAGE = {
    "index cut short": lambda w, _: damage_index(w, lambda data: data[:12288]),
    "index overwritten": lambda w, _: damage_index(w, lambda data: b"x" * len(data)),
    "index pages zeroed": lambda w, _: damage_index(w, lambda d: d[:8192].ljust(len(d), b"\0")),
    "index deleted": lambda w, _: shutil.rmtree(w.state / "index"),
    "index record garbled": lambda w, _: garble_a_picture(w),
    "record deleted": lambda _, record: os.unlink(record.record_path),
    "record garbled": lambda w, record: put(w.root / record.record_path, b"{"),
    "log garbled": lambda w, _: put(w.state / "events.jsonl", b"\0\0\0\n"),
    "log doubled": lambda w, _: put(log := w.state / "events.jsonl", log.read_bytes() * 2),
    "journal garbled": lambda w, _: put(w.state / "journal/0.json", b"["),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_check_names_damage_and_repair_mends_it_keeping_the_quarantine(world, held, name):
    [record] = world.held()
    assert "no problems" in world.cli("check").out
    DAMAGE[name](world, record)
    assert {finding["remedy"] for finding in world.json("check", code=1)} == {
        "dedupd check --repair"
    }
    world.cli("check", "--repair")
    world.cli("check")
    assert world.held() == [record]
    assert world.json("status")[0]["files"] == 1


def test_repair_puts_back_a_held_file_that_has_no_record_anywhere(world, held):
    put(world.root / world.held()[0].record_path, b"")
    shutil.rmtree(world.state / "index")
    world.cli("check", "--repair")
    assert held[1].read_bytes() == jpeg(0)


def test_the_remedy_that_check_prints_for_a_lost_keeper_works(world, held):
    held[0].unlink()
    [finding] = world.json("check", code=1)
    world.cli(*finding["remedy"].split()[1:])
    world.cli("check")
    assert held[1].exists()


def test_log_filters_and_follows(world, held):
    assert [event["event"] for event in world.json("log", "-n", 1)] == ["quarantined"]
    assert len(world.json("log", "--event", "Scanned")) == 1
    seen = world.base / "followed"
    with seen.open("wb") as out:
        follower = subprocess.Popen(world.command("log", "--follow", "--json"), stdout=out)
    try:
        wait_until(lambda: b"quarantined" in seen.read_bytes())
        world.cli("restore", "--all")
        wait_until(lambda: b"restored" in seen.read_bytes())
    finally:
        follower.kill()
        follower.wait()
    names = [json.loads(line)["event"] for line in seen.read_text("utf-8").splitlines()]
    assert names == ["scanned", "quarantined", "restored"]
