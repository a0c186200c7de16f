"""Finds the reference's echo, keeps a canceller on it, and knows why when it cannot."""

from collections import deque

import numpy as np

from biear_ros.echo.canceller import Cancelled, Canceller
from biear_ros.echo.delay import EARLIEST, LATEST, DelayFinder
from biear_ros.ingest.reference import Reference
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array

RINGING = SAMPLE_RATE  # The room may ring for this many samples after the loudspeaker.
KEPT_UPDATES, REPLAYED_UPDATES = 12, 5  # A new canceller first learns from the last few blocks.
POOR = 0.4  # A block is poorly cancelled if this share of its power is left.
PRESENT = 0.4  # The microphones hear at least this share of an echo that is really there.
OTHER_DELAY = 48  # An echo that is this many samples from the lost one needs a new filter.
MIN_DELAY = (
    3.5  # Sound takes more samples from any loudspeaker. A prompter reference is a microphone.
)
# After this many updates without an echo, older audio is searched, in which a late reference shows.
PATIENCE_UPDATES = 15
_OLDER_UPDATES = -EARLIEST // UPDATE_SAMPLES


class EchoFollower:
    """`missed_updates` counts those in which the reference has sounded since its echo was heard."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.earlier: deque[Array] = deque(maxlen=KEPT_UPDATES)
        self.canceller: Canceller | None = None
        self.missed_updates = 0
        self.refused_delay: float | None = None  # one at which no echo can be cancelled
        self._finder: DelayFinder | None = None

    def sounds(self, start: int, ringing: int = 0) -> bool:
        """Whether the reference can have an echo in the block from this index."""
        delay = round(self.canceller.alignment.delay) if self.canceller else 0
        latest = delay if self.canceller and not self.missed_updates else max(delay, LATEST)
        return self._reference.sounds(start - latest - ringing, start + UPDATE_SAMPLES - delay)

    def follow(self, audio: Array, start: int) -> Cancelled | None:
        """A block [microphones, samples] with its echo, or None while it is known to have none."""
        self.earlier.append(audio)
        # The delay may have jumped in a pause, so the canceller wakes as soon as there is sound.
        if not self._reference.sounds(
            start - self._longest_delay - RINGING, start + UPDATE_SAMPLES
        ):
            self._finder = None
            return None
        canceller = self.canceller
        cancelled = canceller.cancel(audio, start, self._reference) if canceller else None
        if not cancelled or _power(cancelled.error) > POOR * _power(audio):
            if canceller and canceller.follow_a_jump(audio, start, self._reference):
                cancelled = canceller.cancel(audio, start, self._reference)
            elif not self._hears_its_echo:
                cancelled = self._search(start) or cancelled
        if self._hears_its_echo:
            self.missed_updates, self.refused_delay, self._finder = 0, None, None
        elif self.sounds(start):
            self.missed_updates += 1
        return None if self.has_given_up else cancelled

    @property
    def has_given_up(self) -> bool:
        """Whether the echo has been missed for so long that the audio is left as it is."""
        return self.missed_updates >= PATIENCE_UPDATES

    @property
    def _longest_delay(self) -> int:
        return max(round(self.canceller.alignment.delay) if self.canceller else 0, LATEST)

    @property
    def _hears_its_echo(self) -> bool:
        return bool(self.canceller and self.canceller.presence > PRESENT)

    def _search(self, start: int) -> Cancelled | None:
        """Begin a new canceller, if an echo shows at a new delay."""
        age = _OLDER_UPDATES if self.has_given_up else 0
        if len(self.earlier) < age + 2:
            return None
        heard = np.concatenate([self.earlier[-2 - age][0], self.earlier[-1 - age][0]])
        self._finder = self._finder or DelayFinder()
        delay = self._finder.find(heard, start - (age + 1) * UPDATE_SAMPLES, self._reference)
        if delay is None:
            return None
        if self.canceller and abs(delay - self.canceller.alignment.delay) < OTHER_DELAY:
            self.missed_updates = 0  # The echo is still there, and the filter has yet to catch up.
            return None
        if delay < MIN_DELAY and not self._reference.runs_ahead(start - delay):
            self.refused_delay = delay
            return None
        blocks = list(self.earlier)[-REPLAYED_UPDATES:]
        starts = start + UPDATE_SAMPLES * np.arange(1 - len(blocks), 1)
        played = self._reference.read(
            starts[0] - round(delay), start + UPDATE_SAMPLES - round(delay)
        )
        gain = _power(np.hstack(blocks)) / (_power(played) + 1e-12)
        self.canceller = Canceller(len(blocks[0]), delay, gain, float(np.abs(played).max()))
        for block, first in zip(blocks, starts.tolist(), strict=True):
            cancelled = self.canceller.cancel(block, first, self._reference)
        return cancelled


def _power(audio: Array) -> float:
    """That of the difference of successive samples, which has no rumble."""
    return float(np.square(np.diff(audio)).mean())
