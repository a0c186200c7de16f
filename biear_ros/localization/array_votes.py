"""What an array shows of each direction: the input of the fusion network.

Each time-frequency cell votes for the one direction that fits the phases at all microphones best.
A cell mostly belongs to one talker, so the votes tell which of two pairs' angles go together.
"""

from itertools import combinations

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.onsets import PeakHold
from biear_ros.dsp.stft import Stft, hann
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.pairs import BEST_SPACING_M, Pair
from biear_ros.models.io import ARRAY_AZIMUTHS, ARRAY_ELEVATIONS, VOTE_BANDS
from biear_ros.types import Detection
from biear_ros.units import HOP, SAMPLE_RATE, WINDOW, Array, fold, rays, wrap

MAX_PAIRS = 16
CELL_FRAMES = 2  # A cell is one bin in this many frames.
ECHO_KEEP = 0.75  # An onset must exceed what the cells before it have left: this share of each.
FLOOR_RISE = 1.03  # The noise floor may rise by this factor with each cell.
_BINS = slice(6, 141)  # 300 to 7000 Hz
_HERTZ = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[_BINS]
_BAND = np.searchsorted([1500, 3500], _HERTZ)
_IN_BAND = (np.arange(VOTE_BANDS)[:, None] == _BAND).astype(np.float32)
_STFT = Stft(hann(WINDOW), HOP, remove_dc=True)
_SHAPE = (len(ARRAY_AZIMUTHS), len(ARRAY_ELEVATIONS))
_AHEAD = np.abs(wrap(fold(ARRAY_AZIMUTHS)[:, None] - ARRAY_AZIMUTHS)).argmin(axis=1)


