"""What the listener costs: its share of one core, and its memory as the audio goes on."""

import resource
import time

import numpy as np
from tqdm import trange

from biear_ros import Listener, ListenerConfig
from biear_ros.heads.geometric import sphere
from biear_ros.simulation import machines
from biear_ros.simulation.rooms import random_room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import SAMPLE_RATE

CHUNKS_A_SECOND = 100
_LOOP_SECONDS = 10


def measure(config: ListenerConfig, minutes: int) -> dict[str, float]:
    """Push three sounds in a room, over and over, in chunks of 10 ms."""
    rng = np.random.default_rng(0)
    head, room = sphere(0.17), random_room(rng)
    audio = np.zeros((2, _LOOP_SECONDS * SAMPLE_RATE), np.float32)
    for sound, azimuth in ((machines.cry, 40), (machines.music, -20), (machines.knocks, -70)):
        source = Source(sound(rng, audio.shape[1]), np.full(10 * _LOOP_SECONDS, azimuth), 0.5)
        audio += 0.02 * render(source, head, room, rng)
    chunks = np.split(audio.T.copy(), _LOOP_SECONDS * CHUNKS_A_SECOND)
    listener = Listener(config)
    megabytes = []
    start = time.process_time()
    for _ in trange(minutes, unit="minute", leave=False, disable=None):
        for chunk in chunks * (60 // _LOOP_SECONDS):
            listener.push(chunk)
        megabytes.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return {
        "percent_of_one_core": 100 * (time.process_time() - start) / listener.time,
        "peak_mb_after_one_minute": megabytes[0],
        "peak_mb_at_the_end": megabytes[-1],
    }
