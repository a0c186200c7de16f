"""How often the monitor complains of healthy audio. It runs without the networks."""

from typing import NamedTuple

from biear_ros.diagnostics.monitor import Monitor
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.array import MicArray
from biear_ros.units import SAMPLE_RATE
from biear_training.benchmark.healthy import Take


class Alarm(NamedTuple):
    """The first problem and the first warning. Either may be empty."""

    problem: str
    warning: str


def alarm(take: Take) -> Alarm:
    """What the monitor says of some audio."""
    monitor = Monitor(take.microphones)
    intake = Intake(take.microphones if isinstance(take.microphones, MicArray) else ())
    problem = warning = ""
    for block in intake.push(take.audio.T, SAMPLE_RATE):
        _, warnings = monitor.check(block)
        problem, warning = problem or monitor.problem, warning or " ".join(warnings)
    return Alarm(problem, warning)
