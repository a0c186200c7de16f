"""Scenes in which a prompt names some of the sounds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import soxr

from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.prompts.prompt import Prompt
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, activity, render
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.benchmark.scenes import (
    Generator,
    Kit,
    apart_folded,
    levelled,
    load,
    placed,
    random_gain,
    through,
)
from biear_training.data import sounds, wordings
from biear_training.data.prompted_sampler import paper_room, wander

UPDATES = 50
PAIR = "pair:0.2"
RATIO_DB = 5.0  # in simulated rooms, an interferer is up to this much louder or softer
# Length and width in metres, and T60 in seconds. The paper's ranges are not known.
LEVELS = {"A": ((4, 6), (0.2, 0.35)), "B": ((5, 8), (0.3, 0.6)), "C": ((6, 12), (0.5, 1.0))}
# The kit's sounds.csv, from which the adapter learns, has no label like these.
UNHEARD = (
    *("brushing teeth", "chainsaw", "coughing", "drinking sipping"),
    *("keyboard typing", "sneezing", "snoring", "washing machine"),
)
Asked = Literal["text", "wrong", "paraphrase", "front", "random", "stretched", "other", "both"]


@dataclass(frozen=True)
class Scenario:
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


def prompted_scene(kit: Kit, scenario: Scenario, number: int) -> PromptedScene:
    """The same every time. Interferers are of any other class, speech included."""
    rng = np.random.default_rng((0, 4, number))
    shortest = 3 * SAMPLE_RATE if scenario.cued else 0
    usable = {
        label: long
        for label, clips in kit.clips.items()
        if len(long := [clip for clip in clips if len(clip) >= shortest]) >= 3
        and _belongs(label, scenario.classes)
    }
    if not usable or len(kit.clips) < scenario.interferers + 3:
        raise BiearError(
            f"The split {kit.corpus.split!r} has too few sounds for these scenes. Give "
            f"events.csv {scenario.interferers + 2} classes or more, with three clips of each."
        )
    label = list(usable)[rng.integers(len(usable))]
    own = [usable[label][index] for index in rng.permutation(len(usable[label]))]
    *others, unheard = rng.permutation([x for x in kit.clips if x != label])[
        : scenario.interferers + 2
    ]
    count = scenario.targets[number % len(scenario.targets)]
    if "random" in scenario.asked:
        own[0] = _with_a_random_second_first(rng, own[0])
    clips = [clip[sounds.CUE_SAMPLES * scenario.cued :] for clip in own[:count]]
    others = others[: scenario.interferers + (not count)]
    for other in others:
        clips.append(kit.clips[other][rng.integers(len(kit.clips[other]))])
    signals = [placed(clip, int(rng.integers(1, 9)), UPDATES) for clip in clips]
    speeds = [scenario.target_speed] * count + [scenario.interferer_speed] * (len(clips) - count)
    if real := scenario.room == "real":
        azimuths, responses = zip(*kit.room_places(rng, len(signals)), strict=True)
        images = list(map(through, signals, responses))
        paths = [np.full(UPDATES, azimuth) for azimuth in azimuths]
    else:
        images, paths = _simulated(rng, scenario, signals, speeds)
    truths = [Truth(path, activity(x)) for path, x in zip(paths, signals, strict=True)]

    ambience = kit.ambience(rng, len(signals[0]))
    spreads_db = [2.0 if real else RATIO_DB * (index >= count) for index in range(len(images))]
    images = [levelled(rng, *source) for source in zip(images, truths, spreads_db, strict=True)]
    gain = random_gain(rng, -45, -28)
    alone = (gain * np.stack(images)).astype(np.float32)
    audio = (gain * ambience).astype(np.float32) + alone.sum(axis=0)
    prompts = [
        _prompt(rng, x, str(unheard) if x == "wrong" else label, own) for x in scenario.asked
    ]
    sources = list(zip([label] * count + [str(x) for x in others], truths, strict=True))
    return PromptedScene(audio, "generic" if real else PAIR, label, prompts, sources, alone)


def _belongs(label: str, classes: str) -> bool:
    """`seen` and `held_out` are of SelectTSL's training, and `unheard` is of the adapter's."""
    held_out = label in wordings.HELD_OUT
    groups = {"all": True, "seen": not held_out, "held_out": held_out, "unheard": label in UNHEARD}
    return groups[classes]


def _simulated(
    rng: Generator, scenario: Scenario, signals: list[Array], speeds: list[float]
) -> tuple[list[Array], list[Array]]:
    room = paper_room(rng)
    if scenario.room in LEVELS:
        sides, t60 = LEVELS[scenario.room]
        size = np.append(rng.uniform(*sides, 2), rng.uniform(2.4, 3.5))
        listener = np.append(rng.uniform(1.5, size[:2] - 1.5), 1.2)
        room = Room(size, listener, room.facing, rng.uniform(*t60))
    while True:
        places = [wander(rng, room, rng.uniform(-most, most), UPDATES) for most in speeds]
        if apart_folded(np.array([path[0] for path, _ in places])):
            break
    images = [
        render(Source(signal, *place), load(PAIR), room, rng)
        for signal, place in zip(signals, places, strict=True)
    ]
    return images, [path for path, _ in places]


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
