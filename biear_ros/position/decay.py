"""How sound dies away: histograms of each band's change in level, over several lags.

After a syllable the direct sound drops at once, and the reverberation then falls at the room's own
rate. So the short lags show how near a talker is, and the long ones show the room's T60.
"""

import numpy as np

from biear_ros.tracking.directional_features import HERTZ
from biear_ros.units import Array

LAGS = np.array([1, 2, 4, 8, 16, 28])  # in frames of 20 ms
EDGES_DB = np.array([-32, -25, -19, -14, -10, -7, -4.5, -2, 2, 8])
BAND_EDGES_HZ = np.array([150, 500, 1200, 2800, 7500])
BANDS = len(BAND_EDGES_HZ) - 1
SHAPE = (len(LAGS), BANDS, len(EDGES_DB) + 1)
ABOVE_NOISE_DB = 14.0  # A change counts if it begins this far above the noise floor.
FLOOR_RISE_DB = 0.15  # in each update
_POOLING = (np.searchsorted(BAND_EDGES_HZ, HERTZ)[:, None] == 1 + np.arange(BANDS)).astype("f4")
_ROWS = SHAPE[2] * np.arange(len(LAGS) * BANDS).reshape(len(LAGS), 1, BANDS)


class LevelChanges:
    """It follows one signal, update by update."""

    def __init__(self) -> None:
        self._levels_db = np.full((LAGS[-1], BANDS), -200.0)
        self.floor_db = np.full(BANDS, np.inf)
        self.latest_db = np.zeros(BANDS)  # the level of the last update's loudest frame

    def counts(self, power: Array) -> Array:
        """The histograms [SHAPE] of the changes that end in these frames [frames, bins]."""
        now = 10 * np.log10(power @ _POOLING + 1e-20)
        levels = np.vstack([self._levels_db, now])
        self._levels_db, self.latest_db = levels[len(now) :], now.max(axis=0)
        self.floor_db = np.minimum(self.floor_db + FLOOR_RISE_DB, np.median(now, axis=0))
        before = levels[LAGS[-1] - LAGS[:, None] + np.arange(len(now))]
        index = _ROWS + np.searchsorted(EDGES_DB, now - before)
        counted = index[before > self.floor_db + ABOVE_NOISE_DB]
        return np.bincount(counted, minlength=np.prod(SHAPE)).reshape(SHAPE)


def decay_features(counts: Array) -> Array:
    """The share of changes that lie below each edge, and how many changes there were."""
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts.cumsum(axis=-1)[..., :-1] / (totals + 3)
    return np.append(3 * np.sqrt(shares) - 1.2, np.log1p(totals[0]) / 2 - 2)
