"""The mel spectrograms that voice models read, as their makers' libraries compute them."""

from functools import cache

import numpy as np
from scipy import fft

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann, stft
from biear_ros.units import SAMPLE_RATE, Array

SIZE, HOP = 400, 160
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27  # of Slaney's mel scale


def slaney_powers(samples: Array, bands: int) -> Array:
    """librosa's melspectrogram [frames, bands]."""
    return power(stft(np.pad(samples, SIZE // 2), hann(SIZE), HOP)) @ _slaney_filters(bands)


def kaldi_log_energies(samples: Array, bands: int) -> Array:
    """Kaldi's fbank [frames, bands] with a Hamming window, less each band's mean."""
    frames = np.lib.stride_tricks.sliding_window_view(samples * 2**15, SIZE)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    emphasised = frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])
    powers = power(fft.rfft(emphasised * np.hamming(SIZE), 512))
    energies = np.log(np.maximum(powers @ _kaldi_filters(bands), np.finfo(np.float32).eps))
    return energies - energies.mean(axis=0)


@cache
def _slaney_filters(bands: int) -> Array:
    mels = np.linspace(0, _KNEE_MELS + np.log(SAMPLE_RATE / 2 / _KNEE_HZ) / _LOG_STEP, bands + 2)
    above = np.exp(_LOG_STEP * (mels - _KNEE_MELS))
    corners = _KNEE_HZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, above)
    triangles = _triangles(fft.rfftfreq(SIZE, 1 / SAMPLE_RATE), corners)
    return (triangles * 2 / (corners[2:] - corners[:-2])).astype(np.float32)


@cache
def _kaldi_filters(bands: int) -> Array:
    mels = np.log1p(fft.rfftfreq(512, 1 / SAMPLE_RATE) / 700)
    return _triangles(mels, np.linspace(np.log1p(20 / 700), mels[-1], bands + 2))


def _triangles(bins: Array, corners: Array) -> Array:
    columns = [np.interp(bins, corners[x : x + 3], (0, 1, 0)) for x in range(len(corners) - 2)]
    return np.stack(columns, axis=1)
