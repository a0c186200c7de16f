"""Rooms of every kind that a robot meets, from a booth to a hall, for learning distance."""

from typing import NamedTuple

import numpy as np

from biear_ros.dsp.machines import log_uniform
from biear_ros.simulation.rooms import Room


class Kind(NamedTuple):
    """The ranges of a kind of room, in metres and seconds."""

    share: float
    length: tuple[float, float]
    width: tuple[float, float]
    height: tuple[float, float]
    t60: tuple[float, float]


KINDS = {
    "booth": Kind(0.08, (2.2, 4), (1.7, 3), (2.1, 2.6), (0.08, 0.3)),
    "office": Kind(0.34, (3.8, 7.5), (3, 6), (2.4, 3.3), (0.22, 0.8)),
    "classroom": Kind(0.24, (7, 14), (5, 11), (2.7, 4.5), (0.3, 1.2)),
    "corridor": Kind(0.1, (8, 35), (1.6, 3.2), (2.4, 3.5), (0.45, 1.8)),
    "hall": Kind(0.14, (14, 35), (10, 22), (4, 11), (0.7, 3)),
    "stairway": Kind(0.1, (4.5, 9), (2.6, 6), (6, 16), (0.7, 2.8)),
}


def any_room(rng: np.random.Generator) -> Room:
    """A room of a random kind, with unequal walls."""
    kinds = list(KINDS.values())
    kind = kinds[rng.choice(len(kinds), p=[x.share for x in kinds])]
    size = np.array([log_uniform(rng, *x) for x in (kind.length, kind.width, kind.height)])
    softness = rng.gamma(3, 1, 6)
    return Room(
        size,
        listener=size / 2,
        facing=0.0,
        t60=log_uniform(rng, *kind.t60),
        treble=rng.uniform(0.35, 1.0),
        scattering=rng.uniform(0.05, 0.7),
        softness=tuple(softness / softness.mean()),
    )


def critical_distance(room: Room) -> float:
    """Where the direct sound of an omnidirectional source is as loud as the reverberation."""
    return float(0.057 * np.sqrt(room.size.prod() / room.t60))
