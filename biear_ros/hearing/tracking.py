"""Giving detections lasting ids: a Kalman filter on the circle for each source."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.config import ListenerConfig
from biear_ros.hearing.detection import Detection
from biear_ros.hearing.percepts import Track
from biear_ros.units import DISTANCE_CLASSES, UPDATE_SECONDS, Array, fold, mirror, wrap

# Counts are in updates of 100 ms.
ACTIVE_UPDATES = 10
COAST_UPDATES = 2  # a track stays active through this many updates without a detection
CONFIRM_UPDATES = 4  # a track that is lost sooner was an echo, and is dropped at once
SUSTAIN = 0.5  # share of the threshold that keeps an active track going
GATE_DEG = 14.0
RETURN_GATE_DEG = 18.0  # a talker may shift during a pause
ACCELERATION = 25.0  # degrees per second squared
MIN_DISTANCE_CONFIDENCE = 0.3
MAX_TRACKS = 32
_STEP = np.array([[1.0, UPDATE_SECONDS], [0.0, 0.97]])
_DRIFT = np.diag([0.05, (ACCELERATION * UPDATE_SECONDS) ** 2])


class _Source:
    """The state of one track. `motion` is on the likelier side, with probability `side`."""

    def __init__(self, identity: int, detection: Detection, now: int) -> None:
        self.id = identity
        self.side = detection.side
        self.distance = detection.distance
        self.distance_weight = 0.0
        self.hits = 0
        self.restart(detection, detection.azimuth, now)

    def restart(self, detection: Detection, azimuth: float, now: int) -> None:
        """Begin a spell of activity."""
        self.motion = np.array([azimuth, 0.0])  # degrees, and degrees a second
        self.covariance = np.diag([detection.stddev**2 + 4, 10.0**2])
        self.confidence, self.speech = detection.confidence, detection.speech
        self.level_db = detection.level_db
        self.since = self.heard = self.seen = now

    def active(self, now: int) -> bool:
        return now - self.heard <= ACTIVE_UPDATES and now - self.seen <= COAST_UPDATES

    def predict(self, now: int) -> None:
        if self.active(now):
            self.motion = _STEP @ self.motion
            self.motion[0] = wrap(self.motion[0])
            self.covariance = _STEP @ self.covariance @ _STEP.T + _DRIFT

    def compare(self, detection: Detection) -> tuple[float, float]:
        """Whichever of a detection and its mirror is nearer, and the probability of that one."""
        azimuth, image = detection.azimuth, mirror(detection.azimuth)
        # Beside an ear both are near, and then the model's opinion decides.
        doubt = 6 * (detection.side - 0.5)
        if abs(wrap(azimuth - self.motion[0])) <= abs(wrap(image - self.motion[0])) + doubt:
            return azimuth, detection.side
        return image, 1 - detection.side

    def cost(self, detection: Detection, now: int, threshold: float) -> float:
        """Degrees apart, plus penalties; infinite if the detection cannot be this source."""
        azimuth, side = self.compare(detection)
        apart = abs(wrap(azimuth - self.motion[0]))
        agreement = side * self.side + (1 - side) * (1 - self.side)
        cost = apart + 10 * (1 - agreement) + 4 * abs(detection.speech - self.speech)
        if self.active(now):
            fits = apart <= GATE_DEG and detection.confidence >= SUSTAIN * threshold
            return cost + 6 * (1 - detection.confidence) if fits else math.inf
        fits = apart <= RETURN_GATE_DEG and _starts(detection, threshold)
        return cost + 8 if fits else math.inf

    def correct(self, detection: Detection, now: int) -> None:
        azimuth, side = self.compare(detection)
        if not self.active(now):
            self.restart(detection, azimuth, now)
        gain = self.covariance[0] / (self.covariance[0, 0] + detection.stddev**2 + 0.1)
        self.motion = self.motion + gain * wrap(azimuth - self.motion[0])
        self.covariance = self.covariance - np.outer(gain, self.covariance[0])
        self.hits += 1
        self.seen = now
        self.confidence += 0.5 * (detection.confidence - self.confidence)
        self.side += max(0.15, 2 / (self.hits + 1)) * (side - self.side)
        if self.side < 0.5:
            self.motion = np.array([mirror(self.motion[0]), -self.motion[1]])
            self.side = 1 - self.side
        if detection.sounding >= 0.4:
            self.heard = now
            self.level_db += 0.3 * (detection.level_db - self.level_db)
            self.speech += 0.4 * (detection.speech - self.speech)
            self.distance_weight = 0.9 * self.distance_weight + 1
            self.distance = (
                self.distance + (detection.distance - self.distance) / self.distance_weight
            )
        else:
            self.motion[1] *= 0.8


class Tracker:
    """`certainty` is the probability from which front or back counts as known."""

    def __init__(self, config: ListenerConfig, certainty: float) -> None:
        self._config, self._certainty = config, certainty
        self._sources: list[_Source] = []
        self._last_id = 0

    def forget(self) -> None:
        """Drop every track. Their ids stay used."""
        self._sources = []

    def update(self, detections: list[Detection], now: int) -> list[Track]:
        """The tracks after update number `now`, counted from 1."""
        threshold = self._config.threshold
        lifetime = self._config.track_lifetime / UPDATE_SECONDS
        self._sources = [
            source
            for source in self._sources
            if now - source.heard <= lifetime
            and (source.active(now) or source.hits >= CONFIRM_UPDATES)
        ]
        for source in self._sources:
            source.predict(now)
        costs = [[s.cost(d, now, threshold) for d in detections] for s in self._sources]
        matches = assign(np.reshape(costs, (len(self._sources), len(detections))), unmatched=40)
        for row, column in matches:
            self._sources[row].correct(detections[column], now)
        taken = {column for _, column in matches}
        for column, detection in enumerate(detections):
            if column not in taken and _starts(detection, threshold):
                self._last_id += 1
                self._sources.append(_Source(self._last_id, detection, now))
        if len(self._sources) > MAX_TRACKS:
            self._sources.remove(min(self._sources, key=lambda source: source.heard))
        return [self._report(source, now) for source in self._sources]

    def _report(self, source: _Source, now: int) -> Track:
        ambiguous = source.side < self._certainty
        azimuth = float(fold(source.motion[0]) if ambiguous else source.motion[0])
        yaw = self._config.mounting_yaw_deg
        # The model answers "all classes alike" where there is no reverberation to judge by.
        likeliest = int(source.distance.argmax())
        known = source.distance[likeliest] >= MIN_DISTANCE_CONFIDENCE
        return Track(
            id=source.id,
            azimuth_deg=wrap(azimuth + yaw),
            azimuth_stddev_deg=math.sqrt(source.covariance[0, 0]),
            front_back_ambiguous=bool(ambiguous),
            mirror_azimuth_deg=wrap(mirror(azimuth) + yaw) if ambiguous else math.nan,
            confidence=source.confidence,
            speech_probability=source.speech,
            level_db=source.level_db,
            active=source.active(now),
            active_since=round(source.since * UPDATE_SECONDS, 1),
            last_heard=round(source.heard * UPDATE_SECONDS, 1),
            distance_class=DISTANCE_CLASSES[likeliest] if known else "unknown",
            distance_confidence=float(source.distance[likeliest]) if known else math.nan,
        )


def assign(costs: Array, unmatched: float) -> list[tuple[int, int]]:
    """The cheapest pairing of rows with columns, where leaving a pair out costs `unmatched`."""
    rows, columns = linear_sum_assignment(np.minimum(costs, unmatched))
    return [(r, c) for r, c in zip(rows, columns, strict=True) if costs[r, c] < unmatched]


def _starts(detection: Detection, threshold: float) -> bool:
    return detection.confidence >= threshold and detection.sounding >= 0.5
