"""Real household sounds and speech as the engine hears them, against which a text is calibrated."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from biear_ros.prompts.adapter import WEIGHTS
from biear_ros.prompts.vocabulary import Vocabulary
from biear_ros.units import Array

SAME_KIND = 0.15  # A text names a sound whose caption shares this much of its kinds,
SAME_WORDS = 0.8  # or whose caption is this like it.


class EverydaySounds:
    """They are a sample of the adapter's examples, and are stored with it."""

    def __init__(self, vocabulary: Vocabulary, path: Path = WEIGHTS) -> None:
        with safe_open(path, "np") as file:
            self._sounds = file.get_tensor("everyday").astype(np.float32)
            self._captions = file.get_tensor("captions").astype(np.float32)
            self._caption_of = file.get_tensor("caption_of")
        self._named = np.array([vocabulary.named_by(x) for x in self._captions])

    def other_than(self, text: Array, named: Array) -> Array:
        """The embeddings of those that a text does not mean. It names the kinds `named`."""
        same_kind = self._named @ named > SAME_KIND * max(float(named @ named), 0.3)
        meant = same_kind | (self._captions @ text > SAME_WORDS)
        return self._sounds[~meant[self._caption_of]]
