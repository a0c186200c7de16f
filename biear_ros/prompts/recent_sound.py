"""The sound that the robot has just heard, so that a user can teach it without a recording."""

from collections import deque

import numpy as np
from scipy.ndimage import uniform_filter1d

from biear_ros.errors import BiearError
from biear_ros.separation.stems import Stems
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SECONDS, Array

UPDATES = 100
ABOVE_BACKGROUND = 10.0  # A sound has this many times the power of the quietest tenth of the time.
AROUND_UPDATES = 5
ADVICE = "Let the sound ring once in a quiet room, and ask again when it has ended."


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
        """The sound with the most energy that is not speech. A pause of over a second ends one."""
        if not self._audio:
            raise BiearError(f"No new audio has arrived. {ADVICE}")
        powers = np.array([x.var() for x in self._audio])
        stands_out = powers > ABOVE_BACKGROUND * np.quantile(powers, 0.1)
        loud = np.flatnonzero(stands_out & ~self._is_speech())
        if not len(loud):
            seconds = UPDATES * UPDATE_SECONDS
            raise BiearError(f"No new sound but speech has stood out in {seconds:g} s. {ADVICE}")
        sounds = np.split(loud, np.flatnonzero(np.diff(loud) > ACTIVE_UPDATES) + 1)
        sound = max(sounds, key=lambda x: powers[x].sum())
        return np.concatenate(list(self._audio)[max(sound[0] - 1, 0) : sound[-1] + 2])

    def _is_speech(self) -> Array:
        """For each update, whether speech has most of the power around it."""
        stems, block, leads = Stems(threads=1), None, []
        for number, audio in enumerate(self._audio, 1):
            block = Block(number=number, audio=audio[None]).after(block)
            stems.add(block, [0], with_speech=True)
            leads.append(stems.speech.power - stems.other.power)
        return uniform_filter1d(leads, AROUND_UPDATES) > 0
