"""Talkers round any microphones in pyroomacoustics' rooms, which never serve for training."""

from dataclasses import dataclass

import numpy as np

from biear_ros.microphones.array import rays
from biear_ros.units import SAMPLE_RATE, Array

MAX_ORDER = 20
CLEAR_M = 0.3  # No talker is nearer to a wall.
Generator = np.random.Generator


@dataclass(frozen=True)
class Shoebox:
    """A room, and the place in it from which all others are counted, in metres."""

    size: Array
    centre: Array
    t60: float

    @classmethod
    def draw(cls, rng: Generator) -> "Shoebox":
        """An office or a living room, with microphones at the height of a table."""
        size = rng.uniform([4, 3.5, 2.5], [8, 6, 3.2])
        centre = np.append(rng.uniform(1, size[:2] - 1), rng.uniform(0.6, 1.1))
        return cls(size, centre, rng.uniform(0.25, 0.7))

    def holds(self, places: Array) -> bool:
        """Whether all these places [..., 3] are clear of the walls."""
        inside = self.centre + places
        return bool(np.all((inside > CLEAR_M) & (inside < self.size - CLEAR_M)))

    def responses(self, source: Array, microphones: Array, order: int = MAX_ORDER) -> Array:
        """The impulse responses [microphones, taps]. They have reflections up to this order."""
        import pyroomacoustics as pra

        absorption, needed = pra.inverse_sabine(self.t60, self.size)
        walls = pra.Material(absorption)
        room = pra.ShoeBox(self.size, SAMPLE_RATE, materials=walls, max_order=min(needed, order))
        room.add_source(self.centre + source)
        room.add_microphone_array((self.centre + microphones).T)
        room.compute_rir()
        taps = min(len(microphone[0]) for microphone in room.rir)
        return np.stack([microphone[0][:taps] for microphone in room.rir]).astype(np.float32)


def turned(places: Array, degrees: float) -> Array:
    """Places [..., 3] turned to the left about the vertical."""
    (cos, sin, _), up = rays(degrees), [0, 0, 1]
    return places @ np.array([[cos, sin, 0], [-sin, cos, 0], up])
