"""An import, its verdict and its undo rest on what the disk shows at that moment."""

import os
import shutil

import pytest
from archives import tarred, zipped
from commands import drive, lacks, merged
from harm import rewrite, whole
from pictures import encode, photo, put
from systems import own
from tagged import HISTORY, picture, sidecar, takeout
from world import visible

from dedupd.daemon.cli import console
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.planners.drives import checking, filing
from dedupd.daemon.policy.objections import RefusedError

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOD = whole("jpg")
SAFE = "It is safe to wipe"


def take(world, *sources, **more):
    return world.cli("import", *sources, "--to", world.root, "--merge", "--yes", **more)


@pytest.fixture
def terminal(monkeypatch):
    """Gives a list to fill with answers. Each is called with the question."""
    answers = []
    monkeypatch.setattr(console, "can_ask", lambda: True)
    monkeypatch.setattr(console, "asked", lambda question: answers.pop(0)(question))
    yield answers
    assert not answers


@pytest.mark.parametrize("is_indexed", [False, True])
def test_of_a_cut_copy_and_a_good_one_the_good_one_is_imported(world, is_indexed):
    card = drive(world, {}, files := {"2014/a.jpg": GOOD[:30_000], "Backup/a.jpg": GOOD})
    if is_indexed:
        world.once(world.root, card)
    take(world, card, code=0)
    assert (list(visible(world.root).values()), visible(card)) == ([GOOD], files)


@pytest.mark.parametrize("folder", ["elsewhere", "pictures/incoming"])
def test_the_gate_lets_an_import_write_only_in_the_library(world, folder):
    world.once(world.root, put(world.base / "elsewhere/a.jpg", GOOD).parent)
    step = Add(str(world.base / folder / "b.jpg"), 1, data=b"x")
    bounds = {"library": (str(world.root),), "sources": (str(world.root / "incoming"),)}
    with world.open_state() as state, pytest.raises(RefusedError, match="writes nowhere else"):
        world.pool.run(state.gate.run(Plan((step,), command="import", **bounds)))


def test_a_keeper_that_goes_while_import_asks_is_missed(world, terminal):
    card = drive(world, {"a.jpg": picture(0)}, {"a.jpg": picture(0), "b.jpg": picture(1)})
    terminal.append(lambda _: (world.root / "a.jpg").unlink() or True)
    assert "Do not wipe" in world.cli("import", card, "--to", world.root, code=1).out


@pytest.mark.parametrize("going", ["a.jpg", "a.jpg.xmp"])
def test_a_keeper_that_goes_while_the_rest_is_checked_is_missed(world, monkeypatch, going):
    library = {"a.jpg": picture(0), "a.jpg.xmp": sidecar("lake"), "b.jpg": picture(1)}
    card = drive(world, library, {"a.jpg": picture(0, "lake"), "b.jpg": picture(1)})
    judge = checking.SourceCheck.picture

    def and_delete(self, path, related):
        if path.endswith("b.jpg"):
            (world.root / going).unlink()
        return judge(self, path, related)

    monkeypatch.setattr(checking.SourceCheck, "picture", and_delete)
    assert set(lacks(world, card)) == {"a.jpg"}


def test_an_import_that_nobody_agreed_to_exits_with_1(world):
    world.cli("import", drive(world, {}, {"a.jpg": picture()}), "--to", world.root, code=1)


def test_picasas_word_on_a_raw_file_beside_a_jpeg_is_not_taken_for_carried_over(world):
    pair, notes = {"a.jpg": picture(), "a.dng": whole("dng")}, b"[a.dng]\ncaption=Oma\n"
    card = drive(world, pair, pair | {".picasa.ini": notes})
    assert lacks(world, card) == {".picasa.ini": "other"}
    world.put(".picasa.ini", notes)
    world.cli("missing", card)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_undo_reads_the_archive_again(world, pack):
    archive = put(world.base / "a.archive", whole_archive := pack({"a.jpg": picture()}))
    take(world, archive)
    rewrite(archive, bytes(len(whole_archive)))
    assert "only copy" in world.cli("undo", "--yes").err
    assert visible(world.root) == {"a.jpg": picture()}
    archive.write_bytes(whole_archive)
    world.cli("undo", "--yes")
    assert visible(world.root) == {}


