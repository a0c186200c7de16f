"""A whole conversation for hours: its slowest update, and whether its memory grows."""

from functools import partial

import numpy as np
from tqdm import trange

from biear_training.benchmark.cost_job import WARM_UP_UPDATES
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.set_ups import SET_UPS, ListenerProcess
from biear_training.benchmark.shoeboxes import array_of
from biear_training.benchmark.speed import memory_mb

ROOMS = 7  # They take turns, a minute each. In every third minute a microphone is dead.


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""
    return {"conversation": Case(partial(_measure, settings))}


def _measure(settings: Settings, minutes: int) -> Figures:
    set_up = SET_UPS["conversation"]
    channels = array_of(set_up.head).channels
    scenes = [set_up.minute(settings, x) for x in range(min(minutes, ROOMS))]
    seconds: list[float] = []
    megabytes = []
    with ListenerProcess(settings, set_up) as listener:
        for minute in trange(minutes, unit="minute", leave=False, disable=None):
            audio = scenes[minute % len(scenes)].copy()
            if minute % 3 == 2:
                audio[:, channels[minute % len(channels)]] = 0
            seconds += listener.hear(audio)
            megabytes.append(memory_mb(listener.process.pid))
        peak_mb = memory_mb(listener.process.pid, "VmHWM")
    milliseconds = 1000 * np.array(seconds[WARM_UP_UPDATES:])
    return {
        "slowest_update_ms": float(milliseconds.max()),
        "p99_update_ms": float(np.percentile(milliseconds, 99)),
        "mb_after_an_eighth": megabytes[(minutes - 1) // 8],
        "mb_at_half_time": megabytes[(minutes - 1) // 2],
        "mb_at_the_end": megabytes[-1],
        "peak_mb": peak_mb,
    }
