"""The generalised cross-correlation with the phase transform (GCC-PHAT)."""

import numpy as np
from scipy import fft

from biear_ros.units import Array


def phase_transform(cross: Array) -> Array:
    """Cross-spectra at length one, so that every frequency has the same say."""
    return cross * (1 / (np.abs(cross) + 1e-20))


def cross_correlation(cross: Array, lags_per_sample: int, max_lag_samples: int) -> Array:
    """The correlation [..., lags] of one-sided cross-spectra A B*, from the most negative lag on.

    At a positive lag, A leads. A perfect fit gives the sum of the spectra's magnitudes.
    """
    size = 2 * (cross.shape[-1] - 1) * lags_per_sample
    reach = max_lag_samples * lags_per_sample
    circular = fft.irfft(cross.conj(), size) * (size / 2)
    return np.concatenate([circular[..., -reach:], circular[..., : reach + 1]], axis=-1)
