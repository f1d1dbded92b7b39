"""Find a model's files and say which model it is, without loading it."""

import hashlib
import importlib.util
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dedupd.index.errors import ModelError

_PACKAGES = ("torch", "transformers", "usearch")
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True, slots=True)
class Cuts:
    """The lowest cosines at which two pictures count as related; see docs/datasets.md."""

    similar: float  # an edit of the same picture
    near: float  # the next frame of a burst
    sibling: float  # the same scene


_DINOV2 = Cuts(similar=0.85, near=0.95, sibling=0.85)
_CLIP = Cuts(similar=0.95, near=0.985, sibling=0.94)
_SIGLIP = Cuts(similar=0.87, near=0.97, sibling=0.90)
_READING_TEXT = {"clip": _CLIP, "chinese_clip": _CLIP, "metaclip_2": _CLIP, "siglip": _SIGLIP}
_FAMILIES = {"dinov2": _DINOV2, "dinov2_with_registers": _DINOV2} | _READING_TEXT


@dataclass(frozen=True, slots=True)
class Model:
    """Where a model's files are, and how pictures must be prepared for it."""

    name: str
    folder: str
    identity: str  # a digest of its weights and settings: vectors of two models do not mix
    cuts: Cuts
    reads_text: bool
    side: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]


def locate(name: str) -> Model:
    """`name` is a folder, or a model on Hugging Face, which is downloaded unless it is cached."""
    if not all(map(importlib.util.find_spec, _PACKAGES)):
        raise ModelError("the neural network needs dedupd's `semantic` extra; see docs/datasets.md")
    folder = os.path.expanduser(name)
    if not os.path.isdir(folder):
        if os.path.isabs(name) or name.startswith(("/", ".", "~")):
            raise ModelError(f"the model folder {folder} does not exist; check semantic.model")
        folder = _fetched(name)
    try:
        family = _json(folder, "config")["model_type"]
        if not (cuts := _FAMILIES.get(family)):
            raise ModelError(f"{name} is a {family} model; use a DINOv2, SigLIP or CLIP model")
        if not (weights := _weights_in(folder)):
            raise ModelError(f"there are no weights in {folder}; check semantic.model")
        prepare = _preparation(folder)
        size = prepare.get("crop_size") or prepare["size"]
        side = size if isinstance(size, int) else size.get("height") or size["shortest_edge"]
        scaling = tuple(prepare["image_mean"]), tuple(prepare["image_std"])
        digest = hashlib.sha256(repr((side, scaling)).encode())
        for path in weights:
            digest.update(_digest_of(path))
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ModelError(
            f"the model {name} cannot be read ({error}); check semantic.model"
        ) from None
    return Model(
        name, folder, digest.hexdigest()[:32], cuts, family in _READING_TEXT, side, *scaling
    )


def _json(folder: str, name: str) -> Any:
    return json.loads(Path(folder, name + ".json").read_bytes())


def _preparation(folder: str) -> Any:
    """Transformers 5 saves it inside processor_config.json, and reads that first."""
    if Path(folder, "processor_config.json").exists():
        processor = _json(folder, "processor_config")
        if "image_processor" in processor:
            return processor["image_processor"]
    return _json(folder, "preprocessor_config")


def _digest_of(weights: Path) -> bytes:
    """The download cache names a file by its SHA-256, so such a file need not be read."""
    target = os.readlink(weights) if weights.is_symlink() else ""
    if named := re.fullmatch(r"\.\./\.\./blobs/([0-9a-f]{64})", target):
        return bytes.fromhex(named[1])
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _weights_in(folder: str) -> list[Path]:
    return next((found for kind in _WEIGHTS if (found := sorted(Path(folder).glob(kind)))), [])


def _fetched(name: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not os.isatty(2):
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import snapshot_download

    problem: object = "it has no weights"
    for cached in (True, False):
        for kind in _WEIGHTS:
            try:
                patterns = [*_SMALL_FILES, kind]
                folder = snapshot_download(name, allow_patterns=patterns, local_files_only=cached)
            except Exception as error:  # the client raises its own, httpx's and the system's
                problem = (str(error).strip().splitlines() or [type(error).__name__])[0]
                if not cached:
                    break
                continue
            if _weights_in(folder):
                return str(folder)
    raise ModelError(
        f"the model {name} could not be downloaded ({problem}); check the name and the network, "
        "or set semantic.model to a folder that holds it"
    )
