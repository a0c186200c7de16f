"""Where one source is: a Bayes filter over a grid of azimuths and angular speeds.

It is a grid because the belief has several peaks. A talker may be ahead or behind, and still or
walking. One who walks past an ear looks for a moment like one who turns back there.

Speeds are in the room's frame, and azimuths are in the head's frame as of the last sound. After a
turn, the peak on the wrong side therefore lies where no sound comes from, and it fades.
"""

import cmath
import math

import numpy as np
from scipy.special import expit

from biear_ros.tracking.settings import FRONT_BACK, MOTION
from biear_ros.types import Detection
from biear_ros.units import Array, fold, mirror, wrap

_FAST = np.array([8, 10, 12])
SPEEDS = np.r_[-_FAST[::-1], -6:7, _FAST]  # in degrees for each update, and so up to 120°/s
LAGS = np.arange(7)  # in updates; see Motion.staleness
LEAST_PARALLAX_DEG = 1.0  # Smaller steps wait, since each one blurs the grid a little.
FLOOR = 1e-25  # Less would become denormal in single precision, and slow.

_DEGREES = np.arange(360.0)
_RAYS = np.exp(1j * np.radians(_DEGREES))
_MIRRORED = mirror(_DEGREES).astype(int) % 360
_BEFORE = (np.arange(360) - SPEEDS[:, None]) % 360 + 360 * np.arange(len(SPEEDS))[:, None]
_OPPOSITE = _MIRRORED + 360 * np.arange(len(SPEEDS))[::-1, None]
# These say how far a source has come in each lag and at each speed, as one of all such shifts.
_SHIFTS = np.unique(LAGS[:, None] * SPEEDS)
_MOVED = (LAGS[:, None] * SPEEDS)[..., None] == _SHIFTS
_MOVED = _MOVED.reshape(len(LAGS), -1).astype(np.float32)
_EARLIER = (np.arange(360) - _SHIFTS[:, None]) % 360
_SIGNED, _FOLDED = wrap(_DEGREES), fold(_DEGREES)
_AHEAD = (1 + np.sign(90 - np.abs(wrap(_DEGREES))).astype(np.float32)) / 2
_BEHIND = 1 - _AHEAD
_AROUND = np.arange(-6, 7)
_NEAR = (np.arange(360)[:, None] + _AROUND) % 360
_MOMENTS = np.reshape(np.broadcast_arrays(1.0, _AROUND, SPEEDS[:, None]), (3, -1))
_STILL = SPEEDS == 0


def _transitions() -> Array:
    """The probability of each change of speed, as a matrix [to, from]."""
    rows = np.arange(len(SPEEDS))
    changes = MOTION.changing_speed * (np.abs(rows[:, None] - rows) == 1)
    changes[_STILL] = MOTION.stopping
    changes[:, _STILL] = MOTION.setting_off / (len(SPEEDS) - 1)
    np.fill_diagonal(changes, 0)
    return changes + np.diag(1 - changes.sum(axis=0))


_TRANSITIONS = _transitions().astype(np.float32)
_SPEED_PRIOR = np.where(_STILL, 0.5, 0.5 / (len(SPEEDS) - 1)).astype(np.float32)[:, None]


