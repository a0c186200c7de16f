"""Calibration from a robot that turns in steps before one loudspeaker."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.calibration.array_calibration import calibrate_any, channel_fault
from biear_ros.calibration.head_calibration import (
    MIN_ANGLES,
    Calibration,
    covariance,
    enough,
    measured_delays,
)
from biear_ros.config import StreamConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.intake import Intake
from biear_ros.ingest.recordings import read_packets
from biear_ros.ingest.stream import Stream
from biear_ros.microphones.interpolation import delay_shapes
from biear_ros.units import Array, wrap

STILL_DEG = 1.0
AHEAD_DEG = 4.0  # The loudspeaker's azimuth cannot be estimated more exactly than this.
DISAGREEING_DEG, BEHIND_DEG = 10.0, 135.0  # Past these, the loudspeaker's azimuth is suspect.
MAX_STEPS = 2000
# A rest's length is counted in updates. The first few hold the servo's noise and its echo.
SETTLING, SHORTEST, LONGEST = 3, 5, 600
STEPPING = "Turn by 15° at a time, all round or at least from -90° to 90°, and rest 2 s at each."
log = logging.getLogger("biear_ros")


def calibrate_by_turning(
    bag: Path, config: StreamConfig, given: float | None, name: str
) -> tuple[Calibration, float]:
    """The head, and the loudspeaker's azimuth at a yaw of zero, which may be `given`."""
    yaws, covariances = _measure(bag, config)
    # An array has no left ear, so the audio cannot say which way it faces.
    two_ears = len(config.channels) <= 2
    found = loudspeaker(yaws, measured_delays(covariances)) if two_ears else given or 0.0
    place = given if given is not None else found if abs(found) > AHEAD_DEG else 0.0
    mistakes = (
        f"the joint turns the other way (--joint-sign {-config.joint_sign}), the ears are swapped "
        "(--channels 1,0), or something else than one fixed loudspeaker is heard."
    )
    if not enough(place - yaws):
        raise BiearError(f"The head's resting angles in {bag} cover too little. {STEPPING}")
    if given is None and abs(found) > BEHIND_DEG:
        raise BiearError(
            f"The loudspeaker seems to be behind, at {found:+.0f}°. If so, say so with "
            f"--loudspeaker-deg. If not, {mistakes}"
        )
    if abs(wrap(found - place)) > DISAGREEING_DEG:
        log.warning("The audio puts the loudspeaker at %+.0f°, and not at %+.0f°.", found, place)
    try:
        result = calibrate_any(wrap(place - yaws), covariances, name, config.channels)
    except BiearError as error:
        raise BiearError(f"The sound in {bag} does not follow its yaw. Maybe {mistakes}") from error
    if len(left_out := wrap(yaws[~result.used])):
        listed = ", ".join(f"{x:+.0f}°" for x in np.unique(left_out))
        log.warning("Steps that disagree with their yaw were left out, at yaws of %s.", listed)
    return result, place


def _measure(bag: Path, config: StreamConfig) -> tuple[Array, Array]:
    intake, problem = Intake(config.channels, config.yaw_parts), ""
    yaws, covariances = [], []
    for angle, audio in islice(rests(read_packets(bag, config), intake), MAX_STEPS):
        silent = bool(audio.std(axis=1).max() < 1e-6)
        if wrong := channel_fault(audio, config.channels) or "The audio is silent." * silent:
            problem = wrong
        else:
            yaws.append(round(angle))
            covariances.append(covariance(audio.astype(float)))
    if (count := len({angle % 360 for angle in yaws})) < MIN_ANGLES:
        remedy = problem or intake.yaw.problem or STEPPING
        raise BiearError(f"{bag} has sound at {count} resting angles, which are too few. {remedy}")
    return np.array(yaws), np.array(covariances)


def rests(packets: Iterable[Packet], intake: Intake) -> Iterator[tuple[float, Array]]:
    """The yaw and the audio [2, samples] of each time that the head stood still."""
    angles: list[float] = []
    blocks: list[Array] = []
    for angle, block in _blocks(packets, intake):
        if angles and (angle is None or abs(angle - angles[0]) > STILL_DEG):
            if len(blocks) > SETTLING + SHORTEST:
                yield float(np.median(angles)), np.hstack(blocks[SETTLING:-1])
            angles, blocks = [], []
        if angle is not None and len(blocks) < LONGEST:
            angles.append(angle)
            blocks.append(block)


def _blocks(packets: Iterable[Packet], intake: Intake) -> Iterator[tuple[float | None, Array]]:
    stream = Stream(intake)
    for packet in packets:
        for block in stream.push(packet):
            yield None if block.self_speech else block.yaw, block.audio
    yield None, np.zeros(0)


def loudspeaker(yaws: Array, delays: Array) -> float:
    """The loudspeaker's azimuth at a yaw of zero that best explains the measured ITDs."""

    def misfit(azimuth: float) -> float:
        shapes, misfits = delay_shapes(azimuth - yaws), []
        for curve in (shapes[:, 0], shapes.sum(axis=1)):  # of a bare pair, and of a sphere
            sideways = np.abs(curve) >= max(np.median(np.abs(curve)), 1e-6)
            size = max(np.median(delays[sideways] / curve[sideways]), 0) if sideways.any() else 0
            misfits.append(float(np.abs(delays - size * curve).sum()))
        return min(misfits)

    return float(min(range(-179, 181), key=misfit))
