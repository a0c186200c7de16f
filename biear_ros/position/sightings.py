"""What was heard of a source from each place of the head, and how well any position fits that."""

import math
from collections.abc import Sequence

import numpy as np

from biear_ros.position.settings import PARALLAX
from biear_ros.types import ONSET_SINES, Detection, Onsets, Pose
from biear_ros.units import Array, wrap


class Sighting:
    """Weighted sums over the updates that were heard from about one pose."""

    def __init__(self, head: Pose, azimuth: float) -> None:
        self._first, self._first_azimuth = head, azimuth
        self._weight, self._sums = 0.0, np.zeros(5)
        self._onset_poses = np.zeros(3)
        self.onsets: Onsets | None = None

    @property
    def mean(self) -> Array:
        """The head's x, y and yaw, the azimuth that was detected, and its standard deviation."""
        return self._sums / self._weight

    @property
    def onset_pose(self) -> Array:
        """The head's x, y and yaw at the onsets."""
        return self._onset_poses / self.onsets.weight if self.onsets else self.mean[:3]

    def is_from(self, head: Pose) -> bool:
        """Whether another update from this pose belongs to it."""
        moved, turned = math.dist(head[:2], self._first[:2]), head.yaw_deg - self._first.yaw_deg
        return moved < PARALLAX.step_m and abs(wrap(turned)) < PARALLAX.step_degrees

    def add(self, head: Pose, azimuth: float, detection: Detection) -> None:
        """Take in a detection, which lags behind the audio, with the pose that it belongs to."""
        azimuth = self._first_azimuth + wrap(azimuth - self._first_azimuth)
        weight = detection.sounding * detection.confidence
        self._weight += weight
        self._sums += weight * np.array([*self._unwrapped(head), azimuth, detection.stddev])

    def add_onsets(self, head: Pose, onsets: Onsets) -> None:
        """Take in the onsets that have just been heard from this pose."""
        self._onset_poses += onsets.weight * self._unwrapped(head)
        if self.onsets:
            responses = self.onsets.responses + onsets.responses
            onsets = Onsets(responses, self.onsets.weight + onsets.weight, onsets.axes)
        self.onsets = onsets

    def _unwrapped(self, head: Pose) -> Array:
        return np.array([*head[:2], self._first.yaw_deg + wrap(head.yaw_deg - self._first.yaw_deg)])


def misfits(points: Array, sightings: Sequence[Sighting], has_mirror: bool) -> Array:
    """The detections' robust χ² [heights, points], for a source at each point and height."""
    means = np.array([sighting.mean for sighting in sightings], np.float32)
    azimuth, stddev = means[:, 3:4] * np.float32(np.pi / 180), means[:, 4:]
    error = np.radians(np.hypot(PARALLAX.error_degrees, PARALLAX.stddevs * stddev))
    ahead, left, scales = _seen(points, [x.mean[:3] for x in sightings])
    if has_mirror:
        # A pair measures the sine of the lateral angle, which is smaller for a raised source.
        error = np.hypot(error * np.cos(azimuth), PARALLAX.error_sine)
        errors = (left * scales - np.sin(azimuth)) / error
    else:
        apart = (np.arctan2(left, ahead) - azimuth + np.pi) % (2 * np.pi) - np.pi
        errors = apart[None] / error
    return 6 * np.log1p(errors**2 / 5).sum(axis=1)


def onset_fits(points: Array, sightings: Sequence[Sighting]) -> Array | float:
    """The onsets' log-likelihood [heights, points]: their steered response along the path."""
    heard = [(x.onset_pose, x.onsets) for x in sightings if x.onsets]
    if not heard:
        return 0.0
    ahead, left, scales = _seen(points, [pose for pose, _ in heard])
    heights = np.array(PARALLAX.heights_m, np.float32)[:, None]
    total = np.zeros((len(heights), len(points)), np.float32)
    for row, (_, onsets) in enumerate(heard):
        evidence = _evidence(onsets)
        for (x, y, z), response in zip(onsets.axes.tolist(), onsets.responses, strict=True):
            sines = (x * ahead[row] + y * left[row] + z * heights) * scales[:, row]
            index = ((sines + 1) * (len(ONSET_SINES) // 2) + 0.5).astype(int)
            total += evidence * response.take(index, mode="clip")
    return total


def best_onset_fit(sightings: Sequence[Sighting]) -> float:
    """The same for a source that is free to be anywhere at each sighting."""
    heard = (x.onsets for x in sightings if x.onsets)
    return sum(_evidence(x) * float(x.responses.max(axis=1).sum()) for x in heard)


def _evidence(onsets: Onsets) -> float:
    """Many onsets from one place share its early reflections, so their evidence levels off."""
    return PARALLAX.onset_weight / (onsets.weight + PARALLAX.enough_onsets)


def _seen(points: Array, poses: list[Array]) -> tuple[Array, Array, Array]:
    """How far ahead and to the left each point is [poses, points], and 1 / distance by height."""
    x, y, yaw = np.array(poses).T[..., None]
    east, north = (points[:, 0] - x).astype(np.float32), (points[:, 1] - y).astype(np.float32)
    cos, sin = (f(np.radians(yaw)).astype(np.float32) for f in (np.cos, np.sin))
    heights = np.array(PARALLAX.heights_m, np.float32)[:, None, None]
    return (
        east * cos + north * sin,
        north * cos - east * sin,
        (east**2 + north**2 + heights**2) ** -0.5,
    )
