"""Gives a weak or muffled microphone the others' gain and treble back.

A cover is an acoustic low-pass filter. It delays the sound too, and that moves the angle. So the
loss is fitted with an analogue Butterworth filter, whose inverse mends the phase with the level.
"""

from dataclasses import replace

import numpy as np

from biear_ros.diagnostics.reverberation import Reverberation
from biear_ros.diagnostics.window import FRAME_SAMPLES, HERTZ, MIN_CELLS
from biear_ros.types import Block
from biear_ros.units import Array

TAPS = 33  # While any microphone is equalised, all are delayed by half of this, or 1 ms.
MAX_BOOST = 10 ** (30 / 20)  # of the treble over the bass; more would only raise the noise
SECOND_ORDER_PENALTY = 1.5  # A shadow steepens the loss, and the second order turns the phase far.
_FITTED = (HERTZ > 150) & (HERTZ < 4500)
_S = 1j * HERTZ / np.geomspace(200, 50_000, 60)[:, None]  # for each corner frequency
_INVERSES = np.vstack([1 + _S, 1 + 2**0.5 * _S + _S**2])  # of the first and of the second order
_LOSSES_DB = 20 * np.log10(np.abs(_INVERSES))
_FADE = np.interp(HERTZ, [7000, 8000], [1, 0])


class Equaliser:
    """`filters` holds the taps for each microphone that is equalised."""

    def __init__(self, microphones: int) -> None:
        self.filters: dict[int, Array] = {}
        self._past = np.zeros((microphones, TAPS - 1), np.float32)

    def corrected(self, block: Block) -> Block:
        """The block after the filters."""
        past, self._past = self._past, block.audio[:, 1 - TAPS :]
        if not self.filters:
            return block
        strict = block.for_directions and self._filtered(block.for_directions, past)
        return replace(self._filtered(block, past), for_directions=strict)

    def _filtered(self, block: Block, past: Array) -> Block:
        samples = np.hstack([past, block.audio])
        audio = samples[:, TAPS // 2 : -(TAPS // 2)].copy()
        for microphone, taps in self.filters.items():
            audio[microphone] = np.convolve(samples[microphone], taps, "valid")
        return replace(block, audio=audio)


def inverse_filter(room: Reverberation, microphone: int, others: list[int]) -> Array:
    """The taps that make the reverberation as loud at this microphone as at the others."""
    losses_db = np.median(room.levels_db[others], axis=0) - room.levels_db[microphone]
    weights = _FITTED * room.counts / (room.counts + MIN_CELLS) / (HERTZ + 500) + 1e-12
    gains_db = np.average(losses_db - _LOSSES_DB, axis=1, weights=weights)
    errors = (losses_db - _LOSSES_DB - gains_db[:, None]) ** 2 @ weights
    errors[len(_S) :] *= SECOND_ORDER_PENALTY
    best = errors.argmin()
    inverse = _INVERSES[best] / np.maximum(np.abs(_INVERSES[best]) / MAX_BOOST, 1)
    response = np.fft.irfft(inverse * _FADE * 10 ** (gains_db[best] / 20), FRAME_SAMPLES)
    return (np.roll(response, TAPS // 2)[:TAPS] * np.hanning(TAPS + 2)[1:-1]).astype(np.float32)
