"""Fail, or crash at, the Nth file or store operation of an import, a merge and their undo."""

import itertools
import shutil
from argparse import Namespace
from collections import Counter

import pytest
from faults import fault_at, force_moves_by
from pictures import put
from tagged import CLIP, picture, sidecar
from world import visible

from dedupd.daemon.cli.commands.missing import inventory_of
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.drives.importing import ImportOptions, plan_import
from dedupd.daemon.planners.groups import survey
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.state.folder import pool_for
from dedupd.index import jobs
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.limits import Limits
from dedupd.index.records import FileState, Mark

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("jobs_here")]

CARD = {"x/a.jpg": picture(1), "x/a.mov": CLIP}
MESS = {
    "Photos/a.jpg": picture(0, "ours", small=True),
    "Photos/a.jpg.xmp": sidecar("rated"),
    "Backup/b.jpg": picture(),
    "Backup/b.mov": CLIP,
}
PRINTS = {
    data: read_bytes(data, name, limits=Limits()).fingerprint
    for name, data in MESS.items()
    if name.endswith("jpg")
}


@pytest.fixture
def decoding_once(monkeypatch):
    """The same pairs are compared in every round, and that is not what is tried here."""
    run, results = jobs.Job.run, {}

    def remembered(job, limits):
        if not job.function.endswith((":compare_each", ":merge")):
            return run(job, limits)
        key = job.function, repr(job.arguments)
        return results[key] if key in results else results.setdefault(key, run(job, limits))

    monkeypatch.setattr(jobs.Job, "run", remembered)


def quietly(*_):
    pass


class Command:
    """One command on a fresh library, by the steps that the command line takes."""

    def __init__(self, world, name):
        self.world, self.name = world, name
        self.before = MESS if name == "merge" else {}
        for path, data in CARD.items():
            put(world.base / "card" / path, data)

    def fresh(self):
        for folder in (self.world.root, self.world.state):
            shutil.rmtree(folder, ignore_errors=True)
        self.world.root.mkdir()
        put(self.world.state / "reserve", b"")
        self.state = state = self.world.open_state()
        self.pool = pool_for(state.settings)
        state.roots.activate([str(self.world.root)])
        for name, data in self.before.items():
            path = str(self.world.put(name, data))
            state.index_writer.add_placed(path, PRINTS.get(data), FileState.LIBRARY, Mark.WAS_WHOLE)
        return state

    def plan(self):
        keepers, run_all, card = self.state.context, self.pool.map, (str(self.world.base / "card"),)
        if self.name == "merge":
            rules = keepers.rules(Occasion.COMMAND)
            return survey(keepers, rules, run_all, quietly, merging=MergeOptions()).plan("clean")
        to, args = (
            str(self.world.root / "new"),
            Namespace(
                likely=False, prefer=None, rest=None, ignore=None, exclude=None, include=None
            ),
        )
        with inventory_of(card, self.state, run_all, args, to) as (inventory, run_all):
            found = list(inventory.missing(run_all, quietly))
            return plan_import(inventory, found, ImportOptions(to), run_all, quietly)[0]

    def do(self, plan):
        list(self.state.gate.carry_out(plan, self.pool.map))

    def undo(self):
        if undo := undoing.last_undo(self.state.gate):
            list(undoing.carry_out(self.state.gate, undo, self.pool.map))

    def recovered(self):
        """As the next start does. Gives what is then visible."""
        self.state.mover.recover()
        self.state.additions.recover()
        self.state.held_files.recheck_all(self.pool.run)
        assert not list(self.world.root.rglob(".dedupd-part*"))
        logged = Counter((e["event"], e.get("id"), e["path"]) for e in self.state.log.read())
        assert set(logged.values()) <= {1}
        return visible(self.world.root)


@pytest.mark.parametrize("crash", [False, True], ids=["fail", "crash"])
@pytest.mark.parametrize(
    ("cut", "way"),
    [("import", way) for way in ("rename", "link", "placeholder")] + [("undo", "rename")],
)
def test_an_import_leaves_no_partial_file_and_goes_on(world, monkeypatch, cut, way, crash):
    force_moves_by(way, monkeypatch)
    job, whole = Command(world, "import"), {f"new/{name}": data for name, data in CARD.items()}
    for number in itertools.count(1):
        with job.fresh():
            plan = job.plan()
            if cut == "undo":
                job.do(plan)
            with fault_at(number, crash, only_changes=crash) as reached:
                job.undo() if cut == "undo" else job.do(plan)
            assert job.recovered().items() <= whole.items()
            job.undo() if cut == "undo" else job.do(job.plan())
            assert job.recovered() == ({} if cut == "undo" else whole)
        if not reached:
            break
    assert number > 15


@pytest.mark.parametrize("crash", [False, True], ids=["fail", "crash"])
@pytest.mark.parametrize("cut", ["merge", "undo"])
def test_a_merge_hides_nothing_and_is_undone_to_the_byte(
    world, monkeypatch, decoding_once, cut, crash
):
    force_moves_by("rename", monkeypatch)
    job = Command(world, "merge")
    for number in itertools.count(1):
        with job.fresh():
            plan = job.plan()
            if cut == "undo":
                job.do(plan)
            with fault_at(number, crash, only_changes=True) as reached:
                job.undo() if cut == "undo" else job.do(plan)
            seen = job.recovered()
            assert {picture(), CLIP} <= set(seen.values()) and "Photos/a.jpg" in seen
            assert all(any(word in data for data in seen.values()) for word in (b"ours", b"rated"))
            job.undo()
            assert job.recovered() == MESS, number
        if not reached:
            break
    assert number > 40
