"""Simulated episodes as the topics of a bag."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from biear_ros.audio.body import TYPES
from biear_ros.audio.pcm import PcmFormat
from biear_ros.bags.types import typestore
from biear_ros.bags.writing import MAKER, BagWriter
from biear_ros.config import NodeConfig
from biear_ros.messages import NO_Q
from biear_ros.microphones.presets import PRESETS
from biear_ros.simulation.driving import Drive
from biear_ros.simulation.episodes import Actor, Episode
from biear_ros.simulation.stages import Stage
from biear_ros.types import Target, Track, Update
from biear_ros.units import (
    DISTANCE_CLASSES,
    SAMPLE_RATE,
    UPDATE_SAMPLES,
    UPDATE_SECONDS,
    distance_index,
    wrap,
)

START_NS = 1_700_000_000 * 10**9  # The start is fixed, so that one seed always gives the same bag.
CHUNKS = 5  # in an update
ODOMETRY = "odom"  # its topic and its frame
JOINT = "head_yaw"
FRAME = NodeConfig().frame_id


def reference_channel(stage: Stage) -> int:
    """The preset's own channel for a reference, or else one after all others."""
    preset = PRESETS.get(stage.head.name.removeprefix("array:"))
    return (preset and preset.reference_channel) or stage.channel_count


def record(
    bag: BagWriter,
    episodes: Iterable[Episode],
    prompts: Sequence[str],
    stage: Stage,
    has_reference: bool = False,
) -> None:
    """Write the audio as audio_capture would, the robot's motion and speech, and the truth."""
    pcm = PcmFormat(
        "S16LE",
        SAMPLE_RATE,
        max(stage.channel_count, has_reference * (reference_channel(stage) + 1)),
    )
    bag.write("/audio/audio_info", START_NS, MAKER.audio_info(pcm), latched=True)
    done, speaking, types = 0, None, typestore().types
    for episode in episodes:
        audio, actors = episode.audio, episode.actors
        samples = np.zeros((audio.shape[1], pcm.channels), "<i2")
        samples[:, stage.channels] = (audio.T * 32767 / max(np.abs(audio).max(), 1)).round()
        if episode.reference is not None:
            samples[:, reference_channel(stage)] = (
                episode.reference[: len(samples)] * 32767
            ).round()
        for index, block in enumerate(samples.reshape(-1, UPDATE_SAMPLES * pcm.channels)):
            if episode.speaking is not None and episode.speaking[index] != speaking:
                speaking = bool(episode.speaking[index])
                flag = types[TYPES["robot_speaking"]](speaking)
                bag.write("/robot_speaking", _clock(done * UPDATE_SECONDS) + 1, flag)
            for part, chunk in enumerate(np.split(block, CHUNKS)):
                start, end = (
                    _clock((done + x / CHUNKS) * UPDATE_SECONDS) for x in (part, part + 1)
                )
                if episode.yaws is not None:
                    place = index - 1 + (part + 1) / CHUNKS
                    yaw = np.interp([place], np.arange(len(episode.yaws)), episode.yaws)
                    state = (MAKER.header(end), [JOINT], np.radians(yaw), yaw[:0], yaw[:0])
                    bag.write("/joint_states", end, types[TYPES["joint"]](*state))
                message = MAKER.kind("AudioDataStamped")(
                    MAKER.header(start, FRAME), MAKER.kind("AudioData")(chunk.view(np.uint8))
                )
                bag.write("/audio/audio_stamped", end, message)
            done += 1
            truth = _truth(actors, index, done * UPDATE_SECONDS)
            bag.write("/truth", end, MAKER.speaker_array(truth, _clock, FRAME, False, prompts))
            frame = ODOMETRY if episode.drive else ""
            bag.write("/truth_positions", end, MAKER.position_array(truth, _clock, frame))
            if episode.drive:
                bag.write(f"/{ODOMETRY}", end, _odometry(episode.drive, index, end))


def _odometry(drive: Drive, index: int, stamp_ns: int) -> Any:
    def message(name: str, *values: Any) -> Any:
        return typestore().types[f"geometry_msgs/msg/{name}"](*values)

    place, half = drive.reported[index], drive.reported_yaw[index] / 2
    point = message("Point", place.real, place.imag, 0.0)
    pose = message("Pose", point, message("Quaternion", 0.0, 0.0, math.sin(half), math.cos(half)))
    still = message("Vector3", 0.0, 0.0, 0.0)
    return typestore().types[TYPES["odometry"]](
        MAKER.header(stamp_ns, ODOMETRY),
        "base_link",
        message("PoseWithCovariance", pose, np.zeros(36)),
        message("TwistWithCovariance", message("Twist", still, still), np.zeros(36)),
    )


def _clock(seconds: float) -> int:
    return START_NS + round(seconds * 1000) * 10**6


def _truth(actors: list[Actor], index: int, now: float) -> Update:
    tracks = [(x.prompt, _track(x, index, now)) for x in actors if x.active[: index + 1].any()]
    return Update(
        time=now,
        speakers=tuple(track for prompt, track in tracks if not prompt),
        sounds=tuple(track for prompt, track in tracks if prompt),
        targets=tuple(
            Target(prompt=prompt, score=1.0, last_matched=now, source=track)
            for prompt, track in tracks
            if prompt
        ),
        q=NO_Q,
        problem="",
        warnings=(),
    )


def _track(actor: Actor, index: int, now: float) -> Track:
    last = int(np.flatnonzero(actor.active[: index + 1])[-1])
    since = last - int(actor.active[last::-1].argmin())
    metres, place = float(actor.distances[index]), None
    if actor.places is not None:
        place = (float(actor.places[index].real), float(actor.places[index].imag))
    return Track(
        id=actor.id,
        azimuth_deg=wrap(float(actor.azimuths[index])),
        azimuth_stddev_deg=0.0,
        front_back_ambiguous=False,
        mirror_azimuth_deg=math.nan,
        confidence=1.0,
        speech_probability=float(not actor.prompt),
        level_db=math.nan,
        active=last == index,
        active_since=now - (index - since) * UPDATE_SECONDS,
        last_heard=now - (index - last) * UPDATE_SECONDS,
        distance_class=DISTANCE_CLASSES[distance_index(round(metres, 2))],
        distance_confidence=1.0,
        distance_m=metres,
        distance_spread=0.0,
        position_m=place,
        position_covariance=place and (0.0, 0.0, 0.0, 0.0),
    )
