"""What a robot adds to a scene: a head that turns, its servo, and its own loudspeaker."""

from collections.abc import Iterable

import numpy as np

from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve
from biear_ros.simulation.rooms import Receivers, Room, diffuse, ear_count
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array

MOUTH_METRES = 0.3
MOUTH_DEG = 20.0  # at most, from straight ahead


def turns(moves: Iterable[tuple[int, float]], speed: float, updates: int) -> Array:
    """The yaw at the end of each update. A move is its first update, and by how many degrees."""
    ends = np.arange(1, updates + 1)
    yaws = np.zeros(updates)
    for start, degrees in moves:
        yaws += np.sign(degrees) * np.clip((ends - start) * speed * UPDATE_SECONDS, 0, abs(degrees))
    return yaws


def servo(head: Receivers, yaws: Array, rng: np.random.Generator) -> Array:
    """Noise [ears, samples], of RMS one while the head moves. Half comes from one place on it."""
    samples = len(yaws) * UPDATE_SAMPLES
    direct = convolve(machines.servo(rng, samples), head.responses[rng.integers(360)])
    spread = diffuse(head, np.stack([machines.servo(rng, samples) for _ in range(ear_count(head))]))
    moving = np.diff(yaws, prepend=yaws[0]) != 0
    edges = np.arange(0, samples, 160)
    gate = np.interp(np.arange(samples), edges, moving[edges // UPDATE_SAMPLES])
    return (direct / direct.std() + spread / spread.std()) * gate / np.sqrt(2)


def own_voice(
    signal: Array, head: Receivers, room: Room | None, yaws: Array, rng: np.random.Generator
) -> Array:
    """At the ears [ears, samples], from a loudspeaker that turns with the head."""
    place = yaws + rng.uniform(-MOUTH_DEG, MOUTH_DEG)
    return render(Source(signal, place, MOUTH_METRES), head, room, rng, yaws)
