"""Merges of random libraries, read back by ExifTool. EXAMPLES=200 tries more of them."""

import os
import random
from collections import defaultdict

import pytest
from commands import merged, purged, undone
from tagged import picture, sidecar, takeout

pytestmark = pytest.mark.usefixtures("jobs_here")
SEEDS = range(int(os.environ.get("EXAMPLES", 5)))
LONG = "x" * 46
# Names that share sidecars, or seem to.
NAMES = ("a", "a_01", "A", "a(1)", f"{LONG}1", f"{LONG}2", "K\u00e4se", "Ka\u0308se")
# Each kind of value, and the tags under which a gallery looks for it.
KINDS = {
    "keyword": ("Subject", "Keywords"),
    "caption": ("Description", "ImageDescription"),
    "title": ("Title",),
    "author": ("Creator", "Artist"),
    "date": ("DateTimeOriginal",),
}


def some_tags(rng, number):
    """Every value shows which picture it is of: by `of3`, or by the year 2003."""
    word = f"{rng.choice(['lake', 'lake', 'Zürich & <co>'])} of{number}"
    choices = [
        *(f"-{name}={rng.randrange(4)} of{number}" for name in ("Subject", "IPTC:Keywords")),
        f"-{rng.choice(['Description', 'ImageDescription'])}={word}",
        *(f"-Title={word}", f"-Creator={word}", f"-DateTimeOriginal=200{number}:05:04 10:11:12"),
    ]
    return rng.sample(choices, rng.randrange(3))


def mess(rng, tool):
    files, numbers = {}, {}
    for folder in ("Photos", "Backup", "Backup 2"):
        for count, name in enumerate(rng.sample(NAMES, 4)):
            number = count if folder == "Photos" else rng.randrange(5)
            plain, path = picture(number, small=rng.random() < 0.3), f"{folder}/{name}.jpg"
            tags, numbers[path] = some_tags(rng, number), number
            files[path] = tool.tagged(plain, *tags) if tags else plain
            if rng.random() < 0.4:
                noted = tool.tagged(sidecar(), *some_tags(rng, number), suffix=".xmp")
                files[rng.choice([f"{path}.xmp", f"{folder}/{name}.xmp"])] = noted
            if rng.random() < 0.4 and folder != "Photos":
                notes = f"{LONG}({count})" if name.startswith(LONG) else f"{name}.jpg"
                time = {"timestamp": str(int((30.5 + number) * 31_557_600))}
                said = takeout(f"lake of{number}", title=f"{name}.jpg", photoTakenTime=time)
                files[f"{folder}/{notes}.json"] = said
    return files, numbers


def values_in(tool, data, suffix):
    tags, found = tool.read(data, "-a", suffix=suffix), defaultdict(set)
    for kind, names in KINDS.items():
        for value in (value for tag, value in tags.items() if tag.partition(":")[2] in names):
            found[kind] |= set(map(str, value if isinstance(value, list) else [value]))
    return found


def shown(tool, files, path):
    """As in a gallery: what the sidecar has of a kind hides what the picture has."""
    notes = files.get(f"{path}.xmp") or files.get(path.removesuffix(".jpg") + ".xmp") or sidecar()
    return values_in(tool, files[path], ".jpg") | values_in(tool, notes, ".xmp")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_keeper_gains_only_its_own_pictures_values_and_shows_all_that_it_did(world, tool, seed):
    before, numbers = mess(rng := random.Random(seed), tool)
    after = merged(world, before, *rng.choice([(), ("--keeper-wins",)]))
    for path in numbers.keys() & after.keys():
        if (written := after.get(f"{path}.xmp")) != before.get(f"{path}.xmp"):
            for kind, values in values_in(tool, written, ".xmp").items():
                mark = f"200{numbers[path]}:" if kind == "date" else f"of{numbers[path]}"
                assert all(mark in value for value in values), (path, values)
        now = shown(tool, after, path)
        for kind, values in shown(tool, before, path).items():
            assert values <= now.get(kind, set()), (path, kind)
    assert not world.json("check")
    assert not world.json("clean", "--merge"), "a second merge still finds work"
    assert purged(world) if seed % 2 else undone(world) == before
