"""HRTF interpolation: from responses at some azimuths to a head that covers every degree."""

import numpy as np

from biear_ros.microphones.head import AZIMUTHS, LEAD, TAPS, Head, align, delay_phase, ear_delays
from biear_ros.units import Array, fold, mirror, wrap

MAX_GAP_DEG = 100.0  # Measurements with a wider gap do not describe a head.
MIRROR_GAP_DEG = 61.0  # A wider gap is filled from its front-back mirror image.


def direct_spectra(responses: Array) -> Array:
    """Transfer functions of the first arrival in 16 kHz responses [directions, 2, samples]."""
    padded = np.pad(responses, ((0, 0), (0, 0), (TAPS, TAPS)))
    envelope = np.abs(padded)
    onsets = (envelope >= 0.3 * envelope.max(axis=-1, keepdims=True)).argmax(axis=-1)
    first = onsets.min(axis=-1)
    # In a room, the far ear's loudest arrival may be a reflection.
    centre = first + np.minimum((onsets.max(axis=-1) - first) // 2, LEAD - 8)
    index = (centre - LEAD)[:, None, None] + np.arange(TAPS)
    taper = np.interp(np.arange(TAPS), [0, 4, TAPS - 40, TAPS], [0, 1, 1, 0])
    cut = np.take_along_axis(padded, index, axis=-1) * taper
    return np.fft.rfft(cut) * delay_phase(np.array(-LEAD))


def gaps(azimuths: Array) -> Array:
    """Degrees from each of the sorted azimuths in [0, 360) to the next."""
    return np.diff(azimuths, append=azimuths[0] + 360)


def widest_gap(azimuths: Array) -> float:
    """The widest stretch of degrees that neither an azimuth nor its mirror covers."""
    return float(gaps(np.unique(np.concatenate([azimuths, mirror(azimuths)]) % 360)).max())


def interpolate(azimuths: Array, spectra: Array, name: str) -> Head:
    """Make a head from HRTFs [directions, 2, FREQUENCIES] that were measured at these azimuths.

    ITD and spectrum are interpolated separately. Mixing two responses that arrive at different
    times would give a comb filter, not a direction between them.
    """
    azimuths, keep = np.unique(np.round(azimuths, 2) % 360, return_index=True)
    aligned, delays = align(spectra[keep])

    images = mirror(azimuths) % 360
    before = np.searchsorted(azimuths, images, side="right") - 1
    unmeasured = (gaps(azimuths)[before] > MIRROR_GAP_DEG) & (
        np.abs(wrap(images[:, None] - azimuths)).min(axis=1) > 0.5
    )
    source = np.concatenate([np.arange(len(azimuths)), np.flatnonzero(unmeasured)])
    azimuths, order = np.unique(np.concatenate([azimuths, images[unmeasured]]), return_index=True)
    aligned, delays = aligned[source[order]], delays[source[order]]

    low = np.searchsorted(azimuths, AZIMUTHS, side="right") - 1
    high = (low + 1) % len(azimuths)
    share = ((AZIMUTHS - azimuths[low]) % 360 / gaps(azimuths)[low])[:, None, None]
    phase = np.angle((1 - share) * aligned[low] + share * aligned[high])
    magnitude = np.abs(aligned[low]) ** (1 - share) * np.abs(aligned[high]) ** share
    filled = magnitude * np.exp(1j * phase) * ear_delays(_delay_curve(azimuths, delays))
    return Head.from_spectra(filled, name)


def delay_shapes(azimuths: Array) -> Array:
    """The terms sin θ and θ of Woodworth's ITD formula, as columns. θ is the lateral angle."""
    lateral = np.radians(fold(azimuths))
    return np.stack([np.sin(lateral), lateral], axis=1)


def _delay_curve(azimuths: Array, delays: Array) -> Array:
    """Fit that formula and interpolate only the residual, so that the ITD peaks at each side."""
    shapes = delay_shapes(azimuths)
    weights = np.linalg.lstsq(shapes, delays, rcond=0.01)[0]
    remainder = np.interp(AZIMUTHS, azimuths, delays - shapes @ weights, period=360)
    return delay_shapes(AZIMUTHS) @ weights + remainder


def average(heads: list[Head], name: str) -> Head:
    """The left-right symmetric mean of some heads, in level, delay and remaining phase."""
    spectra = np.stack([head.spectra for head in heads])
    spectra = np.concatenate([spectra, spectra[:, -AZIMUTHS.astype(int), ::-1]])
    aligned, delays = align(spectra)
    phase = np.angle(np.exp(1j * np.angle(aligned)).mean(axis=0))
    magnitude = np.exp(np.log(np.abs(spectra) + 1e-6).mean(axis=0))
    mean = magnitude * np.exp(1j * phase) * ear_delays(delays.mean(axis=0))
    return Head.from_spectra(mean, name, generic=True)
