"""Which names belong together."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from systems import own

from dedupd.daemon.roots.companion_names import name_beside, picture_folder, role_of, stems_of

PXL = "PXL_20230101_101112345"
LONG = "Screenshot_20200102-030405_Some Very Long Application"
# A picture, its companion, and that companion's name beside Lake.heic.
FAMILIES = [
    ("a.jpg", "A.XMP", "Lake.XMP"),
    ("a.jpg", "a.jpg.xmp", "Lake.heic.xmp"),
    ("a.jpg", "a.CR2", "Lake.CR2"),
    ("a.jpg", "a.CR2.xmp", "Lake.CR2.xmp"),
    ("a.jpg", "a.jpg.out.pp3", "Lake.heic.out.pp3"),
    ("a.tif", "a.tif.aux.xml", "Lake.heic.aux.xml"),
    ("a.jpg", "a.json", "Lake.json"),
    ("a.jpg", "a.jpg.json", "Lake.heic.json"),
    ("caf\u00e9.jpg", "cafe\u0301.jpg.xmp", "Lake.heic.xmp"),
    ("IMG_1234.JPG", "IMG_1234_01.JPG.xmp", "Lake_01.heic.xmp"),
    ("IMG_1234.JPG", "IMG_1234_HEVC.MOV", "Lake_HEVC.MOV"),
    ("IMG_1234.JPG", "IMG_O1234.AAE", "Lake_O.AAE"),
    ("IMG_1234.JPG", "IMG_E1234.MOV", "Lake_edited.MOV"),
    ("IMG_E1234.JPG", "IMG_1234.AAE", "Lake.AAE"),
    (
        "IMG_1234.JPG",
        "CaptureOne/Settings153/IMG_1234.JPG.cos",
        "CaptureOne/Settings153/Lake.heic.cos",
    ),
    ("DSC_1.JPG", "NKSC_PARAM/DSC_1.JPG.nksc", "NKSC_PARAM/Lake.heic.nksc"),
    (f"{PXL}.MP.jpg", f"{PXL}.MP", "Lake.MP"),
    (f"{PXL}.MP.jpg", f"{PXL}.dng", "Lake.dng"),
    (f"{PXL}.RAW-01.COVER.jpg", f"{PXL}.RAW-02.ORIGINAL.dng", "Lake.RAW-02.ORIGINAL.dng"),
    (f"{PXL}.RAW-01.MP.COVER~2.jpg", f"{PXL}.RAW-02.ORIGINAL.dng", "Lake.RAW-02.ORIGINAL.dng"),
    *(
        (picture, notes, "Lake.heic.supplemental-metadata.json")
        for picture, notes in [
            ("a.jpg", "a.jpg.supplemental-metadata.json"),
            ("a.jpg", "a.jpg.suppl.json"),
            ("a.jpg", "a.jpg..json"),
            ("Lake day.jpg", "Lake day.supplemental-metadata.json"),
            ("a(1).jpg", "a.jpg(1).json"),
            ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
            ("a-edited.jpg", "a.jpg.json"),
            ("a-bearbeitet(2).jpg", "a.jpg.supplemental-metadata(2).json"),
            (f"{LONG}.jpg", f"{LONG[:46]}.json"),
            (f"{LONG[:47]}(3).jpg", f"{LONG[:46]}(3).json"),
            (f"{LONG}.jpg", f"{LONG[:46]}(1).json"),
            (f"{LONG[:43]}.jpg", f"{LONG[:43]}.jp.json"),
            (f"{LONG[:43]}(1).jpg", f"{LONG[:43]}.jp(1).json"),
            (f"Stra\u00dfe {LONG}.jpg", f"Stra\u00dfe {LONG[:39]}.json"),
        ]
    ),
]


def are_related(picture, companion):
    names = (os.path.basename(path) for path in (picture, companion))
    is_beside = picture_folder(companion) == os.path.dirname(picture)
    return is_beside and bool(set.intersection(*map(stems_of, names)))


@pytest.mark.parametrize(("picture", "companion", "renamed"), FAMILIES)
def test_a_companion_is_found_and_follows_to_any_other_picture(picture, companion, renamed):
    picture, companion = own(f"/old/{picture}"), own(f"/old/{companion}")
    assert are_related(picture, companion)
    assert name_beside(companion, picture, own("/new/Lake.heic")) == own(f"/new/{renamed}")
    for new in ("IMG_9.JPG", "b(2).jpg", f"{PXL}.MP.jpg", f"{LONG}.png", "x_o.jpg", "no suffix"):
        moved = name_beside(companion, picture, own(f"/new/{new}"))
        assert are_related(own(f"/new/{new}"), moved), moved
        assert role_of(moved) == role_of(companion), moved


@pytest.mark.parametrize(
    ("picture", "stranger"),
    [
        ("a.jpg", "ab.xmp"),
        ("a.jpg", "a(1).jpg.json"),
        ("a.jpg", "a.jpg(1).json"),
        ("a.jpg", "a_01.txt"),
        ("DSC.JPG", "DSC_0001.JPG.xmp"),
        ("IMG_1234.JPG", "IMG_1235.MOV"),
        ("2024.01.01.jpg", "2024.01.02.xmp"),
        (f"{LONG}1.jpg", f"{LONG}2.json"),
        ("a.jpg", "Settings153/a.jpg.cos"),
    ],
)
def test_a_similar_name_is_no_companion(picture, stranger):
    assert not are_related(own(f"/p/{picture}"), own(f"/p/{stranger}"))


@given(st.text("aE_(1).-", min_size=1, max_size=60), st.sampled_from([".jpg", ".MOV", ".dng"]))
def test_a_picture_keeps_the_stems_under_which_the_first_release_filed_it(start, suffix):
    name = f"x{start}{suffix}"
    stored = {f"x{start}".lower(), *([name.lower()[:46]] if len(name) > 46 else [])}
    assert stored <= stems_of(name)
