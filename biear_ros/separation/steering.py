"""Tells the separator where its target and the interferers are, as steering vectors of a head."""

from collections.abc import Sequence

import numpy as np

from biear_ros.dsp import cells
from biear_ros.microphones.head import Head
from biear_ros.microphones.steering import traits
from biear_ros.models.io import INTERFERERS
from biear_ros.units import Array, fold

# Swapping the ears negates the phase difference and the level difference.
_SIGNS = np.array([[1, 1, 1], [1, -1, -1]], np.float32)[..., None]


class Steering:
    """The separator listens with one `ear` first: 0 is the left one, and 1 the right one."""

    def __init__(self, head: Head) -> None:
        covariance = cells.covariance(head.transfer(cells.SIZE))
        self._vectors = covariance[:, 1:] / (covariance[:, :1] + 1e-20)
        self._diffuse = covariance[:, 1:].sum(axis=0) / (covariance[:, :1].sum(axis=0) + 1e-20)
        self._traits = traits(head)

    def inputs(
        self, ear: int, azimuth: float, interferers: Sequence[float], speech: float
    ) -> dict[str, Array]:
        """The separator's conditioning for one update. The nearest interferers count."""
        nearest = sorted(interferers, key=lambda x: abs(fold(x) - fold(azimuth)))[:INTERFERERS]
        directions = np.round([azimuth, *nearest]).astype(int) % 360
        vectors = np.zeros((2 + INTERFERERS, 3, cells.CELLS), np.float32)
        vectors[0] = self._diffuse
        vectors[1 : 1 + len(directions)] = self._vectors[directions]
        return {
            "steering": vectors * _SIGNS[ear],
            "traits": np.array([*self._traits, speech, len(nearest) / INTERFERERS], np.float32),
        }


def nearer_ear(azimuth: float) -> int:
    """The ear that hears a source in this direction better."""
    return int(fold(azimuth) < 0)
