"""What is known of one source, and whether a detection can be it. Counts are of updates."""

import math

import numpy as np

from biear_ros.hearing.bearing import Bearing
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import Detection
from biear_ros.units import Array, fold, mirror, wrap

ACTIVE_UPDATES = 10
SUSTAIN = 0.6  # share of the threshold that keeps an active track going
GATE_DEG, GATE_STDDEVS = 10.0, 1.5
RETURN_GATE_DEG = 18.0  # a talker may shift during a pause
WALK_ON_UPDATES = 25
SURE_SIDE = 0.97  # from which it is not looked for on the other
TWIN_DEG, TWIN_SPEED = 5.0, 0.5  # tracks that only cross differ in speed
RETURN_ODDS = 2.5  # the most for a side after a pause: it may be somebody at the mirror image
# During a brisk turn:
UNLIKE_SPEECH = 0.35  # by which a detection may fall short of its track's speech probability
TURNING_GATE_DEG = 5.0
TELLING_DEG = 10.0  # of a turn. Before it, noise would choose between the two sides
# Penalties of a match, in degrees:
WRONG_SIDE, FAINT, UNANNOUNCED, RETURNING, SUSPECT = 10, 20, 5, 30, 40
EAGER_DESCRIPTIONS, DESCRIBE_EVERY = 4, 3
SPEECH_MEMORY, DISTANCE_MEMORY = 0.9, 0.95  # for each description
DESCRIBER_SHARE = 0.6  # of the speech probability; the detection has the rest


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


