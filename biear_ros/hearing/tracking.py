"""Giving detections lasting ids."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.config import ListenerConfig
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import Detection
from biear_ros.hearing.percepts import Track
from biear_ros.hearing.source import Source
from biear_ros.units import DISTANCE_CLASSES, UPDATE_SECONDS, Array, fold, mirror, wrap

# Counts are in updates of 100 ms.
ANNOUNCE_UPDATES = 2  # detections in a row before a source is reported
BESIDE_UPDATES, BESIDE_DEG = 5, 25.0  # the same, near another track
CONFIRM_UPDATES = 8  # a track that is lost sooner was an echo: even one word is found for longer
COAST_UPDATES = 2  # without a detection, before such a track counts as lost
CERTAINTY = 0.7  # the probability from which front or back counts as known
MIN_DISTANCE_CONFIDENCE = 0.23  # a guess has 0.2
MIN_ROOM = 0.6  # probability that there is reverberation to judge distance by
MAX_TRACKS = 32


class Tracker:
    """See Source for `doubt`. Without `describing`, a track is what its detections say."""

    def __init__(
        self, config: ListenerConfig, doubt: float, describing: Describing | None = None
    ) -> None:
        self.config, self._doubt, self._describing = config, doubt, describing
        self._sources: list[Source] = []
        self._last_id = 0

    def forget(self) -> None:
        """Drop every track. Their ids stay used."""
        self._sources = []

    def update(self, detections: list[Detection], now: int) -> list[Track]:
        """The tracks after update number `now`, counted from 1."""
        threshold = self.config.threshold
        self._sources = [source for source in self._sources if self._lives(source, now)]
        for source in self._sources:
            if source.active(now):
                source.bearing.predict()
        costs = [[s.cost(d, now, threshold) for d in detections] for s in self._sources]
        matches = assign(np.reshape(costs, (len(self._sources), len(detections))), unmatched=80)
        for row, column in matches:
            self._sources[row].correct(detections[column], now)
        taken = {column for _, column in matches}
        for column, detection in enumerate(detections):
            if column not in taken and detection.starts(threshold):
                self._sources.append(Source(detection, now, self._doubt))
        self._sources = [
            source
            for source in self._sources
            if not any(0 < s.id < source.id and source.twin_of(s, now) for s in self._sources)
        ]
        while len(self._sources) > MAX_TRACKS:
            self._sources.remove(min(self._sources, key=lambda source: source.heard))
        for source in self._sources:
            if not source.id and source.hits >= self._hits_needed(source, now):
                source.id = self._last_id = self._last_id + 1
            if source.id:
                rivals = [s for s in self._sources if s is not source and s.active(now)]
                source.describe(self._describing, [s.bearing.azimuth for s in rivals], now)
        return [self._report(source, now) for source in self._sources if source.id]

    def _hits_needed(self, new: Source, now: int) -> int:
        """More beside a track or its mirror image, where a ghost of that track would be."""
        others = (fold(s.bearing.azimuth) for s in self._sources if s.id and s.active(now))
        beside = any(abs(other - fold(new.bearing.azimuth)) < BESIDE_DEG for other in others)
        return BESIDE_UPDATES if beside else ANNOUNCE_UPDATES

    def _lives(self, source: Source, now: int) -> bool:
        if not source.id:
            return now - source.seen <= 1
        recent = (now - source.heard) * UPDATE_SECONDS <= self.config.track_lifetime
        return recent and (source.hits >= CONFIRM_UPDATES or now - source.seen <= COAST_UPDATES)

    def _report(self, source: Source, now: int) -> Track:
        bearing, classes = source.bearing, source.distance.value
        ambiguous = bearing.side < CERTAINTY
        azimuth = fold(bearing.azimuth) if ambiguous else bearing.azimuth
        yaw = self.config.mounting_yaw_deg
        known = classes.max() >= MIN_DISTANCE_CONFIDENCE and classes.sum() >= MIN_ROOM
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
