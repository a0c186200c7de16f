"""Runs the separator network on ONNX Runtime, on one block at a time."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from biear_ros.config import ListenerConfig
from biear_ros.dsp import cells
from biear_ros.errors import BiearError
from biear_ros.microphones.microphones import Direction, Ears, Microphones
from biear_ros.microphones.pairs import separation
from biear_ros.models.card import SEPARATOR_CHECKPOINT, read_card
from biear_ros.models.onnx_twin import open_export
from biear_ros.models.streaming import TOGETHER, Call, StreamingNetwork
from biear_ros.paths import user_path
from biear_ros.separation.beamformer import Beamformer
from biear_ros.separation.steering import Steering, nearer_ear
from biear_ros.separation.streams import OverlapAdd
from biear_ros.types import Block
from biear_ros.units import Array

DELAY = 2 * cells.STEP  # samples: the overlap of the frames, and one frame of look-ahead
MAX_PAIRS = 6  # A source is separated with the best of this many pairs of an array.
BETTER_RATIO = 1.3  # It changes to another pair that is this many times as good.


class Aim(NamedTuple):
    """Where a source and the others are, and the probability that it is speech."""

    direction: Direction
    interferers: Sequence[Direction]
    speech: float


class Separator:
    """The network and the head, which every source's stream uses."""

    def __init__(self, config: ListenerConfig, microphones: Microphones) -> None:
        default = config.separator == "default"
        path = SEPARATOR_CHECKPOINT if default else user_path(config.separator)
        fits = read_card(path).backend == "separator"
        if not (session := fits and open_export(path, config.threads)):
            raise BiearError(
                f"{path} is not a separator with its .onnx file beside it. Use the separator "
                "`default`, or one that biear-train has finished."
            )
        self.network = StreamingNetwork(session, open_export(path, config.threads, TOGETHER))
        self.steering = cache(Steering)
        self.use(microphones)

    def use(self, microphones: Microphones) -> None:
        """Separate with these from now on, as when an array has lost a microphone."""
        self.microphones, self.pairs = microphones, microphones.pairs[:MAX_PAIRS]

    def step(self, block: Block, aims: Mapping["SourceStream", Aim]) -> list[Array]:
        """Each stream's next UPDATE_SAMPLES samples, which end DELAY before the block does."""
        spectra = block.spectra(cells.STFT)
        answers = self.network.steps([stream.call(spectra, aim) for stream, aim in aims.items()])
        return [x.filtered(spectra, weights) for x, [weights] in zip(aims, answers, strict=True)]


class SourceStream:
    """One source's direct sound and early reflections, at the ear that was nearer at the start."""

    def __init__(self, separator: Separator, direction: Direction) -> None:
        self._separator = separator
        self._ears = separator.pairs[0]
        self._ear = nearer_ear(self._ears.azimuth(*direction))
        self._state = separator.network.initial_state()
        self._last_frame: Array | None = None
        self._beamformer: Beamformer | None = None
        self._overlap_add = OverlapAdd()

    def call(self, spectra: Array, aim: Aim) -> Call:
        """What the network needs for a block's spectra [microphones, frames, bins]."""
        ears = self._best_ears(aim.direction, aim.interferers)
        azimuth, *others = (ears.azimuth(*x) for x in (aim.direction, *aim.interferers))
        inputs = self._separator.steering(ears.head).inputs(self._ear, azimuth, others, aim.speech)
        inputs = {name: x[None, None] for name, x in inputs.items()}
        inputs["covariance"] = cells.covariance(spectra[self._rows])[None]
        return Call(inputs, self._state)

    @property
    def _rows(self) -> list[int]:
        """Its two microphones, the nearer first."""
        return list(self._ears.ears[::-1] if self._ear else self._ears.ears)

    def filtered(self, spectra: Array, weights: Array) -> Array:
        """The source's samples, from the network's answer to that call."""
        before = 0 * spectra[:, :1] if self._last_frame is None else self._last_frame
        delayed = np.concatenate([before, spectra[:, :-1]], axis=1)
        self._last_frame = spectra[:, -1:]
        first, second = self._rows
        by_bin = (weights[:, ::2] + 1j * weights[:, 1::2]).take(cells.CELL_OF_ANY_BIN, axis=-1)
        separated = by_bin[:, 0] * delayed[first] + by_bin[:, 1] * delayed[second]
        separated[:, 0] = 0
        if len(spectra) > 2:  # The network has made the best of two microphones already.
            separated = self._beamformer_of(first).filtered(delayed, separated, first)
        return self._overlap_add(fft.irfft(separated))

    def fork(self) -> "SourceStream":
        """A stream that goes on from here. They share arrays, which no step changes in place."""
        fork = copy(self)
        fork._state = dict(self._state)
        fork._beamformer, fork._overlap_add = copy(self._beamformer), copy(self._overlap_add)
        return fork

    def _best_ears(self, direction: Direction, interferers: Sequence[Direction]) -> Ears:
        """The pair stays unless it has failed, or another tells the source apart far better."""
        if self._separator.pairs == [self._ears]:
            return self._ears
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
