"""Faults that a second of audio shows by itself: dead, noisy or copied channels, and clipping."""

import math
from collections import deque

import numpy as np

from biear_ros.dsp.stft import stft
from biear_ros.ingest.wiring import IDENTICAL
from biear_ros.types import Block
from biear_ros.units import UPDATE_SECONDS, Array

PERSISTENCE = 5  # A fault must last for so many updates before it is named.
DEAD_RATIO = 10 ** (-45 / 10)
AUDIBLE_DB = -75.0
AUDIBLE_POWER = 10 ** (AUDIBLE_DB / 10)
SILENT_DB = -119.0
RECALL = 10  # Noise and clipping are judged over so many updates.
STEADY_DB, LIVELY_DB, LOUDER_DB = 3.0, 8.0, 12.0
INCOHERENT = 0.15  # The coherence of unrelated signals reaches 0.07 in that time.
CLIPPED_SHARE = 0.005
SATURATED_SHARE = 0.35  # A false source appears when about half of the samples clip.
CLIPPING = "The audio is clipping, which blurs directions. Lower the microphone's gain."
SATURATED = "The audio is clipping too hard for directions. Lower the microphone's gain."
DAMAGE = (
    "The audio holds NaN or infinite samples, which are heard as silence. "
    "Check that its sample format is the one that it declares."
)
MUTED = "The channels are digital silence. Unmute the microphone, or raise its gain."
SIDES = ("left", "right")
_WINDOW = np.hanning(160)


class Health:
    """Checks each block, and remembers the last second. An array's microphones are not compared."""

    def __init__(self, two_ears: bool = True) -> None:
        self.two_ears = two_ears
        self._fault = ""
        self._lasted = 0
        self._noisy: int | None = None
        self._blocks: deque[Array] = deque(maxlen=RECALL)
        self._powers: deque[list[float]] = deque(maxlen=RECALL)
        self._counts: deque[tuple[float, int]] = deque(maxlen=RECALL)

    @property
    def usable(self) -> bool:
        """Whether the last update can give directions."""
        return not self._fault

    @property
    def problem(self) -> str:
        """Cause and remedy of a lasting fault, or nothing."""
        return self._fault if self._lasted >= PERSISTENCE else ""

    @property
    def levels_db(self) -> Array:
        """The level of each ear in the last second, relative to full scale."""
        return 10 * np.log10(np.mean(self._powers or [[0, 0]], axis=0) + 1e-12)

    @property
    def muted(self) -> bool:
        """Whether the last second lacks even the noise that every microphone has."""
        return len(self._powers) == RECALL and bool(self.levels_db.max() < SILENT_DB)

    @property
    def clipped_share(self) -> float:
        """The share of the last second's samples that are at full scale."""
        return sum(clipped for clipped, _ in self._counts) / (RECALL * UPDATE_SECONDS)

    @property
    def warnings(self) -> list[str]:
        """What has harmed the last second, without making it useless."""
        damaged = any(damaged for _, damaged in self._counts)
        return [DAMAGE] * damaged + [CLIPPING] * bool(self.clipped_share > CLIPPED_SHARE)

    def check(self, block: Block) -> None:
        """Take in another block. Silence does not clear a fault."""
        if block.self_speech:  # The robot's own voice may well clip.
            self._counts.clear()
            return
        self._counts.append((block.clipped_seconds, block.damaged))
        audio = block.audio
        powers = powers_of(audio).tolist()
        self._blocks.append(audio)
        self._powers.append(powers)
        if max(powers) < AUDIBLE_POWER and self.problem:
            return
        unlike = self._noise() or _miswired(audio, *powers) if self.two_ears else ""
        found = unlike or _saturated(audio, powers)
        self._lasted = self._lasted + 1 if found else 0
        self._fault = found

    def _noise(self) -> str:
        """A failed channel is steady where the other is not, or much louder, and shares nothing.

        A fan beside one ear is steady too, but the other ear hears it.
        """
        if len(self._powers) < RECALL:
            return ""
        ears = list(zip(*self._powers, strict=True))
        low, high = ([10 * math.log10(end(ear) + 1e-15) for ear in ears] for end in (min, max))
        suspects = [
            ear
            for ear, other in ((0, 1), (1, 0))
            if high[ear] - low[ear] < STEADY_DB
            and low[ear] > SILENT_DB
            and max(high) > AUDIBLE_DB
            and (
                ear == self._noisy
                or high[other] - low[other] > LIVELY_DB
                or low[ear] - high[other] > LOUDER_DB
            )
        ]
        unrelated = bool(suspects) and _coherence(np.hstack(self._blocks)) < INCOHERENT
        self._noisy = suspects[0] if unrelated else None
        if self._noisy is None:
            return ""
        return (
            f"The {SIDES[self._noisy]} channel carries only noise, and nothing that the other "
            "hears. Check its microphone and cable, or choose two live channels with `channels`."
        )


def fault(audio: Array) -> str:
    """Cause and remedy, if audio [2, samples] cannot come from two working microphones."""
    return _miswired(audio, *powers_of(audio))


def powers_of(audio: Array) -> Array:
    """The variance of each channel."""
    centred = audio - audio.mean(axis=-1, keepdims=True)
    return np.einsum("...t,...t->...", centred, centred) / audio.shape[-1]


def _miswired(audio: Array, left: float, right: float) -> str:
    if max(left, right) < AUDIBLE_POWER:
        return ""
    if min(left, right) < DEAD_RATIO * max(left, right):
        return (
            f"The {'left' if left < right else 'right'} channel is silent. Check its "
            "microphone and mixer level, or choose two live channels with `channels`."
        )
    if abs(left - right) < 0.01 * left and powers_of(audio[0] - audio[1]) < 1e-7 * left:
        return IDENTICAL
    return ""


def _saturated(audio: Array, powers: list[float]) -> str:
    """Samples near full scale count too, since resampling leaves a ripple on the flat tops."""
    flat = max(powers) > 0.2 and np.mean(np.abs(np.abs(audio) - 1) < 0.1) > SATURATED_SHARE
    return SATURATED if flat else ""


def _coherence(audio: Array) -> float:
    """The magnitude-squared coherence of the ears, at the frequency where it is highest."""
    spectra = stft(audio, _WINDOW, len(_WINDOW), remove_dc=True)[..., 1:-1]
    cross = np.abs((spectra[0] * spectra[1].conj()).sum(axis=0)) ** 2
    return float((cross / ((np.abs(spectra) ** 2).sum(axis=1).prod(axis=0) + 1e-30)).max())
