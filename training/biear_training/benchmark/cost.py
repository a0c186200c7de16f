"""What the listener costs in four set-ups: by stage, and beside another checkout."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any, NamedTuple, cast
from unittest.mock import patch

import numpy as np
from tqdm import trange

import biear_ros
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.echo.stage import EchoStage
from biear_ros.errors import BiearError
from biear_ros.ingest.intake import Intake
from biear_ros.localization.array_localizer import ArrayLocalizer
from biear_ros.localization.pair_localizer import PairLocalizer
from biear_ros.people.stage import PeopleStage
from biear_ros.position.distance_estimator import DistanceEstimator
from biear_ros.position.stage import PositionStage
from biear_ros.prompts.selector import Selector
from biear_ros.separation.stage import SeparationStage
from biear_ros.tracking.track_classifier import TrackClassifier
from biear_ros.tracking.tracker import Tracker
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array
from biear_training.benchmark import cost_job
from biear_training.benchmark.cost_scenes import two_talkers
from biear_training.benchmark.echo_scenes import PAIR
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.shoeboxes import SQUARE, array_of
from biear_training.benchmark.speed import memory_mb

PROMPTS = ("a doorbell", "a smoke alarm", "a knock on a door", "glass breaking")
REFERENCE_CHANNEL = 5
TURN_SAMPLES = 2 * SAMPLE_RATE  # Two checkouts take turns this long, to meet the same load.
STAGES: dict[str, list[tuple[type, str]]] = {
    "intake": [(Intake, "push")],
    "echo": [(EchoStage, "cancel")],
    "monitor": [(Monitor, "check")],
    "directions": [(PairLocalizer, "locate"), (ArrayLocalizer, "locate")],
    "tracking": [(Tracker, "predict"), (Tracker, "update"), (Tracker, "report")],
    "describer": [(TrackClassifier, "classify")],
    "distances": [
        (DistanceEstimator, "estimate"),
        (PositionStage, "sight"),
        (PositionStage, "placed"),
    ],
    "separation": [(SeparationStage, "update")],
    "people": [(PeopleStage, "follow")],
    "prompts": [(Selector, "listen"), (Selector, "update")],
}


class SetUp(NamedTuple):
    """A whole conversation also has a reference, people and four prompts."""

    head: str
    utterances: bool = False
    conversation: bool = False


SET_UPS = {
    "pair": SetUp(PAIR),
    "array": SetUp(SQUARE),
    "utterances": SetUp(SQUARE, utterances=True),
    "conversation": SetUp(SQUARE, utterances=True, conversation=True),
}


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""
    cases = {name: Case(partial(_measure, settings, x)) for name, x in SET_UPS.items()}
    return cases | {"long": Case(partial(_endure, settings), share=30)}


def _measure(settings: Settings, set_up: SetUp, minutes: int) -> Figures:
    """Every figure is a percentage of one core, or a ratio of two."""
    listener = cost_job.started(_settings(settings, set_up), set_up.utterances)
    audio = _audio(settings, set_up, minutes)
    ours: list[float] = []
    theirs: list[float] = []
    # An older release may have no conversation, so that is set against its utterances.
    plain = set_up._replace(conversation=False)
    their_audio = _audio(settings, plain, minutes) if settings.beside and plain != set_up else audio
    with ExitStack() as stack:
        stages = stack.enter_context(_stage_seconds())
        other = settings.beside and stack.enter_context(_Job(settings, settings.beside, plain))
        for our_turn, their_turn in zip(_turns(audio), _turns(their_audio), strict=True):
            ours += cost_job.update_seconds(listener, our_turn)
            theirs += other.update_seconds(their_turn) if other else []
    figures = {"percent_of_one_core": _percent(ours)}
    if theirs:
        figures |= {"beside_percent": _percent(theirs), "ratio": _percent(ours) / _percent(theirs)}
    return figures | {f"stages/{x}": 100 * stages[x] / listener.time for x in STAGES}


def _endure(settings: Settings, minutes: int) -> Figures:
    """Seven rooms take turns, a minute each. In every third a microphone is dead."""
    set_up, array = SET_UPS["conversation"], array_of(SQUARE)
    scenes = [_minute(settings, set_up, x) for x in range(min(minutes, 7))]
    seconds: list[float] = []
    megabytes = []
    with _Job(settings, Path(biear_ros.__file__).parents[1], set_up) as job:
        for minute in trange(minutes, unit="minute", leave=False, disable=None):
            audio = scenes[minute % len(scenes)].copy()
            if minute % 3 == 2:
                audio[:, array.channels[minute % len(array.channels)]] = 0
            for turn in _turns(audio):
                seconds += job.update_seconds(turn)
            megabytes.append(memory_mb(job.process.pid))
        peak_mb = memory_mb(job.process.pid, "VmHWM")
    milliseconds = 1000 * np.array(seconds[cost_job.WARM_UP_UPDATES :])
    return {
        "slowest_update_ms": float(milliseconds.max()),
        "p99_update_ms": float(np.percentile(milliseconds, 99)),
        "mb_after_an_eighth": megabytes[(minutes - 1) // 8],
        "mb_at_half_time": megabytes[(minutes - 1) // 2],
        "mb_at_the_end": megabytes[-1],
        "peak_mb": peak_mb,
    }


def _audio(settings: Settings, set_up: SetUp, minutes: int) -> Array:
    return np.concatenate([_minute(settings, set_up, x) for x in range(minutes)])


def _turns(audio: Array) -> list[Array]:
    return np.split(audio, range(TURN_SAMPLES, len(audio), TURN_SAMPLES))


def _minute(settings: Settings, set_up: SetUp, number: int) -> Array:
    rng = np.random.default_rng((0, 30, number))
    return two_talkers(settings.kit, set_up.head, rng, set_up.conversation)


def _settings(settings: Settings, set_up: SetUp) -> dict[str, Any]:
    if not set_up.conversation:
        return {"head": set_up.head}
    return {
        "head": set_up.head,
        "reference_channel": REFERENCE_CHANNEL,
        "people": "session",
        "prompts": PROMPTS,
        "clap": settings.listener.clap,
    }


def _percent(update_seconds: list[float]) -> float:
    return 100 * float(np.mean(update_seconds[cost_job.WARM_UP_UPDATES :])) / UPDATE_SECONDS


class _Job:
    """A checkout's listener in a process of its own, whose memory holds nothing else."""

    def __init__(self, settings: Settings, checkout: Path, set_up: SetUp) -> None:
        if not (checkout / "biear_ros" / "listener.py").is_file():
            raise BiearError(f"{checkout} is not a checkout of biear_ros.")
        self._checkout, self._turn_path = checkout, settings.scratch / "turn.npy"
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        command = [sys.executable, cost_job.__file__]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, bufsize=0)
        self._send({"settings": _settings(settings, set_up), "utterances": set_up.utterances})

    def __enter__(self) -> "_Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def update_seconds(self, audio: Array) -> list[float]:
        np.save(self._turn_path, audio)
        self._send(str(self._turn_path))
        if not (answer := cast(IO[bytes], self.process.stdout).readline()):
            raise BiearError(f"The checkout {self._checkout} has failed, as it says above.")
        return list(json.loads(answer))

    def _send(self, value: object) -> None:
        with suppress(BrokenPipeError):
            cast(IO[bytes], self.process.stdin).write(json.dumps(value).encode() + b"\n")


@contextmanager
def _stage_seconds() -> Iterator[Counter[str]]:
    """Each stage's processor time within the block."""
    seconds: Any = Counter()

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            start = time.process_time()
            result = method(*arguments, **named)
            seconds[stage] += time.process_time() - start
            return result

        return call

    with ExitStack() as stack:
        for stage, methods in STAGES.items():
            for owner, name in methods:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        yield seconds
