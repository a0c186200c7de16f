"""How well one direction explains an array's delays, if its channels are in some order."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biear_ros.diagnostics.window import LAG_STEP_S, LAGS_S, Window
from biear_ros.microphones.array import MicArray
from biear_ros.units import SPEED_OF_SOUND, Array, rays

TOLERANCE_SHARE = 0.07  # of the longest delay, for a near talker and a rough table
# A converter that takes its channels in turn delays every other one by half a sample. On a line,
# that looks like two neighbours that are swapped.
LINE_TOLERANCE_S = 2e-5
_DIRECTIONS = rays(np.arange(0.0, 360, 4)[:, None], np.array([-40, -20, 0, 20, 35, 50, 70]))
Order = tuple[int, ...]  # the device's channel for each of the array's microphones


class OrderFit:
    """A fit is the mean correlation of the microphone that fits worst, at the best direction.

    `channels` are the device's numbers for the rows of the window. Only `microphones` count.
    Each delay may be out by `margin_s`, beyond the usual tolerance.
    """

    def __init__(
        self,
        window: Window,
        channels: Order,
        array: MicArray,
        microphones: tuple[int, ...],
        margin_s: float = 0.0,
    ) -> None:
        self.array, self.microphones, self._channels = array, list(microphones), channels
        lags = _lags(array)
        tolerance_s = TOLERANCE_SHARE * LAGS_S[lags.max()] + LINE_TOLERANCE_S * array.symmetric
        reach = int((tolerance_s + margin_s) / LAG_STEP_S)
        padded = np.pad(window.correlations, ((0, 0), (0, 0), (reach, reach)))
        within = padded[..., lags.min() : lags.max() + 2 * reach + 1]
        self._correlations = sliding_window_view(within, 2 * reach + 1, axis=-1).max(axis=-1)
        self._lags = lags[np.ix_(microphones, microphones)] - lags.min()
        self.stated = self.of(array.channels)
        # This is the fit that they would have, if each pair could choose its own delay.
        self.own_peaks = float(self._worst(window.peaks[np.ix_(microphones, microphones)]))

    def of(self, order: Order) -> float:
        """The fit if the microphones were on these channels."""
        rows = np.array([self._channels.index(order[x]) for x in self.microphones])
        pairs = self._correlations[rows[:, None, None], rows[:, None], self._lags]
        return float(self._worst(pairs).max())

    def _worst(self, pairs: Array) -> Array:
        """Of correlations [microphones, microphones, ...]. Each has 1 with itself."""
        return (pairs.sum(axis=1).min(axis=0) - 1) / (len(self.microphones) - 1)


@lru_cache(maxsize=4)
def _lags(array: MicArray) -> Array:
    """Each pair's delay for each direction, as an index into LAGS_S."""
    spans = array.positions[:, None] - array.positions
    delays_s = spans @ _DIRECTIONS.reshape(-1, 3).T / SPEED_OF_SOUND
    return np.round((delays_s - LAGS_S[0]) / LAG_STEP_S).astype(int).clip(0, len(LAGS_S) - 1)