@pytest.mark.parametrize("library", [{}, {"a.jpg": picture()}], ids=["new", "known"])
def test_undo_keeps_a_caption_whose_list_is_gone(world, library):
    card = drive(world, library, {"a.jpg": picture(), ".picasa.ini": b"[a.jpg]\ncaption=Oma\n"})
    take(world, card)
    (card / ".picasa.ini").unlink()
    world.cli("undo", "--yes")
    assert b"Oma" in visible(world.root)["a.jpg.xmp"]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("words", [(), ("beach",)])
def test_junk_at_its_end_does_not_make_a_file_the_better_one(world, format, words):
    clean, junk = picture(format=format), picture(0, *words, format=format) + GOOD[9000:12_000]
    take(world, drive(world, {"a.pic": clean}, {"f1.pic": junk}))
    assert visible(world.root) == {"a.pic": clean, "f1.pic": junk}


@pytest.mark.parametrize("options", [(), ("--merge",)])
def test_nor_does_it_between_folders_of_one_rank(world, options):
    files = {"Paris/a.jpg": picture(), "Rome 2014/a.jpg": picture() + GOOD[9000:12_000]}
    drive(world, files, {})
    world.cli("clean", *options, "--yes")
    assert visible(world.root) == files


def test_a_merge_that_got_as_far_as_the_json_is_finished(world):
    files = {"a.jpg": picture(), "a.jpg.json": takeout("Oma", title="a.jpg")}
    card = drive(world, files | {"a.jpg.xmp": sidecar("lake")}, files)
    take(world, card)
    after = visible(world.root)
    assert b"Oma" in after["a.jpg.xmp"] and b"lake" in after["a.jpg.xmp"]
    assert "nothing to copy" in take(world, card).out


@pytest.mark.parametrize("names", [("A.JPG", "a.jpg"), ("K\u00e4se.jpg", "Ka\u0308se.jpg")])
@pytest.mark.parametrize("are_known", [False, True])
def test_names_that_differ_only_in_spelling_each_get_their_sidecar(world, names, are_known):
    pictures = {name: picture(n) for n, name in enumerate(names)}
    notes = {f"{name}.json": takeout(f"is {n}", title=name) for n, name in enumerate(names)}
    take(world, drive(world, pictures if are_known else {}, pictures | notes), code=0)
    found = visible(world.root)
    assert [b"is %d" % n in found[f"{name}.xmp"] for n, name in enumerate(names)] == [True, True]


def test_names_that_are_too_long_for_the_disk_are_shortened(world):
    files = {"写" * 90 + "/a.jpg": picture(0), "1" * 300 + ".jpg": picture(1)}
    take(world, put(world.base / "a.zip", zipped(files)), code=0)
    assert set(visible(world.root).values()) >= set(files.values())


def test_a_file_that_cannot_be_planned_for_stops_no_other(world, monkeypatch):
    card, add = drive(world, {}, {"a.jpg": picture(0), "b.jpg": picture(1)}), filing.Filing.add

    def failing(self, family, *rest):
        if family[0].path.endswith("a.jpg"):
            raise PermissionError(13, "Permission denied")
        return (yield from add(self, family, *rest))

    monkeypatch.setattr(filing.Filing, "add", failing)
    assert "a.jpg cannot be copied" in take(world, card, code=1).out
    assert set(visible(world.root)) == {"b.jpg"}


@pytest.fixture
def due_back(world):
    """A file in the quarantine whose keeper has gone."""
    merged(world, {"Photos/a.jpg": picture(0), "Backup/a.jpg": picture(0)})
    (world.root / "Photos/a.jpg").unlink()
    world.once(dry_run=True)
    return world.root / "Backup/a.jpg"


@pytest.mark.parametrize("command", ["clean", "import"])
def test_a_file_is_put_back_only_as_a_part_of_what_was_agreed(world, due_back, terminal, command):
    card = put(world.base / "card/b.jpg", picture(1)).parent
    words = (command, "--merge", *((card, "--to", world.root) if command == "import" else ()))
    terminal.append(lambda _: False)
    assert own("would restore Backup/a.jpg") in world.cli(*words).out and not due_back.exists()
    terminal.append(lambda question: question.startswith("Put back 1 file"))
    world.cli(*words)
    assert due_back.exists() and (world.root / "b.jpg").exists() == (command == "import")


