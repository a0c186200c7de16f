"""The paper's peak picker: directions from one frame's posterior and its count."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from biear_ros.models.selecttsl.config import ANGLES
from biear_ros.units import Array

DEGREES = np.arange(ANGLES) - 90.0
SMOOTHING_DEG = 2.0
LEAST = 0.3  # τ_min


def pick(posterior: Array, count: int, wrap_around: bool = False) -> list[float]:
    """The azimuths of the `count` highest strict maxima above max(μ + σ, τ_min)."""
    smooth = gaussian_filter1d(posterior, SMOOTHING_DEG, mode="wrap" if wrap_around else "mirror")
    beside = np.pad(smooth, 1, mode="wrap" if wrap_around else "reflect")
    threshold = max(smooth.mean() + smooth.std(), LEAST)
    peaks = np.flatnonzero((smooth > beside[:-2]) & (smooth > beside[2:]) & (smooth > threshold))
    return [float(x) for x in DEGREES[peaks[np.argsort(-smooth[peaks])][:count]]]
