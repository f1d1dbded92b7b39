"""Copy names, passing folders and albums."""

# ruff: noqa: SIM905 - a name a line would bury the tests

import unicodedata

import pytest

from dedupd.daemon.policy import names
from dedupd.daemon.policy.albums import AlbumFinder
from dedupd.daemon.policy.folder_dates import date_in
from dedupd.daemon.policy.labels import labels_in, says_something

DUPLICATES = (
    "IMG_1 - Copy|IMG_1 - Copy (2)|Copy of IMG_1|Copy (2) of IMG_1|IMG_1 - Kopie|IMG_1 - копия"
    "|IMG_1 - Copie (3)|IMG_1 — kopia|IMG_1 - 副本|IMG_1 - コピー|IMG_1 - 복사본|Kopie von IMG_1"
    "|Copia de IMG_1|Cópia de IMG_1|IMG_1 copy|IMG_1 copy 2|IMG_1 Kopie 2|IMG_1のコピー|IMG_1的副本"
    "|IMG_1 (copy)|IMG_1 (another copy)|IMG_1 (3rd copy)|IMG_1 (Copy 2)|IMG_1 (copie)|IMG_1_COPY"
    "|IMG_1 のコピー"
).split("|")
NUMBERED = (
    "IMG_1234 (1)|IMG_1234(2)|IMG_1234[1]|IMG_1234 2|IMG_1234-1|IMG_1234~2|IMG_1234 (restored)"
    "|IMG_1234.sync-conflict-20240101-120000-ABCDEFG|IMG_1234 (conflicted copy 2024-01-01 120000)"
    "|IMG_1234 (laptop's conflicted copy 2024-01-01)|IMG_1234-DESKTOP-4F2K9QX"
    "|IMG_1234 (In Konflikt stehende Kopie 2024-01-01)|IMG_1234_nas_Jan-05-101112-2024_Conflict"
).split("|")
PLAIN = "IMG_1234|copy|photocopy|Wedding (2019)|Day 2|2024-05-01|copyright|Kopenhagen".split("|")


@pytest.mark.parametrize("name", DUPLICATES)
def test_a_duplicates_name_gives_its_source(name):
    assert names.source_of_duplicate(name) == "IMG_1"
    assert names.is_copys(unicodedata.normalize("NFD", name).upper())


@pytest.mark.parametrize("name", NUMBERED)
def test_a_numbered_or_conflicted_name_gives_its_source(name):
    assert names.source_of_numbered(name) == "IMG_1234"


def test_ordinary_names_are_no_copies():
    assert not list(filter(names.is_copys, PLAIN))


PASSING = (
    "Downloads|Download|Backup 2016|old_backups|PhoneBackup|Back-up|Takeout 2|takeout-20240101"
    "|WhatsApp Images|WHATSAPP|Telegram Desktop|Téléchargements|Datensicherung|Sauvegarde 2019"
    "|Descargas|Загрузки|下载|手机备份|ダウンロード|İndirilenler|Λήψεις|Desktop|tmp"
    "|Old laptop|Signal"
).split("|")
ORDINARY = "Photos|Italy|Download Festival|Signal Hill|Temple|Backpacking|Baku|inbox|Old town"


def test_passing_folders_are_known_in_the_main_languages():
    assert [name for name in PASSING if not names.is_passing(name)] == []
    assert not list(filter(names.is_passing, ORDINARY.split("|")))


def albums(**folders):
    finder = AlbumFinder(
        lambda name: frozenset(folders[name]),
        lambda picture: [name for name in folders if picture in folders[name]],
    )
    return {name: album for name in folders if (album := finder.name_of(name))}


TRIPS = {"italy": range(10), "beach": range(10, 20)}


def test_a_pick_from_one_folder_or_several_is_an_album():
    assert albums(**TRIPS, best=[1, 2, 11], few=[3, 4, 5]) == {"best": "best", "few": "few"}


def test_one_or_two_stray_copies_are_no_album():
    assert not albums(**TRIPS, one=[1], two=[3, 12])


def test_a_mirror_of_half_a_folder_or_more_is_none():
    assert not albums(**TRIPS, whole=range(10), half=range(10, 15))


def test_two_folders_that_have_drifted_apart_are_no_albums():
    assert not albums(ours=range(20), theirs=range(2, 22))


def test_an_album_may_hold_an_edit_of_its_own():
    assert "best" in albums(**TRIPS, best=[1, 2, 11, 12, 99])


def test_a_folder_with_pictures_of_its_own_is_none_for_having_been_copied_out():
    assert not albums(trip=range(10), a=range(5), b=range(4, 9))


