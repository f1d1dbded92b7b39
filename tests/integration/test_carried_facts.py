"""A merge writes only what is true of the keeper."""

import pytest
from commands import cleaned, merged, purged, undone
from pictures import decode, encode
from PIL import Image
from systems import own, with_modes
from tagged import dated, picture, sidecar

from dedupd.daemon.planners.user_choices import given_up
from dedupd.daemon.policy.files import Occasion
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits

pytestmark = pytest.mark.usefixtures("jobs_here")
NAMED = "Backup/Grandma and Joe at the lake.jpg"


SIDEWAYS = encode(decode(picture()).transpose(Image.Transpose.ROTATE_90), quality=80)


SMALL_SIDEWAYS = encode(decode(picture(small=True)).transpose(Image.Transpose.ROTATE_90))


def face(x, y, w, h):
    area = f"{{X={x},Y={y},W={w},H={h},Unit=normalized}}"
    return f"-RegionInfo={{RegionList=[{{Area={area},Name=Ann,Type=Face}}]}}"


def place_of_face(tags):
    [region] = tags["RegionInfo"]["RegionList"]
    return [region["Area"][key] for key in "XYWH"]


@pytest.mark.parametrize("own", [6, 1])
def test_a_sideways_copys_sidecar_is_mapped_onto_an_upright_keeper(world, tool, xmp, said, own):
    notes = xmp("-XMP-tiff:Orientation#=6", face(0.4, 0.8, 0.2, 0.1))
    files = {"Backup/a.jpg": tool.tagged(SIDEWAYS, f"-Orientation#={own}"), "Backup/a.xmp": notes}
    assert set(merged(world, files | {"Photos/a.jpg": picture()})) == {
        "Photos/a.jpg",
        "Photos/a.jpg.xmp",
    }
    assert "Orientation" not in said() and place_of_face(said()) == [0.2, 0.4, 0.1, 0.2]
    assert purged(world)


@pytest.mark.parametrize("then", ["undo", "purge"])
@pytest.mark.parametrize("tag", [6, None])
def test_a_better_file_that_is_stored_on_its_side_shows_as_the_old_one_did(
    world, tool, xmp, said, tag, then
):
    better = encode(decode(picture()).transpose(Image.Transpose.ROTATE_90), quality=95)
    better = tool.tagged(better, f"-Orientation#={tag}") if tag else better
    files = {"Photos/a.jpg": picture(small=True), "Backup/b.jpg": better}
    files["Photos/a.jpg.xmp"] = xmp("-XMP-tiff:Orientation#=1", face(0.2, 0.4, 0.1, 0.2))
    assert merged(world, files)["Photos/a.jpg"] == better
    assert (said()["Orientation"], place_of_face(said())) == (6, [0.4, 0.8, 0.2, 0.1])
    world.cli("check")
    assert undone(world) == files if then == "undo" else purged(world)


@with_modes
def test_a_better_file_and_its_sidecar_are_as_private_as_the_file_replaced(world):
    world.put("Photos/a.jpg", picture(0, "ours", small=True)).chmod(0o600)
    after = merged(world, {"Backup/a.jpg": picture()})
    modes = {name: (world.root / name).stat().st_mode & 0o777 for name in after}
    assert modes == {"Photos/a.jpg": 0o600, "Photos/a.jpg.xmp": 0o600}


def test_a_better_file_does_not_take_over_edits_that_were_made_in_another_frame(world):
    edits = sidecar(more="<darktable:history_end>3</darktable:history_end>")
    files = {"Photos/a.jpg": SMALL_SIDEWAYS, "Photos/a.jpg.xmp": edits, "Backup/b.jpg": picture()}
    assert merged(world, files) == files


def test_the_copy_that_someone_turned_upright_stays_until_the_turn_is_merged(world, tool, said):
    untouched, upright = (tool.tagged(SIDEWAYS, f"-Orientation#={n}") for n in (1, 6))
    files = {"Photos/a.jpg": untouched, "Backup/a.jpg": upright}
    assert cleaned(world, files | {"Backup/b.jpg": untouched}) == set(files)
    assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
    assert said()["Orientation"] == 6 and purged(world)


def test_a_copy_that_lost_its_orientation_goes_and_one_that_contradicts_it_stays(world, tool):
    upright, other = (tool.tagged(SIDEWAYS, f"-Orientation#={n}") for n in (6, 8))
    files = {"Photos/a.jpg": upright, "Backup/a.jpg": other}
    assert merged(world, files | {"Backup/b.jpg": SIDEWAYS}) == files


