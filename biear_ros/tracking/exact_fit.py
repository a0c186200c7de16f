"""A second cue to front and back on a measured head: a count of the cells that fit exactly.

The voting model forgives small differences, and near 0° and 180° there are no others. With much
reverberation or a rough head, few cells fit either side, and this cue says nothing.
"""

import math

import numpy as np

from biear_ros.dsp.onsets import previous_frame
from biear_ros.units import Array, fold, mirror

TOLERANCE = 0.003  # of one less the dot product of two interaural unit vectors
LOWEST_BIN = 20  # Below 700 Hz, front and back sound alike.
ODDS_PER_STDDEV = 0.4


def odds_ahead(window: Array, steering: Array, azimuth: float) -> float:
    """The log-odds that a source at this azimuth, or at its mirror image, is ahead.

    `window` and `steering` are those of directional_features.py.
    """
    power, unit = window[0, :, LOWEST_BIN:], window[1:, :, LOWEST_BIN:]
    onsets = power > 3 * previous_frame(power)
    weights = (power > np.median(power, axis=0)) * (1 + 2 * onsets.astype(np.float32))
    counts = []
    for side in (fold(azimuth), mirror(fold(azimuth))):
        nearby = steering[(round(side) + np.arange(-2, 3)) % 360, :, LOWEST_BIN:]
        misfit = np.minimum((1 - np.einsum("ctf,kcf->ktf", unit, nearby)) / TOLERANCE, 30)
        counts.append(float((np.exp(-misfit) * weights).sum(axis=(1, 2)).max()))
    return ODDS_PER_STDDEV * (counts[0] - counts[1]) / math.sqrt(sum(counts) + 1)
