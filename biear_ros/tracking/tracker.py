"""The tracking stage: it gives detections lasting ids, and runs no network."""

import math
from collections.abc import Iterable

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.tracking.association import associate
from biear_ros.tracking.servo import ServoFilter
from biear_ros.tracking.settings import FRONT_BACK, LIFECYCLE, MOTION, TURNING
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block, Detection, Observation, Step, Track
from biear_ros.units import UPDATE_SECONDS

# The model's log-odds on front against back count only beyond these, by the microphones' cue.
SIDE_MARGINS = {
    "none": math.inf,
    "smooth": FRONT_BACK.smooth_margin,
    "generic": FRONT_BACK.generic_margin,
    "exact": 0.0,
}


class Tracker:
    """`states` holds every track, and also the tentative ones, which have no id yet."""

    def __init__(
        self, config: ListenerConfig, microphones: Microphones | None, last_id: int = 0
    ) -> None:
        """Without `microphones`, the model's opinion on front and back counts in full."""
        self.config = config
        self.states: list[TrackState] = []
        self._side_margin = self._facing_deg = 0.0
        if microphones:
            self.use(microphones)
        self._servo = ServoFilter()
        self._last_id = last_id
        self._last_turn = 0

    @property
    def turning(self) -> bool:
        """Whether the head is in a brisk turn, or has just ended one."""
        return self._servo.turning

    def reset(self) -> None:
        """Drop every track. Their ids stay used."""
        self.states = []

    def use(self, microphones: Microphones) -> None:
        """Track what these hear. An array may shrink to a line and grow again."""
        frame = (SIDE_MARGINS[microphones.front_back_cue], microphones.facing_deg)
        if frame != (self._side_margin, self._facing_deg):
            self.states = [state for state in self.states if state.id]
            for state in self.states:
                state.reframe(*frame)
        self._side_margin, self._facing_deg = frame

    def predict(self, block: Block, step: Step | None = None) -> list[float]:
        """Move every track with the head. The answer is the azimuths whose side is sure."""
        self._face(block.evidence_yaw)
        if step:
            for state in self.states:
                range_m = step.ranges_m.get(state.id, MOTION.usual_distance_m)
                state.bearing.drive(step.moved_m / range_m)
        bearings = (x.bearing for x in self.states if x.id and x.active(block.number))
        return [bearing.azimuth for bearing in bearings if bearing.side >= FRONT_BACK.sure]

    def update(self, block: Block, detections: list[Detection]) -> None:
        """Take in a block's detections, after `predict`."""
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
            if column not in taken and detection.starts(threshold) and not block.may_be_echo:
                self.states.append(
                    TrackState(detection, now, self._side_margin, turning, self._facing_deg)
                )

        while len(self.states) > LIFECYCLE.max_tracks:
            self.states.remove(min(self.states, key=lambda state: state.heard))
        for state in self.states:
            if state.heard == now:
                state.yaw = block.evidence_yaw
            if not state.id and self._credible(state, block):
                state.id = self.new_id()

    def new_id(self) -> int:
        """An id that has never been given."""
        self._last_id += 1
        return self._last_id

    def observe(self, observations: Iterable[Observation]) -> None:
        """Take in what a later stage has found out about some tracks."""
        states = {state.id: state for state in self.states}
        for observation in observations:
            states[observation.id].observe(observation)

    def report(self, block: Block) -> list[Track]:
        """The tracks that have an id, as they are at the end of the block."""
        self._face(block.yaw)
        mounting = self.config.mounting_yaw_deg
        return [x.report(block.number, mounting) for x in self.states if x.id]

    def _face(self, yaw: float | None) -> None:
        if yaw is not None:
            for state in self.states:
                state.face(yaw)

    def _pause(self) -> None:
        """While the robot speaks, no track grows older, and nothing could confirm a young one."""
        self.states = [
            x for x in self.states if x.id and x.hits >= LIFECYCLE.min_hits_during_self_speech
        ]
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

    def _credible(self, new: TrackState, block: Block) -> bool:
        if new.born_in_turn:
            return new.clear_hits >= TURNING.announce
        # What is left of the robot's own sound may flare up, but not clearly.
        hits = new.clear_hits if block.robot_sounding else new.hits
        return hits >= LIFECYCLE.announce
