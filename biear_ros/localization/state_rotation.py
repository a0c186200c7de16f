"""State rotation: the voting model's memory is turned with the head.

Every source also leaves votes at its front-back mirror, and those must turn the other way, or they
become a ghost. So memory can follow only a source whose side is known. The rest of it fades.
"""

from collections.abc import Mapping

import numpy as np

from biear_ros.microphones.steering import DIRECTIONS, LATERALS
from biear_ros.units import Array, mirror, wrap

STEP_DEG = 5  # The directions are this far apart, and a turn by whole steps blurs nothing.
NEAR_DEG = 15.0  # The memory this near a source is turned with it.
KEPT = 0.3  # This share of all other memory is kept in each step.


class StateRotation:
    """See models.voting.TallyReader for the state."""

    def __init__(self) -> None:
        self._remainder = 0.0

    def turn(self, degrees: float, known: list[float], state: Mapping[str, Array]) -> None:
        """Change `state` for a turn to the left. Sources of known side are now at `known`."""
        steps = round((self._remainder + degrees) / STEP_DEG)
        self._remainder += degrees - steps * STEP_DEG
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
