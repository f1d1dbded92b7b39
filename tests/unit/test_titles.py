"""Which names a person gave, and which a machine made."""

import pytest

from dedupd.daemon.policy.names import says_all_of, title_in

LAKE = "Grandma and Joe at the lake"


@pytest.mark.parametrize(
    ("name", "title"),
    [
        (f"{LAKE} 1962", f"{LAKE} 1962"),
        (f"Copy of {LAKE} (2)", LAKE),
        ("grandma_and_joe", "grandma and joe"),
        ("IMG_1234 Ann learns to swim", "IMG_1234 Ann learns to swim"),
        ("Ann at home", "Ann at home"),
        ("Oma in Ko\u0308ln", "Oma in Köln"),
        ("Бабушка на даче", "Бабушка на даче"),
        ("奶奶和乔在湖边", "奶奶和乔在湖边"),
    ],
)
def test_a_persons_name_is_a_title(name, title):
    assert title_in(f"/photos/{name}.jpg") == title


@pytest.mark.parametrize(
    "name",
    [
        *("beach day", "Copy of scan0042 (2)", "IMG_1234 - Copy - Copy", "IMG-20140504-WA0001"),
        *("WhatsApp Image 2020-01-01 at 10.11.12 PM", "Screen Shot 2018-03-04 at 10.11.12 AM"),
        *("Screenshot_20200102-030405_Some Long App", "Bildschirmfoto 2020-01-02 um 10.11.12"),
        *("Capture d\u2019écran 2020-01-02 à 10.11.12", "Photo on 1-2-20 at 10.11 AM"),
        *("PXL_20230101_101112345.PORTRAIT.NIGHT.COVER", "00000IMG_00000_BURST20190101_COVER"),
        *("Photo Jan 02, 10 11 12 AM", "FB_IMG_1420032600000", "DSC_0001-Enhanced-NR-Edit"),
        *(
            "3F2504E0-ABCD-4F89-DEAD-0305E82C3301",
            "john-doe-AbCdefGhi-unsplash",
            "微信图片_20200102",
        ),
        *(
            "a (Ann Smith's conflicted copy 2020-01-02)",
            "IMG_1.sync-conflict-20200102-101112-ABCDEFG",
        ),
    ],
)
def test_a_machines_name_or_a_short_one_is_none(name):
    assert title_in(f"/photos/{name}.jpg") == ""


def test_another_name_holds_a_title_only_with_all_its_words_and_years():
    assert says_all_of(f"/1962 {LAKE.upper()} 017.png", f"{LAKE} 1962 - 001")
    assert not says_all_of(f"/{LAKE}.jpg", f"{LAKE} 1962")
    assert not says_all_of("/Grandma at the lake.jpg", LAKE)
