"""What becomes of a reference on its way out of a small loudspeaker."""

import numpy as np
import soxr
from scipy.signal import butter, sosfilt

from biear_ros.units import SAMPLE_RATE, Array

_NO_BASS = butter(2, 180, "highpass", fs=SAMPLE_RATE, output="sos")


def played(reference: Array, delay_s: float, drift_ppm: float, drive: float) -> Array:
    """Late, on another clock, and through an amplifier that saturates unevenly.

    At a `drive` of 1 the peaks lose a quarter, and at 3 two thirds.
    """
    peak = np.abs(reference).max() + 1e-9
    scaled = drive * reference / peak
    saturated = np.tanh(scaled + 0.06 * scaled**2) * peak / drive
    stretched = soxr.resample(saturated, SAMPLE_RATE, SAMPLE_RATE * (1 + 1e-6 * drift_ppm))
    late = np.pad(stretched, (round(delay_s * SAMPLE_RATE), len(reference)))[: len(reference)]
    return np.asarray(sosfilt(_NO_BASS, late), np.float32)
