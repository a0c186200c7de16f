"""Peak picking: from the voting model's outputs for one update to a short list of sources."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from biear_ros.microphones.steering import LATERALS
from biear_ros.models import io
from biear_ros.types import Detection
from biear_ros.units import Array, fold, mirror

FAINTEST = 0.15  # A weaker peak cannot even sustain a track.
SEPARATION_DEG = 12.5
MAX_SOURCES = 6
# A second source at the mirror image of a first needs this confidence, and this distance from it.
MIRROR_CONFIDENCE, MIRROR_APART_DEG = 0.3, 15.0
MIRROR_SIDE = 0.95  # Both are then this sure of their sides.
LOCAL_PEAK = 0.9  # A peak has at least this share of the presence of its strongest neighbour.
Peak = tuple[int, int]  # the side (0 is ahead), and the index of the lateral angle


def detect(lateral: Array, fields: Array, energy: Array) -> list[Detection]:
    """The sources, strongest first. models.voting.Votes describes the arguments."""
    fields = fields.reshape(2, len(LATERALS), -1).astype(np.float64)
    either_side = expit(lateral.astype(np.float64))
    present = expit(fields[..., io.PRESENT])
    # Every direction near a source points at it, so peaks are told apart by where they point.
    pointed = LATERALS + fields[..., io.OFFSET] * io.OFFSET_UNIT_DEG
    peaks = _pick(either_side, present, pointed)
    if not peaks:
        return []
    # The sources share out all the energy. Each takes the directions that are nearest to it.
    owner = np.abs(LATERALS[:, None] - [pointed[peak] for peak in peaks]).argmin(axis=1)
    energies = np.bincount(owner, energy.reshape(2, -1).sum(axis=0), len(peaks))
    detections = []
    for ((side, index), (confidence, sureness)), own in zip(peaks.items(), energies, strict=True):
        around = _around(index)
        weights = present[side, around] ** 2 + 1e-30
        weights /= weights.sum()
        mean = weights @ fields[side, around]
        angle = float(fold(weights @ pointed[side, around]))
        expected_error = np.exp(min(mean[io.SPREAD], 2)) * io.OFFSET_UNIT_DEG
        detections.append(
            Detection(
                azimuth=mirror(angle) if side else angle,
                side=sureness,
                stddev=float(1.4 * expected_error),  # That is the ratio for a Laplace distribution.
                confidence=confidence,
                sounding=float(expit(mean[io.SOUNDING])),
                speech=float(expit(mean[io.SPEECH])),
                level_db=float(10 * np.log10(own + 1e-12)),
            )
        )
    return detections


def _pick(either_side: Array, present: Array, pointed: Array) -> dict[Peak, tuple[float, float]]:
    """Greedy non-maximum suppression. It gives each peak's confidence, and that of its side."""
    sides = present / (present.sum(axis=0) + 1e-9)
    score = either_side * sides
    peaks: dict[Peak, tuple[float, float]] = {}
    for flat in np.argsort(-score, axis=None, kind="stable").tolist():
        side, index = peak = divmod(flat, len(LATERALS))
        if score[peak] < FAINTEST / 2 or len(peaks) == MAX_SOURCES:
            break
        near = [other for other in peaks if abs(pointed[other] - pointed[peak]) < SEPARATION_DEG]
        if not near:
            highest = present[peak] >= LOCAL_PEAK * present[side, _around(index)].max()
            if highest and either_side[index] >= FAINTEST:
                peaks[peak] = (float(either_side[index]), float(sides[peak]))
        elif len(near) == 1 and near[0][0] != side:
            # Two talkers may stand at each other's mirror image, if both sides are sure of it.
            first = near[0]
            both = float(present[peak] + present[first] - 1)
            apart = 180 - abs(pointed[first] + pointed[peak])
            if both >= MIRROR_CONFIDENCE and apart >= MIRROR_APART_DEG:
                peaks[first] = (peaks[first][0], MIRROR_SIDE)
                peaks[peak] = (both, MIRROR_SIDE)
    return peaks


def _around(index: int) -> slice:
    return slice(max(index - 2, 0), index + 3)


def debiased(detection: Detection, bias_deg: float) -> Detection:
    """Move a source near an ear outwards by `bias_deg`. See models.card.VotingConfig."""
    lateral = fold(detection.azimuth)
    share = np.interp(abs(lateral), [50, 72, 80, 90], [0, 1, 1, 0])
    outwards = float(np.sign(lateral) * share * bias_deg)
    behind = abs(detection.azimuth) > 90
    return replace(detection, azimuth=detection.azimuth + (-outwards if behind else outwards))
