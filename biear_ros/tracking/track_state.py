"""What is known of one source. Times are the numbers of updates."""

import math
from dataclasses import replace
from typing import Any

from scipy.special import expit

from biear_ros.tracking.bearing import Bearing
from biear_ros.tracking.settings import FRONT_BACK
from biear_ros.types import Detection, Observation, Track
from biear_ros.units import ACTIVE_UPDATES, DISTANCE_CLASSES, UPDATE_SECONDS, Array, mirror, wrap

SPEECH_MEMORY, DISTANCE_MEMORY = 0.45, 0.9
ELEVATION_MEMORY = 0.85
STRONGEST_ODDS = 5.0  # of one detection, on front against back
REFRAMED_STDDEV_DEG = 8.0
REFRAMED_ODDS = 0.5  # On a line, a track leans to its old side by these log-odds, and is flagged.


class RunningMean:
    """A weighted mean in which each value counts `memory` times as much as the next."""

    def __init__(self, memory: float) -> None:
        self._memory, self._weight = memory, 0.0
        self.value: Any = 0.0  # a number or an array

    def fade(self) -> None:
        """Let all that is known so far count as a single value."""
        self._weight = min(self._weight, 1.0)

    def add(self, value: Array | float, weight: float) -> None:
        """Take in another value."""
        self._weight = self._memory**weight * self._weight + weight
        self.value = self.value + (value - self.value) * weight / self._weight


