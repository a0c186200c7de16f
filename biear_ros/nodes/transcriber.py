"""The transcriber node: utterances in, `transcripts` out. It runs apart from the localizer."""

import logging
import math
import os
import time
from collections import deque

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

from biear_ros.config import TranscriberConfig
from biear_ros.msg import PersonUtterance, Transcript
from biear_ros.nodes import parameters
from biear_ros.nodes.diagnostics import PERIOD_SECONDS, Diagnostics, Status
from biear_ros.nodes.inbox import Inbox
from biear_ros.nodes.running import RosLog, spin
from biear_ros.schema import no_such_setting
from biear_ros.words.transcriber import Transcriber

NICENESS = 3  # On a busy computer, the localizer comes first.
MAX_WAITING = 20  # Past this many utterances, the oldest is dropped.
BEHIND_SECONDS, WARNING_SECONDS = 5.0, 30.0
ENDING_SECONDS = 4.0  # ros2 launch gives a node five seconds to end.
BEHIND = (
    "The transcripts are {:.0f} s late, and {} utterances were dropped. "
    "Set whisper to openai/whisper-tiny, or raise threads."
)


class TranscriberNode(Node):
    """Utterances are read in the order in which they ended."""

    def __init__(self) -> None:
        super().__init__("transcriber")
        logging.getLogger("biear_ros").addHandler(RosLog(self))
        parameters.declare(self, TranscriberConfig, read_only=True)
        for name in parameters.unknown(self):
            self.get_logger().warning(f"{no_such_setting(TranscriberConfig, name)} It is ignored.")
        config = parameters.read(self, TranscriberConfig)
        self._output = self.create_publisher(Transcript, "transcripts", 100)
        self._inbox, self._diagnostics = Inbox(self), Diagnostics(self)
        # It subscribes first, so what is said while Whisper loads is kept.
        self._inbox.subscribe("", PersonUtterance, "people/utterances", QoSProfile(depth=100))
        self._transcriber = Transcriber(config)
        self._waiting: deque[tuple[int, PersonUtterance]] = deque()  # each with when it came
        self._counts = dict.fromkeys(("transcribed", "background", "not_speech", "dropped"), 0)
        self._warning, self._warned, self._diagnosed = "", -math.inf, -math.inf
        self._took_s = 0.0  # for the last utterance
        self.get_logger().info(f"Transcribing with {config.whisper}.")

    def work(self) -> None:
        """Transcribe one utterance, or wait briefly for one."""
        self._receive()
        if self._waiting:
            self._transcribe(*self._waiting.popleft())
        if time.monotonic() - self._diagnosed >= PERIOD_SECONDS:
            self._diagnosed = time.monotonic()
            self._diagnostics.publish("", {"words": self._status()})

    def wind_up(self) -> None:
        """The localizer gives its last utterances as it ends, which is at the same moment."""
        start = time.monotonic()
        while time.monotonic() - start < (ENDING_SECONDS - self._took_s if self._waiting else 1.0):
            self._receive()
            if self._waiting and time.monotonic() - start < ENDING_SECONDS - self._took_s:
                self._transcribe(*self._waiting.popleft())
        if self._waiting:
            self.get_logger().warning(f"{len(self._waiting)} utterances were not transcribed.")
        self._output.wait_for_all_acked(Duration(seconds=0.5))

    def _receive(self) -> None:
        for item in self._inbox.take(0 if self._waiting else 0.1):
            if item.message.background:
                self._counts["background"] += 1
            else:
                self._waiting.append((item.received_ns, item.message))
        while len(self._waiting) > MAX_WAITING:
            self._counts["dropped"] += 1
            self._warn(self._waiting.popleft()[0])

    def _transcribe(self, received_ns: int, said: PersonUtterance) -> None:
        if time.time_ns() - received_ns > BEHIND_SECONDS * 1e9:
            self._warn(received_ns)
        utterance, start = said.utterance, time.monotonic()
        words = self._transcriber.transcribe(np.asarray(utterance.samples))
        self._took_s = time.monotonic() - start
        self._counts["transcribed" if words.text else "not_speech"] += 1
        if words.text:
            shared = ("header", "id", "start", "end", "azimuth", "continues")
            message = Transcript(**{x: getattr(utterance, x) for x in shared}, **words._asdict())
            message.person, message.enrolled = said.person, said.enrolled
            message.wake = bool(words.wake_phrase)
            self._output.publish(message)

    def _warn(self, received_ns: int) -> None:
        self._warning = BEHIND.format((time.time_ns() - received_ns) / 1e9, self._counts["dropped"])
        self._warned = time.monotonic()
        self.get_logger().warning(self._warning, throttle_duration_sec=WARNING_SECONDS)

    def _status(self) -> Status:
        values = {**self._counts, "waiting": len(self._waiting)}
        if time.monotonic() - self._warned < WARNING_SECONDS:
            return Status("WARN", self._warning, values)
        if not self.count_publishers(self.resolve_topic_name("people/utterances")):
            return Status("WARN", "No localizer runs in this namespace.", values)
        return Status("OK", "It keeps up.", values)


def main() -> int:
    """Run the node."""
    os.nice(NICENESS)
    return spin(
        "transcriber", TranscriberNode, work=TranscriberNode.work, wind_up=TranscriberNode.wind_up
    )
