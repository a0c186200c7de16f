"""Head-related transfer functions (HRTFs) that follow from geometry: a bare pair, and a sphere."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.microphones.head import AZIMUTHS, FREQUENCIES, Head, ear_delays
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array

SPACING_LIMITS_M = (0.02, 1.0)
# A fractional delay rings for ever unless it fades out below the Nyquist frequency.
FADE = np.interp(FREQUENCIES, [7200, 8000], [1, 0.05])


@lru_cache(maxsize=8)  # What is worked out for a head is kept by its identity.
def pair(spacing: float) -> Head:
    """Two bare omnidirectional microphones, `spacing` metres apart."""
    low, high = SPACING_LIMITS_M
    if not low <= spacing <= high:
        raise BiearError(
            f"A microphone spacing of {spacing:g} m is outside {low:g} to {high:g} m. "
            "Give it in metres, such as pair:0.15 for 15 cm."
        )
    delays = spacing * np.sin(np.radians(AZIMUTHS)) / SPEED_OF_SOUND * SAMPLE_RATE
    spectra = ear_delays(delays) * FADE
    return replace(Head.from_spectra(spectra, f"pair:{spacing:g}"), spacing=spacing)


def sphere(diameter: float, ear_azimuth: float = 90.0) -> Head:
    """Microphones at ±`ear_azimuth` on a rigid sphere."""
    spectra = on_a_sphere(diameter, np.array([ear_azimuth, -ear_azimuth]))
    return Head.from_spectra(spectra * FADE, f"sphere:{diameter:g}")


def on_a_sphere(diameter: float, places_deg: Array) -> Array:
    """Rayleigh's series for a plane wave: [360, microphones, FREQUENCIES] round its equator."""
    from scipy import special

    ka = np.maximum(np.pi * FREQUENCIES * diameter / SPEED_OF_SOUND, 1e-2)
    order = np.arange(int(ka.max()) + 12)[:, None]
    slope = special.spherical_jn(order, ka, True) - 1j * special.spherical_yn(order, ka, True)
    modes = (2 * order + 1) * 1j ** (order - 1) / (ka**2 * slope)
    incidence = np.cos(np.radians(AZIMUTHS[:, None] - places_deg))
    legendre = special.eval_legendre(order[:, 0], incidence[..., None])
    return legendre @ modes
