"""Learning an array on a shell from clips at known angles, as head_calibration learns two ears.

Each clip gives the delay at every microphone. With those delays taken out, the direct sound is the
strongest eigenvector of the covariance, once the room's diffuse part is gone from that.
"""

from dataclasses import replace

import numpy as np

from biear_ros.calibration.head_calibration import (
    FRAME,
    Calibration,
    by_angle,
    calibrate,
    check_coverage,
    direct_part,
    measured_delays,
    smooth,
)
from biear_ros.diagnostics.level_rules import DEAD_RATIO, twins_of
from biear_ros.diagnostics.measurements import powers_of
from biear_ros.errors import BiearError
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_shell import fitted_positions, measured_array
from biear_ros.microphones.head import FREQUENCIES, TAPS, delay_phase
from biear_ros.microphones.pairs import listening_pairs, usable_pairs
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array, rays

TOLERANCE = 0.35  # A clip's delays may differ from a free field's by this share of their size.


def calibrate_any(
    azimuths: Array, covariances: Array, name: str, channels: tuple[int, ...]
) -> Calibration:
    """A head from two channels, or an array from more."""
    if len(channels) <= 2:
        return calibrate(azimuths, covariances, name)
    result = calibrate_array(azimuths, covariances, name)
    assert isinstance(result.head, MicArray)
    return replace(result, head=replace(result.head, channels=channels))


def channel_fault(audio: Array, channels: tuple[int, ...]) -> str:
    """Cause and remedy, if audio [channels, samples] cannot come from working microphones."""
    powers = powers_of(audio)
    if powers.min() < DEAD_RATIO * powers.max():
        silent = (channels or (0, 1))[int(powers.argmin())]
        return f"Channel {silent} is silent. Name the raw microphones with --channels."
    if len(audio) == 2 and twins_of(audio, powers.tolist(), 0):
        return "Both channels are identical. Record in stereo, or name two with --channels."
    return ""


def calibrate_array(azimuths: Array, covariances: Array, name: str) -> Calibration:
    """An array from each clip's label and covariance. The delays that it lists are one pair's."""
    check_coverage(azimuths, "The clips")
    leads = _leads(covariances)
    expected, used = _judge(azimuths, leads)
    angles, matrices, lead = by_angle(azimuths[used], covariances[used], leads[used])

    turn = np.exp(2j * np.pi * np.fft.rfftfreq(FRAME)[:, None] * lead[:, None])
    turning = turn[..., :, None] * turn[..., None, :].conj()
    diffuse = smooth(matrices.mean(axis=0), 5)
    matrices, diffuse = (
        smooth((x / turning).swapaxes(0, 1), 9).swapaxes(0, 1) for x in (matrices, diffuse)
    )
    direct, _ = direct_part(matrices, diffuse)
    direct = direct[:, :: FRAME // TAPS].swapaxes(1, 2) * np.sqrt(leads.shape[1])
    direct = direct * np.exp(-1j * np.angle(direct.sum(axis=1, keepdims=True)))
    # In the bass a shell adds little, and the room's modes add much.
    trust = np.minimum(FREQUENCIES / 1000, 1)
    array = measured_array(angles, (trust * direct + 1 - trust) * delay_phase(-lead), name)
    if not usable_pairs(array):
        raise _unrelated()
    left, right = listening_pairs(array)[0].ears
    delays, predicted = ((x[:, left] - x[:, right]) / SAMPLE_RATE for x in (leads, expected))
    return Calibration(array, azimuths, delays, predicted, used)


def _leads(covariances: Array) -> Array:
    """The samples by which each microphone leads the mean of all [clips, microphones]."""
    count = covariances.shape[-1]
    leads = np.zeros((len(covariances), count, count))
    for one, other in zip(*np.triu_indices(count, 1), strict=True):
        pair = covariances[..., [one, other], :][..., [one, other]]
        leads[:, one, other] = measured_delays(pair) * SAMPLE_RATE
    leads = leads - leads.swapaxes(1, 2)
    # The median leaves out a pair whose peak was an echo's.
    first = leads.mean(axis=2)
    return np.median(leads + first[:, None], axis=2)


def _judge(azimuths: Array, leads: Array) -> tuple[Array, Array]:
    """The leads that each clip's label predicts, and whether the measured ones agree."""
    weights = np.ones(len(azimuths))
    for _ in range(30):  # This minimises absolute deviations, so that wrong labels count little.
        positions = fitted_positions(azimuths, leads, weights)
        expected = rays(azimuths) @ positions.T / SPEED_OF_SOUND * SAMPLE_RATE
        errors = np.linalg.norm(leads - expected, axis=1)
        weights = 1 / np.sqrt(errors + 0.05)
    used = errors <= TOLERANCE * np.linalg.norm(expected, axis=1).max()
    if used.mean() < 0.5:
        raise _unrelated()
    return expected, used


def _unrelated() -> BiearError:
    return BiearError(
        "The delays between the microphones do not follow the labels. Name only raw microphones "
        "with --channels, and check that azimuth_deg is in degrees."
    )
