"""What the robot says of its body, live or in a bag, as notes on the packets of audio."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

from biear_ros.audio.pcm import Packet, Reading, nanoseconds
from biear_ros.config import BodyConfig

TYPES = {  # by role
    "joint": "sensor_msgs/msg/JointState",
    "odometry": "nav_msgs/msg/Odometry",
    "robot_speaking": "std_msgs/msg/Bool",
}
MAX_WAITING = 10_000  # This many readings are kept while no audio comes.
MAX_NAMES = 100


def topics(config: BodyConfig) -> dict[str, str]:
    """The topics that are to be read, by role."""
    names = {role: getattr(config, f"{role}_topic") for role in TYPES}
    return {role: x for role, x in names.items() if x and (config.joint or role != "joint")}


class Body:
    """A Bool has no stamp. It counts for the chunks that come while it is true, and one more."""

    def __init__(self, config: BodyConfig) -> None:
        self._config = config
        self._readings: deque[Reading] = deque(maxlen=MAX_WAITING)
        self._first_odometry: float | None = None
        self._spoke = self.speaking = False
        self.joints: set[str] = set()  # the names of those that have had a position

    def note(self, role: str, message: Any, arrival_ns: int) -> None:
        """Take in a message."""
        if role == "robot_speaking":
            self.speaking = bool(message.data)
            self._spoke |= self.speaking
            return
        stamp = nanoseconds(message.header.stamp) or arrival_ns
        if role == "joint":
            reading = Reading(role, stamp, math.degrees(self._joint(message)))
        else:
            reading = self._odometry(message, stamp)
        if math.isfinite(reading.degrees):
            self._readings.append(reading)

    def spoke(self) -> bool:
        """Whether the robot has spoken since the last call."""
        spoke, self._spoke = self._spoke, self.speaking
        return spoke

    def with_readings(self, packet: Packet) -> Packet:
        """The packet with the yaw readings that have come since the last call."""
        if self._readings:
            packet = replace(packet, yaws=tuple(self._readings))
            self._readings.clear()
        return packet

    def missing_joint(self) -> str:
        """What to say if other joints have come, and not the head's."""
        if not self.joints or self._config.joint in self.joints:
            return ""
        names = ", ".join(sorted(self.joints))
        return f"There is no joint {self._config.joint!r}. Choose from: {names}."

    def _joint(self, state: Any) -> float:
        positions, name = dict(zip(state.name, state.position, strict=False)), self._config.joint
        self.joints.update(positions if len(self.joints) < MAX_NAMES else positions.keys() & {name})
        return self._config.joint_sign * float(positions.get(name, math.nan))

    def _odometry(self, odometry: Any, stamp: int) -> Reading:
        """Its angle is counted from the first one, and its pose is the odometry's own."""
        q, place = odometry.pose.pose.orientation, odometry.pose.pose.position
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
        if self._first_odometry is None and math.isfinite(yaw):
            self._first_odometry = yaw
        turned = math.degrees(yaw - (self._first_odometry or 0.0))
        base = (place.x, place.y, math.degrees(yaw))
        return Reading("odometry", stamp, turned, base, odometry.header.frame_id)
