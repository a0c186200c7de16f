"""Probabilistic linear discriminant analysis (PLDA): how much two voice embeddings say together.

Along each of its axes, an embedding is the sum of a person's own part, a part that stays through
one take, such as the room's, and noise that shrinks with the take's length.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from biear_ros.files import write_together
from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.models.voice_model import VoiceModel
from biear_ros.units import Array

SHIPPED = DEFAULT_CHECKPOINT.with_stem("plda")
# What is assumed of another model: the cosine of two takes of 3 s by one person, how many of its
# axes are independent, and how much of its noise stays through a take.
SAME_COSINE, INDEPENDENT_AXES, TAKE_SHARE = 0.55, 50, 0.4
ROOM_SHARE = 0.8  # of a take's own variance, which is the same for all takes by one robot
DRIFT = 0.25  # A voice changes from day to day, by this share of a take's own variance.


class Take(NamedTuple):
    """The mean embedding of one stretch of one person's speech."""

    embedding: Array
    seconds: float

    @classmethod
    def joined(cls, takes: Sequence["Take"]) -> "Take":
        """Several stretches from one place as one."""
        seconds = [x.seconds for x in takes]
        return cls(np.average([x.embedding for x in takes], 0, seconds), float(sum(seconds)))


@dataclass(frozen=True)
class Plda:
    """The variances are along each axis. A log-likelihood ratio counts `weight` times."""

    centre: Array
    axes: Array  # [embedding, axes]
    person: Array
    take: Array
    noise: Array  # for one second
    weight: Array

    @classmethod
    def of(cls, model: VoiceModel) -> "Plda":
        """The one that was fitted to the default model, or else a plain guess."""
        if model.is_default:
            return cls(**load_file(SHIPPED))
        each, rest = np.full(model.size, 1 / model.size), 1 - SAME_COSINE
        variances = (
            SAME_COSINE * each,
            TAKE_SHARE * rest * each,
            3 * (1 - TAKE_SHARE) * rest * each,
        )
        return cls(
            0 * each, np.eye(model.size), *variances, np.array(INDEPENDENT_AXES / model.size)
        )

    def save(self, path: Path) -> None:
        """Write it as safetensors."""
        tensors = {name: np.array(x, np.float32, order="C") for name, x in asdict(self).items()}
        write_together({path: save(tensors)})

    def voiceprint(self, enrolled: Sequence[Take], heard_here: Sequence[Take] = ()) -> Array:
        """What is known of a person [4, axes].

        That is the mean and the variance of their own part by their enrolment, and those of the
        takes that this robot has heard, which also hold its room's part.
        """
        own = self._mean(enrolled, self.take, 1 / self.person)
        return np.stack([*own, *self._mean(heard_here, (1 - ROOM_SHARE) * self.take, 1e-9)])

    def log_ratios(self, take: Take, voiceprints: Array) -> Array:
        """How much likelier a take is by each of [people, 4, axes] than by anybody.

        One room makes all voices alike, so its part is estimated from everybody heard in it.
        """
        own, own_variance, here, here_variance = voiceprints.swapaxes(0, 1)
        precisions = 1 / (own_variance + here_variance)
        room_variance = 1 / (1 / (ROOM_SHARE * self.take) + precisions.sum(axis=0))
        room = room_variance * (precisions * (here - own)).sum(axis=0)
        rest = here_variance * precisions  # the share that their takes here leave open
        means = here + rest * (own + room - here)
        variances = rest * own_variance + rest**2 * room_variance + DRIFT * self.take
        noise = (1 - ROOM_SHARE) * self.take + self.noise / take.seconds
        anybody = self.person + room_variance + noise
        return self._log_ratio(self._point(take) - room, means - room, variances + noise, anybody)

    def log_ratio_in_one_take(self, first: Take, second: Take) -> float:
        """How much likelier two stretches from one place are by one person than by two."""
        shared = self.person + self.take
        gain = shared / (shared + self.noise / first.seconds)
        own = self.noise / second.seconds
        expected, variance = gain * self._point(first), (1 - gain) * shared + own
        return float(self._log_ratio(self._point(second), expected, variance, shared + own))

    def _mean(
        self, takes: Sequence[Take], variance: Array, prior: Array | float
    ) -> tuple[Array, Array]:
        """The mean of some takes and its variance. `prior` is the precision of a mean of zero."""
        weighted, precision = 0 * variance, prior + 0 * variance
        for take in takes:
            weight = 1 / (variance + self.noise / take.seconds)
            weighted, precision = weighted + weight * self._point(take), precision + weight
        return weighted / precision, 1 / precision

    def _point(self, take: Take) -> Array:
        return (take.embedding - self.centre) @ self.axes

    def _log_ratio(self, point: Array, means: Array, variances: Array, anybody: Array) -> Array:
        theirs = np.log(variances) + (point - means) ** 2 / variances
        return self.weight * (np.log(anybody) + point**2 / anybody - theirs).sum(axis=-1) / 2
