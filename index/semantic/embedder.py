"""Turn pictures and words into unit vectors. This is the only module that imports torch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers

from dedupd.index.errors import ModelError
from dedupd.index.hashing.phash import Floats
from dedupd.index.semantic.model import Model


def _device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextmanager
def _loading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each format's library has its own errors for a damaged file
        cause = " ".join(str(error).split())[:200]
        raise ModelError(f"{what} cannot be loaded ({cause})") from error


class Embedder:
    """A loaded model. Only one thread uses it at a time."""

    def __init__(self, model: Model) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.model, self._device = model, _device()
        self.batch_size = 8 if self._device == "cpu" else 64
        self._turn = threading.Lock()
        with _loading(f"the model {model.name}"):
            network: Any = transformers.AutoModel.from_pretrained(model.folder, dtype=torch.float32)
            self._network = network.to(self._device).eval()

    def pictures(self, squares: Sequence[bytes]) -> Floats:
        """Each square is RGB pixels at the model's size, as `preview.square` gives them."""
        model = self.model
        pixels = np.frombuffer(b"".join(squares), np.uint8).reshape(-1, model.side, model.side, 3)
        scaled = ((pixels / 255 - model.mean) / model.deviation).astype(np.float32)
        batch = torch.from_numpy(scaled).permute(0, 3, 1, 2).contiguous().to(self._device)
        embed = self._network.get_image_features if model.reads_text else self._network
        with self._turn, torch.inference_mode():
            return _unit(embed(pixel_values=batch))

    def text(self, words: str) -> Floats:
        name = self.model.name
        with _loading(f"the tokenizer of {name}"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.model.folder)
        # Unknown words all become the same token, so the ranking would not depend on them.
        known = set(tokenizer(words)["input_ids"]) - set(tokenizer.all_special_ids)
        if not any(tokenizer.decode([token]).strip() for token in known):
            raise ModelError(f"the tokenizer of {name} knows none of these words; try English ones")
        length = self._network.config.text_config.max_position_embeddings
        tokens = tokenizer(
            [words], padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        with self._turn, torch.inference_mode():
            return np.asarray(_unit(self._network.get_text_features(**tokens.to(self._device)))[0])


def _unit(output: Any) -> Floats:
    vectors = torch.nn.functional.normalize(output.pooler_output, dim=-1)
    return np.asarray(vectors.cpu().numpy(), np.float32)
