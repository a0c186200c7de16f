"""The mixture in two stems: its speech, and all its other sound. Neither needs a track."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy import fft
from scipy.special import expit

from biear_ros.dsp import cells
from biear_ros.dsp.cues import power
from biear_ros.models.card import SPEECH_FILTER_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.separation.streams import KeptAudio, OverlapAdd
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SAMPLES, Array

BEGINS, GOES_ON = 0.7, 0.45  # the probability from which a stem sounds
JUMP = 8.0  # A sound with this many times the power of the last second is a new one,
ATTACK_UPDATES = 3  # unless the last began within this time, and is still rising.
EAR_KEEP = 0.9  # of each ear's power in an update, so that the choice of an ear seldom changes
_CELL_OF_ANY_BIN = np.append(0, cells.CELL_OF_BIN)


class Stem(KeptAudio):
    """One stem's audio at its louder ear. `since` and `heard` are as a track's, in updates."""

    def __init__(self) -> None:
        super().__init__()
        self.since = self.heard = -ACTIVE_UPDATES - 1
        self._overlap_add = OverlapAdd()
        self._levels: deque[float] = deque(maxlen=ACTIVE_UPDATES)
        self._ears: Array = np.zeros(1)

    @property
    def power(self) -> float:
        """In the latest update."""
        return self._levels[-1]

    def add(self, number: int, spectra: Array, probability: float) -> None:
        """Take in an update's spectra [ears, frames, bins], and whether the stem sounds in it."""
        levels = power(spectra).sum(axis=(1, 2))
        self._ears = EAR_KEEP * np.resize(self._ears, len(levels)) + levels
        frames = fft.irfft(spectra[self._ears.argmax()])
        self.keep(self._overlap_add(frames), number * UPDATE_SAMPLES - cells.STEP)
        self._levels.append(float(levels.mean()))
        paused = number - self.heard > ACTIVE_UPDATES
        if probability > (BEGINS if paused else GOES_ON):
            if paused or (number - self.since > ATTACK_UPDATES and self._jumped()):
                self.since = number
            self.heard = number

    def _jumped(self) -> bool:
        """An uneven background never pauses, so an alarm over it must begin by its level alone.

        The update before the last is left out, because the alarm may have begun within it.
        """
        *before, _, last = self._levels
        return last > JUMP * max(before, default=0)


class Stems:
    """`other` sounds while something in it is new, so a steady noise soon falls silent in it."""

    def __init__(self, threads: int) -> None:
        self.other, self.speech = Stem(), Stem()
        self._session = open_shipped(SPEECH_FILTER_CHECKPOINT, threads)
        inputs = self._session.get_inputs()[1:]
        self._state = {x.name: np.zeros(x.shape, np.float32) for x in inputs}

    def add(self, block: Block, ears: Sequence[int], with_speech: bool) -> None:
        """Take in an update at the microphones that work. `speech` is made only if it is wanted."""
        if block.self_speech:  # The audio is silenced, and what follows is no newer for that.
            return
        spectra = block.spectra(cells.STFT)[list(ears)]
        powers = cells.summed(power(spectra).mean(axis=0)[:, 1:])
        logits, *state = self._session.run(None, {"powers": powers[None], **self._state})
        self._state = dict(zip(self._state, state, strict=True))
        shares = expit(logits[0, :, :-2])[:, _CELL_OF_ANY_BIN]
        is_new, is_speech = expit(logits[0, -1, -2:]) * (not block.may_be_echo)
        self.other.add(block.number, np.sqrt(shares) * spectra, is_new)
        if with_speech:
            self.speech.add(block.number, np.sqrt(1 - shares) * spectra, is_speech)
