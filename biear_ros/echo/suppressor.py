"""Removes what the linear filter has left, and puts noise of the room's own level in its place.

A small network tells that residual by how it follows the reference, and not by its direction
alone. All microphones get one gain, which keeps the phases between them.
"""

import numpy as np
from scipy import fft
from scipy.special import expit

from biear_ros.echo.canceller import Cancelled
from biear_ros.echo.cues import SPREADING, WINDOW, Residual, ResidualCues
from biear_ros.echo.linear import HOP
from biear_ros.models.streaming import StreamingNetwork
from biear_ros.units import UPDATE_SAMPLES, Array

OPENING, STAYING_OPEN = 0.8, 0.4  # the probability that something else sounds too
HANGOVER_UPDATES = 3
STRICT_EXPONENT = 10  # With this, a band stays only if it is surely free of the robot.


class Suppressor:
    """`earlier` are the microphones' blocks before the first that it is given."""

    def __init__(self, earlier: list[Array], network: StreamingNetwork) -> None:
        self._cues, self._rng = ResidualCues(earlier), np.random.default_rng(0)
        self._network = network
        self._state = self._network.initial_state()
        self._open_updates = 0
        self._last_frame = (earlier[-1][:, None, -2 * HOP :] * WINDOW**2).astype(np.float32)

    @property
    def others_sound(self) -> bool:
        """Whether more than the robot's own sound has just been heard."""
        return self._open_updates > 0

    def suppressed(self, cancelled: Cancelled) -> tuple[Array, Array]:
        """The block [microphones, samples] without its residual: for words, and for directions.

        The second is a hop late, and loses more of a person, since any trace of a loudspeaker
        this near would get a track.
        """
        residual = self._cues.of(cancelled)
        [logits] = self._network.step({"cues": residual.features[None]}, self._state)
        gains, others = expit(logits[:, :-1]), expit(logits[1:, -1])
        opens = np.sort(others)[-2] > (STAYING_OPEN if self._open_updates else OPENING)
        self._open_updates = HANGOVER_UPDATES if opens else max(self._open_updates - 1, 0)
        strict = self._frames(residual, gains**STRICT_EXPONENT)
        frames = self._frames(residual, gains) if self.others_sound else strict
        # The last frame leaves a faint click on all microphones at once, which would get a track.
        whole = np.concatenate([self._last_frame, strict[:, :-1]], axis=1)
        self._last_frame = whole[:, -1:]
        return _overlap_added(frames), _overlap_added(whole)

    def _frames(self, residual: Residual, gains: Array) -> Array:
        missing = (residual.noise[:, None] * (1 - gains**2)) @ SPREADING
        white = self._rng.standard_normal((*missing.shape, 2), np.float32).view(np.complex64)
        spectra = (gains @ SPREADING) * residual.errors + np.sqrt(missing) * white[..., 0]
        return fft.irfft(spectra) * WINDOW


def _overlap_added(frames: Array) -> Array:
    return (frames[:, :-1, HOP:] + frames[:, 1:, :HOP]).reshape(len(frames), UPDATE_SAMPLES)
