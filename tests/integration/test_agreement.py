"""On any scene, the daemon, `clean`, `missing`, `import`, `query` and the page decide alike."""

import os
import random
from collections import defaultdict
from functools import cache

import pytest
from page_requests import EVERYTHING, groups, plan
from pictures import decode, encode, put
from serving import serving
from tagged import dated, picture
from world import World, name_in, visible

from dedupd.daemon.system.paths import slashed

pytestmark = pytest.mark.usefixtures("jobs_here")
FOLDERS = "", "Rome", "Oslo 2014", "2021/05", "New folder", "Downloads", "Albums/Best of", "Gran"
SEEDS = range(int(os.environ.get("EXAMPLES", 8)))


@cache
def version(number, kind):
    return {
        "same": lambda: picture(number),
        "small": lambda: picture(number, small=True),
        "tagged": lambda: picture(number, "lake"),
        "saved again": lambda: encode(decode(picture(number)), quality=70),
    }[kind]()


def scene(seed):
    """The library's files and the new ones, each as its picture's number, bytes and year."""
    rng, files = random.Random(seed), {}
    kinds = ["same"] * 4 + ["small", "tagged", "saved again"]
    for folder in FOLDERS:
        for number in rng.sample(range(10), rng.randint(0, 6)):
            name = rng.choice([f"IMG_{number}.jpg", f"DSC_{number}.jpg"])
            data = version(number, rng.choice(kinds))
            files[f"{folder}/{name}".lstrip("/")] = number, data, rng.randint(2010, 2013)
    new_folders = rng.sample(FOLDERS, 4)
    is_new = {n: os.path.dirname(n) in new_folders or rng.random() < 0.2 for n in files}
    return [{name: files[name] for name in files if is_new[name] == new} for new in (False, True)]


def lay_out(top, files):
    for name, (_, data, year) in files.items():
        dated(put(top / name, data), year)
    return top


def with_new_files(world, owned, new):
    lay_out(world.root, owned)
    world.once()
    lay_out(world.root, new)
    return world


def moving_by_query(world, top, names):
    answers = world.json("query", *(top / name for name in names), "--limit", 100, code=None)
    moving = (each["file"] for each in answers if any(m["moves"] for m in each["matches"]))
    return {name_in(path, top) for path in moving}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_daemon_the_commands_and_the_page_move_the_same_files(world, pool, seed):
    owned, new = scene(seed)
    with_new_files(world, owned, new)
    listed = (file for group in world.json("groups") for file in group["files"] if file["moves"])
    by_groups = {name_in(file["path"], world.root) for file in listed}
    by_query = moving_by_query(world, world.root, new)
    with serving(world) as call:
        groups(call)
        shown = plan(call, "quarantine/duplicates", EVERYTHING)["plan"]["files"]
    world.cli("clean", "--yes")
    by_clean = {*owned, *new} - {*visible(world.root)}
    assert by_clean == by_groups == {slashed(file["path"]) for file in shown} != set()

    other = with_new_files(World(world.base / "other", pool), owned, new)
    other.once()
    by_daemon = {*owned, *new} - {*visible(other.root)}
    assert by_daemon == by_query == by_clean & {*new}


@pytest.mark.parametrize("seed", SEEDS)
def test_missing_and_import_lack_just_what_a_query_would_keep(world, seed):
    owned, new = scene(seed)
    card = lay_out(with_new_files(world, owned, {}).base / "card", new)
    rows = {name_in(r["file"], card): r for r in world.json("missing", card, code=None)}
    lacking = set(rows)
    # To `query`, the card is no source, so its folders give no labels.
    labelled = {name for name, row in rows.items() if "its folder's name says" in row["reason"]}
    assert lacking - labelled == {*new} - moving_by_query(world, card, new) - labelled

    world.cli("import", card, "--to", world.root / "new", "--yes", code=0)
    copied = {name_in(e["source"], card) for e in world.events("added") if "source" in e}
    assert copied <= lacking and not world.json("missing", card)
    by_picture = defaultdict(list)
    for name in copied:
        by_picture[new[name][0]].append(new[name][1])
    assert by_picture.keys() == {new[name][0] for name in lacking}
    assert all(len(set(versions)) == len(versions) for versions in by_picture.values())
