"""Stamps for audio that was heard a while ago."""

import math
from bisect import bisect_left
from collections import deque

from biear_ros.units import UPDATE_SECONDS

KEPT_SECONDS = 60.0  # This is longer than any utterance.
UPDATE_NS = round(UPDATE_SECONDS * 1e9)


class PastClock:
    """From seconds of audio to nanoseconds of ROS time.

    Lost audio and a jump of the stamps move one clock against the other. So a time is converted
    as it was by the update in which it was heard.
    """

    def __init__(self) -> None:
        self._updates: deque[tuple[float, int]] = deque(maxlen=round(KEPT_SECONDS / UPDATE_SECONDS))

    def note(self, seconds: float, stamp_ns: int) -> None:
        """Take in the time of an update or of a break in the audio, and its stamp."""
        if not self._updates or seconds > self._updates[-1][0]:
            self._updates.append((seconds, stamp_ns))

    def __call__(self, seconds: float) -> int:
        index = bisect_left(self._updates, (seconds - 1e-6, 0))
        then, stamp_ns = self._updates[min(index, len(self._updates) - 1)]
        return max(stamp_ns + round((seconds - then) * 1e9), 0)

    def start(self, seconds: float, end: float = math.inf) -> int:
        """The stamp of a sound's start. One that begins at a gap belongs to the audio after it.

        That does not hold for one whose `end` is before the gap too.
        """
        ahead = min(UPDATE_SECONDS, end - seconds)
        before, after = self(seconds), max(self(seconds + ahead) - round(ahead * 1e9), 0)
        return after if abs(after - before) > UPDATE_NS else before
