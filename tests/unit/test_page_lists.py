"""Filters and pages of the review page's lists, and the choice of a burst's frame."""

import errno
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import encode, photo
from PIL import Image, ImageFilter
from systems import own

from dedupd.daemon.planners.review.frames import FrameQuality, best_of, in_time_order
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.policy.files import File, Occasion, Place, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.web.page.lists.rows import Filter, Rows, Sort, Window, page_of, row_of
from dedupd.daemon.web.page.wording import readable, worded
from dedupd.index.comparison import Side
from dedupd.index.datasets.frame_features import features_of
from dedupd.index.formats import Format
from dedupd.index.limits import Limits
from dedupd.index.records import Fingerprint, Stamp, Trait

_FEW = st.integers(0, 3)


@given(st.lists(st.tuples(_FEW, _FEW, _FEW, st.booleans()), max_size=30), st.sampled_from(Sort))
def test_paging_shows_each_row_once_whatever_is_dealt_with_on_the_way(drawn, sort):
    rows = {f"{n:02}": row_of(f"{n:02}", [f"/p/{a}"], b, c) for n, (a, b, c, _) in enumerate(drawn)}
    everything, seen, window = sorted(rows), [], Window(sort=sort)

    def page(window):
        return page_of(Rows(rows.values()).matching(Filter(), sort), window, 4)

    while True:
        shown, ends = page(window)
        seen += [row.id for row in shown]
        for row in shown:
            if drawn[int(row.id)][3]:
                del rows[row.id]
        if staying := [row for row in shown if row.id in rows]:
            assert page(Window(sort=sort, after=ends["after"], until=ends["until"]))[0] == staying
        if not ends["beyond"]:
            break
        window = Window(sort=sort, after=ends["until"])
    assert sorted(seen) == everything
    shown, ends = page(Window(sort=sort, backwards=True))
    left = {row.id for row in shown}
    while ends["before"]:
        shown, ends = page(Window(sort=sort, until=ends["after"], backwards=True))
        left |= {row.id for row in shown}
    assert left == rows.keys()
    assert len(shown) == min(4, len(rows))


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"folder": own("/p/2020")}, "ab"),
        ({"folder": own("/p/2020/Zürich/")}, "b"),
        ({"search": "ZÜRICH  img"}, "b"),
        ({"search": "zurich"}, "b"),
        ({"search": "cr2"}, "c"),
        ({"since": 20, "before": 30}, "b"),
    ],
)
def test_a_filter_takes_whole_folders_any_spelling_and_companions(wanted, found):
    mac = unicodedata.normalize("NFD", own("/p/2020/Zürich/IMG.jpg"))
    paths = {"a": [own("/p/2020/IMG.jpg")], "b": [mac, own("/p/2020/Zürich/b.xmp")]}
    paths["c"] = [own("/p/2020 old/c.jpg"), own("/p/2020 old/c.CR2")]
    rows = Rows(row_of(id, each, 10 * n, 0, each) for n, (id, each) in enumerate(paths.items(), 1))
    assert "".join(row.id for row in rows.matching(Filter(**wanted), Sort.OLDEST)) == found


@pytest.mark.parametrize(
    ("label", "raw", "shown"),
    [
        ("FNumber", ("12/5", ""), ("f/2.4", "")),
        ("ExposureTime", ("1/120", "5/2"), ("1/120 s", "2.5 s")),
        ("ApertureValue", ("4845/1918", "3/0"), ("2.526", "3/0")),
        ("FocalLength", ("41201/10000", "103/25"), ("41201/10000", "103/25")),
        (
            "Flash",
            ("False, False, 2, False, 0", "True, False, 3, True, 0"),
            ("did not fire, off", "fired, auto"),
        ),
        ("title", ("1/2", "24/7"), ("1/2", "24/7")),
    ],
)
def test_tags_are_readable_and_two_that_differ_still_do(label, raw, shown):
    assert readable(label, *raw) == shown


