"""From the listener's updates to ROS messages."""

import array
import math
from collections.abc import Callable

import numpy as np
from builtin_interfaces.msg import Time

from biear_ros.hearing.percepts import Track, Update
from biear_ros.models.erb import BASELINE_Q, CENTRES_HZ
from biear_ros.msg import QTrajectory, Speaker, SpeakerArray, TargetTrack
from biear_ros.units import DISTANCE_CLASSES, HOP, SAMPLE_RATE, Array

Clock = Callable[[float], int]  # from seconds of audio to nanoseconds of ROS time


def to_time(nanoseconds: int) -> Time:
    """A stamp."""
    return Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def speaker_array(update: Update, clock: Clock, frame_id: str, with_q: bool) -> SpeakerArray:
    """The message for one update."""
    message = SpeakerArray(
        status=SpeakerArray.BAD_INPUT if update.problem else SpeakerArray.OK,
        detail=update.problem,
        speakers=[_speaker(track, clock) for track in update.speakers],
        sounds=[_speaker(track, clock) for track in update.sounds],
        targets=[
            TargetTrack(
                prompt=target.prompt,
                score=target.score,
                last_matched=to_time(clock(target.last_matched)),
                source=_speaker(target.source, clock),
            )
            for target in update.targets
        ],
    )
    message.header.stamp = to_time(clock(update.time))
    message.header.frame_id = frame_id
    if with_q:
        period = HOP / SAMPLE_RATE
        message.q = QTrajectory(
            first_frame=to_time(clock(update.time - (update.q.shape[1] - 1) * period)),
            frame_period=period,
            centre_frequencies=_floats(CENTRES_HZ),
            baseline_q=_floats(BASELINE_Q),
            left=_floats(update.q[0]),
            right=_floats(update.q[1]),
        )
    return message


def _speaker(track: Track, clock: Clock) -> Speaker:
    return Speaker(
        id=track.id,
        azimuth=math.radians(track.azimuth_deg),
        azimuth_stddev=math.radians(track.azimuth_stddev_deg),
        front_back_ambiguous=track.front_back_ambiguous,
        mirror_azimuth=math.radians(track.mirror_azimuth_deg),
        elevation=math.nan,
        confidence=track.confidence,
        speech_probability=track.speech_probability,
        level_db=track.level_db,
        active=track.active,
        active_since=to_time(clock(track.active_since)),
        last_heard=to_time(clock(track.last_heard)),
        distance_class=("unknown", *DISTANCE_CLASSES).index(track.distance_class),
        distance_confidence=track.distance_confidence,
    )


def _floats(values: Array) -> "array.array[float]":
    return array.array("f", values.astype(np.float32).tobytes())
