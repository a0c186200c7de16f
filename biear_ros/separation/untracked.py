"""The sound that no track explains, such as a bell's from round a corner, as audio of its own."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import fft

from biear_ros.dsp import cells
from biear_ros.dsp.cues import power
from biear_ros.dsp.onsets import PeakHold
from biear_ros.dsp.stft import stft
from biear_ros.separation.streams import KeptAudio, OverlapAdd
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SAMPLES, Array

LAG_UPDATES = 2  # It runs this far behind, because a new source needs that long to get a track.
ECHO_KEEP = 0.85  # A track's reverberation loses the rest in each frame, as in a T60 of 2 s.
OVER_SUBTRACTION = 3.0  # A track explains this much more power than the separator gives it.
LEAST_GAIN = 0.05
BANDS = 20  # of equal width, in which the background's level is followed
BACKGROUND_UPDATES = 50  # The background is the lowest level in this time,
ABOVE_BACKGROUND = 6.0  # and a sound has this many times its power.
LEAST_SHARE = 0.08  # It also has this share of all the power, or it is what a track has left.
JUMP = 8.0  # A sound with this many times the power of the last second is a new one,
ATTACK_UPDATES = 3  # unless the last began within this time, and is still rising.


class UntrackedAudio(KeptAudio):
    """The louder ear, less each track's separated sound, by spectral subtraction."""

    def __init__(self) -> None:
        super().__init__()
        self.since = self.heard = -ACTIVE_UPDATES - 1  # as a track has them, in updates
        self._overlap_add = OverlapAdd()
        self._echo = PeakHold(ECHO_KEEP)
        self._levels: deque[Array] = deque(maxlen=BACKGROUND_UPDATES)

    def add(self, block: Block, tracks: Iterable[KeptAudio], ears: Sequence[int] = (0, 1)) -> None:
        """Take in an update that the tracks' audio has passed. `ears` are those that work."""
        end = block.number * UPDATE_SAMPLES
        spectra = block.spectra(cells.STFT)
        powers = power(spectra)
        ear = max(ears, key=powers.sum(axis=(1, 2)).__getitem__)
        explained = self._explained(
            [x.samples(end - UPDATE_SAMPLES - cells.STEP, end) for x in tracks]
        )
        gains = np.maximum(1 - OVER_SUBTRACTION * explained / (powers[ear] + 1e-20), LEAST_GAIN)
        frames = fft.irfft(gains * spectra[ear])
        self.keep(self._overlap_add(frames), end - cells.STEP)
        # While the robot speaks the audio is silenced, and that is not the room's background.
        is_robot = block.self_speech or block.may_be_echo
        if not is_robot and self._sounds(gains**2 * powers[ear], powers[ear].sum()):
            paused = block.number - self.heard > ACTIVE_UPDATES
            if paused or (block.number - self.since > ATTACK_UPDATES and self._jumped()):
                self.since = block.number
            self.heard = block.number

    def _explained(self, tracks: list[Array]) -> Array:
        """The tracks' power [frames, bins], with their reverberation."""
        explained = np.zeros((cells.FRAMES, cells.SIZE // 2 + 1), np.float32)
        for samples in tracks:
            explained += power(stft(samples, cells.WINDOW, cells.STEP))
        return np.maximum(explained, self._echo.before(explained))

    def _sounds(self, left: Array, total: float) -> bool:
        levels = left[:, 1:].reshape(cells.FRAMES, BANDS, -1).sum(axis=(0, 2))
        self._levels.append(levels)
        above = levels - ABOVE_BACKGROUND * np.min(self._levels, axis=0)
        return bool(above.clip(min=0).sum() > LEAST_SHARE * total)

    def _jumped(self) -> bool:
        """An uneven background never pauses, so an alarm over it must begin by its level alone.

        The update before the last is left out, because the alarm may have begun within it.
        """
        totals = np.sum(self._levels, axis=1)
        return bool(totals[-1] > JUMP * totals[-ACTIVE_UPDATES:-2].max(initial=0))
