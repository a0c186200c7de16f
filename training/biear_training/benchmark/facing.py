"""The closed loop: the localizer and turn_to_speaker steer a simulated head, over DDS."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from biear_ros.msg import SpeakerArray
from geometry_msgs.msg import Twist
from rclpy.qos import QoSProfile
from scipy.signal import fftconvolve

from biear_ros.audio.pcm import Packet, Reading
from biear_ros.config import BodyConfig
from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import TOLERANCE_DEG
from biear_ros.microphones.head import TAPS, Head
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.body_output import BodyOutput, followers_settings
from biear_ros.nodes.inbox import Inbox
from biear_ros.simulation import body
from biear_ros.simulation.rooms import (
    EARLY,
    Room,
    direct_response,
    early_response,
    random_room,
    tail_response,
)
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, wrap
from biear_training.benchmark.cases import Cases, load
from biear_training.benchmark.speed import FLOATS

CHUNK = 320
SECONDS = CHUNK / SAMPLE_RATE
UPDATE_CHUNKS = UPDATE_SAMPLES // CHUNK
TURN_CHUNKS = 200  # Each talker speaks for so many chunks.
ACCELERATION = 600.0  # of the head, in degrees a second squared
DISTANCE, DIRECTIVITY, LEVEL, SERVO = 1.5, 0.3, 0.03, 0.3
BEHIND_UPDATES = 2  # A busy computer then holds up the simulation, and adds no lag to its loop.
PATIENCE_SECONDS = 120.0


@dataclass(frozen=True)
class Talk:
    """`voice` is said from each of two azimuths in turn."""

    setting: str
    head: Head
    room: Room
    azimuths: Array
    voice: Array


def talk(cases: Cases, heads: list[str], number: int) -> Talk:
    """Five turns. The first talker is within 90° of ahead, and the other 40° to 150° from them."""
    rng, name = np.random.default_rng((0, 6, number)), heads[number % len(heads)]
    azimuths = rng.uniform(-90, 90) + np.array([0, rng.choice([-1, 1]) * rng.uniform(40, 150)])
    while not all(map((room := random_room(rng, (0.2, 0.8))).holds, azimuths, [DISTANCE] * 2)):
        pass
    voices = [cases.speech(rng, TURN_CHUNKS * CHUNK // UPDATE_SAMPLES) for _ in range(5)]
    return Talk(name, load(name), room, azimuths, np.concatenate([x / x.std() for x in voices]))


class World:
    """Renders one chunk at a time, for wherever the head has got to."""

    def __init__(self, talk: Talk, rng: np.random.Generator) -> None:
        self._talk, self._voice = talk, LEVEL * talk.voice / talk.voice.std()
        tail = tail_response(talk.head, talk.room, DISTANCE, DIRECTIVITY, rng)
        self._ears = np.pad(convolve(self._voice, tail), ((0, 0), (0, EARLY + TAPS)))
        self._ears += 0.01 * LEVEL * rng.standard_normal(self._ears.shape)
        always = np.arange(len(talk.voice) // UPDATE_SAMPLES + 1.0)
        self._servo = SERVO * LEVEL * body.servo(talk.head, always, rng)
        self.yaw = self._speed = 0.0

    def step(self, number: int, wanted: float) -> tuple[Array, float]:
        """The chunk [frames, 2], and by how much the head then misses the talker."""
        talk, limit, start = self._talk, ACCELERATION * SECONDS, number * CHUNK
        self._speed += min(max(wanted - self._speed, -limit), limit)
        middle, self.yaw = self.yaw + self._speed * SECONDS / 2, self.yaw + self._speed * SECONDS
        azimuth, span = talk.azimuths[number // TURN_CHUNKS % 2], slice(start, start + CHUNK)
        response = early_response(talk.head, talk.room, azimuth, DISTANCE, DIRECTIVITY, middle)
        response[:, :TAPS] += direct_response(talk.head, azimuth - middle, DISTANCE)
        sound = fftconvolve(self._voice[None, span], response)
        self._ears[:, start : start + sound.shape[1]] += sound
        ears = self._ears[:, span] + self._servo[:, span] * min(abs(self._speed) / 45, 1)
        return ears.T.astype(np.float32), abs(wrap(azimuth - self.yaw))


def seconds_to_face(talk: Talk, told: bool) -> list[float]:
    """For each turn: from its start until the head is within 10° and stays so. It may be never."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    os.environ.setdefault("ROS_DOMAIN_ID", "87")
    config = BodyConfig(odometry_topic="odom" * told, robot_speaking_topic="")
    with ExitStack() as stack:
        context = rclpy.Context()
        context.init(args=[])
        stack.callback(context.try_shutdown)
        namespace = f"/facing_{os.getpid()}_{time.time_ns()}"
        node = rclpy.create_node("head", namespace=namespace, context=context)
        stack.callback(node.destroy_node)
        settings = {"head": talk.setting, "max_lag": "0", **followers_settings(config)}
        for name, values in (("localizer", settings), ("turn_to_speaker", {})):
            path = Path(get_package_prefix("biear_ros"), "lib", "biear_ros", name)
            options = [
                x for key, value in values.items() if value for x in ("-p", f"{key}:={value}")
            ]
            options += ["-r", f"__ns:={namespace}", "--log-level", "error"]
            stack.callback(
                stack.enter_context(subprocess.Popen([path, "--ros-args", *options])).kill
            )
        loop = Loop(node, config)
        loop.rehearse(talk)
        misses = np.reshape(list(loop.run(talk)), (-1, TURN_CHUNKS)) > TOLERANCE_DEG
    ends = (np.flatnonzero(np.append(True, turn))[-1] for turn in misses)
    return [int(end) * SECONDS if end < TURN_CHUNKS else math.inf for end in ends]


