"""Learning a head from clips of unknown sound, recorded at known angles in an ordinary room.

In each band, the ears' covariance is the direct sound (rank one) plus the room's reverberation.
Reverberation comes from all around, so its shape is the same in every clip: it is the mean of the
direct sounds. Taking as much of it away as can be leaves the direct sound of each angle.
"""

from dataclasses import dataclass

import numpy as np

from biear_ros.dsp.gcc import cross_correlation
from biear_ros.dsp.stft import stft
from biear_ros.errors import BiearError
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import FREQUENCIES, TAPS, Head, ear_delays, minimum_phase
from biear_ros.microphones.interpolation import (
    MAX_GAP_DEG,
    delay_shapes,
    gaps,
    interpolate,
    widest_gap,
)
from biear_ros.units import SAMPLE_RATE, Array, fold, wrap

MIN_ANGLES = 7
WIDE_DEG = 25.0
FRAME = 256
_FINE = 16
_MAX_DELAY = 48  # Sound travels about a metre in this many samples.


@dataclass(frozen=True)
class Calibration:
    """A head, and for each clip the delay that was measured and whether it was used."""

    head: Head | MicArray
    azimuths: Array
    delays: Array  # seconds by which the left ear leads
    expected: Array  # the same, as the other clips predict it from the label
    used: Array


