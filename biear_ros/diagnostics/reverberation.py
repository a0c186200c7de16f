"""What the last few seconds' reverberation shows about microphones, wherever the talker stands.

Reverberation comes from all around, so it is as loud at one microphone as at another. At bare
microphones d metres apart, its coherence is sin(kd) / kd: in phase in the bass, and unrelated in
the treble.
"""

from typing import NamedTuple

import numpy as np

from biear_ros.diagnostics.window import (
    FRAME_SAMPLES,
    HERTZ,
    LAGS_S,
    MIN_CELLS,
    TREBLE,
    Window,
    band,
    pair_sums,
)
from biear_ros.microphones.head import Head
from biear_ros.units import SPEED_OF_SOUND, Array

MEMORY = 0.8  # Each window leaves this share of the earlier ones' weight.
MIN_FIT_CELLS = 1500
MIN_OFFSET_S = 3e-4  # A talker at the side moves the reverberation's bass by less.
OFFSET_ERROR_RATIO = 0.78  # A fit with an offset must leave at most this share of the error.
_SPACINGS_M = np.geomspace(0.015, 1.2, 180)
_COHERENCES = np.sinc(2 * _SPACINGS_M[:, None] * HERTZ / SPEED_OF_SOUND)
# The mean phasor of Gaussian noise is a little shorter than its coherence.
_DIFFUSE = (_COHERENCES * (0.785 + 0.215 * _COHERENCES**4)).astype(np.float32)
# The treble has most of the bins, and would otherwise decide alone.
_WEIGHTS = ((HERTZ > 100) & (HERTZ < 7000)) / np.maximum(HERTZ, 2000)
_DEEP_BASS = band(100, 350)
_DEEP_BASS_PHASES = np.exp(-2j * np.pi * LAGS_S[:, None] * HERTZ[_DEEP_BASS])


class DiffuseFit(NamedTuple):
    """The diffuse field that, with some direct sound, is most like the reverberation."""

    spacing_m: float
    share: float  # of the reverberation that is diffuse
    error: float  # the share of the coherence that is left unexplained


class Reverberation:
    """Fading sums over the decaying cells of each window, for each pair of channels."""

    def __init__(self, channels: int) -> None:
        self._sums = np.zeros((channels, channels, len(HERTZ)), np.complex64)
        self._doubled = np.zeros_like(self._sums)  # of twice the phase difference
        self._levels_db = np.zeros((channels, len(HERTZ)), np.float32)
        self.counts = np.zeros(len(HERTZ), np.float32)
        self._latest = (self._sums, self.counts)

    def add(self, window: Window) -> None:
        """Take in another window."""
        phasors = window.phasors * window.decays
        sums, counts = pair_sums(phasors), window.decays.sum(axis=0, dtype=np.float32)
        self._latest = (sums, counts)
        self._sums, self.counts = MEMORY * self._sums + sums, MEMORY * self.counts + counts
        self._doubled = MEMORY * self._doubled + pair_sums(phasors * phasors)
        self._levels_db = MEMORY * self._levels_db + (window.levels_db * window.decays).sum(axis=1)

    @property
    def levels_db(self) -> Array:
        """The mean level [channels, bins]. Only differences between channels have a meaning."""
        return self._levels_db / (self.counts + 1e-3)

    def in_phase(self, a: int, b: int, bins: slice) -> float:
        """The mean cosine of a pair's phase difference."""
        return float(self._sums[a, b, bins].real.sum() / (self.counts[bins].sum() + MIN_CELLS))

    def directness(self, a: int, b: int, bins: slice) -> float:
        """The length of the mean phasor: 0 for diffuse treble, and 1 in a room without echoes.

        Talkers in turn would cancel each other, so the latest window alone counts if it has more.
        """
        spans = ((self._sums, self.counts), self._latest)
        return max(_mean_length(sums[a, b, bins], counts[bins]) for sums, counts in spans)

    def merged(self, a: int, b: int) -> float:
        """How much of the treble is one signal at two gains, whose signs may differ.

        Doubling the phase puts 0° and 180° together. Real sound that is in phase does not count,
        since its mean doubled phasor is shorter than the square of its mean phasor.
        """
        counts = self.counts + MIN_CELLS / 2
        excess = (self._doubled[a, b].real - np.abs(self._sums[a, b]) ** 2 / counts) / counts
        return float(excess[TREBLE].mean())

    def fit(self, a: int, b: int, delay_s: float) -> DiffuseFit | None:
        """The best diffuse field beside a talker at this delay, once enough has been heard."""
        if self.counts.sum() < MIN_FIT_CELLS:
            return None
        least_m = 0.95 * abs(delay_s) * SPEED_OF_SOUND
        return _fit(self._means(a, b), self._weights(), delay_s, least_m)

    def offset_s(self, a: int, b: int, delay_s: float) -> float:
        """By how long `a` leads for sound from all around. That is 0 unless a channel is late."""
        bass_correlation = (_DEEP_BASS_PHASES @ self._sums[a, b, _DEEP_BASS]).real
        offset_s = float(LAGS_S[bass_correlation.argmax()])
        if abs(offset_s) < MIN_OFFSET_S or self.counts.sum() < MIN_FIT_CELLS:
            return 0.0
        means, weights = self._means(a, b), self._weights() * (HERTZ < 1000)
        shifted = _fit(means * _leading(-offset_s), weights, delay_s - offset_s)
        centred = _fit(means, weights, delay_s)
        fits_better = shifted.share > 0.3 and shifted.error < OFFSET_ERROR_RATIO * centred.error
        return offset_s if fits_better else 0.0

    def _means(self, a: int, b: int) -> Array:
        return self._sums[a, b] / (self.counts + 1e-3)

    def _weights(self) -> Array:
        return _WEIGHTS * self.counts / (self.counts + MIN_CELLS)


