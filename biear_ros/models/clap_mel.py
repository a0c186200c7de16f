"""CLAP's input: a log-mel spectrogram at 48 kHz."""

from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from biear_ros.units import SAMPLE_RATE, Array

MELS, FRAMES = 64, 256
CLIP_SAMPLES = 40_000  # 2.5 s
_RATE, _FFT = 48_000, 1024
_STEP = 469  # This equals CLAP's hop of 480, after which it stretches 1001 frames to 1024.
_BAND_HZ = (50.0, 14_000.0)
_WINDOW = np.hanning(_FFT + 1)[:-1].astype(np.float32)


def decibels(clip: Array, rate: int = SAMPLE_RATE, range_db: float = 200.0) -> Array:
    """The spectrogram [MELS, FRAMES] of a clip, looped or cut to 2.5 s.

    It is floored at `range_db` below its loudest cell.
    """
    levelled = clip * (0.5 / (np.abs(clip).max() + 1e-12))
    looped = np.resize(levelled, CLIP_SAMPLES * rate // SAMPLE_RATE)
    audio = soxr.resample(looped.astype(np.float32), rate, _RATE)
    frames = sliding_window_view(np.pad(audio, _FFT // 2, "reflect"), _FFT)[::_STEP]
    power = np.abs(rfft(frames * _WINDOW)) ** 2
    mel = 10 * np.log10(np.maximum(_filters() @ power.T, np.float32(1e-10)))
    return np.maximum(mel, mel.max() - range_db, dtype=np.float32)


@cache
def _filters() -> Array:
    """Triangles [MELS, bins] of height one, on HTK's mel scale."""
    low, high = (1 + hertz / 700 for hertz in _BAND_HZ)
    corners = 700 * (np.geomspace(low, high, MELS + 2) - 1)
    bins = np.fft.rfftfreq(_FFT, 1 / _RATE)
    triangles = [np.interp(bins, corners[x : x + 3], (0, 1, 0)) for x in range(MELS)]
    return np.array(triangles, np.float32)
