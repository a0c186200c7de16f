"""Publishing a recording's yaw, flag and reference again, apart from the robot's own topics."""

import math

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from biear_ros.audio import body
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.config import BodyConfig
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.body_input import KINDS, QUEUE_DEPTH
from biear_ros.nodes.messages import MAKER

TOPICS = {
    "joint": "player/joint_states",
    "odometry": "player/odom",
    "robot_speaking": "player/robot_speaking",
}
REFERENCE_TOPIC = "player/reference/audio_stamped"


def followers_settings(config: BodyConfig) -> dict[str, object]:
    """The settings of a localizer that is to hear what is played with `config`."""
    topics = {f"{role}_topic": TOPICS[role] for role in body.topics(config)}
    if config.reference_topic:
        topics |= {"reference_topic": REFERENCE_TOPIC, "reference_format": ""}
    return {name: getattr(config, name) for name in vars(BodyConfig())} | topics


class BodyOutput:
    """Call `publish` before a packet's audio is published."""

    def __init__(self, node: Node, config: BodyConfig) -> None:
        self._config, self.speaking = config, False
        self._publishers = {
            role: node.create_publisher(KINDS[role], TOPICS[role], QUEUE_DEPTH)
            for role in body.topics(config)
        }
        self._reference = AudioOutput(node, REFERENCE_TOPIC) if config.reference_topic else None
        self._reference_format: PcmFormat | None = None

    @property
    def subscribed(self) -> bool:
        """Whether something listens to each topic."""
        if self._reference and not self._reference.subscribed:
            return False
        return all(x.get_subscription_count() for x in self._publishers.values())

    def say(self, speaking: bool) -> None:
        """Publish the flag, if it has changed."""
        if speaking != self.speaking:
            self.speaking = speaking
            self._publishers["robot_speaking"].publish(Bool(data=speaking))

    def publish(self, packet: Packet, shift_ns: int = 0) -> None:
        """Publish the packet's flag, reference and yaws, with `shift_ns` added to the stamps."""
        self.say(packet.robot_speaking)
        if output := self._reference:
            for chunk in packet.reference:
                if chunk.format != self._reference_format:
                    self._reference_format = chunk.format
                    output.describe(chunk.format)
                output.publish(chunk.data, max(chunk.stamp_ns + shift_ns, 0))
        for reading in packet.yaws:
            header = MAKER.header(max(reading.stamp_ns + shift_ns, 0), reading.frame)
            if reading.part == "odometry":
                message = Odometry(header=header)
                pose, (x, y, yaw_deg) = (
                    message.pose.pose,
                    reading.base or (0.0, 0.0, reading.degrees),
                )
                pose.position.x, pose.position.y = x, y
                half = math.radians(yaw_deg) / 2
                pose.orientation.z, pose.orientation.w = math.sin(half), math.cos(half)
            else:
                position = [self._config.joint_sign * math.radians(reading.degrees)]
                message = JointState(header=header, name=[self._config.joint], position=position)
            self._publishers[reading.part].publish(message)
