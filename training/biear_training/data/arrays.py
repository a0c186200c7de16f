"""The arrays that training hears through."""

from dataclasses import replace

import numpy as np

from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_shell import measured_array
from biear_ros.microphones.geometric import on_a_sphere
from biear_ros.microphones.head import AZIMUTHS
from biear_ros.microphones.pairs import usable_pairs
from biear_ros.units import Array, rays
from biear_training.data.measured import ArrayResponses

Generator = np.random.Generator


def random_array(rng: Generator) -> MicArray:
    """Mostly a small flat ring, as devices are. Some have lost a microphone."""
    while True:
        kind = rng.random()
        if kind < 0.07:
            places = np.linspace(0, 360, rng.integers(3, 9), endpoint=False) + rng.uniform(0, 360)
            spectra = on_a_sphere(
                log_uniform(rng, 0.08, 0.25), places + rng.normal(0, 8, len(places))
            )
            return measured_array(AZIMUTHS, spectra, "sphere")
        positions = _ring(rng) if kind < 0.68 else _line(rng) if kind < 0.78 else _scattered(rng)
        turn = np.radians(rng.uniform(0, 360))
        cos, sin = np.cos(turn), np.sin(turn)
        positions = positions @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]
        array = MicArray("array", tuple(range(len(positions))), positions - positions.mean(axis=0))
        if rng.random() < (0.3 if len(positions) == 4 else 0.1):
            array = array.without(frozenset([int(rng.integers(len(positions)))]))
        if usable_pairs(array):
            return array


def as_built(rng: Generator, array: MicArray) -> MicArray:
    """The array as it really is: its table and the speed of sound are a little wrong.

    A table from a board's drawing is right to a millimetre or two. One from a tape measure, of
    microphones that are spread over a robot, is wrong by a few per cent of their span.
    """
    span_m = np.ptp(array.positions, axis=0).max()
    worst_m = 0.04 * span_m if rng.random() < 0.4 else 0.0015
    errors = rng.normal(0, worst_m * rng.random(), array.positions.shape)
    return replace(array, positions=array.positions * rng.normal(1, 0.015) + errors)


def some_of(rng: Generator, room: ArrayResponses) -> ArrayResponses:
    """Three to six microphones that were near each other in a measured room."""
    first = room.microphones[rng.integers(len(room.microphones))]
    nearest = np.argsort(np.linalg.norm(room.microphones - first, axis=1))[: rng.integers(4, 11)]
    return room.of(rng.permutation(nearest)[: rng.integers(3, 7)].tolist())


def _ring(rng: Generator) -> Array:
    count = rng.choice([3, 4, 6, 8, 16], p=[0.1, 0.52, 0.26, 0.1, 0.02])
    radius = log_uniform(rng, 0.025, 0.055) if rng.random() < 0.65 else rng.uniform(0.04, 0.33)
    ring = radius * rays(np.linspace(0, 360, count, endpoint=False))
    return np.vstack([ring, np.zeros(3)]) if count < 16 and rng.random() < 0.15 else ring


def _line(rng: Generator) -> Array:
    steps = rng.uniform(0.3, 1, rng.integers(3, 7)) ** rng.integers(3)
    along = np.cumsum(steps) / steps[1:].sum() * log_uniform(rng, 0.05, 0.4)
    return np.outer(along, [0, 1, 0])


def _scattered(rng: Generator) -> Array:
    """Flat, upright as on a face, or in all three dimensions."""
    sides = log_uniform(rng, 0.06, 0.65) * rng.uniform(0.4, 1, 3)
    sides = sides * [(1, 1, 0), (0, 1, 1), (1, 1, 1)][rng.choice(3, p=[0.3, 0.2, 0.5])]
    return rng.uniform(-0.5, 0.5, (rng.integers(3, 9), 3)) * sides
