"""Learns a steady difference between the gains of the two channels, and takes it out.

A head's ILD is small in the bass, and follows from the IPD there. A bare pair has none at any
frequency. What is left of the ILD in those bins is the channels' own imbalance.
"""

from dataclasses import replace

import numpy as np

from biear_ros.dsp.cues import ild_db, power
from biear_ros.dsp.erb import BIN_HZ
from biear_ros.dsp.stft import hann, stft
from biear_ros.microphones.head import Head
from biear_ros.types import Block
from biear_ros.units import HOP, WINDOW, Array

MAX_DB = 15.0
STEP_DB = 1.5  # The correction changes by at most this much at a time.
MAX_SHADOW_DB = 9.0  # From the first bin in which the head's own ILD is larger, none is used.
# A cell counts if it rises so steeply in both ears. Noise at one microphone seldom does.
ONSET_RATIO = 4.0
LEAST_CELLS, RECALL_CELLS = 3, 300  # in each bin
# A room's modes favour one ear at one frequency and the other ear at the next. So the bins must
# agree: the correction sets in gradually, as the imbalance that is certain goes through SURE_DB.
LEAST_BINS, STANDARD_ERRORS = 7, 3.0
SURE_DB = (1.0, 2.5)
# It learns from each of the first blocks at once, and from later ones in batches, which cost less.
FIRST_BLOCKS, BATCH_BLOCKS = 20, 10
_WINDOW = hann(WINDOW)
_WITHIN_RANGE = (BIN_HZ >= 150) & (BIN_HZ <= 4000)


class ChannelBalance:
    """`correction_db` is how much louder the left channel is taken to be than it should."""

    def __init__(self, head: Head) -> None:
        spectra = head.transfer(WINDOW)
        ild, ipd = ild_db(power(spectra)), _ipd(spectra)
        offset = ild.mean(axis=0)
        shadow = np.abs(ild - offset).max(axis=0)
        shadowed = np.maximum.accumulate(_WITHIN_RANGE & (shadow > MAX_SHADOW_DB))
        unwrapped = BIN_HZ * head.max_delay < 0.45
        self._bins = np.flatnonzero(_WITHIN_RANGE & ~shadowed & (unwrapped | (shadow < 1)))
        slope = ((ild - offset) * ipd).sum(axis=0) / ((ipd**2).sum(axis=0) + 1e-9)
        self._offset, self._slope = offset[self._bins], slope[self._bins]
        self.forget()

    def forget(self) -> None:
        """Take the channels to be equal again."""
        self._means_db, self._counts = np.zeros((2, len(self._bins)))
        self.correction_db = 0.0
        self._blocks = 0
        self._waiting: list[Array] = []

    def learn(self, audio: Array) -> None:
        """Take in a block's audio [2, samples], as it was before any correction."""
        self._blocks += 1
        self._waiting.append(audio)
        if self._blocks <= FIRST_BLOCKS or len(self._waiting) == BATCH_BLOCKS:
            self._learn_from(np.stack(self._waiting, axis=1))
            self._waiting = []

    def _learn_from(self, blocks: Array) -> None:
        spectra = stft(blocks, _WINDOW, HOP)[..., self._bins]  # [2, blocks, frames, bins]
        powers = power(spectra)
        before = powers[:, :, :-2] + powers.min(axis=2, keepdims=True)
        spectra, powers = spectra[:, :, 2:], powers[:, :, 2:]
        onsets = (powers > ONSET_RATIO * before + 1e-12).all(axis=0)
        surprises_db = ild_db(powers) - self._offset - self._slope * _ipd(spectra) - self._means_db
        self._counts = np.minimum(self._counts + onsets.sum(axis=(0, 1)), RECALL_CELLS)
        self._means_db += (surprises_db * onsets).sum(axis=(0, 1)) / np.maximum(self._counts, 1)
        change_db = self._imbalance_db() - self.correction_db
        self.correction_db += min(max(change_db, -STEP_DB), STEP_DB)

    def corrected(self, block: Block) -> Block:
        """The block with equal gains."""
        if not self.correction_db:
            return block
        gain = 10 ** (self.correction_db / 40)
        audio = block.audio * np.array([[1 / gain], [gain]], np.float32)
        strict = block.for_directions and self.corrected(block.for_directions)
        return replace(block, audio=audio, for_directions=strict)

    def _imbalance_db(self) -> float:
        means_db = np.sort(self._means_db[self._counts >= LEAST_CELLS])
        if len(means_db) < LEAST_BINS:
            return 0.0
        median_db = float(means_db[len(means_db) // 2])
        standard_error_db = np.linalg.norm(means_db - median_db) / len(means_db)
        sure_db = abs(median_db) - STANDARD_ERRORS * standard_error_db
        share = float(np.interp(sure_db, SURE_DB, (0, 1)))
        return share * min(max(median_db, -MAX_DB), MAX_DB)


def _ipd(spectra: Array) -> Array:
    """The IPD in radians, of spectra [2 ears, ...]."""
    return np.angle(spectra[0] * spectra[1].conj())
