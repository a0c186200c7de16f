"""Faults of the microphones or their wiring that would give a confident wrong direction."""

import numpy as np

from biear_ros.units import Array

PERSISTENCE = 5  # updates that a fault must last before it is named
DEAD_RATIO = 10 ** (-45 / 10)
AUDIBLE_POWER = 10 ** (-75 / 10)


class Health:
    """Judges each update's audio [2, samples]."""

    def __init__(self) -> None:
        self._fault = ""
        self._lasted = 0

    @property
    def usable(self) -> bool:
        """Whether the last update can give directions."""
        return not self._fault

    @property
    def problem(self) -> str:
        """Cause and remedy of a lasting fault, or nothing."""
        return self._fault if self._lasted >= PERSISTENCE else ""

    def check(self, audio: Array) -> None:
        """Take in another update. Silence does not clear a fault."""
        if audio.var(axis=1).max() < AUDIBLE_POWER and self.problem:
            return
        found = fault(audio)
        self._lasted = self._lasted + 1 if found == self._fault else 1
        self._fault = found


def fault(audio: Array) -> str:
    """Cause and remedy, if audio [2, samples] cannot come from two working microphones."""
    left, right = audio.var(axis=1)
    if max(left, right) < AUDIBLE_POWER:
        return ""
    if min(left, right) < DEAD_RATIO * max(left, right):
        return (
            f"The {'left' if left < right else 'right'} channel is silent. Check its "
            "microphone and mixer level, or choose two live channels with `channels`."
        )
    if np.var(audio[0] - audio[1]) < 1e-7 * left:
        return (
            "Both channels are identical, so this is mono audio. Record two microphones "
            "in stereo, or choose two raw channels with `channels`."
        )
    return ""
