"""The closed loop: the localizer and turn_to_speaker steer a simulated head, over DDS."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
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
from biear_ros.simulation.rooms import EARLY, Room, direct_response, early_response, tail_response
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, wrap
from biear_training.benchmark.processes import (
    AUDIO_TOPIC,
    PATIENCE_SECONDS,
    installed,
    private_node,
    start_node,
)
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, by_method
from biear_training.benchmark.scenes import Generator, Kit, draw, load, room_holding
from biear_training.benchmark.speed import FLOATS

CHUNK = 320
SECONDS = CHUNK / SAMPLE_RATE
UPDATE_CHUNKS = UPDATE_SAMPLES // CHUNK
TURN_CHUNKS = 200  # Each talker speaks for this many chunks.
ACCELERATION = 600.0  # of the head, in degrees a second squared
DISTANCE, DIRECTIVITY, LEVEL, SERVO = 1.5, 0.3, 0.03, 0.3
NECK_SPEED = 2.0  # in radians a second
BEHIND_UPDATES = 2  # A busy computer then holds up the simulation, and adds no lag to its loop.


@dataclass(frozen=True)
class Talk:
    """`voice` is said from each of two azimuths in turn."""

    setting: str
    head: Head
    room: Room
    azimuths: Array
    voice: Array


def suite(settings: Settings) -> Suite:
    """The size is a number of talks."""
    heads = {"own_head": settings.kit.heads, "pair": ["pair:0.15"]}
    return {name: Case(partial(_measure, settings.kit, x)) for name, x in heads.items()}


def _measure(kit: Kit, heads: list[str], count: int) -> Figures:
    talks = list(draw(lambda rng, n: _talk(kit, rng, heads[n % len(heads)]), count, stream=6))
    figures = {}
    for method, told in (("told", True), ("not_told", False)):
        seconds = [x for talk in talks for x in seconds_to_face(talk, told)]
        figures[method] = {
            "turns": len(seconds),
            "within_2_s": sum(x <= 2 for x in seconds),
            "median_s": float(np.median(seconds)),
            "longest_s": max(seconds),
        }
    return by_method(figures)


def _talk(kit: Kit, rng: Generator, name: str) -> Talk:
    """Five turns. The first talker is within 90° of ahead, and the other 40° to 150° from them."""
    azimuths = rng.uniform(-90, 90) + np.array([0, rng.choice([-1, 1]) * rng.uniform(40, 150)])
    room = room_holding(rng, azimuths, DISTANCE)
    voices = [kit.speech(rng, TURN_CHUNKS * CHUNK // UPDATE_SAMPLES) for _ in range(5)]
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
    config = BodyConfig(odometry_topic="odom" * told, robot_speaking_topic="")
    with ExitStack() as stack:
        node = private_node(stack)
        parameters = {"head": talk.setting, "max_lag": 0, **followers_settings(config)}
        start_node(stack, node, installed("localizer"), parameters)
        start_node(stack, node, installed("turn_to_speaker"), {"max_speed": NECK_SPEED})
        loop = Loop(node, config)
        loop.rehearse(talk)
        misses = np.reshape(list(loop.run(talk)), (-1, TURN_CHUNKS)) > TOLERANCE_DEG
    ends = (np.flatnonzero(np.append(True, turn))[-1] for turn in misses)
    return [int(end) * SECONDS if end < TURN_CHUNKS else math.inf for end in ends]


class Loop:
    """Joins a simulated head to the nodes: audio and yaw go out, and commands come back."""

    def __init__(self, node: Any, config: BodyConfig) -> None:
        self._audio = AudioOutput(node, AUDIO_TOPIC, FLOATS)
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
