"""A belief's summary: the likeliest place, with the spread of all its hypotheses about that."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from biear_ros.position.belief import AZIMUTH, LOG_RANGE, Belief
from biear_ros.position.kalman import Hypotheses
from biear_ros.units import Array

ELLIPSE = 5.991  # The squared Mahalanobis distance within which 95% of a Gaussian lies.
# A place is sharp if its hypothesis is narrow and likely, and few others lie in other directions.
SHARP_SPREAD, LIKELY = 0.27, 0.25
SAME_SIDE_DEG, SURE_SIDE = 25.0, 0.8
ODOMETRY_SPREAD, ODOMETRY_DEG = 0.06, 2.5  # All sightings share these errors.
PLAUSIBLE, REACH_STDDEVS = 0.03, 1.6  # The ellipse covers each hypothesis this likely, this far.
DOUBT = (
    2.0  # An odd room must not rule a walker out, so the ellipse trusts the sound this much less.
)
# A walk along the line of sight shows in the sound only after some seconds.
UNNOTICED_S, UNNOTICED_M_S = 2.5, 0.8
BODY_M = 0.25  # A talker sways, and a walker has gone on since the last sighting.
_REACH = np.array([[1, -1, 0, 0], [0, 0, 1, -1]])


@dataclass(frozen=True)
class Place:
    """`point` is x + iy in metres, and `spread` is of the range along the floor."""

    point: complex
    spread: float
    covariance: Array | None  # [2, 2], if the place is sharp


def likeliest_place(belief: Belief, facing: complex, ahead: float) -> Place:
    """The highest peak gives the point. The sound says that it is `ahead` with this probability."""
    hypotheses = belief.with_what_is_heard(facing, ahead)
    weights, polar = hypotheses.weights, hypotheses.means[:, : AZIMUTH + 1]
    spreads = np.sqrt(hypotheses.covariances[:, LOG_RANGE, LOG_RANGE] + ODOMETRY_SPREAD**2)
    best = np.argmax(weights / spreads)
    offset, (further, aside) = cmath.exp(complex(*polar[best])), (polar - polar[best]).T
    spread = math.sqrt(weights @ (spreads**2 + further**2))
    same_side = weights @ (np.cos(aside) > math.cos(math.radians(SAME_SIDE_DEG)))
    if spreads[best] > SHARP_SPREAD or weights[best] < LIKELY or same_side < SURE_SIDE:
        return Place(belief.place + offset, spread, None)
    unnoticed_m = UNNOTICED_M_S * min(belief.time_s - belief.ranged_s, UNNOTICED_S)
    doubted = belief.with_what_is_heard(facing, ahead, DOUBT)
    return Place(belief.place + offset, spread, _covariance(doubted, offset, unnoticed_m))


def _covariance(hypotheses: Hypotheses, offset: complex, unnoticed_m: float) -> Array:
    """That of a 95% ellipse which reaches to the edge of every plausible hypothesis.

    The mixture's own covariance would leave out a walker whenever walkers are rare.
    """
    plausible = hypotheses.weights > PLAUSIBLE
    polar = hypotheses.means[plausible, : AZIMUTH + 1, None]
    covariances = hypotheses.covariances[plausible, : AZIMUTH + 1, : AZIMUTH + 1]
    shared = np.diag([ODOMETRY_SPREAD, math.radians(ODOMETRY_DEG)]) ** 2
    edges = polar + REACH_STDDEVS * np.linalg.cholesky(covariances + shared) @ _REACH
    sight = offset / abs(offset)
    errors = (np.exp(edges[:, LOG_RANGE] + 1j * edges[:, AZIMUTH]) - offset) / sight
    along_m = math.hypot(np.abs(errors.real).max(), unnoticed_m, BODY_M)
    across_m = math.hypot(np.abs(errors.imag).max(), BODY_M)
    axes = np.array([along_m * sight, across_m * 1j * sight])
    xy = np.stack([axes.real, axes.imag])
    return xy @ xy.T / ELLIPSE


def principal_axes(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """A covariance's longer and shorter standard deviation, and the longer's angle in radians."""
    mean, half = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return math.sqrt(mean + half), math.sqrt(max(mean - half, 0)), math.atan2(2 * xy, xx - yy) / 2
