"""How sound dies away: histograms of each band's change in level, over several lags.

After a syllable the direct sound drops at once, and the reverberation then falls at the room's own
rate. So the short lags show how near a talker is, and the long ones show the room's T60.
"""

from typing import NamedTuple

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


class Changes(NamedTuple):
    """Of each of some updates."""

    counts: Array  # [updates, *SHAPE]: the histograms of the changes that end in it
    snrs_db: Array  # [updates, BANDS]: its loudest frame over the noise floor


class LevelChanges:
    """It follows one signal."""

    def __init__(self) -> None:
        self._levels_db = np.full((LAGS[-1], BANDS), -200.0)
        self._floor_db = np.full(BANDS, np.inf)

    def of(self, power: Array) -> Changes:
        """Take in the next updates [updates, frames, bins]."""
        now = 10 * np.log10(power @ _POOLING + 1e-20)
        updates, frames = now.shape[:2]
        levels = np.concatenate([self._levels_db, now.reshape(-1, BANDS)])
        self._levels_db = levels[-LAGS[-1] :]
        # The floor is the least of the updates' medians, each of which has risen since.
        rises_db = FLOOR_RISE_DB * np.arange(1, updates + 1)[:, None]
        medians_db = np.sort(now, axis=1)[:, frames // 2]
        least_db = np.minimum(np.minimum.accumulate(medians_db - rises_db), self._floor_db)
        floors_db = least_db + rises_db
        self._floor_db = floors_db[-1]

        before = levels[LAGS[-1] - LAGS[:, None] + np.arange(updates * frames)]
        before = before.reshape(len(LAGS), *now.shape).swapaxes(0, 1)
        rows = SHAPE[2] * np.arange(updates * len(LAGS) * BANDS).reshape(updates, -1, 1, BANDS)
        index = rows + np.searchsorted(EDGES_DB, now[:, None] - before)
        counted = index[before > floors_db[:, None, None] + ABOVE_NOISE_DB]
        counts = np.bincount(counted, minlength=rows.size * SHAPE[2]).reshape(updates, *SHAPE)
        return Changes(counts, now.max(axis=1) - floors_db)


def decay_features(counts: Array) -> Array:
    """The share of changes that lie below each edge, and how many changes there were."""
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts.cumsum(axis=-1)[..., :-1] / (totals + 3)
    return np.append(3 * np.sqrt(shares) - 1.2, np.log1p(totals[0]) / 2 - 2)
