"""Separating one source from its rivals, by their directions alone.

The head says which cells fit each direction. From those, each source's own spatial covariance is
learned, reverberation included, so the head's description need only be roughly right.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from biear_ros.heads.head import Head
from biear_ros.prompts.question import Question
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array

SIZE, STEP = 1024, 512
ROUNDS = 3
NEIGHBOURS = 41  # bins; a source that has the cells around this one is likely to have it too
ASLEEP, BACKGROUND = 0.2, 0.03  # priors: of a track that is not active, and of no track at all
_WINDOW = np.sqrt(np.hanning(SIZE + 1)[:-1]).astype(np.float32)
_HERTZ = fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
# Directions differ little at low frequencies, so there a small difference must count for more.
_SHARPNESS = 6 * np.clip(800 / (_HERTZ + 1), 1, 4).astype(np.float32)
_BACKGROUND_FIT = 0.05


class Separator:
    """A mixture of complex angular central Gaussians, which for two ears are vectors in a ball."""

    def __init__(self, head: Head) -> None:
        self._steering = _units(fft.rfft(head.responses, SIZE).swapaxes(0, 1))

    def separate(self, question: Question) -> Array:
        """The first track's sound at its nearer ear, from where it is first active to its end."""
        audio = question.audio / (question.audio.std() + 1e-12)
        padded = np.pad(audio, ((0, 0), (STEP, SIZE)))
        frames = np.lib.stride_tricks.sliding_window_view(padded, SIZE, axis=1)[:, ::STEP]
        spectra = fft.rfft(frames * _WINDOW)
        when = np.arange(spectra.shape[1]) * STEP // UPDATE_SAMPLES
        when = np.minimum(when, question.active.shape[1] - 1)
        shares = self._shares(spectra, question.azimuths[:, when], question.active[:, when])
        masked = _normalised(shares**2)[0] * spectra
        pieces = fft.irfft(masked[np.linalg.norm(masked, axis=(1, 2)).argmax()]) * _WINDOW
        signal = (pieces[:-1, STEP:] + pieces[1:, :STEP]).ravel()
        active = np.flatnonzero(question.active[0])
        return signal[active[0] * UPDATE_SAMPLES : (active[-1] + 1) * UPDATE_SAMPLES]

    def _shares(self, spectra: Array, azimuths: Array, active: Array) -> Array:
        """[tracks + 1, frames, bins]; the last is the background's."""
        unit = _units(spectra)
        steering = self._steering[:, np.round(azimuths).astype(int) % 360]
        fits = np.exp(_SHARPNESS * (np.einsum("cktf,ctf->ktf", steering, unit) - 1))
        fits = np.concatenate([fits, np.full_like(fits[:1], _BACKGROUND_FIT)])
        prior = np.vstack([np.where(active, 1, ASLEEP), np.full(active.shape[1], BACKGROUND)])
        prior = prior[..., None].astype(np.float32)
        shares, tether = _normalised(fits * prior), np.sqrt(fits) * prior
        power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
        loudness = (power / (power.mean(axis=0) + 1e-12)) ** 0.25
        misfit = np.ones_like(shares)
        for _ in range(ROUNDS):
            weights = shares * loudness / misfit
            means = np.einsum("ktf,ctf->kcf", weights, unit)
            means *= 0.98 / (weights.sum(axis=1)[:, None] + 1e-9)
            means[-1] *= 0.5  # the background stays broad
            spread = 1 - (means**2).sum(axis=1, keepdims=True)
            misfit = (1 - np.einsum("kcf,ctf->ktf", means, unit)) / spread
            around = uniform_filter1d(shares, NEIGHBOURS) + shares.mean(axis=2, keepdims=True)
            shares = _normalised(np.maximum(around, 0) * tether / (spread * misfit**2))
        return shares


def _units(spectra: Array) -> Array:
    """[3, ...] from the ears' spectra [2, ...]."""
    left, right = spectra.real**2 + spectra.imag**2
    cross = 2 * spectra[0] * spectra[1].conj()
    return np.stack([cross.real, cross.imag, left - right]) / (left + right + 1e-20)


def _normalised(values: Array) -> Array:
    return values / (values.sum(axis=0) + 1e-30)
