"""A bank of extended Kalman filters, one for each hypothesis, with a probability for each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from biear_ros.units import Array

Function = Callable[[Array], Array]  # of states [..., hypotheses, size]
DEGREES_OF_FREEDOM = 3.0  # Errors follow Student's t, so that one outlier cannot drag a filter off.
_NUDGE = 1e-5


@dataclass(frozen=True)
class Hypotheses:
    """Probabilities [hypotheses], means [hypotheses, size] and covariances [..., size, size]."""

    weights: Array
    means: Array
    covariances: Array

    def mixed(self, transitions: Array) -> "Hypotheses":
        """The mixing step of an interacting multiple model (IMM). `transitions` is [to, from]."""
        flows = transitions * self.weights + 1e-30 * np.eye(len(self.weights))
        weights = flows.sum(axis=1)
        shares = flows / weights[:, None]
        means = shares @ self.means
        apart = self.means - means[:, None]
        spreads = self.covariances + apart[..., None] * apart[..., None, :]
        return Hypotheses(weights, means, np.einsum("tf,tfij->tij", shares, spreads))

    def predicted(self, motion: Function, noise: Array) -> "Hypotheses":
        """After a step of the states, which adds the covariances `noise`."""
        means, slopes = _linearised(motion, self.means)
        jacobians = slopes.transpose(1, 2, 0)
        covariances = jacobians @ self.covariances @ jacobians.swapaxes(1, 2)
        return Hypotheses(self.weights, means, covariances + noise)

    def updated(self, measure: Function, value: float, stddev: float) -> "Hypotheses":
        """After one number of the state was measured to have this value."""
        expected, slopes = _linearised(measure, self.means)
        cross = np.einsum("hij,jh->hi", self.covariances, slopes)
        own_variance = np.einsum("hi,ih->h", cross, slopes)
        error, variance = value - expected, own_variance + stddev**2
        surprise = 1 + error**2 / variance / DEGREES_OF_FREEDOM
        weights = self.weights * surprise ** (-(DEGREES_OF_FREEDOM + 1) / 2) / np.sqrt(variance)
        gains = cross / (own_variance + surprise * stddev**2)[:, None]
        return Hypotheses(
            weights / weights.sum(),
            self.means + gains * error[:, None],
            self.covariances - gains[..., None] * cross[:, None],
        )


def _linearised(function: Function, means: Array) -> tuple[Array, Array]:
    """A function's value at each mean, and its slope along each part of the state."""
    values = function(means + _nudges(means.shape[1]))
    return values[0], (values[1:] - values[0]) / _NUDGE


@cache
def _nudges(size: int) -> Array:
    return _NUDGE * np.eye(size + 1, size, -1)[:, None]
