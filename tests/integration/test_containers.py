"""The table of video containers, and the walks that all readers share."""

import importlib
import io

import pytest
from movies import box, compared, could_go, movie, remuxed, side, with_fields

from dedupd.index.containers import videos, wholeness
from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange, boxes, claimed_boxes
from dedupd.index.damage.health import is_damaged
from dedupd.index.formats import VIDEO_SUFFIXES, Format, sniff
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import contents_of
from dedupd.index.metadata.dates.headers import header_of
from dedupd.index.metadata.model.meanings import CREATED, TAKEN, facts_of

QUICKTIME_1970 = 2_082_844_800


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


@pytest.mark.parametrize(
    ("created", "day"),
    [
        (QUICKTIME_1970 + 1_330_000_000, "2012-02-23"),
        (1_330_000_000, "2012-02-23"),  # counted from 1970
        (7, None),
        *((QUICKTIME_1970 + start + 7, None) for start in (0, 315_532_800, 978_307_200)),
    ],
)
def test_a_videos_date_for_filing_and_its_date_as_a_fact_agree(created, day):
    data = with_fields(movie(), b"mvhd", 4, ">I", created)
    header, days = header_of(io.BytesIO(data), len(data)), [day] if day else []
    assert [str(taken.moment)[:10] for taken in header.dates((51.5, -0.1))] == days
    assert bool(header.roughly_taken) == bool(day)
    facts = facts_of(contents_of(side(data), limits=Limits()))
    shown = [fact.shown for fact in facts if fact.name in (CREATED, TAKEN)]
    assert [each[:10].replace(":", "-") for each in shown] == days
