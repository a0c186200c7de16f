"""Mono audio that is made piece by piece. Times in it are sample indices."""

from collections import deque

import numpy as np

from biear_ros.dsp import cells
from biear_ros.units import Array

HISTORY_UPDATES = 30  # These are kept for a track that is found, or taken for speech, late.


class OverlapAdd:
    """Joins the frames of an inverse STFT. The result ends one step before the last frame does."""

    def __init__(self) -> None:
        self._overlap = np.zeros((1, cells.STEP), np.float32)

    def __call__(self, frames: Array) -> Array:
        windowed = frames * cells.WINDOW
        rising, falling = windowed[:, : cells.STEP], windowed[:, cells.STEP :]
        samples = rising + np.concatenate([self._overlap, falling[:-1]])
        self._overlap = falling[-1:]
        return samples.ravel()


class KeptAudio:
    """The last HISTORY_UPDATES pieces of a stream."""

    def __init__(self) -> None:
        self._pieces: deque[tuple[int, Array]] = deque(maxlen=HISTORY_UPDATES)
        self.end = 0  # the index after the last sample

    @property
    def start(self) -> int:
        """The index of the oldest sample that is still kept."""
        return self._pieces[0][0] if self._pieces else self.end

    def keep(self, piece: Array, end: int) -> None:
        """Add the piece that ends at this index."""
        self._pieces.append((end - len(piece), piece))
        self.end = end

    def samples(self, start: int, end: int) -> Array:
        """The audio between two indices, with silence where none is kept."""
        audio = np.zeros(end - start, np.float32)
        for index, piece in self._pieces:
            first, last = max(start, index), min(end, index + len(piece))
            if first < last:
                audio[first - start : last - start] = piece[first - index : last - index]
        return audio
