"""Subscribing to the head's yaw and to `robot_speaking`, as their publishers require."""

import math
import time
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from biear_ros.audio.body import TYPES, Body, topics
from biear_ros.config import NodeConfig
from biear_ros.nodes.audio_topics import offered, resolve
from biear_ros.nodes.inbox import Inbox

KINDS = {"joint": JointState, "odometry": Odometry, "robot_speaking": Bool}
FLAG = "robot_speaking"
QUEUE_DEPTH = 500
WARNING_SECONDS = 10.0  # A flag that has run out stays a warning for this long.


class BodyTopics:
    """Keeps the inbox's roles of KINDS subscribed, and hands their messages to a Body."""

    def __init__(self, node: Node, inbox: Inbox, config: NodeConfig, body: Body) -> None:
        self._node, self._inbox, self._body = node, inbox, body
        self._topics = {x: resolve(node, name, f"{x}_topic") for x, name in topics(config).items()}
        self._followed: dict[str, QoSProfile] = {}
        self._timeout = config.robot_speaking_timeout
        self._raised = self._expired = -math.inf  # These are times of the monotonic clock.
        self._flag_publishers: set[bytes] = set()  # One of these has made the flag true.

    @property
    def warning(self) -> str:
        """What to say for a while after the flag has run out."""
        if time.monotonic() - self._expired > WARNING_SECONDS:
            return ""
        return (
            f"{self._topics[FLAG]} was true for {self._timeout:g} s, and its publisher has gone, "
            "so hearing resumes. If the robot speaks for longer, raise robot_speaking_timeout."
        )

    def note(self, role: str, message: Any, arrival_ns: int) -> None:
        """Take in a message."""
        if role == FLAG and message.data:
            self._raised, self._flag_publishers = time.monotonic(), self._publishers_of_flag()
        self._body.note(role, message, arrival_ns)

    def discover(self) -> None:
        """Follow the graph. `robot_speaking` is awaited, so that its first message is not lost."""
        for role, topic in self._topics.items():
            offer = offered(self._node, topic, {TYPES[role]})
            if not offer and role != FLAG:
                continue
            _, reliable, latched = offer or ("", True, False)
            qos = QoSProfile(depth=QUEUE_DEPTH)
            if not reliable:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            elif latched and role == FLAG:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            if role not in self._followed or qos != self._followed[role]:
                self._followed[role] = qos
                self._inbox.subscribe(role, KINDS[role], topic, qos)
        self._expire_flag()

    def close(self) -> None:
        """Stop receiving."""
        for role in self._followed:
            self._inbox.unsubscribe(role)

    def silence(self) -> str:
        """The yaw's topics that have no publisher, in words."""
        graph, causes = self._node.get_topic_names_and_types(), []
        for role, topic in self._topics.items():
            kind = TYPES[role]
            if role != FLAG and not offered(self._node, topic, {kind}):
                others = [x for x, types in graph if kind in types and x != topic]
                remedy = f"Set {role}_topic to {' or '.join(others)}." if others else ""
                causes.append(f"Nothing publishes {KINDS[role].__name__} on {topic}. {remedy}")
        return " ".join(cause.strip() for cause in causes)

    def _expire_flag(self) -> None:
        """A true holds for as long as its publisher lives, and else until the timeout."""
        now = time.monotonic()
        if not (self._body.speaking and 0 < self._timeout < now - self._raised):
            return
        if not self._flag_publishers or self._flag_publishers - self._publishers_of_flag():
            self._body.speaking, self._expired = False, now

    def _publishers_of_flag(self) -> set[bytes]:
        found = self._node.get_publishers_info_by_topic(self._topics[FLAG])
        return {bytes(x.endpoint_gid) for x in found}
