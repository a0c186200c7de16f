"""Where the base stands at any moment of the audio, interpolated from its odometry."""

import math
from collections import deque
from itertools import pairwise

from biear_ros.types import Pose
from biear_ros.units import wrap

STALE_SECONDS = 0.3  # A reading says nothing about moments that are further from it than this.
CLOSEST_SECONDS = 0.004
# The odometry was reset if the base leaps further from its course than it could in the time.
LEAP_M, MAX_ACCELERATION_M_S2 = 0.3, 3.0
LEAP_DEG, MAX_ACCELERATION_DEG_S2 = 20.0, 360.0
SPEED_SECONDS = 0.2  # Its speed is measured over this long, since stamps jitter.
UNKNOWN_SPEED_SECONDS = 0.4  # An unknown speed counts as this much more time to gain it.
REWIND_SECONDS = 1.0
MAX_READINGS = 100_000


class BasePath:
    """The base's poses in the odometry's frame. `frame` is that frame's name."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, Pose]] = deque(maxlen=MAX_READINGS)
        self.frame = ""

    def add(self, seconds: float, x: float, y: float, yaw_deg: float) -> bool:
        """Add a reading, and say whether it begins a new frame.

        One that is out of order is ignored, unless the clock was set back.
        """
        if not all(map(math.isfinite, (seconds, x, y, yaw_deg))):
            return False
        pose, was_reset = Pose(x, y, yaw_deg), False
        if self._readings:
            before_seconds, before = self._readings[-1]
            elapsed = seconds - before_seconds
            if -REWIND_SECONDS < elapsed < CLOSEST_SECONDS:
                return False
            was_reset = elapsed < 0 or self._leaps(elapsed, pose)
            pose = pose._replace(resets=before.resets + was_reset)
            if elapsed < 0:
                self._readings.clear()
        self._readings.append((seconds, pose))
        return was_reset

    def _leaps(self, elapsed: float, pose: Pose) -> bool:
        end, last = self._readings[-1]
        earlier = (x for x in reversed(self._readings) if end - x[0] >= SPEED_SECONDS)
        start, first = next(earlier, self._readings[0])
        if start == end or first.resets != last.resets:  # Its speed is not known yet.
            start, first, elapsed = end - 1, last, elapsed + UNKNOWN_SPEED_SECONDS
        onward = elapsed / (end - start)
        off_m = abs(pose.place - last.place - onward * (last.place - first.place))
        off_deg = abs(
            wrap(pose.yaw_deg - last.yaw_deg - onward * wrap(last.yaw_deg - first.yaw_deg))
        )
        return (
            off_m > LEAP_M + MAX_ACCELERATION_M_S2 * elapsed**2 / 2
            or off_deg > LEAP_DEG + MAX_ACCELERATION_DEG_S2 * elapsed**2 / 2
        )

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
