"""The delay of the echo behind the reference: by GCC-PHAT at first, and then by the known echo."""

import numpy as np
from scipy import fft

from biear_ros.dsp.filters import convolve_valid
from biear_ros.ingest.reference import Reference
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array

# A late reference has a negative delay. It is looked for only to say so.
EARLIEST, LATEST = -SAMPLE_RATE // 2, 4 * SAMPLE_RATE // 5
SIZE = 24_576
MEMORY = 0.85  # in each update
PROMINENT = 7.0  # A peak is the echo's if it is this many times the correlation's RMS,
UNIQUE = 1.5  # and this many times any other peak. Music has one for each of its periods.
ECHOES = 400  # The room's own reflections lie within this many samples of the peak.
FLOOR = 0.003  # Bins below this share of the mean hold only the windows' leakage.
MATCH = 0.3  # After a jump, the known echo leaves at most this share of the block's power.
_HERTZ = fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
_BAND = ((_HERTZ > 150) & (_HERTZ < 6500)).astype(np.float32)
_WINDOW = np.hanning(2 * UPDATE_SAMPLES).astype(np.float32)
_FADE = np.hanning(320)[:160].astype(np.float32)
_LAGS = LATEST - EARLIEST


class DelayFinder:
    """Give it consecutive blocks."""

    def __init__(self) -> None:
        self._cross = np.zeros(len(_HERTZ), np.complex64)
        self._last: float | None = None

    def find(self, heard: Array, start: int, reference: Reference) -> float | None:
        """The delay in samples, once two blocks agree on it.

        `heard` is one microphone's last two blocks, from the index `start`.
        """
        end = min(start - EARLIEST + len(heard), reference.end)
        played = reference.read(start - LATEST, max(end, start - LATEST + 2 * len(_FADE)))
        played[: len(_FADE)] *= _FADE
        played[-len(_FADE) :] *= _FADE[::-1]
        cross = fft.rfft(played, SIZE) * fft.rfft(heard * _WINDOW, SIZE).conj()
        size = np.abs(cross)
        self._cross = MEMORY * self._cross + _BAND * cross / (size + FLOOR * size.mean() + 1e-20)
        correlation = np.abs(fft.irfft(self._cross)[: _LAGS + 1])
        index = int(correlation[1:-1].argmax()) + 1
        others = np.delete(correlation, slice(max(index - ECHOES, 0), index + ECHOES))
        last, self._last = self._last, None
        if correlation[index] > max(PROMINENT * np.sqrt(np.mean(others**2)), UNIQUE * others.max()):
            self._last = LATEST - _peak(correlation, index)
        return self._last if self._last and last and abs(self._last - last) < 2 else None


def jumped_delay(heard: Array, echo: Array) -> float | None:
    """The delay at which a known echo explains one block, if it does anywhere.

    `echo` is what the microphone would hear with no delay, from LATEST samples before the block.
    """
    heard, echo = np.diff(heard), np.diff(echo)  # A voice's bass would fit in many places.
    energies = np.cumsum(np.square(np.append(0, echo), dtype=float))
    explained = 2 * convolve_valid(echo, heard[::-1])
    explained = explained - (energies[len(heard) :] - energies[: -len(heard)])
    index = int(explained[1:-1].argmax()) + 1
    if explained[index] <= (1 - MATCH) * (heard @ heard):
        return None
    return LATEST - _peak(explained, index)


def _peak(values: Array, index: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    before, peak, after = values[index - 1 : index + 2]
    return index + float((before - after) / (2 * (before - 2 * peak + after) - 1e-20))
