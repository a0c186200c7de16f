"""A head's steering table for the voting back-end: how likely each cue is from each direction.

A cell's ear signals give a three-dimensional cue. A direction stands for a 5° sector, over
which the head's cue moves: little at 200 Hz, but by radians of phase at 6 kHz. So each direction
is a Gaussian with the mean and covariance of its sector, widened by a fixed tolerance. Its log is
linear in the cue's ten monomials, so a vote is one matrix product and a softmax.
"""

import numpy as np

from biear_ros.dsp.cues import interaural, power
from biear_ros.microphones.head import AZIMUTHS, Head
from biear_ros.units import WINDOW, Array, wrap

BINS = WINDOW // 2  # every STFT bin but DC
LATERALS = np.arange(-87.5, 90, 5.0)
DIRECTIONS = np.concatenate([LATERALS, wrap(180 - LATERALS)])  # those ahead, then those behind
LEVEL_UNIT_DB = 12.0
# The sharp vote tells front from back on a known head; the broad one forgives a wrong head.
TOLERANCES = ((0.18, 0.18, 0.2), (0.45, 0.45, 0.6))
TRAITS = 4
MAX_DELAY_UNIT = 7e-4  # seconds: the longest ITD of a human head


def cues(spectra: Array) -> Array:
    """Both cues [2, ..., 3] of spectra [2 ears, ...]: the unit vector, and IPD beside ILD."""
    unit = np.stack(interaural(spectra, floor=2e-12), axis=-1)
    phase = np.angle(spectra[0] * spectra[1].conj())
    left, right = power(spectra) + 1e-12
    level = 10 * np.log10(left / right) / LEVEL_UNIT_DB
    return np.stack([unit, np.stack([np.cos(phase), np.sin(phase), level], axis=-1)])


def vote_table(head: Head) -> Array:
    """Coefficients [2 cues, BINS, 10, DIRECTIONS] of x, y, z, x², y², z², xy, yz, zx and 1."""
    spectra = head.transfer(WINDOW)[..., 1:]
    cue = cues(spectra.swapaxes(1, 2))  # [2, BINS, 360, 3]
    sector = np.maximum(1 - np.abs(wrap(DIRECTIONS[:, None] - AZIMUTHS)) / 4.5, 0)
    sector /= sector.sum(axis=1, keepdims=True)
    mean = sector @ cue
    outer = (cue[..., :, None] * cue[..., None, :]).reshape(2, BINS, 360, 9)
    covariance = (sector @ outer).reshape(*mean.shape, 3) - mean[..., :, None] * mean[..., None, :]
    tolerance = np.stack([np.diag(np.square(row)) for row in TOLERANCES])[:, None, None]
    precision = np.linalg.inv(covariance + tolerance)
    linear = (precision @ mean[..., None])[..., 0]
    constant = np.log(np.linalg.det(precision @ tolerance)) - (linear * mean).sum(axis=-1)
    table = np.concatenate(
        [
            linear,
            -0.5 * precision[..., [0, 1, 2], [0, 1, 2]],
            -precision[..., [0, 1, 2], [1, 2, 0]],
            0.5 * constant[..., None],
        ],
        axis=-1,
    )
    return np.ascontiguousarray(table.swapaxes(-1, -2), dtype=np.float32)


def traits(head: Head) -> Array:
    """The head's traits: whether it is generic or symmetric, its log ITD and its mean ILD."""
    level = 10 * np.log10(np.sum(head.responses**2, axis=-1))
    shadow = np.abs(level[:, 0] - level[:, 1]).mean() / 8
    size = np.log(max(head.max_delay, 5e-5) / MAX_DELAY_UNIT)
    return np.array([head.generic, head.symmetric, size, shadow], np.float32)
