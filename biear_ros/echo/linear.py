"""The linear canceller: a partitioned-block frequency-domain Kalman filter for each microphone.

It follows Kuech, Mabande and Enzner (ICASSP 2014). Its step size falls by itself in double talk.
It only subtracts, so the phases of all other sound stay as they are.

No library serves here. Speex cannot follow a drifting clock, and WebRTC's AEC3 damages the words
and directions of a person who talks over it.
"""

import numpy as np
from scipy import fft

from biear_ros.dsp.cues import power
from biear_ros.units import Array

HOP = 320
PARTITIONS = 16  # The filter lasts 320 ms.
BINS = HOP + 1
PATH_CHANGE = 3e-5  # The share of the filter's power by which it may change in each hop.
ADAPTING = 0.02  # It may also change by this share of what it leaves unexplained,
MEAN_STEP = 0.1  # as a running mean with this step has that.
ERROR_MEMORY = 0.8
LEARNING = 0.7  # Neighbouring hops are alike, so each teaches less than theory has it.
_LEAKAGE = (1 / (1 + np.arange(-40, 41) ** 2) / np.pi).astype(np.float32)
_PROFILE = (0.1 * 0.65 ** np.arange(PARTITIONS, dtype=np.float32))[:, None]
_PROFILE[0] = 1  # The direct sound is in the first partition, and then the room dies away.


class Delayed:
    """The spectra [..., PARTITIONS, BINS] of the last hops of some signals, the newest first."""

    def __init__(self, *shape: int) -> None:
        self.spectra = np.zeros((*shape, PARTITIONS, BINS), np.complex64)
        self._last = np.zeros((*shape, HOP), np.float32)

    def add(self, samples: Array) -> None:
        """Take in another hop."""
        self.spectra[..., 1:, :] = self.spectra[..., :-1, :]
        self.spectra[..., 0, :] = fft.rfft(np.concatenate([self._last, samples], axis=-1))
        self._last = samples


def filtered(spectra: Array, weights: Array) -> Array:
    """The newest hop of a convolution, by overlap-save."""
    return fft.irfft((spectra * weights).sum(axis=-2))[..., HOP:]


def padded_spectra(samples: Array) -> Array:
    """The spectra of one hop, as the filter's gradient needs them."""
    return fft.rfft(np.concatenate([np.zeros_like(samples), samples], axis=-1))


class LinearCanceller:
    """The microphones share one uncertainty. `gain` is the echo's power over the reference's."""

    def __init__(self, microphones: int, gain: float) -> None:
        self.weights = np.zeros((microphones, PARTITIONS, BINS), np.complex64)
        self._uncertainty = np.tile(gain * _PROFILE, BINS).astype(np.float32)
        self._played = Delayed()
        self.error_power = np.zeros(BINS, np.float32)  # of all that is not the linear echo
        self.misfit_power = np.zeros(BINS, np.float32)  # of the echo that it expects to have left
        self._turn = 0
        self._means = np.zeros((2, BINS), np.float32)  # of the error's power and the reference's
        self.gain = gain

    @property
    def response(self) -> Array:
        """The first microphone's filter, as an impulse response."""
        return fft.irfft(self.weights[0])[:, :HOP].ravel()

    def estimate(self, played: Array) -> Array:
        """The echo [microphones, HOP] in the next hop."""
        self._played.add(played)
        return filtered(self._played.spectra, self.weights)

    def adapt(self, errors: Array) -> None:
        """Learn from the `padded_spectra` of what that estimate has left."""
        spectra, uncertainty = self._played.spectra, self._uncertainty
        latest = power(errors).mean(axis=0)
        self.error_power += (1 - ERROR_MEMORY) * (latest - self.error_power)
        shares = uncertainty * power(spectra)
        self.misfit_power = shares.sum(axis=0) / 2
        # A tone leaks into the bins around it, which must not take that for their own echo.
        total = self.misfit_power + np.maximum(self.error_power, latest)
        scale = 0.5 / (np.maximum(total, np.convolve(total, _LEAKAGE, "same")) + 1e-12)
        self.weights += (uncertainty * scale * spectra.conj()) * errors[:, None]
        uncertainty *= 1 - 0.5 * LEARNING * scale * shares
        uncertainty += self._process_noise(power(spectra[:2]).sum(axis=0))
        # A partition must stay one hop long. The first matters most, and the others take turns.
        self._turn = (self._turn + 1) % 5
        for chosen in (slice(0, 1), slice(1 + self._turn, None, 5)):
            self.weights[:, chosen] = fft.rfft(
                fft.irfft(self.weights[:, chosen])[..., :HOP], 2 * HOP
            )

    def _process_noise(self, played: Array) -> Array:
        """An error that stays large shows a path that changes, so the filter then learns faster."""
        weights = played / (played + self._means[1] + 1e-12)
        self._means += MEAN_STEP * weights * (np.stack([self.error_power, played]) - self._means)
        known = power(self.weights[0])
        most = known.sum(axis=0) + self.gain
        unexplained = np.minimum(4 * self._means[0] / (self._means[1] + 1e-12), most)
        shares = known / most + _PROFILE * (self.gain / most)
        return PATH_CHANGE * known + ADAPTING * unexplained * shares