class Source:
    """The state of one track. Opinions on front or back count only beyond log-odds of `doubt`."""

    bearing: Bearing
    since: int  # when this spell of activity began
    heard: int  # when it last sounded
    seen: int  # when it was last matched
    _described: int
    _descriptions: int

    def __init__(self, detection: Detection, now: int, doubt: float, suspect: bool) -> None:
        self.id = self.hits = 0  # it has no id until it is announced
        self.speech, self.distance = _Mean(SPEECH_MEMORY), _Mean(DISTANCE_MEMORY)
        self.yaw: float | None = None  # of the head, in whose frame the bearing is
        self.suspect, self.clear = suspect, 1  # it began in a turn; how often it sounded clearly
        self.paused = 0  # updates since it was heard in which it could not have been
        self._doubt = doubt
        self._restart(detection, now)
        self._note(detection, now)

    def face(self, yaw: float) -> None:
        """Into the frame of the head at this yaw."""
        if self.yaw is not None:
            self.bearing.turn(yaw - self.yaw)
        self.yaw = yaw

    def active(self, now: int) -> bool:
        """Whether it has been heard within a second."""
        return now - self.heard <= ACTIVE_UPDATES

    def twin_of(self, other: "Source", now: int) -> bool:
        """Whether the two have come to one place, and only one detection feeds them."""
        mine, theirs = self.bearing, other.bearing
        return (
            self.active(now)
            and other.active(now)
            and (self.seen == now) != (other.seen == now)
            and abs(wrap(mine.azimuth - theirs.azimuth)) <= TWIN_DEG
            and abs(mine.speed - theirs.speed) <= TWIN_SPEED
        )

    def expects(self, detection: Detection, now: int) -> bool:
        """A stricter test than `cost`, for a turn: it must sound alike, and from the very place."""
        bearing = self.bearing
        if self.id and detection.speech < self.speech.value - UNLIKE_SPEECH:
            return False
        unsure = bearing.side < SURE_SIDE
        if self.id and unsure and abs(bearing.turned) < TELLING_DEG:
            return False
        if self.id and (unsure or not self.active(now)) and not detection.clear:
            return False
        places = [bearing.azimuth] + [bearing.other] * unsure
        apart = min(abs(fold(x) - fold(detection.azimuth)) for x in places)
        return apart <= TURNING_GATE_DEG + detection.stddev + 2 * abs(bearing.speed)

    def cost(self, detection: Detection, now: int, threshold: float) -> float:
        """Degrees apart, plus penalties; infinite if the detection cannot be this source."""
        bearing = self.bearing
        cost = self._cost(detection, now, threshold, bearing.azimuth, bearing.side)
        if bearing.split and bearing.side < SURE_SIDE:
            cost = min(cost, self._cost(detection, now, threshold, bearing.other, 1 - bearing.side))
        return cost

    def _cost(
        self, detection: Detection, now: int, threshold: float, azimuth: float, side: float
    ) -> float:
        bearing = self.bearing
        # A walker who fell silent may have stopped there or walked on.
        half = bearing.speed * min(max(now - self.heard - ACTIVE_UPDATES, 0), WALK_ON_UPDATES) / 2
        apart, across = (
            max(abs(wrap(x - azimuth - half)) - abs(half), 0)
            for x in (detection.azimuth, mirror(detection.azimuth))
        )
        agreement = detection.side * side + (1 - detection.side) * (1 - side)
        cost = min(apart + WRONG_SIDE * (1 - agreement), across + WRONG_SIDE * agreement)
        cost += 0 if self.id else SUSPECT if self.suspect else UNANNOUNCED
        if self.active(now):
            gate = GATE_DEG + GATE_STDDEVS * math.hypot(detection.stddev, bearing.stddev)
            fits = min(apart, across) <= gate and detection.confidence >= SUSTAIN * threshold
            cost += FAINT * (2 - detection.confidence - detection.sounding)
        else:
            fits = min(apart, across) <= RETURN_GATE_DEG and detection.starts(threshold)
            cost += RETURNING
        return cost if fits else math.inf

    def correct(self, detection: Detection, now: int) -> None:
        """Take in the detection that was matched to it."""
        self.clear += detection.clear
        if self.active(now):
            self.bearing.correct(detection, self._ahead(detection))
        else:
            self._restart(detection, now, self.bearing)
        self._note(detection, now)

    def describe(self, describing: Describing | None, rivals: list[float], now: int) -> None:
        """Look closer while it sounds: in every update while it is new, then now and then."""
        due = self._descriptions < EAGER_DESCRIPTIONS or now - self._described >= DESCRIBE_EVERY
        blurred = describing and describing.turned and self._descriptions >= EAGER_DESCRIPTIONS
        if blurred:
            self._second_opinion = 0.0
        if self._descriptions and (blurred or not due or self.heard < now):
            return
        detection, azimuth = self._detection, self.bearing.azimuth
        speech, distance = detection.speech, detection.distance
        if describing:
            closer, distance = describing.describe(azimuth, rivals)
            speech += DESCRIBER_SHARE * (closer - speech)
            self._second_opinion = describing.ahead(azimuth) if detection.side < 0.9 else 0.0
        # The first descriptions rest on a fraction of a second.
        weight = min((now - self.since + 1) / 8, 1) * detection.confidence
        self.speech.add(speech, weight)
        if not (describing and describing.turned):
            self.distance.add(distance, weight)
        self._described = now
        self._descriptions += 1

    def _restart(self, detection: Detection, now: int, before: Bearing | None = None) -> None:
        self._second_opinion, self._described, self._descriptions = 0.0, 0, 0
        known = before.odds_ahead(detection) if before and before.proven else 0.0
        known = min(max(known, -RETURN_ODDS), RETURN_ODDS)
        self.bearing = Bearing(detection, self._ahead(detection) + known, proven=bool(known))
        self.confidence, self.level_db = detection.confidence, detection.level_db
        self.since = self.heard = self.seen = now
        self.speech.fade()
        self.distance.fade()

    def _ahead(self, detection: Detection) -> float:
        odds = math.log((detection.side + 1e-3) / (1 - detection.side + 1e-3))
        ahead = (odds if abs(detection.azimuth) <= 90 else -odds) + self._second_opinion
        return math.copysign(min(max(abs(ahead) - self._doubt, 0), 5), ahead)

    def _note(self, detection: Detection, now: int) -> None:
        self._detection = detection
        self.hits += 1
        self.seen = now
        self.confidence += 0.5 * (detection.confidence - self.confidence)
        if detection.sounds:
            self.heard, self.paused = now, 0
            self.level_db += 0.3 * (detection.level_db - self.level_db)
