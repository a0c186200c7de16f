"""Turning the voting model's memory with the head.

Every source also leaves votes at its front-back mirror, and those must turn the other way, or they
become a ghost. So memory can follow only a source whose side is known. The rest of it fades.
"""

from collections.abc import Mapping

import numpy as np

from biear_ros.heads.signature import DIRECTIONS, LATERALS
from biear_ros.units import Array, mirror, wrap

STEP_DEG = 5  # between directions. Whole steps blur nothing
NEAR_DEG = 15.0  # the memory that is a source's
KEPT = 0.3  # of the rest, in each step


class Turntable:
    """See models.voting.TallyReader for the state."""

    def __init__(self) -> None:
        self._owed = 0.0

    def turn(self, degrees: float, known: list[float], state: Mapping[str, Array]) -> None:
        """In place. The head has turned to the left, and such sources are now at `known`."""
        steps = round((self._owed + degrees) / STEP_DEG)
        self._owed += degrees - steps * STEP_DEG
        if not steps:
            return
        origins, nearest = DIRECTIONS, np.full(len(DIRECTIONS), NEAR_DEG)
        for azimuth in known:
            for sign, side in ((1, DIRECTIONS), (-1, mirror(DIRECTIONS))):
                apart = np.abs(wrap(side - azimuth))
                origins = np.where(apart < nearest, DIRECTIONS + sign * steps * STEP_DEG, origins)
                nearest = np.minimum(nearest, apart)
        index = np.abs(wrap(origins[:, None] - DIRECTIONS)).argmin(axis=1)
        kept = np.where(nearest < NEAR_DEG, 1, KEPT ** abs(steps))
        for name in ("recent_votes", "older_votes"):
            _move(state[name].reshape(-1, len(DIRECTIONS)), index, kept)
        half = len(LATERALS)
        _move(state["directions"].reshape(half, -1).T, index[:half] % half, kept[:half])


def _move(rows: Array, index: Array, kept: Array) -> None:
    blank = np.median(rows, axis=1, keepdims=True)
    rows[:] = blank + kept * (rows[:, index] - blank)
