"""Kill the one command, fill its disk or pull its source, at each step of carrying out its plan."""

import itertools
import os
import shutil
from contextlib import contextmanager

import pytest
from archives import tarred
from faults import fault_at, force_moves_by
from pictures import put
from tagged import CLIP, dated, picture, sidecar, takeout
from world import visible

from dedupd.daemon.cli.main import main
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.quarantine import additions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("jobs_here")]

STRIDE = 1 if "EXAMPLES" in os.environ else 11
LIBRARY = {"a.jpg": picture(0, small=True), "b.jpg": picture(1), "b.jpg.xmp": sidecar("ours")}
DRIVE = {"a.jpg": picture(0), "b.jpg": picture(1, "beach")}
TAKEOUT = {"c.jpg": picture(2), "c.jpg.json": takeout("lake", title="c.jpg"), "c.mov": CLIP}


def pulled_at(number, sources):
    @contextmanager
    def fault():
        count, reached, fill = itertools.count(1), [], additions._fill

        def pulling(*arguments):
            if next(count) == number:
                reached.append(sources.rename(sources.with_name("pulled")))
            return fill(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(additions, "_fill", pulling)
            yield reached

    return fault()


@pytest.mark.parametrize("accident", ["killed", "full", "pulled"])
def test_nothing_is_lost_and_the_same_command_finishes_the_job(world, monkeypatch, accident):
    force_moves_by("rename", monkeypatch)
    sources, carry_out = world.base / "sources", Gate.carry_out
    for name, data in DRIVE.items():
        dated(put(sources / "drive" / name, data), 2020)
    packed = put(sources / "takeout.tgz", tarred(TAKEOUT))
    command = "import", sources / "drive", packed, "--to", world.root, "--merge", "--yes"
    reached = []

    def cut_short(gate, plan, run_all):
        is_pulled = accident == "pulled"
        fault = fault_at(number, accident == "killed", only_changes=True)
        with pulled_at(number, sources) if is_pulled else fault as noted:
            reached.append(noted)
            list(carry_out(gate, plan, run_all))
        raise KeyboardInterrupt

    for number in itertools.count(1, 1 if accident == "pulled" else STRIDE):
        for folder in (world.root, world.state):
            shutil.rmtree(folder, ignore_errors=True)
        for name, data in LIBRARY.items():
            dated(world.put(name, data), 2020)
        with monkeypatch.context() as patch:
            patch.setattr(Gate, "carry_out", cut_short)
            main(["--config", str(world.config), *map(str, command)])
        if not sources.exists():
            sources.with_name("pulled").rename(sources)
        assert "safe to wipe" in world.cli(*command).out, number
        found = visible(world.root)
        words = {name: found.pop(f"{name}.jpg.xmp") for name in "bc"}
        assert found == TAKEOUT | {"a.jpg": picture(0), "b.jpg": picture(1)}, number
        assert b"ours" in words["b"] and b"beach" in words["b"] and b"lake" in words["c"]
        assert not world.findings() and not list(world.root.rglob(".dedupd-part*"))
        if not reached[-1]:
            break
    assert number > 5
