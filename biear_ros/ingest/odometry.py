"""Where the base stands at any moment of the audio, interpolated from its odometry."""

import math
from collections import deque
from itertools import pairwise

from biear_ros.types import Pose
from biear_ros.units import wrap

STALE_SECONDS = 0.3  # A reading says nothing about moments that are further from it than this.
CLOSEST_SECONDS = 0.004
# A step beyond what the fastest base could do means that the odometry was reset.
LEAP_M, FASTEST_M_PER_SECOND = 0.3, 5.0
LEAP_DEG, FASTEST_DEG_PER_SECOND = 20.0, 720.0
REWIND_SECONDS = 1.0
MAX_READINGS = 100_000


class BasePath:
    """The base's poses in the odometry's frame. `frame` is that frame's name."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, Pose]] = deque(maxlen=MAX_READINGS)
        self.frame = ""

    def add(self, seconds: float, x: float, y: float, yaw_deg: float) -> None:
        """Add a reading. One that is out of order is ignored, unless the clock was set back."""
        if not all(map(math.isfinite, (seconds, x, y, yaw_deg))):
            return
        resets = 0
        if self._readings:
            before_seconds, before = self._readings[-1]
            elapsed = seconds - before_seconds
            if -REWIND_SECONDS < elapsed < CLOSEST_SECONDS:
                return
            leapt = math.hypot(x - before.x, y - before.y) > LEAP_M + FASTEST_M_PER_SECOND * elapsed
            spun = abs(wrap(yaw_deg - before.yaw_deg)) > LEAP_DEG + FASTEST_DEG_PER_SECOND * elapsed
            resets = before.resets + (elapsed < 0 or leapt or spun)
            if elapsed < 0:
                self._readings.clear()
        self._readings.append((seconds, Pose(x, y, yaw_deg, resets)))

    def at(self, seconds: float) -> Pose | None:
        """The pose at a time of the readings' clock, or None if no reading is near enough."""
        readings = self._readings
        while len(readings) > 2 and readings[1][0] < seconds - 2 * STALE_SECONDS:
            readings.popleft()
        for (start, first), (end, second) in pairwise(readings):
            if seconds <= end or end == readings[-1][0]:
                if min(abs(seconds - start), abs(end - seconds)) > STALE_SECONDS:
                    return None
                if first.resets != second.resets:
                    return second
                # Past the last reading, the base goes on for as long as that one took.
                share = min(max((seconds - start) / (end - start), 0), 2)
                x, y = (a + share * (b - a) for a, b in zip(first[:2], second[:2], strict=True))
                yaw = first.yaw_deg + share * wrap(second.yaw_deg - first.yaw_deg)
                return Pose(x, y, yaw, first.resets)
        return None
