"""Versions of one shot find each other, say why, and never move."""

import re
import shutil

import pytest
from commands import cleaned, drive, merged
from headers import tiff
from pictures import decode, encode, photo, put, with_raw_profile
from PIL import Image, ImageDraw, ImageOps
from tagged import picture, sidecar
from world import name_in

from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.limits import Limits
from dedupd.index.links import Links
from dedupd.index.records import Fingerprint

pytestmark = pytest.mark.usefixtures("jobs_here")
SIZE = 240, 180
SAME_TIME = "the same camera took both at the same time"


def camera(model="One", **tags):
    tags = {"DateTimeOriginal": "2019:06:01 10:00:00"} | tags
    return {"exif": b"Exif\0\0" + tiff({"Make": "Acme", "Model": model}, **tags)}


def xmp(**properties):
    spaces = (
        'xmlns:xmpMM="http://ns.adobe.com/xap/1.0/mm/" rdf:parseType="Resource" '
        'xmlns:stRef="http://ns.adobe.com/xap/1.0/sType/ResourceRef#"'
    )

    def element(name, value):
        is_struct = value.startswith("<")
        attributes = spaces if is_struct else spaces.split()[0]
        return f"<xmpMM:{name} {attributes}>{value}</xmpMM:{name}>"

    return {"xmp": sidecar(more="".join(element(*each) for each in properties.items()))}


def from_path(path):
    return xmp(DerivedFrom=f"<stRef:filePath>{path}</stRef:filePath>")


def whole(seed=0, **options):
    return encode(photo(seed, SIZE), quality=92, **options)


def crop(format="JPEG", **options):
    return encode(photo(0, SIZE).crop((90, 0, 200, 150)), format, **options)


def found(world, library, data, name="export.jpg"):
    for each, content in library.items():
        world.put(each, content)
    world.once()
    [answer] = world.json("query", put(world.base / name, data), code=None)
    assert not any(match["moves"] for match in answer["matches"])
    return {name_in(m["path"], world.root): m["reason"] for m in answer["matches"]}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_crop_is_traced_by_its_camera_and_time(world, format):
    library = {"a.jpg": whole(**camera()), "b.jpg": whole(1, **camera("Two"))}
    [(name, reason)] = found(world, library, crop(format, **camera())).items()
    assert (name, reason.partition(";")[0]) == ("a.jpg", SAME_TIME)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_linked"),
    [
        ({"SubsecTimeOriginal": "1"}, {"SubsecTimeOriginal": "100"}, True),
        ({"SubsecTimeOriginal": "10"}, {"SubsecTimeOriginal": "60"}, False),
        ({"SubsecTimeOriginal": "00"}, {"SubsecTimeOriginal": "60"}, False),
        ({}, {"SubsecTimeOriginal": "60", "BodySerialNumber": "7"}, True),
        ({"BodySerialNumber": "42"}, {"BodySerialNumber": "7"}, False),
        ({"DateTimeOriginal": "2019:06:01 10:00:01"}, {}, False),
        (*[{"DateTimeOriginal": "2002:12:08 12:00:00"}] * 2, False),
    ],
)
def test_only_what_both_say_of_the_exposure_has_to_agree(world, ours, theirs, is_linked):
    assert (
        bool(found(world, {"a.jpg": whole(**camera(**theirs))}, crop(**camera(**ours))))
        is is_linked
    )


def test_a_clock_that_stood_still_links_nothing_but_many_copies_do(world):
    copies = {f"{n}.jpg": encode(photo(0, SIZE), quality=80 + n, **camera()) for n in range(8)}
    assert found(world, copies, crop(**camera())).keys() == copies.keys()
    others = {f"other{n}.jpg": whole(n, **camera()) for n in range(1, 9)}
    assert not found(world, others, crop(**camera()))


BY_NAME = "its tags give the other's file name", "the other's tags give its file name"
BY_ID = "it names the other as its source", "the other names it as its source"


