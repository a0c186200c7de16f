"""Finding an audio topic, and subscribing as its publisher requires."""

from typing import Any, NamedTuple

from audio_common_msgs import msg as audio_messages
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from biear_ros.audio.channel_topics import (
    ASSUMED_FORMAT,
    ChannelJoiner,
    channel_topics,
    parent_topic,
    too_few_channels,
)
from biear_ros.audio.pcm import DRIVER_REMEDY, PcmFormat, has_mp3_bitrate, info_topic, payload
from biear_ros.errors import BiearError
from biear_ros.messages import SEPARATED_TOPIC
from biear_ros.nodes.inbox import Inbox, ReceivedMessage

DEFAULT_TOPICS = ("audio/audio_stamped", "audio/audio", "audio")
QUEUE_DEPTH = 1000
OTHER_FLAVOUR = (
    "Two packages are called audio_common_msgs, and the publisher has the other one. "
    "Source the driver's workspace before you start the localizer."
)
_PACKAGE = "audio_common_msgs/msg/"
_AUDIO_TYPES = {_PACKAGE + x for x in ("AudioDataStamped", "AudioData", "AudioStamped", "Audio")}
_INSTALLED = {_PACKAGE + name: kind for name, kind in vars(audio_messages).items()}
_TYPES = {"audio": _AUDIO_TYPES & set(_INSTALLED), "info": {_PACKAGE + "AudioInfo"}}
_PLAIN = {_PACKAGE + "AudioData"}
Offer = tuple[str, bool, bool]  # a type, and whether all its publishers are reliable, and latched


class JoinedChunk(NamedTuple):
    """The channel topics' messages as one, which `payload` reads as it does any other."""

    data: bytes
    info: PcmFormat


def resolve(node: Node, topic: str, setting: str = "audio_topic") -> str:
    """The full name of a topic that a user gave."""
    try:
        validate_topic_name(topic)
        return str(node.resolve_topic_name(topic))
    except (NameValidationException, RuntimeError) as error:
        raise BiearError(
            f"{setting} {topic!r} is not a valid topic name. Use letters, digits, _ and /."
        ) from error


def offered(node: Node, topic: str, types: set[str]) -> Offer | None:
    """What the topic's publishers of these types offer, or None if it has no such publisher."""
    found = [p for p in node.get_publishers_info_by_topic(topic) if p.topic_type in types]
    if not found:
        return None
    return (
        found[0].topic_type,
        all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in found),
        all(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in found),
    )


class AudioSubscriptions:
    """Subscribes to audio topics with their publishers' type and QoS, again when those change."""

    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._node, self._inbox = node, inbox
        self._followed: dict[str, tuple[str, Offer]] = {}

    def follow_audio(self, role: str, topic: str, types: set[str] = _TYPES["audio"]) -> bool:
        """Say whether the topic has a publisher."""
        return self._follow(role, topic, types, may_be_latched=False)

    def follow_info(self, role: str, topic: str) -> None:
        """The same for an AudioInfo."""
        self._follow(role, topic, _TYPES["info"], may_be_latched=True)

    def drop(self, role: str) -> None:
        """Stop receiving in one role."""
        self._inbox.unsubscribe(role)
        self._followed.pop(role, None)

    def close(self) -> None:
        """Stop receiving."""
        for role in list(self._followed):
            self.drop(role)

    def _follow(self, role: str, topic: str, types: set[str], may_be_latched: bool) -> bool:
        offer = offered(self._node, topic, types)
        if offer and (topic, offer) != self._followed.get(role):
            kind, reliable, latched = offer
            qos = QoSProfile(depth=QUEUE_DEPTH)
            if not reliable:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            elif latched and may_be_latched:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            self._followed[role] = (topic, offer)
            self._inbox.subscribe(role, _INSTALLED[kind], topic, qos)
        return offer is not None


