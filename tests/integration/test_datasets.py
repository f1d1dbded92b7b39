import csv
import json
import os
import tomllib

import numpy as np
import pytest
from pictures import decode, encode, jpeg, photo, put
from PIL import Image, ImageDraw, ImageFilter
from scenes import pan, still_scene
from world import visible

from dedupd.index.datasets.variants import VARIANTS


def tree(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def test_leaks_are_named_by_kind_and_nothing_is_written(world):
    train, val, test = (world.root / name for name in ("train", "val", "test"))
    for seed in range(3):
        put(train / f"{seed}.jpg", jpeg(seed))
        put(val / f"{seed}.jpg", jpeg(10 + seed))
    put(val / "twice in one split.jpg", jpeg(10))
    assert "0 of 4" in world.cli("leaks", train, val).out
    mirrored = put(val / "m.JPG", encode(decode(jpeg(1)).transpose(0), quality=70))
    from_val = put(test / "v", jpeg(11))
    (test / "link.jpg").symlink_to(train / "2.jpg")
    (test / "loop").symlink_to(test)
    put(test / "broken.jpg", b"no")
    before = tree(world.root)
    done = world.cli("leaks", train, val, test, "--json", code=1)
    rows = map(json.loads, done.out.splitlines())
    assert {r["file"]: (r["matches"][0]["path"], r["matches"][0]["kind"]) for r in rows} == {
        str(mirrored): (str(train / "1.jpg"), "copy"),
        str(from_val): (str(val / "1.jpg"), "exact"),
        str(test / "link.jpg"): (str(train / "2.jpg"), "exact"),
    }
    assert "2 exact, 1 copy" in done.err
    assert "skipped" in done.err
    assert tree(world.root) == before
    assert not world.state.exists()
    assert "lies in" in world.cli("leaks", world.root, val, code=2).err


def kept(plan):
    return {row["path"].rpartition(os.sep)[2] for row in plan if row["action"] == "keep"}


def test_prune_drops_clones_and_keeps_the_sharpest_of_a_burst(world):
    frame = photo(0)
    files = {
        f"blur{n}.jpg": encode(frame.filter(ImageFilter.GaussianBlur(n)), quality=92)
        for n in (1, 2, 3)
    }
    files |= {
        "sharp.jpg": jpeg(0),
        "other.jpg": jpeg(1),
        "other copy.jpg": jpeg(1),
        "blur1 copy.jpg": files["blur1.jpg"],
    }
    for name, data in files.items():
        world.put(name, data)
    before = tree(world.root)
    plan = world.json("prune", world.root, "--export", world.base / "plan.CSV")
    assert kept(plan) == {"sharp.jpg", "other.jpg"}
    tiers = sorted(row["tier"] for row in plan if row["keeper"])
    assert tiers == ["exact clone"] * 2 + ["near clone"] * 3
    assert {row["keeper"].rpartition(os.sep)[2] for row in plan if row["keeper"]} == kept(plan)
    with open(world.base / "plan.CSV", newline="") as file:
        assert [row["path"] for row in csv.DictReader(file)] == [row["path"] for row in plan]
    assert (
        "never overwrites"
        in world.cli("prune", world.root, "--export", world.base / "plan.CSV", code=2).err
    )
    assert tree(world.root) == before


def test_prune_keeps_the_one_frame_where_something_enters(world):
    for name, data in still_scene().items():
        world.put(name, data)
    assert len(stay := kept(world.json("prune", world.root))) == 2
    assert "visitor.jpg" in stay


def test_a_long_pan_does_not_collapse_by_chaining(world):
    for name, data in pan().items():
        world.put(name, data)
    plan = world.json("prune", world.root)
    assert 4 <= len(kept(plan)) < len(plan) * 0.6
    for row in (row for row in plan if row["keeper"]):
        assert row["keeper"].rpartition(os.sep)[2] in kept(plan)
        assert abs(int(row["path"][-7:-4]) - int(row["keeper"][-7:-4])) <= 10


def test_prune_applies_through_the_quarantine_with_labels_and_is_undone(world):
    files = {"images/train/shared.jpg": jpeg(1), "images/train/shared.txt": b"caption"}
    files["images/train/shared.png"] = encode(decode(jpeg(1)), "PNG")
    mask = Image.new("L", (64, 64))
    ImageDraw.Draw(mask).ellipse((9, 9, 50, 50), 255)
    for stem in ("a", "bb"):
        files |= {f"images/train/{stem}.jpg": jpeg(0), f"images/train/{stem}.json": b"{}"}
        files |= {
            f"labels/train/{stem}.txt": b"0 0.5 0.5",
            f"masks/train/{stem}.png": encode(mask, "PNG"),
        }
    for name, data in files.items():
        world.put(name, data)
    world.cli("prune", world.root / "images", "--yes")
    gone = files.keys() - visible(world.root).keys()
    assert gone == {name for name in files if "/bb." in name} | {"images/train/shared.png"}
    assert not world.findings()
    assert "nothing to watch" in world.cli("run", "--once", code=2).err
    world.cli("restore", world.root / "images")
    assert visible(world.root) == files


def methods(result):
    return {method["name"]: method for method in result["methods"]}


def test_calibrate_measures_every_method_on_a_users_pictures(world):
    for seed in range(4):
        world.put(f"{seed}.jpg", jpeg(seed))
    world.put("a copy, which is no false match.jpg", jpeg(0))
    [result] = world.json("calibrate", world.root, "--plot", world.base / "plot.png")
    assert (result["files"], result["pairs"], result["true_pairs"]) == (64, 240, 60)
    recall = {name: method["recall_by_kind"] for name, method in methods(result).items()}
    assert all(list(by_kind) == list(VARIANTS) for by_kind in recall.values())
    assert (recall["pHash"]["mirror"], recall["pHash, 8 turns"]["mirror"]) == (0, 1)
    assert (recall["SHA-256"]["jpeg 75"], recall["pHash"]["grey"]) == (0, 1)
    verified = recall["pHash + verification"]
    assert (verified["jpeg 75"], verified["watermark"], verified["grey"]) == (1, 0, 0)
    assert set(tomllib.loads("\n".join(result["suggested"]))["match"]) == {
        "radius",
        "similar_radius",
    }
    assert np.asarray(Image.open(world.base / "plot.png")).std() > 10


def test_calibrate_without_a_folder_sets_its_corpus_beside_the_published(world):
    out = world.cli("calibrate", "--sample", 4).out
    assert "Beside the published result" in out
    assert "odd radius adds nothing" in out


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,b.jpg,1\na.jpg,c.jpg,1\nb.jpg,c.jpg,0\na.jpg,d.jpg,0",
        "My pairs\nid,label,x,y\n0,1,a.jpg,b.jpg\n1,1,a.jpg,c.jpg\n"
        "2,0,b.jpg,c.jpg\n3,0,a.jpg,d.jpg",
        '\ufeffFirst;Second;Label\r\n"a.jpg"; b.jpg;Same\r\n\r\n'
        "a.jpg;c.jpg;YES\r\nb.jpg;c.jpg;No\r\na.jpg;d.jpg;different\r\n",
    ],
)
def test_calibrate_scores_labelled_pairs(world, text):
    for name, seed in zip("abcd", (0, 0, 1, 0), strict=True):
        world.put(f"{name}.jpg", jpeg(seed))
    [result] = world.json("calibrate", "--pairs", world.put("pairs.csv", text.encode()))
    [row] = methods(result)["SHA-256"]["rows"]
    assert row == {"threshold": 0, "precision": 0.5, "recall": 0.5, "f1": 0.5, "false_matches": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a.jpg,a.jpg,maybe", "line 1: no label"),
        ("0,a.jpg,a.jpg,1", "head its column"),
        ("a.jpg,a.jpg,1\na.jpg,x.jpg,0", "line 2: there is no file"),
        ("", "at least one"),
    ],
)
def test_a_bad_row_of_pairs_is_named(world, text, words):
    world.put("a.jpg", jpeg(0))
    assert words in world.cli("calibrate", "--pairs", world.put("p.csv", text.encode()), code=2).err
