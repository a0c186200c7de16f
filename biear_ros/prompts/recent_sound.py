"""The sound that the robot has just heard, so that a user can teach it without a recording."""

from collections import deque

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SECONDS, Array

UPDATES = 100
ABOVE_BACKGROUND = 10.0  # A sound has this many times the power of the quietest tenth of the time.


class RecentSound:
    """The last UPDATES updates at one microphone."""

    def __init__(self) -> None:
        self._audio: deque[Array] = deque(maxlen=UPDATES)

    def add(self, audio: Array) -> None:
        """Take in an update's samples."""
        self._audio.append(audio)

    def forget(self) -> None:
        """What has been heard is not offered again."""
        self._audio.clear()

    def loudest(self) -> Array:
        """The sound with the most energy. A pause of over a second ends one."""
        powers = np.array([x.var() for x in self._audio])
        background = np.quantile(powers, 0.1) if len(powers) else 0.0
        loud = np.flatnonzero(powers > ABOVE_BACKGROUND * background)
        if not len(loud):
            raise BiearError(
                f"No new sound has stood out in the last {UPDATES * UPDATE_SECONDS:g} s. "
                "Let it sound once in a quiet room, and ask again when it has ended."
            )
        sounds = np.split(loud, np.flatnonzero(np.diff(loud) > ACTIVE_UPDATES) + 1)
        sound = max(sounds, key=lambda x: powers[x].sum())
        return np.concatenate(list(self._audio)[max(sound[0] - 1, 0) : sound[-1] + 2])
