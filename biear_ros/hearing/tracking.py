"""Giving detections lasting ids."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.config import ListenerConfig
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import Detection
from biear_ros.hearing.percepts import Track
from biear_ros.hearing.servo import ServoFilter
from biear_ros.hearing.source import SURE_SIDE, Source
from biear_ros.units import DISTANCE_CLASSES, UPDATE_SECONDS, Array, fold, wrap

# Counts are in updates of 100 ms.
ANNOUNCE_UPDATES = 2  # detections in a row before a source is reported
BESIDE_UPDATES, BESIDE_DEG = 5, 25.0  # the same, near another track
CONFIRM_UPDATES = 8  # a track that is lost sooner was an echo: even one word is found for longer
SPARED_UPDATES = 4  # the same, when the robot begins to speak
COAST_UPDATES = 2  # without a detection, before such a track counts as lost
CERTAINTY = 0.7  # the probability from which front or back counts as known
MIN_DISTANCE_CONFIDENCE = 0.23  # a guess has 0.2
MIN_ROOM = 0.6  # probability that there is reverberation to judge distance by
MAX_TRACKS = 32
# A brisk turn leaves the model little memory to tell echoes by.
CLEAR_UPDATES = 5  # in which a source that is new then must sound


class Tracker:
    """See Source for `doubt`. Without `describing`, a track is what its detections say."""

    def __init__(
        self, config: ListenerConfig, doubt: float, describing: Describing | None = None
    ) -> None:
        self.config, self._doubt, self._describing = config, doubt, describing
        self._sources: list[Source] = []
        self._last_id = 0
        self._servo, self._shaken = ServoFilter(), 0  # the last update in which it was
        self._yaw: float | None = None

    def forget(self) -> None:
        """Drop every track. Their ids stay used."""
        self._sources = []

    def face(self, yaw: float | None) -> None:
        """Turn every track with the head. None is a yaw that is not known."""
        self._yaw = yaw
        if yaw is not None:
            for source in self._sources:
                source.face(yaw)

    def sure(self, now: int) -> list[float]:
        """The azimuths of the active tracks whose side is beyond doubt."""
        bearings = (source.bearing for source in self._sources if source.id and source.active(now))
        return [bearing.azimuth for bearing in bearings if bearing.side >= SURE_SIDE]

    def pause(self) -> None:
        """Let an update pass in which nothing could be heard."""
        # Nothing could confirm a new track. The shortest are the start of the robot's own voice.
        self._sources = [x for x in self._sources if x.id and x.hits >= SPARED_UPDATES]
        for source in self._sources:
            source.hits, source.paused = max(source.hits, CONFIRM_UPDATES), source.paused + 1

    def tracks(self, now: int) -> list[Track]:
        """Those that have been announced."""
        return [self._report(source, now) for source in self._sources if source.id]

    def update(self, detections: list[Detection], now: int, turn: float = 0.0) -> None:
        """Take in update number `now`, counted from 1, in which the head turned by `turn`."""
        detections, shaken = self._servo.clean(detections, turn), self._servo.shaken
        threshold, self._shaken = self.config.threshold, now if shaken else self._shaken
        self._sources = [source for source in self._sources if self._lives(source, now)]
        for source in self._sources:
            if source.active(now):
                source.bearing.predict()
        costs = [
            [
                s.cost(d, now, threshold) if not shaken or s.expects(d, now) else math.inf
                for d in detections
            ]
            for s in self._sources
        ]
        matches = assign(np.reshape(costs, (len(self._sources), len(detections))), unmatched=80)
        for row, column in matches:
            self._sources[row].correct(detections[column], now)
        taken = {column for _, column in matches}
        for column, detection in enumerate(detections):
            if column not in taken and detection.starts(threshold):
                self._sources.append(Source(detection, now, self._doubt, shaken))
        self._sources = [
            source
            for source in self._sources
            if not any(0 < s.id < source.id and source.twin_of(s, now) for s in self._sources)
        ]
        while len(self._sources) > MAX_TRACKS:
            self._sources.remove(min(self._sources, key=lambda source: source.heard))
        for source in self._sources:
            if source.heard == now:
                source.yaw = self._yaw
            if not source.id and self._credible(source, now):
                source.id = self._last_id = self._last_id + 1
            if source.id:
                rivals = [s for s in self._sources if s is not source and s.active(now)]
                source.describe(self._describing, [s.bearing.azimuth for s in rivals], now)

    def _credible(self, new: Source, now: int) -> bool:
        """It takes longer beside a track or its mirror image, where its ghost would be."""
        if new.suspect:
            return new.clear >= CLEAR_UPDATES
        others = (fold(s.bearing.azimuth) for s in self._sources if s.id and s.active(now))
        beside = any(abs(other - fold(new.bearing.azimuth)) < BESIDE_DEG for other in others)
        return new.hits >= (BESIDE_UPDATES if beside else ANNOUNCE_UPDATES)

    def _lives(self, source: Source, now: int) -> bool:
        if not source.id:
            return now - source.seen <= 1
        recent = (now - source.heard - source.paused) * UPDATE_SECONDS <= self.config.track_lifetime
        coasted = now - max(source.seen, self._shaken)
        return recent and (source.hits >= CONFIRM_UPDATES or coasted <= COAST_UPDATES)

    def _report(self, source: Source, now: int) -> Track:
        bearing, classes = source.bearing, source.distance.value
        ambiguous = bearing.side < CERTAINTY
        azimuth, other = bearing.azimuth, bearing.other
        if ambiguous and abs(other) < abs(azimuth):
            azimuth, other = other, azimuth
        yaw = self.config.mounting_yaw_deg
        known = classes.max() >= MIN_DISTANCE_CONFIDENCE and classes.sum() >= MIN_ROOM
        return Track(
            id=source.id,
            azimuth_deg=wrap(azimuth + yaw),
            azimuth_stddev_deg=bearing.stddev,
            front_back_ambiguous=bool(ambiguous),
            mirror_azimuth_deg=wrap(other + yaw) if ambiguous else math.nan,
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
