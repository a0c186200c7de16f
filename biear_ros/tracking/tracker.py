"""The tracking stage: it gives detections lasting ids, and runs no network."""

import math
from collections import deque

from biear_ros.config import ListenerConfig
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import Head
from biear_ros.tracking.association import associate
from biear_ros.tracking.servo import ServoFilter
from biear_ros.tracking.settings import FRONT_BACK, LIFECYCLE, PARALLAX, TURNING
from biear_ros.tracking.track_state import TrackState
from biear_ros.tracking.triangulation import Triangulation
from biear_ros.types import Block, Detection, Onsets, Pose, Track
from biear_ros.units import UPDATE_SECONDS, fold, wrap


class Tracker:
    """`states` holds every track, and also the tentative ones, which have no id yet."""

    def __init__(
        self, config: ListenerConfig, head: Head | MicArray | None, last_id: int = 0
    ) -> None:
        self.config = config
        self.states: list[TrackState] = []
        self._side_margin = self._facing_deg = 0.0
        self._poses: deque[Pose] = deque(maxlen=PARALLAX.lag + 2)
        self.use(head)
        self._servo = ServoFilter()
        self._last_id = last_id
        self._last_turn = self._resets = 0

    def reset(self) -> None:
        """Drop every track. Their ids stay used."""
        self.states = []

    def use(self, head: Head | MicArray | None) -> None:
        """Track what this head hears. An array may shrink to a line and grow again."""
        frame = (_side_margin(head), head.facing_deg if isinstance(head, MicArray) else 0.0)
        if frame != (self._side_margin, self._facing_deg):
            self._poses.clear()
            self.states = [state for state in self.states if state.id]
            for state in self.states:
                state.reframe(*frame)
        self._side_margin, self._facing_deg = frame

    def predict(self, block: Block) -> list[float]:
        """Move every track with the head. The answer is the azimuths whose side is sure."""
        self._face(block.evidence_yaw)
        self._drive(block.pose)
        bearings = (x.bearing for x in self.states if x.id and x.active(block.number))
        return [bearing.azimuth for bearing in bearings if bearing.side >= FRONT_BACK.sure]

    def update(
        self, block: Block, detections: list[Detection], onsets: Onsets | None = None
    ) -> None:
        """Take in a block's detections and any onsets, after `predict`."""
        if block.self_speech:
            self._pause()
            return
        now, threshold = block.number, self.config.threshold
        detections = self._servo.clean(detections, block.turn)
        turning = self._servo.turning
        if turning:
            self._last_turn = now
        self.states = [state for state in self.states if self._lives(state, now)]
        for state in self.states:
            if state.active(now):
                state.bearing.predict()

        pairs = associate(self.states, detections, now, threshold, turning)
        for row, column in pairs:
            self.states[row].correct(detections[column], now)
        taken = {column for _, column in pairs}
        for column, detection in enumerate(detections):
            if column not in taken and detection.starts(threshold):
                self.states.append(
                    TrackState(detection, now, self._side_margin, turning, self._facing_deg)
                )

        self.states = [state for state in self.states if not self._has_older_twin(state, now)]
        while len(self.states) > LIFECYCLE.max_tracks:
            self.states.remove(min(self.states, key=lambda state: state.heard))
        for state in self.states:
            if state.heard == now:
                state.yaw = block.evidence_yaw
                if self._poses and state.id and not turning:
                    state.sight(self._heard_from(block, PARALLAX.lag))
                    if onsets:
                        state.triangulation.add_onsets(self._heard_from(block, 0), onsets)
            if not state.id and self._credible(state, now):
                state.id = self._last_id = self._last_id + 1

    def report(self, block: Block) -> list[Track]:
        """The tracks that have an id, as they are at the end of the block."""
        self._face(block.yaw)
        mounting = self.config.mounting_yaw_deg
        return [x.report(block.number, mounting, block.pose) for x in self.states if x.id]

    def _drive(self, pose: Pose | None) -> None:
        if pose is None:
            self._poses.clear()
            return
        pose = pose._replace(yaw_deg=pose.yaw_deg + self.config.mounting_yaw_deg + self._facing_deg)
        if pose.resets != self._resets:  # The odometry's frame is another one now.
            self._resets = pose.resets
            self._poses.clear()
            for state in self.states:
                state.triangulation = Triangulation()
        for state in self.states if self._poses else ():
            state.drive(self._poses[-1], pose)
        self._poses.append(pose)

    def _heard_from(self, block: Block, lag: int) -> Pose:
        """Where the head was in the middle of the block so many updates ago, facing as it has now.

        The model's memory is turned with the head, but is not moved with it.
        """
        end, start = (self._poses[max(len(self._poses) - 1 - x, 0)] for x in (lag, lag + 1))
        yaw = self._poses[-1].yaw_deg - (block.yaw or 0.0) + (block.evidence_yaw or 0.0)
        return Pose((start.x + end.x) / 2, (start.y + end.y) / 2, yaw)

    def _face(self, yaw: float | None) -> None:
        if yaw is not None:
            for state in self.states:
                state.face(yaw)

    def _pause(self) -> None:
        """While the robot speaks, no track grows older, and nothing could confirm a young one."""
        self.states = [x for x in self.states if x.id and x.hits >= LIFECYCLE.spared]
        for state in self.states:
            state.hits = max(state.hits, LIFECYCLE.confirm)
            state.paused += 1

    def _lives(self, state: TrackState, now: int) -> bool:
        if not state.id:
            return now - state.seen <= 1
        if (now - state.heard - state.paused) * UPDATE_SECONDS > self.config.track_lifetime:
            return False
        coasted = now - max(state.seen, self._last_turn)
        return state.hits >= LIFECYCLE.confirm or coasted <= LIFECYCLE.coast

    def _has_older_twin(self, state: TrackState, now: int) -> bool:
        """Two tracks are twins if they have come to one place, and one detection feeds them."""
        return state.active(now) and any(
            0 < other.id < state.id
            and other.active(now)
            and (state.seen == now) != (other.seen == now)
            and abs(wrap(state.bearing.azimuth - other.bearing.azimuth)) <= LIFECYCLE.twin_degrees
            and abs(state.bearing.speed - other.bearing.speed) <= LIFECYCLE.twin_speed
            for other in self.states
        )

    def _credible(self, new: TrackState, now: int) -> bool:
        if new.born_in_turn:
            return new.clear_hits >= TURNING.announce
        angle = fold if new.detection.has_mirror else wrap
        lateral = angle(new.bearing.azimuth)
        others = (angle(x.bearing.azimuth) for x in self.states if x.id and x.active(now))
        beside = any(abs(wrap(other - lateral)) < LIFECYCLE.beside_degrees for other in others)
        return new.hits >= (LIFECYCLE.announce_beside if beside else LIFECYCLE.announce)


def _side_margin(head: Head | MicArray | None) -> float:
    if head and head.symmetric:
        return math.inf
    if isinstance(head, MicArray):
        return 0.0
    if head and head.smooth:
        return FRONT_BACK.smooth_margin
    return FRONT_BACK.generic_margin if head and head.generic else 0.0
