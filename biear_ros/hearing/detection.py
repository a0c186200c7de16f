"""From the voting model's outputs for one update to a short list of sources."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biear_ros.heads.signature import LATERALS
from biear_ros.models import outputs
from biear_ros.units import Array, fold, mirror

FAINTEST = 0.15  # a weaker peak cannot even sustain a track
SEPARATION_DEG = 12.5
MAX_SOURCES = 6
PARTNER = 0.3  # the least confidence in a second source at the mirror image of a first


@dataclass(frozen=True)
class Detection:
    """A source in one update, in the frame of the head."""

    azimuth: float  # degrees, on the likelier side
    side: float  # probability that it is this side and not the mirror
    stddev: float
    confidence: float  # that a source has sounded here within a second
    sounding: float  # probability that it sounds right now
    speech: float
    distance: Array  # probability of each class
    level_db: float

    @property
    def sounds(self) -> bool:
        """Whether it is heard now, and not just remembered."""
        return self.sounding >= 0.4

    @property
    def clear(self) -> bool:
        """Whether it is too strong to be an echo, even while the head turns."""
        return self.sounding >= 0.8 and self.confidence >= 0.7

    def starts(self, threshold: float) -> bool:
        """Whether it is enough to start a track, or to wake one."""
        return self.confidence >= threshold and self.sounding >= 0.5


def widened(detection: Detection) -> Detection:
    """Undo a bias: unsure of a head's size, the model puts sources near an ear about 3° inwards."""
    lateral = fold(detection.azimuth)
    outwards = float(np.sign(lateral) * np.interp(abs(lateral), [50, 72, 80, 90], [0, 3, 3, 0]))
    behind = abs(detection.azimuth) > 90
    return replace(detection, azimuth=detection.azimuth + (-outwards if behind else outwards))


def sigmoid(logits: Array) -> Array:
    """Probabilities from logits, without overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


def detect(lateral: Array, fields: Array, energy: Array) -> list[Detection]:
    """Pick peaks greedily. See models.voting.Votes for the arguments."""
    fields = fields.reshape(2, len(LATERALS), -1).astype(np.float64)
    anywhere = sigmoid(lateral.astype(np.float64))
    present = sigmoid(fields[..., outputs.PRESENT])
    # Every direction near a source points at it, so peaks are told apart by where they point.
    pointed = LATERALS + fields[..., outputs.OFFSET] * outputs.OFFSET_UNIT_DEG
    score = anywhere * present / (present.sum(axis=0) + 1e-9)
    peaks: list[tuple[int, int]] = []
    details: list[dict[str, Any]] = []
    for flat in np.argsort(-score, axis=None, kind="stable"):
        side, index = divmod(int(flat), len(LATERALS))
        if score[side, index] < FAINTEST / 2 or len(peaks) == MAX_SOURCES:
            break
        near = [p for p in peaks if abs(pointed[p] - pointed[side, index]) < SEPARATION_DEG]
        own, other = present[side, index], present[1 - side, index]
        window = slice(max(index - 2, 0), index + 3)
        confidence = anywhere[index]
        if near:
            # Two talkers may stand at each other's mirror image, if both sides are sure of it.
            across = 180 - abs(pointed[near[0]] + pointed[side, index])
            confidence = own + present[near[0]] - 1
            if len(near) > 1 or near[0][0] == side or across < 15 or confidence < PARTNER:
                continue
            details[peaks.index(near[0])]["side"] = 0.95
        elif confidence < FAINTEST or own < 0.9 * present[side, window].max():
            continue
        peaks.append((side, index))
        weights = present[side, window] ** 2 * (
            np.abs(pointed[side, window] - pointed[side, index]) < 6
        )
        weights = (weights + 1e-30) / (weights + 1e-30).sum()
        mean = weights @ fields[side, window]
        angle = float(fold(weights @ pointed[side, window]))
        classes = np.exp(mean[outputs.DISTANCE] - mean[outputs.DISTANCE].max())
        details.append(
            {
                "azimuth": mirror(angle) if side else angle,
                "side": 0.95 if near else float(own / (own + other + 1e-9)),
                "stddev": float(
                    np.exp(min(mean[outputs.SPREAD], 2)) * outputs.OFFSET_UNIT_DEG * 1.4
                ),
                "confidence": float(confidence),
                "sounding": float(sigmoid(mean[outputs.SOUNDING])),
                "speech": float(sigmoid(mean[outputs.SPEECH])),
                "distance": classes / classes.sum(),
            }
        )
    if not peaks:
        return []
    # The sources share out all the energy, each taking the directions that are nearest to it.
    owner = np.abs(LATERALS[:, None] - [pointed[peak] for peak in peaks]).argmin(axis=1)
    shares = np.bincount(owner, energy.reshape(2, -1).sum(axis=0), len(peaks))
    levels = 10 * np.log10(shares + 1e-12)
    return [Detection(**d, level_db=float(x)) for d, x in zip(details, levels, strict=True)]
