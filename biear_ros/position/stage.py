"""The position stage: it keeps a belief about each track's place, and teaches the room's scale."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.position.distance import Distance, likeliest_class
from biear_ros.position.distance_estimator import Measured
from biear_ros.position.mounting import Mounting
from biear_ros.position.onset_meter import OnsetMeter
from biear_ros.position.room import Room
from biear_ros.position.source import Source
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block, Observation, Pose, Step, Track

NO_ODOMETRY = -1  # This stands for `Pose.resets` while the base is taken to stand.


class PositionStage:
    """Call `step`, `sight` and `placed` for each block, in this order."""

    def __init__(self, config: ListenerConfig, microphones: Microphones, room: Room) -> None:
        self.config, self.room = config, room
        self._sources: dict[int, Source] = {}
        self._head = Pose(0, 0, 0, NO_ODOMETRY)
        self.use(microphones)

    def use(self, microphones: Microphones) -> None:
        """Listen with these from now on, as when an array has lost a microphone."""
        self._mounting = Mounting(self.config, microphones.facing_deg)
        self._onset_meter = OnsetMeter.of(microphones)
        self._sources = {}

    def step(self, block: Block) -> Step | None:
        """The head's step since the block before, if odometry tells it."""
        before = self._head
        yaw_deg = before.yaw_deg if block.yaw is None else self._mounting.on_the_base(block.yaw)
        self._head = head = block.pose or Pose(0, 0, yaw_deg, NO_ODOMETRY)
        if head.resets != before.resets:  # Nothing tells how the new frame lies in the old one.
            self._sources = {}
            return None
        if not block.pose:
            return None
        moved_m = head.place - before.place
        self.room.driven_m += moved_m
        places = {id_: x.place for id_, x in self._sources.items() if x.place}
        ranges_m = {id_: abs(place.point - head.place) for id_, place in places.items()}
        return Step(self._mounting.from_room(moved_m, head.yaw_deg), ranges_m)

    def sense(self, id_: int, distance: Distance) -> None:
        """Take in another sensor's distance of a track. An id that is gone is ignored."""
        if id_ in self._sources:
            self._sources[id_].sensed = distance

    def sight(
        self,
        block: Block,
        states: Sequence[TrackState],
        measured: Mapping[int, Measured],
        turning: bool,
    ) -> list[Observation]:
        """Take in each track's detection and its sound. A position shows a track's side."""
        onsets = self._onset_meter.measure(block) if self._onset_meter and block.pose else None
        known, head, observations = self._sources, self._head, []
        self._sources = {
            x.id: known.get(x.id) or Source(self._mounting, self.room) for x in states if x.id
        }
        # The detections belong to the yaw of a moment ago.
        turned = self._mounting.on_the_base((block.yaw or 0.0) - (block.evidence_yaw or 0.0))
        heard_from = head._replace(yaw_deg=head.yaw_deg - turned)
        for state in (x for x in states if x.id):
            source = self._sources[state.id]
            if state.heard == block.number and not turning:
                source.sightings.add(block.time, heard_from, state.detection, onsets)
            is_speech = state.speech_probability >= self.config.speech_threshold
            renewed = source.follow(state, is_speech, measured.get(state.id), block, head)
            if renewed and block.pose and (point := source.proven_point) is not None:
                towards = self._mounting.from_room(point - head.place, head.yaw_deg)
                azimuth = math.degrees(cmath.phase(towards))
                observations.append(Observation(state.id, side_azimuth=azimuth))
        return observations

    def placed(self, track: Track) -> Track:
        """The track with its distance and its position, as far as they are known."""
        source = self._sources[track.id]
        if not (place := source.place):
            return track
        metres = abs(place.point - self._head.place)
        found: dict[str, Any] = {}
        if self._head.resets != NO_ODOMETRY and place.covariance is not None:
            found["position_m"] = (place.point.real, place.point.imag)
            found["position_covariance"] = tuple(place.covariance.ravel().tolist())
        else:
            metres /= source.flatness
        distance = Distance(max(metres, 0.1), place.spread)
        name, confidence = _class_of(distance)
        if name != "unknown" or found:
            found |= {"distance_m": distance.metres, "distance_spread": distance.spread}
        if (
            name != "unknown" and track.distance_class == "unknown"
        ):  # The paper's model has its own.
            found |= {"distance_class": name, "distance_confidence": confidence}
        return replace(track, **found) if found else track


@lru_cache(maxsize=32)
def _class_of(distance: Distance) -> tuple[str, float]:
    """While the base stands, a distance stays the same until it is renewed."""
    return likeliest_class(distance.classes())
