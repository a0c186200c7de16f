"""FFT convolution, a high-pass filter and random equalisers."""

import numpy as np
from scipy import fft

from biear_ros.units import SAMPLE_RATE, Array


def convolve(signal: Array, response: Array, skip: int = 0) -> Array:
    """Convolve a signal with responses [..., taps], and keep its length from sample `skip` on."""
    size = fft.next_fast_len(len(signal) + response.shape[-1], real=True)
    result = fft.irfft(fft.rfft(signal, size) * fft.rfft(response, size), size)
    return result[..., skip : skip + len(signal)]


def convolve_valid(signal: Array, response: Array) -> Array:
    """SciPy's mode "valid". To import scipy.signal would slow a node's start by a third."""
    return convolve(signal, response)[len(response) - 1 :]


def high_pass(samples: int, corner_hz: float, order: float) -> Array:
    """The gains of a Butterworth filter, one for each bin of the real FFT of `samples`."""
    ratio = (fft.rfftfreq(samples, 1 / SAMPLE_RATE).astype(np.float32) / corner_hz) ** order
    return ratio / np.sqrt(1 + ratio**2)


def random_gains(rng: np.random.Generator, samples: int, spread_db: float, knots: int = 8) -> Array:
    """A smooth random equaliser, one gain for each bin of the real FFT of `samples`."""
    hertz = fft.rfftfreq(samples, 1 / SAMPLE_RATE)
    decibels = np.interp(hertz, np.geomspace(80, 8000, knots), rng.normal(0, spread_db, knots))
    return np.exp(decibels.astype(np.float32) * np.float32(np.log(10) / 20))
