"""One source's place and motion: an interacting multiple model (IMM) in log-polar coordinates.

There are three hypotheses, each also for a front-back mirror image: the source stands, it walks
freely, or it keeps pace with the base along its path. No bearing can tell the last from a source
that stands at another distance, so it keeps the ellipse wide unless another cue rules it out.

Bearings, a sensor's distances, and changes of reverberation and level update it as they come.
The distance that is heard errs alike in all updates, so `estimate` counts it only once.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from biear_ros.position.distance import ANYWHERE, Distance
from biear_ros.position.distance_estimator import RENEWAL_UPDATES, Measured
from biear_ros.position.kalman import Hypotheses
from biear_ros.position.settings import BEARINGS, CUES, PEOPLE
from biear_ros.position.sightings import Sighting
from biear_ros.units import Array

# The state. The range is along the floor, and the azimuth in radians in the frame of the room.
# RADIAL and TANGENTIAL are a walker's velocity over their range. In these modified polar
# coordinates, bearings from a base that stands say nothing of the range, as is right.
# PACE is the log of the relative motion over the base's own. BENDING is the sine's lasting error.
# PAST_RANGE is the log range over the last seconds of sound, on which the sound's cues rest.
# SCALE and LOUDNESS are what it exceeds the reverberation's cue and the level's by.
SIZE = 10
LOG_RANGE, AZIMUTH, RADIAL, TANGENTIAL, PACE, RISE, BENDING, PAST_RANGE, SCALE, LOUDNESS = range(
    SIZE
)
STANDS, KEEPS_PACE, WALKS = range(3)
FORGETTING_S = 300.0  # The range returns to its prior in about this time.
NEAREST_M, FARTHEST_M = 0.2, 30.0
SCALE_MEMORY = 0.75  # in each reading of the distance that is heard
STANDING_M_S, JITTER_M_S = 0.03, 0.1
LOST_DEG = 20.0  # So far from every hypothesis, linearising would give a wrong range.
PROVEN_SIDE = 0.9
KNOWN_SPREAD, KNOWN_PROBABILITY = 0.17, 0.6  # Only such a range teaches the room.
UNKNOWN = 50.0  # This standard deviation says nothing.


class Belief:
    """`rise_m` is the mean and the standard deviation of the source's height over the head."""

    def __init__(self, first: Sighting, rise_m: tuple[float, float]) -> None:
        self.time_s, self.place = first.time_s, first.place
        self.ranged_s = -math.inf  # when parallax or a sensor last told of the range
        self._velocity: complex | None = None  # of the base
        self.sides = len(first.azimuths)
        self.modes = np.tile([STANDS, KEEPS_PACE, WALKS], self.sides)
        self._same_side = np.kron(np.eye(self.sides), np.ones((3, 3)))
        means = np.zeros((len(self.modes), SIZE))
        means[:, LOG_RANGE], means[:, RISE] = math.log(ANYWHERE.metres), rise_m[0]
        means[:, AZIMUTH] = np.repeat(first.azimuths, 3)
        speed, bending = PEOPLE.speed_m_s / ANYWHERE.metres, math.radians(BEARINGS.reflection_deg)
        stddevs = [ANYWHERE.spread, 0.2, speed, speed, PEOPLE.pace_spread, rise_m[1], bending]
        self._prior = np.diag(np.square([*stddevs, ANYWHERE.spread, UNKNOWN, UNKNOWN]))
        weights = np.tile(PEOPLE.shares, self.sides) / self.sides
        self.hypotheses = Hypotheses(weights, means, np.tile(self._prior, (len(means), 1, 1)))
        self._scale: Distance | None = None  # as the distance that is heard has it
        # Only a walker has a speed, and only one who keeps pace has a PACE.
        self._kept = np.ones_like(means)
        self._kept[self.modes != WALKS, RADIAL : TANGENTIAL + 1] = 0
        self._kept[self.modes != KEEPS_PACE, PACE] = 0

    def advance(self, time_s: float, place: complex) -> None:
        """Go on to a time at which the head is at this place."""
        seconds, step = max(time_s - self.time_s, 0.0), place - self.place
        self.time_s, self.place = self.time_s + seconds, place
        walks = self.modes == WALKS
        moved_m = abs(step) + walks * PEOPLE.speed_m_s * seconds
        kept = self._kept.copy()  # Each of these parts forgets its past as a Gauss-Markov process.
        kept[:, RADIAL : TANGENTIAL + 1] *= math.exp(-seconds / PEOPLE.course_s)
        kept[:, BENDING] = np.exp(-moved_m / BEARINGS.reflection_m)
        forgotten = 1 - math.exp(-seconds / FORGETTING_S)

        def motion(states: Array) -> Array:
            used, after = states * self._kept, states * kept
            rate = used[..., RADIAL] + 1j * used[..., TANGENTIAL]
            offset = np.exp(states[..., LOG_RANGE] + 1j * states[..., AZIMUTH])
            change = np.log(1 + rate * seconds - step * np.exp(used[..., PACE]) / offset)
            rate = rate * np.exp(-change - seconds / PEOPLE.course_s)
            after[..., RADIAL], after[..., TANGENTIAL] = rate.real, rate.imag
            after[..., AZIMUTH] += change.imag
            after[..., LOG_RANGE] += change.real
            pull = forgotten * (math.log(ANYWHERE.metres) - states[..., LOG_RANGE])
            return after + pull[..., None] * _FARTHER

        noise = self._prior * (1 - kept**2)[:, None]
        noise += 2 * forgotten * ANYWHERE.spread**2 * np.outer(_FARTHER, _FARTHER)
        drift = CUES.drift_per_root_s**2 * seconds + CUES.drift_per_root_m**2 * abs(step)
        noise += drift * np.diag(_PARTS[SCALE] + _PARTS[LOUDNESS])
        noise[:, AZIMUTH, AZIMUTH] += math.radians(PEOPLE.swaying_deg_per_root_s) ** 2 * seconds
        if abs(step) < STANDING_M_S * seconds:
            noise[:, LOG_RANGE, LOG_RANGE] += PEOPLE.edging_per_root_s**2 * seconds
        else:
            self.ranged_s = self.time_s
        transitions = _transitions(seconds, self._change_of_course_m_s(step, seconds))
        mixed = self.hypotheses.mixed(
            transitions[self.modes[:, None], self.modes] * self._same_side
        )
        self.hypotheses = _within_reach(mixed.predicted(motion, noise))

    def _change_of_course_m_s(self, step: complex, seconds: float) -> float:
        """By how much the base's velocity has changed, once that is more than odometry's jitter."""
        if not seconds:
            return 0.0
        velocity = step / seconds
        if self._velocity is None:
            self._velocity = velocity
        change = abs(velocity - self._velocity)
        if change < JITTER_M_S:
            return 0.0
        self._velocity = velocity
        return change

    def see(self, sighting: Sighting) -> None:
        """Take in a direction, after `advance` to its time."""
        x, y, z = sighting.axis

        def sine(states: Array) -> Array:
            along, azimuth = np.exp(states[..., LOG_RANGE]), states[..., AZIMUTH]
            dot = along * (x * np.cos(azimuth) + y * np.sin(azimuth)) + z * states[..., RISE]
            return dot / np.hypot(along, states[..., RISE]) + states[..., BENDING]

        self.hypotheses = self.hypotheses.updated(sine, sighting.sine, sighting.stddev)

    def hear(self, measured: Measured, heard: Distance) -> None:
        """Take in the reverberation and the level, and the range that the sound shows."""
        # The cues' errors and memories are given for a reading after RENEWAL_UPDATES.
        readings = measured.new_updates / RENEWAL_UPDATES
        share = min(RENEWAL_UPDATES / measured.updates, 1)
        doubt = max(3 * share, 1) / math.sqrt(readings)
        new_share = 1 - (1 - share) ** readings  # of the sound on which they rest
        following = np.eye(SIZE)
        following[PAST_RANGE, [LOG_RANGE, PAST_RANGE]] = new_share, 1 - new_share
        self.hypotheses = self.hypotheses.predicted(lambda x: x @ following.T, 0 * following)
        for offset, value, stddev, slope in (
            (SCALE, measured.relative, CUES.relative_stddev, CUES.relative_slope),
            (LOUDNESS, measured.level_db, CUES.level_stddev_db, CUES.level_slope_db),
        ):
            cue = partial(np.dot, b=slope * (_PARTS[PAST_RANGE] - _PARTS[offset]))
            self.hypotheses = self.hypotheses.updated(cue, value, stddev * doubt)
        means = self.hypotheses.weights @ self.hypotheses.means
        likelihood = heard.without_prior()
        scale = math.log(likelihood.metres) - means[PAST_RANGE] + means[SCALE]
        if self._scale:
            scale += SCALE_MEMORY**readings * (math.log(self._scale.metres) - scale)
        self._scale = Distance(math.exp(scale), likelihood.spread)

    def measure(self, sensed: Distance) -> None:
        """Take in a range from another sensor."""
        self.ranged_s, value = self.time_s, math.log(sensed.metres)
        self.hypotheses = self.hypotheses.updated(lambda x: x[..., LOG_RANGE], value, sensed.spread)

    @property
    def knows_its_side(self) -> bool:
        """Whether the bearings alone have ruled out a mirror image."""
        by_side = self.hypotheses.weights.reshape(self.sides, -1).sum(axis=1)
        return bool(by_side.max() > PROVEN_SIDE)

    def explains(self, sighting: Sighting) -> bool:
        """Whether it has followed the source, which may have gone far in a long silence."""
        apart = self.hypotheses.means[:, AZIMUTH, None] - sighting.azimuths
        return bool(np.cos(apart).max() > math.cos(math.radians(LOST_DEG)))

    def known_range(self) -> Distance | None:
        """The range from which the last seconds of sound came, if parallax or a sensor tell it."""
        weights, logs = self.hypotheses.weights, self.hypotheses.means[:, PAST_RANGE]
        spreads = np.sqrt(self.hypotheses.covariances[:, PAST_RANGE, PAST_RANGE])
        best = np.argmax(weights / spreads)
        agreeing = weights @ (np.abs(logs - logs[best]) < 2 * KNOWN_SPREAD)
        if spreads[best] > KNOWN_SPREAD or agreeing < KNOWN_PROBABILITY:
            return None
        spread = weights @ np.minimum(spreads, 2 * KNOWN_SPREAD)
        return Distance(math.exp(logs[best]), float(spread))

    def with_what_is_heard(self, facing: complex, ahead: float, doubt: float = 1.0) -> Hypotheses:
        """The hypotheses, given the probability of being ahead and the range that is heard.

        That range's spread counts `doubt` times.
        """
        hypotheses = self.hypotheses
        if self.sides == 2:
            in_front = (np.exp(1j * hypotheses.means[:, AZIMUTH]) * facing.conjugate()).real > 0
            weights = hypotheses.weights * np.where(in_front, ahead, 1 - ahead)
            hypotheses = replace(hypotheses, weights=weights / weights.sum())
        if not self._scale:
            return hypotheses
        value = math.log(self._scale.metres)
        return hypotheses.updated(lambda x: x[..., SCALE], value, doubt * self._scale.spread)


