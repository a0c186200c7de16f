"""Clips for calibration, from a robot that turns in steps before one loudspeaker."""

from collections.abc import Iterable, Iterator

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.heads.interpolation import delay_shapes
from biear_ros.hearing.intake import Intake
from biear_ros.hearing.stream import Stream
from biear_ros.hearing.yaw import Yaw
from biear_ros.units import UPDATE_SECONDS, Array

STILL_DEG = 1.0
# In updates:
SETTLING, SHORTEST, LONGEST = 3, 5, 600  # the first hold the servo's noise, and its echo


def steps(
    packets: Iterable[Packet], channels: tuple[int, ...], yaw: Yaw
) -> Iterator[tuple[float, Array]]:
    """The yaw and the audio [2, samples] of each time that the head stood still."""
    angles: list[float] = []
    blocks: list[Array] = []
    for angle, block in _blocks(packets, channels, yaw):
        if angles and (angle is None or abs(angle - angles[0]) > STILL_DEG):
            if len(blocks) > SETTLING + SHORTEST:
                yield float(np.median(angles)), np.hstack(blocks[SETTLING:-1])
            angles, blocks = [], []
        if angle is not None and len(blocks) < LONGEST:
            angles.append(angle)
            blocks.append(block)


def _blocks(
    packets: Iterable[Packet], channels: tuple[int, ...], yaw: Yaw
) -> Iterator[tuple[float | None, Array]]:
    stream, count = Stream(Intake(channels), yaw), 0
    for packet in packets:
        for block in stream.push(packet):
            count += 1
            yield None if packet.robot_speaking else yaw.at(count * UPDATE_SECONDS), block
    yield None, np.zeros(0)


def loudspeaker(yaws: Array, delays: Array) -> float:
    """Its azimuth at a yaw of zero: the one that best explains the delays between the ears."""

    def misfit(azimuth: float) -> float:
        shapes, misfits = delay_shapes(azimuth - yaws), []
        for curve in (shapes[:, 0], shapes.sum(axis=1)):  # of a bare pair, and of a sphere
            sideways = np.abs(curve) >= max(np.median(np.abs(curve)), 1e-6)
            size = max(np.median(delays[sideways] / curve[sideways]), 0) if sideways.any() else 0
            misfits.append(float(np.abs(delays - size * curve).sum()))
        return min(misfits)

    return float(min(range(-179, 181), key=misfit))
