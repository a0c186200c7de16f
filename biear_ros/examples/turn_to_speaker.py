"""Face whoever speaks: reads `speakers`, and publishes a turning speed on `cmd_vel`.

It uses only the public messages. Copy it, and change what you like.
"""

import math
import signal
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from biear_ros.msg import SpeakerArray

GAIN = 5.0  # radians a second, for each radian off
CLOSE = math.radians(3)
PROBING = 0.8  # radians a second: the least speed while front and back are in doubt
RECENT_NS = 300_000_000
PATIENCE_SECONDS = 0.5


class TurnToSpeaker(Node):
    """The localizer must be told of the turn, with `joint` or `odometry_topic`."""

    def __init__(self) -> None:
        super().__init__("turn_to_speaker")
        any_number = ParameterDescriptor(dynamic_typing=True)  # so that 1 does as well as 1.0
        self._fastest = abs(self.declare_parameter("max_speed", 2.0, any_number).value)
        self._stamped = self.declare_parameter("stamped", False).value
        self._output = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 1)
        self._id, self._speed, self._told = 0, 0.0, 0.0
        self.create_subscription(SpeakerArray, "speakers", self._steer, 1)
        self.create_timer(0.1, self._watch)

    def _steer(self, heard: SpeakerArray) -> None:
        self._told = time.monotonic()
        lately = Time.from_msg(heard.header.stamp).nanoseconds - RECENT_NS
        talking = {
            x.id: x for x in heard.speakers if Time.from_msg(x.last_heard).nanoseconds > lately
        }
        # A silent track turns with the head too, so one word is enough to turn all the way.
        speaker = next((x for x in heard.speakers if x.id == self._id), None)
        if talking and self._id not in talking and not (speaker and abs(self._speed) > PROBING):
            speaker = max(talking.values(), key=lambda x: x.confidence)
            self._id = speaker.id
        speed = 0.0
        if speaker and (heard.motion_compensated or speaker.id in talking):
            speed = GAIN * speaker.azimuth * (abs(speaker.azimuth) > CLOSE)
            if not heard.motion_compensated:
                warning = "The localizer has no yaw, so this overshoots. Set its `odometry_topic`."
                self.get_logger().warning(warning, throttle_duration_sec=60)
            elif speaker.front_back_ambiguous and talking and abs(speed) < PROBING:
                speed = math.copysign(PROBING, self._speed or speed)  # it may be right behind
        self.turn(max(-self._fastest, min(speed, self._fastest)))

    def _watch(self) -> None:
        if time.monotonic() - self._told > PATIENCE_SECONDS:
            self.turn(0.0)

    def turn(self, speed: float) -> None:
        """To the left. At rest it publishes nothing, which leaves the topic to others."""
        if speed or self._speed:
            self._speed, message = speed, TwistStamped()
            message.header.stamp = self.get_clock().now().to_msg()
            message.twist.angular.z = float(speed)
            self._output.publish(message if self._stamped else message.twist)


def main() -> int:
    """Run until Ctrl-C, and leave the robot at rest."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = TurnToSpeaker()
    while not stops:
        rclpy.spin_once(node, timeout_sec=0.1)
    node.turn(0.0)
    rclpy.shutdown()
    return 0
