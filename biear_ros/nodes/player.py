"""The player node: publishes an audio file or a bag as audio_capture would."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from biear_ros.audio.pcm import Packet
from biear_ros.config import RecordingConfig, setting
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import open_recording, rechunk
from biear_ros.msg import SpeakerArray
from biear_ros.nodes import parameters
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.audio_topics import DEFAULT_TOPICS
from biear_ros.nodes.body_output import BodyOutput
from biear_ros.nodes.running import RosLog, spin
from biear_ros.paths import user_path

SETTLE_SECONDS = 0.5  # It waits this long after a subscriber appears, and after the last chunk.
MAX_LATE_SECONDS = 0.2  # It makes up for no more than this.


@dataclass(frozen=True, kw_only=True)
class PlayerConfig(RecordingConfig):
    """`audio_topic` and the body's topics are those to read in a bag."""

    path: str = setting("", "An audio file or a bag.")
    topic: str = setting(DEFAULT_TOPICS[0], "Where to publish; audio_info goes beside it.")
    chunk_ms: float = setting(20.0, "The longest chunk.", (1, 1000))
    speed: float = setting(1.0, "Seconds of audio for each second.", (0.01, 20))
    start_stamp: float = setting(0.0, "The first sample's stamp in seconds; 0 is now.", (0, 2e9))
    await_prompts: bool = setting(False, "Start only once `speakers` says that CLAP has loaded.")


class Player(Node):
    """Waits for a subscriber, plays once, and is then finished."""

    def __init__(self) -> None:
        super().__init__("player")
        parameters.declare(self, PlayerConfig)
        self._config = config = parameters.read(self, PlayerConfig)
        if not config.path:
            raise BiearError("Nothing to play. Set the parameter `path` to an audio file or a bag.")
        logging.getLogger("biear_ros").addHandler(RosLog(self))
        self._packets = rechunk(_read(config), config.chunk_ms / 1000)
        self._next: Packet | None = next(self._packets)
        self._output = AudioOutput(self, config.topic, self._next.format)
        self._body = BodyOutput(self, config)
        self._start: float | None = None
        self._start_ns = 0
        self._played = self._ended = 0.0
        self._chunk_seconds = config.chunk_ms / 1000 / config.speed
        self.finished = False
        self._loading = config.await_prompts
        if self._loading:
            self.create_subscription(SpeakerArray, "speakers", self._note_prompts, 10)
        self.create_timer(0.01, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        topic = self._output.topic
        self.get_logger().info(f"Playing {config.path} on {topic}, once something subscribes.")

    def _note_prompts(self, message: SpeakerArray) -> None:
        self._loading = message.prompt_status == SpeakerArray.LOADING

    def _tick(self) -> None:
        if self._start is None:
            if self._output.subscribed and not self._loading:
                self._start = time.monotonic() + SETTLE_SECONDS
                start_ns = self.get_clock().now().nanoseconds + round(SETTLE_SECONDS * 1e9)
                self._start_ns = round(self._config.start_stamp * 1e9) or start_ns
            return
        # After a stall it goes on at its pace, since a burst would overrun the localizer.
        due = self._start + self._played / self._config.speed
        self._start += max(time.monotonic() - due - MAX_LATE_SECONDS - self._chunk_seconds, 0)
        elapsed = (time.monotonic() - self._start) * self._config.speed
        while self._next is not None:
            packet, pcm = self._next, self._next.format
            duration = len(packet.data) / pcm.frame_bytes / pcm.sample_rate
            if self._played + duration > elapsed:
                return
            if pcm != self._output.format:
                self._output.describe(pcm)
            stamp = self._start_ns + round(self._played * 1e9)
            self._body.publish(packet, stamp - packet.start_ns)
            self._output.publish(packet.data, stamp)
            self._played += duration
            self._next = next(self._packets, None)
        self._ended = self._ended or time.monotonic()
        if time.monotonic() - self._ended > SETTLE_SECONDS:
            self._output.await_delivery()
            self.get_logger().info(f"Played {self._played:.1f} s.")
            self.finished = True


def _read(config: PlayerConfig) -> Iterator[Packet]:
    with open_recording(user_path(config.path), config) as recording:
        recording.suggest_yaw()
        yield from recording.packets()


def main() -> int:
    """Run the node."""
    return spin("player", Player, lambda player: player.finished)
