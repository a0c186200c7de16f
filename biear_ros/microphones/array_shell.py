"""An array on a shell, from transfer functions that were measured at some azimuths.

The delays at each microphone are those of a free field, but for what the shell adds. Fitting that
free field gives the microphones' apparent places, and leaves a rest that is smooth in azimuth.
"""

import numpy as np

from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import AZIMUTHS, delay_phase, interaural_delays
from biear_ros.microphones.interpolation import gaps
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array, rays


def measured_array(azimuths: Array, spectra: Array, name: str) -> MicArray:
    """Make an array from spectra [directions, microphones, FREQUENCIES] at these azimuths."""
    azimuths, keep = np.unique(np.round(azimuths, 2) % 360, return_index=True)
    spectra = spectra[keep]
    leads = _leads(spectra)
    positions = fitted_positions(azimuths, leads)
    free = rays(azimuths) @ positions.T / SPEED_OF_SOUND * SAMPLE_RATE
    aligned = spectra * delay_phase(leads)
    aligned = aligned * np.exp(-1j * np.angle(aligned.sum(axis=1, keepdims=True)))

    low = np.searchsorted(azimuths, AZIMUTHS, side="right") - 1
    high = (low + 1) % len(azimuths)
    share = ((AZIMUTHS - azimuths[low]) % 360 / gaps(azimuths)[low])[:, None]
    extra_leads = (1 - share) * (leads - free)[low] + share * (leads - free)[high]
    share = share[..., None]
    phase = np.angle((1 - share) * aligned[low] + share * aligned[high])
    magnitude = np.abs(aligned[low]) ** (1 - share) * np.abs(aligned[high]) ** share
    magnitude /= np.sqrt(np.mean(magnitude**2))
    shell = (magnitude * np.exp(1j * phase) * delay_phase(-extra_leads)).astype(np.complex64)
    return MicArray(name, tuple(range(len(positions))), positions, shell)


def fitted_positions(azimuths: Array, leads: Array, weights: Array | None = None) -> Array:
    """The places [microphones, 3] that best explain leads [directions, microphones] in samples."""
    weights = np.ones(len(azimuths)) if weights is None else weights
    towards = rays(azimuths)[:, :2] * weights[:, None]
    metres = leads / SAMPLE_RATE * SPEED_OF_SOUND * weights[:, None]
    return np.pad(np.linalg.lstsq(towards, metres, rcond=0.01)[0].T, ((0, 0), (0, 1)))


def _leads(spectra: Array) -> Array:
    """The samples by which each microphone leads the mean of all [directions, microphones]."""
    loudest = np.abs(spectra).sum(axis=-1).argmax(axis=1)
    reference = spectra[np.arange(len(spectra)), loudest][:, None]
    leads = interaural_delays(np.stack(np.broadcast_arrays(spectra, reference), axis=2))
    return leads - leads.mean(axis=1, keepdims=True)
