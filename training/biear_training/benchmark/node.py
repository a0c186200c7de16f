"""The installed localizer over DDS in real time, beside a subscriber that does nothing."""

import itertools
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from biear_ros.msg import SpeakerArray
from rclpy.qos import QoSProfile

from biear_ros.config import CLAP_HUB_NAME, ENGINES
from biear_ros.errors import BiearError
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.inbox import Inbox
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS
from biear_training.benchmark.processes import (
    AUDIO_TOPIC,
    PATIENCE_SECONDS,
    installed,
    private_node,
    start_node,
)
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.speed import CHUNK_NS, FLOATS, busy_room, children, memory_mb

BARE = """
import rclpy
from audio_common_msgs import msg
rclpy.init()
node = rclpy.create_node("bare")
kind = getattr(msg, "AudioStamped", None) or msg.AudioDataStamped
node.create_subscription(kind, "audio/audio_stamped", lambda _: None, 1000)
rclpy.spin(node)
"""
# One fault comes in every ten seconds, and lasts for this many chunks.
FAULTS = {"drop": 20, "double": 20, "burst": 50, "nan": 5, "cut": 1, "dead": 150, "unplug": 250}
PROMPT = "a baby crying"


class Driver:
    """Sends chunks, and knows when each update's last sample was captured and sent."""

    def __init__(self, node: Any) -> None:
        self.output, self._inbox = AudioOutput(node, AUDIO_TOPIC, FLOATS), Inbox(node)
        self._inbox.subscribe("speakers", SpeakerArray, "speakers", QoSProfile(depth=100))
        self._samples = 0
        self.awaited: deque[tuple[int, int]] = deque()
        self.connected = False  # Once one message has come, no later one is missed.
        self.latencies_ms: list[float] = []
        self.stamp_errors_ms: list[float] = []

    def send(self, data: bytes, stamp_ns: int) -> None:
        """Send a chunk that is to be heard."""
        frames = len(data) // FLOATS.frame_bytes
        missing = UPDATE_SAMPLES - self._samples % UPDATE_SAMPLES
        self._samples += frames
        if frames >= missing:
            self.awaited.append((stamp_ns + missing * 10**9 // SAMPLE_RATE, time.time_ns()))
        self.output.publish(data, stamp_ns)

    def wait(self, until_ns: int) -> None:
        """Sleep until then, and note the answers so far."""
        time.sleep(max(until_ns - time.time_ns(), 0) / 1e9)
        for _, message, _, received, _ in self._inbox.take(0):
            self.connected = True
            if message.prompt_status == SpeakerArray.FAILED:
                raise BiearError(message.detail)
            if len(message.q.left):
                captured, sent = self.awaited.popleft()
                stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
                self.latencies_ms.append((received - sent) / 1e6)
                self.stamp_errors_ms.append(abs(stamp - captured) / 1e6)

    def wait_for(self, condition: Callable[[], bool]) -> None:
        """Note the answers until the condition holds, or the patience is over."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition() and time.monotonic() < deadline:
            self.wait(time.time_ns() + CHUNK_NS)

    def play(self, chunks: list[Any], faults: bool) -> Iterator[None]:
        """Yields after every chunk's time."""
        start, held = time.time_ns(), []
        for number, chunk in enumerate(itertools.cycle(chunks)):
            stamp, (period, place) = start + number * CHUNK_NS, divmod(number, 1000)
            fault = list(FAULTS)[period % len(FAULTS)]
            fault = fault if faults and 0 <= place - 500 < FAULTS[fault] else ""
            self.wait(stamp + CHUNK_NS)
            gains = np.array({"nan": [np.nan, 1], "dead": [1, 0]}.get(fault, 1), np.float32)
            data = (chunk * gains).tobytes()[: 1001 if fault == "cut" else None]
            held += [] if fault in ("drop", "unplug") else [(data, stamp)]
            while held and fault != "burst":
                self.send(*held.pop(0))
            if fault == "double":
                self.output.publish(data, stamp)
            yield


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""

    def case(faults: bool = False, engine: str | None = None) -> Case:
        return Case(lambda minutes: measure(60 * minutes, faults, engine, settings.listener.clap))

    return {"plain": case(), "faults": case(faults=True), **{x: case(engine=x) for x in ENGINES}}


def measure(
    seconds: int, faults: bool, engine: str | None = None, clap: str = CLAP_HUB_NAME
) -> Figures:
    """Load and memory count from the end of the first tenth of the time.

    With an `engine` a prompt is set, and its process counts too.
    """
    with ExitStack() as stack:
        node = private_node(stack)
        driver, chunks = Driver(node), busy_room()

        def start(subscribers: int, command: list[str], parameters: dict[str, str]) -> int:
            process = start_node(stack, node, command, parameters)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while node.count_subscribers(driver.output.topic) < subscribers:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BiearError("A node did not start. Run `biear doctor`.")
                time.sleep(0.005)
            return process.pid

        bare = start(1, [sys.executable, "-c", BARE], {})
        started = time.time_ns()
        prompt = {"prompt": PROMPT, "prompt_engine": engine, "clap": clap} if engine else {}
        # Answers are paired with the audio by their order, so the node must drop none.
        ours = start(2, installed("localizer"), {"max_lag": "0", **prompt})
        ready_seconds = (time.time_ns() - started) / 1e9
        driver.wait_for(lambda: driver.connected and driver.output.subscribed)
        playing = driver.play(chunks, faults)
        readings = []
        for count in (10 * seconds, 90 * seconds):
            deque(itertools.islice(playing, count), 0)
            readings.append([time.monotonic(), _spent(ours), _spent(bare), _memory(ours)])
        driver.wait_for(lambda: not driver.awaited)
        if np.isnan(peak := _memory(ours, "VmHWM")):
            raise BiearError("The localizer has crashed.")
    elapsed, our_time, bare_time, _ = np.diff(readings, axis=0)[0]
    return {
        "percent_of_one_core": 100 * our_time / elapsed,
        "bare_subscriber_percent": 100 * bare_time / elapsed,
        "median_latency_ms": float(np.median(driver.latencies_ms)),
        "p99_latency_ms": float(np.percentile(driver.latencies_ms, 99)),
        "first_update_s": ready_seconds + UPDATE_SECONDS + driver.latencies_ms[0] / 1000,
        "mb_after_a_tenth": readings[0][3],
        "mb_at_the_end": readings[1][3],
        "peak_mb": peak,
        "worst_stamp_error_ms": max(driver.stamp_errors_ms),
        "updates_unanswered": len(driver.awaited),
    }


def _memory(pid: int, field: str = "VmRSS") -> float:
    return sum(memory_mb(x, field) for x in (pid, *children(pid)))


def _spent(pid: int) -> float:
    family = (pid, *children(pid))
    stats = (Path(f"/proc/{x}/stat").read_text().rsplit(")", 1)[1].split() for x in family)
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")
