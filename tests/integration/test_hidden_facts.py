"""A sidecar hides nothing: galleries read it instead of the picture."""

import shutil
import subprocess

import pytest
from commands import merged
from systems import needs
from tagged import picture, sidecar

from dedupd.index.metadata.merge import merger, sidecars

pytestmark = pytest.mark.usefixtures("jobs_here")
TAKEN = "-EXIF:DateTimeOriginal=1985:07:01 10:11:12"
OWN = {
    "-EXIF:ImageDescription=Oma": "Xmp.dc.description",
    "-EXIF:Artist=Ann": "Xmp.dc.creator",
    "-EXIF:Copyright=Joe": "Xmp.dc.rights",
    "-IPTC:Keywords=lake": "Xmp.dc.subject",
    "-IPTC:City=Como": "Xmp.photoshop.City",
    "-XMP:Rating=4": "Xmp.xmp.Rating",
    "-XMP:Label=Red": "Xmp.xmp.Label",
    "-XMP:PersonInImage=Gran": "Xmp.iptcExt.PersonInImage",
    "-XMP:HierarchicalSubject=Places|Italy": "Xmp.lr.hierarchicalSubject",
}


def merge(world, tool, ours, theirs):
    files = {"Photos/a.jpg": ours, "Backup/a.jpg": theirs}
    return merged(world, {name: tool.tagged(picture(), *tags) for name, tags in files.items()})


def test_exiv2_reads_all_of_the_keepers_facts_from_its_sidecar_alone(world, tool):
    needs("exiv2")
    merge(world, tool, OWN, ["-XMP:Title=Ferry"])
    run = ["exiv2", "-PXkv", world.root / "Photos/a.jpg.xmp"]
    lines = subprocess.run(run, check=True, capture_output=True, text=True).stdout.splitlines()
    read = dict(line.split(maxsplit=1) for line in lines if " " in line.strip())
    for tag, key in OWN.items():
        assert tag.partition("=")[2] in read[key]


@pytest.mark.parametrize(
    "date", ["-XMP:CreateDate=2020:01:02 03:04:05", "-GPSDateStamp=1985:06:30"]
)
def test_a_sidecar_that_gets_any_date_gets_the_time_taken(world, tool, said, date):
    world.put("Photos/a.jpg.xmp", sidecar("theirs"))
    merge(world, tool, [TAKEN], [TAKEN, date, "-GPSTimeStamp=20:00:00"][: 2 + ("GPS" in date)])
    assert said()["DateTimeOriginal"] == "1985:07:01 10:11:12"


def test_what_its_owner_left_out_of_their_own_sidecar_stays_out(world, tool, said):
    world.put("Photos/a.jpg.xmp", sidecar("theirs"))
    merge(world, tool, ["-XMP:Description=Oma"], ["-XMP:Title=Ferry"])
    assert said()["Title"] == "Ferry" and "Description" not in said()


@pytest.mark.parametrize("has_record", [True, False])
def test_check_completes_a_sidecar_of_an_earlier_release(
    world, tool, said, monkeypatch, has_record
):
    with monkeypatch.context() as earlier:
        earlier.setattr(merger, "completed", lambda written, *_: (written, []))
        earlier.setattr(sidecars, "_BLANK", sidecars._BLANK.replace(b"dedupd 2", b"dedupd"))
        for name, tags in (("Photos", OWN), ("Backup", ["-XMP:CreateDate=2020:01:02 03:04:05"])):
            world.put(f"{name}/a.jpg", tool.tagged(picture(), TAKEN, *tags))
        world.cli("clean", world.root, "--merge", "--yes")
    if not has_record:
        shutil.rmtree(world.state), world.once()
    [problem] = world.json("check", code=1)
    assert "hides" in problem["problem"] and "Rating" not in said()
    world.cli("check", "--repair", code=0)
    assert said()["Rating"] == 4 and said()["DateTimeOriginal"].startswith("1985")