_PARTS = np.eye(SIZE)
_FARTHER = _PARTS[[LOG_RANGE, PAST_RANGE, SCALE, LOUDNESS]].sum(
    axis=0
)  # A step this way sounds the same.


def _transitions(seconds: float, change_of_course_m_s: float) -> Array:
    """The probability of each change of motion in this time, as a matrix [to, from]."""
    sets_off, stops = 1 - np.exp(
        -seconds * np.array([PEOPLE.setting_off_per_s, PEOPLE.stopping_per_s])
    )
    shares = np.divide(PEOPLE.shares[:2], sum(PEOPLE.shares[:2]))
    keeps_up = (1 - sets_off) * math.exp(-change_of_course_m_s / PEOPLE.keeping_up_m_s)
    return np.array(
        [
            [1 - sets_off, 0, stops * shares[STANDS]],
            [0, keeps_up, stops * shares[KEEPS_PACE]],
            [sets_off, 1 - keeps_up, 1 - stops],
        ]
    )


def _within_reach(hypotheses: Hypotheses) -> Hypotheses:
    """An unlikely hypothesis may walk into the microphones, where its motion has no limit."""
    means = hypotheses.means.copy()
    means[:, LOG_RANGE] = means[:, LOG_RANGE].clip(math.log(NEAREST_M), math.log(FARTHEST_M))
    return replace(hypotheses, means=means)