def test_repair_asks_on_a_terminal(world, held, terminal):
    os.unlink(world.held()[0].record_path)
    terminal += [lambda _: False, lambda _: True]
    world.cli("check", "--repair", code=1)
    assert world.findings()
    world.cli("check", "--repair")


def rebuilt(world):
    shutil.rmtree(world.state / "index")
    world.once()


def test_marks_outlive_the_index(world):
    names = "Photos/a.jpg", "Backup/kept.jpg", "Backup/back.jpg", "Backup/freed.jpg"
    drive(world, dict.fromkeys(names, picture()), {})
    world.cli("keep", world.root / names[1], world.root / names[3])
    world.cli("clean", "--yes")
    world.cli("restore", world.root / names[2])
    world.cli("keep", "--undo", world.root / names[3])
    rebuilt(world)
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == set(names[:3])


def test_a_mark_on_a_file_that_was_renamed_outlives_it_too(world):
    drive(world, dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], picture()), {})
    world.cli("keep", world.root / "Backup/a.jpg")
    (world.root / "Backup/a.jpg").rename(world.root / "Backup/b.jpg")
    rebuilt(world)
    world.cli("clean", "--yes")
    assert (world.root / "Backup/b.jpg").exists()


def test_merged_facts_outlive_the_index(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    world.cli("purge", "--older-than", "0", "--yes")
    rebuilt(world)
    world.put("Photos/a.jpg.xmp", sidecar("lake"))
    assert "has lost what a merge wrote" in world.cli("check", code=1).out
    world.cli("check", "--repair")
    assert b"beach" in visible(world.root)["Photos/a.jpg.xmp"]


def library_says(world, words):
    return any(words.encode() in data for data in visible(world.root).values())


def take_while(world, monkeypatch, source, happening):
    monkeypatch.setattr(console, "can_ask", lambda: True)
    monkeypatch.setattr(console, "asked", lambda _: bool(happening()))
    return world.cli("import", source, "--to", world.root).out


def test_an_archive_that_arrives_during_an_import_is_not_safe_to_wipe(world, monkeypatch):
    """The next part of a Takeout finishes downloading. A loose picture would be listed."""
    card = drive(world, {}, {"takeout-001.zip": zipped({"a.jpg": picture(0)})})
    second = zipped({"b.jpg": picture(1)})
    said = take_while(world, monkeypatch, card, lambda: put(card / "takeout-002.zip", second))
    assert picture(1) in visible(world.root).values() or SAFE not in said


def test_an_archive_that_is_rewritten_during_an_import_is_not_safe_to_wipe(world, monkeypatch):
    """A nightly backup replaces an archive of which the library had everything."""
    known = {"b.jpg": picture(1)}
    card = drive(world, known, {"a.jpg": picture(0), "phone.zip": zipped(known)})
    grown = zipped(known | {"c.jpg": picture(2)})
    said = take_while(world, monkeypatch, card, lambda: put(card / "phone.zip", grown))
    assert picture(2) in visible(world.root).values() or SAFE not in said


def test_an_album_whose_pictures_are_in_another_part_is_not_carried_over(world):
    """The parts of a Takeout are imported and deleted one at a time."""
    album, year = "Takeout/Google Photos/Oma_s 80th", "Takeout/Google Photos/Photos from 2014"
    first = {f"{album}/metadata.json": b'{"title": "Oma turns 80"}', f"{year}/a.jpg": picture()}
    said = take(world, put(world.base / "takeout-20240101T120000Z-001.zip", zipped(first))).out
    assert library_says(world, "Oma turns 80") or SAFE not in said


def test_a_comment_on_a_folder_of_the_source_is_not_safe_to_wipe(world):
    """The same folder in a tar archive is listed for it."""
    card = drive(world, {}, {"1974/a.jpg": picture()})
    os.setxattr(card / "1974", "user.xdg.comment", b"Oma's last summer at the lake")
    said = take(world, card).out
    assert "user.xdg.comment" in os.listxattr(world.root / "1974") or SAFE not in said


def test_a_caption_in_another_code_page_is_not_written_as_nonsense(world):
    notes = "[a.jpg]\ncaption=Бабушка\n".encode("cp1251")
    said = take(world, drive(world, {}, {"a.jpg": picture(), "Picasa.ini": notes})).out
    assert not library_says(world, "Áàáóøêà")
    assert library_says(world, "Бабушка") or SAFE not in said


@pytest.mark.parametrize("second", ["a.jpg", "A.JPG"])
def test_a_picture_with_two_sections_in_picasas_notes_loses_neither(world, second):
    notes = f"[a.jpg]\nkeywords=Oma\n[{second}]\nkeywords=Opa\n".encode()
    said = take(world, drive(world, {}, {"a.jpg": picture(), ".picasa.ini": notes})).out
    assert (library_says(world, "Oma") and library_says(world, "Opa")) or SAFE not in said


def test_a_compressed_archive_of_only_zeros_is_unreadable(world):
    """As a failed download or copy leaves it. A zip archive or a picture of zeros is listed."""
    card = drive(world, {}, {"a.jpg": picture(), "takeout-002.tgz": bytes(1 << 20)})
    assert SAFE not in take(world, card).out


def test_an_empty_source_is_never_safe_even_inside_another_source(world):
    card = drive(world, {"a.jpg": picture()}, {"a.jpg": picture()})
    (unmounted := card / "second disk").mkdir()
    world.cli("missing", unmounted, code=1)
    world.cli("missing", card, unmounted, code=1)


def test_a_folders_comment_counts_as_kept_if_the_librarys_folder_has_it_too(world):
    card = drive(world, {"Oma/a.jpg": picture()}, {"1974/a.jpg": picture()})
    for folder in (card / "1974", world.root / "Oma"):
        os.setxattr(folder, "user.xdg.comment", b"At the lake")
    assert not world.json("missing", card)


@pytest.mark.parametrize(("name", "left"), [("user.xdg.origin.url", 0), ("user.xdg.comment", 1)])
def test_an_archives_own_attributes_are_facts_but_for_where_it_came_from(world, name, left):
    card = drive(world, {"a.jpg": picture()}, {"a.zip": zipped({"a.jpg": picture()})})
    os.setxattr(card / "a.zip", name, b"words")
    assert len(world.json("missing", card, code=left)) == left


def test_a_picture_that_arrives_during_the_last_pass_is_not_safe_to_wipe(world, monkeypatch):
    """A phone's sync writes to a folder that the pass has left behind."""
    files = {"2014/a.jpg": picture(0), "2015/b.jpg": picture(1)}
    card, judge = drive(world, files, files), checking.SourceCheck.picture

    def and_arrive(self, path, related):
        if path.endswith("b.jpg"):
            put(card / "2014/c.jpg", picture(2))
        return judge(self, path, related)

    monkeypatch.setattr(checking.SourceCheck, "picture", and_arrive)
    assert SAFE not in world.cli("missing", card, code=None).out


def test_a_caption_typed_in_picasa_during_an_import_is_not_safe_to_wipe(world, monkeypatch):
    notes = b"[a.jpg]\nbackuphash=1\n"
    files = {"a.jpg": picture(0), "b.jpg": picture(1), ".picasa.ini": notes}
    card = drive(world, {"a.jpg": picture(0)}, files)
    typed = notes + b"caption=Oma\n"
    monkeypatch.setattr(console, "can_ask", lambda: True)
    monkeypatch.setattr(console, "asked", lambda _: bool(put(card / ".picasa.ini", typed)))
    said = world.cli("import", card, "--to", world.root, "--merge").out
    assert library_says(world, "Oma") or SAFE not in said


def test_undo_keeps_the_comment_that_the_owner_gave_an_imported_folder(world):
    take(world, drive(world, {}, {"1974/a.jpg": picture()}))
    os.setxattr(folder := world.root / "1974", "user.xdg.comment", b"Oma's last summer")
    world.cli("undo", "--yes")
    assert folder.exists()


@pytest.mark.parametrize(
    ("name", "notes", "fact"),
    [
        (".picasa.ini", b"[Picasa]\nname=Oma turns 80\n", "Oma turns 80"),
        ("metadata.json", b'{"title":"Oma","geoData":{"latitude":48.5,"longitude":11.5}}', "GPS"),
    ],
    ids=["Picasa's title", "Takeout's place"],
)
def test_what_notes_say_of_their_folder_is_not_taken_for_carried_over(world, name, notes, fact):
    said = take(world, drive(world, {}, {"scans/a.jpg": picture(), f"scans/{name}": notes})).out
    assert library_says(world, fact) or SAFE not in said


def test_a_caption_that_fits_pictures_in_two_parts_is_not_given_to_the_first(world):
    """It is the second picture's. Nothing says so, and so it should be listed."""
    notes = takeout("Oma", title="a.jpg")
    parts = {"a.jpg": picture(0)}, {"a.jpg": picture(1)}, {"a.jpg.json": notes}
    card = drive(world, {}, {f"photos-00{n}.zip": zipped(p) for n, p in enumerate(parts, 1)})
    take(world, card)
    found = visible(world.root)
    [first] = [name for name, data in found.items() if data == picture(0)]
    assert b"Oma" not in found.get(f"{first}.xmp", b"")


STALE = {"b.jpg": picture(1), ".picasa.ini": b"[a.jpg]\ncaption=Oma\n"}


def test_a_new_picture_does_not_get_the_caption_of_a_namesake_that_is_gone(world):
    take(world, drive(world, STALE, {"a.jpg": picture(0)}))
    (other := world.base / "second library").mkdir()
    world.cli("import", world.root, "--to", other, "--yes")
    sidecars = {name: data for name, data in visible(other).items() if name.endswith(".xmp")}
    assert [name for name, data in sidecars.items() if b"Oma" in data] == []


def test_a_picture_beside_an_archive_of_its_name_is_imported(world):
    files = {"a.jpg": picture(0), "a.jpg.zip": zipped({"a.jpg": picture(1)})}
    take(world, drive(world, {}, files), code=0)


def test_a_long_name_leaves_room_for_the_sidecar_that_import_writes(world):
    name = "x" * 249 + ".jpg"
    files = {name: picture(), ".picasa.ini": f"[{name}]\ncaption=Oma\n".encode()}
    take(world, drive(world, {}, files), code=0)


def test_a_tagged_sidecar_does_not_bring_its_picture_again_with_each_import(world):
    notes = {"a.jpg.xmp": sidecar("lake"), ".picasa.ini": b"[a.jpg]\nstar=yes\n"}
    card = drive(world, {}, {"a.jpg": picture()} | notes)
    os.setxattr(card / "a.jpg.xmp", "user.xdg.tags", b"Red")
    for _ in range(3):
        take(world, card)
    assert [name for name in visible(world.root) if name.endswith(".jpg")] == ["a.jpg"]


def test_undo_leaves_a_merged_raw_file_that_was_edited_since(world):
    card = drive(world, {"a.jpg": picture()}, {"a.jpg": picture(), "a.dng": whole("dng")})
    world.cli("import", card, "--to", world.root, "--merge", "--yes")
    assert "a.dng" in visible(world.root)
    world.put("a.dng.xmp", sidecar(more=HISTORY))
    world.cli("undo", "--yes", code=None)
    assert "a.dng" in visible(world.root)


def test_undo_leaves_no_new_sidecar_without_its_picture(world):
    image = photo(0, (960, 720))
    poorer, better = encode(image.resize((480, 360)), quality=80), encode(image, "PNG")
    card = drive(world, {"Photos/a.jpg": poorer}, {"a.png": better})
    world.cli("import", card, "--to", world.root, "--merge", "--yes")
    world.put("Photos/a.png.xmp", sidecar("Grandma"))  # as digiKam or darktable writes it
    world.once()
    world.cli("undo", "--yes", code=None)
    left = visible(world.root)
    assert "Photos/a.png" in left or b"Grandma" in left.get("Photos/a.jpg.xmp", b"")
