import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from movies import movie
from pictures import decode, encode, jpeg
from serving import Client, free_port, serving
from systems import IS_WINDOWS, NOT_TEXT, has_mode
from world import visible, wait_until


@pytest.fixture
def served(world):
    """A daemon with http.listen."""
    port, inbox = free_port(), world.root / "inbox"
    world.configure(http__listen=f"127.0.0.1:{port}", http__inbox=inbox, http__max_upload_mb=1)
    world.put("a.jpg", jpeg(0))
    with world.daemon():
        yield Client(port, (world.state / "token").read_text("utf-8").strip())


@pytest.fixture
def review(world):
    """Call it to start a server with no daemon."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(serving(world))


def poorer(seed=0):
    return encode(decode(jpeg(seed)), quality=70)


def test_query_status_metrics_and_the_schema(world, served):
    (world.base / "probe.jpg").write_bytes(poorer())
    [expected] = world.json("query", world.base / "probe.jpg")[0]["matches"]
    [match] = served("POST", "/api/query", poorer()).json["matches"]
    assert match == expected | {"id": match["id"]}
    assert served("GET", "/api/status").json == world.json("status")[0]
    assert b"\ndedupd_files 1.0\n" in served("GET", "/metrics").data
    paths = served("GET", "/openapi.json").json["paths"]
    assert set(paths) == {"/api/query", "/api/images", "/api/status", "/metrics"}
    assert has_mode((world.state / "token"), 0o600)


def test_an_upload_lands_unless_the_daemon_would_quarantine_it(world, served):
    refused = served.upload("copy.jpg", poorer())
    assert (refused.status, refused.json["match"]["path"]) == (409, str(world.root / "a.jpg"))
    assert served.upload("2024/é.jpg", poorer(1)).status == 201
    better = served.upload("2024/é.jpg", jpeg(1))
    assert (better.status, better.json["name"]) == (201, "é (uploaded).jpg")
    wait_until(world.is_idle)
    assert visible(world.root / "inbox") == {
        "2024/é.jpg": poorer(1),
        "2024/é (uploaded).jpg": jpeg(1),
    }
    (world.root / "a.jpg").unlink()
    assert served.upload("copy.jpg", poorer()).status == 201


def test_of_simultaneous_uploads_exactly_one_lands(world, served):
    def upload(number):
        return served.upload(f"{number % 6}.jpg", jpeg(1) + bytes(number % 2)).status

    with ThreadPoolExecutor(12) as threads:
        assert sorted(threads.map(upload, range(12))) == [201] + [409] * 11
    assert len(visible(world.root / "inbox")) == 1


def test_bad_uploads_are_refused_and_leave_nothing(world, served):
    (world.root / "inbox").mkdir()
    names = ["", "../b.jpg", "x/../../b.jpg", f"{world.base}/b.jpg", "..\\b.jpg", "b\0.jpg"]
    names += [".dedupd-quarantine/b.jpg", "b.jpg/", "x" * 300]
    names += ["C:b.jpg", "a.jpg:b.jpg", "CON.jpg", "x./b.jpg", "b?.jpg"] * IS_WINDOWS
    assert {served.upload(name, jpeg(1)).status for name in names} == {400}
    assert {served.upload("b.jpg", body).status for body in (b"", b"text", jpeg(1)[:3000])} == {422}
    assert served.upload("b.mp4", b"text").status == 422
    declared = {"Authorization": f"Bearer {served.token}", "Content-Length": str(10**12)}
    assert served("POST", "/api/images?name=b.jpg", None, declared).status == 413
    assert served.upload("b.jpg", iter([bytes(1 << 20), b"1"])).status == 413
    assert not os.listdir(world.root / "inbox")
    assert not (world.base / "b.jpg").exists()


def test_an_upload_follows_no_link(world, served):
    (world.root / "inbox").mkdir()
    (world.root / "inbox/out").symlink_to(world.base)
    assert served.upload("out/b.jpg", jpeg(1)).status == 400
    assert os.listdir(world.root / "inbox") == ["out"]
    assert not (world.base / "b.jpg").exists()


def test_an_upload_needs_an_inbox(review):
    assert review().upload("b.jpg", jpeg(1)).status == 503


def test_a_port_that_is_taken_is_a_plain_error(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        world.configure(http__listen=f"127.0.0.1:{taken.getsockname()[1]}")
        assert "cannot listen" in world.cli("run", world.root, code=2).err


def test_a_turned_heic_copy_is_shown_aligned(world, review):
    import pillow_heif

    pillow_heif.register_heif_opener()
    keeper = encode(decode(jpeg(0)), "HEIF", quality=90)
    turned = decode(keeper).resize((320, 240)).rotate(90, expand=True)
    assert not world.survivors({"a.heic": keeper}, {f"{NOT_TEXT}.jpg": encode(turned, quality=85)})
    call = review()
    [item] = call("POST", "/page/quarantine", {}).json["items"]
    assert item["file"]["path"].endswith(f"{NOT_TEXT}.jpg")
    assert decode(call("GET", f"/page/pictures/{item['keeper']['id']}?side=120").data).size == (
        120,
        90,
    )
    pair = f"/page/pairs/{item['keeper']['id']}/{item['id']}"
    views = [decode(call("GET", f"{pair}/{view}").data) for view in ("aligned", "difference")]
    assert [view.size for view in views] == [(320, 240)] * 2
    assert np.asarray(views[1]).mean() < 25


def test_an_upload_is_stored_under_a_suffix_that_fits_its_content(world, served):
    png = encode(decode(jpeg(2)), "PNG")
    sent = {"a.png": jpeg(1), "b.JPG": png, "c.html": jpeg(3), "d": jpeg(4), "e.JPEG": jpeg(5)}
    sent |= {"f.jpg": movie(), "g.MOV": movie(1)}
    stored = [served.upload(name, data).json["name"] for name, data in sent.items()]
    assert stored == ["a.jpg", "b.png", "c.html.jpg", "d.jpg", "e.JPEG", "f.mp4", "g.MOV"]
    assert [os.path.basename(each["path"]) for each in world.events("uploaded")] == stored
