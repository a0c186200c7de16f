"""An MVDR beamformer, which lets all of an array's microphones help a separated source.

The separator, on one pair, says what share of each cell is the source's. That gives the spatial
covariances of the source and of the rest at all microphones, and from those Souden's filter.
"""

import numpy as np

from biear_ros.dsp.cells import SIZE
from biear_ros.microphones.microphones import Microphones
from biear_ros.units import Array

MAX_MICROPHONES = 8  # More would cost much, and gain little.
MEMORY = 0.96  # of the covariances, in each update
LOADING = 1e-4  # This share of the mean power is added to the diagonal.
# A post-filter moves each cell's magnitude this far towards the separator's, on a log scale.
POST_FILTER, MOST_GAIN = 0.6, 2.0


class Beamformer:
    """It gives the source as the microphone `reference` hears it."""

    def __init__(self, microphones: Microphones, reference: int) -> None:
        self.microphones = microphones
        others = (x for x in microphones.working if x != reference)
        self._rows = [reference, *others][:MAX_MICROPHONES]
        count = len(self._rows)
        self._covariances = np.zeros((2, SIZE // 2 + 1, count, count), np.complex128)

    def filtered(self, spectra: Array, separated: Array, ear: int) -> Array:
        """Improve `separated` [frames, bins], which is the source at the microphone `ear`.

        `spectra` [microphones, frames, bins] are the mixture's.
        """
        parts = np.abs([separated, spectra[ear] - separated])
        shares = np.minimum(parts / (np.abs(spectra[ear]) + 1e-12), 1)  # the source's, the rest's
        mixture = spectra[self._rows].transpose(2, 0, 1)  # [bins, microphones, frames]
        weighted = mixture * np.square(shares).swapaxes(1, 2)[:, :, None]
        self._covariances = MEMORY * self._covariances + weighted @ mixture.conj().swapaxes(1, 2)

        source, rest = self._covariances
        identity = np.eye(len(self._rows))
        loading = LOADING * _trace(rest) / len(identity) + 1e-20
        ratio = np.linalg.solve(rest + loading * identity, source)
        weights = ratio[:, :, :1] / (_trace(ratio) + 1e-20)
        beam = (weights.conj().swapaxes(1, 2) @ mixture)[:, 0].T

        wanted = shares[0] * np.abs(spectra[self._rows[0]])
        gains = np.minimum(wanted / (np.abs(beam) + 1e-12), MOST_GAIN) ** POST_FILTER
        return (beam * gains).astype(np.complex64)


def _trace(matrices: Array) -> Array:
    return np.einsum("fmm->f", matrices).real[:, None, None]
