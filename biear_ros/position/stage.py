"""The position stage: how far away each track is, by its sound and by the base's driving."""

import cmath
import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from biear_ros.microphones.microphones import Microphones
from biear_ros.position.distance import Distance, likeliest_class
from biear_ros.position.onset_meter import OnsetMeter
from biear_ros.position.settings import PARALLAX
from biear_ros.position.triangulation import Triangulation
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block, Observation, Pose, Step, Track

SIDE_DOUBT = 0.02  # The sound alone never makes a side surer than this.


class PositionStage:
    """`heard` holds the distance that each track's sound shows, by id. Its owner renews it."""

    def __init__(
        self, mounting_yaw_deg: float, microphones: Microphones, heard: Mapping[int, Distance]
    ) -> None:
        self._mounting_yaw_deg, self._heard = mounting_yaw_deg, heard
        self._poses: deque[Pose] = deque(maxlen=PARALLAX.lag_updates + 2)  # facing as tracks count
        self._triangulations: dict[int, Triangulation] = {}
        self._odometry_resets = 0
        self._facing_deg = microphones.facing_deg
        self.use(microphones)

    def use(self, microphones: Microphones) -> None:
        """Listen with these from now on, as when an array has lost a microphone."""
        if microphones.facing_deg != self._facing_deg:
            self._poses.clear()
        self._facing_deg = microphones.facing_deg
        self._onset_meter = OnsetMeter.of(microphones)

    def step(self, block: Block) -> Step | None:
        """The head's step since the block before, if odometry tells it."""
        if block.pose is None:
            self._poses.clear()
            return None
        yaw_deg = block.pose.yaw_deg + self._mounting_yaw_deg + self._facing_deg
        pose = block.pose._replace(yaw_deg=yaw_deg)
        if pose.resets != self._odometry_resets:  # The odometry's frame is another one now.
            self._odometry_resets = pose.resets
            self._poses.clear()
            self._triangulations = {id_: Triangulation() for id_ in self._triangulations}
        self._poses.append(pose)
        if len(self._poses) < 2:
            return None
        before = self._poses[-2]
        moved_m = complex(pose.x - before.x, pose.y - before.y)
        distances = {id_: self._distance(id_, pose) for id_ in self._triangulations}
        ranges_m = {id_: distance.metres for id_, distance in distances.items() if distance}
        return Step(moved_m * cmath.rect(1, -math.radians(yaw_deg)), ranges_m)

    def sight(self, block: Block, states: Sequence[TrackState], turning: bool) -> list[Observation]:
        """Take each track's latest detection as a bearing. A position shows a track's side."""
        onsets = self._onset_meter.measure(block) if self._onset_meter and block.pose else None
        known = self._triangulations
        self._triangulations = {x.id: known.get(x.id) or Triangulation() for x in states if x.id}
        if turning or not self._poses:
            return []
        observations = []
        for state in states:
            if state.id not in known or state.heard != block.number:
                continue
            triangulation, head = known[state.id], self._heard_from(block, PARALLAX.lag_updates)
            ahead = min(max(state.heard_ahead, SIDE_DOUBT), 1 - SIDE_DOUBT)
            triangulation.add(head, state.detection, self._heard.get(state.id), ahead)
            if onsets:
                triangulation.add_onsets(self._heard_from(block, 0), onsets)
            if place := triangulation.place:
                observations.append(Observation(state.id, side_azimuth=place.azimuth_from(head)))
        return observations

    def placed(self, track: Track, pose: Pose | None) -> Track:
        """The track with its distance and its position, as far as they are known."""
        if distance := self._distance(track.id, pose):
            name, confidence = likeliest_class(distance.classes())
            if name != "unknown":
                track = replace(track, distance_m=distance.metres, distance_spread=distance.spread)
            if track.distance_class == "unknown":  # The paper's model gives its own.
                track = replace(track, distance_class=name, distance_confidence=confidence)
        if pose and (place := self._triangulations[track.id].place):
            (x, y), (xx, xy, yx, yy) = place.position.tolist(), place.covariance.ravel().tolist()
            track = replace(track, position_m=(x, y), position_covariance=(xx, xy, yx, yy))
        return track

    def _distance(self, id_: int, pose: Pose | None) -> Distance | None:
        place = self._triangulations[id_].place
        return place.distance_from(pose) if place and pose else self._heard.get(id_)

    def _heard_from(self, block: Block, lag_updates: int) -> Pose:
        """Where the head was in the middle of an earlier block, facing as it does now.

        The model's memory is turned with the head, but is not moved with it.
        """
        last = len(self._poses) - 1
        end, start = (self._poses[max(last - x, 0)] for x in (lag_updates, lag_updates + 1))
        yaw = self._poses[-1].yaw_deg - (block.yaw or 0.0) + (block.evidence_yaw or 0.0)
        return Pose((start.x + end.x) / 2, (start.y + end.y) / 2, yaw)
