"""A track's direction over a few updates, in the frame of the room."""

import math
from dataclasses import dataclass

import numpy as np

from biear_ros.position.mounting import Mounting
from biear_ros.position.settings import BEARINGS
from biear_ros.types import ONSET_SINES, Detection, Onsets, Pose
from biear_ros.units import Array, fold, mirror, rays, wrap

_AROUND_DEG = np.linspace(-12, 12, 97)[:, None]
_ELEVATIONS_DEG = np.arange(-30, 72, 3.0)


@dataclass(frozen=True)
class Sighting:
    """A cone: the unit vector towards the source has the component `sine` along `axis`.

    A pair measures just that. For an array, the axis lies across the direction that was heard.
    """

    time_s: float
    place: complex  # of the head, in metres
    axis: Array
    sine: float
    stddev: float  # of the sine
    azimuths: tuple[float, ...]  # in radians: the heard direction, and any mirror image of it


class Sightings:
    """It averages the updates in which a track is heard, until they are taken as one sighting."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, ...]] = []
        self._onsets: list[Onsets] = []
        self._has_mirror = True

    def add(self, time_s: float, head: Pose, detection: Detection, onsets: Onsets | None) -> None:
        """Take in an update."""
        self._has_mirror = detection.has_mirror
        # With a mirror image, only the lateral angle has been measured.
        azimuth = fold(detection.azimuth) if detection.has_mirror else detection.azimuth
        elevation = 0.0 if math.isnan(detection.elevation) else detection.elevation
        weight = detection.sounding * detection.confidence + (onsets.weight if onsets else 0)
        self._rows.append(
            (weight, head.yaw_deg, azimuth, elevation, detection.stddev, time_s, *head[:2])
        )
        self._onsets += [onsets] if onsets else []

    def take(self, mounting: Mounting) -> Sighting | None:
        """The sighting of the updates since the last call, if there were any."""
        rows, onsets = np.array(self._rows), self._onsets
        self._rows, self._onsets = [], []
        if not len(rows):
            return None
        rows[:, 1:3] = rows[0, 1:3] + wrap(rows[:, 1:3] - rows[0, 1:3])
        means = rows[:, 0] @ rows[:, 1:] / rows[:, 0].sum()
        yaw, azimuth, elevation, stddev, time_s, x, y = means.tolist()
        stddev_deg = math.hypot(BEARINGS.detection_deg, BEARINGS.detection_stddevs * stddev)
        if weight := sum(x.weight for x in onsets):
            variance = BEARINGS.onset_deg**2 * (1 + BEARINGS.enough_onset_weight / weight)
            share = stddev_deg**2 / (stddev_deg**2 + variance)
            azimuth += share * (_steered_azimuth(onsets, azimuth, self._has_mirror) - azimuth)
            stddev_deg = math.sqrt(share * variance)
        to_room = mounting.to_room(yaw)
        sides = [azimuth, mirror(azimuth)] if self._has_mirror else [azimuth]
        towards = rays(np.array(sides), elevation) @ to_room.T
        azimuths = np.arctan2(towards[:, 1], towards[:, 0])
        axis, sine = rays(np.degrees(azimuths[0]) + 90), 0.0
        if self._has_mirror:
            axis, sine = to_room[:, 1], math.sin(math.radians(azimuth))
        return Sighting(
            time_s, complex(x, y), axis, sine, math.radians(stddev_deg), tuple(azimuths)
        )


def _steered_azimuth(onsets: list[Onsets], azimuth: float, has_mirror: bool) -> float:
    """The azimuth near this one at which the onsets' steered response is greatest."""
    azimuths = azimuth + _AROUND_DEG
    sines = rays(azimuths, 0.0 if has_mirror else _ELEVATIONS_DEG) @ onsets[0].axes.T
    responses = sum(x.responses for x in onsets)
    index = np.rint((sines + 1) * (len(ONSET_SINES) // 2)).astype(int)
    steered = np.asarray(responses)[np.arange(sines.shape[-1]), index].sum(axis=-1)
    return float(azimuths[steered.max(axis=1).argmax(), 0])
