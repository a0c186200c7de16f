"""The hri_voices node: the localizer's speakers as the voices of REP-155 (ROS4HRI)."""

import hashlib
import math
import random
import string
import time

import numpy as np
from audio_common_msgs.msg import AudioData
from geometry_msgs.msg import Point, TransformStamped, Vector3
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from biear_ros.errors import BiearError
from biear_ros.msg import PersonArray, Position, PositionArray, Transcript, Voice, VoiceArray
from biear_ros.nodes.audio_output import mono_audio_data
from biear_ros.nodes.markers import point_of
from biear_ros.nodes.running import spin

VOICES = "/humans/voices"  # The REP and libhri fix this name, whatever our namespace is.
MATCHES = "/humans/candidate_matches"
STALE_SECONDS = 2.0  # After this long without a message from the localizer, all voices are gone.
FAREWELLS, FAREWELL_SECONDS = 5, 0.1  # The last list is sent this often, and this far apart.
# A subscriber can only come after a voice is announced, and so after its first word. One that asks
# for durability still gets the last 2 s.
AUDIO_QOS = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATEST_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NO_HRI_MSGS = (
    "hri_msgs is missing, and only this node needs it. Run `sudo apt install "
    "ros-$ROS_DISTRO-hri-msgs`, or build https://github.com/ros4hri/hri_msgs in your workspace."
)


class VoiceTopics:
    """The publishers of one voice."""

    def __init__(self, node: Node, id_: str, speech_kind: type) -> None:
        self._node, self.id = node, id_
        self._audio = node.create_publisher(AudioData, f"{VOICES}/{id_}/audio", AUDIO_QOS)
        self._speaking = node.create_publisher(Bool, f"{VOICES}/{id_}/is_speaking", LATEST_QOS)
        self.speech = node.create_publisher(speech_kind, f"{VOICES}/{id_}/speech", LATEST_QOS)

    def publish(self, voice: Voice, sample_count: int) -> None:
        """The stream has no stamps, so silence keeps its time while the speaker is silent."""
        samples = np.asarray(voice.samples) if len(voice.samples) else np.zeros(sample_count)
        self._audio.publish(mono_audio_data(samples))
        # libhri subscribes late and without durability, so it would miss a change that came once.
        self._speaking.publish(Bool(data=voice.speaking))

    def close(self) -> None:
        """Free the publishers."""
        self._speaking.publish(Bool(data=False))
        for publisher in (self._audio, self._speaking, self.speech):
            self._node.destroy_publisher(publisher)


class HriVoices(Node):
    """A voice lasts as long as its speaker's track, and so through a pause."""

    def __init__(self) -> None:
        super().__init__("hri_voices")
        try:
            from hri_msgs.msg import IdsList, IdsMatch, LiveSpeech
        except ImportError as error:
            raise BiearError(NO_HRI_MSGS) from error
        self._tracked = self.create_publisher(IdsList, f"{VOICES}/tracked", LATEST_QOS)
        self._matches = self.create_publisher(IdsMatch, MATCHES, 100)
        self._transforms = self.create_publisher(TFMessage, "/tf", 100)
        self._voices: dict[int, VoiceTopics] = {}  # by the track's id
        self._prefix, self._received = _new_prefix(), -math.inf
        self.create_subscription(VoiceArray, "voices", self._on_voices, 100)
        self._positions: dict[int, Position] = {}
        self.create_subscription(PositionArray, "positions", self._on_positions, 1)
        self.create_subscription(PersonArray, "people", self._on_people, 10)
        self._speech_kind = LiveSpeech
        self.create_subscription(Transcript, "transcripts", self._on_transcript, 10)
        self.create_timer(0.5, self._expire, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def wind_up(self) -> None:
        """libhri keeps a voice until a list comes without it.

        It subscribes with best effort, and so may miss a list that comes just before we exit.
        """
        for _ in range(FAREWELLS):
            self._forget()
            time.sleep(FAREWELL_SECONDS)
        self._tracked.wait_for_all_acked(Duration(seconds=1))

    def _on_voices(self, message: VoiceArray) -> None:
        self._received = time.monotonic()
        self._track([voice.source.id for voice in message.voices], message.header)
        transforms = []
        for voice in message.voices:
            topics = self._voices[voice.source.id]
            topics.publish(voice, message.sample_count)
            point = point_of(voice.source, self._positions.get(voice.source.id))
            transforms.append(_transform(point, message.header, topics.id))
        if transforms:
            self._transforms.publish(TFMessage(transforms=transforms))

    def _on_positions(self, message: PositionArray) -> None:
        self._positions = {x.id: x for x in message.positions}

    def _on_people(self, message: PersonArray) -> None:
        kind = self._matches.msg_type
        for person in (x for x in message.people if x.name and x.id in self._voices):
            # An enrolled name gives the same id in every run, and one that suits a topic's name.
            digest = hashlib.sha256(person.name.encode()).hexdigest()[:10]
            person_id = f"p{digest}" if person.enrolled else f"{self._prefix}_{person.name}"
            voice = {"id1": self._voices[person.id].id, "id1_type": kind.VOICE}
            self._matches.publish(
                kind(**voice, id2=person_id, id2_type=kind.PERSON, confidence=person.probability)
            )

    def _on_transcript(self, heard: Transcript) -> None:
        if topics := self._voices.get(heard.id):
            fields = {"header": heard.header, "final": heard.text, "confidence": heard.confidence}
            topics.speech.publish(self._speech_kind(**fields))

    def _expire(self) -> None:
        if time.monotonic() - self._received > STALE_SECONDS:
            self._forget()

    def _forget(self) -> None:
        self._prefix = _new_prefix()  # A localizer that starts again counts from 1 again.
        self._track([], Header(stamp=self.get_clock().now().to_msg()))

    def _track(self, ids: list[int], header: Header) -> None:
        for id_ in self._voices.keys() - set(ids):
            self._voices.pop(id_).close()
        for id_ in ids:
            if id_ not in self._voices:
                self._voices[id_] = VoiceTopics(self, f"{self._prefix}_{id_}", self._speech_kind)
        names = [topics.id for topics in self._voices.values()]
        self._tracked.publish(self._tracked.msg_type(header=header, ids=names))


def _new_prefix() -> str:
    """Ids must be unique, and a part of a topic's name must not begin with a digit."""
    return "".join(random.choices(string.ascii_lowercase, k=5))


def _transform(point: Point, header: Header, id_: str) -> TransformStamped:
    """The voice's place. The REP gives its orientation no meaning."""
    transform = TransformStamped(header=header, child_frame_id=f"voice_{id_}")
    transform.transform.translation = Vector3(x=point.x, y=point.y, z=point.z)
    return transform


def main() -> int:
    """Run the node."""
    return spin("hri_voices", HriVoices, wind_up=HriVoices.wind_up)
