"""Knows one particular sound again, such as one doorbell, by the pitches and times of its tones.

CLAP knows kinds of sound, and takes one bell for another. A room changes how loud each tone is,
but not where it lies in a spectrogram.
"""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy.ndimage import uniform_filter1d

from biear_ros.dsp.stft import hann, stft
from biear_ros.units import Array

SIZE, STEP = 2048, 768  # Its bins are 8 Hz apart.
NEIGHBOURS, STANDS_OUT = 61, 3.0  # A tone has this many times its neighbours' magnitude.
COMPRESSION = 0.3
LEAST_OVERLAP = 0.5  # Where less of a sound's energy overlaps the other, the likeness falls.
# These were chosen on val.
SAME_SOUND = 0.4  # Cues that are this alike are of one sound, and not just of one kind.
SCALE, EVEN = 20.0, 0.32  # from a likeness to log-odds
_WINDOW = hann(SIZE).astype(np.float32)


def tones(samples: Array) -> Array:
    """How far each cell [frames, bins] stands out from its neighbours in frequency."""
    magnitudes = np.abs(stft(np.pad(samples, SIZE // 2), _WINDOW, STEP))
    levels = np.log(magnitudes / (magnitudes.max() + 1e-20) + 1e-4)
    floor = uniform_filter1d(levels, NEIGHBOURS, axis=1) + np.log(STANDS_OUT)
    return np.maximum(np.exp(COMPRESSION * levels) - np.exp(COMPRESSION * floor), 0, dtype="f")


def likeness(one: Array, other: Array) -> float:
    """The cosine between two results of `tones`, where they overlap at the best lag."""
    lags = np.arange(len(other)) - np.arange(len(one))[:, None] + len(one) - 1
    products = np.bincount(lags.ravel(), (one @ other.T).ravel())
    energies = (
        np.convolve(np.square(one).sum(axis=1)[::-1], np.ones(len(other))),
        np.convolve(np.square(other).sum(axis=1), np.ones(len(one))),
    )
    first, second = (np.maximum(x, LEAST_OVERLAP * x.max()) for x in energies)
    return float((products / np.sqrt(first * second + 1e-20)).max())


def signature(cues: Sequence[Array]) -> list[Array]:
    """The tones of the cues that are like another. It is empty unless most are of one sound."""
    each = [tones(cue) for cue in cues]
    pairs = combinations(range(len(each)), 2)
    agreeing = {x for a, b in pairs if likeness(each[a], each[b]) >= SAME_SOUND for x in (a, b)}
    return [each[index] for index in sorted(agreeing)] if 2 * len(agreeing) > len(each) else []


def log_odds(heard: Array, known: Sequence[Array]) -> float:
    """That the tones which are heard are those of a signature."""
    return SCALE * (fmean(likeness(heard, cue) for cue in known) - EVEN)