@pytest.mark.parametrize(
    ("pointer", "links"),
    [
        (from_path("C:\\Photos\\dsc_1.JPG"), BY_NAME),
        (from_path("/Users/ann/DSC_1.jpg"), BY_NAME),
        (xmp(PreservedFileName="DSC_1.jpg"), BY_NAME),
        (xmp(OriginalDocumentID="xmp.did:1"), BY_ID),
        (xmp(DerivedFrom="<stRef:documentID>xmp.did:1</stRef:documentID>"), BY_ID),
    ],
)
def test_an_export_and_the_source_that_it_names_find_each_other(world, pointer, links):
    library = {"DSC_1.jpg": whole(**xmp(DocumentID="xmp.did:1")), "DSC_2.jpg": whole(1)}
    [(name, reason)] = found(world, library, crop(**pointer)).items()
    assert name == "DSC_1.jpg" and reason.startswith(links[0])
    world.put("crop.jpg", crop(**pointer))
    world.once()
    [answer] = world.json("query", world.root / "DSC_1.jpg")
    assert [m["reason"].partition(";")[0] for m in answer["matches"]] == [links[1]]


def test_another_cameras_file_of_that_name_is_not_the_source(world):
    export = crop(**from_path("DSC_1.jpg"), **camera())
    assert not found(world, {"DSC_1.jpg": whole(1, **camera("Two"))}, export)


def screenshot(image, ground):
    screen = ImageOps.pad(image, (270, 585), color=ground)
    draw = ImageDraw.Draw(screen)
    draw.text((10, 6), "9:41", "grey")
    draw.rectangle((0, 545, 270, 585), "#303030")
    return screen


@pytest.mark.parametrize("ground", ["black", "white"])
def test_a_screenshot_and_its_photo_find_each_other(world, ground):
    screens = [encode(screenshot(photo(n, SIZE), ground), "PNG") for n in range(4)]
    reasons = found(world, {f"{n}.jpg": whole(n) for n in range(3)}, screens[1], "s.png")
    assert list(reasons) == ["1.jpg"] and "with a border" in reasons["1.jpg"]
    assert "with a border" in found(world, {"s.png": screens[3]}, whole(3))["s.png"]


def test_groups_lists_versions_only_as_similar_and_nothing_moves(world):
    framed = encode(ImageOps.expand(photo(1, SIZE), 40, "white"))
    files = {
        "a.jpg": whole(**camera()),
        "b.jpg": crop(**camera()),
        "c.jpg": whole(1),
        "d.jpg": framed,
    }
    assert cleaned(world, files, "--merge") == files.keys() and not world.json("groups")
    listed = [file for group in world.json("groups", "--similar") for file in group["files"]]
    assert [(each["kind"], each["moves"]) for each in listed] == [("similar", False)] * 2
    reasons = " ".join(each["reason"] for each in listed)
    assert SAME_TIME in reasons and "with a border" in reasons


def test_a_retagged_backup_has_its_own_links_and_a_deleted_picture_leaves_none(world):
    large = photo(0, (900, 700))
    assert not found(world, {"a/1.jpg": encode(large, quality=92)}, crop(**camera()))
    tagged = {"b/1.jpg": encode(large, quality=92, **camera())}
    assert list(found(world, tagged, crop(**camera()))) == ["b/1.jpg"]
    shutil.rmtree(world.root / "b")
    world.once()
    with world.open_state() as state:
        assert len(state.store.table("versions")) == 0


@pytest.mark.parametrize(
    ("keeper", "tags", "goes"),
    [
        ("dsc_1.JPG", from_path("/Users/ann/DSC_1.jpg"), True),
        ("DSC_1.jpg", xmp(PreservedFileName="DSC_1.jpg"), True),
        ("renamed.jpg", xmp(PreservedFileName="DSC_1.jpg"), False),
        ("DSC_1.jpg", from_path("DSC_1.NEF"), False),
        ("DSC_1.jpg", xmp(PreservedFileName="DSC_1.jpg", Notes="for Ann"), False),
    ],
)
def test_a_pointer_is_harmless_only_beside_the_source_that_it_names(world, keeper, tags, goes):
    small = Image.open(put(world.base / "a.jpg", picture())).resize((160, 120), Image.LANCZOS)
    arriving = {"web.jpg": encode(small, quality=80, **tags)}
    assert bool(world.survivors({keeper: picture()}, arriving)) is not goes
    world.once()
    assert (len(world.held()), world.findings()) == (goes, [])


