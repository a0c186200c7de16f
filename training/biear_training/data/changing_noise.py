"""Test clips in a noise whose level and colour change, where adaptive filters should gain."""

import numpy as np
import torch

from biear_ros.dsp.filters import random_gains
from biear_ros.microphones.head import Head
from biear_ros.simulation.rooms import diffuse
from biear_ros.units import SAMPLE_RATE
from biear_training.data.feed import Batch, Plan, Scenes

PIECES = 4  # A clip's noise changes three times.
COLOUR_DB = 12.0
SNR_DB = (5.0, 25.0)


class InChangingNoise:
    """Another sampler's one-second clips, with diffuse noise that is drawn anew for each piece."""

    def __init__(self, scenes: Scenes, head: Head) -> None:
        self._scenes, self._head = scenes, head

    def draw(self, rng: np.random.Generator) -> Plan:
        """The clean clip is the one that this generator would give without noise."""
        plan, samples = self._scenes.draw(rng), SAMPLE_RATE // PIECES
        pieces = []
        for _ in range(PIECES):
            white = np.fft.rfft(rng.standard_normal((2, samples)))
            piece = diffuse(self._head, np.fft.irfft(white * random_gains(rng, samples, COLOUR_DB)))
            pieces.append(piece / piece.std() * 10 ** (-rng.uniform(*SNR_DB) / 20))
        return {**plan, "noise": np.hstack(pieces).astype(np.float32)}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The noise's level is relative to that of all talkers together."""
        batch = self._scenes.render(plans, device)
        batch["audio"] += batch.pop("noise") * batch["audio"].std(dim=(1, 2), keepdim=True)
        return batch
