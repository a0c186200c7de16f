"""An MVDR beamformer, which lets all of an array's microphones help a separated source.

The separator, on one pair, says what share of each cell is the source's. That gives the spatial
covariances of the source and of the rest at all microphones, and from those Souden's filter.
"""

import numpy as np

from biear_ros.dsp.cells import SIZE
from biear_ros.dsp.cues import power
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
        self._covariances = np.zeros((2, count, count, SIZE // 2 + 1), np.complex64)

    def filtered(self, spectra: Array, separated: Array, ear: int) -> Array:
        """Improve `separated` [frames, bins], which is the source at the microphone `ear`.

        `spectra` [microphones, frames, bins] are the mixture's.
        """
        parts = power(np.stack([separated, spectra[ear] - separated]))
        shares = np.minimum(parts / (power(spectra[ear]) + 1e-24), 1)  # the source's, the rest's
        mixture = spectra[self._rows]
        covariances, conjugate = MEMORY * self._covariances, mixture.conj()
        for frame, weighted in enumerate(np.moveaxis(shares[:, None] * mixture, 2, 0)):
            covariances += weighted[:, :, None] * conjugate[:, frame]
        self._covariances = covariances

        source_power, rest_power = covariances.trace(axis1=1, axis2=2).real
        loading = LOADING * (rest_power + 1e-6 * source_power) / len(mixture) + 1e-20
        ratio = _solved(covariances[1], loading, covariances[0])
        weights = ratio[:, 0].conj() * (1 / (ratio.trace().real + 1e-20))
        beam = (weights[:, None] * mixture).sum(axis=0)

        wanted = shares[0] * power(mixture[0])
        beam_power = power(beam)
        gains = np.minimum(wanted, MOST_GAIN**2 * beam_power) / (beam_power + 1e-24)
        return (beam * gains ** (POST_FILTER / 2)).astype(np.complex64, copy=False)


def _solved(matrices: Array, loading: Array, right: Array) -> Array:
    """(matrices + loading · I)⁻¹ right, of Hermitian matrices [rows, columns, bins].

    This is Gauss-Jordan elimination in all bins at once, since LAPACK takes one bin at a time.
    """
    size = len(matrices)
    system = np.concatenate([matrices, right], axis=1)
    system[range(size), range(size)] += loading
    for index in range(size):
        row = system[index, index + 1 :] * (1 / system[index, index].real)
        system[:, index + 1 :] -= system[:, index, None] * row
        system[index, index + 1 :] = row
    return system[:, size:]
