"""Runs the separator network on ONNX Runtime, for one source and one block at a time."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from scipy import fft

from biear_ros.config import ListenerConfig
from biear_ros.dsp import cells
from biear_ros.errors import BiearError
from biear_ros.microphones.microphones import Direction, Ears, Microphones
from biear_ros.microphones.pairs import separation
from biear_ros.models.card import SEPARATOR_CHECKPOINT, read_card
from biear_ros.models.io import SEPARATOR_INPUTS
from biear_ros.models.onnx_twin import open_export
from biear_ros.paths import user_path
from biear_ros.separation.beamformer import Beamformer
from biear_ros.separation.steering import Steering, nearer_ear
from biear_ros.separation.streams import OverlapAdd
from biear_ros.types import Block
from biear_ros.units import Array

DELAY = 2 * cells.STEP  # samples: the overlap of the frames, and one frame of look-ahead
MAX_PAIRS = 6  # A source is separated with the best of this many pairs of an array.
BETTER_RATIO = 1.3  # It changes to another pair that is this many times as good.


class Separator:
    """The network and the head, which every source's stream uses."""

    def __init__(self, config: ListenerConfig, microphones: Microphones) -> None:
        default = config.separator == "default"
        path = SEPARATOR_CHECKPOINT if default else user_path(config.separator)
        fits = read_card(path).backend == "separator"
        self.session: Any = fits and open_export(path, config.threads)
        if not self.session:
            raise BiearError(
                f"{path} is not a separator with its .onnx file beside it. Use the separator "
                "`default`, or one that biear-train has finished."
            )
        self.steering = cache(Steering)
        self.use(microphones)

    def use(self, microphones: Microphones) -> None:
        """Separate with these from now on, as when an array has lost a microphone."""
        self.microphones, self.pairs = microphones, microphones.pairs[:MAX_PAIRS]


class SourceStream:
    """One source's direct sound and early reflections, at the ear that was nearer at the start."""

    def __init__(self, separator: Separator, direction: Direction) -> None:
        self._separator = separator
        self._ears = separator.pairs[0]
        self._ear = nearer_ear(self._ears.azimuth(*direction))
        states = separator.session.get_inputs()[len(SEPARATOR_INPUTS) :]
        self._state = {x.name: np.zeros(x.shape, np.float32) for x in states}
        self._last_frame: Array | None = None
        self._beamformer: Beamformer | None = None
        self._overlap_add = OverlapAdd()

    def step(
        self, block: Block, direction: Direction, interferers: Sequence[Direction], speech: float
    ) -> Array:
        """The next UPDATE_SAMPLES samples, which end DELAY before the block does."""
        ears = self._best_ears(direction, interferers)
        first, second = ears.ears[::-1] if self._ear else ears.ears
        azimuth, *others = (ears.azimuth(*x) for x in (direction, *interferers))
        inputs = self._separator.steering(ears.head).inputs(self._ear, azimuth, others, speech)
        inputs = {name: x[None, None] for name, x in inputs.items()}
        spectra = block.spectra(cells.STFT)
        inputs["covariance"] = cells.covariance(spectra[[first, second]])[None]
        weights, *state = self._separator.session.run(None, inputs | self._state)
        self._state = dict(zip(self._state, state, strict=True))

        before = 0 * spectra[:, :1] if self._last_frame is None else self._last_frame
        delayed = np.concatenate([before, spectra[:, :-1]], axis=1)
        self._last_frame = spectra[:, -1:]
        each_ear = (weights[0, :, ::2] + 1j * weights[0, :, 1::2]).swapaxes(0, 1)
        separated = np.zeros_like(delayed[0])
        weighted = each_ear[..., cells.CELL_OF_BIN] * delayed[[first, second], :, 1:]
        separated[:, 1:] = weighted.sum(axis=0)
        if len(spectra) > 2:  # The network has made the best of two microphones already.
            separated = self._beamformer_of(first).filtered(delayed, separated, first)
        return self._overlap_add(fft.irfft(separated))

    def fork(self) -> "SourceStream":
        """A stream that goes on from here. They share arrays, which no step changes in place."""
        fork = copy(self)
        fork._beamformer, fork._overlap_add = copy(self._beamformer), copy(self._overlap_add)
        return fork

    def _best_ears(self, direction: Direction, interferers: Sequence[Direction]) -> Ears:
        """The pair stays unless it has failed, or another tells the source apart far better."""
        apart = {x: separation(x, direction, interferers) for x in self._separator.pairs}
        best = max(apart, key=apart.__getitem__)
        if apart[best] > BETTER_RATIO * apart.get(self._ears, -1):
            self._ears, self._ear = best, nearer_ear(best.azimuth(*direction))
        return self._ears

    def _beamformer_of(self, reference: int) -> Beamformer:
        microphones = self._separator.microphones
        if not self._beamformer or self._beamformer.microphones is not microphones:
            self._beamformer = Beamformer(microphones, reference)
        return self._beamformer
