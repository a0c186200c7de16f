"""A base that drives back and forth through a simulated room, and the odometry that it reports.

Places in the plane are complex numbers: metres ahead of the room's listener, and i to its left.
"""

from dataclasses import dataclass, replace

import numpy as np

from biear_ros.simulation.rooms import Receivers, Room, tail_response
from biear_ros.simulation.scenes import BLOCK, Source, heard, specular
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array

REACH_M = 1.0  # The base drives this far to either side of its start.
CLEARANCE_M = 0.8  # No source comes nearer to its track.


@dataclass(frozen=True)
class Drive:
    """The base at the end of each update: where it is, and what its odometry says."""

    true: Array
    reported: Array
    reported_yaw: Array  # in radians; the true one is zero

    def in_odometry(self, places: Array) -> Array:
        """Where a robot that trusts its odometry would have to put these true places."""
        return self.reported + (places - self.true) * np.exp(1j * self.reported_yaw)


def back_and_forth(speed: float, first: int, updates: int) -> Array:
    """The true places from the update `first` on."""
    driven = speed * UPDATE_SECONDS * (first + 1 + np.arange(updates))
    return (np.abs((driven - REACH_M) % (4 * REACH_M) - 2 * REACH_M) - REACH_M).astype(complex)


def with_odometry(true: Array, error: float, before: Drive | None = None) -> Drive:
    """Odometry that is too long by the share `error`, and turns by `error` radians a metre."""
    starts = (
        (before.true[-1], before.reported[-1], before.reported_yaw[-1]) if before else (0, 0, 0)
    )
    steps = np.diff(true, prepend=starts[0])
    yaws = starts[2] + error * np.cumsum(steps.real)
    return Drive(true, starts[1] + np.cumsum((1 + error) * steps * np.exp(1j * yaws)), yaws)


def render_driving(
    source: Source,
    places: Array,
    path: Array,
    head: Receivers,
    room: Room | None,
    rng: np.random.Generator,
    yaws: Array,
) -> Array:
    """A source that is at these places, at the ears of a head on this path.

    A metre away, its direct sound has gain one.
    """
    centres = np.arange(0, len(source.signal) + BLOCK, BLOCK)
    stamps = (np.arange(len(path)) + 1) * UPDATE_SAMPLES
    moments = (np.interp(centres, stamps, x) for x in (path, places, yaws))
    changing = []
    for base, place, yaw in zip(*moments, strict=True):
        moved, azimuth = (
            replace(source, distance=abs(place - base)),
            np.angle(place - base, deg=True),
        )
        seen = room and replace(room, listener=room.position(np.angle(base, deg=True), abs(base)))
        changing.append(specular(moved, head, seen, azimuth, yaw) / moved.distance)
    tail = 0 * changing[0]
    if room:
        tail = tail_response(head, room, source.distance, source.directivity, rng) / source.distance
    return heard(source.signal, tail, np.array(changing))
