"""Talkers round any microphones in pyroomacoustics' rooms, which never serve for training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, rays, wrap
from biear_training.benchmark.scenes import (
    SEPARATION_DEG,
    UPDATES,
    Generator,
    Kit,
    Scene,
    draw,
    in_its_channels,
    levelled,
    random_gain,
    standing,
    through,
)

MAX_ORDER = 20
CLEAR_M = 0.3  # No talker is nearer to a wall.
SQUARE, RING, LINE = "array:respeaker_usb", "array:respeaker_6mic_hat", "array:ps_eye"


@dataclass(frozen=True)
class Shoebox:
    """A room, and the place in it from which all others are counted, in metres."""

    size: Array
    centre: Array
    t60: float = 0.0

    @classmethod
    def office(cls, rng: Generator) -> "Shoebox":
        """An office or a living room, with microphones at the height of a table."""
        size = rng.uniform([4, 3.5, 2.5], [8, 6, 3.2])
        centre = np.append(rng.uniform(1, size[:2] - 1), rng.uniform(0.6, 1.1))
        return cls(size, centre)

    def reverberant(self, rng: Generator) -> "Shoebox":
        """The same room, with the T60 of any office."""
        return replace(self, t60=rng.uniform(0.25, 0.7))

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


def bare_pair(spacing_m: float) -> Array:
    """The positions [2, 3] of a left and a right microphone."""
    return np.outer([0.5, -0.5], [0, spacing_m, 0])


@cache
def array_of(head: str) -> MicArray:
    """The array that a setting names."""
    array = load_array(head)
    assert array
    return array


def array_scenes(
    kit: Kit, head: str, count: int, talkers: tuple[int, ...] = (1, 2, 3), highest_deg: float = 0
) -> Iterator[Scene]:
    """Talkers 1 to 3 m away and 0.2 to 0.9 m above, or at any elevation up to `highest_deg`."""
    array = array_of(head)

    def position(
        rng: Generator, room: Shoebox, facing: float, others: list[Truth]
    ) -> tuple[float, float, Array]:
        while True:
            azimuth, distance_m = rng.uniform(-180, 180), rng.uniform(1, 3)
            elevation = np.degrees(np.arcsin(rng.uniform(0.2, 0.9) / distance_m))
            elevation = rng.uniform(0, highest_deg) if highest_deg else elevation
            source = distance_m * rays(azimuth + facing, elevation)
            if array.symmetric:  # A line hears only the cone on which a talker lies.
                azimuth = np.degrees(np.arcsin(rays(azimuth, elevation)[1]))
            apart = all(abs(wrap(azimuth - x.azimuths[0])) >= SEPARATION_DEG for x in others)
            if apart and room.holds(source):
                return azimuth, elevation, source

    def make(rng: Generator, number: int) -> Scene:
        room, facing = Shoebox.office(rng).reverberant(rng), rng.uniform(0, 360)
        heard = 0.01 * rng.standard_normal((len(array.channels), UPDATES * UPDATE_SAMPLES))
        truths: list[Truth] = []
        elevations, early = [], []
        for _ in range(talkers[number % len(talkers)]):
            azimuth, elevation, source = position(rng, room, facing, truths)
            response = room.responses(source, turned(array.positions, facing))
            signal = kit.talk(rng)
            truths.append(standing(azimuth, signal))
            heard += levelled(rng, through(signal, response), truths[-1])
            elevations.append(elevation)
            early.append(through(signal, response, only_early=True))
        audio = in_its_channels(heard * random_gain(rng, -45, -25), array)
        return Scene(audio, truths, head, head, elevations, early)

    return draw(make, count, stream=9)
