"""On the real DINOv2 weights, and on a tiny CLIP with random weights that is made here."""

import importlib.util
import json
import string

import numpy as np
import pytest
from pictures import decode, encode, jpeg, put
from scenes import landscape, pan, still_scene
from world import wait_until

from dedupd.index.datasets.variants import synthetic
from dedupd.index.storage.store import Store

HAS_EXTRA = all(map(importlib.util.find_spec, ("torch", "transformers", "usearch")))
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="embeddings need the `semantic` extra")


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("clip")
    tokens = [*string.ascii_lowercase, *(c + "</w>" for c in string.ascii_lowercase)]
    vocabulary = {token: n for n, token in enumerate([*tokens, "<|startoftext|>", "<|endoftext|>"])}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    small = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.CLIPConfig(
        text_config=small | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53},
        vision_config=small | {"image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    prepare = {"crop_size": 32, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(prepare))
    return folder


def library(world, count=4):
    return [world.put(f"{seed}.jpg", jpeg(seed)) for seed in range(count)]


def cropped(seed):
    return encode(decode(jpeg(seed)).crop((60, 10, 470, 320)), quality=90)


def embedded(world):
    return world.json("status")[0]["embedded"]


@needs_extra
def test_dinov2_finds_a_crop_that_hashes_miss_and_never_moves_it(world):
    # To the model, all of `photo`'s pictures are one subject; so the others are of other kinds.
    pictures = [encode(synthetic(0)), encode(synthetic(3)), jpeg(2), encode(landscape(0))]
    paths = [world.put(f"{number}.jpg", data) for number, data in enumerate(pictures)]
    crop = put(world.base / "crop.jpg", cropped(2))
    world.once()
    world.cli("query", crop, code=1)
    world.configure(semantic__enabled=True)
    assert "warning" not in world.cli("run", "--once").out
    best = world.json("query", crop)[0]["matches"][0]
    assert (best["path"], best["kind"], best["moves"]) == (str(paths[2]), "similar", False)
    assert 0.8 < best["cosine"] < 1
    world.cli("query", crop, "--threshold", "0.9999", code=1)
    assert len(world.json("query", crop, "--threshold", "0.01", "--limit", 3)[0]["matches"]) == 3
    ranked = world.json("search", "--image", crop)
    assert (len(ranked), ranked[0]["path"]) == (4, str(paths[2]))
    assert "CLIP" in world.cli("search", "--text", "a lake", code=2).err
    assert world.survivors({}, {"crop.jpg": cropped(2)})


@needs_extra
def test_dinov2_serves_the_dataset_tools(world):
    world.configure(semantic__enabled=True)
    for name, data in still_scene().items():
        world.put(f"train/{name}", data)
    world.put("val/crop.jpg", cropped(2))
    [leak] = world.json("leaks", world.root / "train", world.root / "val", code=1)
    assert leak["matches"][0]["cosine"] > 0.8
    stay = [row["path"] for row in world.json("prune", world.root / "train") if not row["keeper"]]
    assert str(world.root / "train/visitor.jpg") in stay
    assert len(stay) <= 4


@needs_extra
def test_with_embeddings_every_pruned_frame_is_close_to_a_kept_one(world, tiny_clip):
    world.configure(semantic__enabled=True, semantic__model=tiny_clip)
    for name, data in pan().items():
        world.put(name, data)
    plan = world.json("prune", world.root, "--sibling", "0.99", "--near", "0.999")
    stay = {row["path"] for row in plan if not row["keeper"]}
    assert 3 < len(stay) < len(plan)
    assert all(row["keeper"] in stay and row["similarity"] >= 0.99 for row in plan if row["keeper"])


@needs_extra
def test_clip_ranks_by_text_as_the_model_itself_does(world, tiny_clip):
    import torch
    import transformers

    paths = library(world)
    world.configure(semantic__enabled=True, semantic__model=tiny_clip)
    world.cli("run", "--once", world.root)
    found = {row["path"]: row["cosine"] for row in world.json("search", "--text", "a lake")}
    pixels = np.array([decode(path.read_bytes()).resize((32, 32)) for path in paths]) / 255
    batch = torch.tensor((pixels - 0.5) / 0.25, dtype=torch.float32).permute(0, 3, 1, 2)
    tokens = transformers.AutoTokenizer.from_pretrained(tiny_clip)("a lake", return_tensors="pt")
    with torch.no_grad():
        out = transformers.CLIPModel.from_pretrained(tiny_clip)(pixel_values=batch, **tokens)
    expected = (out.image_embeds @ out.text_embeds[0]).tolist()
    assert [found[str(path)] for path in paths] == pytest.approx(expected, abs=0.01)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    [result] = world.json("calibrate", world.root, "--sample", 2)
    assert result["methods"][-1]["name"] == "embedding"


@needs_extra
def test_the_daemon_resumes_embedding_and_another_model_starts_over(world, tiny_clip):
    paths = library(world, 2)
    world.configure(semantic__enabled=True, semantic__model=tiny_clip)
    world.cli("run", "--once", world.root)
    world.put("while down.jpg", jpeg(5))
    with world.daemon():
        wait_until(lambda: embedded(world) == 3, 180)
        world.put("live.jpg", jpeg(6))
        wait_until(lambda: embedded(world) == 4, 180)
        paths[0].unlink()
        wait_until(lambda: embedded(world) == 3)
    world.configure(semantic__enabled=True)
    assert "3 of the pictures are not" in world.cli("search", "--image", paths[1], code=1).err
    world.cli("run", "--once")
    assert len(world.json("search", "--image", paths[1])) == 2


@needs_extra
def test_the_graph_agrees_with_exact_search_and_may_be_lost(tmp_path):
    from dedupd.index.semantic.vectors import Vectors

    rows = np.random.default_rng(0).normal(size=(2600, 24)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    store = Store(str(tmp_path))
    vectors = Vectors(store, "a model")
    vectors.adopt_model()
    for start, end in ((0, 2500), (2500, 2600)):  # the last hundred stay outside the graph
        with store.writing():
            for number in range(start, end):
                vectors.put(number + 1, rows[number])
        vectors.update_graph()

    def recall():
        shared = [
            {p - 1 for p, _ in vectors.nearest(row, 10)}
            & set(np.argsort(-(rows @ row))[:10].tolist())
            for row in rows[::40]
        ]
        return np.mean([len(each) for each in shared]) / 10

    assert recall() >= 0.99
    [graph] = tmp_path.glob("*.usearch")
    graph.write_bytes(b"cut short")
    assert recall() >= 0.99
    assert not Vectors(store, "another model").nearest(rows[0], 10)
    store.close()


@pytest.mark.parametrize("missing", ["extra", pytest.param("model", marks=needs_extra)])
def test_without_the_extra_or_the_model_it_says_so_and_hashing_goes_on(world, monkeypatch, missing):
    if missing == "extra":
        monkeypatch.setattr("dedupd.index.semantic.model._PACKAGES", ("not_installed",))
    remedy = "`semantic` extra" if missing == "extra" else "semantic.model"
    world.configure(semantic__enabled=True, semantic__model=world.base / "absent")
    [path] = library(world, 1)
    assert remedy in world.cli("run", "--once", world.root).out
    assert remedy in world.cli("query", put(world.base / "copy.jpg", jpeg(0))).err
    assert remedy in world.cli("search", "--image", path, code=2).err
