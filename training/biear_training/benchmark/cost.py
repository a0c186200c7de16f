"""What the listener costs in four set-ups: by stage, and beside another checkout."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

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
from biear_ros.units import UPDATE_SECONDS, Array
from biear_training.benchmark import cost_job
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.set_ups import SET_UPS, ListenerProcess, SetUp, turns
from biear_training.benchmark.speed import memory_mb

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


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""
    if settings.beside and not (settings.beside / "biear_ros" / "listener.py").is_file():
        raise BiearError(f"{settings.beside} is not a checkout of biear_ros.")
    return {name: Case(partial(_measure, settings, x)) for name, x in SET_UPS.items()}


def _measure(settings: Settings, set_up: SetUp, minutes: int) -> Figures:
    """Percentages are of one core, and `ratio` is our time over the other checkout's."""
    listener = cost_job.started(set_up.listener_settings(settings), set_up.utterances)
    audio = _audio(settings, set_up, minutes)
    ours: list[float] = []
    theirs: list[float] = []
    # An older release may have no conversation, so that is set against its utterances.
    plain = set_up._replace(conversation=False)
    their_audio = _audio(settings, plain, minutes) if settings.beside and plain != set_up else audio
    with ExitStack() as stack:
        stages = stack.enter_context(_stage_seconds())
        beside = settings.beside
        other = stack.enter_context(ListenerProcess(settings, plain, beside)) if beside else None
        for our_turn, their_turn in zip(turns(audio), turns(their_audio), strict=True):
            ours += cost_job.update_seconds(listener, our_turn)
            theirs += other.update_seconds(their_turn) if other else []
    figures = {"percent_of_one_core": _percent(ours)}
    figures["peak_mb"] = _peak_mb(settings, set_up, audio[: len(audio) // minutes])
    if theirs:
        figures |= {"beside_percent": _percent(theirs), "ratio": _percent(ours) / _percent(theirs)}
    return figures | {f"stage_percent/{x}": 100 * stages[x] / listener.time for x in STAGES}


def _peak_mb(settings: Settings, set_up: SetUp, audio: Array) -> float:
    """This process holds the scenes and PyTorch, so another one hears the audio again."""
    with ListenerProcess(settings, set_up) as listener:
        listener.hear(audio)
        return memory_mb(listener.process.pid, "VmHWM")


def _audio(settings: Settings, set_up: SetUp, minutes: int) -> Array:
    return np.concatenate([set_up.minute(settings, x) for x in range(minutes)])


def _percent(update_seconds: list[float]) -> float:
    return 100 * float(np.mean(update_seconds[cost_job.WARM_UP_UPDATES :])) / UPDATE_SECONDS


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