def test_a_reason_has_short_paths_and_neither_advice_for_the_terminal_nor_an_error_number():
    short = shortener(["/mnt/Old", "/mnt/Pictures"])
    assert "/mnt" not in worded(because(Why.KEPT_FOLDER, "/mnt/Old/a b"), short)
    assert worded(because(Why.ALBUM), short) == "its folder looks like an album"
    refused = OSError(errno.EACCES, "Permission denied", "/mnt/Old/a.jpg")
    assert worded(refused, short) == "Old/a.jpg: Permission denied"


@pytest.mark.parametrize("seed", range(3))
def test_sharpness_falls_with_blur_and_does_not_follow_the_exposure(seed):
    def sharpness(light, blur=0.7):
        pixels = np.asarray(photo(seed).filter(ImageFilter.GaussianBlur(blur))) * light
        pixels += np.random.default_rng(seed).normal(0, 2, pixels.shape)
        data = encode(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), quality=90)
        side = Side("", Fingerprint(b"", len(data), Format.JPEG, Trait(0), 480, 360), data)
        return features_of(side, limits=Limits()).sharpness

    usual = sharpness(1.0)
    assert [sharpness(light) for light in (0.35, 0.6, 1.2)] == pytest.approx([usual] * 3, rel=0.15)
    assert sharpness(0.35, blur=1.4) < 0.75 * usual


def frame(name, width=4000, step=4.0, traits=Trait(0), passing=""):  # noqa: B008
    known = Fingerprint(name.encode(), 1, Format.JPEG, traits, width, 3000, step)
    return File(f"/p/{name}.jpg", known, Stamp(1, 0, 0, 0), Place("/p", passing=passing))


@pytest.mark.parametrize(
    ("rival", "sharpness", "best"),
    [
        (frame("b"), 1.02, "b"),
        (frame("a_001"), 1.02, "a_001"),
        (frame("a_original"), 1.02, "a_original"),
        (frame("b", width=1600), 3.0, "a"),
        (frame("b", step=20.0), 3.0, "a"),
        (frame("b", traits=Trait.DAMAGED), 3.0, "a"),
        (frame("b", passing="/p"), 1.02, "a"),
        (frame("b", passing="/p"), 1.5, "b"),
    ],
)
def test_the_sharpest_frame_is_suggested_unless_it_is_the_poorer_file(rival, sharpness, best):
    frames = {b"a": FrameQuality(1.0), rival.fingerprint.digest: FrameQuality(sharpness)}
    assert best_of((frame("a"), rival), frames, Rules(Occasion.COMMAND))[0].path == f"/p/{best}.jpg"


@pytest.mark.parametrize(
    ("edit", "measured", "why"),
    [
        (frame("a-bw"), FrameQuality(1.3, "2024"), "named as its edit"),
        (frame("a (Edited)", width=8000, step=1.0), FrameQuality(1.3, "2024"), "named as its edit"),
        (frame("b"), FrameQuality(1.3, "2024", is_grey=True), "in colour"),
        (frame("b"), FrameQuality(1.3), "the camera's date"),
        (frame("b", width=3800), FrameQuality(1.3, "2024"), "the most pixels"),
        (frame("b"), FrameQuality(1.004, "2024"), "about as sharp as any"),
    ],
)
def test_an_original_is_suggested_over_its_edit_and_not_called_the_sharpest(edit, measured, why):
    frames = {b"a": FrameQuality(1.0, "2024"), edit.fingerprint.digest: measured}
    best, said = best_of((edit, frame("a")), frames, Rules(Occasion.COMMAND))
    assert best.path == "/p/a.jpg"
    assert said.endswith(why)


def test_frames_of_one_second_go_by_its_fractions():
    second = "2024-07-19T12:00:01"
    frames = {
        b"b": FrameQuality(1, second + ".5"),
        b"c": FrameQuality(1, second + ".25"),
        b"d": FrameQuality(1, second),
    }
    ordered = in_time_order(tuple(map(frame, "abcd")), frames)
    assert "".join(file.path[3] for file in ordered) == "dcba"
