"""Faults that are put into healthy audio, and whether the monitor names each of them in time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from biear_ros import Listener, ListenerConfig
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.evaluation.metrics import Truth
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, fold, wrap
from biear_training.benchmark import arrays
from biear_training.benchmark.cases import Cases, Scene, scenes
from biear_training.benchmark.healthy import Take

ALLOWED_UPDATES = 30
TOLERANCE_DEG = 10.0
Damage = Callable[[Array, list[int]], Array]  # It takes audio, and the microphones' channels.


class Case(NamedTuple):
    """Healthy audio of one talker. The take's name is the setting `head`."""

    take: Take
    truth: Truth


@dataclass(frozen=True)
class Fault:
    """`damage` spoils the first of the channels that it is given. `cause` matches its message."""

    damage: Damage
    cause: str
    min_microphones: int = 2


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
    "swapped": Fault(_swapped, "swapped|out of order", min_microphones=4),
}


def setups(cases: Cases, count: int) -> dict[str, list[Case]]:
    """One talker, through a square and a pair in simulated rooms, and through a real room."""
    square = []
    for scene in arrays.scenes(cases, arrays.SQUARE, count, (1,)):
        take = Take(arrays.SQUARE, scene.audio, scene.array)
        square.append(Case(take, scene.truths[0]))
    makers = {
        "A pair of 8 cm": cases.simulated(["pair:0.08"], (1,)),
        "A head in a real room": cases.measured(f"rooms/{cases.room}.sofa", (1,)),
    }
    return {"A square of four": square} | {
        name: [_two_ears(scene) for scene in scenes(maker, count)] for name, maker in makers.items()
    }


def _two_ears(scene: Scene) -> Case:
    head = load_head(scene.head, (), stored_generic_head())
    return Case(Take(scene.head, scene.audio, head), scene.truths[0])


def share_handled(cases: list[Case], fault: Fault) -> str:
    """The share of the cases in which the fault is named in time, or does no harm."""
    if len(_channels(cases[0].take)) < fault.min_microphones:
        return ""
    return f"{np.mean([_handled(x, fault, number) for number, x in enumerate(cases)]):.0%}"


def _handled(case: Case, fault: Fault, number: int) -> bool:
    """The take is heard twice: healthy, and then with the fault from its first word on."""
    take, first = case.take, int(case.truth.sounding.argmax())
    talk = take.audio[:, first * UPDATE_SAMPLES :][:, : ALLOWED_UPDATES * UPDATE_SAMPLES]
    spoilt = fault.damage(talk, np.roll(_channels(take), -number).tolist())
    healthy = np.pad(take.audio, ((0, len(spoilt) - len(talk)), (0, 0)))
    array = take.microphones if isinstance(take.microphones, MicArray) else None
    monitor, intake = Monitor(take.microphones), Intake(array or (0, 1))
    for block in intake.push(np.hstack([healthy, spoilt]).T, SAMPLE_RATE):
        monitor.check(block)
        if re.search(fault.cause, " ".join([monitor.problem, *monitor.warnings])):
            return True
    config = ListenerConfig(head=take.name, channels=() if array else (0, 1))
    heard = [x.azimuth_deg for x in Listener(config).push(spoilt.T)[-1].speakers if x.active]
    angle = wrap if array else fold
    errors = [abs(wrap(angle(x) - angle(case.truth.azimuths[0]))) for x in heard]
    return len(errors) == 1 and errors[0] <= TOLERANCE_DEG


def _channels(take: Take) -> list[int]:
    return sorted(take.microphones.channels) if isinstance(take.microphones, MicArray) else [0, 1]
