"""Finding an audio topic, subscribing as its publisher requires, and learning its format."""

from collections import deque
from collections.abc import Callable
from typing import Any

from audio_common_msgs import msg as audio_messages
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name

from biear_ros.audio.pcm import (
    DRIVER_REMEDY,
    Packet,
    PcmFormat,
    info_topic,
    payload,
    unknown_format,
)
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError

DEFAULT_TOPICS = ("audio/audio_stamped", "audio/audio", "audio")
AUDIO_TYPES = ("audio_common_msgs/msg/AudioDataStamped", "audio_common_msgs/msg/AudioData")
INFO_TYPES = ("audio_common_msgs/msg/AudioInfo",)
QUEUE_DEPTH = 1000
HELD_BYTES = 2_000_000  # audio kept while its format is not known
HELD_NS = 2_000_000_000


def resolve(node: Node, topic: str) -> str:
    """The full name of a topic that a user gave."""
    try:
        validate_topic_name(topic)
        return str(node.resolve_topic_name(topic))
    except (NameValidationException, RuntimeError) as error:
        raise BiearError(
            f"audio_topic {topic!r} is not a valid topic name. Use one such as /audio/audio."
        ) from error


class AudioInput:
    """Hands packets to `deliver`, which may raise BiearError to refuse them."""

    def __init__(
        self, node: Node, config: RecordingConfig, deliver: Callable[[Packet], None]
    ) -> None:
        self._node, self._deliver = node, deliver
        wanted = [config.audio_topic] if config.audio_topic else DEFAULT_TOPICS
        self._candidates = [resolve(node, topic) for topic in wanted]
        self._topic = self._candidates[0]
        self._stand_in = self._format = PcmFormat.from_config(config)
        self._subscriptions: dict[str, tuple[Any, Subscription]] = {}
        self._held: deque[tuple[bytes, int, int]] = deque()
        self._held_bytes = 0
        self._refusal = ""  # of the last audio_info
        self.problem = ""  # why the last chunk could not be heard
        self.chunks = 0

    def discover(self, flowing: bool) -> None:
        """Follow the graph. The choice of topic stands for as long as audio flows."""
        if not flowing:
            live = (t for t in self._candidates if self._offer(t, AUDIO_TYPES))
            topic = next(live, self._topic)
            if topic != self._topic:
                self._topic, self._format, self._refusal = topic, self._stand_in, ""
            self._follow("audio", self._topic, AUDIO_TYPES, self._on_audio)
        self._follow("info", info_topic(self._topic), INFO_TYPES, self._on_info)

    def close(self) -> None:
        """Stop receiving."""
        for _, subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)
        self._subscriptions.clear()

    def silence(self) -> str:
        """Why nothing may be arriving."""
        if self._offer(self._topic, AUDIO_TYPES):
            return f"No audio is arriving on {self._topic}. Check the microphone and its driver."
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if set(types) & set(AUDIO_TYPES) and self._node.count_publishers(name)
        ]
        remedy = (
            f"There is audio on {', '.join(sorted(others))}: set audio_topic to one of these."
            if others
            else f"No topic has AudioDataStamped or AudioData messages. {DRIVER_REMEDY}"
        )
        return f"Nothing publishes audio on {' or '.join(self._candidates)}. {remedy}"

    def _offer(self, topic: str, types: tuple[str, ...]) -> tuple[str, bool, bool] | None:
        """The type on a topic, and whether all its publishers are reliable, and latched."""
        found = [p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in types]
        if not found:
            return None
        return (
            found[0].topic_type,
            all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in found),
            all(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in found),
        )

    def _follow(
        self, role: str, topic: str, types: tuple[str, ...], callback: Callable[[Any], None]
    ) -> None:
        offer = self._offer(topic, types)
        current, subscription = self._subscriptions.get(role, (None, None))
        if offer is None or (topic, offer) == current:
            return
        if subscription is not None:
            self._node.destroy_subscription(subscription)
        kind, reliable, latched = offer
        qos = QoSProfile(depth=QUEUE_DEPTH)
        if not reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if latched and role == "info":
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        message = getattr(audio_messages, kind.rsplit("/", 1)[-1])
        self._subscriptions[role] = (
            (topic, offer),
            self._node.create_subscription(message, topic, callback, qos),
        )

    def _on_info(self, info: Any) -> None:
        try:
            self._format, self._refusal = PcmFormat.from_info(info), ""
        except BiearError as error:
            self._format, self._refusal = None, str(error)
        self._release()

    def _on_audio(self, message: Any) -> None:
        self.chunks += 1
        data, stamp = payload(message)
        now = self._node.get_clock().now().nanoseconds
        self._held.append((data, stamp, now))
        self._held_bytes += len(data) + 100
        self._release()
        while self._held and (self._held_bytes > HELD_BYTES or now - self._held[0][2] > HELD_NS):
            self._take()

    def _release(self) -> None:
        if self._format is None:
            self.problem = self._refusal or unknown_format(self._topic)
            return
        while self._held:
            data, stamp, arrival = self._take()
            try:
                self._deliver(Packet(data, self._format, stamp, arrival))
                self.problem = ""
            except BiearError as error:
                self.problem = str(error)

    def _take(self) -> tuple[bytes, int, int]:
        self._held_bytes -= len(self._held[0][0]) + 100
        return self._held.popleft()
