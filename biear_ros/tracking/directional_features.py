"""The describer's input: the last 1.6 s of audio, as heard from one source's direction."""

from collections.abc import Sequence

import numpy as np

from biear_ros.dsp.cues import power, unit_vector
from biear_ros.dsp.masks import direction_mask, sharpness
from biear_ros.dsp.onsets import previous_frame
from biear_ros.dsp.stft import hann, stft
from biear_ros.microphones import steering
from biear_ros.microphones.head import AZIMUTHS, Head
from biear_ros.models.io import COARSE_BANDS, FINE_BANDS
from biear_ros.types import Block
from biear_ros.units import SAMPLE_RATE, Array

SIZE, STEP = 512, 320  # The window is longer than the front-end's, to resolve a voice's harmonics.
_BINS = slice(2, 242)
HERTZ = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)[_BINS]
_WINDOW = hann(SIZE)
_SILENCE = 1e-14
_SINGLE_BINS = 56  # The lowest fine bands are one bin each.


def pooling(centres: Array) -> Array:
    """The weights [bins, bands] of triangular bands with these centres."""
    weights = np.stack([np.interp(HERTZ, centres, row) for row in np.eye(len(centres))], axis=1)
    return (weights / weights.sum(axis=0)).astype(np.float32)


_UPPER_HZ = np.geomspace(HERTZ[_SINGLE_BINS], HERTZ[-1], FINE_BANDS - _SINGLE_BINS)
FINE_HZ = np.append(HERTZ[:_SINGLE_BINS], _UPPER_HZ)
COARSE_HZ = np.geomspace(400, HERTZ[-1] + 300, COARSE_BANDS) - 300
_FINE, _COARSE = pooling(FINE_HZ), pooling(COARSE_HZ)
_PAIRED = _FINE[:, ::2] + _FINE[:, 1::2]
_SHARPNESS = sharpness(HERTZ) / 2  # This is broader than a mask, to forgive a rough head.


def cells(audio: Array) -> Array:
    """Power and unit vector [4, frames, bins] of audio [2, SIZE - STEP + frames · STEP]."""
    return _cells(stft(audio, _WINDOW, STEP, remove_dc=True)[..., _BINS])


def block_cells(blocks: Sequence[Block], ears: tuple[int, int]) -> Array:
    """The same [4, blocks, frames, bins] of the frames that end in each block, at two microphones.

    The blocks that no stage has asked for yet are transformed together.
    """
    key, rows = (block_cells, ears), list(ears)
    if new := [block for block in blocks if key not in block.derived]:
        audio = np.stack([block.with_past(SIZE - STEP) for block in new], axis=1)
        for block, own in zip(new, cells(audio[rows]).swapaxes(0, 1), strict=True):
            block.derived[key] = own
    return np.stack([block.derived[key] for block in blocks], axis=1)


def _cells(spectra: Array) -> Array:
    left, right = power(spectra) + _SILENCE / 2
    cross = spectra[0] * spectra[1].conj()
    return np.stack([left + right, *unit_vector(left, right, cross.real, cross.imag)])


class DirectionalFeatures:
    """`steering` [360, 3, bins] holds the head's interaural unit vector for each degree."""

    def __init__(self, head: Head, spatial: bool) -> None:
        self._spatial = spatial
        responses = _cells(head.transfer(SIZE)[..., _BINS])
        self.steering = np.ascontiguousarray(responses[1:].swapaxes(0, 1))
        weights = responses[0] * np.abs(np.cos(np.radians(AZIMUTHS)))[:, None]
        self.diffuse = (responses[1:] * weights).sum(axis=1) / weights.sum(axis=0)
        self.traits = steering.traits(head)

    def __call__(self, window: Array, azimuth: float, interferers: list[float]) -> list[Array]:
        """The inputs that models.io names, from the `cells` of a window."""
        mixture, unit = window[0], window[1:]
        target, *others = (self.steering[round(x) % 360] for x in (azimuth, *interferers))
        own = mixture * direction_mask(unit, target, others, HERTZ)
        scale = 1 / own.mean()  # Users' gains differ, so no level is absolute.
        own, mixture = own * scale, mixture * scale
        levels = np.log(np.hstack([own @ _FINE, mixture @ _COARSE]) + 1e-6) / 4 + 1
        fit = np.einsum("ctf,cf->tf", unit, target)
        columns = [levels, (own * fit) @ _COARSE / (own @ _COARSE + 1e-9) * 2 - 1]
        if self._spatial:
            # These are the share of each band that comes from this very direction, and the share
            # that the mask has kept.
            aligned = mixture * np.exp(_SHARPNESS * (fit - 1))
            total = mixture @ _PAIRED + 1e-9
            columns += [x @ _PAIRED / total * 2 - 1 for x in (aligned, own)]
            columns.append(window[0].max(axis=1, keepdims=True) > 10 * _SILENCE)
        frames = np.hstack(columns)
        angle = np.radians(azimuth)
        scalars = [abs(np.sin(angle)), np.cos(angle), len(interferers) / 2, *self.traits]
        return [frames, np.append(self._coherences(own, unit, target), scalars).astype(np.float32)]

    def _coherences(self, own: Array, unit: Array, target: Array) -> Array:
        """Direct sound is coherent and reverberation is not, whatever the head is taken to be."""
        onsets = np.maximum(own - 3 * previous_frame(own), 0) + 1e-3 * own
        means = [
            np.einsum("ctf,tf->cf", unit, weights) / weights.sum(axis=0)
            for weights in (own, np.sqrt(own), onsets)
        ]
        coherences = [np.linalg.norm(x, axis=0) for x in (*means, self.diffuse)]
        coherences.append((self.diffuse * target).sum(axis=0))
        return np.log(1.01 - np.stack(coherences)) @ _COARSE / 2 + 0.7
