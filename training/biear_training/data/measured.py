"""The measured responses of real arrays, as microphones that training can hear through.

A file is a NumPy .npz with `responses` [source, microphone, tap] at 16 kHz, and with `microphones`
and `sources`, which are positions [n, 3] in metres.
"""

from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.optimize import least_squares

from biear_ros.errors import BiearError
from biear_ros.microphones.head import Head
from biear_ros.microphones.interpolation import direct_spectra, interpolate
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array

MAX_SPACING_M = 0.28
UPSAMPLING = 16


@dataclass(frozen=True)
class ArrayResponses:
    """Some microphones of a file, with all positions counted from their centre."""

    responses: Array
    microphones: Array
    sources: Array

    @classmethod
    def read(cls, path: Path) -> "ArrayResponses":
        """All microphones of a file."""
        try:
            with np.load(path, allow_pickle=False) as file:
                whole = cls(file["responses"], file["microphones"], file["sources"])
            return whole.of(list(range(len(whole.microphones))))
        except (OSError, ValueError, KeyError, IndexError, TypeError, BadZipFile) as error:
            raise BiearError(
                f"{path} is no .npz file of `responses`, `microphones` and `sources`: {error}."
            ) from error

    def located(self) -> "ArrayResponses":
        """The same, with each source where the arrival times put it, at its stated height.

        A loudspeaker's stated position is often several centimetres from where its sound starts.
        """
        start = self.responses[..., :512]
        fine = np.fft.irfft(np.fft.rfft(start), start.shape[-1] * UPSAMPLING)
        paths_m = np.abs(fine).argmax(axis=-1) / UPSAMPLING / SAMPLE_RATE * SPEED_OF_SOUND

        def misfit(place: Array, height: float, measured_m: Array) -> Array:
            errors = np.linalg.norm(self.microphones - [*place, height], axis=1) - measured_m
            return errors - errors.mean()

        sources = self.sources.copy()
        for source, measured_m in zip(sources, paths_m, strict=True):
            source[:2] = least_squares(misfit, source[:2], args=(source[2], measured_m)).x
        return replace(self, sources=sources)

    def of(self, chosen: list[int]) -> "ArrayResponses":
        """Just these microphones."""
        microphones = self.microphones[chosen]
        centre = microphones.mean(axis=0)
        return ArrayResponses(
            self.responses[:, chosen], microphones - centre, self.sources - centre
        )

    def level_pairs(self, min_spacing_m: float) -> list[list[int]]:
        """Each two microphones at one height whose spacing suits a robot, in both orders."""
        pairs = []
        for left, right in permutations(range(len(self.microphones)), 2):
            span = self.microphones[left] - self.microphones[right]
            if min_spacing_m <= np.linalg.norm(span) <= MAX_SPACING_M and abs(span[2]) < 1e-3:
                pairs.append([left, right])
        return pairs

    def as_a_pair(self, ears: list[int]) -> "ArrayResponses":
        """Two microphones, in the frame in which the first is the left ear."""
        chosen = self.of(ears)
        left = chosen.microphones[0] / np.linalg.norm(chosen.microphones[0])
        axes = np.array([np.cross(left, [0, 0, 1]), left, [0, 0, 1]])
        return ArrayResponses(
            chosen.responses, chosen.microphones @ axes.T, chosen.sources @ axes.T
        )

    @property
    def spacing(self) -> float:
        """Of the first two microphones, in metres."""
        return float(np.linalg.norm(self.microphones[0] - self.microphones[1]))

    @property
    def azimuths(self) -> Array:
        """Of the sources."""
        return np.degrees(np.arctan2(self.sources[:, 1], self.sources[:, 0]))

    @property
    def elevations(self) -> Array:
        """Of the sources."""
        return np.degrees(np.arcsin(self.sources[:, 2] / np.linalg.norm(self.sources, axis=1)))

    def head(self) -> Head:
        """The HRTF of a pair that was measured all round."""
        return interpolate(self.azimuths, direct_spectra(self.responses), "body")
