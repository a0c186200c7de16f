"""The benchmark's scenes. The split `val` is for making choices, and `test` for reporting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import Head
from biear_ros.microphones.sofa import read_head, read_measurements
from biear_ros.simulation.rooms import Room, diffuse, random_room
from biear_ros.simulation.scenes import Source, active_rms, activity, render
from biear_ros.units import UPDATE_SAMPLES, Array, wrap
from biear_training.data.corpus import Corpus, excerpt

UPDATES = 60
SEPARATION_DEG = 20.0
QUIET_SNR_DB = 40.0
Generator = np.random.Generator


@dataclass(frozen=True)
class Scene:
    """Audio [2, samples], the truth, and the `head` setting to hear it with."""

    audio: Array
    truths: list[Truth]
    distances: list[float]
    head: str
    true_head: str  # the setting that describes the head exactly


@cache
def load(name: str) -> Head:
    """The head that a setting names."""
    return pair(float(name[5:])) if name.startswith("pair:") else read_head(Path(name))


class Cases:
    """Scene makers for one split. Each takes a generator and the number of the scene."""

    def __init__(self, corpus: Corpus, more_voices: bool = False) -> None:
        self.corpus, self._more_voices = corpus, more_voices
        heads = [
            r for r in corpus.rows("responses") if r["kind"] == "head" and r["head"] != "cortex"
        ]
        self.heads = [str(corpus.folder / row["path"]) for row in heads]  # all cover the circle
        testing = corpus.split == "test"
        self.room = "surrey_c" if testing else "surrey_a"
        self.distance_room = "aachen_stairway" if testing else "aachen_office"
        self._measurements = cache(read_measurements)

    def speech(self, rng: Generator, updates: int, onset: int = 0) -> Array:
        """One voice from update `onset` on."""
        clips = self.corpus.speech_more if self._more_voices else self.corpus.speech
        clip = clips[rng.integers(len(clips))]
        signal = excerpt(clip, (updates - onset) * UPDATE_SAMPLES, rng)
        return np.pad(signal, (onset * UPDATE_SAMPLES, 0))

    def measured(self, file: str, counts: tuple[int, ...], own: bool = False) -> "Maker":
        """Talkers through measured responses, heard with `generic` or with the file itself."""
        path = self.corpus.folder / file

        def make(rng: Generator, number: int) -> Scene:
            measured = self._measurements(path)
            count = counts[number % len(counts)]
            while not _apart(measured.azimuths[rows := rng.choice(len(measured.azimuths), count)]):
                pass
            signals = [self.speech(rng, UPDATES, int(rng.integers(3, 12))) for _ in rows]
            heard = []
            for signal, response in zip(signals, measured.responses[rows], strict=True):
                heard.append(convolve(signal, response, int(np.abs(response).max(axis=0).argmax())))
            truths = [
                Truth(np.full(UPDATES, measured.azimuths[r]), activity(s))
                for r, s in zip(rows, signals, strict=True)
            ]
            # Only the peer that steers by the head's own responses is given the anechoic file.
            true_head = self.corpus.folder / "heads/cortex.sofa" if "surrey" in file else path
            head = str(path) if own else "generic"
            return Scene(
                mix(rng, heard, truths),
                truths,
                list(measured.distances[rows]),
                head,
                str(true_head),
            )

        return make

    def simulated(
        self, heads: list[str], counts: tuple[int, ...], distances: tuple[float, ...] = ()
    ) -> "Maker":
        """Talkers all round a head in a random room, 1 to 3 m away unless `distances` says."""

        def make(rng: Generator, number: int) -> Scene:
            count = counts[number % len(counts)]
            far = rng.uniform(1, 3, count)
            if distances:
                far = distances[number % len(distances)] * rng.uniform(0.9, 1.1, count)
            while True:
                room, azimuths = random_room(rng, (0.2, 0.8)), rng.uniform(-180, 180, count)
                if _apart(azimuths) and all(map(room.holds, azimuths, far)):
                    break
            sources = [
                Source(
                    self.speech(rng, UPDATES, int(rng.integers(3, 12))),
                    np.full(UPDATES, azimuth),
                    distance,
                )
                for azimuth, distance in zip(azimuths, far, strict=True)
            ]
            return stage(rng, heads[rng.integers(len(heads))], room, sources)

        return make

    def noisy(self, maker: "Maker", snr_db: float) -> "Maker":
        """With an ambience, a different stretch in each ear, `snr_db` below all the speech."""

        def make(rng: Generator, number: int) -> Scene:
            scene = maker(rng, number)
            clip = self.corpus.noise[rng.integers(len(self.corpus.noise))]
            samples = scene.audio.shape[1]
            start = rng.integers(len(clip))
            noise = np.stack(
                [np.resize(np.roll(clip, start + e * len(clip) // 2), samples) for e in (0, 1)]
            )
            level = active_rms(scene.audio, np.any([t.sounding for t in scene.truths], axis=0))
            return replace(
                scene, audio=scene.audio + noise / noise.std() * level * 10 ** (-snr_db / 20)
            )

        return make

    def turns(self, rng: Generator, number: int) -> Scene:
        """Two talkers who take turns for a minute, each silent for 3 to 5 s at a time."""
        updates = 600
        ends = np.cumsum(rng.integers(30, 51, 20))
        talker = np.repeat(np.searchsorted(ends, np.arange(updates)) % 2, UPDATE_SAMPLES)
        while True:
            room, azimuths = random_room(rng, (0.2, 0.8)), rng.uniform(-180, 180, 2)
            if _apart(azimuths) and all(room.holds(azimuth, 1.5) for azimuth in azimuths):
                break
        sources = [
            Source(self.speech(rng, updates) * (talker == index), np.full(updates, azimuth), 1.5)
            for index, azimuth in enumerate(azimuths)
        ]
        return stage(rng, self.heads[number % len(self.heads)], room, sources)

    def walking(self, rng: Generator, number: int) -> Scene:
        """One talker who walks once round the head at 30°/s."""
        path = wrap(rng.uniform(-180, 180) + rng.choice([-3.0, 3.0]) * np.arange(120))
        while not all(map((room := random_room(rng, (0.2, 0.8))).holds, path, [1.5] * len(path))):
            pass
        source = Source(self.speech(rng, len(path)), path, 1.5)
        return stage(rng, self.heads[number % len(self.heads)], room, [source])

    def without_speech(self, sounds: Sequence[Callable[[Generator, int], Array]]) -> "Maker":
        """One sound in a room, from one place or from all around."""

        def make(rng: Generator, number: int) -> Scene:
            sound, samples = sounds[number % len(sounds)], UPDATES * UPDATE_SAMPLES
            name = self.heads[rng.integers(len(self.heads))]
            while not (room := random_room(rng, (0.2, 0.8))).holds(
                azimuth := rng.uniform(-180, 180), 1.5
            ):
                pass
            audio = render(
                Source(sound(rng, samples), np.full(UPDATES, azimuth), 1.5), load(name), room, rng
            )
            if rng.random() < 0.2:
                audio = diffuse(load(name), np.stack([sound(rng, samples) for _ in range(2)]))
            return Scene(0.03 * audio / (audio.std() + 1e-12), [], [], "generic", name)

        return make


Maker = Callable[[Generator, int], Scene]


def told(maker: Maker, head: Callable[[str], str]) -> Maker:
    """The same scenes, heard with another description of the head."""

    def make(rng: Generator, number: int) -> Scene:
        scene = maker(rng, number)
        return replace(scene, head=head(scene.true_head))

    return make


def scenes(maker: Maker, count: int) -> Iterator[Scene]:
    """The first scenes of a case, the same every time, and none that training has drawn."""
    return (maker(np.random.default_rng((0, 2, number)), number) for number in range(count))


def stage(rng: Generator, head: str, room: Room | None, sources: list[Source]) -> Scene:
    """Sources in a simulated room, heard with the head's exact description."""
    truths = [Truth(source.azimuths, activity(source.signal)) for source in sources]
    heard = [render(source, load(head), room, rng) for source in sources]
    return Scene(mix(rng, heard, truths), truths, [s.distance for s in sources], head, head)


def mix(rng: Generator, heard: list[Array], truths: list[Truth]) -> Array:
    """Sources within ±2 dB of one level at the ears, over faint microphone noise, at any gain."""
    audio = rng.standard_normal(heard[0].shape) * 10 ** (-QUIET_SNR_DB / 20)
    for ears, truth in zip(heard, truths, strict=True):
        audio += ears / active_rms(ears, truth.sounding) * 10 ** (rng.uniform(-2, 2) / 20)
    return (audio * 10 ** (rng.uniform(-45, -25) / 20)).astype(np.float32)


def _apart(azimuths: Array) -> bool:
    apart = np.abs(wrap(azimuths[:, None] - azimuths)) + 360 * np.eye(len(azimuths))
    return bool(apart.min() >= SEPARATION_DEG - 1e-6)