class Loop:
    """Joins a simulated head to the nodes: audio and yaw go out, and commands come back."""

    def __init__(self, node: Any, config: BodyConfig) -> None:
        self._audio = AudioOutput(node, "audio/audio_stamped", FLOATS)
        self._odometry, self._parts = BodyOutput(node, config), config.yaw_parts
        self._inbox = Inbox(node)
        self._inbox.subscribe("command", Twist, "cmd_vel", QoSProfile(depth=10))
        self._inbox.subscribe("speakers", SpeakerArray, "speakers", QoSProfile(depth=100))
        self._start_ns = time.time_ns()
        self._wanted = 0.0  # the latest command, in degrees a second
        self._connected, self._sent_chunks, self._answers = False, 0, 0

    def rehearse(self, talk: Talk) -> None:
        """Talk until a command comes, which proves that the nodes have found each other."""
        self._wait(lambda: self._connected and self._audio.subscribed and self._odometry.subscribed)
        for _ in self.run(talk):
            if self._wanted and not self._sent_chunks % UPDATE_CHUNKS:
                break
        self._wait(lambda: self._unanswered() == 0)
        self._wait(lambda: not self._wanted)  # The example stops when `speakers` does.

    def run(self, talk: Talk) -> Iterator[float]:
        """Play the talk, and give by how much the head misses the talker after each chunk."""
        world, due = World(talk, np.random.default_rng(0)), time.monotonic()
        self._start_ns += 3600 * 10**9  # The localizer takes a jump in time for a new scene.
        for number in range(len(talk.voice) // CHUNK):
            due = max(due + SECONDS, time.monotonic() - SECONDS)
            time.sleep(max(due - time.monotonic(), 0))
            self._wait(lambda: self._unanswered() < BEHIND_UPDATES)
            chunk, miss = world.step(number, self._wanted)
            stamp, end = (self._start_ns + round(x * SECONDS * 1e9) for x in (number, number + 1))
            readings = tuple(Reading(part, end, world.yaw) for part in self._parts)
            self._odometry.publish(Packet(b"", FLOATS, yaws=readings))
            self._audio.publish(chunk.tobytes(), stamp)
            self._sent_chunks += 1
            yield miss

    def _unanswered(self) -> int:
        return self._sent_chunks // UPDATE_CHUNKS - self._answers

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline, timeout = time.monotonic() + PATIENCE_SECONDS, 0.0
        while time.monotonic() < deadline:
            for item in self._inbox.take(timeout):
                if item.role == "command":
                    self._wanted = math.degrees(item.message.angular.z)
                else:
                    self._connected = True
                    self._answers += bool(len(item.message.q.left))
            if condition():
                return
            timeout = 0.1
        raise BiearError("A node does not answer. Run `biear doctor`.")
