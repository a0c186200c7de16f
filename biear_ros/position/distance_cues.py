"""The distance network's input: statistics of a source's last seconds, and of the room's minutes.

The ratio of direct to reverberant sound (DRR) gives the distance in units of the room's critical
distance. The room's decay hints at its size, and so at that unit.
"""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biear_ros.dsp.masks import sharpness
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
_MISFITS = np.array([0.01, 0.04, 0.15, 0.5], np.float32)[:, None, None, None]
_SHARPNESS = sharpness(HERTZ)
_NEIGHBOURS = (np.arange(len(HERTZ)) - np.array([[1], [3], [9]])) % len(HERTZ)


@dataclass(frozen=True)
class Heard:
    """Some updates at two microphones. The arrays are [..., updates, frames, bins]."""

    unit: Array  # the interaural unit vectors
    weights: Array  # four: the cells' power, their magnitude, their onsets and their decays
    changes: decay.Changes


class Sounding(NamedTuple):
    """An update in which a source sounds, by its index among those that are heard."""

    update: int
    azimuth: float
    interferers: Sequence[float]


class RoomCues:
    """What all sources share."""

    def __init__(self) -> None:
        self.decays = np.zeros(decay.SHAPE)
        self._changes = decay.LevelChanges()
        self._echo = PeakHold(ECHO_KEEP)
        self._floor = np.full(len(HERTZ), np.inf, np.float32)

    def hear(self, cells: Array) -> Heard:
        """Take in some updates' `block_cells`."""
        power = cells[0]
        changes = self._changes.of(power)
        ages = ROOM_MEMORY ** np.arange(len(power) + 1)[::-1]
        self.decays = ages[0] * self.decays + _summed(ages[1:], changes.counts)
        before = self._echo.before(power.reshape(-1, len(HERTZ))).reshape(power.shape)
        floors = power.mean(axis=1)
        for floor in floors:
            self._floor = np.minimum(1.04 * self._floor, floor, out=floor)
        clear = np.maximum(power - 4 * floors[:, None], 0)
        magnitude = np.sqrt(clear)
        weights = [
            clear,
            magnitude,
            magnitude * (power > 3 * before),
            magnitude * (before > 3 * power),
        ]
        return Heard(cells[1:], np.stack(weights), changes)


def _summed(weights: Array, values: Array) -> Array:
    """The weighted sum along the first axis."""
    return (weights @ values.reshape(len(values), -1)).reshape(values.shape[1:])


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

    def add(self, heard: Heard, soundings: Sequence[Sounding]) -> None:
        """Take in the updates in which it sounds, from the oldest on."""
        self.fade(SOURCE_MEMORY ** len(soundings))
        shares = SOURCE_MEMORY ** np.arange(len(soundings), dtype=np.float32)[::-1]
        rows = [x.update for x in soundings]
        unit, targets = heard.unit[:, rows], self._steering([x.azimuth for x in soundings])
        weights = heard.weights[:, rows] * (shares[:, None, None] * self._mask(unit, soundings))
        # With its own phase taken out, a source that moves is as coherent as one that stands.
        cos, sin = (targets[:2] / (np.hypot(*targets[:2]) + 1e-20))[:, :, None]
        turned = [unit[0] * cos + unit[1] * sin, unit[1] * cos - unit[0] * sin, unit[2]]
        self._vectors += np.einsum("wutf,cutf->wcf", weights, np.stack(turned))
        totals = weights.sum(axis=(1, 2))
        self._weights += totals
        misfit = 1 - np.einsum("cutf,cuf->utf", unit, targets)
        self._fitting += np.einsum("mutf,utf->mf", (misfit < _MISFITS).astype("f4"), weights[1])
        self._decays += _summed(shares, heard.changes.counts[rows])
        self._snrs_db += shares @ np.minimum(heard.changes.snrs_db[rows], 60)
        self._interferers += float(shares @ [bool(x.interferers) for x in soundings])
        self._power += float(totals[0] @ _SPEECH_BINS)
        self.updates += float(shares.sum())
        self._azimuth = soundings[-1].azimuth

    def _steering(self, azimuths: Sequence[float]) -> Array:
        """The head's unit vectors [3, azimuths, bins]."""
        return self._head.steering[[round(x) % 360 for x in azimuths]].swapaxes(0, 1)

    def _mask(self, unit: Array, soundings: Sequence[Sounding]) -> Array:
        """Its share of each cell, as dsp.masks.direction_mask gives it for each update."""
        total = np.ones(unit.shape[1:], np.float32)
        for number in range(max(len(x.interferers) for x in soundings)):
            rows = [row for row, x in enumerate(soundings) if number < len(x.interferers)]
            targets = self._steering([soundings[row].azimuth for row in rows])
            others = self._steering([soundings[row].interferers[number] for row in rows])
            leads = np.einsum("cutf,cuf->utf", unit[:, rows], (others - targets) * _SHARPNESS)
            total[rows] += np.exp(leads)
        return 1 / total

    def features(self, room_decays: Array) -> Array:
        """The network's input [DISTANCE_FEATURES]."""
        target, diffuse = self._head.steering[round(self._azimuth) % 360], self._head.diffuse
        weights = self._weights + 1e-4 * self._weights.mean(axis=1, keepdims=True) + 1e-20
        means = self._vectors / weights[:, None]
        fits = means[:, 0] * np.hypot(target[0], target[1]) + means[:, 2] * target[2]
        of_head = [np.linalg.norm(diffuse, axis=0), (diffuse * target).sum(axis=0)]
        coherences = np.log(1.01 - np.vstack([np.linalg.norm(means, axis=1), fits, *of_head]))
        # An early reflection puts a ripple on the interaural cues, from one bin to the next.
        ripples = means[1:3, :, None] - means[1:3, :, _NEIGHBOURS]
        steps = np.square(ripples).sum(axis=1).swapaxes(0, 1)
        spectrum = np.log(weights[0] @ _BANDS)
        sine = abs(math.sin(math.radians(self._azimuth)))
        parts = [
            coherences @ _BANDS / 1.2 + 1,
            np.log(steps @ _WIDE_BANDS + 1e-3) / 1.5 + 1.5,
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