class Bearing:
    """`azimuth` is on the likelier side, which has probability `side`, and `other` is not.

    Angles are in degrees, and `speed` is in degrees for each update.
    """

    def __init__(self, detection: Detection, ahead: float, proven: bool = False) -> None:
        self._belief = _SPEED_PRIOR * _likelihood(detection, ahead)
        self.turned = 0.0  # by the head, since the grid last followed it
        self._followed, self._proven = 0, proven
        self._has_mirror = detection.has_mirror
        self._driven = 0j  # what the grid has yet to follow, in radians of parallax
        self._estimate()

    @property
    def azimuth(self) -> float:
        """The likelier direction, in the head's present frame."""
        return wrap(self._peak - self.turned) if self.turned else self._peak

    @property
    def other(self) -> float:
        """The other direction. It is the mirror image of the first, until the head turns."""
        return wrap(mirror(self._peak) - self.turned)

    @property
    def split(self) -> bool:
        """Whether the head has turned, so that the two sides no longer sound alike."""
        return abs(self.turned) >= 1

    @property
    def proven(self) -> bool:
        """Whether it has been heard from before and after a turn."""
        return self._proven or abs(self._followed + self.turned) >= FRONT_BACK.proving_degrees

    def turn(self, degrees: float) -> None:
        """The head has turned to the left."""
        self.turned = wrap(self.turned + degrees)

    def drive(self, step: complex) -> None:
        """The head has moved by this share of the source's distance: ahead, and i to the left."""
        self._driven += step * cmath.rect(1, math.radians(self.turned))
        if abs(self._driven) >= math.radians(LEAST_PARALLAX_DEG):
            origins = np.angle(_RAYS + self._driven, deg=True)
            low, share = np.floor(origins).astype(int), (origins % 1).astype(np.float32)
            belief = self._belief
            self._belief = (1 - share) * belief[:, low % 360] + share * belief[:, (low + 1) % 360]
            self._driven = 0j
            self._estimate()

    def favour(self, azimuth: float) -> None:
        """The source is known to be on this azimuth's side, and not at the mirror image."""
        side = _AHEAD if abs(wrap(azimuth + self.turned)) <= 90 else _BEHIND
        share = self._belief.sum(axis=0) @ side
        if self._has_mirror and share < FRONT_BACK.sure:
            self._belief = (self._belief + self._belief.take(_OPPOSITE)) * (side + 1e-3)
            self._estimate()

    def predict(self) -> None:
        """Move on by one update."""
        belief = (_TRANSITIONS @ self._belief).take(_BEFORE)
        belief += FRONT_BACK.changing * belief.take(_OPPOSITE)
        padded = np.concatenate([belief[:, -1:], belief, belief[:, :1]], axis=1)
        self._belief = belief + MOTION.drifting / 2 * (padded[:, 2:] + padded[:, :-2]) + FLOOR
        self._estimate()

    def correct(self, detection: Detection, ahead: float) -> None:
        """Take in a detection, with the log-odds that it is ahead. A silent one says nothing."""
        if self.split:
            if not detection.sounds:
                return
            whole = round(self.turned)
            self._belief = np.roll(self._belief, -whole, axis=1)
            self.turned, self._followed = self.turned - whole, self._followed + whole
            self._proven = self.proven
        likelihood = _likelihood(detection, FRONT_BACK.weight * ahead) + MOTION.outlier
        self._belief *= likelihood ** (detection.sounding * detection.confidence)
        self._estimate()

    def probability_near(self, azimuth: float, degrees: float) -> float:
        """That the source is within this angle of an azimuth, in the head's present frame."""
        return float(self._marginal @ (np.abs(wrap(_DEGREES - azimuth - self.turned)) <= degrees))

    def odds_ahead(self, detection: Detection) -> float:
        """The log-odds that a detection after a pause is ahead, if it is this source again."""
        front = fold(detection.azimuth)
        apart = wrap(np.array([[front], [mirror(front)]]) - [self.azimuth, self.other])
        fits = np.exp(-0.5 * (apart / FRONT_BACK.shift_degrees) ** 2)
        ahead, behind = fits @ [self.side, 1 - self.side] + 1e-3
        return math.log(ahead / behind)

    def _estimate(self) -> None:
        marginal = self._belief.sum(axis=0)
        scale = 1 / float(marginal.sum())
        self._belief *= scale
        self._marginal = marginal = marginal * scale
        ahead = min(float(marginal @ _AHEAD), 1.0)
        self.side = max(ahead, 1 - ahead)
        if not self._has_mirror:
            self.side, peak = 1.0, int(marginal.argmax())
        else:  # Rounding must not settle a tie.
            peak = int((marginal * (_AHEAD if ahead > 0.5 - 1e-3 else _BEHIND)).argmax())
        near = self._belief.take(_NEAR[peak], axis=1)
        total, offset, speed = (_MOMENTS @ near.ravel()).tolist()
        self._peak, self.speed = wrap(peak + offset / total), speed / total
        self.stddev = math.sqrt(marginal @ (_FOLDED - fold(self._peak)) ** 2)


def _likelihood(detection: Detection, ahead: float) -> Array:
    spread = max(detection.stddev * MOTION.sharpness, 0.7)
    apart = _SIGNED - fold(detection.azimuth)
    here = np.exp(np.maximum(apart**2 * (-0.5 / spread**2), -60))
    side = float(expit(ahead)) if detection.has_mirror else abs(detection.azimuth) <= 90
    here = (side * here + (1 - side) * here[_MIRRORED] + 1e-12).astype(np.float32)
    weights = (MOTION.staleness**detection.sounding) ** LAGS
    weights = (weights / weights.sum()).astype(np.float32)
    return (weights @ _MOVED).reshape(len(SPEEDS), -1) @ here.take(_EARLIER)
