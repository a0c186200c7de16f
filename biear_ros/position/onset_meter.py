"""GCC-PHAT of the steepest onsets, which are heard before any reflection has arrived.

It cannot find a source, but it measures a known one's angle far more exactly than the model does.
Triangulation needs that. It serves bare microphones, whose delays are known exactly.
"""

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.gcc import phase_transform
from biear_ros.dsp.onsets import PeakHold
from biear_ros.dsp.stft import Stft, hann
from biear_ros.microphones.microphones import Microphones
from biear_ros.types import ONSET_SINES, Block, Onsets
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array, rays

SIZE, STEP = 128, 40
GAP_FRAMES = 2  # A cell is compared with what was heard up to this many frames before it.
ECHO_KEEP = 0.93  # That fades by this factor in each frame.
STEEP = 4.0  # An onset has this many times its power.
_HERTZ = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
_BINS = (_HERTZ > 500) & (_HERTZ < 7400)
_STFT = Stft(hann(SIZE), STEP)


class OnsetMeter:
    """`spans` [pairs, 3] lead from each pair's right microphone to its left, in metres."""

    def __init__(self, ears: list[tuple[int, int]], spans: Array) -> None:
        self._ears = ears
        spacings = np.linalg.norm(spans, axis=1, keepdims=True)
        self._axes = spans / spacings
        delays = spacings[..., None] * ONSET_SINES / SPEED_OF_SOUND
        self._steering = np.exp(-2j * np.pi * _HERTZ[_BINS, None] * delays).astype(np.complex64)
        self._echo = PeakHold(ECHO_KEEP)
        self._held = np.full((GAP_FRAMES, _BINS.sum()), np.inf, np.float32)

    @classmethod
    def of(cls, microphones: Microphones) -> "OnsetMeter | None":
        """A meter in the frame of the tracker, or None if the microphones are not bare."""
        pairs = microphones.listening_pairs
        if pairs[0].bare_span_m is None:
            return None
        frame = rays(np.array([0, 90, 0]) + microphones.facing_deg, np.array([0, 0, 90]))
        return cls([x.ears for x in pairs], np.array([x.bare_span_m for x in pairs]) @ frame.T)

    def measure(self, block: Block) -> Onsets:
        """The onsets of another block."""
        spectra = np.array([block.spectra(_STFT, ears)[..., _BINS] for ears in self._ears])
        left, right = spectra.swapaxes(0, 1)
        powers = power(spectra).sum(axis=(0, 1)) + 1e-20
        held = np.vstack([self._held, np.maximum(powers, self._echo.before(powers))])
        echoes, self._held = held[:-GAP_FRAMES], held[-GAP_FRAMES:]
        rises = np.log(np.maximum(powers / (STEEP * echoes), 1))
        weights = np.minimum(rises, 3) ** 2
        phasors = (phase_transform(left * right.conj()) * weights).sum(axis=1)
        responses = (phasors[:, None] @ self._steering)[:, 0].real
        return Onsets(responses, float(weights.sum()), self._axes)
