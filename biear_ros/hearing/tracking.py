"""Giving detections lasting ids."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.config import ListenerConfig
from biear_ros.hearing.bearing import Bearing
from biear_ros.hearing.detection import Detection
from biear_ros.hearing.percepts import Track
from biear_ros.units import DISTANCE_CLASSES, UPDATE_SECONDS, Array, fold, mirror, wrap

# Counts are in updates of 100 ms.
ACTIVE_UPDATES = 10
COAST_UPDATES = 2  # a track stays active through this many updates without a detection
ANNOUNCE_UPDATES = 2  # detections in a row before a source is reported
CONFIRM_UPDATES = 4  # a track that is lost sooner was an echo, and is dropped at once
SUSTAIN = 0.5  # share of the threshold that keeps an active track going
GATE_DEG = 10.0
GATE_STDDEVS = 1.5
RETURN_GATE_DEG = 18.0  # a talker may shift during a pause
WALK_ON_UPDATES = 25
FAINT = 10
BESIDE_DEG = 25.0
BESIDE_UPDATES = 4
SPEECH_MEMORY = 0.9
DISTANCE_MEMORY = 0.9
MIN_DISTANCE_EVIDENCE = 0.1  # nats away from "all classes alike", the answer without a room
MAX_TRACKS = 32
EAGER_DESCRIPTIONS, DESCRIBE_EVERY = 4, 3
DESCRIBER_SHARE = 0.75

Describe = Callable[[float, list[float]], tuple[float, Array]]


class _Mean:
    """A running mean in which each value counts `memory` times as much as the next."""

    def __init__(self, memory: float) -> None:
        self._memory, self._weight = memory, 0.0
        self.value = np.zeros(())

    def fade(self) -> None:
        """Let all that is known so far count as a single value."""
        self._weight = min(self._weight, 1.0)

    def add(self, value: Array | float, weight: float) -> None:
        self._weight = self._memory**weight * self._weight + weight
        self.value = self.value + (value - self.value) * weight / self._weight


class _Source:
    """The state of one track."""

    def __init__(self, detection: Detection, now: int) -> None:
        self.id = self.hits = 0  # it has no id until it is announced
        self.speech, self.distance = _Mean(SPEECH_MEMORY), _Mean(DISTANCE_MEMORY)
        self._restart(detection, now)
        self._note(detection, now)

    def active(self, now: int) -> bool:
        return now - self.heard <= ACTIVE_UPDATES and now - self.seen <= COAST_UPDATES

    def cost(self, detection: Detection, now: int, threshold: float) -> float:
        """Degrees apart, plus penalties; infinite if the detection cannot be this source."""
        # A walker who fell silent may have stopped there or walked on.
        half = self.bearing.speed * min(max(now - self.seen - 1, 0), WALK_ON_UPDATES) / 2
        apart, across = (
            max(abs(wrap(x - self.bearing.azimuth - half)) - abs(half), 0)
            for x in (detection.azimuth, mirror(detection.azimuth))
        )
        agreement = detection.side * self.bearing.side + (1 - detection.side) * (
            1 - self.bearing.side
        )
        cost = min(apart + 10 * (1 - agreement), across + 10 * agreement)
        if not self.id:
            cost += 5  # a track that has been announced comes first
        if self.active(now):
            gate = GATE_DEG + GATE_STDDEVS * math.hypot(detection.stddev, self.bearing.stddev)
            fits = min(apart, across) <= gate and detection.confidence >= SUSTAIN * threshold
            return (
                cost + FAINT * (2 - detection.confidence - detection.sounding) if fits else math.inf
            )
        fits = min(apart, across) <= RETURN_GATE_DEG and _starts(detection, threshold)
        return cost + 8 if fits else math.inf

    def correct(self, detection: Detection, now: int) -> None:
        if self.active(now):
            self.bearing.correct(detection)
        else:
            self._restart(detection, now)
        self._note(detection, now)

    def _restart(self, detection: Detection, now: int) -> None:
        self.bearing = Bearing(detection)
        self.confidence, self.level_db = detection.confidence, detection.level_db
        self.since = self.heard = self.seen = now
        self.described, self.descriptions = 0, 0
        self.speech.fade()
        self.distance.fade()

    def _note(self, detection: Detection, now: int) -> None:
        self.detection = detection
        self.hits += 1
        self.seen = now
        self.confidence += 0.5 * (detection.confidence - self.confidence)
        if detection.sounding >= 0.4:
            self.heard = now
            self.level_db += 0.3 * (detection.level_db - self.level_db)


class Tracker:
    """`certainty` is the probability from which front or back counts as known.

    `describe` is Describing.describe. Without it, a track is what its detections say.
    """

    def __init__(
        self, config: ListenerConfig, certainty: float, describe: Describe | None = None
    ) -> None:
        self._config, self._certainty, self._describe = config, certainty, describe
        self._sources: list[_Source] = []
        self._last_id = 0

    def forget(self) -> None:
        """Drop every track. Their ids stay used."""
        self._sources = []

    def update(self, detections: list[Detection], now: int) -> list[Track]:
        """The tracks after update number `now`, counted from 1."""
        threshold = self._config.threshold
        self._sources = [source for source in self._sources if self._lives(source, now)]
        for source in self._sources:
            if source.active(now):
                source.bearing.predict()
        costs = [[s.cost(d, now, threshold) for d in detections] for s in self._sources]
        matches = assign(np.reshape(costs, (len(self._sources), len(detections))), unmatched=40)
        for row, column in matches:
            self._sources[row].correct(detections[column], now)
        taken = {column for _, column in matches}
        for column, detection in enumerate(detections):
            if column not in taken and _starts(detection, threshold):
                self._sources.append(_Source(detection, now))
        while len(self._sources) > MAX_TRACKS:
            self._sources.remove(min(self._sources, key=lambda source: source.heard))
        for source in self._sources:
            if not source.id and source.hits >= self._hits_needed(source, now):
                source.id = self._last_id = self._last_id + 1
            if source.id and (source.heard == now or not source.described):
                self._consider(source, now)
        return [self._report(source, now) for source in self._sources if source.id]

    def _consider(self, source: _Source, now: int) -> None:
        """Add to what is known of a sounding source: at once while it is new, then now and then."""
        if source.descriptions >= EAGER_DESCRIPTIONS and now - source.described < DESCRIBE_EVERY:
            return
        speech, distance = source.detection.speech, source.detection.distance
        if self._describe:
            rivals = [s.bearing.azimuth for s in self._sources if s is not source and s.active(now)]
            closer, distance = self._describe(source.bearing.azimuth, rivals)
            speech += DESCRIBER_SHARE * (closer - speech)
        # The first descriptions rest on a fraction of a second.
        weight = min((now - source.since + 1) / 8, 1) * source.detection.confidence
        source.speech.add(speech, weight)
        source.distance.add(distance, weight)
        source.described = now
        source.descriptions += 1

    def _hits_needed(self, new: _Source, now: int) -> int:
        """More beside a track or its mirror image, where a ghost of that track would be."""
        others = (fold(s.bearing.azimuth) for s in self._sources if s.id and s.active(now))
        beside = any(abs(other - fold(new.bearing.azimuth)) < BESIDE_DEG for other in others)
        return BESIDE_UPDATES if beside else ANNOUNCE_UPDATES

    def _lives(self, source: _Source, now: int) -> bool:
        if not source.id:
            return now - source.seen <= 1
        recent = (now - source.heard) * UPDATE_SECONDS <= self._config.track_lifetime
        return source.active(now) or (recent and source.hits >= CONFIRM_UPDATES)

    def _report(self, source: _Source, now: int) -> Track:
        bearing, classes = source.bearing, source.distance.value
        ambiguous = bearing.side < self._certainty
        azimuth = fold(bearing.azimuth) if ambiguous else bearing.azimuth
        yaw = self._config.mounting_yaw_deg
        known = classes @ np.log(len(classes) * classes + 1e-9) >= MIN_DISTANCE_EVIDENCE
        return Track(
            id=source.id,
            azimuth_deg=wrap(azimuth + yaw),
            azimuth_stddev_deg=bearing.stddev,
            front_back_ambiguous=bool(ambiguous),
            mirror_azimuth_deg=wrap(mirror(azimuth) + yaw) if ambiguous else math.nan,
            confidence=source.confidence,
            speech_probability=float(source.speech.value),
            level_db=source.level_db,
            active=source.active(now),
            active_since=round(source.since * UPDATE_SECONDS, 1),
            last_heard=round(source.heard * UPDATE_SECONDS, 1),
            distance_class=DISTANCE_CLASSES[int(classes.argmax())] if known else "unknown",
            distance_confidence=float(classes.max()) if known else math.nan,
        )


def assign(costs: Array, unmatched: float) -> list[tuple[int, int]]:
    """The cheapest pairing of rows with columns, where leaving a pair out costs `unmatched`."""
    rows, columns = linear_sum_assignment(np.minimum(costs, unmatched))
    return [(r, c) for r, c in zip(rows, columns, strict=True) if costs[r, c] < unmatched]


def _starts(detection: Detection, threshold: float) -> bool:
    return detection.confidence >= threshold and detection.sounding >= 0.5
