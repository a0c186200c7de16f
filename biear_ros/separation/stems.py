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
from biear_ros.models.streaming import StreamingNetwork
from biear_ros.separation.streams import HISTORY_UPDATES, KeptAudio, OverlapAdd
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SAMPLES, Array

BEGINS, GOES_ON = 0.7, 0.45  # the probability from which a stem sounds
JUMP = 8.0  # A sound with this many times the power of the last second is a new one,
ATTACK_UPDATES = 3  # unless the last began within this time, and is still rising.
EAR_KEEP = 0.9  # of each ear's power in an update, so that the choice of an ear seldom changes


class Stem:
    """One stem's audio at its louder ear. `since` and `heard` are as a track's, in updates."""

    def __init__(self) -> None:
        self.since = self.heard = -ACTIVE_UPDATES - 1
        self._audio, self._overlap_add = KeptAudio(), OverlapAdd()
        self._unread: deque[tuple[int, Array, Array]] = deque(maxlen=HISTORY_UPDATES + 1)
        self._levels: deque[float] = deque(maxlen=ACTIVE_UPDATES)
        self._ears: Array = np.zeros(1)

    @property
    def power(self) -> float:
        """In the latest update."""
        return self._levels[-1]

    @property
    def audio(self) -> KeptAudio:
        """It is synthesised only when somebody reads it."""
        while self._unread:
            number, spectra, shares = self._unread.popleft()
            samples = self._overlap_add(fft.irfft(np.sqrt(shares) * spectra))
            self._audio.keep(samples, number * UPDATE_SAMPLES - cells.STEP)
        return self._audio

    def add(
        self, number: int, spectra: Array, powers: Array, shares: Array, probability: float
    ) -> None:
        """Take in the mixture [ears, frames, bins], its share of that, and whether it sounds."""
        levels = powers.reshape(len(powers), -1) @ shares.ravel()
        earlier = self._ears if len(self._ears) == len(levels) else 0.0
        self._ears = EAR_KEEP * earlier + levels
        self._unread.append((number, spectra[self._ears.argmax()], shares))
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
        self._network = StreamingNetwork(open_shipped(SPEECH_FILTER_CHECKPOINT, threads))
        self._state = self._network.initial_state()

    def add(self, block: Block, ears: Sequence[int], with_speech: bool) -> None:
        """Take in an update at the microphones that work. `speech` is made only if it is wanted."""
        if block.self_speech:  # The audio is silenced, and what follows is no newer for that.
            return
        spectra = block.spectra(cells.STFT)[list(ears)]
        powers = power(spectra)
        inputs = {"powers": cells.summed(powers.mean(axis=0)[:, 1:])[None]}
        outputs = expit(self._network.step(inputs, self._state)[0])
        shares = outputs[:, cells.CELL_OF_ANY_BIN]
        is_new, is_speech = outputs[-1, -2:] * (not block.may_be_echo)
        self.other.add(block.number, spectra, powers, shares, is_new)
        if with_speech:
            self.speech.add(block.number, spectra, powers, 1 - shares, is_speech)
