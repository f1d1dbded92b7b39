"""On the real DINOv2 and SigLIP, and on tiny models with random weights that are made here."""

import importlib.util
import io
import json
import shutil
import string

import numpy as np
import pytest
from pictures import decode, encode, jpeg, put
from PIL import Image, ImageDraw
from scenes import landscape, pan, still_scene
from world import wait_until

from dedupd.index.datasets.variants import synthetic
from dedupd.index.semantic.model import locate
from dedupd.index.storage.store import Store

HAS_EXTRA = all(map(importlib.util.find_spec, ("torch", "transformers", "usearch")))
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="embeddings need the `semantic` extra")
SMALL = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("clip")
    tokens = [*string.ascii_lowercase, *(c + "</w>" for c in string.ascii_lowercase)]
    vocabulary = {token: n for n, token in enumerate([*tokens, "<|startoftext|>", "<|endoftext|>"])}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    config = transformers.CLIPConfig(
        text_config=SMALL | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53},
        vision_config=SMALL | {"image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    prepare = {"crop_size": 32, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(prepare))
    return folder


@pytest.fixture(scope="module")
def tiny_siglip(tmp_path_factory):
    """Saved by Transformers itself, as a model that a user has tuned would be."""
    import sentencepiece
    import torch
    import transformers

    folder, pieces = tmp_path_factory.mktemp("siglip"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(string.ascii_lowercase)]),
        model_writer=pieces,
        model_type="char",
        minloglevel=2,
    )
    tokenizer = transformers.SiglipTokenizer(str(put(folder / "spiece.model", pieces.getvalue())))
    prepare = transformers.SiglipImageProcessorPil(size={"height": 48, "width": 48})
    transformers.SiglipProcessor(prepare, tokenizer).save_pretrained(folder)
    config = transformers.SiglipConfig(
        text_config=SMALL | {"vocab_size": 32, "bos_token_id": 1, "eos_token_id": 2},
        vision_config=SMALL | {"image_size": 48, "patch_size": 8},
    )
    torch.manual_seed(0)
    transformers.SiglipModel(config).save_pretrained(folder)
    return folder


def cosines_by_siglip_itself(folder, paths, words):
    import torch
    import transformers

    prepare = transformers.SiglipImageProcessorPil.from_pretrained(folder)
    pixels = prepare([decode(path.read_bytes()) for path in paths], return_tensors="pt")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(words, padding="max_length", return_tensors="pt")
    with torch.no_grad():
        out = transformers.SiglipModel.from_pretrained(folder)(**pixels, **tokens)
    return (out.image_embeds @ out.text_embeds[0]).tolist()


def cosines_by_search(world, paths, words):
    found = {row["path"]: row["cosine"] for row in world.json("search", "--text", words)}
    assert list(found.values()) == sorted(found.values(), reverse=True)
    return [found[str(path)] for path in paths]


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
    frames = list(still_scene().items())[-6:]
    world.put("train/first.jpg", frames[0][1])
    world.put("val/crop.jpg", cropped(2))
    [leak] = world.json("leaks", world.root / "train", world.root / "val", code=1)
    assert leak["matches"][0]["cosine"] > 0.8
    for name, data in frames[1:]:
        world.put(f"train/{name}", data)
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
    pixels = np.array([decode(path.read_bytes()).resize((32, 32)) for path in paths]) / 255
    batch = torch.tensor((pixels - 0.5) / 0.25, dtype=torch.float32).permute(0, 3, 1, 2)
    tokens = transformers.AutoTokenizer.from_pretrained(tiny_clip)("a lake", return_tensors="pt")
    with torch.no_grad():
        out = transformers.CLIPModel.from_pretrained(tiny_clip)(pixel_values=batch, **tokens)
    expected = (out.image_embeds @ out.text_embeds[0]).tolist()
    assert cosines_by_search(world, paths, "a lake") == pytest.approx(expected, abs=0.01)
    [result] = world.json("calibrate", world.root, "--sample", 2)
    assert result["methods"][-1]["name"] == "embedding"


@needs_extra
def test_siglip_ranks_by_text_from_a_folder_with_only_processor_config(world, tiny_siglip):
    assert not (tiny_siglip / "preprocessor_config.json").exists()
    paths = library(world, 2)
    world.configure(semantic__enabled=True, semantic__model=tiny_siglip)
    world.cli("run", "--once", world.root)
    expected = cosines_by_siglip_itself(tiny_siglip, paths, "a lake")
    assert cosines_by_search(world, paths, "A LAKE") == pytest.approx(expected, abs=0.01)
    assert world.json("search", "--text", "caf\udce9 " * 100)  # not UTF-8, and too long
    for words in ("湖", "?!"):
        assert "knows none of" in world.cli("search", "--text", words, code=2).err


@needs_extra
def test_a_model_without_its_tokenizer_says_so(world, tiny_clip, tiny_siglip):
    library(world, 1)
    world.once()
    for model in (tiny_clip, tiny_siglip):
        without = shutil.ignore_patterns("tokenizer*", "vocab*", "merges*", "spiece*")
        folder = shutil.copytree(model, world.base / model.name, ignore=without)
        world.configure(semantic__enabled=True, semantic__model=folder)
        assert "tokenizer" in world.cli("search", "--text", "a lake", code=2).err


@needs_extra
def test_a_downloaded_model_and_a_copy_of_it_share_their_vectors(tmp_path):
    downloaded = locate("facebook/dinov2-small")
    copy = shutil.copytree(downloaded.folder, tmp_path / "copy")
    assert locate(str(copy)).identity == downloaded.identity


def drawn(shape, colour):
    image = Image.new("RGB", (480, 480), "white")
    getattr(ImageDraw.Draw(image), shape)((90, 90, 390, 390), colour)
    return image


@needs_extra
@pytest.mark.long
def test_the_real_siglip_finds_each_picture_by_its_words(world):
    pictures = {
        "a red circle": drawn("ellipse", "red"),
        "a blue circle": drawn("ellipse", "blue"),
        "A Blue Square!": drawn("rectangle", "blue"),
        "mountains at sunset": landscape(0, (640, 480)),
        "a page of text": synthetic(3),
    }
    paths = [world.put(f"{n}.png", encode(each, "PNG")) for n, each in enumerate(pictures.values())]
    model = "google/siglip-base-patch16-224"
    world.configure(semantic__enabled=True, semantic__model=model)
    assert "warning" not in world.cli("run", "--once", world.root).out
    for number, words in enumerate(pictures):
        assert np.argmax(cosines := cosines_by_search(world, paths, words)) == number
    expected = cosines_by_siglip_itself(locate(model).folder, paths, words)
    assert cosines == pytest.approx(expected, abs=0.01)
    crop = put(world.base / "crop.jpg", encode(landscape(0, (640, 480)).crop((90, 20, 620, 400))))
    assert [match["path"] for match in world.json("query", crop)[0]["matches"]] == [str(paths[3])]


@needs_extra
def test_the_daemon_resumes_embedding_and_another_model_starts_over(world, tiny_clip, tiny_siglip):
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
    world.configure(semantic__enabled=True, semantic__model=tiny_siglip)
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
