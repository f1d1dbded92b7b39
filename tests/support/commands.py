"""Set a scene, run a command on it as a user would, and look at what is left."""

import shutil

from pictures import put
from tagged import HISTORY, dated, picture, sidecar
from world import name_in, visible

EDITED = {
    "Photos/a.jpg": picture(),
    "Photos/a.jpg.xmp": sidecar("ours", more=HISTORY),
    "Backup/a.jpg": picture(0, "beach"),
}


def cleaned(world, files, *options):
    for name, data in files.items():
        dated(world.put(name, data), 2020)
    world.once()
    world.cli("clean", *options, "--yes")
    assert not world.findings()
    return set(visible(world.root))


def merged(world, files, *options):
    for name, data in files.items():
        dated(world.put(name, data), 2020)
    world.once()
    said = world.cli("clean", "--merge", *options, "--yes")
    after = visible(world.root)
    world.once()
    assert (visible(world.root), said.err, world.findings()) == (after, "", [])
    return after


def undone(world):
    world.cli("undo", "--yes")
    world.once()
    assert not world.findings()
    return visible(world.root)


def purged(world):
    before = {held.id for held in world.held()}
    world.cli("purge", "--older-than", "0", "--yes")
    return before <= {event["id"] for event in world.events("purged")}


def drive(world, library, files):
    for name, data in library.items():
        world.put(name, data)
    world.once()
    (card := world.base / "card").mkdir(exist_ok=True)
    for name, data in files.items():
        dated(put(card / name, data), 2005)
    return card


def lacks(world, card):
    rows = world.json("missing", card, code=1)
    assert len({row["file"] for row in rows}) == len(rows)
    return {name_in(row["file"], card): row["why"] for row in rows}


def imported(world, card, *options):
    world.cli("import", card, "--to", world.root / "new", *options, "--yes")
    after = visible(world.root / "new")
    world.once()
    assert (visible(world.root / "new"), world.findings()) == (after, [])
    return after


def rebuilt(world):
    shutil.rmtree(world.state / "index")
    world.once()


def moving(world, *folders):
    return [f["path"] for g in world.json("groups", *folders) for f in g["files"] if f["moves"]]


def is_anywhere(world, data):
    """In sight or in the quarantine."""
    return any(data in path.read_bytes() for path in world.root.rglob("*") if path.is_file())


def purge_and_repair(world):
    world.once()
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    world.cli("check", "--repair", code=None)
