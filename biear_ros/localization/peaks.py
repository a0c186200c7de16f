"""Peak picking: from the voting model's outputs for one update to a short list of sources."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from biear_ros.microphones.head import Head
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
REACH = 2  # A direction has this many neighbours on each side.
_AROUND = np.abs(np.subtract(*np.indices((len(LATERALS),) * 2))) <= REACH
Peak = tuple[int, int]  # the side (0 is ahead), and the index of the lateral angle


def detect(lateral: Array, fields: Array, energy: Array, head: Head) -> list[Detection]:
    """The sources, strongest first. models.voting.Votes describes the arrays."""
    fields = fields.reshape(2, len(LATERALS), -1).astype(np.float64)
    either_side = expit(lateral.astype(np.float64))
    present = expit(fields[..., io.PRESENT])
    # Every direction near a source points at it, so peaks are told apart by where they point.
    pointed = LATERALS + fields[..., io.OFFSET] * io.OFFSET_UNIT_DEG
    has_pinnae = head.front_back_cue in ("generic", "exact")
    peaks = _pick(either_side, present, pointed.tolist(), has_pinnae)
    if not peaks:
        return []
    sides, indices = np.array(list(peaks)).T
    # The sources share out all the energy. Each takes the directions that are nearest to it.
    owner = np.abs(LATERALS[:, None] - pointed[sides, indices]).argmin(axis=1)
    energies = np.bincount(owner, energy.reshape(2, -1).sum(axis=0), len(peaks))
    weights = (present[sides] ** 2 + 1e-30) * _AROUND[indices]
    weights /= weights.sum(axis=1, keepdims=True)
    means = (weights[:, None] @ fields[sides])[:, 0]
    angles = fold(weights @ LATERALS + means[:, io.OFFSET] * io.OFFSET_UNIT_DEG)
    detections = []
    each = zip(peaks.items(), angles.tolist(), means.tolist(), energies.tolist(), strict=True)
    for ((side, _), (confidence, sureness)), angle, mean, own in each:
        expected_error = math.exp(min(mean[io.SPREAD], 2)) * io.OFFSET_UNIT_DEG
        detections.append(
            Detection(
                azimuth=mirror(angle) if side else angle,
                side=sureness,
                stddev=1.4 * expected_error,  # That is the ratio for a Laplace distribution.
                confidence=confidence,
                sounding=float(expit(mean[io.SOUNDING])),
                speech=float(expit(mean[io.SPEECH])),
                level_db=10 * math.log10(own + 1e-12),
            )
        )
    return detections


def _pick(
    either_side: Array, presence: Array, pointed: list[list[float]], has_pinnae: bool
) -> dict[Peak, tuple[float, float]]:
    """Greedy non-maximum suppression. It gives each peak's confidence, and that of its side."""
    shares = presence / (presence.sum(axis=0) + 1e-9)
    score = (either_side * shares).ravel()
    candidates = np.argsort(-score, kind="stable")[: np.count_nonzero(score >= FAINTEST / 2)]
    present = presence.tolist()
    peaks: dict[Peak, tuple[float, float]] = {}
    for flat in candidates.tolist():
        side, index = peak = divmod(flat, len(LATERALS))
        if len(peaks) == MAX_SOURCES:
            break
        angle, own = pointed[side][index], present[side][index]
        near = [(x, y) for x, y in peaks if abs(pointed[x][y] - angle) < SEPARATION_DEG]
        if not near:
            neighbours = present[side][max(index - REACH, 0) : index + REACH + 1]
            if own >= LOCAL_PEAK * max(neighbours) and either_side[index] >= FAINTEST:
                peaks[peak] = (float(either_side[index]), float(shares[peak]))
        elif has_pinnae and len(near) == 1 and near[0][0] != side:
            # Two talkers may stand at each other's mirror image, if both sides are sure of it.
            other_side, other = first = near[0]
            both = own + present[other_side][other] - 1
            apart = 180 - abs(pointed[other_side][other] + angle)
            if both >= MIRROR_CONFIDENCE and apart >= MIRROR_APART_DEG:
                peaks[first] = (peaks[first][0], MIRROR_SIDE)
                peaks[peak] = (both, MIRROR_SIDE)
    return peaks


def debiased(detection: Detection, bias_deg: float) -> Detection:
    """Move a source near an ear outwards by `bias_deg`. See models.card.VotingConfig."""
    lateral = fold(detection.azimuth)
    share = np.interp(abs(lateral), [50, 72, 80, 90], [0, 1, 1, 0])
    outwards = float(np.sign(lateral) * share * bias_deg)
    behind = abs(detection.azimuth) > 90
    return replace(detection, azimuth=detection.azimuth + (-outwards if behind else outwards))
