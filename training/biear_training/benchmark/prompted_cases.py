"""Scenes in which a prompt names some of the sounds."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import soxr

from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.sofa import read_measurements
from biear_ros.prompts.prompt import Prompt
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, active_rms, activity, render
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, fold
from biear_training.benchmark.cases import SEPARATION_DEG, Cases, Generator, load
from biear_training.data import sounds, wordings
from biear_training.data.corpus import excerpt
from biear_training.data.prompted_sampler import paper_room, wander

UPDATES = 50
PAIR = "pair:0.2"
RATIO_DB = 5.0  # in simulated rooms, an interferer is up to this much louder or softer
NOISE_DB = 30.0
# Length and width in metres, and T60 in seconds. The paper's ranges are not known.
LEVELS = {"A": ((4, 6), (0.2, 0.35)), "B": ((5, 8), (0.3, 0.6)), "C": ((6, 12), (0.5, 1.0))}
# The kit's sounds.csv, from which the adapter learns, has no label like these.
UNHEARD = (
    *("brushing teeth", "chainsaw", "coughing", "drinking sipping"),
    *("keyboard typing", "sneezing", "snoring", "washing machine"),
)
Asked = Literal["text", "wrong", "paraphrase", "front", "random", "stretched", "other", "both"]


@dataclass(frozen=True)
class Setting:
    """A kind of scene, and the ways in which each is asked about."""

    room: str = "paper"  # or `real`, or one of LEVELS
    targets: tuple[int, ...] = (1, 1, 2, 1, 0)  # scene by scene
    interferers: int = 1
    target_speed: float = 30.0  # at most, in degrees a second
    interferer_speed: float = 0.0
    classes: Literal["all", "seen", "held_out", "unheard"] = "seen"
    cued: bool = False  # the first second of a target's clip is kept out of the scene
    asked: tuple[Asked, ...] = ("text",)


@dataclass(frozen=True)
class PromptedScene:
    """Audio [2, samples], and the truth about its sources. The prompts name the class `label`."""

    audio: Array
    head: str
    label: str
    prompts: list[Prompt]  # each is labelled with the way in which it asks
    sources: list[tuple[str, Truth]]
    images: Array  # [sources, 2, samples]: each source alone, as the audio holds it

    @property
    def truths(self) -> list[Truth]:
        """Of the targets."""
        return [truth for label, truth in self.sources if label == self.label]


class PromptedCases:
    """Scene makers for one split."""

    def __init__(self, cases: Cases) -> None:
        self.corpus = corpus = cases.corpus
        self.clips = sounds.labelled(corpus)
        self._measured = cache(
            lambda: read_measurements(corpus.folder / f"rooms/{cases.room}.sofa")
        )

    def scene(self, setting: Setting, number: int) -> PromptedScene:
        """The same every time. Interferers are of any other class, speech included."""
        rng = np.random.default_rng((0, 4, number))
        shortest = 3 * SAMPLE_RATE if setting.cued else 0
        usable = {
            label: long
            for label, clips in self.clips.items()
            if len(long := [clip for clip in clips if len(clip) >= shortest]) >= 3
            and _belongs(label, setting.classes)
        }
        if not usable or len(self.clips) < setting.interferers + 3:
            raise BiearError(
                f"The split {self.corpus.split!r} has too few sounds for these scenes. Give "
                f"events.csv {setting.interferers + 2} classes or more, with three clips of each."
            )
        label = list(usable)[rng.integers(len(usable))]
        own = [usable[label][index] for index in rng.permutation(len(usable[label]))]
        *others, unheard = rng.permutation([x for x in self.clips if x != label])[
            : setting.interferers + 2
        ]
        count = setting.targets[number % len(setting.targets)]
        if "random" in setting.asked:
            own[0] = _with_a_random_second_first(rng, own[0])
        clips = [clip[sounds.CUE_SAMPLES * setting.cued :] for clip in own[:count]]
        others = others[: setting.interferers + (not count)]
        for other in others:
            clips.append(self.clips[other][rng.integers(len(self.clips[other]))])
        signals = [_placed(rng, clip) for clip in clips]
        speeds = [setting.target_speed] * count + [setting.interferer_speed] * (len(clips) - count)
        real = setting.room == "real"
        images, paths = (
            self._real(rng, signals) if real else _simulated(rng, setting, signals, speeds)
        )
        truths = [Truth(path, activity(x)) for path, x in zip(paths, signals, strict=True)]

        ambience = self.corpus.noise[rng.integers(len(self.corpus.noise))]
        audio = np.stack([excerpt(ambience, len(signals[0]), rng) for _ in range(2)])
        audio = audio * 10 ** (-NOISE_DB / 20)
        for index, (image, truth) in enumerate(zip(images, truths, strict=True)):
            spread = 2.0 if real else RATIO_DB * (index >= count)
            image *= 10 ** (rng.uniform(-1, 1) * spread / 20) / active_rms(image, truth.sounding)
        gain = 10 ** (rng.uniform(-45, -28) / 20)
        alone = (gain * np.stack(images)).astype(np.float32)
        audio = (gain * audio).astype(np.float32) + alone.sum(axis=0)
        prompts = [
            _prompt(rng, x, str(unheard) if x == "wrong" else label, own) for x in setting.asked
        ]
        sources = list(zip([label] * count + [str(x) for x in others], truths, strict=True))
        return PromptedScene(audio, "generic" if real else PAIR, label, prompts, sources, alone)

    def _real(self, rng: Generator, signals: list[Array]) -> tuple[list[Array], list[Array]]:
        measured = self._measured()
        while not _apart(
            measured.azimuths[rows := rng.choice(len(measured.azimuths), len(signals))]
        ):
            pass
        images = [
            convolve(signal, response, int(np.abs(response).max(axis=0).argmax()))
            for signal, response in zip(signals, measured.responses[rows], strict=True)
        ]
        return images, [np.full(UPDATES, measured.azimuths[row]) for row in rows]


def _belongs(label: str, classes: str) -> bool:
    """`seen` and `held_out` are of SelectTSL's training, and `unheard` is of the adapter's."""
    held_out = label in wordings.HELD_OUT
    groups = {"all": True, "seen": not held_out, "held_out": held_out, "unheard": label in UNHEARD}
    return groups[classes]


def _simulated(
    rng: Generator, setting: Setting, signals: list[Array], speeds: list[float]
) -> tuple[list[Array], list[Array]]:
    room = paper_room(rng)
    if setting.room in LEVELS:
        sides, t60 = LEVELS[setting.room]
        size = np.append(rng.uniform(*sides, 2), rng.uniform(2.4, 3.5))
        listener = np.append(rng.uniform(1.5, size[:2] - 1.5), 1.2)
        room = Room(size, listener, room.facing, rng.uniform(*t60))
    while True:
        places = [wander(rng, room, rng.uniform(-most, most), UPDATES) for most in speeds]
        if _apart(np.array([path[0] for path, _ in places])):
            break
    images = [
        render(Source(signal, *place), load(PAIR), room, rng)
        for signal, place in zip(signals, places, strict=True)
    ]
    return images, [path for path, _ in places]


def _apart(azimuths: Array) -> bool:
    return bool(np.all(np.diff(np.sort(fold(azimuths))) >= SEPARATION_DEG - 1e-6))


def _placed(rng: Generator, clip: Array) -> Array:
    """A clip as it is, from a moment in the first second."""
    onset, samples = int(rng.integers(1, 9)) * UPDATE_SAMPLES, UPDATES * UPDATE_SAMPLES
    return np.pad(clip, (onset, samples))[:samples]


def _with_a_random_second_first(rng: Generator, clip: Array) -> Array:
    """Move a second that has sound to the front, from where a cue is cut out of the scene."""
    length = sounds.CUE_SAMPLES
    starts = rng.integers(len(clip) - length + 1, size=99)
    start = next((x for x in starts if clip[x : x + length].std() > 0.05), 0)
    return np.concatenate([clip[start : start + length], clip[:start], clip[start + length :]])


def _prompt(rng: Generator, asked: Asked, label: str, own: list[Array]) -> Prompt:
    length = sounds.CUE_SAMPLES
    if asked in ("text", "wrong"):
        return Prompt(wordings.caption(label), label=asked)
    if asked == "paraphrase":
        return Prompt(str(rng.choice(wordings.paraphrases(label))), label=asked)
    cue = own[-1 if asked == "other" else 0][:length]
    if asked == "stretched":
        cue = soxr.resample(cue, rng.choice([0.85, 1.15]), 1)
    return Prompt(wordings.caption(label) if asked == "both" else "", cue=cue, label=asked)