def test_links_come_back_whole_from_a_stored_fingerprint():
    tags = camera(SubsecTimeOriginal="5") | xmp(DocumentID="a", OriginalDocumentID="b")
    data = encode(ImageOps.expand(photo(0, SIZE), 40), **tags)
    fingerprint = read_bytes(data, "a.jpg", limits=Limits()).fingerprint
    links = Links.of(Fingerprint.unpack(fingerprint.pack()))
    assert links.shot and links.fraction and links.inside and not links.serial
    assert (len(links.own), len(links.sources), links.pack()) == (1, 1, fingerprint.links)


def test_two_unrelated_scans_that_record_their_own_name_are_not_versions(world):
    space = 'xmlns:xmpMM="http://ns.adobe.com/xap/1.0/mm/"'
    xmp = sidecar(more=f"<xmpMM:PreservedFileName {space}>scan1.jpg</xmpMM:PreservedFileName>")
    for seed, folder in enumerate(("Gran", "Dad")):
        world.put(f"{folder}/scan1.jpg", encode(photo(seed, (240, 180)), xmp=xmp))
    world.once()
    assert world.json("groups", "--similar") == []


def export(**tags):
    return encode(decode(picture()).resize((160, 120), Image.LANCZOS), quality=80, **tags)


def from_id(path, id):
    return f"<stRef:filePath>{path}</stRef:filePath><stRef:documentID>{id}</stRef:documentID>"


@pytest.mark.parametrize(
    "keeper",
    [export(), encode(decode(picture()), quality=95, **xmp(DocumentID="b"))],
    ids=["twin", "id"],
)
def test_a_twin_or_a_namesake_with_another_id_is_not_the_source(world, keeper):
    arriving = {"DSC_1.jpg": export(**xmp(DerivedFrom=from_id("/Archive/DSC_1.jpg", "a")))}
    assert world.survivors({"DSC_1.jpg": keeper}, arriving) == {"DSC_1.jpg"}


def test_an_unrelated_picture_with_another_id_is_not_linked(world):
    library = {"Dad/scan1.jpg": whole(5, **xmp(DocumentID="b"))}
    assert found(world, library, export(**xmp(DerivedFrom=from_id("/Gran/scan1.jpg", "a")))) == {}


def test_a_merge_that_renames_the_source_leaves_nothing_that_a_purge_refuses(world):
    files = {"Photos/web.jpg": export(**from_path("DSC_1.jpg")), "Downloads/DSC_1.jpg": picture()}
    merged(world, files)
    assert world.cli("purge", "--older-than", "0", "--yes", code=None).err == ""


def test_an_import_that_renames_the_source_skips_no_export_that_it_then_lacks(world):
    files = {"DSC_1.jpg": picture(), "web.jpg": export(**from_path("DSC_1.jpg"))}
    card = drive(world, {"new/2005/DSC_1.jpg": picture(1)}, files)
    said = world.cli("import", card, "--to", world.root / "new", "--layout", "%Y", "--yes")
    assert "It is safe to wipe" in said.out + said.err


def test_a_namesake_with_another_id_is_not_the_source_of_imagemagicks_png(world):
    namesake = encode(decode(picture()), quality=95, **xmp(DocumentID="b"))
    small = encode(decode(namesake).resize((160, 120), Image.LANCZOS), "PNG")
    pointer = xmp(DerivedFrom=from_id("/Archive/DSC_1.jpg", "a"))["xmp"]
    arriving = {"web.png": with_raw_profile(small, "xmp", pointer)}
    assert world.survivors({"DSC_1.jpg": namesake}, arriving) == {"web.png"}


def test_a_merge_takes_the_keyword_of_an_export_that_names_the_keeper(world, said):
    pointer = re.search("<xmpMM:Der.*DerivedFrom>", from_path("DSC_1.jpg")["xmp"].decode())[0]
    web = export(xmp=sidecar("Ann", more=pointer))
    left = merged(world, {"Photos/DSC_1.jpg": picture(), "Downloads/web.jpg": web})
    assert "Downloads/web.jpg" not in left and said("Photos/DSC_1.jpg")["Subject"] == ["Ann"]


def test_darktables_pointer_is_a_plain_name(world):
    assert [*found(world, {"scan_7.jpg": whole()}, crop(**xmp(DerivedFrom="scan_7.jpg")))] == [
        "scan_7.jpg"
    ]
