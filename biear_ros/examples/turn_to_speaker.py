"""Face whoever has the focus: a point on `look_at` for a neck, and a speed on `cmd_vel` for a base.

It reads only the public topics `speakers`, `people` and `positions`. Copy it, and change it.
"""

import math
import signal
import time
from collections.abc import Callable

import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped, Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from biear_ros.msg import PersonArray, Position, PositionArray, Speaker, SpeakerArray

GAIN = 5.0  # The speed is this many radians a second for each radian of azimuth.
CLOSE = math.radians(3)
PROBING = 0.8  # This is the least speed, in radians a second, while front and back are in doubt.
RECENT_SECONDS = 0.25  # Whoever was heard within this time is talking.
MAX_SPEED = 0.5  # In radians a second, this is slow enough for a base among people.
PATIENCE_SECONDS = 0.5  # The robot stops when `speakers` has been quiet for this long.
# The head is stuck if it has moved less than MOVED in this time, though told to turn this angle.
MOVED, STUCK_SECONDS, STUCK_ANGLE = math.radians(8), 1.0, math.radians(45)
METRES = (1.5, 0.5, 1.0, 2.0, 3.0, 4.0)  # by distance_class, whose first is unknown


def seconds(stamp: Time) -> float:
    """A stamp as one number."""
    return float(stamp.sec + stamp.nanosec / 1e9)


def apart(one: float, other: float) -> float:
    """The angle between two azimuths."""
    return abs(math.remainder(one - other, math.tau))


def mouth(speaker: Speaker, position: Position | None) -> Point:
    """Where a speaker is, in the frame of the head."""
    elevation = 0.0 if math.isnan(speaker.elevation) else speaker.elevation
    metres = METRES[speaker.distance_class]
    if position and position.distance > 0:
        metres = position.distance
    along_the_floor = metres if position and position.has_position else metres * math.cos(elevation)
    x, y = along_the_floor * math.cos(speaker.azimuth), along_the_floor * math.sin(speaker.azimuth)
    return Point(x=x, y=y, z=along_the_floor * math.tan(elevation))


class StallGuard:
    """Notices a head that does not follow the commands, as at a joint's limit."""

    def __init__(self) -> None:
        self._anchor = self._azimuth = 0.0  # the speaker's, when the head last moved, and lately
        self._direction = self._since = self._last = self._commanded = 0.0

    def stuck(self, azimuth: float, speed: float, now: float) -> bool:
        """It stays stuck until the speaker's direction changes, or the speed's does."""
        if apart(math.pi - azimuth, self._azimuth) < MOVED < apart(azimuth, self._azimuth):
            self._anchor = math.pi - self._anchor  # A flip between front and back is no movement.
        self._azimuth = azimuth
        if apart(azimuth, self._anchor) > MOVED or speed * self._direction <= 0 or now < self._last:
            self._anchor, self._direction, self._commanded = azimuth, speed, 0.0
            self._since = self._last = now
        self._commanded += abs(speed) * (now - self._last)
        self._last = now
        return now - self._since >= STUCK_SECONDS and self._commanded > STUCK_ANGLE


class TurnToSpeaker(Node):
    """The localizer must be told of the turn, with `joint` or `odometry_topic`."""

    def __init__(self, name: str = "turn_to_speaker") -> None:
        super().__init__(name)
        any_number = ParameterDescriptor(dynamic_typing=True)  # so that 1 does as well as 1.0
        self._fastest = abs(self.declare_parameter("max_speed", MAX_SPEED, any_number).value)
        self._stamped = self.declare_parameter("stamped", False).value
        self._output = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 1)
        self._look_at = self.create_publisher(PointStamped, "look_at", 1)
        self.focus_id, self._speed, self._told = 0, 0.0, 0.0
        self._guard = StallGuard()
        self.create_subscription(PersonArray, "people", self.on_people, 1)
        self.create_subscription(SpeakerArray, "speakers", self._steer, 1)
        self._positions: dict[int, Position] = {}
        self.create_subscription(PositionArray, "positions", self._note, 1)
        self.create_timer(0.1, self._watch)

    def on_people(self, message: PersonArray) -> None:
        """Note whom to face."""
        self.focus_id = next((x.id for x in message.people if x.focus), 0)

    def _note(self, message: PositionArray) -> None:
        self._positions = {x.id: x for x in message.positions}

    def _steer(self, heard: SpeakerArray) -> None:
        self._told, now = time.monotonic(), seconds(heard.header.stamp)
        speaker = next((x for x in heard.speakers if x.id == self.focus_id), None)
        talking = bool(speaker and now - seconds(speaker.last_heard) < RECENT_SECONDS)
        # A silent track turns with the head too, so one word is enough to turn all the way.
        if not speaker or not (heard.motion_compensated or talking):
            self._guard = StallGuard()
            self.turn(0.0)
            return
        point = mouth(speaker, self._positions.get(speaker.id))
        self._look_at.publish(PointStamped(header=heard.header, point=point))
        speed = self._speed_towards(speaker, heard.motion_compensated, talking)
        if self._guard.stuck(speaker.azimuth, speed, now):
            warning = "The head does not turn, so it is no longer told to. Is it at its limit?"
            self.get_logger().warning(warning, throttle_duration_sec=60)
            speed = 0.0
        self.turn(speed)

    def _speed_towards(self, speaker: Speaker, compensated: bool, talking: bool) -> float:
        speed = GAIN * speaker.azimuth * (abs(speaker.azimuth) > CLOSE)
        if not compensated:
            warning = "The localizer has no yaw, so this overshoots. Set joint or odometry_topic."
            self.get_logger().warning(warning, throttle_duration_sec=60)
        elif speaker.front_back_ambiguous and talking and abs(speed) < PROBING:
            speed = math.copysign(PROBING, self._speed or speed)  # They may be right behind.
        return float(max(-self._fastest, min(speed, self._fastest)))

    def _watch(self) -> None:
        if time.monotonic() - self._told > PATIENCE_SECONDS:
            self.turn(0.0)

    def turn(self, speed: float) -> None:
        """Turn to the left. At rest it publishes nothing, which leaves the topic to others."""
        if speed or self._speed:
            self._speed, message = speed, TwistStamped()
            message.header.stamp = self.get_clock().now().to_msg()
            message.twist.angular.z = speed
            self._output.publish(message if self._stamped else message.twist)


def run(make: Callable[[], TurnToSpeaker]) -> int:
    """Run a node until Ctrl-C, and leave the robot at rest."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = make()
    while not stops:
        rclpy.spin_once(node, timeout_sec=0.1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # ros2 launch repeats it, maybe as Python exits.
    node.turn(0.0)
    rclpy.shutdown()
    return 0


def main() -> int:
    """Run the example."""
    return run(TurnToSpeaker)
