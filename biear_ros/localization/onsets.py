"""GCC-PHAT of the steepest onsets, which are heard before any reflection has arrived.

It cannot find a source, but it measures a known one's angle far more exactly than the model does.
Triangulation needs that. It serves bare microphones, whose delays are known exactly.
"""

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann, stft
from biear_ros.microphones.array import MicArray, rays
from biear_ros.microphones.head import Head
from biear_ros.microphones.pairs import listening_pairs
from biear_ros.types import ONSET_SINES, Onsets
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array

SIZE, STEP = 128, 40
GAP = 2  # A cell is compared with what was heard up to so many frames before it.
ECHO_KEEP = 0.93  # That fades by this factor in each frame.
STEEP = 4.0  # An onset has this many times its power.
_HERTZ = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
_BINS = (_HERTZ > 500) & (_HERTZ < 7400)
_WINDOW = hann(SIZE)


class OnsetMeter:
    """`spans` [pairs, 3] lead from each pair's right microphone to its left, in metres."""

    def __init__(self, ears: list[tuple[int, int]], spans: Array) -> None:
        self._left, self._right = np.array(ears).T
        spacings = np.linalg.norm(spans, axis=1, keepdims=True)
        self._axes = spans / spacings
        delays = spacings[..., None] * ONSET_SINES / SPEED_OF_SOUND
        self._steering = np.exp(-2j * np.pi * _HERTZ[_BINS, None] * delays).astype(np.complex64)
        self._samples: Array | None = None
        self._echoes: Array | None = None

    @classmethod
    def of(cls, head: Head | MicArray | None) -> "OnsetMeter | None":
        """A meter in the frame of the tracker, or None if the microphones are not bare."""
        if isinstance(head, MicArray) and head.shell is None:
            pairs = listening_pairs(head)
            frame = rays(np.array([0, 90, 0]) + head.facing_deg, np.array([0, 0, 90]))
            return cls([x.ears for x in pairs], np.array([frame @ x.span for x in pairs]))
        if isinstance(head, Head) and head.spacing:
            return cls([(0, 1)], np.array([[0, head.spacing, 0]]))
        return None

    def measure(self, audio: Array) -> Onsets:
        """The onsets of another block."""
        samples = audio if self._samples is None else np.hstack([self._samples, audio])
        self._samples = audio[:, STEP - SIZE :]
        left, right = (
            stft(samples[x], _WINDOW, STEP)[..., _BINS] for x in (self._left, self._right)
        )
        powers = (power(left) + power(right)).sum(axis=0) + 1e-20
        echoes = np.vstack([powers[:GAP] if self._echoes is None else self._echoes, powers])
        for frame in range(GAP, len(echoes)):
            np.maximum(echoes[frame], ECHO_KEEP * echoes[frame - 1], out=echoes[frame])
        self._echoes = echoes[-GAP:]
        rises = np.log(np.maximum(powers / (STEEP * echoes[:-GAP]), 1))
        weights = np.minimum(rises, 3) ** 2
        cross = left * right.conj()
        phasors = (cross * (weights / (np.abs(cross) + 1e-20))).sum(axis=1)
        responses = (phasors[:, None] @ self._steering)[:, 0].real
        return Onsets(responses, float(weights.sum()), self._axes)
