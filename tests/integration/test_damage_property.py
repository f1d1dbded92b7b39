"""Harm a file of each kind in each way. No good file goes, and healing loses no byte of either."""

import os
import random
from dataclasses import replace

import pytest
from harm import HARMS, KINDS, cut, emptied, flipped, foreign_block, lost_end, rot, whole, zeros
from world import visible

from dedupd.index.comparison import Side
from dedupd.index.damage.examining import examine
from dedupd.index.damage.good_copies import judge
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import complete, read_bytes

pytestmark = pytest.mark.slow

ROUNDS = max(1, int(os.environ.get("EXAMPLES", "0")) // 100)
# Harm that comes after a scan is tried only where that makes a difference, unless there is time.
_KEEPING_SIZE = [harm for harm in HARMS if harm not in (cut, emptied)]
CASES = [(harm, False) for harm in HARMS]
CASES += [(harm, True) for harm in (_KEEPING_SIZE if ROUNDS > 1 else [flipped, foreign_block])]


def everything(world):
    """The contents of all files, those in the quarantine too."""
    return {path.read_bytes() for path in world.root.rglob("*") if path.is_file()}


def must_heal(kind, harm, was_indexed_whole):
    """Of the others, nothing may show which of the two is the good one."""
    if harm in (zeros, emptied) or (harm is lost_end and kind in ("bmp", "tif")):
        return False
    return harm not in (flipped, foreign_block) or was_indexed_whole or kind == "png"


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(("harm", "was_indexed_whole"), CASES)
@pytest.mark.usefixtures("jobs_here")
def test_no_good_file_goes_and_healing_loses_nothing(world, harm, was_indexed_whole, seed):
    rng = random.Random(f"{harm.__name__} {seed}")
    good = {kind: whole(kind, 100 * seed + n) for n, kind in enumerate(KINDS)}
    bad = {kind: harm(data, rng) for kind, data in good.items()}
    ours = {kind: world.root / f"Photos/{n}.{kind}" for n, kind in enumerate(KINDS)}
    for n, kind in enumerate(KINDS):
        world.put(ours[kind], good[kind] if was_indexed_whole else bad[kind])
        world.put(f"Backup/{n}.{kind}", good[kind])
    world.once()
    if was_indexed_whole:
        for kind in KINDS:
            rot(world, ours[kind], bad[kind])
        world.cli("damaged", "--scrub", code=1)
    before = visible(world.root)

    listed = {row["file"]: row for row in world.json("damaged", code=1)}
    world.cli("clean", "--merge", "--yes")

    in_sight, stored = set(visible(world.root).values()), everything(world)
    assert [kind for kind in KINDS if good[kind] not in in_sight] == []
    assert [kind for kind in KINDS if bad[kind] not in stored] == []
    healed = {kind for kind in KINDS if ours[kind].read_bytes() == good[kind]}
    expected = {kind for kind in KINDS if must_heal(kind, harm, was_indexed_whole)}
    assert healed >= expected and (expected or not healed)
    assert all(ours[kind].read_bytes() == bad[kind] for kind in set(KINDS) - healed)
    assert all(listed[str(ours[kind])]["good_copy"] for kind in healed)
    assert not world.findings()
    if healed:
        world.cli("undo", "--yes")
        assert visible(world.root) == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_good_file_is_never_called_the_damaged_one_whatever_its_twin_holds(kind):
    def examined(data):
        side = Side("", read_bytes(data, f"a.{kind}", limits=Limits()).fingerprint, data)
        if side.fingerprint.is_incomplete:
            side = replace(side, fingerprint=complete(side, limits=Limits()).fingerprint)
        return replace(side, fingerprint=examine(side, limits=Limits()))

    rng, good = random.Random(kind), examined(whole(kind))
    for _ in range(8 * ROUNDS):
        data = bytearray(good.data[: rng.choice([None, None, 3, 40, 700, 9000])])
        for _ in range(rng.randint(1, 4)):  # headers are where parsers go wrong
            at = rng.randrange(min(len(data), rng.choice([40, 400, 4000])))
            data[rng.choice([at, at, -at])] = rng.choice([0, 255, rng.randrange(256)])
        verdict = judge(examined(bytes(data)), good, limits=Limits())
        assert not verdict or verdict.is_subject_damaged
