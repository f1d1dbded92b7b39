"""Cut the power, crash or fail at each step of a group of moves, restores, purges or additions."""

import itertools
import os
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from faults import fault_at, force_moves_by
from pictures import encode, photo, put
from power_cuts import power_cut_at
from systems import only_on_linux
from world import QUARANTINE, World, name_in, visible

from dedupd.daemon.check.audit import audit
from dedupd.daemon.engine.plan import Add, Plan, Purge, Restore
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.folders import emptied_by
from dedupd.daemon.planners.groups import survey
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.state.folder import pool_for
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.limits import Limits
from dedupd.index.records import FileState, Mark

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("jobs_here"),
]
A, B = (encode(photo(seed).resize((48, 36))) for seed in range(2))
PRINTS = {data: read_bytes(data, "", limits=Limits()).fingerprint for data in (A, B)}
KEEPERS = {"Photos/a.jpg": A, "Photos/a.xmp": b"rating 5", "Photos/b.jpg": B}
COPIES = {"Backup/a.jpg": A, "Backup/a.xmp": b"rating 5", "Backup/more/b.jpg": B}
# The state folder, the quarantine and the pictures may each be on a disk of their own.
LOSSES = {
    "all": lambda path: True,
    "none": lambda path: False,
    "state": lambda path: "/state/" in path,
    "quarantine": lambda path: QUARANTINE in path,
    "pictures": lambda path: "/pictures/" in path and QUARANTINE not in path,
}
EVENTS = {"hold": "quarantined", "restore": "restored", "purge": "purged", "add": "added"}


def fresh(world, action):
    for folder in (world.root, world.state):
        shutil.rmtree(folder, ignore_errors=True)
    put(world.state / "reserve", b"")
    files = KEEPERS if action == "add" else KEEPERS | COPIES
    for name, data in files.items():
        world.put(name, data)
    state = world.open_state()
    state.roots.activate([str(world.root)])
    scan(world, state)
    return state


def scan(world, state):
    for name, data in visible(world.root).items():
        path = str(world.root / name)
        state.index_writer.add_placed(path, PRINTS.get(data), FileState.LIBRARY, Mark.WAS_WHOLE)


def plan_for(world, state, action):
    """All that is left to do of the action."""
    if action == "add":
        absent = (name for name in COPIES if not (world.root / name).exists())
        steps = [Add(str(world.root / n), len(COPIES[n]), data=COPIES[n]) for n in absent]
    elif action == "hold":
        rules, run_all = state.context.rules(Occasion.COMMAND), pool_for(state.settings).map
        plan = survey(state.context, rules, run_all, lambda *_: None).plan("clean")
        return replace(plan, emptied=emptied_by(plan, [str(world.root)], []))
    else:
        steps = map(Purge if action == "purge" else Restore, state.held_table)
    return Plan(tuple(steps), command=action)


def carry_out(state, plan):
    return [result for _, result in state.gate.carry_out(plan, pool_for(state.settings).map)]


def require_whole(world, state, action):
    """Each copy is in one place, with its sidecar, and the log agrees. Gives how many are done."""
    state.mover.recover()
    state.additions.recover()
    assert [*audit(state), state.catalog.inconsistency()] == [""]
    assert not list(world.root.rglob(".dedupd-part*"))
    outside = visible(world.root)
    held = {name_in(p.path, world.root) for h in state.held_table for p in h.parts}
    back = outside.keys() - KEEPERS.keys()
    assert KEEPERS.items() <= outside.items() <= (KEEPERS | COPIES).items() and not held & back
    assert action in ("purge", "add") or held | back == COPIES.keys()
    done = {"hold": held, "purge": COPIES.keys() - held}.get(action, back)
    logged = (e["path"] for e in state.log.read() if e["event"] == EVENTS[action])
    assert Counter(name_in(path, world.root) for path in logged) == Counter(done)
    return len(done)


@pytest.mark.parametrize(
    ("action", "way"),
    [(action, "rename") for action in EVENTS]
    + [("hold", "link"), ("hold", "copy"), ("restore", "copy"), ("add", "link")],
)
@only_on_linux("the power cut finds open files in /proc")
def test_a_group_is_whole_and_logged_once_after_any_cut(tmp_path, monkeypatch, action, way):
    force_moves_by(way, monkeypatch)
    world, outcomes = World(tmp_path.resolve(), None), set()
    for loses_name in LOSSES.values() if way == "rename" else [LOSSES["quarantine"], LOSSES["all"]]:
        for number in itertools.count(1):
            with fresh(world, action) as state:
                if action in ("restore", "purge"):
                    carry_out(state, plan_for(world, state, "hold"))
                plan = plan_for(world, state, action)
                with power_cut_at(number, loses_name) as reached:
                    carry_out(state, plan)
                outcomes.add(done := require_whole(world, state, action))
                assert reached or done == len(COPIES)  # what was reported as done has lasted
            if not reached:
                break
    assert {0, len(COPIES)} <= outcomes


@pytest.mark.parametrize("crash", [False, True], ids=["fail", "crash"])
@pytest.mark.parametrize("action", ["hold", "restore", "purge"])
def test_a_fault_in_one_move_of_a_group_harms_none_and_the_rest_can_follow(
    tmp_path, monkeypatch, action, crash
):
    force_moves_by("rename", monkeypatch)
    world, outcomes = World(tmp_path.resolve(), None), set()
    for number in itertools.count(1):
        with fresh(world, action) as state:
            if action != "hold":
                carry_out(state, plan_for(world, state, "hold"))
            plan = plan_for(world, state, action)
            with fault_at(number, crash, only_changes=True) as reached:
                carry_out(state, plan)
            outcomes.add(require_whole(world, state, action))
            if action == "hold":  # a move that was undone has changed its file's ctime
                scan(world, state)
            carry_out(state, plan_for(world, state, action))
            assert require_whole(world, state, action) == len(COPIES)
        if not reached:
            break
    assert outcomes > {0, len(COPIES)}


@pytest.mark.parametrize("crash", [False, True], ids=["fail", "crash"])
def test_undo_brings_back_every_folder_and_its_litter_after_any_fault(tmp_path, monkeypatch, crash):
    force_moves_by("rename", monkeypatch)
    world, litter = World(tmp_path.resolve(), None), {"Backup/more/.DS_Store": b"view"}
    for number in itertools.count(1):
        with fresh(world, "hold") as state:
            world.put(*next(iter(litter.items())))
            plan = plan_for(world, state, "hold")
            with fault_at(number, crash, only_changes=True) as reached:
                carry_out(state, plan)
            assert reached or not (world.root / "Backup").exists()
            if undo := undoing.last_undo(state.gate):
                carry_out(state, undo.plan)
            assert visible(world.root) == KEEPERS | COPIES | litter
        if not reached:
            break


def test_a_group_needs_one_more_sync_for_each_picture_and_no_more(world, monkeypatch):
    def syncs(copies):
        for number in range(copies):
            world.put(f"Backup/{copies} {number}.jpg", A)
        world.once()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", (synced := []).append)
            world.cli("clean", world.root / "Backup", "--yes")
        return len(synced)

    world.configure(inboxes=[world.root / "none"])
    world.put("Photos/a.jpg", A)
    syncs(1)
    assert syncs(30) - syncs(10) == 20
