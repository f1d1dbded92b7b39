"""A file is called unreadable only for a fault of its own, and only until the readers change."""

import os
from contextlib import contextmanager

import bad_decoders
import pytest
from movies import movie, remuxed
from pictures import decode, encode, jpeg, put
from PIL import Image

from dedupd.daemon.pipeline import loop
from dedupd.index import jobs, rules
from dedupd.index.errors import InternalError, UnreadableError
from dedupd.index.imaging.decode import decoding


@contextmanager
def broken(job, decoder, suffix):
    """Files with this suffix get the bad decoder, in the workers that a command starts."""
    sound = getattr(jobs, job)

    def chosen(first, *rest):
        is_hit = getattr(first, "path", first).endswith(suffix)
        return jobs.Job(f"bad_decoders:{decoder}", ()) if is_hit else sound(first, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, job, chosen)
        patch.setenv("PYTHONPATH", os.path.dirname(bad_decoders.__file__), prepend=os.pathsep)
        yield


CASES = {
    "picture": ("reading", ".jpg", jpeg(0), encode(decode(jpeg(0)).resize((240, 180)), "PNG")),
    "video": ("completing", ".mp4", movie(), remuxed(movie(), "mov")),
}


def matches_of(world, data):
    [row] = world.cli("query", "--json", put(world.base / "copy", data)).out.splitlines()
    return row.count('"path"')


@pytest.mark.parametrize("case", CASES)
def test_a_fault_in_dedupd_is_named_and_leaves_no_mark_on_the_file(world, case):
    job, suffix, data, copy = CASES[case]
    world.put(f"a{suffix}", data)
    world.put("b.png", encode(decode(jpeg(1)), "PNG"))
    with broken(job, "slip", suffix):
        said = world.cli("run", "--once", world.root, code=2)
    assert "a fault in dedupd" in said.err and "TypeError" in said.err
    assert not world.events("unreadable")
    assert matches_of(world, jpeg(1)) == 1
    world.once()
    assert matches_of(world, copy) == 1


def test_a_drive_is_not_safe_to_wipe_after_a_fault_in_dedupd(world):
    world.put("a.jpg", jpeg(0))
    world.once()
    put(world.base / "card/a.jpg", jpeg(0))
    with broken("reading", "slip", ".jpg"):
        said = world.cli("missing", world.base / "card", code=2)
    assert "Do not wipe" in said.out and "a fault in dedupd" in said.err


@pytest.mark.parametrize("case", CASES)
def test_an_unreadable_file_is_tried_again_once_the_readers_have_changed(world, monkeypatch, case):
    job, suffix, data, copy = CASES[case]
    world.put(f"a{suffix}", data)
    with broken(job, "refuse", suffix):
        world.cli("run", "--once", world.root)
    assert len(world.events("unreadable")) == 1
    world.once()
    world.cli("query", put(world.base / "copy", copy), code=1)
    monkeypatch.setattr(loop, "readers_version", lambda: "a later one")
    world.once()
    assert matches_of(world, copy) == 1
    assert not world.findings()


def test_a_file_that_is_still_unreadable_is_not_reported_again(world, monkeypatch):
    world.put("a.jpg", jpeg(0)[:300])
    world.put("b.mp4", movie()[:3000])
    world.once()
    assert len(world.events("unreadable")) == 2
    monkeypatch.setattr(loop, "readers_version", lambda: "a later one")
    assert world.once() == []
    assert world.json("status")[0]["pending"] == 0


def test_a_decoder_that_is_installed_or_replaced_changes_the_readers(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(rules, "_DECODERS", ("some_decoder",))
    without = rules.readers_version.__wrapped__()
    put(tmp_path / "some_decoder.py", b"version = 1")
    monkeypatch.syspath_prepend(tmp_path)
    first = rules.readers_version.__wrapped__()
    put(tmp_path / "some_decoder.py", b"version = 10")
    assert len({without, first, rules.readers_version.__wrapped__()}) == 3


def test_the_same_error_is_the_files_if_pillow_raises_it_and_ours_if_we_do():
    with pytest.raises(UnreadableError), decoding():
        Image.new("L", (1, 1)).resize(None)
    with pytest.raises(InternalError), decoding():
        Image.new("L", (1, 1)).no_such_method()
