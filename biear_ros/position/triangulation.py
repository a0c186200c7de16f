"""Bearing-only triangulation: where a source that stands still is, from a base that drives.

The detections are averaged into sightings, one for each place of the head. A grid over direction,
range and height then gives the posterior, which may have a second peak at the mirror image.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from biear_ros.position.distance import Distance
from biear_ros.position.settings import PARALLAX
from biear_ros.position.sightings import Sighting, best_onset_fit, misfits, onset_fits
from biear_ros.types import Detection, Onsets, Pose
from biear_ros.units import Array, fold, mirror, wrap

ELLIPSE = 5.991  # The squared Mahalanobis distance within which 95% of a Gaussian lies.
_RANGES = np.geomspace(0.4, 15, 64)
_AROUND_DEG = np.linspace(-12, 12, 37)
_ANY_DISTANCE = Distance(2.5, 0.9)


@dataclass(frozen=True)
class Place:
    """A position [2] in the odometry's frame, in metres, and its covariance [2, 2]."""

    position: Array
    covariance: Array

    def azimuth_from(self, head: Pose) -> float:
        """Its direction in the frame of a head."""
        x, y = self.position - head[:2]
        return wrap(math.degrees(math.atan2(y, x)) - head.yaw_deg)

    def distance_from(self, head: Pose) -> Distance:
        """Its distance from a head, along the floor."""
        ray = self.position - head[:2]
        metres = max(math.hypot(*ray), 0.1)
        return Distance(metres, max(math.sqrt(ray @ self.covariance @ ray) / metres**2, 0.02))


def principal_axes(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """A covariance's longer and shorter standard deviation, and the longer's angle in radians."""
    mean, half = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return math.sqrt(mean + half), math.sqrt(max(mean - half, 0)), math.atan2(2 * xy, xx - yy) / 2


class Triangulation:
    """`place` is None without a baseline, and for a source that seems to move."""

    def __init__(self) -> None:
        self._sightings: deque[Sighting] = deque(maxlen=PARALLAX.sightings)
        self._suspect = 0  # This many more sightings are needed, since the source has moved.
        self._strays = 0
        self.place: Place | None = None

    def add(self, head: Pose, detection: Detection, heard: Distance | None, ahead: float) -> None:
        """Take in a detection. `heard` and the probability `ahead` are known from the sound."""
        # With a mirror image, only the lateral angle has been measured.
        azimuth = fold(detection.azimuth) if detection.has_mirror else detection.azimuth
        latest = self._sightings[-1] if self._sightings else None
        if latest and latest.is_from(head):
            stray = abs(wrap(azimuth - latest.mean[3])) > PARALLAX.stray_degrees + detection.stddev
            self._strays = self._strays + 1 if stray else 0
            if self._strays >= PARALLAX.strays:
                self._moved()
            elif not stray:
                latest.add(head, azimuth, detection)
            return
        if latest:
            self._suspect = max(self._suspect - 1, 0)
            self._estimate(detection.has_mirror, heard or _ANY_DISTANCE, ahead)
        self._sightings.append(Sighting(head, azimuth))
        self._sightings[-1].add(head, azimuth, detection)
        self._strays = 0

    def add_onsets(self, head: Pose, onsets: Onsets) -> None:
        """Take in the onsets of an update whose detection has been added."""
        if self._sightings and onsets.weight:
            self._sightings[-1].add_onsets(head, onsets)

    def _moved(self) -> None:
        self._sightings.clear()
        self._suspect, self._strays, self.place = PARALLAX.after_moving, 0, None

    def _estimate(self, has_mirror: bool, heard: Distance, ahead: float) -> None:
        means = np.array([x.mean for x in self._sightings])
        if math.hypot(*np.ptp(means[:, :2], axis=0)) < PARALLAX.baseline_m or len(means) < 4:
            return
        middle = means[len(means) // 2]
        points = _fan(middle, has_mirror)
        misfit = misfits(points, self._sightings, has_mirror)
        onset_fit = onset_fits(points, self._sightings)
        unexplained = np.max(onset_fit) < PARALLAX.onset_share * best_onset_fit(self._sightings)
        if unexplained or misfit.min() > PARALLAX.misfit * len(means) + 3:
            self._moved()
            return
        fit = onset_fit - 0.5 * PARALLAX.weight * misfit
        likelihood = np.array(PARALLAX.height_shares[: len(fit)]) @ np.exp(fit - fit.max())

        offsets, facing = points - means[-1, :2], np.radians(means[-1, 2])
        in_front = offsets @ [np.cos(facing), np.sin(facing)] > 0
        side = np.where(in_front, ahead, 1 - ahead) if has_mirror else 1
        surprise = np.log((np.hypot(*(points - middle[:2]).T) + 1e-3) / heard.metres) / heard.spread
        # The distance that is heard is sometimes far out, so it has a heavy tail.
        posterior = likelihood * side * (1 + surprise**2 / 16) ** -2.5
        place = _gaussian(points, posterior / posterior.sum(), middle[:2])
        widest = math.sqrt(np.linalg.eigvalsh(place.covariance)[-1])
        sharp = widest < PARALLAX.widest * math.dist(place.position, middle[:2])
        stddevs = surprise[posterior.argmax()]
        likely = -PARALLAX.max_stddevs_nearer <= stddevs <= PARALLAX.max_stddevs_farther
        self.place = place if sharp and likely and not self._suspect else None


def _fan(sighting: Array, has_mirror: bool) -> Array:
    """The points [n, 2] at all ranges round a sighting's direction, and round its mirror image."""
    x, y, yaw, azimuth, _ = sighting
    if has_mirror:  # Near its axis, a pair knows the angle less well.
        ahead = azimuth + _AROUND_DEG * (1 + math.sin(math.radians(azimuth)) ** 4)
        ahead = ahead[np.abs(ahead) < 90]
        azimuths = np.concatenate([ahead, mirror(ahead)])
    else:
        azimuths = azimuth + _AROUND_DEG
    angles = np.radians(yaw + azimuths)
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return ((x, y) + _RANGES[:, None, None] * rays).reshape(-1, 2)


def _gaussian(points: Array, posterior: Array, origin: Array) -> Place:
    """The posterior's centre and covariance, with the errors that all sightings have in common."""
    # The plain mean lies too far out. These weights give the median of a log-normal range.
    mean = np.average(points, axis=0, weights=posterior / np.hypot(*(points - origin).T) ** 0.5)
    covariance = (posterior * (points - mean).T) @ (points - mean)
    along = mean - origin
    across = np.array([-along[1], along[0]])
    covariance += np.outer(along, along) * PARALLAX.shared_range**2
    covariance += np.outer(across, across) * math.radians(PARALLAX.shared_degrees) ** 2
    return Place(mean, covariance)
