"""Estimates CLAP's embedding of a dry sound, from its features of what the separator has left."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.models.clap import CLIP_SAMPLES, SIZE, Clap
from biear_ros.prompts.segment import Excerpt
from biear_ros.units import Array

WEIGHTS = DEFAULT_CHECKPOINT.with_stem("adapter")
RANGE_DB = 85.0  # CLAP has rarely heard the holes that a mask leaves, or nothing above 8 kHz.


def features(clap: Clap, excerpt: Excerpt) -> Array:
    """CLAP's embedding and inner layers, and then the track's kind and the excerpt's length."""
    speech = excerpt.track.speech_probability if excerpt.track else 0.0
    known = [excerpt.track is not None, speech, len(excerpt.samples) / CLIP_SAMPLES]
    return np.append(clap.features(excerpt.samples, RANGE_DB), known).astype(np.float32)


def adapted(tensors: dict[str, Array], features: Array) -> Array:
    """The estimate [..., SIZE] is shorter than a unit vector, the more so the less is known."""
    normalised = (features - tensors["mean"]) * tensors["scale"]
    return features[..., :SIZE] + normalised @ tensors["weights"] + tensors["bias"]


class Adapter:
    """A linear correction of the embedding. `typical` is the mean embedding of dry sounds."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        self._tensors = {name: x.astype(np.float32) for name, x in load_file(path).items()}
        self.typical = self._tensors["typical"]

    def __call__(self, features: Array) -> Array:
        """See `adapted`."""
        return adapted(self._tensors, features)
