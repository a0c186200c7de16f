"""The head's yaw at any moment of the audio, interpolated from joint and odometry readings."""

import cmath
import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

from biear_ros.ingest.odometry import BasePath
from biear_ros.types import Pose
from biear_ros.units import wrap

STALE_SECONDS = 0.25  # A reading says nothing about moments that are further from it than this.
COAST_SECONDS = 0.1  # The yaw is extrapolated for this long past the latest reading.
SPEED_SECONDS = 0.04  # The speed for that is measured over at least this long.
CLOSEST_SECONDS = 0.004  # A reading that follows another sooner than this is dropped.
# A step that exceeds the fastest turn by LEAP_DEG is a reset of the sensor's zero.
LEAP_DEG, FASTEST_DEG_PER_SECOND = 20.0, 720.0
RESETS, RESETS_SECONDS = 4, 5.0  # This many resets in this time mean that the unit is wrong.
REWIND_SECONDS = 1.0  # A stamp that goes back this far means that the clock was set back.
AHEAD_SECONDS = 1.0  # Readings on the right clock never lead their audio by more.
MAX_READINGS = 100_000  # This many may wait for their audio.


class Yaw:
    """The sum of some angles, such as a neck's and a base's. It is known only if all are."""

    def __init__(self, parts: Iterable[str] = ()) -> None:
        self.parts = {name: Angle() for name in parts}
        self.base = BasePath()
        self.origin = 0.0  # the readings' time at the listener's time zero
        self.problem = ""  # why the last moment that was asked for is not known

    def add(self, part: str, seconds: float, degrees: float) -> None:
        """Add a reading of one part, positive to the left."""
        self.parts.setdefault(part, Angle()).add(seconds, degrees)

    def add_odometry(
        self, seconds: float, degrees: float, base: tuple[float, float, float]
    ) -> None:
        """Add the base's yaw from any zero, and its x, y and yaw in the odometry's frame."""
        was_reset = self.base.add(seconds, *base)
        self.parts.setdefault("odometry", Angle()).add(seconds, degrees, was_reset)

    def at(self, seconds: float) -> float | None:
        """The unwrapped yaw in degrees at a time of the listener. Older readings are dropped."""
        now, total, self.problem = self.origin + seconds, 0.0, ""
        for name, angle in self.parts.items():
            if (degrees := angle.at(now)) is None:
                self.problem = f"The {name} {angle.fault(now)}, so the head is taken to be still."
                return None
            total += degrees
        return total if self.parts else None

    def pose(self, seconds: float, on_base: Pose) -> Pose | None:
        """The head's pose at a time of the listener, if it has this pose on the base."""
        now = self.origin + seconds
        if not (base := self.base.at(now)):
            return None
        joints = sum(x.at(now) or 0.0 for name, x in self.parts.items() if name != "odometry")
        place = base.place + on_base.place * cmath.rect(1, math.radians(base.yaw_deg))
        return Pose(place.real, place.imag, base.yaw_deg + on_base.yaw_deg + joints, base.resets)


class Angle:
    """The readings of one joint, or of the base."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque(maxlen=MAX_READINGS)
        self._offset = 0.0
        self._leaps: deque[float] = deque(maxlen=RESETS)

    def add(self, seconds: float, degrees: float, was_reset: bool = False) -> None:
        """Add a reading. One that is out of order is ignored, unless the clock was set back."""
        if not (math.isfinite(seconds) and math.isfinite(degrees)):
            return
        degrees += self._offset
        if self._readings:
            previous_seconds, before = self._readings[-1]
            elapsed = seconds - previous_seconds
            if -REWIND_SECONDS < elapsed < CLOSEST_SECONDS:
                return
            step = wrap(degrees - before)
            leapt = elapsed < 0 or abs(step) > LEAP_DEG + FASTEST_DEG_PER_SECOND * elapsed
            if leapt or was_reset:
                self._offset, step = self._offset - step, 0.0
            if leapt:
                self._leaps.append(seconds)
            if elapsed < 0:
                self._readings.clear()
                self._leaps.clear()
            degrees = before + step
        self._readings.append((seconds, degrees))

    def at(self, seconds: float) -> float | None:
        """The angle at a time of the readings' clock, or None if no reading is near enough."""
        readings = self._readings
        while len(readings) > 2 and readings[1][0] < seconds - 2 * STALE_SECONDS:
            readings.popleft()
        if not readings or self._keeps_leaping(seconds):
            return None
        if seconds <= readings[0][0]:
            return readings[0][1] if readings[0][0] - seconds <= STALE_SECONDS else None
        for (start, first), (end, second) in pairwise(readings):
            if seconds <= end:
                if min(seconds - start, end - seconds) > STALE_SECONDS:
                    return None
                return first + (second - first) * (seconds - start) / (end - start)
        end, last = readings[-1]
        if seconds - end > STALE_SECONDS:
            return None
        earlier = (x for x in reversed(readings) if end - x[0] >= SPEED_SECONDS)
        start, first = next(earlier, (0, last))
        speed = (last - first) / max(end - start, 1e-3)
        return last + speed * min(seconds - end, COAST_SECONDS)

    def fault(self, seconds: float) -> str:
        """Why the angle is not known at this time."""
        if not self._readings:
            return "has no readings"
        if self._keeps_leaping(seconds):
            return "leaps again and again, as degrees do where radians are due"
        if self._readings[0][0] > seconds or self._readings[-1][0] > seconds + AHEAD_SECONDS:
            return "is stamped ahead of the audio"
        return "has stopped giving numbers, is late, or is stamped behind the audio"

    def _keeps_leaping(self, seconds: float) -> bool:
        return len(self._leaps) == RESETS and seconds - self._leaps[0] < RESETS_SECONDS
