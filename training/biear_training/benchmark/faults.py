"""Faults that are put into healthy audio, and whether the monitor names each of them in time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import fft, signal

from biear_ros import Listener, ListenerConfig
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, fold, wrap
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Scene, draw
from biear_training.benchmark.scoring import talking
from biear_training.benchmark.shoeboxes import SQUARE, array_scenes

ALLOWED_UPDATES = 30
TOLERANCE_DEG = 10.0
Damage = Callable[[Array, list[int]], Array]  # It takes audio, and the microphones' channels.


@dataclass(frozen=True)
class Fault:
    """`damage` spoils the first of the channels that it is given. `cause` matches its message."""

    damage: Damage
    cause: str
    needs_an_array: bool = False


def _in_one(change: Callable[[Array], Array]) -> Damage:
    def damage(audio: Array, channels: list[int]) -> Array:
        audio = audio.copy()
        audio[channels[0]] = change(audio[channels[0]])
        return audio

    return damage


def muffled(samples: Array, corner_hz: float) -> Array:
    """Through an analogue low-pass of the first order."""
    hertz = fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    return fft.irfft(fft.rfft(samples) / (1 + 1j * hertz / corner_hz), len(samples))


def denoised(samples: Array) -> Array:
    """Through a noise suppressor, with its gain raised."""
    spectra = signal.stft(samples, nperseg=512)[2]
    power = np.abs(spectra) ** 2 + 1e-20
    noise = 6 * np.percentile(power, 30, axis=1, keepdims=True)
    return signal.istft(2 * spectra * np.maximum(1 - noise / power, 0.1), nperseg=512)[1][
        : len(samples)
    ]


def wrapped(audio: Array, channels: list[int], share: float = 0.02) -> Array:
    """So loud that this share of the samples overflow."""
    loud = audio / np.quantile(np.abs(audio[channels]), 1 - share)
    return (loud + 1) % 2 - 1


def _hiss(samples: Array, gain: float) -> Array:
    return np.random.default_rng(0).normal(0, gain * samples.std(), len(samples))


def _copied(audio: Array, channels: list[int]) -> Array:
    audio = audio.copy()
    audio[channels[0]] = 0.9 * audio[channels[1]]
    return np.round(audio * 2**15) / 2**15


def _mixed(audio: Array, channels: list[int]) -> Array:
    audio = audio.copy()
    audio[channels] += 0.5 * (audio[channels].sum(axis=0) - audio[channels])
    return audio


def _swapped(audio: Array, channels: list[int]) -> Array:
    audio = audio.copy()
    audio[channels[:2]] = audio[channels[1::-1]]
    return audio


def _moved(audio: Array, channels: list[int]) -> Array:
    """The head's channels are zero, and two more carry the sound."""
    moved = np.vstack([audio, audio[channels[:2]]])
    moved[channels] = 0
    return moved


FAULTS = {
    "silent": Fault(_in_one(np.zeros_like), "is silent"),
    "all silent": Fault(_moved, "the sound is on"),
    "faint noise": Fault(_in_one(lambda x: _hiss(x, 0.03)), "only noise"),
    "loud noise": Fault(_in_one(lambda x: _hiss(x, 3)), "only noise"),
    "copy": Fault(_copied, "identical"),
    "inverted": Fault(_in_one(np.negative), "inverted"),
    "late by 1 ms": Fault(_in_one(lambda x: np.roll(x, 16)), "late"),
    "late by 30 ms": Fault(_in_one(lambda x: np.roll(x, 480)), "late"),
    "25 dB weak": Fault(_in_one(lambda x: x * 10 ** (-25 / 20)), "weaker"),
    "muffled at 600 Hz": Fault(_in_one(lambda x: muffled(x, 600)), "muffled"),
    "muffled at 1.5 kHz": Fault(_in_one(lambda x: muffled(x, 1500)), "muffled"),
    "muffled at 3 kHz": Fault(_in_one(lambda x: muffled(x, 3000)), "muffled"),
    "noise suppression": Fault(_in_one(denoised), "processed"),
    "wrapping": Fault(wrapped, "wrap round"),
    "crosstalk": Fault(_mixed, "crosstalk"),
    "swapped": Fault(_swapped, "swapped|out of order", needs_an_array=True),
}


def suite(settings: Settings) -> Suite:
    """Each fault is a case. The size is a number of scenes, which all faults share."""
    kit = settings.kit

    @cache
    def setups(count: int) -> dict[str, list[Scene]]:
        return {
            "square": list(array_scenes(kit, SQUARE, count, (1,))),
            "pair_8cm": list(draw(kit.simulated(["pair:0.08"], (1,)), count)),
            "real_room": list(draw(kit.measured((1,)), count)),
        }

    def shares_handled(fault: Fault, count: int) -> Figures:
        return {
            name: float(np.mean([_handled(x, fault, number) for number, x in enumerate(scenes)]))
            for name, scenes in setups(count).items()
            if name == "square" or not fault.needs_an_array
        }

    return {name: Case(partial(shares_handled, fault)) for name, fault in FAULTS.items()}


def _handled(scene: Scene, fault: Fault, number: int) -> bool:
    """Whether the fault is named in time, or does no harm.

    The scene is heard twice: healthy, and then with the fault from its first word on.
    """
    array, (truth,) = load_array(scene.head), scene.truths
    start = int(truth.sounding.argmax()) * UPDATE_SAMPLES
    talk = scene.audio[:, start : start + ALLOWED_UPDATES * UPDATE_SAMPLES]
    channels = sorted(array.channels) if array else [0, 1]
    spoilt = fault.damage(talk, np.roll(channels, -number).tolist())
    healthy = np.pad(scene.audio, ((0, len(spoilt) - len(talk)), (0, 0)))
    monitor = Monitor(array or load_head(scene.head, (), stored_generic_head()))
    for block in Intake(array or (0, 1)).push(np.hstack([healthy, spoilt]).T, SAMPLE_RATE):
        monitor.check(block)
        if re.search(fault.cause, " ".join([monitor.problem, *monitor.warnings])):
            return True
    config = ListenerConfig(head=scene.head, channels=() if array else (0, 1))
    heard = talking(Listener(config).push(spoilt.T)[-1])
    angle = wrap if array else fold
    errors = [abs(wrap(angle(x.azimuth_deg) - angle(truth.azimuths[0]))) for x in heard]
    return len(errors) == 1 and errors[0] <= TOLERANCE_DEG