def test_an_albums_backup_is_the_same_album():
    found = albums(**TRIPS, best=[1, 2, 11, 12], again=[1, 2, 11, 12], older=[1, 2, 11])
    assert found.keys() == {"best", "again", "older"} and len(set(found.values())) == 1


@pytest.mark.parametrize(
    "name",
    ["Rome", "Wedding 1998", "Oma's 80th", "2014-05 Lake Como", "CHRISTMAS", "京都", "For Ann"],
)
def test_a_name_that_a_person_chose_says_something(name):
    assert says_something(name)


@pytest.mark.parametrize(
    "name",
    [
        *("2014", "2014-05-04", "01", "May 2014", "100APPLE", "DCIM", "Camera Roll", "a"),
        *("Old laptop", "Ann's phone", "iPhone 12 Pro", "Canon EOS", "Backup 2016", "tmp"),
        *("My Pictures", "Photos from 2014", "New folder (2)", "Misc", "Downloads", "library"),
        *("Ann's Mac", "Fuji", "Macintosh HD", "Old Dell 2016", "Galaxy Note", "❤️Photos"),
    ],
)
def test_dates_devices_and_general_words_say_nothing(name):
    assert not says_something(name)


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        ("/top/Rome/DCIM/100APPLE", "Rome"),
        ("/top/Italy/Rome", "Rome"),
        ("/top/Wedding1998/Church/2", "Church Wedding1998"),
        ("/top/Rome - Copy", "Rome"),
        ("/top/Backup 2016/Rome", "Rome"),
        ("/top/2014/05", ""),
        ("/top/Ann/Pictures/2014", ""),
        ("/top/Users/ann/2014", ""),
        ("/top/Users/Ann Smith/2014", ""),
        ("/top/home/ann/2014", ""),
        ("/top/home/kitchen-2019", "kitchen-2019"),
        ("/top/home/kitchen_renovation", "kitchen_renovation"),
        ("/top/Wedding1998/home/garden", "garden Wedding1998"),
    ],
)
def test_the_label_is_the_nearest_name_that_says_something(folder, label):
    assert [each.name for each in labels_in(folder.split("/")[2:])] == label.split()


@pytest.mark.parametrize(
    ("folder", "date"),
    [
        ("1974 Summer in Cornwall/roll 2", "1974"),
        ("2014/05/04", "2014-05-04"),
        ("2014/May/Rome", "2014-05"),
        ("2014-05-04 Rome", "2014-05-04"),
        ("Rom 04.05.2014", "2014-05-04"),
        ("Rome 04-05-2014", "2014"),
        ("4th July 1976", "1976-07-04"),
        ("2014年5月", "2014-05"),
        ("Winter 2011-12", "2011"),
        ("2014/Backup 2016", "2014"),
        ("Wedding at Dell Farm 1998", "1998"),
        ("Rom2014", "2014"),
        ("2014-05-04 1200 guests", "2014-05-04"),
        ("1974/Nikon D2000", "1974"),
        ("Canon 2014-05-04", "2014-05-04"),
        ("Backups.backupdb/Anns Air/2019-03-04-101010/Macintosh HD/Scans", ""),
        ("#snapshot/GMT+01-2019.03.04-10.00.00/photo", ""),
        *((name, "") for name in ("snap_daily-2019-03-04-1010", "D2000", "Canon EOS2000")),
        *((name, "") for name in ("Old laptop 2016", "Backup/2016-03-04", "1998-2003", "1970s")),
        *((name, "") for name in ("Canon 2000D", "1920x1080", "2099", "2009/Pictures/Rome")),
    ],
)
def test_the_date_in_the_nearest_folder_that_is_no_backups(folder, date):
    assert date_in(folder.split("/")) == date


@pytest.mark.parametrize(
    "name",
    [
        *("Mount Fuji", "Mac's birthday", "Kingston 2019", "2012 Italy USB", "Backup Italy 2012"),
        *("Xmas '04", "Rome 98", "زفاف ٢٠١٩", "חֲתֻנָּה 2019", "អាពាហ៍ពិពាហ៍", "ງານແຕ່ງດອງ"),
    ],
)
def test_two_words_or_a_word_and_a_year_keep_a_file(name):
    assert [each.is_a_loss for each in labels_in([name])] == [True]


@pytest.mark.parametrize(
    ("name", "kept"), [("Rome 2019 05", "Rome 2019 05"), ("Rome 2019 05 (2)", "Rome 2019 05")]
)
def test_a_labels_month_is_no_copys_counter(name, kept):
    assert [each.name for each in labels_in([name])] == [kept]
