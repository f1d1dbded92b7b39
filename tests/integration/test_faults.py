"""Fail, or crash at, the Nth file or store operation of each action, and again in recovery."""

import itertools
import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from faults import fault_at, force_moves_by
from pictures import encode, photo
from systems import IS_WINE, own
from world import QUARANTINE, World, visible

from dedupd.daemon.check.audit import audit
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.plan import Plan, QuarantineStep
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.quarantine.mover import Move, Return
from dedupd.daemon.quarantine.proof import Proof
from dedupd.daemon.quarantine.snapshot import look_at
from dedupd.daemon.settings import load
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.errors import only
from dedupd.daemon.system.native import native
from dedupd.index.errors import DedupdError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits
from dedupd.index.records import FileState, Mark

pytestmark = pytest.mark.slow

PICTURE, SIDECAR = encode(photo(0).resize((48, 36))), b"rating 5"
FINGERPRINT = read_bytes(PICTURE, "", limits=Limits()).fingerprint
KEEPERS = {"library/a.jpg": PICTURE, "library/a.xmp": SIDECAR}
COPIES = {"inbox/b.jpg": PICTURE, "inbox/b.xmp": SIDECAR}


@pytest.fixture(params=["rename", "link", "placeholder", "copy"])
def filesystem(request, monkeypatch):
    force_moves_by(request.param, monkeypatch)
    return request.param


@pytest.fixture
def in_memory():
    """Making and deleting thousands of small trees is most of the cost on a disk."""
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    ) as folder:
        yield Path(folder).resolve()


def proof_of(paths):
    return Proof("identical", paths[0], "", look_at(paths))


class Scene:
    def __init__(self, base):
        self.world = World(base, None)
        self.settings, self.record = load(str(self.world.config)), None

    @contextmanager
    def ready_for(self, action):
        """A fresh library. Yields the state, and the action as a function."""
        for folder in (self.world.root, self.world.state):
            shutil.rmtree(folder, ignore_errors=True)
        paths = [str(self.world.put(name, data)) for name, data in (KEEPERS | COPIES).items()]
        (self.world.state / "index").mkdir(parents=True)
        (self.world.state / "reserve").touch()
        with StateFolder(self.settings) as state:
            state.roots.activate([str(self.world.root)])
            for path in paths:
                fingerprint = FINGERPRINT if path.endswith("jpg") else None
                state.index_writer.add_placed(path, fingerprint, FileState.LIBRARY, Mark.WAS_WHOLE)
            if action == "hold":
                plan = self.plan(state, paths[2])
                yield state, lambda: run_here(state.gate.run(plan), Limits())
                return
            if self.record:  # the same files are held the same way, without being judged again
                only(state.mover.hold([Move(self.record, proof_of(paths[2:]))], "user"))
            else:
                run_here(state.gate.run(self.plan(state, paths[2])), Limits())
                [self.record] = state.held_table
            proof = proof_of([part.held for part in self.record.parts])
            wanted = Move(self.record, proof) if action == "purge" else Return(self.record)
            yield state, lambda: getattr(state.mover, action)([wanted], "user")

    def plan(self, state, path):
        entry, rules = state.catalog.entry(path), state.context.rules(Occasion.COMMAND)
        return Plan(
            (QuarantineStep(run_here(Lookup(state.context, rules).for_entry(entry), Limits())),)
        )

    def damage(self, state):
        """What a fault has left for recovery to work on. Only ids and times differ between runs."""
        paths = [*self.world.root.rglob("*"), *self.world.state.glob("journal/*")]
        names = (re.sub("[0-9a-f]{16}", "", str(path)) for path in paths)
        is_whole = (p.is_file() and p.read_bytes()[-1:] in (b"\n", b"\xd9", b"5") for p in paths)
        log = Path(state.log.path).read_bytes() if os.path.exists(state.log.path) else b""
        return (
            frozenset(zip(names, is_whole, strict=True)),
            len(state.held_table),
            log.count(b"}"),
            log[-1:] == b"\n",
        )

    def check(self, state, action, filesystem):
        state.mover.recover()
        assert [*audit(state), state.catalog.inconsistency()] == [""]
        logged = Counter((e["event"], Path(e["path"]).suffix) for e in state.log.read())
        outside = visible(self.world.root)
        if filesystem == "placeholder":  # the claim on a name may be left, as an empty file
            outside = {
                name.replace(" (restored)", ""): data for name, data in outside.items() if data
            }
        inside = {p.name: p.read_bytes() for p in (self.world.root / QUARANTINE).glob("2*/*/*")}
        if len(state.held_table):
            assert (outside, inside) == (KEEPERS, {"b.jpg": PICTURE, "b.xmp": SIDECAR})
            expected = ["quarantined"]
        else:
            assert (outside, inside) == (KEEPERS | ({} if action == "purge" else COPIES), {})
            done = {"restore": "restored", "purge": "purged"}
            expected = ["quarantined", done[action]] if action in done else []
        assert logged == Counter(itertools.product(expected, (".jpg", ".xmp")))
        assert not list(self.world.root.rglob(".dedupd-part*"))
        return bool(len(state.held_table))


@pytest.mark.parametrize("crash", [False, True], ids=["fail", "crash"])
@pytest.mark.parametrize("action", ["hold", "restore", "purge"])
def test_every_file_stays_whole_and_is_logged_once(in_memory, filesystem, action, crash):
    scene, outcomes, tried = Scene(in_memory), set(), {}
    is_thorough = filesystem == "rename" and not IS_WINE  # where each file operation is slow
    for first in itertools.count(1):
        for second in itertools.count(1):
            with scene.ready_for(action) as (state, act):
                with fault_at(first, crash) as reached:
                    act()
                is_new = tried.setdefault(scene.damage(state), first) == first
                with fault_at(second, crash) as reached_again:
                    state.mover.recover()
                # For a plain rename, recovery from each distinct damage meets each fault. The rest
                # get one run in which it meets a fault again and again, each a step later.
                later = itertools.count(2)
                while reached_again and not (is_new and is_thorough):
                    with fault_at(next(later), crash) as reached_again:
                        state.mover.recover()
                outcomes.add(scene.check(state, action, filesystem))
            if not reached_again:
                break
        if not reached:
            break
    assert first > 15
    assert outcomes == {True, False}


def test_a_file_swapped_in_at_the_last_moment_is_put_back(tmp_path, monkeypatch):
    scene, rename = Scene(tmp_path.resolve()), native.rename_exclusively

    def swap_then_rename(source, target):
        if source.endswith(own("inbox/b.jpg")) and QUARANTINE not in source:
            Path(source).write_bytes(b"another picture")
        rename(source, target)

    with scene.ready_for("hold") as (state, act):
        monkeypatch.setattr(native, "rename_exclusively", swap_then_rename)
        with pytest.raises(DedupdError):
            act()
        assert not len(state.held_table)
    assert visible(scene.world.root) == KEEPERS | COPIES | {"inbox/b.jpg": b"another picture"}


def test_a_copy_whose_keeper_vanishes_with_it_is_put_back(tmp_path, monkeypatch):
    """As when one share is mounted twice, and the two files were one."""
    scene, rename = Scene(tmp_path.resolve()), native.rename_exclusively

    def rename_both(source, target):
        (scene.world.root / "library/a.jpg").unlink(missing_ok=True)
        rename(source, target)

    with scene.ready_for("hold") as (_, act):
        monkeypatch.setattr(native, "rename_exclusively", rename_both)
        with pytest.raises(DedupdError):
            act()
    assert COPIES.items() <= visible(scene.world.root).items()
