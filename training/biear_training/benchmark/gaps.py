"""The installed localizer with a subscriber on every topic, while its audio keeps breaking off."""

import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from biear_ros.config import NodeConfig
from biear_ros.errors import BiearError
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.benchmark.processes import (
    AUDIO_TOPIC,
    PATIENCE_SECONDS,
    installed,
    private_node,
    start_node,
)
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.sequences import conversation
from biear_training.benchmark.speed import FLOATS, memory_mb

SAMPLE_NS = 10**9 // SAMPLE_RATE
STEP_SAMPLES = 160  # Chunks are multiples of 10 ms, which the diagnostics count exactly.
DAY_NS = 86_400 * 10**9
# Fast DDS may give up on a subscriber that does not answer for a second.
FREEZE_SECONDS = 0.25
EACH_UPDATE = ("speakers", "positions", "voices")


class Subscribers:
    """One on each of the localizer's topics."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self.counts: Counter[str] = Counter()  # of the messages, by topic
        self.update_stamps_ns: list[int] = []
        self.utterances: list[tuple[int, int, int, int]] = []  # id, start and end in ns, samples
        self.diagnosed: dict[str, str] = {}  # the latest values
        self.topics: dict[str, Any] = {}

    def connected(self) -> bool:
        """Subscribe to any new topic, and say whether all have been found."""
        node = self._node
        if ("localizer", node.get_namespace()) not in node.get_node_names_and_namespaces():
            return False
        found = node.get_publisher_names_and_types_by_node("localizer", node.get_namespace())
        for topic, (kind, *_) in found:
            if topic not in self.topics:
                note = partial(self._note, topic.removeprefix(node.get_namespace()).lstrip("/"))
                module, _, name = kind.replace("/", ".").rpartition(".")
                message_type = getattr(import_module(module), name)
                self.topics[topic] = node.create_subscription(message_type, topic, note, 1000)
        matched = all(x.get_publisher_count() for x in self.topics.values())
        return matched and self.counts["statuses"] > 2

    def _note(self, name: str, message: Any) -> None:
        if name == "speakers" and not len(message.q.left):
            name = "statuses"
        self.counts[name] += 1
        if name == "speakers":
            self.update_stamps_ns.append(_ns(message.header.stamp))
        elif name == "utterances":
            times = (_ns(message.start), _ns(message.end))
            self.utterances.append((message.id, *times, len(message.samples)))
        elif name == "diagnostics":
            ours = f"{self._node.get_namespace()[1:]}/"
            for status in (x for x in message.status if x.name.startswith(ours)):
                self.diagnosed.update({x.key: x.value for x in status.values})


class FaultyDriver:
    """Publishes a conversation in real time. It breaks off in six ways."""

    def __init__(self, stack: ExitStack, scene: Array, seed: int, max_lag: float) -> None:
        node = private_node(stack)
        self._scene, self._rng, self._max_lag = scene, np.random.default_rng(seed), max_lag
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        stack.callback(self._executor.shutdown)
        self._output = AudioOutput(node, AUDIO_TOPIC, FLOATS)
        self._parameters = node.create_client(SetParameters, "localizer/set_parameters")
        self.localizer = start_node(stack, node, installed("localizer"), {"max_lag": max_lag})
        self.heard = Subscribers(node)
        self.wait_for(self.heard.connected)
        self.wait_for(lambda: self._output.subscribed and self._parameters.service_is_ready())
        self._earliest_ns = self._stamp_ns = time.time_ns()
        self._due = time.monotonic()
        self.sent_samples = 0
        self.chunks: list[tuple[int, int]] = []  # the stamp and sample index of their edges

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Receive until the condition holds, or the patience is over."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition() and time.monotonic() < deadline:
            if self.localizer.poll() is not None:
                raise BiearError("The localizer has crashed.")
            self._executor.spin_once(timeout_sec=0.002)

    def run(self, seconds: float, seconds_between_faults: float) -> int:
        """Play and break off in turns, and give the number of faults. Each kind has its turn."""
        kinds = (self.gap, self.short_gap, self.jump, self.rewind, self.stall, self.drop)
        faults, start = 0, self._due
        while self._due - start < seconds or faults % len(kinds):
            if not faults % len(kinds):
                order = self._rng.permutation(len(kinds))
            self._play(seconds_between_faults * self._rng.uniform(0.3, 1.7))
            kinds[order[faults % len(kinds)]]()
            faults += 1
        self._play(seconds_between_faults)
        return faults

    def short_gap(self) -> None:
        """Too little is lost to end an utterance."""
        self._lose(self._rng.uniform(0.01, 0.45))

    def gap(self) -> None:
        """Enough is lost to end an utterance, and too little to end a track."""
        self._lose(self._rng.uniform(0.55, 0.95))

    def jump(self) -> None:
        """The microphone is unplugged for a moment."""
        self._lose(self._rng.uniform(1.1, 3.0))

    def rewind(self) -> None:
        """The clock is set back, to a day that the stamps have not had yet."""
        self._earliest_ns = self._stamp_ns = self._earliest_ns - DAY_NS

    def stall(self) -> None:
        """The network holds the chunks up, and then delivers all of them."""
        until = time.monotonic() + self._rng.uniform(1.2, 3.0)
        self.wait_for(lambda: time.monotonic() > until)

    def drop(self) -> None:
        """The localizer gets no processor for longer than `max_lag`."""
        self._set_max_lag(FREEZE_SECONDS / 5)
        self._due = time.monotonic()
        self.localizer.send_signal(signal.SIGSTOP)
        try:
            self._play(FREEZE_SECONDS)
        finally:
            self.localizer.send_signal(signal.SIGCONT)
        self._play(FREEZE_SECONDS)
        self._set_max_lag(self._max_lag)

    def _lose(self, seconds: float) -> None:
        self._stamp_ns += round(seconds * SAMPLE_RATE) * SAMPLE_NS
        self._due += seconds

    def _play(self, seconds: float) -> None:
        end = self._due + seconds
        while self._due < end:
            frames = STEP_SAMPLES * int(self._rng.integers(1, 5))
            self._due += frames / SAMPLE_RATE
            self.wait_for(lambda: time.monotonic() >= self._due)
            rows = np.arange(self.sent_samples, self.sent_samples + frames) % len(self._scene)
            self._output.publish(self._scene[rows].tobytes(), self._stamp_ns)
            self.chunks.append((self._stamp_ns, self.sent_samples))
            self._stamp_ns += frames * SAMPLE_NS
            self.sent_samples += frames
            self.chunks.append((self._stamp_ns, self.sent_samples))

    def _set_max_lag(self, seconds: float) -> None:
        change = Parameter("max_lag", value=float(seconds)).to_parameter_msg()
        self.wait_for(self._parameters.call_async(SetParameters.Request(parameters=[change])).done)


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""
    return {"faulty_driver": Case(lambda minutes: measure(60 * minutes, settings.seed))}


def measure(
    seconds: float,
    seed: int = 0,
    seconds_between_faults: float = 3.0,
    max_lag: float = NodeConfig.max_lag,
    voices: Path = Path("demo/voices"),
) -> Figures:
    """Every update is due, but for the audio that the diagnostics say was dropped."""
    with ExitStack() as stack:
        driver = FaultyDriver(stack, conversation("generic", voices), seed, max_lag)
        heard = driver.heard

        def unanswered() -> int:
            dropped = round(float(heard.diagnosed["dropped_seconds"]) * SAMPLE_RATE)
            due = (driver.sent_samples - dropped) // UPDATE_SAMPLES
            return max(abs(due - heard.counts[topic]) for topic in EACH_UPDATE)

        faults = driver.run(seconds, seconds_between_faults)
        driver.wait_for(lambda: heard.diagnosed and not unanswered())
        statuses = heard.counts["statuses"]
        driver.wait_for(lambda: heard.counts["statuses"] > statuses + 1)  # All has been said.
        peak_mb = memory_mb(driver.localizer.pid, "VmHWM")
    return {
        "topics": len(heard.topics),
        "faults": faults,
        "updates": heard.counts["speakers"],
        "updates_unanswered": unanswered(),
        "failures": int(heard.diagnosed["count"]),
        "dropped_seconds": float(heard.diagnosed["dropped_seconds"]),
        "utterances": len(heard.utterances),
        **_stamp_figures(driver.chunks, heard),
        "peak_mb": peak_mb,
    }


def _stamp_figures(chunks: list[tuple[int, int]], heard: Subscribers) -> Figures:
    """Each stamp is traced back to the index of the sample that was sent with it."""
    stamps, indices = np.array(sorted(chunks)).T

    def sample(stamp_ns: int) -> float:
        return float(np.interp(stamp_ns - stamps[0], stamps - stamps[0], indices))

    ends: dict[int, float] = {}
    overlaps, worst = 0, 0.0
    for id_, start_ns, end_ns, length in heard.utterances:
        overlaps += sample(start_ns) < ends.get(id_, 0) - 1
        ends[id_] = sample(end_ns)
        worst = max(worst, abs(sample(end_ns) - sample(start_ns) - length))
    steps = np.diff([sample(x) for x in heard.update_stamps_ns])
    return {
        "updates_too_soon": int(np.sum(steps < UPDATE_SAMPLES - 1)),
        "utterances_overlapping": overlaps,
        "worst_utterance_stamps_ms": 1000 * worst / SAMPLE_RATE,
    }


def _ns(stamp: Any) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)
