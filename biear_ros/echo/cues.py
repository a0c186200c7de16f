"""The suppressor's input: in each band, how the error relates to the echo and to the noise.

All levels are counted from the band's noise, so that no gain matters.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import fft

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann, stft
from biear_ros.echo.canceller import Cancelled
from biear_ros.echo.linear import HOP
from biear_ros.models.io import ECHO_BANDS
from biear_ros.units import SAMPLE_RATE, Array

WINDOW = np.sqrt(hann(2 * HOP))
NOISE_UPDATES = 50  # The noise is the lowest level in this time,
NOISE_BIAS = 1.8  # which lies this far under its mean.
LEAST_NOISE = 1e-7  # of the loudest band, so that digital silence has a level too
_CENTRES_HZ = np.geomspace(650, SAMPLE_RATE / 2 + 600, ECHO_BANDS) - 600
_HERTZ = fft.rfftfreq(2 * HOP, 1 / SAMPLE_RATE)
SPREADING = np.array([np.interp(_HERTZ, _CENTRES_HZ, x) for x in np.eye(ECHO_BANDS)], np.float32)
POOLING = SPREADING.T / SPREADING.sum(axis=1)
_PLACES = np.linspace(-1, 1, ECHO_BANDS)
_HOPS = [0, 1, 2, 3, 4, 4]  # the filter's hop that goes with each frame
_IS_LAST = np.array([0, 0, 0, 0, 0, 1])[:, None]


def frames_of(past: Array, block: Array) -> Array:
    """Six spectra that cover a block. The last runs on into silence, so that nothing is delayed."""
    silence = np.zeros_like(block[..., :HOP])
    return stft(np.concatenate([past[..., -HOP:], block, silence], axis=-1), WINDOW, HOP)


@dataclass(frozen=True)
class Residual:
    """What is known of the error in one block."""

    errors: Array  # its spectra [microphones, frames, BINS]
    noise: Array  # the power of the steady noise [microphones, ECHO_BANDS]
    features: Array  # [frames, ECHO_BANDS, ECHO_FEATURES]


class ResidualCues:
    """`earlier` are the microphones' last blocks, which tell their noise."""

    def __init__(self, earlier: list[Array]) -> None:
        levels = (power(stft(audio, WINDOW, HOP)).mean(axis=1) @ POOLING for audio in earlier)
        self._levels = deque(levels, maxlen=NOISE_UPDATES)
        self._past = np.zeros((2 * len(earlier[0]) + 2, HOP), np.float32)
        self._past[: len(earlier[0])] = earlier[-1][:, -HOP:]

    def of(self, cancelled: Cancelled) -> Residual:
        """Take in the next block."""
        played = cancelled.played
        rectified = np.abs(played) * (1 + played / (np.abs(played).max() + 1e-9))  # its harmonics
        signals = np.vstack([cancelled.error, cancelled.echo, played, rectified])
        spectra, self._past = frames_of(self._past, signals), signals
        errors, echoes = np.split(spectra[:-2], 2)
        error_powers = power(errors)
        self._levels.append(error_powers[:, :-1].mean(axis=1) @ POOLING)
        noise = NOISE_BIAS * np.min(self._levels, axis=0)

        error, echo = error_powers.mean(axis=0), power(echoes).mean(axis=0)
        cross = (errors * echoes.conj()).mean(axis=0)
        others = [power(errors + echoes).mean(axis=0), cancelled.misfit_power[_HOPS]]
        bands = np.stack([error, echo, *others, *cancelled.gain * power(spectra[-2:])]) @ POOLING
        floor = noise.mean(axis=0) + LEAST_NOISE * bands[2].max() + 1e-20
        levels = np.log1p(bands / floor) / 4
        # A residual lies on the echo's harmonics, has its phase, and comes from its direction.
        on_the_echo = (error * echo) @ POOLING / (bands[0] * bands[1] + 1e-30)
        scale = np.sqrt(bands[0] * bands[1]) + 1e-20
        aligned = power(cross) @ POOLING / ((error * echo) @ POOLING + 1e-30)
        features = [
            *(levels - 1),
            2 * (levels[0] - levels[1]),
            levels[0] - levels[0].mean(axis=1, keepdims=True),
            np.log(on_the_echo + 0.01),
            3 * np.abs(cross @ POOLING) / scale - 1,
            2 * (cross.real @ POOLING) / scale,
            (2 * aligned - 1) * (len(errors) > 1),
            np.log(len(errors)) - 0.7,
            _PLACES,
            _IS_LAST,
        ]
        return Residual(errors, noise, np.stack(np.broadcast_arrays(*features), -1).astype("f4"))
