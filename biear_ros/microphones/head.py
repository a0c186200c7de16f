"""A head: its head-related transfer function (HRTF) for each direction in the horizontal plane."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from biear_ros.microphones.microphones import Ears, Microphones
from biear_ros.units import SAMPLE_RATE, Array, fold, mirror, wrap

TAPS = 128
LEAD = 32  # A wave reaches the centre of the head at this sample.
AZIMUTHS = np.arange(360.0)
FREQUENCIES = np.fft.rfftfreq(TAPS, 1 / SAMPLE_RATE)
SMOOTH = 0.025  # Spheres with offset ears reach 0.02, and heads with pinnae start at 0.03.


@dataclass(frozen=True, eq=False)
class Head(Microphones):
    """Impulse responses (HRIRs) [360 degrees, 2 ears, TAPS] at 16 kHz, centred on sample LEAD.

    It is its own only pair, and so has the interface Ears too.
    """

    responses: Array
    name: str
    generic: bool = False  # It is an average of heads, and so only roughly like the user's.
    spacing: float = 0.0  # in metres, if it is a bare pair
    ears = (0, 1)

    @classmethod
    def from_spectra(cls, spectra: Array, name: str, generic: bool = False) -> "Head":
        """Make a head from HRTFs [360, 2, FREQUENCIES], whose phase refers to its centre."""
        responses = np.fft.irfft(spectra * delay_phase(np.array(LEAD)), TAPS)
        responses /= np.sqrt(np.mean(np.sum(responses**2, axis=-1)))
        return cls(responses.astype(np.float32), name, generic)

    @property
    def spectra(self) -> Array:
        """The HRTFs, as `from_spectra` takes them."""
        return np.fft.rfft(self.responses) * delay_phase(np.array(-LEAD))

    @property
    def head(self) -> "Head":
        """See Ears."""
        return self

    @property
    def bare_span_m(self) -> Array | None:
        """See Ears."""
        return np.array([0, self.spacing, 0]) if self.spacing else None

    def azimuth(self, azimuth_deg: float, elevation_deg: float = math.nan) -> float:
        """See Ears."""
        return azimuth_deg

    @property
    def labels(self) -> list[str]:
        return ["the left channel", "the right channel"]

    @property
    def working(self) -> list[int]:
        return [0, 1]

    @property
    def pairs(self) -> list[Ears]:
        return [self]

    listening_pairs = pairs

    @property
    def max_delays_s(self) -> Array:
        return self.max_delay * (1 - np.eye(2))

    @property
    def front_back_cue(self) -> str:
        if self.symmetric:
            return "none"
        return "smooth" if self.smooth else "generic" if self.generic else "exact"

    def without(self, microphones: frozenset[int]) -> "Head":
        """A head can spare neither ear, so it stays as it is."""
        return self

    def transfer(self, size: int) -> Array:
        """The steering vectors [2 ears, 360 degrees, bins] for an STFT of this size."""
        return fft.rfft(self.responses, size).swapaxes(0, 1)

    def arriving(self, towards: Array) -> Array:
        """The responses [rays, 2, TAPS] to sound from unit vectors [rays, 3].

        A head is known in the horizontal plane only, so a ray keeps its lateral angle and side.
        """
        lateral = np.degrees(np.arcsin(np.clip(towards[:, 1], -1, 1)))
        degrees = np.round(np.where(towards[:, 0] >= 0, lateral, 180 - lateral)).astype(int)
        return self.responses[degrees % 360]

    @cached_property
    def symmetric(self) -> bool:
        """Whether front and back sound alike, as on a bare pair or a sphere."""
        back = self.responses[mirror(AZIMUTHS).astype(int)]
        return bool(np.sum((self.responses - back) ** 2) < 1e-3 * np.sum(self.responses**2))

    @cached_property
    def smooth(self) -> bool:
        """Whether most directions ahead sound almost like one behind, as without pinnae."""
        spectra = self.spectra[..., (FREQUENCIES >= 500) & (FREQUENCIES <= 7000)]
        spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-20
        off_centre = np.abs(wrap(AZIMUTHS))
        ahead, behind = spectra[off_centre <= 60], spectra[off_centre > 90]
        likeness = (np.abs(np.einsum("aef,bef->abf", ahead, behind.conj())) ** 2).mean(axis=-1)
        return bool(np.median(1 - likeness.max(axis=1)) < SMOOTH)

    @cached_property
    def delays(self) -> Array:
        """The interaural time difference (ITD) for each degree: seconds that the left ear leads."""
        return interaural_delays(self.spectra) / SAMPLE_RATE

    @cached_property
    def max_delay(self) -> float:
        """The ITD of a source at the side, in seconds."""
        return float(np.median(np.abs(self.delays[np.abs(fold(AZIMUTHS)) >= 80])))


def delay_phase(samples: Array) -> Array:
    """Transfer functions [..., FREQUENCIES] of pure delays."""
    return np.exp(-2j * np.pi * samples[..., None] * FREQUENCIES / SAMPLE_RATE)


def minimum_phase(magnitude: Array) -> Array:
    """The minimum-phase transfer functions with these magnitudes [..., FREQUENCIES]."""
    floor = 1e-3 * magnitude.max(axis=-1, keepdims=True) + 1e-20
    cepstrum = np.fft.irfft(np.log(np.maximum(magnitude, floor)))
    cepstrum[..., 1 : TAPS // 2] *= 2
    cepstrum[..., TAPS // 2 + 1 :] = 0
    return np.exp(np.fft.rfft(cepstrum))


def interaural_delays(spectra: Array) -> Array:
    """The ITD, as samples by which the left ear leads, of HRTFs [..., 2, FREQUENCIES].

    This cross-correlates the ears' excess phases, so the loudspeaker's response cancels.
    """
    excess = _excess(spectra)
    cross = np.exp(1j * np.angle(excess[..., 1, :] * excess[..., 0, :].conj()))
    # Above a few kilohertz the far ear hears two paths, round the front and round the back.
    cross = cross * np.exp(-((FREQUENCIES / 3000) ** 2))
    fine = 16
    lags = np.fft.irfft(cross.astype(np.complex64), TAPS * fine).argmax(axis=-1) / fine
    return (lags + TAPS / 2) % TAPS - TAPS / 2


def ear_delays(samples: Array) -> Array:
    """Transfer functions [..., 2, FREQUENCIES] by which the left ear leads by `samples`."""
    return delay_phase(np.stack([-samples, samples], axis=-1) / 2)


def align(spectra: Array) -> tuple[Array, Array]:
    """Split HRTFs into time-aligned ones and their ITDs, and drop the phase that both ears share.

    What is left changes slowly with direction, and from head to head, so it can be averaged.
    """
    delays = interaural_delays(spectra)
    aligned = spectra * ear_delays(-delays)
    shared = np.angle(_excess(aligned).sum(axis=-2, keepdims=True))
    return aligned * np.exp(-1j * shared), delays


def _excess(spectra: Array) -> Array:
    return spectra * minimum_phase(np.abs(spectra)).conj()
