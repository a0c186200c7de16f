"""What a talker's elevation says of their distance, when the microphones' height is known."""

import math

import numpy as np

from biear_ros.position.distance import Distance

# The heights of a mouth, with their probabilities: people sit or stand, and a few are children.
MOUTHS_M = np.arange(0.7, 1.85, 0.05)
_SITTING = np.exp(-0.5 * ((MOUTHS_M - 1.13) / 0.09) ** 2) / 0.09
_STANDING = np.exp(-0.5 * ((MOUTHS_M - 1.54) / 0.11) ** 2) / 0.11
_SHARES = 0.4 * _SITTING + 0.55 * _STANDING + 0.1
_SHARES /= _SHARES.sum()
ELEVATION_ERROR_DEG = 3.0
COSINE_ERROR = 0.02  # A flat array measures the elevation's cosine, so it is rough at low angles.
OUTLIERS = 0.03  # This share of the elevations says nothing.
_LOG_METRES = np.linspace(math.log(0.2), math.log(15), 60)


def rise_m(height_m: float | None) -> tuple[float, float]:
    """The mean and the standard deviation of a mouth's height above the microphones."""
    if height_m is None:
        return 0.3, 0.3
    mean = float(_SHARES @ MOUTHS_M)
    return mean - height_m, math.sqrt(_SHARES @ (MOUTHS_M - mean) ** 2)


def with_elevation(heard: Distance, elevation_deg: float, height_m: float) -> Distance:
    """The distance that is heard, given the elevation too. A flat array cannot hear its sign."""
    sines = np.abs(MOUTHS_M - height_m)[:, None] / np.exp(_LOG_METRES)
    expected = np.arcsin(np.minimum(sines, 1))
    stddevs = np.hypot(math.radians(ELEVATION_ERROR_DEG), COSINE_ERROR / (sines + 0.1))
    errors = (expected - math.radians(abs(elevation_deg))) / stddevs
    densities = np.exp(-0.5 * errors**2) / (stddevs * math.sqrt(math.tau)) * (sines < 1)
    prior = np.exp(-0.5 * ((_LOG_METRES - math.log(heard.metres)) / heard.spread) ** 2)
    posterior = prior * (_SHARES @ densities + OUTLIERS) + 1e-30
    mean = np.average(_LOG_METRES, weights=posterior)
    return Distance(
        math.exp(mean), math.sqrt(np.average((_LOG_METRES - mean) ** 2, weights=posterior))
    )