def covariance(audio: Array) -> Array:
    """The covariance [bins, ears, ears] of a clip [ears, samples], with onsets counting most."""
    spectra = stft(audio, np.hanning(FRAME), FRAME // 4, remove_dc=True)
    power = smooth((np.abs(spectra) ** 2).sum(axis=0).T, 5).T + 1e-20
    # At an onset, the direct sound has arrived and its reflections have not.
    before = np.zeros_like(power)
    level = power[:12].mean(axis=0)
    for frame in range(len(power)):
        level = 0.85 * level + 0.15 * power[max(frame - 3, 0)]
        before[frame] = level
    weights = np.minimum(power / before, 30) ** 2 / power
    # Steady background noise is neither direct sound nor reverberation, so it gets little weight.
    weights *= power / (power + 4 * np.percentile(power, 10, axis=0))
    matrices = np.einsum("tf,atf,btf->fab", weights, spectra, spectra.conj())
    return matrices / (np.trace(matrices, axis1=1, axis2=2).real[:, None, None] + 1e-20)


def calibrate(azimuths: Array, covariances: Array, name: str) -> Calibration:
    """A head from each clip's label in degrees and its `covariance`."""
    check_coverage(azimuths, "The clips")
    delays = measured_delays(covariances)
    expected, used = _judge(azimuths, delays)
    angles, matrices, delay = by_angle(azimuths[used], covariances[used], delays[used])

    hertz = np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)
    turn = np.exp(1j * np.pi * np.outer(delay, hertz)[..., None] * [1, -1])
    turning = turn[..., :, None] * turn[..., None, :].conj()
    spacing = np.minimum(gaps(angles), 45)
    solid_angle = (spacing + np.roll(spacing, 1)) * (np.abs(np.cos(np.radians(angles))) + 0.05)
    diffuse = smooth(np.tensordot(solid_angle / solid_angle.sum(), matrices, 1), 5)
    # With the ITD removed, the head's response is smooth over frequency and the room's is not.
    matrices, diffuse = (
        smooth((x / turning).swapaxes(0, 1), 7).swapaxes(0, 1) for x in (matrices, diffuse)
    )
    direct, share = direct_part(matrices, diffuse)
    direct = direct[:, :: FRAME // TAPS]

    # In a band with little direct sound, only the clip's ITD is used.
    trust = np.clip((1 - share[:, :: FRAME // TAPS]) * 8, 0, 1) * np.minimum(FREQUENCIES / 150, 1)
    magnitude = np.maximum(np.abs(direct), 0.03).swapaxes(1, 2) ** trust[:, None]
    phase = np.angle(
        trust * np.exp(1j * np.angle(direct[..., 0] * direct[..., 1].conj())) + 1 - trust
    )
    spectra = minimum_phase(magnitude / np.linalg.norm(magnitude, axis=1, keepdims=True))
    remainder = np.exp(1j * phase) / np.exp(1j * np.angle(spectra[:, 0] * spectra[:, 1].conj()))
    spectra[:, 1] *= np.where(delay[:, None] >= 0, remainder.conj(), 1)
    spectra[:, 0] *= np.where(delay[:, None] < 0, remainder, 1)
    spectra *= ear_delays(delay * SAMPLE_RATE)
    return Calibration(interpolate(angles, spectra, name), azimuths, delays, expected, used)


def by_angle(azimuths: Array, covariances: Array, delays: Array) -> tuple[Array, Array, Array]:
    """The angles of the clips that agree with their labels, and the means of the clips at each."""
    check_coverage(azimuths, "The clips that agree with their labels")
    angles, angle_of = np.unique(azimuths.round(2) % 360, return_inverse=True)
    merging = angle_of == np.arange(len(angles))[:, None]
    merging = merging / merging.sum(axis=1, keepdims=True)
    return angles, np.tensordot(merging, covariances, 1), merging @ delays


def direct_part(matrices: Array, diffuse: Array) -> tuple[Array, Array]:
    """Each covariance's strongest eigenvector without the diffuse field, and that field's share."""
    diffuse = diffuse + 1e-3 * np.eye(diffuse.shape[-1])
    share = np.linalg.eigvals(np.linalg.solve(diffuse, matrices)).real.min(axis=-1)
    return np.linalg.eigh(matrices - share[..., None, None] * diffuse)[1][..., -1], share


def measured_delays(covariances: Array) -> Array:
    """The interaural time difference (ITD) of each clip: seconds by which the left ear leads."""
    cross, lags = covariances[..., 0, 1], np.arange(-_MAX_DELAY * _FINE, _MAX_DELAY * _FINE + 1)
    emphasis = np.minimum(np.arange(cross.shape[-1]) / 20, 1)
    correlation = cross_correlation(cross * emphasis, _FINE, _MAX_DELAY)
    return lags[correlation.argmax(axis=1)] / _FINE / SAMPLE_RATE


def uncovered(azimuths: Array) -> list[tuple[float, float]]:
    """The wide gaps between these angles, each as (right end, left end)."""
    angles = np.unique(azimuths.round() % 360)
    stretches = zip(angles, gaps(angles), strict=True)
    return [(wrap(x), wrap(x + gap)) for x, gap in stretches if gap > WIDE_DEG]


def enough(azimuths: Array) -> bool:
    """Whether a head can be made from clips at these angles."""
    count = len(np.unique(azimuths.round() % 360))
    return count >= MIN_ANGLES and widest_gap(azimuths) <= MAX_GAP_DEG


def _judge(azimuths: Array, delays: Array) -> tuple[Array, Array]:
    """The ITD that each clip's label predicts, and whether the measured ITD agrees with it."""
    radians = np.radians(azimuths)
    shapes = np.column_stack([delay_shapes(azimuths), np.ones_like(radians)])
    if np.sum(np.cos(radians) < -0.3) >= 3:  # The ears may be off the centre, or askew.
        shapes = np.column_stack([shapes, np.cos(radians), np.sin(2 * radians)])
    # The fit minimises absolute deviations, so that a few wrong labels cannot bend the curve.
    weights = np.ones(len(delays))
    for _ in range(30):
        fit = np.linalg.lstsq(shapes * weights[:, None], delays * weights, rcond=1e-3)[0]
        weights = 1 / np.sqrt(np.abs(delays - shapes @ fit) + 5e-6)
    expected = shapes @ fit
    span = np.ptp(expected) / 2
    if span < 2e-5:
        raise BiearError(
            "The delay between the ears does not follow the labels. Check that the clips come "
            "from two microphones, and that azimuth_deg is in degrees."
        )
    if np.dot(expected, np.sin(radians)) < 0:
        raise BiearError(
            "The right ear leads in the clips with positive azimuths. Positive is to the left: "
            "negate the labels, or give --channels 1,0 if the ears are swapped."
        )
    # From the side, sound reaches the far ear by two paths, and either may be the stronger.
    tolerance = span * np.where(np.abs(fold(azimuths)) > 65, 0.25, 0.14) + 1e-5
    return expected, np.abs(delays - expected) <= tolerance


def check_coverage(azimuths: Array, subject: str) -> None:
    """Refuse angles that are not `enough`."""
    if not enough(azimuths):
        raise BiearError(
            f"{subject} cover too few angles. Record a dozen or more, in degrees, all round "
            "the head or at least from -90 to 90."
        )


def smooth(values: Array, width: int) -> Array:
    """A weighted running mean along the first axis."""
    steps = np.arange(len(values))
    kernel = np.maximum(1 - np.abs(steps[:, None] - steps) / (width // 2 + 1), 0)
    return np.tensordot(kernel / kernel.sum(axis=1, keepdims=True), values, 1)
