"""Reads the reference in step with its echo: a fractional delay in a phase-locked loop (PLL)."""

import math

import numpy as np

from biear_ros.ingest.reference import Reference
from biear_ros.units import UPDATE_SAMPLES, Array

HEADROOM = 64  # The filter begins this many samples before the echo's strongest path.
HALF_TAPS, PHASES = 16, 512  # of the windowed sinc that interpolates
MAX_DRIFT = 1e-3
MAX_CORRECTION = 0.5  # samples, in one update
PHASE_GAIN, DRIFT_GAIN = 1.0, 0.3
VAGUE = 0.06  # A measurement with this standard deviation, in samples, counts half.
_OFFSETS = np.arange(1 - HALF_TAPS, HALF_TAPS + 1) - np.linspace(0, 1, PHASES + 1)[:, None]
_SINCS = (np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / (2 * HALF_TAPS)) ** 2).astype(np.float32)
_STEPS = np.arange(UPDATE_SAMPLES)


class Alignment:
    """`delay` is in samples. `drift` is its growth in each sample, so 1e-6 is one ppm."""

    def __init__(self, delay: float) -> None:
        self.delay, self.drift = delay, 0.0
        self.mean_drift = 0.0  # over some seconds, for people to read
        # Only a reference on the microphones' own clock is this prompt. Nothing later is there yet.
        self._shares_the_clock = 0 <= delay < HALF_TAPS + HEADROOM / 2
        self.headroom = delay if self._shares_the_clock else min(abs(delay) // 2, HEADROOM)

    def read(self, reference: Reference, start: int) -> Array:
        """The reference for the block from this index."""
        positions = start - self.delay + self.headroom + _STEPS * (1 - self.drift)
        self.delay += self.drift * UPDATE_SAMPLES
        first = math.floor(positions[0])
        whole, fractions = np.divmod(positions - first, 1)
        reference.used = first + UPDATE_SAMPLES - round(self.headroom)
        played = reference.read(first + 1 - HALF_TAPS, first + UPDATE_SAMPLES + 2 * HALF_TAPS)
        windows = np.lib.stride_tricks.sliding_window_view(played, 2 * HALF_TAPS)
        sincs = _SINCS[np.rint(fractions * PHASES).astype(int)]
        return np.einsum("st,st->s", windows[whole.astype(int)], sincs)

    def correct(self, lateness: float, variance: float) -> None:
        """The echo came this many samples after its estimate. A vague measurement counts little."""
        if self._shares_the_clock:
            return
        error = float(np.clip(lateness, -MAX_CORRECTION, MAX_CORRECTION)) / (
            1 + variance / VAGUE**2
        )
        self.delay += PHASE_GAIN * error
        self.drift = float(
            np.clip(self.drift + DRIFT_GAIN * error / UPDATE_SAMPLES, -MAX_DRIFT, MAX_DRIFT)
        )
        self.mean_drift += 0.05 * (self.drift - self.mean_drift)
