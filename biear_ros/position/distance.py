"""A distance with its spread, and the class that follows from the two."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from biear_ros.units import DISTANCE_CLASSES, DISTANCE_EDGES_M, Array

# A class is named only if it is this likely to be right, and to be right or next to right.
RIGHT, NEARLY_RIGHT = 0.38, 0.85
MAX_STRETCH = 2.5


class Distance(NamedTuple):
    """A log-normal belief: its median, and the standard deviation of its natural logarithm."""

    metres: float
    spread: float

    def classes(self) -> Array:
        """The probability of each of DISTANCE_CLASSES."""
        below = ndtr(np.log(np.divide(DISTANCE_EDGES_M, self.metres)) / self.spread)
        return np.diff(below, prepend=0, append=1)

    def without_prior(self) -> "Distance":
        """The likelihood that turns the prior ANYWHERE into this belief."""
        share = min(self.spread / ANYWHERE.spread, 0.95) ** 2
        # A belief that is hardly narrower than the prior must not be stretched without limit.
        stretch = min(1 / (1 - share), MAX_STRETCH)
        metres = ANYWHERE.metres * (self.metres / ANYWHERE.metres) ** stretch
        return Distance(metres, ANYWHERE.spread * math.sqrt(share / (1 - share)))


ANYWHERE = Distance(2.0, 0.9)


def likeliest_class(classes: Array) -> tuple[str, float]:
    """A class and its probability, or `unknown` and NaN. No class that may be far out is named."""
    nearly = np.convolve(classes, np.ones(3), "same")
    safe = classes * (nearly >= NEARLY_RIGHT)
    if safe.max() < RIGHT:
        return "unknown", math.nan
    index = int(safe.argmax())
    return DISTANCE_CLASSES[index], float(classes[index])
