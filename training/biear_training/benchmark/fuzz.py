"""Random formats, chunkings, stamps and damage, all through one listener."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
from tqdm import trange

from biear_ros import BiearError, Listener, ListenerConfig, Update
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.ingest.stream import Stream
from biear_ros.units import Array
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.speed import busy_room

FORMATS = ("U8", "S8", "S16LE", "S16BE", "U16LE", "S24LE", "S32LE", "F32LE", "F32BE", "F64LE")
RATES = (8_000, 11_025, 16_000, 16_000, 16_000, 22_050, 44_100, 48_000, 96_000)


def encode(audio: Array, name: str) -> bytes:
    """Floats [frames, channels] in one of FORMATS."""
    width, order = int(name.strip("USFLBE")) // 8, ">" if name.endswith("BE") else "<"
    if name[0] == "F":
        return audio.astype(f"{order}f{width}").tobytes()
    full = 2 ** (8 * width - 1)
    numbers = np.clip(np.round(audio.astype(float) * full), -full, full - 1) + full * (
        name[0] == "U"
    )
    octets = numbers.astype("<i8", order="C").reshape(-1, 1).view(np.uint8)[:, :width]
    return (octets[:, ::-1] if order == ">" else octets).tobytes()


def suite(_: Settings) -> Suite:
    """The size is a number of trials."""
    return {"packets": Case(measure)}


def measure(trials: int, seed: int = 0) -> Figures:
    """A crash, or a warning of NumPy's, is raised. A refusal with a message is counted."""
    room = np.concatenate(busy_room())
    listener = Listener(ListenerConfig(channels=(0, 1)))
    stream = Stream(listener)
    figures = dict.fromkeys(("updates", "tracks", "refusals", "not_finite", "slowest_s"), 0.0)
    for trial in trange(trials, leave=False, disable=None):
        rng, start = np.random.default_rng((seed, trial)), time.process_time()
        packets = list(_packets(room, 10**18 + round(listener.time * 1e9), rng))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                for update in (x for packet in packets for x in stream.push(packet)):
                    figures["updates"] += 1
                    figures["tracks"] += len(update.speakers + update.sounds)
                    figures["not_finite"] += not _finite(update)
        except BiearError:
            figures["refusals"] += 1
        figures["slowest_s"] = max(figures["slowest_s"], time.process_time() - start)
    return figures


def _packets(room: Array, now_ns: int, rng: np.random.Generator) -> Iterator[Packet]:
    channels = int(rng.choice([1, 2, 3, 6], p=[0.02, 0.78, 0.1, 0.1]))
    pcm = PcmFormat(str(rng.choice(FORMATS)), int(rng.choice(RATES)), channels)
    frames = round(rng.uniform(0, 0.3) * pcm.sample_rate)
    start = rng.integers(len(room) - frames)
    audio = room[start : start + frames, np.arange(channels) % 2] * 10 ** rng.uniform(-2, 2)
    data = np.frombuffer(encode(audio, pcm.sample_format), np.uint8).copy()
    damaged = rng.random(len(data)) < rng.choice([0, 0, 0.001, 0.1, 1])
    data[damaged] = rng.choice([0, 0x7F, 0xFF, *rng.integers(256, size=5)], damaged.sum())
    sent = 0
    for chunk in np.split(data, np.sort(rng.integers(len(data) + 1, size=rng.integers(12)))):
        now = now_ns + pcm.duration_ns(sent)
        sent += len(chunk)
        stamps = [now, 0, now_ns, int(rng.integers(-(2**60), 2**61))]
        packet = Packet(
            chunk.tobytes(), pcm, int(rng.choice(stamps, p=[0.8, 0.1, 0.09, 0.01])), now
        )
        yield from [packet] * rng.choice(3, p=[0.05, 0.9, 0.05])


def _finite(update: Update) -> bool:
    numbers = [
        (x.azimuth_deg, x.azimuth_stddev_deg, x.confidence, x.speech_probability, x.level_db)
        for x in update.speakers + update.sounds
    ]
    return bool(np.isfinite(numbers).all() and np.isfinite(update.q).all())
