"""Filters and pages of the review page's lists, and the choice of a burst's frame."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dedupd.daemon.planners.review.frames import Frame, best_of, in_time_order
from dedupd.daemon.policy.files import File, Occasion, Place, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.web.page.lists.rows import Filter, Rows, Sort, Window, page_of, row_of
from dedupd.daemon.web.page.wording import readable, rewording
from dedupd.index.formats import Format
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
        left, ends = page(Window(sort=sort, after=ends["after"], until=ends["until"]))
        assert left == [row for row in shown if row.id in rows]
        if not ends["beyond"]:
            break
        window = Window(sort=sort, after=ends["until"])
    assert sorted(seen) == everything
    while ends["before"]:
        earlier, ends = page(Window(sort=sort, until=ends["after"], backwards=True))
        left = earlier + left
    assert sorted(row.id for row in left) == sorted(rows)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"folder": "/p/2020"}, "ab"),
        ({"folder": "/p/2020/Zürich/"}, "b"),
        ({"search": "ZÜRICH  img"}, "b"),
        ({"search": "zurich"}, "b"),
        ({"search": "cr2"}, "c"),
        ({"since": 20, "before": 30}, "b"),
    ],
)
def test_a_filter_takes_whole_folders_any_spelling_and_companions(wanted, found):
    mac = unicodedata.normalize("NFD", "/p/2020/Zürich/IMG.jpg")
    paths = {"a": ["/p/2020/IMG.jpg"], "b": [mac, "/p/2020/Zürich/b.xmp"]}
    paths["c"] = ["/p/2020 old/c.jpg", "/p/2020 old/c.CR2"]
    rows = Rows(row_of(id, each, 10 * n, 0) for n, (id, each) in enumerate(paths.items(), 1))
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


def test_a_sentence_gives_its_paths_from_their_roots():
    reworded = rewording("/mnt/Old", "/mnt/Pictures")
    assert reworded("/mnt/Old/a b.jpg, not /x/mnt/Old/c") == "Old/a b.jpg, not /x/mnt/Old/c"
    assert reworded(str(because(Why.ALBUM))) == "its folder looks like an album"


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
    frames = {b"a": Frame(1.0), rival.fingerprint.digest: Frame(sharpness)}
    assert best_of((frame("a"), rival), frames, Rules(Occasion.COMMAND))[0].path == f"/p/{best}.jpg"


@pytest.mark.parametrize(
    ("edit", "measured", "why"),
    [
        (frame("a-bw"), Frame(1.3, "2024"), "named as its edit"),
        (frame("a (Edited)", width=8000, step=1.0), Frame(1.3, "2024"), "named as its edit"),
        (frame("b"), Frame(1.3, "2024", is_grey=True), "in colour"),
        (frame("b"), Frame(1.3), "the camera's date"),
        (frame("b", width=3800), Frame(1.3, "2024"), "the most pixels"),
        (frame("b"), Frame(1.004, "2024"), "about as sharp as any"),
    ],
)
def test_an_original_is_suggested_over_its_edit_and_not_called_the_sharpest(edit, measured, why):
    frames = {b"a": Frame(1.0, "2024"), edit.fingerprint.digest: measured}
    best, said = best_of((edit, frame("a")), frames, Rules(Occasion.COMMAND))
    assert best.path == "/p/a.jpg"
    assert said.endswith(why)


def test_frames_of_one_second_go_by_its_fractions():
    second = "2024-07-19T12:00:01"
    frames = {b"b": Frame(1, second + ".5"), b"c": Frame(1, second + ".25"), b"d": Frame(1, second)}
    ordered = in_time_order(tuple(map(frame, "abcd")), frames)
    assert "".join(file.path[3] for file in ordered) == "dcba"
