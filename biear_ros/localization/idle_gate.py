"""Lets the model idle while nothing new sounds, as in an empty room or beside a steady fan."""

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann, stft
from biear_ros.types import Detection
from biear_ros.units import HOP, WINDOW, Array, fold

BAND_BINS = 10  # A band is 500 Hz wide, so that the level of steady noise varies little in it.
CHANGE_DB = 2.5  # A band that is this far from its usual level holds something new.
MEMORY = 0.8  # of that usual level, in each update
ALERT_UPDATES = 4  # The model runs for this long after a change.
MAX_IDLE_UPDATES = 9  # Then it runs once, to keep its memory of the noise up to date.
STILL_DEG = 1.5
SPEECH = 0.2  # The model never idles beside a source that may be speech.
_WINDOW = hann(WINDOW)


class IdleGate:
    """While the model idles, its last detections stand."""

    def __init__(self) -> None:
        self._usual_db: Array | None = None
        self._alert = self._idle_updates = 0
        self._laterals: list[float] = []
        self._settled = self._hears_speech = False

    def idles(self, audio: Array, turn: float) -> bool:
        """Whether the model may skip the block with this audio [2, samples]."""
        if self._hears_speech:  # The levels are not even measured.
            self._usual_db, self._idle_updates = None, 0
            return False
        bins = power(stft(audio, _WINDOW, HOP)[..., 3:153]).sum(axis=(0, 1))
        levels_db = 10 * np.log10(bins.reshape(-1, BAND_BINS).sum(axis=1) + 1e-12)
        if self._usual_db is None:
            self._usual_db = levels_db - 4 * CHANGE_DB  # The start is a change too.
        change_db = levels_db - self._usual_db
        self._usual_db = self._usual_db + (1 - MEMORY) * change_db
        changed = abs(turn) > STILL_DEG / 5 or np.abs(change_db).max() > CHANGE_DB
        self._alert = ALERT_UPDATES if changed else max(self._alert - 1, 0)
        idles = self._settled and not self._alert and self._idle_updates < MAX_IDLE_UPDATES
        self._idle_updates = self._idle_updates + 1 if idles else 0
        return idles

    def note(self, detections: list[Detection]) -> None:
        """Take in what the model has found. It idles only if all of that is steady and still."""
        before, self._laterals = self._laterals, sorted(fold(x.azimuth) for x in detections)
        self._hears_speech = any(x.sounds and x.speech >= SPEECH for x in detections)
        steady = all(x.sounds and x.speech < SPEECH for x in detections)
        self._settled = (
            steady
            and len(before) == len(self._laterals)
            and all(abs(x - y) <= STILL_DEG for x, y in zip(before, self._laterals, strict=True))
        )
