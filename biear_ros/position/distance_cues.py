"""The distance network's input: statistics of a source's last seconds, and of the room's minutes.

The ratio of direct to reverberant sound (DRR) gives the distance in units of the room's critical
distance. The room's decay hints at its size, and so at that unit.
"""

import math
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from biear_ros.dsp.masks import direction_mask
from biear_ros.dsp.onsets import PeakHold
from biear_ros.models.io import DISTANCE_BANDS
from biear_ros.position import decay
from biear_ros.tracking.directional_features import HERTZ, DirectionalFeatures, pooling
from biear_ros.units import Array

SOURCE_MEMORY = 0.94  # in each update in which it is heard: under two seconds, as people walk
ROOM_MEMORY = 0.9992  # about two minutes
ECHO_KEEP = 0.8  # A cell is compared with the loudest before it, which fade so in each frame.
_BANDS = pooling(np.geomspace(500, HERTZ[-1] + 300, DISTANCE_BANDS) - 300)
_WIDE_BANDS = pooling(np.array([400.0, 1500, 3200, 6000]))
_SPEECH_BINS = (HERTZ > 200) & (HERTZ < 4000)
_MISFITS = np.array([0.01, 0.04, 0.15, 0.5], np.float32)[:, None, None]


@dataclass(frozen=True)
class Heard:
    """One update at two microphones, all [..., frames, bins]."""

    power: Array
    unit: Array  # the interaural unit vectors
    weights: Array  # four: the cells' power, their magnitude, their onsets and their decays


class RoomCues:
    """What all sources share."""

    def __init__(self) -> None:
        self.decays = np.zeros(decay.SHAPE)
        self.changes = decay.LevelChanges()
        self.latest = np.zeros(decay.SHAPE)
        self._echo = PeakHold(ECHO_KEEP)
        self._floor = np.full(len(HERTZ), np.inf, np.float32)

    def hear(self, cells: Array) -> Heard:
        """Take in an update's `cells`."""
        power = cells[0]
        self.latest = self.changes.counts(power)
        self.decays = ROOM_MEMORY * self.decays + self.latest
        before = self._echo.before(power)
        self._floor = np.minimum(1.04 * self._floor, power.mean(axis=0))
        clear = np.maximum(power - 4 * self._floor, 0)
        magnitude = np.sqrt(clear)
        weights = [
            clear,
            magnitude,
            magnitude * (power > 3 * before),
            magnitude * (before > 3 * power),
        ]
        return Heard(power, cells[1:], np.stack(weights))


class SourceCues:
    """One source's running sums."""

    def __init__(self, head: DirectionalFeatures) -> None:
        self._head = head
        self._vectors = np.zeros((4, 3, len(HERTZ)))
        self._weights = np.zeros((4, len(HERTZ)))
        self._fitting = np.zeros((len(_MISFITS), len(HERTZ)))
        self._decays = np.zeros(decay.SHAPE)
        self._snrs_db = np.zeros(decay.BANDS)
        self._interferers = self._power = self.updates = 0.0
        self._azimuth = 0.0

    @property
    def level_db(self) -> float:
        """Its mean level while it sounds, on a scale of its own."""
        return 10 * math.log10(self._power / max(self.updates, 1e-9) + 1e-20)

    def copy(self) -> "SourceCues":
        """The sums as they are now."""
        return deepcopy(self, {id(self._head): self._head})

    def fade(self, share: float) -> None:
        """Let all that is known so far count this much."""
        for sums in (self._vectors, self._weights, self._fitting, self._decays, self._snrs_db):
            sums *= share
        self._interferers *= share
        self._power *= share
        self.updates *= share

    def add(self, room: RoomCues, heard: Heard, azimuth: float, interferers: list[float]) -> None:
        """Take in an update in which it sounds."""
        self.fade(SOURCE_MEMORY)
        target, *others = (self._head.steering[round(x) % 360] for x in (azimuth, *interferers))
        weights = heard.weights
        if others:
            weights = weights * direction_mask(heard.unit, target, others, HERTZ)
        sums = np.einsum("wtf,ctf->wcf", weights, heard.unit)
        # With its own phase taken out, a source that moves is as coherent as one that stands.
        turned = (sums[:, 0] + 1j * sums[:, 1]) * np.exp(-1j * np.arctan2(target[1], target[0]))
        self._vectors += np.stack([turned.real, turned.imag, sums[:, 2]], axis=1)
        self._weights += weights.sum(axis=1)
        misfit = 1 - np.einsum("ctf,cf->tf", heard.unit, target)
        self._fitting += ((misfit < _MISFITS) * weights[1]).sum(axis=1)
        self._decays += room.latest
        self._snrs_db += np.minimum(room.changes.latest_db - room.changes.floor_db, 60)
        self._interferers += bool(others)
        self._power += float(weights[0][:, _SPEECH_BINS].sum())
        self.updates += 1
        self._azimuth = azimuth

    def features(self, room_decays: Array) -> Array:
        """The network's input [DISTANCE_FEATURES]."""
        target, diffuse = self._head.steering[round(self._azimuth) % 360], self._head.diffuse
        weights = self._weights + 1e-4 * self._weights.mean(axis=1, keepdims=True) + 1e-20
        means = self._vectors / weights[:, None]
        fits = means[:, 0] * np.hypot(target[0], target[1]) + means[:, 2] * target[2]
        of_head = [np.linalg.norm(diffuse, axis=0), (diffuse * target).sum(axis=0)]
        coherences = np.log(1.01 - np.vstack([np.linalg.norm(means, axis=1), fits, *of_head]))
        # An early reflection puts a ripple on the interaural cues, from one bin to the next.
        steps = [np.square(means[1:3] - np.roll(means[1:3], x, -1)).sum(axis=1) for x in (1, 3, 9)]
        spectrum = np.log(weights[0] @ _BANDS)
        sine = abs(math.sin(math.radians(self._azimuth)))
        parts = [
            coherences @ _BANDS / 1.2 + 1,
            np.log(np.vstack(steps) @ _WIDE_BANDS + 1e-3) / 1.5 + 1.5,
            (self._fitting / weights[1]) @ _BANDS * 3 - 1.5,
            np.log((weights[2:] / weights[1]) @ _WIDE_BANDS + 1e-2) + 1.5,
            (spectrum - spectrum.mean()) / 4,
            self._snrs_db / self.updates / 12 - 2,
            decay.decay_features(self._decays),
            decay.decay_features(room_decays),
            [sine, self._interferers / self.updates, math.log(self.updates) - 2.5],
            self._head.traits,
        ]
        return np.concatenate([np.ravel(x) for x in parts]).astype(np.float32)
