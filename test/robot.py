"""The rest of a robot: it starts the installed nodes, publishes audio, and reads what they say."""

import array
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from biear_ros.msg import SpeakerArray
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile

from scenery import RATE, ROOT

START_SECONDS = 1000
PATIENCE_SECONDS = 300  # Only a test that fails waits so long.
# Fast DDS destroys the shared-memory port of a subscriber that does not answer for a second, and
# it may then never get another message. So no subscriber is frozen for longer than this.
FREEZE_SECONDS = 0.3


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


def seconds(stamp):
    """A stamp, as seconds from the start of the robot's audio."""
    return stamp.sec - START_SECONDS + stamp.nanosec / 1e9


def plain_environment():
    """What a shell has in which only ROS and the workspace are sourced."""
    environment = {k: v for k, v in os.environ.items() if k != "VIRTUAL_ENV"}
    folders = [x for x in os.environ["PATH"].split(":") if not x.startswith(str(ROOT / ".venv"))]
    return {**environment, "PATH": ":".join(folders)}


class Robot:
    def __init__(self, folder):
        self.folder, self.namespace = folder, f"/test_{uuid.uuid4().hex[:8]}"
        self.context = rclpy.Context()
        self.context.init()
        self.node = rclpy.create_node("robot", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes, self.clients = [], {}
        (folder / "log").touch()
        self.messages = self.collect(SpeakerArray, "speakers")
        self.diagnostics = self.collect(DiagnosticArray, "/diagnostics")

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()

    def new_node(self, name):
        """Another node in the robot's namespace, which the robot's executor does not serve."""
        return rclpy.create_node(name, namespace=self.namespace, context=self.context)

    def start(
        self, executable="localizer", params_file=None, environment=None, remap="", **parameters
    ):
        """Start an installed node by its name, or a Python script by its path."""
        installed = Path(get_package_prefix("biear_ros"), "lib/biear_ros", executable)
        command = [sys.executable, executable] if isinstance(executable, Path) else [installed]
        arguments = [*command, "--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += ["-r", remap] if remap else []
        arguments += ["--params-file", params_file] if params_file else []
        if executable == "localizer":  # On a busy computer, the default would drop audio.
            parameters.setdefault("max_lag", 0.0)
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value)}"]
        with (self.folder / "log").open("a") as log:
            self.processes.append(
                subprocess.Popen(
                    arguments,
                    stdout=log,
                    stderr=log,
                    cwd=self.folder,
                    env={**plain_environment(), **(environment or {})},
                )
            )
        return self.processes[-1]

    def interrupt(self, process):
        """Ctrl-C, again and again: ros2 launch repeats it, and that may come at any moment."""
        self.until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        return process.returncode

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def heard(self):
        return [message for message in self.messages if message.status == SpeakerArray.OK]

    def status(self, name):
        """The latest diagnosis of such as `localizer: input`, with its values."""
        found = {"level": "", "message": ""}
        for status in (x for each in self.diagnostics for x in each.status):
            if status.name == f"{self.namespace[1:]}/{name}":
                found = {x.key: x.value for x in status.values}
                level = ("OK", "WARN", "ERROR", "STALE")[ord(status.level)]
                found.update(level=level, message=status.message)
        return found

    def collect(self, kind, topic, qos=1000):
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            crashed = any(process.poll() == 1 for process in self.processes)
            assert not crashed, self.log
            assert time.monotonic() < deadline, self.log
            self.executor.spin_once(timeout_sec=0.02)

    def client(self, kind, name):
        """One for each service, since a reply is lost if the server has not found the client."""
        if name not in self.clients:
            self.clients[name] = self.node.create_client(kind, name)
        self.until(self.clients[name].service_is_ready)
        return self.clients[name]

    def call(self, kind, name, /, **fields):
        future = self.client(kind, name).call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def microphone(self, topic="audio/audio_stamped", qos=1000, info=True, latched=True, **changes):
        """Advertise as audio_capture does, and wait until the localizer and we are connected."""
        kind = AudioDataStamped if topic.endswith("stamped") else AudioData
        self.publisher, self.seconds = self.node.create_publisher(kind, topic, qos), Fraction(0)
        self.bytes_a_second = 8 * RATE
        if info:
            durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
            qos = QoSProfile(depth=1, durability=durability)
            self.info = self.node.create_publisher(AudioInfo, "audio/audio_info", qos)
            if latched:
                self.describe(**changes)
        self.until(self.publisher.get_subscription_count)
        seen = len(self.messages)
        self.until(lambda: len(self.messages) > seen)

    def connect(self):
        """Advertise the microphone, and wait until all our subscriptions have been found."""
        self.microphone()
        ours = [x for x in self.node.subscriptions if x.topic_name != "/diagnostics"]
        self.until(lambda: all(x.get_publisher_count() for x in ours))
        seen = len(self.messages)
        self.until(lambda: len(self.messages) > seen)

    def describe(self, **changes):
        fields = {"channels": 2, "sample_rate": RATE, "sample_format": "F32LE"}
        info = AudioInfo(**{**fields, "coding_format": "wave", **changes})
        width = 2 if info.sample_format == "S16LE" else 4
        self.bytes_a_second = width * info.channels * info.sample_rate
        self.info.publish(info)

    def send(self, data):
        message = AudioData(data=array.array("B", data))
        if self.publisher.msg_type is AudioDataStamped:
            message = AudioDataStamped(audio=message)
            frames = int(self.seconds * RATE)
            nanoseconds = START_SECONDS * 10**9 + frames * 10**9 // RATE
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        self.publisher.publish(message)
        self.seconds += Fraction(len(data), self.bytes_a_second)

    def play(self, audio, chunk_bytes=2560):
        """Publish as fast as it is heard, and return one message for each update."""
        data, before = audio.astype("<f4").tobytes(), len(self.heard)
        for start in range(0, len(data), chunk_bytes):
            self.send(data[start : start + chunk_bytes])
            self.until(lambda start=start: len(self.heard) - before >= start // 12_800 - 3)
        self.until(lambda: len(self.heard) - before == len(audio) // 1600)
        return self.heard[before:]
