"""What `biear evaluate` costs on a long bag, beside one a tenth as long."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from biear_ros.errors import BiearError
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite


def suite(settings: Settings) -> Suite:
    """The size is the long bag's minutes."""
    return {"evaluate": Case(partial(measure, settings.data))}


def measure(data: Path, minutes: int) -> Figures:
    """Processor time and peak memory of the whole command."""
    costs = []
    for seconds in (6 * minutes, 60 * minutes):
        with TemporaryDirectory() as folder:
            bag = Path(folder, "bag")
            _biear("simulate", "--data", data, "--seconds", seconds, "--output", bag)
            costs.append(_biear("evaluate", bag, "--output", folder))
    (short_seconds, short_mb), (long_seconds, long_mb) = costs
    return {
        "short_seconds": short_seconds,
        "long_seconds": long_seconds,
        "time_ratio": long_seconds / short_seconds,
        "short_peak_mb": short_mb,
        "long_peak_mb": long_mb,
        "memory_ratio": long_mb / short_mb,
    }


def _biear(*arguments: object) -> tuple[float, float]:
    command = [sys.executable, "-m", "biear_ros.cli.main", *map(str, arguments)]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise BiearError(f"biear {arguments[0]} failed, for the reason above.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
