"""The microphone node: publishes the microphones of a sound card, and outlasts its unplugging."""

import math
import time
from dataclasses import dataclass

from rclpy.node import Node

from biear_ros.audio.capture import Capture
from biear_ros.audio.devices import portaudio
from biear_ros.config import Settings, setting
from biear_ros.errors import BiearError
from biear_ros.microphones.array_loading import device_channels
from biear_ros.nodes import parameters
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.audio_topics import DEFAULT_TOPICS
from biear_ros.nodes.diagnostics import PERIOD_SECONDS, Diagnostics, Status
from biear_ros.nodes.running import spin

TURN_SECONDS = 0.2
RETRY_SECONDS = 1.0
RECENT_SECONDS = 10.0  # An overrun stays a warning for this long.
OVERRUN = "Audio was not read from the device in time, and is lost. Free a processor core."


@dataclass(frozen=True, kw_only=True)
class MicrophoneConfig(Settings):
    """The parameters, which are read once, at the start."""

    device: str = setting("", "A name that biear doctor lists, or a part of one.")
    channels: tuple[int, ...] = setting((), "Those to publish, from 0: left first.", (0, 254))
    head: str = setting("generic", "Without `channels`, all of an array's are published.")
    head_receivers: tuple[int, ...] = setting((), "As the localizer has them.", (0, 1023))
    reference_channel: int = setting(-1, "It is published after `channels`.", (-2, 254))
    sample_rate: int = setting(0, "0 is the best that the device takes.", (0, 384_000))
    topic: str = setting(DEFAULT_TOPICS[0], "Where to publish; audio_info goes beside it.")
    frame_id: str = setting("head_link", "For the messages' headers.")


class Microphone(Node):
    """A device that is missing, at the start or later, is waited for."""

    def __init__(self) -> None:
        super().__init__("microphone")
        parameters.declare(self, MicrophoneConfig, read_only=True)
        self._config = parameters.read(self, MicrophoneConfig)
        config = self._config
        self._channels = device_channels(
            config.head, config.head_receivers, config.channels, config.reference_channel
        )
        portaudio()
        self._output = AudioOutput(self, self._config.topic)
        self._diagnostics = Diagnostics(self)
        self._capture: Capture | None = None
        self._problem, self._recording = "Opening the device.", False
        self._overruns = self._losses = 0
        self._failed = self._overran = -math.inf
        self._diagnosed = time.monotonic()

    def work(self) -> None:
        """Publish what comes for a moment."""
        config, now = self._config, time.monotonic()
        if not self._capture and now - self._failed > RETRY_SECONDS:
            self._capture = Capture(config.device, self._channels, config.sample_rate)
        try:
            while (left := now + TURN_SECONDS - time.monotonic()) > 0:
                if self._capture:
                    self._relay(self._capture, left)
                else:
                    time.sleep(left)
        except BiearError as error:
            self._close()
            self._losses += self._recording
            self._failed, self._recording = time.monotonic(), False
            if str(error) != self._problem:
                self._problem = str(error)
                self.get_logger().warning(f"{error} Waiting for it.")
        if now - self._diagnosed >= PERIOD_SECONDS:
            self._diagnosed = now
            self._diagnose(now)

    def wind_up(self) -> None:
        """Free the device."""
        self._close()

    def _relay(self, capture: Capture, timeout: float) -> None:
        packets = capture.read(timeout)
        if capture.overruns:
            self._overruns, capture.overruns = self._overruns + capture.overruns, 0
            self._overran = time.monotonic()
            self.get_logger().warning(OVERRUN, throttle_duration_sec=60)
        clock = self.get_clock()
        shift = clock.now().nanoseconds - time.time_ns() if clock.ros_time_is_active else 0
        for packet in packets:
            if not self._recording:
                self._problem, self._recording = "", True
                self._output.describe(packet.format)
                rate, topic = packet.format.sample_rate, self._output.topic
                self.get_logger().info(f"Recording {capture.name} at {rate} Hz, to {topic}.")
            stamp = max(packet.stamp_ns + shift, 0)
            self._output.publish(packet.data, stamp, self._config.frame_id)

    def _diagnose(self, now: float) -> None:
        level, message = "OK", "Recording."
        if not self._recording:
            level, message = "ERROR", self._problem
        elif now - self._overran < RECENT_SECONDS:
            level, message = "WARN", OVERRUN
        values = {"overruns": self._overruns, "interruptions": self._losses}
        device = self._capture.name if self._capture else self._config.device
        self._diagnostics.publish(device, {"capture": Status(level, message, values)})

    def _close(self) -> None:
        if self._capture:
            self._capture.close()
        self._capture = None


def main() -> int:
    """Run the node."""
    return spin("microphone", Microphone, work=Microphone.work, wind_up=Microphone.wind_up)
