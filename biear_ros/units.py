"""Conventions shared by the whole package: rates, angles and distance classes.

Azimuth follows REP-103: 0 is ahead and positive is to the left. Channel 0 is the left ear.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Angle = TypeVar("Angle", float, Array)

SAMPLE_RATE = 16_000
RATE_LIMITS = (8_000, 384_000)  # of the input
WINDOW = 320  # 20 ms
HOP = 160  # 10 ms
FRAMES_PER_UPDATE = 10
UPDATE_SAMPLES = HOP * FRAMES_PER_UPDATE
UPDATE_SECONDS = UPDATE_SAMPLES / SAMPLE_RATE
ACTIVE_UPDATES = 10  # A source is active for this long after it was last heard.
MAX_MICROPHONES = 16
SPEED_OF_SOUND = 343.0

DISTANCE_CLASSES = ("0.5m", "1m", "2m", "3m", "far")
DISTANCE_EDGES_M = (0.75, 1.5, 2.5, 3.5)
LEAST_FLATNESS = 0.3  # An elevation's cosine counts as at least this, so that a range stays finite.


def update_number(seconds: float) -> int:
    """A time, as the number of the update that ends then."""
    return round(seconds / UPDATE_SECONDS)


def wrap(degrees: Angle) -> Angle:
    """The same direction in (-180, 180]."""
    return 180.0 - (180.0 - degrees) % 360.0


def mirror(degrees: Angle) -> Angle:
    """The direction reflected in the axis through the ears: 30 <-> 150."""
    return wrap(180.0 - degrees)


def fold(degrees: Angle) -> Angle:
    """Whichever of a direction and its mirror lies ahead, in [-90, 90]."""
    return 90.0 - abs(wrap(degrees - 90.0))


def distance_index(metres: Any) -> Array:
    """Index into DISTANCE_CLASSES. A boundary belongs to the farther class."""
    return np.asarray(np.searchsorted(DISTANCE_EDGES_M, metres, side="right"))


def rays(azimuth_deg: Array | float, elevation_deg: Array | float = 0.0) -> Array:
    """Unit vectors [..., 3] towards these directions."""
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    flat = np.cos(elevation)
    ahead = flat * np.cos(azimuth)
    vectors = np.empty((*ahead.shape, 3), ahead.dtype)
    vectors[..., 0], vectors[..., 1] = ahead, flat * np.sin(azimuth)
    vectors[..., 2] = np.sin(elevation)
    return vectors
