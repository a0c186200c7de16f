"""Subscribing to `reference_topic`, as its publisher requires."""

from rclpy.node import Node

from biear_ros.audio.pcm import info_topic
from biear_ros.audio.reference_chunks import ReferenceChunks
from biear_ros.config import NodeConfig
from biear_ros.nodes.audio_topics import AudioSubscriptions, resolve
from biear_ros.nodes.inbox import Inbox, ReceivedMessage

ROLE, INFO_ROLE = "reference", "reference_info"
ROUNDING_NS = 1_000_000
TRAILING_NS = 250_000_000  # A reference that is further behind the microphones has ended.


class ReferenceInput:
    """Without a topic it does nothing."""

    def __init__(self, node: Node, inbox: Inbox, config: NodeConfig) -> None:
        name = config.reference_topic
        self.topic = resolve(node, name, "reference_topic") if name else ""
        self.chunks = ReferenceChunks(config)
        self._subscriptions = AudioSubscriptions(node, inbox)
        self._has_publisher = True

    @property
    def warning(self) -> str:
        """What is wrong with the topic."""
        if self._has_publisher:
            return self.chunks.problem
        return (
            f"Nothing publishes audio on {self.topic}, so the robot's own sound is not cancelled."
        )

    def discover(self) -> None:
        """Follow the graph."""
        if self.topic:
            self._subscriptions.follow_info(INFO_ROLE, info_topic(self.topic))
            self._has_publisher = self._subscriptions.follow_audio(ROLE, self.topic)

    def note(self, item: ReceivedMessage, now_ns: int) -> None:
        """Take in a message. `now_ns` is the end of the microphones' latest chunk."""
        if item.role == INFO_ROLE:
            self.chunks.describe(item.message)
        else:
            self.chunks.note(item.message, now_ns)

    def trails(self, end_ns: int) -> bool:
        """Whether the reference for the audio up to this stamp is just about to come."""
        its_end_ns = self.chunks.stamped_end_ns
        return bool(its_end_ns) and ROUNDING_NS < end_ns - its_end_ns < TRAILING_NS

    def close(self) -> None:
        """Stop receiving."""
        self._subscriptions.close()