def apparent_spacing_m(head: Head) -> float:
    """The spacing of the bare pair whose diffuse coherence is most like this head's."""
    left, right = head.transfer(FRAME_SAMPLES)[:, ::5]
    solid_angles = np.abs(np.cos(np.radians(np.arange(0, 360, 5))))
    powers = (solid_angles @ np.abs(left) ** 2) * (solid_angles @ np.abs(right) ** 2)
    coherence = (solid_angles @ (left * right.conj())).real / np.sqrt(powers + 1e-20)
    return float(_SPACINGS_M[((_COHERENCES - coherence) ** 2 @ _WEIGHTS).argmin()])


def _mean_length(sums: Array, counts: Array) -> float:
    """Of phasors that were summed in each bin, less the length that chance gives."""
    beyond_chance = (np.abs(sums) ** 2 - counts).sum()
    return float(
        np.sqrt(max(beyond_chance, 0) / ((counts * (counts - 1)).clip(0).sum() + MIN_CELLS))
    )


def _leading(seconds: float) -> Array:
    return np.exp(2j * np.pi * seconds * HERTZ)


def _fit(means: Array, weights: Array, delay_s: float, least_m: float = 0) -> DiffuseFit:
    """Weighted least squares for the shares of diffuse and direct sound, at every spacing."""
    direct = _leading(delay_s)
    overlap, diffuse_match = (weights * np.stack([direct.real, means.real])) @ _DIFFUSE.T
    diffuse_norm, direct_norm = _DIFFUSE**2 @ weights, weights.sum()
    direct_match = weights @ (means * direct.conj()).real

    determinant = diffuse_norm * direct_norm - overlap**2
    leak = (diffuse_norm * direct_match - overlap * diffuse_match) / (determinant + 1e-20)
    leak = leak.clip(0, 1)
    share = ((diffuse_match - leak * overlap) / (diffuse_norm + 1e-20)).clip(0, 1.2)
    explained = share * (2 * diffuse_match - share * diffuse_norm - 2 * leak * overlap)
    explained += leak * (2 * direct_match - leak * direct_norm)
    best = np.where(least_m <= _SPACINGS_M, explained, -np.inf).argmax()
    error = 1 - explained[best] / (weights @ np.abs(means) ** 2 + 1e-20)
    return DiffuseFit(float(_SPACINGS_M[best]), float(share[best]), float(error))
