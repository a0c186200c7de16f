"""Subscribing to the head's yaw and to `robot_speaking`, as their publishers require."""

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from biear_ros.audio import body
from biear_ros.config import BodyConfig
from biear_ros.nodes.audio_topics import offered, resolve
from biear_ros.nodes.inbox import Inbox

KINDS = {"joint": JointState, "odometry": Odometry, "robot_speaking": Bool}
QUEUE_DEPTH = 500


class BodyTopics:
    """Keeps the inbox's roles of KINDS subscribed."""

    def __init__(self, node: Node, inbox: Inbox, config: BodyConfig) -> None:
        self._node, self._inbox = node, inbox
        self._topics = {
            x: resolve(node, name, f"{x}_topic") for x, name in body.topics(config).items()
        }
        self._followed: dict[str, QoSProfile] = {}

    def discover(self) -> None:
        """Follow the graph. `robot_speaking` is awaited, so that its first message is not lost."""
        for role, topic in self._topics.items():
            offer, flag = offered(self._node, topic, {body.TYPES[role]}), role == "robot_speaking"
            if not offer and (role in self._followed or not flag):
                continue
            _, reliable, latched = offer or ("", True, False)
            qos = QoSProfile(depth=QUEUE_DEPTH)
            if not reliable:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            elif latched and flag:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            if role not in self._followed or qos != self._followed[role]:
                self._followed[role] = qos
                self._inbox.subscribe(role, KINDS[role], topic, qos)

    def close(self) -> None:
        """Stop receiving."""
        for role in self._followed:
            self._inbox.unsubscribe(role)

    def silence(self) -> str:
        """The yaw's topics that have no publisher, in words."""
        graph, causes = self._node.get_topic_names_and_types(), []
        for role, topic in self._topics.items():
            kind = body.TYPES[role]
            if role != "robot_speaking" and not offered(self._node, topic, {kind}):
                others = [x for x, types in graph if kind in types and x != topic]
                remedy = f"Set {role}_topic to {' or '.join(others)}." if others else ""
                causes.append(f"Nothing publishes {KINDS[role].__name__} on {topic}. {remedy}")
        return " ".join(cause.strip() for cause in causes)
