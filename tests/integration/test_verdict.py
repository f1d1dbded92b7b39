"""A property of the verdict on wiping, over random libraries and drives."""

import os
import random
from typing import NamedTuple

import pytest
from archives import PACKERS
from pictures import put
from tagged import CLIP, RAW, picture, sidecar, takeout

from dedupd.daemon.cli.main import main

pytestmark = pytest.mark.usefixtures("jobs_here")

SEEDS = range(int(os.environ.get("EXAMPLES", 24)))
# Each folder, the file that marks it, and whether a copy in it counts.
FOLDERS = {
    "Trip": ("", True),
    "Trip/Day 2": ("", True),
    "Backup": ("", True),
    "Trash": ("", False),
    "Library/Caches": ("", False),
    "immich": ("immich/.immich", False),
    "Page_files": ("Page.html", False),
}
FILES = {
    picture(seed, *words, small=small): (seed, {"picture", *words, *([] if small else ["in full"])})
    for seed in range(2)
    for words in ((), ("beach",))
    for small in (False, True)
}
COMPANIONS = {
    "{}.mov": lambda _: CLIP,
    "{}.CR2": lambda _: RAW,
    "{}.jpg.xmp": lambda _: sidecar("lake"),
    "{}.jpg.json": lambda name: takeout("grandma", title=f"{name}.jpg"),
}
WORDS = ("beach", "lake", "grandma", "Anna at the zoo")
TAG = "user.xdg.tags"


class Drawn(NamedTuple):
    folder: str
    name: str
    data: bytes
    companions: list[str]
    is_tagged: bool


def drawn(rng, number):
    name = rng.choice([f"IMG_{number}"] * 7 + ["Anna at the zoo"])
    companions = [each for each in COMPANIONS if rng.random() < 0.2]
    folder = rng.choice([*FOLDERS, "Trip", "Trip/Day 2"])
    return Drawn(folder, name, rng.choice(list(FILES)), companions, rng.random() < 0.15)


def write(top, chosen):
    for folder, name, data, companions, is_tagged in {each[:2]: each for each in chosen}.values():
        path = put(top / folder / f"{name}.jpg", data)
        for pattern in companions:
            put(top / folder / pattern.format(name), COMPANIONS[pattern](name))
        if is_tagged:
            os.setxattr(path, TAG, b"print")


def facts_in(top, folders_left_out=()):
    """Each picture's facts, as someone who looks at the files would find them."""
    facts = set()
    for path in top.rglob("*.jpg"):
        folder = path.parent.relative_to(top).as_posix()
        if ".dedupd" not in folder and folder not in folders_left_out:
            seed, own = FILES[path.read_bytes()]
            beside = [f.read_bytes() for f in path.parent.glob(f"{path.stem}.*") if f != path]
            said = {w for w in WORDS if w in path.stem or any(w.encode() in d for d in beside)}
            along = {data for data in beside if data in (CLIP, RAW)}
            facts |= {(seed, fact) for fact in (*own, *said, *along, *os.listxattr(path))}
    return facts


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_is_true_before_and_after_an_import(world, seed):
    rng, card = random.Random(seed), world.base / "card"
    ours = [drawn(rng, number) for number in range(rng.randint(2, 7))]
    # Many files of a drive are the library's own again, in another folder.
    theirs = [each._replace(folder=drawn(rng, 0).folder) for each in rng.sample(ours, 2)]
    theirs += [drawn(rng, 10 + number) for number in range(rng.choice([0, 0, 1, 3]))]
    write(world.root, ours), write(card, theirs)
    for marker, _ in FOLDERS.values():
        if marker:
            world.put(marker, b"x")
    world.once()
    source = card
    if not any(each.is_tagged for each in theirs) and (kind := rng.choice(["", "zip", "tgz"])):
        files = {p.relative_to(card).as_posix(): p.read_bytes() for p in card.rglob("*.*")}
        source = put(world.base / f"card.{kind}", PACKERS[kind](files))
    no_keepers = [folder for folder, (_, counts) in FOLDERS.items() if not counts]
    wanted, before = facts_in(card), facts_in(world.root, no_keepers)
    if main(["--config", str(world.config), "missing", str(source)]) == 0:
        assert wanted <= before
    options = [*rng.choice([(), ("--merge",)]), *rng.choice([(), ("--include", "deleted")])]
    options += ["--include", "system"]
    is_safe = "safe to wipe" in world.cli("import", source, "--to", world.root, *options, "-y").out
    left = world.json("missing", source, code=0 if is_safe else 1)
    assert {row["why"] for row in left} <= (set() if "deleted" in options else {"deleted"}), left
    wanted = facts_in(card, ["Trash"]) if left else wanted
    assert wanted | before <= facts_in(world.root, no_keepers)
    assert not world.findings()


def test_a_shares_snapshot_does_not_vouch_for_the_folder_that_it_shows(world):
    world.put("old/a.jpg", picture())
    world.put("~snapshot/daily.2024-07-14_0010/old/a.jpg", picture())
    world.once()
    assert "Do not wipe" in world.cli("missing", world.root / "old", code=1).out