class AudioTopics:
    """Keeps the inbox's roles `audio` and `info` subscribed, and any topics of single channels."""

    def __init__(self, node: Node, inbox: Inbox, wanted: str, reference: str = "") -> None:
        self._node, self._subscriptions = node, AudioSubscriptions(node, inbox)
        self._candidates = [resolve(node, x) for x in ([wanted] if wanted else DEFAULT_TOPICS)]
        if self._candidates == [reference]:
            raise BiearError("reference_topic is the microphones' own. Name the loudspeaker's.")
        self._candidates = [x for x in self._candidates if x != reference]
        self.topic = self._candidates[0]
        self.publishers: list[str] = []  # the node of each publisher on that topic
        self._info: Any = None  # the latest AudioInfo
        self.channels: dict[str, int] = {}  # the channel topics' numbers; each is its own role
        self._joiner: ChannelJoiner | None = None
        self.warning = ""

    @property
    def played_from_bag(self) -> bool:
        """Whether `ros2 bag play` is publishing."""
        return any("rosbag2_player" in name for name in self.publishers)

    @property
    def from_audio_capture(self) -> bool:
        """Whether the audio is audio_capture's: by its node's name, or else by its audio_info."""
        nodes = {name.rpartition("/")[2] for name in self.publishers}
        return bool(nodes & {"audio_capture", "audio_capture_node"}) or has_mp3_bitrate(self._info)

    def count(self, role: str) -> int:
        """How many publishers the topic of `audio` or `info` has at this moment."""
        topic = self.topic if role == "audio" else info_topic(self.topic)
        return int(self._node.count_publishers(topic))

    def discover(self, flowing: bool) -> None:
        """Follow the graph. The choice of topic stands for as long as audio flows."""
        if not flowing:
            live = (x for x in self._candidates if offered(self._node, x, _TYPES["audio"]))
            if (topic := next(live, self.topic)) != self.topic:
                self.topic, self._info = topic, None
            self._subscriptions.follow_audio("audio", self.topic)
        self._subscriptions.follow_info("info", info_topic(self.topic))
        self._follow_channels()
        found = self._node.get_publishers_info_by_topic(self.topic)
        self.publishers = [f"{x.node_namespace.rstrip('/')}/{x.node_name}" for x in found]

    def joined(
        self, received: list[ReceivedMessage], stand_in: PcmFormat | None
    ) -> list[ReceivedMessage]:
        """The messages, with those of any channel topics joined in place of the mono audio.

        `stand_in` is the format that the parameters give.
        """
        self._info = next((x.message for x in reversed(received) if x.role == "info"), self._info)
        if not self.channels:
            return received
        if not self._joiner:
            pcm = self._described() or stand_in
            self._joiner = ChannelJoiner(self.channels.values(), pcm)
            self.warning = "" if pcm else ASSUMED_FORMAT
        items = []
        for item in received:
            if item.role in self.channels and len(self.channels) > 1:
                time_ns = item.sent_ns or item.received_ns
                data = self._joiner.add(self.channels[item.role], payload(item.message)[0], time_ns)
                if data:
                    chunk = JoinedChunk(data, self._joiner.format)
                    items.append(item._replace(role="audio", message=chunk, sequence=None))
            elif item.role not in ("audio", "info", *self.channels):
                items.append(item)
        return items

    def close(self) -> None:
        """Stop receiving."""
        self._subscriptions.close()

    def silence(self) -> str:
        """Why nothing may be arriving."""
        if len(self.channels) == 1:
            return too_few_channels(parent_topic(self.topic))
        if offered(self._node, self.topic, _TYPES["audio"]):
            return f"No audio is arriving on {self.topic}. Check the microphone and its driver."
        for topic in self._candidates:
            if offer := offered(self._node, topic, _AUDIO_TYPES - _TYPES["audio"]):
                return f"{topic} has {offer[0]}, which is not installed here. {OTHER_FLAVOUR}"
        others = {
            parent_topic(name)
            for name, types in self._node.get_topic_names_and_types()
            if set(types) & _AUDIO_TYPES and self._node.count_publishers(name)
            if not SEPARATED_TOPIC.search(name)
        }
        remedy = (
            f"There is audio on {', '.join(sorted(others))}: set audio_topic to one of these."
            if others
            else f"No topic has audio. {DRIVER_REMEDY} Or launch with source:=microphone."
        )
        return f"Nothing publishes audio on {' or '.join(self._candidates)}. {remedy}"

    def _described(self) -> PcmFormat | None:
        try:
            return PcmFormat.from_info(self._info) if self._info else None
        except BiearError:  # AudioFormat reports it.
            return None

    def _follow_channels(self) -> None:
        """Topics of single channels stand in for audio that is mono, or that nothing describes."""
        channels = {}
        described = self._described()
        if described.channels == 1 if described else not self.count("info"):
            possible = channel_topics(parent_topic(self.topic))
            channels = {
                x: number for x, number in possible.items() if offered(self._node, x, _PLAIN)
            }
        if channels != self.channels:
            for topic in self.channels.keys() - channels.keys():
                self._subscriptions.drop(topic)
            self.channels, self._joiner, self.warning = channels, None, ""
        for topic in channels:
            self._subscriptions.follow_audio(topic, topic, _PLAIN)
