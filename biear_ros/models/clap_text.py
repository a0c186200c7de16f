"""CLAP's text encoder (RoBERTa) in NumPy, which holds only one layer's weights at a time.

The encoder is four fifths of CLAP, and is needed only when a prompt changes. So each matrix is
read from the file, applied to the tokens of all the texts, and dropped.

It is written out here because no library can do that: `transformers` needs PyTorch, which a robot
lacks, and ONNX Runtime would hold all 500 MB at once. Saved folders also store these very tensors.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import erf, softmax

from biear_ros.units import Array

LAYERS, HEADS = 12, 12
MAX_TOKENS = 512
BATCH_TOKENS = 512  # This bounds the memory that the activations take.
_FIRST_POSITION = 2  # RoBERTa's positions begin after the id of its padding.
_EMBEDDINGS = "text_model.embeddings"


def tokenizer(definition: str) -> Callable[[str], list[int]]:
    """The function from a text to its ids. `definition` is the content of a tokenizer.json."""
    from tokenizers import Tokenizer

    loaded = Tokenizer.from_str(definition)
    # No call encodes in all versions: from 1.0 on, only a compiled tokenizer has `encode`.
    encoder = loaded.compile() if hasattr(loaded, "compile") else loaded

    def token_ids(text: str) -> list[int]:
        *start, end_of_text = encoder.encode(text).ids
        return [*start[: MAX_TOKENS - 1], end_of_text]

    return token_ids


def half_precision(checkpoint: Path) -> dict[str, Array]:
    """The encoder's tensors in 16 bits. Eight would move the embeddings, and save no memory."""
    with safe_open(checkpoint, "np") as file:
        names = [x for x in file.keys() if x.startswith("text_")]  # noqa: SIM118
        return {name: file.get_tensor(name).astype(np.float16) for name in names}


class TextEncoder:
    """It reads CLAP's checkpoint, or a file of the tensors that `half_precision` gives."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self, texts: Sequence[Sequence[int]]) -> Array:
        """Embeddings [texts, 512], not normalised, from each text's token ids."""
        batches: list[list[Sequence[int]]] = [[]]
        for ids in texts:
            if sum(map(len, batches[-1])) + len(ids) > BATCH_TOKENS:
                batches.append([])
            batches[-1].append(ids)
        return np.concatenate([self._encode(batch) for batch in batches])

    def _encode(self, texts: Sequence[Sequence[int]]) -> Array:
        """The texts' tokens lie in one array [tokens, 768], with no padding."""
        starts = np.cumsum([0, *map(len, texts)])[:-1]
        positions = np.concatenate([np.arange(len(ids)) for ids in texts]) + _FIRST_POSITION
        x = self._rows(f"{_EMBEDDINGS}.word_embeddings.weight", np.concatenate(texts))
        x += self._tensor(f"{_EMBEDDINGS}.position_embeddings.weight")[positions]
        x += self._tensor(f"{_EMBEDDINGS}.token_type_embeddings.weight")
        x = self._norm(x, _EMBEDDINGS)
        for index in range(LAYERS):
            layer = f"text_model.encoder.layer.{index}"
            attended = self._attend(x, starts, f"{layer}.attention.self")
            x += self._linear(attended, f"{layer}.attention.output.dense")
            x = self._norm(x, f"{layer}.attention.output")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            wide *= (1 + erf(wide * 0.5**0.5)) / 2  # GELU
            x = self._norm(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        pooled = np.tanh(self._linear(x[starts], "text_model.pooler.dense"))
        hidden = np.maximum(self._linear(pooled, "text_projection.linear1"), 0)
        return self._linear(hidden, "text_projection.linear2")

    def _attend(self, x: Array, starts: Array, name: str) -> Array:
        parts = np.stack([self._linear(x, f"{name}.{part}") for part in ("query", "key", "value")])
        heads = parts.reshape(3, len(x), HEADS, -1).swapaxes(1, 2)
        attended = []
        for query, key, value in np.split(heads, starts[1:], axis=2):
            scores = query @ key.swapaxes(1, 2) * key.shape[-1] ** -0.5
            attended.append(softmax(scores, axis=-1) @ value)
        return np.concatenate(attended, axis=1).swapaxes(0, 1).reshape(x.shape)

    def _linear(self, x: Array, name: str) -> Array:
        return x @ self._tensor(f"{name}.weight").T + self._tensor(f"{name}.bias")

    def _norm(self, x: Array, parent: str) -> Array:
        centred = x - x.mean(axis=-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-12)
        name = f"{parent}.LayerNorm"
        return scaled * self._tensor(f"{name}.weight") + self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> Array:
        # The file is opened each time, because the pages of an open file count as our memory.
        with safe_open(self._path, "np") as file:
            return file.get_tensor(name).astype(np.float32, copy=False)

    def _rows(self, name: str, ids: Array) -> Array:
        """Some rows of a matrix that is too large to be read whole."""
        with safe_open(self._path, "np") as file:
            matrix = file.get_slice(name)
            return np.concatenate([matrix[x : x + 1] for x in ids.tolist()], dtype=np.float32)
