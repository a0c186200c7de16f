"""How often the monitor complains of healthy audio. It runs without the networks."""

from functools import partial
from typing import NamedTuple

from biear_ros.diagnostics.monitor import Monitor
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.array import MicArray
from biear_ros.units import SAMPLE_RATE
from biear_training.benchmark.healthy import Take, Takes, groups
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite


class Alarm(NamedTuple):
    """The first problem and the first warning. Either may be empty."""

    problem: str
    warning: str


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    return {name: Case(partial(_measure, x)) for name, x in groups(settings.kit).items()}


def _measure(takes: Takes, count: int) -> Figures:
    alarms = list(map(alarm, takes(count)))
    return {
        "takes": len(alarms),
        "blanked": sum(bool(x.problem) for x in alarms),
        "warned": sum(bool(x.warning) for x in alarms),
    }


def alarm(take: Take) -> Alarm:
    """What the monitor says of some audio."""
    monitor = Monitor(take.microphones)
    intake = Intake(take.microphones if isinstance(take.microphones, MicArray) else ())
    problem = warning = ""
    for block in intake.push(take.audio.T, SAMPLE_RATE):
        _, warnings = monitor.check(block)
        problem, warning = problem or monitor.problem, warning or " ".join(warnings)
    return Alarm(problem, warning)
