"""What the commits 35194b1, f7c129b and 2a70141 stored opens whole. See tests/fixtures."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from systems import only_on_linux
from world import QUARANTINE, World, visible, wait_until

from dedupd.daemon.quarantine.roles import Copy, OldKeeper, OldSidecar, UserChoice
from dedupd.daemon.system.locks import locked
from dedupd.index.records import Mark

FIXTURES = Path(__file__).parents[1] / "fixtures"
BASE = Path("/tmp/dedupd-released-state")  # the index holds hashes of its paths
HELD = {
    *("inbox/exact.jpg", "inbox/poorer.jpg", "inbox/pair.jpg", "inbox/pair.xmp", "inbox/v.mp4"),
    "library/chosen.jpg",
}
CUT_SHORT = {"inbox/cut.jpg", "inbox/cut.xmp"}
pytestmark = only_on_linux("those releases ran on Linux, and their index holds its paths")


def unpacked(name, pool):
    with locked(f"{BASE}.lock"), tarfile.open(FIXTURES / name) as archive:
        shutil.rmtree(BASE, ignore_errors=True)
        archive.extractall(BASE, filter="data")
        yield World(BASE, pool)
        shutil.rmtree(BASE)


@pytest.fixture
def released(pool):
    yield from unpacked("released_state.tar.gz", pool)


@pytest.fixture
def second(pool):
    yield from unpacked("second_release.tar.gz", pool)


@pytest.fixture
def third(pool):
    yield from unpacked("third_release.tar.gz", pool)


def held_names(world):
    return {str(Path(p.path).relative_to(world.root)) for held in world.held() for p in held.parts}


def recorded_digests(world):
    records = (json.loads(path.read_bytes()) for path in world.root.glob(f"{QUARANTINE}/*/*.json"))
    return {file["path"]: file["sha256"] for record in records for file in record["files"]}


def test_the_index_the_journal_the_log_and_the_quarantine_open_whole(released):
    log, digests = (released.state / "events.jsonl").read_text("utf-8"), recorded_digests(released)
    assert (len(list((released.state / "journal").iterdir())), set(digests)) == (
        1,
        HELD | CUT_SHORT,
    )
    assert released.json("log") == [json.loads(line) for line in log.splitlines()]
    released.cli("check")  # which undoes the move that was cut short
    assert (held_names(released), set(visible(released.root)) >= CUT_SHORT) == (HELD, True)

    assert {event["event"] for event in released.once()} == {"quarantined"}
    assert held_names(released) == HELD | CUT_SHORT
    assert [held.chosen for held in released.held()].count(True) == 1
    with released.open_state() as state:
        assert Mark.KEPT in state.catalog.entry(f"{released.root}/library/kept.jpg").marks
        assert Mark.RESTORED in state.catalog.entry(f"{released.root}/inbox/restored.jpg").marks
    assert not released.findings()

    released.cli("restore", "--all")
    back = visible(released.root)
    assert {name: hashlib.sha256(back[name]).hexdigest() for name in digests} == digests
    assert (released.state / "events.jsonl").read_text("utf-8").startswith(log)


def test_its_fingerprints_still_find_a_match_and_its_held_files_can_be_purged(released):
    for name in ("library/2.jpg", "library/v.mp4"):
        [answer] = released.json("query", shutil.copy(released.root / name, released.base))
        assert str(released.root / name) in [match["path"] for match in answer["matches"]]
    released.once()
    released.cli("purge", "--older-than", "0", "--yes")
    assert not released.held()


def test_its_quarantine_opens_without_its_state_folder(released):
    shutil.rmtree(released.state)
    released.once()
    released.cli("restore", "--all")
    assert set(visible(released.root)) >= HELD | CUT_SHORT


ROLES = {
    "inbox/a.jpg": Copy(),
    "Photos/chosen.jpg": UserChoice(),
    "Photos/merged.jpg.xmp": OldSidecar(f"{BASE}/pictures/Photos/merged.jpg.xmp"),
    "Backup/merged.jpg": Copy(f"{BASE}/pictures/Photos/merged.jpg.xmp"),
    "Photos/replaced.jpg": OldKeeper(),
    "Backup/replaced.jpg": Copy(),
}


def roles_in(world):
    return {str(Path(held.lead.path).relative_to(world.root)): held.role for held in world.held()}


def test_the_second_releases_holds_keep_their_roles_and_each_batch_can_be_undone(second):
    log, digests = (second.state / "events.jsonl").read_text("utf-8"), recorded_digests(second)
    assert roles_in(second) == ROLES and list(second.root.rglob(".dedupd-part*"))
    assert not second.once()
    assert (roles_in(second), second.findings()) == (ROLES, [])
    assert not (second.root / "Cut").exists() and "New/new.jpg" in visible(second.root)
    for _ in ("import", "clean", "review"):
        assert not second.cli("undo", "--yes").err
    second.cli("restore", "--all")
    back = {name: hashlib.sha256(data).hexdigest() for name, data in visible(second.root).items()}
    assert back.items() >= digests.items()
    assert back.keys() - digests.keys() == {"Photos/a.jpg", "Photos/a.xmp", "Photos/merged.jpg"}
    assert (second.state / "events.jsonl").read_text("utf-8").startswith(log)


@pytest.mark.parametrize("has_state", [True, False])
def test_the_second_releases_quarantine_can_be_purged(second, has_state):
    if not has_state:
        shutil.rmtree(second.state)
    second.once()
    before = visible(second.root)
    assert roles_in(second) == ROLES
    assert "chosen.mov; NO COPY" in second.cli("purge", "--older-than", "0", "--yes").out
    assert (second.held(), visible(second.root)) == ([], before)


def versions_in(world):
    answers = world.json(
        "query", *(world.root / "Photos" / n for n in ("crop.jpg", "framed.jpg")), code=None
    )
    return [Path(match["path"]).name for answer in answers for match in answer["matches"]]


def test_the_third_releases_index_and_quarantine_open_whole(third):
    assert not third.once()
    assert (held_names(third), third.findings()) == ({"inbox/a.jpg"}, [])
    third.cli("restore", "--all")
    assert "inbox/a.jpg" in visible(third.root)


def test_a_daemon_links_the_versions_in_an_old_index(third):
    with third.daemon():
        wait_until(lambda: versions_in(third) == ["shot.jpg", "b.jpg"])


def test_listing_similar_pictures_links_the_versions_in_an_old_index(third):
    assert len(third.json("groups", "--similar")) == 2
    with third.open_state() as state:
        assert not state.catalog.versions.unread_count()
