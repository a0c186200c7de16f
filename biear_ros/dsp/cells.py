"""The separator's time-frequency cells, for NumPy arrays and PyTorch tensors alike.

Frames last 50 ms and overlap by half. A cell is one STFT bin in the bass, where a voice's harmonics
must be told apart, and two or four bins further up. The bin at 0 Hz is left out.
"""

from typing import Any

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import Stft, hann
from biear_ros.units import UPDATE_SAMPLES

SIZE, STEP = 800, 400
FRAMES = UPDATE_SAMPLES // STEP  # in an update
WINDOW = np.sqrt(hann(SIZE))  # It is applied before the transform, and again after its inverse.
STFT = Stft(WINDOW, STEP)
_RANGES = ((1, 97, 1), (97, 209, 2), (209, 401, 4))  # first bin, last bin + 1, and bins in a cell
WIDTHS = np.concatenate([np.full((end - first) // width, width) for first, end, width in _RANGES])
CELLS = len(WIDTHS)
CELL_OF_BIN = np.repeat(np.arange(CELLS), WIDTHS)  # for the bins from 1 on
CELL_OF_ANY_BIN = np.append(0, CELL_OF_BIN)
_STARTS = np.cumsum(WIDTHS) - WIDTHS


def summed(powers: Any) -> Any:
    """Each cell's sum [..., CELLS] of the powers [..., bins] from bin 1 on. It needs NumPy."""
    return np.add.reduceat(powers, _STARTS, axis=-1)


def covariance(spectra: Any, library: Any = np) -> Any:
    """Each cell's spatial covariance [..., 4, CELLS], from complex spectra [2 ears, ..., bins].

    Its first part is the power of both ears. The other three are that power times the interaural
    unit vector. `library` is `numpy` or `torch`.
    """
    left, right = power(spectra)
    cross = 2 * spectra[0] * spectra[1].conj()
    parts = library.stack([left + right, cross.real, cross.imag, left - right], -2)
    if library is np:
        return summed(parts[..., 1:])
    cells = [
        sum(parts[..., first + offset : end : width] for offset in range(width))
        for first, end, width in _RANGES
    ]
    return library.concatenate(cells, -1)
