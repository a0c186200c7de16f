"""Publishing a recording as audio_capture would."""

import array

from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from biear_ros.audio.pcm import PcmFormat, info_topic
from biear_ros.errors import BiearError
from biear_ros.nodes.audio_input import QUEUE_DEPTH, resolve
from biear_ros.nodes.messages import MAKER


class AudioOutput:
    """An audio topic, with its latched audio_info."""

    def __init__(self, node: Node, topic: str, pcm: PcmFormat) -> None:
        self.topic = resolve(node, topic)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._info = node.create_publisher(AudioInfo, info_topic(self.topic), latched)
        self._audio = node.create_publisher(AudioDataStamped, self.topic, QUEUE_DEPTH)
        self.describe(pcm)

    @property
    def subscribed(self) -> bool:
        """Whether anything listens."""
        return bool(self._audio.get_subscription_count())

    def describe(self, pcm: PcmFormat) -> None:
        """The format of the audio that comes next."""
        if pcm.channels > 255:
            raise BiearError("AudioInfo cannot describe more than 255 channels. Keep two of them.")
        self.format = pcm
        self._info.publish(MAKER.audio_info(pcm))

    def publish(self, data: bytes, stamp_ns: int) -> None:
        """One chunk."""
        message = AudioDataStamped(header=MAKER.header(stamp_ns))
        message.audio.data = array.array("B", data)
        self._audio.publish(message)
