"""Scenes, files and shorthands that the tests share. None of it needs the data kit."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from safetensors import safe_open

from biear_ros import Listener, ListenerConfig
from biear_ros.microphones.head import Head
from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import wrap

ROOT = Path(__file__).parent.parent
RATE = 16_000
OFFICE = Room(np.array([6.2, 5.1, 2.8]), np.array([2.7, 2.4, 1.4]), facing=20, t60=0.35)


@cache
def generic():
    with safe_open(DEFAULT_CHECKPOINT, "np") as file:
        return Head(file.get_tensor("generic_head"), "generic", generic=True)


def voice(number, seconds, spans=None):
    """Synthetic speech, silent outside `spans` of (start, end) seconds."""
    speech = soundfile.read(ROOT / f"demo/voices/{number}.flac", dtype="float32")[0]
    signal = np.resize(speech, round(seconds * RATE))
    time = np.arange(len(signal)) / RATE
    return signal * np.any([(a <= time) & (time < b) for a, b in spans or [(0, seconds)]], axis=0)


def siren(seconds):
    """Five harmonics that rise and fall twice a second."""
    time = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(1000 + 400 * np.sin(4 * np.pi * time)) / RATE
    return 0.04 * sum(np.sin(k * phase) / k for k in range(1, 6))


def scene(*sources, head=None, room=OFFICE, distance=1.5):
    """Audio [frames, 2] of (signal, azimuth or path) pairs, over faint microphone noise."""
    rng = np.random.default_rng(0)
    audio = 1e-4 * rng.standard_normal((2, len(sources[0][0])))
    for signal, azimuth in sources:
        path = np.broadcast_to(np.array(azimuth, float), len(signal) // 1600)
        audio += render(Source(signal, path, distance), head or generic(), room, rng)
    return audio.T.astype(np.float32)


def array_scene(array, *sources, elevation=0.0, distance=1.5):
    """The same in all of an array's channels. Those that are no microphones are silent."""
    rng, samples = np.random.default_rng(0), len(sources[0][0])
    heard = 1e-4 * rng.standard_normal((len(array.channels), samples))
    for signal, azimuth in sources:
        path = np.broadcast_to(np.array(azimuth, float), samples // 1600)
        heard += render(Source(signal, path, distance, elevation=elevation), array, OFFICE, rng)
    audio = np.zeros((samples, array.channel_count or len(array.channels)), np.float32)
    audio[:, array.channels] = heard.T
    return audio


def hear(audio, rate=RATE, **settings):
    listener = Listener(ListenerConfig(**settings))
    return listener.push(audio, rate) + listener.flush()


def active(update):
    return [track for track in update.speakers if track.active]


def share_right(updates, azimuths, tolerance=10):
    """The share of updates whose active speakers are exactly these."""

    def right(update):
        said = sorted(track.azimuth_deg for track in active(update))
        pairs = zip(said, sorted(azimuths), strict=False)
        return len(said) == len(azimuths) and all(abs(wrap(a - b)) <= tolerance for a, b in pairs)

    return np.mean([right(update) for update in updates])


def write_sofa_variant(path, responses, positions, *, cartesian=False, rate=RATE, **variables):
    """A SOFA file with nothing optional in it. `Data_Delay=x` adds the variable Data.Delay."""
    import h5py

    with h5py.File(path, "w") as file:
        file["Data.IR"], file["Data.SamplingRate"] = responses, [rate]
        file["SourcePosition"] = positions
        if cartesian:
            file["SourcePosition"].attrs["Type"] = np.bytes_("cartesian")
        for name, value in variables.items():
            file[name.replace("_", ".")] = value
    return path
