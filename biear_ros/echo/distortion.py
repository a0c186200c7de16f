"""The loudspeaker's distortion, as a curve before the linear filter: a Hammerstein model.

The curve is the reference plus a weighted sum of ramps, and its weights are found by least squares.
"""

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.echo.linear import Delayed, filtered, padded_spectra
from biear_ros.units import Array

KNEES = np.array([-0.6, -0.33, -0.13, 0, 0.13, 0.33, 0.6], np.float32)[:, None]  # of the peak
MEMORY = 0.997  # in each hop
RIDGE = 30.0


class Distortion:
    """`peak` is the reference's greatest sample so far."""

    def __init__(self, peak: float) -> None:
        self._knees, self._signs = peak * KNEES, np.where(KNEES < 0, -1, 1).astype(np.float32)
        self._ramps = Delayed(len(KNEES))
        self._slopes = np.zeros(len(KNEES), np.float32)
        self._information = np.zeros((len(KNEES) + 1,) * 2)

    def curve(self, played: Array) -> Array:
        """Any samples, as the loudspeaker gives them."""
        return played + self._slopes @ self._ramps_of(played)

    def distorted(self, played: Array) -> Array:
        """The same for the next hop, which `adapt` can then learn from."""
        ramps = self._ramps_of(played)
        self._ramps.add(ramps)
        return played + self._slopes @ ramps

    def _ramps_of(self, played: Array) -> Array:
        ramps = np.maximum(self._signs * (played - self._knees), 0)
        ramps[len(KNEES) // 2] = np.abs(played)
        return ramps

    def adapt(self, weights: Array, echo: Array, error: Array, error_power: Array) -> None:
        """Learn from one microphone's filter, its estimate, and the spectrum of its error."""
        # The estimate itself is a regressor too, so that the curve does not stand in for a gain.
        regressors = padded_spectra(np.vstack([filtered(self._ramps.spectra, weights), echo]))
        weighted = regressors.conj() / (error_power + power(error) + 1e-12)
        self._information = MEMORY * self._information + (weighted @ regressors.T).real
        ridge = RIDGE * np.eye(len(regressors))
        self._slopes += np.linalg.solve(self._information + ridge, (weighted @ error).real)[:-1]
