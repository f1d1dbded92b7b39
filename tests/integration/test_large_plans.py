"""A plan that does not fit in memory is shown and carried out as a small one is."""

import random

import pytest
from pictures import jpeg
from tagged import sidecar
from world import visible

from dedupd.daemon.system import spill

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.mark.parametrize("seed", range(5))
def test_values_come_in_order_wherever_they_are_kept(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(spill, "MOST_IN_MEMORY", rng.randrange(60))
    added = [(rng.randbytes(2).hex().encode()[: rng.randrange(5)], n) for n in range(50)]
    values = spill.Spill()
    for order, number in added:
        values.append(number, order)
    assert len(values) == 50 and list(values) == [number for _, number in sorted(added)]


def test_the_same_is_said_moved_and_undone(world, monkeypatch):
    for folder in ("Photos", "Backup"):
        for n in range(6):
            world.put(f"{folder}/201{n % 2}/{n}.jpg", jpeg(n))
        world.put(f"{folder}/2010/0.jpg.xmp", sidecar("Oma"))
    world.put("Backup/2011/1.jpg.xmp", sidecar("Opa"))
    world.once()
    before = visible(world.root)

    def story():
        said = [world.cli(*command).out for command in (["groups"], ["clean", "--merge"])]
        world.cli("clean", "--merge", "--yes")
        cleaned = sorted(visible(world.root)), (world.root / "Backup").exists()
        world.cli("undo", "--yes")
        assert visible(world.root) == before
        return said, cleaned

    in_memory = story()
    monkeypatch.setattr(spill, "MOST_IN_MEMORY", 0)
    assert story() == in_memory and not in_memory[1][1]