class TrackState:
    """Only the tracker changes it. Later stages read it, and return observations.

    The model's log-odds on front against back count only beyond `side_margin`. Its bearing is
    counted from `facing_deg`, where a line of microphones faces.
    """

    bearing: Bearing
    detection: Detection  # the latest
    since: int  # when this segment of activity began
    heard: int  # when it last sounded
    seen: int  # when it last had a detection
    _exact_fit_odds: float  # further log-odds that it is ahead

    def __init__(
        self, detection: Detection, now: int, side_margin: float, in_turn: bool, facing_deg: float
    ) -> None:
        self.id = 0  # It has no id until it is announced.
        self.hits, self.clear_hits = 0, 1
        self.born_in_turn = in_turn
        self.speech_odds, self._elevation = (
            RunningMean(SPEECH_MEMORY),
            RunningMean(ELEVATION_MEMORY),
        )
        self._classes = RunningMean(DISTANCE_MEMORY)  # The paper's model gives only these.
        self.yaw: float | None = None  # of the head, in whose frame the bearing is
        self.paused = 0  # updates in which the robot has spoken since it was heard
        self._side_margin, self._facing_deg = side_margin, facing_deg
        self._begin_segment(detection, now, known_odds=0.0)
        self._note(detection, now)

    @property
    def speech_probability(self) -> float:
        """From the running mean of the log-odds."""
        return float(expit(self.speech_odds.value))

    @property
    def direction(self) -> tuple[float, float]:
        """Its azimuth and elevation in the frame of the head. The elevation may be NaN."""
        elevation = self.detection.elevation
        known = not math.isnan(elevation)
        return self.bearing.azimuth + self._facing_deg, float(
            self._elevation.value
        ) if known else elevation

    @property
    def heard_ahead(self) -> float:
        """The probability that it is ahead, by the sound and by turns, and not by parallax."""
        bearing = self.bearing
        if math.isinf(self._side_margin) and not bearing.proven:
            return 0.5
        return bearing.side if abs(bearing.azimuth) <= 90 else 1 - bearing.side

    def observe(self, observation: Observation) -> None:
        """Take in what a later stage has found."""
        if observation.speech_weight:
            self.speech_odds.add(observation.speech_odds, observation.speech_weight)
        if observation.ahead_odds is not None:
            self._exact_fit_odds = observation.ahead_odds
        if observation.side_azimuth is not None:
            self.bearing.favour(observation.side_azimuth)

    def reframe(self, side_margin: float, facing_deg: float) -> None:
        """Go on with other microphones, where an array has shrunk to a line or has grown again."""
        flatness = math.cos(math.radians(self._elevation.value))
        azimuth = self.bearing.azimuth
        if math.isinf(self._side_margin):  # A line hears a raised source nearer to its broadside.
            azimuth = _with_sine_scaled(azimuth, 1 / flatness)
        azimuth = wrap(azimuth + self._facing_deg - facing_deg)
        if on_a_line := math.isinf(side_margin):
            azimuth = _with_sine_scaled(azimuth, flatness)
        self._side_margin, self._facing_deg = side_margin, facing_deg
        self.detection = replace(self.detection, azimuth=azimuth, has_mirror=on_a_line)
        vague = replace(self.detection, stddev=REFRAMED_STDDEV_DEG)
        self.bearing = Bearing(vague, math.copysign(REFRAMED_ODDS, 90 - abs(azimuth)))

    def face(self, yaw: float) -> None:
        """Move the track into the frame of the head at this yaw."""
        if self.yaw is not None:
            self.bearing.turn(yaw - self.yaw)
        self.yaw = yaw

    def active(self, now: int) -> bool:
        """Whether it has been heard within a second."""
        return now - self.heard <= ACTIVE_UPDATES

    def correct(self, detection: Detection, now: int) -> None:
        """Take in the detection that was assigned to it."""
        self.clear_hits += detection.clear
        if self.active(now):
            self.bearing.correct(detection, self._odds_ahead(detection))
        else:
            odds = self.bearing.odds_ahead(detection) if self.bearing.proven else 0.0
            most = FRONT_BACK.returning_odds
            self._begin_segment(detection, now, min(max(odds, -most), most))
        self._note(detection, now)

    def report(self, now: int, mounting_yaw_deg: float) -> Track:
        """The track as users see it, before the position stage has added to it."""
        ambiguous = self.bearing.side < FRONT_BACK.known
        azimuth, other = self.bearing.azimuth, self.bearing.other
        if self._facing_deg:
            azimuth, other = wrap(azimuth + self._facing_deg), wrap(other + self._facing_deg)
        # On a line that points ahead, both sides are equally near the front. The left one is given.
        front = 1.0 if self._facing_deg else 0.0
        if ambiguous and abs(other - front) < abs(azimuth - front):
            azimuth, other = other, azimuth
        distance_class, distance_confidence = self._distance_class()
        return Track(
            id=self.id,
            azimuth_deg=wrap(azimuth + mounting_yaw_deg),
            azimuth_stddev_deg=self.bearing.stddev,
            front_back_ambiguous=bool(ambiguous),
            mirror_azimuth_deg=wrap(other + mounting_yaw_deg) if ambiguous else math.nan,
            confidence=self.confidence,
            speech_probability=self.speech_probability,
            level_db=self.level_db,
            active=self.active(now),
            active_since=round(self.since * UPDATE_SECONDS, 1),
            last_heard=round(self.heard * UPDATE_SECONDS, 1),
            elevation_deg=self.direction[1],
            distance_class=distance_class,
            distance_confidence=distance_confidence,
        )

    def _distance_class(self) -> tuple[str, float]:
        """A class and its probability, where the detections have classes, as the paper's do."""
        if self.detection.distance is None:
            return "unknown", math.nan
        classes = self._classes.value
        return DISTANCE_CLASSES[int(classes.argmax())], float(classes.max())

    def _begin_segment(self, detection: Detection, now: int, known_odds: float) -> None:
        self._exact_fit_odds = 0.0
        odds = self._odds_ahead(detection) + known_odds
        self.bearing = Bearing(detection, odds, proven=bool(known_odds))
        self.confidence, self.level_db = detection.confidence, detection.level_db
        self.since = self.heard = self.seen = now
        # After a pause, the sound from this place may well be another one.
        self.speech_odds.fade()
        self._elevation.fade()
        self._classes.fade()

    def _odds_ahead(self, detection: Detection) -> float:
        odds = math.log((detection.side + 1e-3) / (1 - detection.side + 1e-3))
        ahead = (odds if abs(detection.azimuth) <= 90 else -odds) + self._exact_fit_odds
        return math.copysign(min(max(abs(ahead) - self._side_margin, 0), STRONGEST_ODDS), ahead)

    def _note(self, detection: Detection, now: int) -> None:
        self.detection = detection
        self.hits += 1
        self.seen = now
        self.confidence += 0.5 * (detection.confidence - self.confidence)
        if detection.distance is not None:
            self._classes.add(detection.distance, detection.confidence)
        if not math.isnan(detection.elevation):
            self._elevation.add(
                detection.elevation, detection.confidence * detection.sounding + 1e-3
            )
        if detection.sounds:
            self.heard, self.paused = now, 0
            self.level_db += 0.3 * (detection.level_db - self.level_db)


def _with_sine_scaled(azimuth: float, factor: float) -> float:
    """The azimuth on the same side, whose sine is `factor` times this one's."""
    sine = min(max(factor * math.sin(math.radians(azimuth)), -1), 1)
    ahead = math.degrees(math.asin(sine))
    return ahead if abs(azimuth) <= 90 else mirror(ahead)
