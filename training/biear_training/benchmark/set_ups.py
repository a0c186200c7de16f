"""The four set-ups whose cost is measured, and a process in which one of them listens."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any, NamedTuple, cast

import numpy as np

import biear_ros
from biear_ros.errors import BiearError
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.benchmark import cost_job
from biear_training.benchmark.cost_scenes import two_talkers
from biear_training.benchmark.echo_scenes import PAIR
from biear_training.benchmark.protocol import Settings
from biear_training.benchmark.shoeboxes import SQUARE

PROMPTS = ("a doorbell", "a smoke alarm", "a knock on a door", "glass breaking")
REFERENCE_CHANNEL = 5
TURN_SAMPLES = 2 * SAMPLE_RATE  # Two checkouts take turns this long, to meet the same load.
OWN_CHECKOUT = Path(biear_ros.__file__).parents[1]


class SetUp(NamedTuple):
    """A whole conversation also has a reference, people and four prompts."""

    head: str
    utterances: bool = False
    conversation: bool = False

    def listener_settings(self, settings: Settings) -> dict[str, Any]:
        """The arguments of its ListenerConfig."""
        if not self.conversation:
            return {"head": self.head}
        return {
            "head": self.head,
            "reference_channel": REFERENCE_CHANNEL,
            "people": "session",
            "prompts": PROMPTS,
            "clap": settings.listener.clap,
        }

    def minute(self, settings: Settings, number: int) -> Array:
        """Audio [samples, channels]. Each number has its own room and talkers."""
        rng = np.random.default_rng((0, 30, number))
        return two_talkers(settings.kit, self.head, rng, self.conversation)


SET_UPS = {
    "pair": SetUp(PAIR),
    "array": SetUp(SQUARE),
    "utterances": SetUp(SQUARE, utterances=True),
    "conversation": SetUp(SQUARE, utterances=True, conversation=True),
}


def turns(audio: Array) -> list[Array]:
    """The audio in the pieces that a ListenerProcess takes."""
    return np.split(audio, range(TURN_SAMPLES, len(audio), TURN_SAMPLES))


class ListenerProcess:
    """A checkout's listener in a process of its own, whose memory holds nothing else."""

    def __init__(self, settings: Settings, set_up: SetUp, checkout: Path = OWN_CHECKOUT) -> None:
        self._checkout, self._turn_path = checkout, settings.scratch / "turn.npy"
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        command = [sys.executable, cost_job.__file__]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, bufsize=0)
        self._send(
            {"settings": set_up.listener_settings(settings), "utterances": set_up.utterances}
        )

    def __enter__(self) -> "ListenerProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def update_seconds(self, audio: Array) -> list[float]:
        """Hear one turn, and give each update's processor time."""
        np.save(self._turn_path, audio)
        self._send(str(self._turn_path))
        if not (answer := cast(IO[bytes], self.process.stdout).readline()):
            raise BiearError(f"The checkout {self._checkout} has failed, as it says above.")
        return list(json.loads(answer))

    def hear(self, audio: Array) -> list[float]:
        """Hear audio of any length, turn by turn, and give each update's processor time."""
        return [seconds for turn in turns(audio) for seconds in self.update_seconds(turn)]

    def _send(self, value: object) -> None:
        with suppress(BrokenPipeError):
            cast(IO[bytes], self.process.stdin).write(json.dumps(value).encode() + b"\n")
