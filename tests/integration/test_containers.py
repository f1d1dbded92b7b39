"""The table of video containers, and the walks that all readers share."""

import importlib
import io

import pytest
from movies import box, compared, could_go, movie, remuxed, side

from dedupd.index.containers import videos, wholeness
from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange, boxes, claimed_boxes
from dedupd.index.damage.health import is_damaged
from dedupd.index.formats import VIDEO_SUFFIXES, Format, sniff


def test_one_row_adds_a_container_whose_files_then_stay(monkeypatch):
    data = remuxed(movie(), "nut")
    assert sniff(data[: videos.HEAD_BYTES], "a.nut") is None
    row = videos.Container("nut", b"nut/multimedia container\0")
    monkeypatch.setattr(videos, "CONTAINERS", (*videos.CONTAINERS, row))

    fingerprint = side(data, "a.nut").fingerprint
    assert fingerprint.format is Format.VIDEO and not is_damaged(fingerprint)
    assert round(fingerprint.clip.seconds) == 2 and fingerprint.clip.glimpses
    assert "does not read in full" in compared(data, movie()).adds
    assert not could_go(data, movie()) and not could_go(data + b"a note", data)
    assert not wholeness.video_is_cut_short(io.BytesIO(data[:-100]))

    sized = row._replace(promised_size=lambda whole: len(data))
    monkeypatch.setattr(videos, "CONTAINERS", (sized,))
    assert is_damaged(side(data[:-100], "a.nut").fingerprint)


@pytest.mark.parametrize("row", videos.CONTAINERS, ids=lambda row: row.demuxer)
def test_a_row_names_a_reader_that_exists_and_gives_its_suffixes(row):
    assert {f".{suffix}" for suffix in row.suffixes.split()} <= VIDEO_SUFFIXES
    if row.reader:
        assert importlib.import_module(f"dedupd.index.video.readers.{row.reader}").read


def test_a_box_that_is_cut_short_is_claimed_but_is_not_whole():
    whole = ByteRange.of(io.BytesIO(box(b"ftyp", b"isom") + box(b"mdat", bytes(20))[:-5]))
    assert [(each.name, each.end) for each in claimed_boxes(whole)] == [("ftyp", 12), ("mdat", 40)]
    assert [(each.name, each.end) for each in boxes(whole)] == [("ftyp", 12), (LOOSE_BYTES, 35)]
