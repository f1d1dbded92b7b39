"""Which archives are one source."""

import pytest

from dedupd.daemon.sources.parts import in_sets

TAKEOUT = "takeout-20240101T120000Z"


@pytest.mark.parametrize(
    "paths",
    [
        ("takeout-001.zip", "takeout-002.tgz"),
        ("takeout-003.zip", "takeout-004.tar.gz"),
        (f"{TAKEOUT}-001.zip", f"{TAKEOUT}-3-001.zip", f"{TAKEOUT}-3-102.zip"),
        (f"a/{TAKEOUT}-001.zip", f"b/{TAKEOUT}-002.zip"),
        ("iCloud Photos Part 2 of 12.zip", "iCloud Photos Part 12 of 12.zip"),
        ("iCloud-bilder Del 2 av 6.zip", "iCloud-bilder Del 3 av 6.zip"),
        ("iCloud 사진 3개 중 1부.zip", "iCloud 사진 3개 중 2부.zip"),
        ("data-download-1.zip", "data-download-2.zip", "data-download-10.zip"),
        ("Trip 2014 part2.zip", "Trip 2014 part3.zip"),
    ],
)
def test_the_parts_of_one_export_are_one_source(paths):
    assert in_sets(paths) == [sorted(paths)]


@pytest.mark.parametrize(
    "paths",
    [
        ("alice.zip", "bob.zip"),
        ("alice-1.zip", "bob-2.zip"),
        ("1.zip", "2.zip"),
        ("2014.zip", "2015.zip"),
        ("Photos 2014.zip", "Photos 2015.zip"),
        ("Photos 2014-01.zip", "Photos 2014-02.zip"),
        ("Summer 98.zip", "Summer 99.zip"),
        ("Photos.zip", "Photos.tgz", "Photos (1).zip", "Photos (2).zip", "Photos-2.zip"),
        ("alice/takeout-001.zip", "bob/takeout-002.zip"),
        (f"{TAKEOUT}-001.zip", "takeout-20240101T120001Z-002.zip"),
        ("iCloud Photos Part 1 of 2.zip", "iCloud Photos Part 2 of 3.zip"),
    ],
)
def test_other_archives_stay_apart(paths):
    assert sorted(in_sets(paths)) == [[path] for path in sorted(paths)]


def test_two_copies_of_one_export_are_two_sources():
    one, two = ([f"{folder}/{TAKEOUT}-00{n}.zip" for n in (1, 2)] for folder in "ab")
    assert in_sets(one + two) == [one, two]
