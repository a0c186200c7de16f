"""Scenes of people who talk, with what each of them said and how it reached the ears."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.microphones.head import LEAD
from biear_ros.simulation.rooms import DIRECT_AND_EARLY, random_room
from biear_ros.simulation.scenes import Source, active_rms, activity, render, responses
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.benchmark.scenes import (
    QUIET_SNR_DB,
    T60_SECONDS,
    Generator,
    Kit,
    apart_folded,
    load,
    random_gain,
    through,
)

UPDATES = 80
SEPARATION_DEG = 30.0  # with front and back folded
SHORTEST_CLIP = 8 * SAMPLE_RATE  # In the kit, only native speakers read for this long.
FRAME = 320  # Speech is found and cut in frames of 20 ms.
TURNS = 8
PAIR = "pair:0.1"


@dataclass(frozen=True)
class Heard:
    """One source at the ears [2, samples]: all of it, and its direct and early sound."""

    image: Array
    early: Array
    azimuths: Array  # in each update


@dataclass(frozen=True)
class Talker:
    """`phrases` are the dry speech, each with the place of its first sample."""

    phrases: list[tuple[int, Array]]
    early: Array
    azimuths: Array


@dataclass(frozen=True)
class VoiceScene:
    """Audio [2, samples], the `head` setting to hear it with, and who talks in it."""

    audio: Array
    head: str
    talkers: list[Talker]


Maker = Callable[[Generator, int], VoiceScene]


class VoiceScenes:
    """Scene makers for one split."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit

    def together(self, count: int, head: str = "", machine: bool = False, walk: float = 0) -> Maker:
        """People who talk at once: in the measured room, or with a `head` in simulated rooms.

        The first one walks at `walk` degrees a second.
        """

        def make(rng: Generator, _: int) -> VoiceScene:
            phrases = [
                [(int(rng.integers(4, 12) * UPDATE_SAMPLES), _phrase(clip, 5, 6))]
                for clip in self._voices(rng, count)
            ]
            signals = [_timeline(x, UPDATES) for x in phrases]
            if machine:
                sound = (machines.fan, machines.motor, machines.hiss)[rng.integers(3)]
                signals.append(sound(rng, len(signals[0])))
            heard = _simulated(rng, signals, head, walk) if head else self._measured(rng, signals)
            return _mixed(rng, heard, signals, phrases, head or "generic", 0 if machine else 2)

        return make

    def turns(self, rng: Generator, _: int) -> VoiceScene:
        """Two people in the measured room, who speak for 1 to 4 s, with 0.2 to 1 s between."""
        phrases: list[list[tuple[int, Array]]] = [[], []]
        clips, place = self._voices(rng, 2), SAMPLE_RATE
        for turn in range(TURNS):
            shortest = rng.uniform(1, 3)
            phrase = _phrase(clips[turn % 2], shortest, shortest + 1)
            phrases[turn % 2].append((place, phrase))
            place += len(phrase) + int(rng.uniform(0.2, 1.0) * SAMPLE_RATE)
        signals = [_timeline(x, place // UPDATE_SAMPLES + 15) for x in phrases]
        return _mixed(rng, self._measured(rng, signals), signals, phrases, "generic", 2)

    def _voices(self, rng: Generator, count: int) -> list[Array]:
        clips = [clip for clip in self._kit.corpus.speech if len(clip) >= SHORTEST_CLIP]
        if len(clips) < count:
            raise BiearError(f"This split needs {count} utterances of 8 s or more. Add some.")
        return [clips[index] for index in rng.choice(len(clips), count, replace=False)]

    def _measured(self, rng: Generator, signals: Sequence[Array]) -> list[Heard]:
        places = self._kit.room_places(rng, len(signals), SEPARATION_DEG)
        still = np.ones(len(signals[0]) // UPDATE_SAMPLES)
        return [
            Heard(through(x, response), through(x, response, only_early=True), azimuth * still)
            for x, (azimuth, response) in zip(signals, places, strict=True)
        ]


def _simulated(rng: Generator, signals: Sequence[Array], head: str, walk: float) -> list[Heard]:
    while True:
        room, distances = random_room(rng, T60_SECONDS), rng.uniform(1, 2, len(signals))
        paths = np.tile(rng.uniform(-90, 90, (len(signals), 1)), UPDATES)
        paths[0] += rng.choice([-0.1, 0.1]) * walk * np.arange(UPDATES)
        inside = (
            room.holds(x, far) for path, far in zip(paths, distances, strict=True) for x in path
        )
        if apart_folded(paths, SEPARATION_DEG) and all(inside):
            break
    heard = []
    for signal, path, distance in zip(signals, paths, distances, strict=True):
        source = Source(signal, path, distance)
        late, _ = responses(source, load(head), room, deepcopy(rng))
        late[:, : LEAD + DIRECT_AND_EARLY] = 0
        image = render(source, load(head), room, rng)
        heard.append(Heard(image, image - convolve(signal, late, LEAD), path))
    return heard


def _mixed(
    rng: Generator,
    heard: Sequence[Heard],
    signals: Sequence[Array],
    phrases: Sequence[list[tuple[int, Array]]],
    head: str,
    spread_db: float,
) -> VoiceScene:
    """Sources within ±`spread_db` of one level at the ears, over faint noise, at any gain."""
    level = random_gain(rng, -45, -25)
    audio = level * 10 ** (-QUIET_SNR_DB / 20) * rng.standard_normal(heard[0].image.shape)
    talkers = []
    for index, (source, signal) in enumerate(zip(heard, signals, strict=True)):
        gain = level * random_gain(rng, -spread_db, spread_db)
        gain /= active_rms(source.image, activity(signal))
        audio += gain * source.image
        if index < len(phrases):
            talkers.append(Talker(phrases[index], gain * source.early, source.azimuths))
    return VoiceScene(audio.astype(np.float32), head, talkers)


def _phrase(clip: Array, shortest: float, longest: float) -> Array:
    """A clip from its first sound, to the last one before its quietest place in these seconds."""
    sounding = np.flatnonzero(activity(clip, FRAME))
    first, last = (sounding[0] + int(x * SAMPLE_RATE) // FRAME for x in (shortest, longest))
    powers = clip[: len(clip) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1)
    cut = first + np.convolve(powers, np.ones(5), "same")[first:last].argmin()
    return clip[sounding[0] * FRAME : (sounding[sounding <= cut][-1] + 1) * FRAME]


def _timeline(phrases: Sequence[tuple[int, Array]], updates: int) -> Array:
    signal = np.zeros(updates * UPDATE_SAMPLES, np.float32)
    for place, phrase in phrases:
        signal[place : place + len(phrase)] = phrase
    return signal