class ArrayVotes:
    """Azimuths are counted from the array's `facing_deg`."""

    def __init__(self, array: MicArray, pairs: list[Pair]) -> None:
        self._array = array
        self._first, self._second = np.array(_voting_pairs(array)).T
        towards = rays(ARRAY_AZIMUTHS[:, None] + array.facing_deg, ARRAY_ELEVATIONS)
        self._sines = [(towards @ x.span / x.spacing).astype(np.float32) for x in pairs]
        # Of directions that sound alike, only one takes votes.
        rows = np.greater_equal(ARRAY_ELEVATIONS, 0 if array.flat else -90)
        if array.symmetric and not array.hears_elevation:
            rows = ARRAY_ELEVATIONS == 0
        ahead = np.abs(wrap(ARRAY_AZIMUTHS)) <= (90 if array.symmetric else 180)
        self._places = np.flatnonzero(ahead[:, None] & rows)
        steering = array.spectra(towards.reshape(-1, 3)[self._places], _HERTZ).T
        steering = steering / (np.abs(steering) + 1e-9)
        cross = steering[:, self._first] * steering[:, self._second].conj()
        table = np.concatenate([cross.real, cross.imag], axis=1) / len(self._first)
        self._table = np.ascontiguousarray(table, np.float32)  # [bins, 2 pairs, directions]
        # In the bass all directions fit any cell well, so a good fit must be a closer one.
        likeness = power(cross.mean(axis=-1)).mean(axis=1)
        self._tolerance = (0.01 + 0.2 * (1 - likeness))[:, None].astype(np.float32)
        size = np.ptp(array.positions[array.working], axis=0).max()
        traits = [array.symmetric, array.flat, array.shell is not None, np.log(size / 0.1)]
        self.traits = np.array([*traits, np.log(len(array.working) / 4)], np.float32)
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._past = np.zeros((len(self._array.channels), HOP), np.float32)
        self._echo = PeakHold(ECHO_KEEP)
        self._floor = np.full(len(_HERTZ), np.inf, np.float32)

    def skip(self, audio: Array) -> None:
        """Leave a block unheard. The next frame begins in it."""
        self._past = audio

    def maps(self, audio: Array, detections: list[list[Detection]]) -> Array:
        """[ARRAY_AZIMUTHS, ARRAY_ELEVATIONS, ARRAY_MAPS] of a block, and of each pair's answer."""
        spectra = _STFT.continued(self._past, audio)[..., _BINS]
        self.skip(audio)
        onsets, loud = self._weights(_pooled(power(spectra[self._array.working]).sum(axis=0)))
        cross = spectra[self._first] * spectra[self._second].conj()
        phasors = _pooled(cross) / (_pooled(np.abs(cross)) + 1e-20)
        cells = np.concatenate([phasors.real, phasors.imag]).T  # [bins, cells, 2 pairs]
        # The steered response (SRP-PHAT) of the onsets is linear, so it needs only one more row.
        fits = np.concatenate([cells, onsets[:, None] @ cells], axis=1) @ self._table
        best = fits.argmax(axis=-1)[:, :-1]
        misfit = 1 - np.take_along_axis(fits[:, :-1], best[..., None], axis=-1)[..., 0]
        exact = np.exp(-misfit / self._tolerance)
        index = (best + len(self._places) * _BAND[:, None]).ravel()
        tallies = [
            np.bincount(index, weights.ravel(), VOTE_BANDS * len(self._places))
            for weights in (onsets * np.sqrt(exact), loud * exact, exact)
        ]
        steered = _IN_BAND @ fits[:, -1]
        maps = np.zeros((_SHAPE[0] * _SHAPE[1], 4 * VOTE_BANDS), np.float32)
        maps[self._places] = (
            np.concatenate([*tallies, steered.ravel()]).reshape(-1, len(self._places)).T
        )
        grid = maps.reshape(*_SHAPE, -1)
        if self._array.symmetric:
            grid = grid[_AHEAD]
        return np.concatenate([grid, self._agreement(detections)], axis=-1)

    def _weights(self, powers: Array) -> tuple[Array, Array]:
        """How far each cell [bins, cells] is an onset, and how far it is above the noise."""
        powers = powers + 1e-18
        echoes = self._echo.before(powers)
        onsets = np.log(powers / (echoes + 1e-18)) / np.float32(np.log(8))
        loud = np.empty_like(powers)
        for cell, held in enumerate(ECHO_KEEP * np.maximum(powers, echoes)):
            self._floor = np.minimum(FLOOR_RISE * self._floor, held)
            loud[cell] = powers[cell] / (powers[cell] + 6 * self._floor)
        return onsets.clip(0, 1).T, loud.T

    def _agreement(self, detections: list[list[Detection]]) -> Array:
        """The least and the most that the pairs say for each direction, lately and right now."""
        said = np.zeros((len(self._sines), *_SHAPE, 2), np.float32)
        for own, sines, found in zip(said, self._sines, detections, strict=True):
            for x in found:
                lateral = np.radians(fold(x.azimuth))
                width = 0.06 + np.radians(x.stddev) * np.cos(lateral)
                near = x.confidence * np.exp(-0.5 * ((sines - np.sin(lateral)) / width) ** 2)
                np.maximum(own, near[..., None] * [1, x.sounding], out=own)
        return np.concatenate([said.min(axis=0), said.max(axis=0)], axis=-1)


def _pooled(values: Array) -> Array:
    """Sum [..., frames, bins] over each cell's frames."""
    return values[..., ::CELL_FRAMES, :] + values[..., 1::CELL_FRAMES, :]


def _voting_pairs(array: MicArray) -> list[tuple[int, int]]:
    """All pairs, or of many microphones some that use each of them about equally."""
    spare = list(combinations(array.working, 2))
    uses = np.zeros(len(array.channels))
    chosen: list[tuple[int, int]] = []

    def drawback(ears: tuple[int, int]) -> float:
        spacing = np.linalg.norm(array.positions[ears[0]] - array.positions[ears[1]])
        return float(uses[list(ears)].sum() + abs(np.log(spacing / (BEST_SPACING_M / 2) + 1e-3)))

    while spare and len(chosen) < MAX_PAIRS:
        chosen.append(min(spare, key=drawback))
        spare.remove(chosen[-1])
        uses[list(chosen[-1])] += 1
    return chosen
