"""What the listener costs: its share of one core, and its memory as the audio goes on."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import trange

from biear_ros import Listener, ListenerConfig
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.dsp import machines
from biear_ros.ingest.stream import Stream
from biear_ros.microphones.geometric import sphere
from biear_ros.simulation.rooms import random_room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite

CHUNK_SAMPLES = SAMPLE_RATE // 100
CHUNK_NS = 9_999_000  # a sound card that runs 100 ppm fast
FLOATS = PcmFormat("F32LE", SAMPLE_RATE, 2)
_LOOP_SECONDS = 10


def processor_seconds(work: Callable[[], object]) -> float:
    """The processor time that some work takes."""
    start = time.process_time()
    work()
    return time.process_time() - start


def busy_room() -> list[Array]:
    """Three sounds at once, in chunks of 10 ms."""
    rng = np.random.default_rng(0)
    head, room = sphere(0.17), random_room(rng)
    audio = np.zeros((2, _LOOP_SECONDS * SAMPLE_RATE), np.float32)
    for sound, azimuth in ((machines.cry, 40), (machines.music, -20), (machines.knocks, -70)):
        source = Source(sound(rng, audio.shape[1]), np.full(10 * _LOOP_SECONDS, azimuth), 0.5)
        audio += 0.02 * render(source, head, room, rng)
    return list(audio.T.copy().reshape(-1, CHUNK_SAMPLES, 2))


def memory_mb(process: int | str, field: str = "VmRSS") -> float:
    """Resident now, since a peak at the start would hide growth. NaN if the process has ended."""
    rest = Path(f"/proc/{process}/status").read_text().partition(f"{field}:")[2]
    return int(rest.split()[0]) / 1024 if rest else np.nan


def children(pid: int) -> list[int]:
    """The processes that this one has started."""
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


def suite(settings: Settings) -> Suite:
    """The size is in minutes."""
    return {
        "plain": Case(partial(measure, settings.listener)),
        "separated": Case(partial(measure, settings.listener, separate=True)),
    }


def measure(config: ListenerConfig, minutes: int, separate: bool = False) -> Figures:
    """Push that, over and over, as stamped packets. To `separate` them, all count as speech."""
    chunks = [chunk.tobytes() for chunk in busy_room()]
    listener = Listener(replace(config, speech_threshold=0.0) if separate else config)
    listener.separate(utterances=separate, voices=separate)
    separated = 0
    stream, stamp, stamp_error = Stream(listener), 10**18, 0
    megabytes = []
    start = time.process_time()
    for _ in trange(minutes, unit="minute", leave=False, disable=None):
        for chunk in chunks * (60 // _LOOP_SECONDS):
            updates = stream.push(Packet(chunk, FLOATS, stamp))
            stamp += CHUNK_NS
            for update in updates:
                separated += len(update.voices)
                stamp_error = max(stamp_error, abs(stream.stamp_ns(update.time) - stamp))
        megabytes.append(memory_mb("self"))
    return {
        "percent_of_one_core": 100 * (time.process_time() - start) / listener.time,
        "separated_tracks": separated * UPDATE_SECONDS / listener.time,
        "mb_after_one_minute": megabytes[0],
        "mb_at_the_end": megabytes[-1],
        "peak_mb": memory_mb("self", "VmHWM"),
        "worst_stamp_error_ms": stamp_error / 1e6,
    }