def test_a_first_sidecar_does_not_hide_the_keepers_keywords(world, said):
    files = {"Backup/a.jpg": picture(), "Backup/a.jpg.xmp": sidecar("lake")}
    merged(world, files | {"Photos/a.jpg": picture(0, "grandma")})
    assert sorted(said()["Subject"]) == sorted(said()["TagsList"]) == ["grandma", "lake"]


def test_a_caption_is_also_written_where_immich_looks_first(world, tool, said):
    keeper = tool.tagged(picture(), "-ImageDescription=OLYMPUS DIGITAL CAMERA")
    copy = tool.tagged(picture(), "-XMP:Description=grandma")
    merged(world, {"Photos/a.jpg": keeper, "Backup/a.jpg": copy})
    assert said()["ImageDescription"] == said()["Description"] == "grandma"


def test_a_descriptive_name_keeps_a_copy_until_it_is_the_keepers_title(world, said):
    files = {"Photos/a.jpg": picture(), NAMED: picture()}
    assert cleaned(world, files | {"Backup/Copy of a (2).jpg": picture()}) == set(files)
    assert "its name says" in world.json("groups")[0]["files"][0]["why_not"]
    assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
    assert said()["Title"] == "Grandma and Joe at the lake"
    (world.root / "Photos/a.jpg.xmp").unlink()
    world.once()
    assert (world.root / NAMED).exists()


def test_of_two_equal_places_the_descriptive_name_stays(world):
    named = NAMED.replace("Backup", "Photos")
    assert cleaned(world, {"Photos/a.jpg": picture(), named: picture()}) == {named}


@pytest.mark.parametrize("tags", [(), ("-ModifyDate=2021:05:05 10:00:00",)])
def test_no_later_date_is_written_over_the_one_in_the_keepers_name(world, tool, tags):
    dated(world.put("Backup/a.jpg", tool.tagged(picture(), *tags)), 2018)
    keeper = {"Photos/IMG-20140504-WA0001.jpg": picture()}
    assert merged(world, keeper) == keeper and purged(world)


def test_a_guess_is_marked_as_one_and_yields_to_each_better_source(world, said):
    def after(name, data, year=2020):
        dated(world.put(name, data), year)
        assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
        return said()["DateTimeOriginal"][:4], said()["DateSource"].split()[0]

    world.configure(
        inboxes=[world.put("Inbox/.dedupd-keep", b"").parent]
    )  # or the daemon would move them unmerged
    dated(world.put("Photos/a.jpg", picture()), 2020)
    assert after("Backup/b.jpg", picture(), 2018) == ("2018", "file")
    assert after("Backup/c.jpg", picture(), 2019) == ("2018", "file")
    assert after("Backup/d.jpg", picture(), 2017) == ("2017", "file")
    assert after("Backup/IMG-20190101-WA0001.jpg", picture()) == ("2017", "file")
    assert after("Backup/IMG_20150101_101112.jpg", picture()) == ("2015", "name")
    assert after("Backup/e.jpg", picture(taken="2016:01:01 10:00:00")) == ("2016", "camera")
    assert purged(world)
    assert "Backup/f.jpg" in merged(world, {"Backup/f.jpg": picture(taken="2012:01:01 10:00:00")})


def test_all_that_a_copy_holds_is_named_before_it_is_given_up(world, tool):
    tags = "-Make=Acme", "-Model=One", "-ISO=200", "-FNumber=2", "-Title=lake", "-Artist=Ann"
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": tool.tagged(picture(), *tags)})
    with world.open_state() as state:
        entries = (
            state.catalog.entry(own(f"{world.root}/{f}/a.jpg")) for f in ("Backup", "Photos")
        )
        pair = [state.facts.of_entry(e, state.catalog.picture(e.picture)) for e in entries]
        task = given_up(state.context, *pair, state.context.rules(Occasion.COMMAND))
        [waived] = run_here(task, Limits()).waived
    assert str(waived).endswith(": creator, title, FNumber, ISOSpeedRatings, Make, Model")


def test_check_reports_a_held_file_whose_keeper_no_longer_counts(world, held):
    world.put("library/.immich", b"")
    [finding] = world.json("check", code=1)
    assert "cannot stand in" in finding["problem"] and "restore" in finding["remedy"]
