"""A distance with its spread, and the class that follows from the two."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from biear_ros.units import DISTANCE_CLASSES, DISTANCE_EDGES_M, Array

# A distance is given only if it is this likely to be in its class or in a neighbour of that.
NEARLY_RIGHT = 0.8


class Distance(NamedTuple):
    """A log-normal belief: its median, and the standard deviation of its natural logarithm."""

    metres: float
    spread: float

    def classes(self) -> Array:
        """The probability of each of DISTANCE_CLASSES."""
        below = ndtr(np.log(np.divide(DISTANCE_EDGES_M, self.metres)) / self.spread)
        return np.diff(below, prepend=0, append=1)


def likeliest_class(classes: Array) -> tuple[str, float]:
    """A class and its probability, or `unknown` and NaN. No class that may be far out is named."""
    nearly = np.convolve(classes, np.ones(3), "same")
    if nearly.max() < NEARLY_RIGHT:
        return "unknown", math.nan
    index = int(np.argmax(classes * (nearly >= NEARLY_RIGHT)))
    return DISTANCE_CLASSES[index], float(classes[index])
