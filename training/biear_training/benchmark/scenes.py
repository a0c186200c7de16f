"""The scenes of talkers round two ears, and the steps that all makers of scenes share.

The split `val` is for making choices, and `test` for reporting. The order of a maker's random
draws defines its scenes, so a change of that order changes the figures.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import fft
from tqdm import trange

from biear_ros.dsp.filters import convolve, high_pass
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import Head
from biear_ros.microphones.sofa import read_head, read_measurements
from biear_ros.simulation.rooms import DIRECT_AND_EARLY, Room, diffuse, random_room
from biear_ros.simulation.scenes import Source, active_rms, activity, render
from biear_ros.units import UPDATE_SAMPLES, Array, fold, wrap
from biear_training.data import sounds
from biear_training.data.corpus import Corpus, excerpt

UPDATES = 60
SEPARATION_DEG = 20.0
QUIET_SNR_DB = 40.0
AMBIENCE_DB = -30.0
T60_SECONDS = (0.2, 0.8)
Generator = np.random.Generator
T = TypeVar("T")
measurements = cache(read_measurements)


@dataclass(frozen=True)
class Scene:
    """Audio [channels, samples], the truth, and the `head` setting to hear it with."""

    audio: Array
    truths: list[Truth]
    head: str
    true_head: str  # the setting that describes the head exactly
    # Only an array's scenes have these. The early sound is [microphones, samples] for each talker.
    elevations_deg: Sequence[float] = ()
    early: Sequence[Array] = ()


Maker = Callable[[Generator, int], Scene]  # It takes a generator and the number of the scene.


def draw(make: Callable[[Generator, int], T], count: int, stream: int = 2) -> Iterator[T]:
    """The first scenes of a random stream, the same every time. Training draws from others."""
    for number in trange(count, leave=False, disable=None):
        yield make(np.random.default_rng((0, stream, number)), number)


@cache
def load(name: str) -> Head:
    """The head that a setting names."""
    return pair(float(name[5:])) if name.startswith("pair:") else read_head(Path(name))


class Kit:
    """One split's voices, heads and measured room, and makers of scenes from them."""

    def __init__(self, corpus: Corpus, more_voices: bool = False) -> None:
        self.corpus, self._more_voices = corpus, more_voices
        heads = [
            r for r in corpus.rows("responses") if r["kind"] == "head" and r["head"] != "cortex"
        ]
        self.heads = [str(corpus.folder / row["path"]) for row in heads]  # all cover the circle
        self.room = "surrey_c" if corpus.split == "test" else "surrey_a"
        self.room_file = corpus.folder / f"rooms/{self.room}.sofa"

    @cached_property
    def clips(self) -> dict[str, list[Array]]:
        """The sounds, by their label."""
        return sounds.labelled(self.corpus)

    def speech(self, rng: Generator, updates: int, onset: int = 0) -> Array:
        """One voice from update `onset` on."""
        clips = self.corpus.speech_more if self._more_voices else self.corpus.speech
        clip = clips[rng.integers(len(clips))]
        return placed(excerpt(clip, (updates - onset) * UPDATE_SAMPLES, rng), onset, updates)

    def talk(self, rng: Generator) -> Array:
        """A voice for a whole scene, which begins within about a second."""
        return self.speech(rng, UPDATES, int(rng.integers(3, 12)))

    def ambience(self, rng: Generator, samples: int) -> Array:
        """A faint background, with another stretch of it in each ear."""
        clip = self.corpus.noise[rng.integers(len(self.corpus.noise))]
        return np.stack([excerpt(clip, samples, rng) for _ in range(2)]) * 10 ** (AMBIENCE_DB / 20)

    def room_places(
        self, rng: Generator, count: int, apart_deg: float = SEPARATION_DEG
    ) -> list[tuple[float, Array]]:
        """Places in the measured room, each as its azimuth and its responses [2, taps]."""
        return _measured_places(rng, self.room_file, count, lambda x: apart_folded(x, apart_deg))

    def measured(self, counts: tuple[int, ...], head_file: str = "") -> Maker:
        """Talkers in the measured room with `generic`, or else round a head with its own file."""
        path = self.corpus.folder / head_file if head_file else self.room_file
        true_head = str(self.corpus.folder / (head_file or "heads/cortex.sofa"))

        def make(rng: Generator, number: int) -> Scene:
            heard, truths = [], []
            for azimuth, response in _measured_places(rng, path, counts[number % len(counts)]):
                signal = self.talk(rng)
                heard.append(through(signal, response))
                truths.append(standing(azimuth, signal))
            head = true_head if head_file else "generic"
            return Scene(mix(rng, heard, truths), truths, head, true_head)

        return make

    def simulated(self, heads: list[str], counts: tuple[int, ...]) -> Maker:
        """Talkers all round a head in a random room, 1 to 3 m away."""

        def make(rng: Generator, number: int) -> Scene:
            distances_m = rng.uniform(1, 3, counts[number % len(counts)])
            room, azimuths = room_and_azimuths(rng, distances_m)
            sources = [
                Source(self.talk(rng), np.full(UPDATES, azimuth), distance_m)
                for azimuth, distance_m in zip(azimuths, distances_m, strict=True)
            ]
            return stage(rng, heads[rng.integers(len(heads))], room, sources)

        return make

    def noisy(self, maker: Maker, snr_db: float) -> Maker:
        """With an ambience, a different stretch in each ear, `snr_db` below all the speech."""

        def make(rng: Generator, number: int) -> Scene:
            scene = maker(rng, number)
            clip = self.corpus.noise[rng.integers(len(self.corpus.noise))]
            starts = rng.integers(len(clip)) + np.array([0, len(clip) // 2])
            noise = np.stack([np.resize(np.roll(clip, x), scene.audio.shape[1]) for x in starts])
            return with_noise(scene, noise, snr_db)

        return make

    def turns(self, rng: Generator, number: int) -> Scene:
        """Two talkers who take turns for a minute, each silent for 3 to 5 s at a time."""
        updates = 600
        ends = np.cumsum(rng.integers(30, 51, 20))
        talker = np.repeat(np.searchsorted(ends, np.arange(updates)) % 2, UPDATE_SAMPLES)
        room, azimuths = room_and_azimuths(rng, [1.5, 1.5])
        sources = [
            Source(self.speech(rng, updates) * (talker == index), np.full(updates, azimuth), 1.5)
            for index, azimuth in enumerate(azimuths)
        ]
        return stage(rng, self.heads[number % len(self.heads)], room, sources)

    def walking(self, rng: Generator, number: int) -> Scene:
        """One talker who walks once round the head at 30°/s."""
        path = wrap(rng.uniform(-180, 180) + rng.choice([-3.0, 3.0]) * np.arange(120))
        room = room_holding(rng, path, 1.5)
        source = Source(self.speech(rng, len(path)), path, 1.5)
        return stage(rng, self.heads[number % len(self.heads)], room, [source])

    def without_speech(self, kinds: Sequence[Callable[[Generator, int], Array]]) -> Maker:
        """One sound in a room, from one place or from all around."""

        def make(rng: Generator, number: int) -> Scene:
            sound, samples = kinds[number % len(kinds)], UPDATES * UPDATE_SAMPLES
            name = self.heads[rng.integers(len(self.heads))]
            room, (azimuth,) = room_and_azimuths(rng, [1.5])
            source = Source(sound(rng, samples), np.full(UPDATES, azimuth), 1.5)
            audio = render(source, load(name), room, rng)
            if rng.random() < 0.2:
                audio = diffuse(load(name), np.stack([sound(rng, samples) for _ in range(2)]))
            return Scene(0.03 * audio / (audio.std() + 1e-12), [], "generic", name)

        return make


def apart(azimuths: Array) -> bool:
    """Whether all are at least SEPARATION_DEG from each other."""
    between = np.abs(wrap(azimuths[:, None] - azimuths)) + 360 * np.eye(len(azimuths))
    return bool(between.min() >= SEPARATION_DEG - 1e-6)


def apart_folded(azimuths: Array, degrees: float = SEPARATION_DEG) -> bool:
    """The same for azimuths or paths [sources, ...], with front and back folded."""
    return bool(np.all(np.diff(np.sort(fold(azimuths), axis=0), axis=0) >= degrees - 1e-6))


def _measured_places(
    rng: Generator, path: Path, count: int, accept: Callable[[Array], bool] = apart
) -> list[tuple[float, Array]]:
    measured = measurements(path)
    while True:
        rows = rng.choice(len(measured.azimuths), count)
        if accept(measured.azimuths[rows]):
            return list(zip(measured.azimuths[rows], measured.responses[rows], strict=True))


def room_and_azimuths(
    rng: Generator, distances_m: Array | list[float], accept: Callable[[Array], bool] = apart
) -> tuple[Room, Array]:
    """A random room, and an azimuth in it for each distance."""
    while True:
        room, azimuths = random_room(rng, T60_SECONDS), rng.uniform(-180, 180, len(distances_m))
        if accept(azimuths) and all(map(room.holds, azimuths, distances_m)):
            return room, azimuths


def room_holding(
    rng: Generator, azimuths: Array, distance_m: float, t60: tuple[float, float] = T60_SECONDS
) -> Room:
    """A random room that has space for a source at each of these azimuths."""
    while True:
        room = random_room(rng, t60)
        if all(room.holds(azimuth, distance_m) for azimuth in azimuths):
            return room


def placed(clip: Array, onset: int, updates: int) -> Array:
    """A clip from update `onset` on, in a signal of `updates` updates."""
    samples = updates * UPDATE_SAMPLES
    return np.pad(clip, (onset * UPDATE_SAMPLES, samples))[:samples]


def standing(azimuth: float, signal: Array) -> Truth:
    """The truth of a source that does not move."""
    return Truth(np.full(len(signal) // UPDATE_SAMPLES, azimuth), activity(signal))


def direct_tap(responses: Array) -> int:
    """Where the direct sound is in responses [microphones, taps]."""
    return int(np.abs(responses).max(axis=0).argmax())


def through(signal: Array, responses: Array, only_early: bool = False) -> Array:
    """A signal at the microphones, without the time of its flight."""
    direct = direct_tap(responses)
    return convolve(
        signal, responses[:, : direct + DIRECT_AND_EARLY if only_early else None], direct
    )


def without_bass(signal: Array, corner_hz: float) -> Array:
    """A signal through a steep high-pass filter."""
    return fft.irfft(fft.rfft(signal) * high_pass(len(signal), corner_hz, 6))


def random_gain(rng: Generator, low_db: float, high_db: float) -> float:
    """A factor that is uniform in decibels."""
    return float(10 ** (rng.uniform(low_db, high_db) / 20))


def levelled(rng: Generator, heard: Array, truth: Truth, spread_db: float = 2.0) -> Array:
    """A source whose RMS, while it sounds, is within ±`spread_db` of one."""
    return heard / active_rms(heard, truth.sounding) * random_gain(rng, -spread_db, spread_db)


def mix(rng: Generator, heard: list[Array], truths: list[Truth]) -> Array:
    """Sources of about one level at the ears, over faint microphone noise, at any gain."""
    audio = rng.standard_normal(heard[0].shape) * 10 ** (-QUIET_SNR_DB / 20)
    for ears, truth in zip(heard, truths, strict=True):
        audio += levelled(rng, ears, truth)
    return (audio * random_gain(rng, -45, -25)).astype(np.float32)


def stage(rng: Generator, head: str, room: Room | None, sources: list[Source]) -> Scene:
    """Sources in a simulated room, heard with the head's exact description."""
    truths = [Truth(source.azimuths, activity(source.signal)) for source in sources]
    array = load_array(head) if head.startswith("array:") else None
    heard = [render(source, array or load(head), room, rng) for source in sources]
    audio = mix(rng, heard, truths)
    return Scene(in_its_channels(audio, array) if array else audio, truths, head, head)


def in_its_channels(heard: Array, array: MicArray) -> Array:
    """Audio [microphones, samples] as the device gives it. Its other channels are silent."""
    audio = np.zeros((array.channel_count, heard.shape[1]), np.float32)
    audio[list(array.channels)] = heard
    return audio


def with_noise(scene: Scene, noise: Array, snr_db: float) -> Scene:
    """The scene with a noise that is `snr_db` below all its speech."""
    level = active_rms(scene.audio, np.any([x.sounding for x in scene.truths], axis=0))
    return replace(scene, audio=scene.audio + noise / noise.std() * level * 10 ** (-snr_db / 20))
