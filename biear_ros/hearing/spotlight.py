"""The last moments of audio, as heard from one source's direction: the describer's input."""

import math

import numpy as np
from scipy import fft

from biear_ros.heads import signature
from biear_ros.heads.head import AZIMUTHS, Head
from biear_ros.units import SAMPLE_RATE, Array, mirror

SIZE, STEP = 512, 320  # a longer window than the front-end's, to resolve a voice's harmonics
FRAMES = 80
_BINS = slice(2, 242)
_HERTZ = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)[_BINS]
_WINDOW = np.hanning(SIZE + 1)[:-1].astype(np.float32)
# Directions differ little at low frequencies, so there a small difference must count for more.
_SHARPNESS = (6 * np.clip(800 / _HERTZ, 1, 4)).astype(np.float32)
_EXACT = 0.003
_LOWEST_TELLING = 20  # bins; 700 Hz


def _pooling(centres: Array) -> Array:
    weights = np.stack([np.interp(_HERTZ, centres, row) for row in np.eye(len(centres))], axis=1)
    return (weights / weights.sum(axis=0)).astype(np.float32)


FINE_HZ = np.append(_HERTZ[:56], np.geomspace(_HERTZ[56], _HERTZ[-1], 40))
COARSE_HZ = np.geomspace(400, _HERTZ[-1] + 300, 24) - 300
_FINE, _COARSE = _pooling(FINE_HZ), _pooling(COARSE_HZ)
FRAME_FEATURES = len(FINE_HZ) + 2 * len(COARSE_HZ)
SUMMARY_FEATURES = 5 * len(COARSE_HZ) + signature.TRAITS + 3


def cells(audio: Array) -> Array:
    """Power and unit vector [4, frames, bins] of audio [2, SIZE - STEP + frames · STEP]."""
    frames = np.lib.stride_tricks.sliding_window_view(audio, SIZE, axis=1)[:, ::STEP]
    return _cells(fft.rfft((frames - frames.mean(axis=-1, keepdims=True)) * _WINDOW)[..., _BINS])


def _cells(spectra: Array) -> Array:
    left, right = spectra.real**2 + spectra.imag**2
    power, cross = left + right + 1e-14, 2 * spectra[0] * spectra[1].conj()
    return np.stack([power, cross.real / power, cross.imag / power, (left - right) / power])


class Spotlight:
    """Shares each cell out among the sources, by how well it fits their directions."""

    def __init__(self, head: Head) -> None:
        steering = _cells(fft.rfft(head.responses, SIZE)[..., _BINS].swapaxes(0, 1))
        self._units = np.ascontiguousarray(steering[1:].swapaxes(0, 1))
        weights = steering[0] * np.abs(np.cos(np.radians(AZIMUTHS)))[:, None]
        self._diffuse = (steering[1:] * weights).sum(axis=1) / weights.sum(axis=0)
        self._traits = signature.traits(head)

    def features(self, window: Array, azimuth: float, rivals: list[float]) -> tuple[Array, Array]:
        """[FRAMES, FRAME_FEATURES] and [SUMMARY_FEATURES], from `cells` of FRAMES frames."""
        power, unit = window[0], window[1:]
        here, *others = (self._units[round(x) % 360] for x in (azimuth, *rivals))
        fit = np.einsum("ctf,cf->tf", unit, here)
        leads = (np.einsum("ctf,cf->tf", unit, (x - here) * _SHARPNESS) for x in others)
        own = power / sum(map(np.exp, leads), 1)
        own, power = own / own.mean(), power / own.mean()  # gains differ, so no level is absolute
        levels = np.log(np.hstack([own @ _FINE, power @ _COARSE]) + 1e-6) / 4 + 1
        frames = np.hstack([levels, (own * fit) @ _COARSE / (own @ _COARSE + 1e-9) * 2 - 1])

        # Direct sound is coherent and reverberation is not, whatever the head is taken to be.
        onsets = np.maximum(own - 3 * np.vstack([own[:1], own[:-1]]), 0) + 1e-3 * own
        means = [
            np.einsum("ctf,tf->cf", unit, weights) / weights.sum(axis=0)
            for weights in (own, np.sqrt(own), onsets)
        ]
        coherences = [np.linalg.norm(x, axis=0) for x in (*means, self._diffuse)]
        coherences.append((self._diffuse * here).sum(axis=0))
        summary = np.log(1.01 - np.stack(coherences)) @ _COARSE / 2 + 0.7
        angle = np.radians(azimuth)
        scalars = [abs(np.sin(angle)), np.cos(angle), len(rivals) / 2, *self._traits]
        return frames, np.append(summary, scalars).astype(np.float32)

    def exactness(self, window: Array, azimuth: float) -> float:
        """By how many standard deviations more cells fit this direction exactly than its mirror.

        The voting model forgives small differences, and near 0° and 180° there are no others.
        With much reverberation or a rough head few cells fit either side, and this is near zero.
        """
        power, unit = window[0, :, _LOWEST_TELLING:], window[1:, :, _LOWEST_TELLING:]
        onsets = power > 3 * np.vstack([power[:1], power[:-1]])
        weights = (power > np.median(power, axis=0)) * (1 + 2 * onsets.astype(np.float32))
        counts = []
        for side in (azimuth, mirror(azimuth)):
            nearby = self._units[(round(side) + np.arange(-2, 3)) % 360, :, _LOWEST_TELLING:]
            misfit = np.minimum((1 - np.einsum("ctf,kcf->ktf", unit, nearby)) / _EXACT, 30)
            counts.append(float((np.exp(-misfit) * weights).sum(axis=(1, 2)).max()))
        return (counts[0] - counts[1]) / math.sqrt(sum(counts) + 1)
