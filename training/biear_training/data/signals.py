"""The dry sounds of training scenes: talkers, other sources, and the noise all around."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from biear_ros.dsp import machines
from biear_ros.dsp.filters import high_pass, random_gains
from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.microphones import Microphones
from biear_ros.simulation.rooms import diffuse_mixing
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.data.banks import ClipBank, ClipBanks
from biear_training.data.corpus import Corpus, excerpt
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import FILTER_HZ, FILTER_SIZE, Noise, Sound

SYNTHETIC_SAMPLES = 8 * SAMPLE_RATE
WORD_UPDATES = (3, 12)  # from a single word to a few of them
Generator = np.random.Generator


class Signals:
    """It picks sounds that last for `updates` updates of 100 ms."""

    def __init__(self, config: SceneConfig, corpus: Corpus, updates: int) -> None:
        self.config, self.updates = config, updates
        self.banks = ClipBanks(partial(_bank, corpus, 16 * config.head_variants))

    def pick(self, rng: Generator, bank: str, max_log_speed: float = 0.0) -> Sound:
        """A random stretch of a random clip."""
        return self.banks.sound(rng, bank, self.updates, max_log_speed)

    def source(self, rng: Generator, speech: bool) -> Sound:
        """A coloured sound with onsets and pauses."""
        sound = self.voice(rng) if speech else self._other_sound(rng)
        colour = random_gains(rng, FILTER_SIZE, rng.uniform(1, 4 if speech else 7))
        if rng.random() < self.config.no_bass_share:
            colour = colour * _small_loudspeaker(rng)
        sound = replace(sound, colour=colour)
        if rng.random() < self.config.word_share:
            return self._in_words(rng, sound)
        if rng.random() < 0.55:
            pauses = (4, 35) if rng.random() < 0.7 else (3, 9)
            return replace(sound, envelope=self._gate(rng, int(rng.integers(2)), (4, 35), pauses))
        return sound

    def voice(self, rng: Generator) -> Sound:
        """A talker who does not pause."""
        is_more = rng.random() < self.config.more_speech_share
        return self.pick(rng, "speech_more" if is_more else "speech", 0.12)

    def background(self, rng: Generator, microphones: Microphones) -> Noise:
        """An ambience, a murmur, hiss or a fan, which is diffuse or else independent."""
        bank = rng.choice(["murmur", "noise", "hiss", "fan"], p=[0.13, 0.52, 0.25, 0.1])
        low_db, high_db = self.config.snr_db
        snr_db = low_db + (high_db - low_db) * rng.random() ** 1.3
        mixing = diffuse_mixing(microphones) if rng.random() < 0.6 else None
        return self.noise(rng, str(bank), len(microphones.labels), -snr_db, mixing)

    def rumble(self, rng: Generator, microphones: Microphones) -> Noise:
        """Ventilation, which all microphones hear alike, or gusts of wind on each of them."""
        colour = 1 / (1 + (FILTER_HZ / log_uniform(rng, 20, 200)) ** rng.uniform(1.3, 3))
        noise = self.noise(rng, "white", len(microphones.labels), rng.uniform(-15, 15))
        sounds = [replace(x, colour=colour) for x in noise.sounds]
        if rng.random() < 0.6:
            return Noise(sounds, noise.level, diffuse_mixing(microphones))
        gusts = rng.lognormal(0, 0.8, (len(sounds), self.updates // 3 + 1)).repeat(3, axis=1)
        gusts = gusts[:, : self.updates]
        return Noise(
            [replace(x, envelope=y) for x, y in zip(sounds, gusts, strict=True)], noise.level
        )

    def noise(
        self, rng: Generator, bank: str, count: int, level_db: float, mixing: Array | None = None
    ) -> Noise:
        """One clip, of which each of `count` microphones hears another stretch."""
        first = self.pick(rng, bank)
        offsets = first.offset + np.arange(count) * first.period // count
        return Noise(
            [replace(first, offset=int(x)) for x in offsets], 10 ** (level_db / 20), mixing
        )

    def _other_sound(self, rng: Generator) -> Sound:
        if rng.random() < self.config.more_sounds_share:
            # Most rooms have a steady noise from somewhere.
            banks, shares = ["tone", "murmur", "hiss", "fan", "sounds"], [0.1, 0.04, 0.1, 0.1, 0.66]
        else:
            banks, shares = ["noise", "events", "machines"], [0.06, 0.34, 0.6]
        bank = str(rng.choice(banks, p=shares))
        sound = self.pick(rng, bank, 0.4)
        if bank == "sounds" and rng.random() < 0.5:  # With a pause, a bump is not a rattle.
            return replace(sound, period=sound.length + int(rng.integers(3 * SAMPLE_RATE)))
        return sound

    def _in_words(self, rng: Generator, sound: Sound) -> Sound:
        """Short bursts between long pauses. The first is the clip's own beginning."""
        gate = self._gate(rng, 0, WORD_UPDATES, (3, 28))
        onset = int(gate.argmax()) * sound.samples // self.updates
        offset = (UPDATE_SAMPLES // 2 - onset) % sound.period
        return replace(sound, offset=offset, envelope=gate)

    def _gate(
        self, rng: Generator, first: int, lengths: tuple[int, int], pauses: tuple[int, int]
    ) -> Array:
        """Ones and zeros in turn, in runs within these limits. It begins with `first`."""
        values = (first + np.arange(self.updates)) % 2
        runs = np.where(
            values, rng.integers(*lengths, len(values)), rng.integers(*pauses, len(values))
        )
        runs[0] = min(runs[0], 2 * self.updates // 3)
        return values.repeat(runs)[: self.updates]


def _small_loudspeaker(rng: Generator) -> Array:
    """The filter of a telephone or a cheap microphone: no bass, resonances, maybe much treble."""
    resonances = random_gains(rng, FILTER_SIZE, rng.uniform(0, 5), knots=40)
    if rng.random() < 0.35:
        return resonances * high_pass(FILTER_SIZE, log_uniform(rng, 800, 5000), rng.uniform(0.7, 2))
    return resonances * high_pass(FILTER_SIZE, rng.uniform(300, 1200), rng.uniform(2, 6))


def murmur(rng: Generator, speech: list[Array], voices: int, samples: int) -> Array:
    """Babble noise: the sum of this many voices."""
    clips = [speech[index] for index in rng.integers(len(speech), size=voices)]
    return np.sum([excerpt(clip, samples, rng) for clip in clips], axis=0)


def _bank(corpus: Corpus, count: int, name: str) -> ClipBank:
    """A table of the data folder, or `count` clips of a synthetic kind."""
    if name in ("speech", "speech_more", "sounds"):
        return ClipBank(*corpus.joined(name))
    if name in ("events", "noise"):
        return ClipBank.of(getattr(corpus, name))
    seed = (corpus.split == "train", *name.encode())
    rng = np.random.default_rng(seed)
    if name == "white":
        return ClipBank.of([rng.standard_normal(16 * SYNTHETIC_SAMPLES)])
    if name == "murmur":
        voices = rng.integers(7, 24, count // 4)
        return ClipBank.of([murmur(rng, corpus.speech, x, 2 * SYNTHETIC_SAMPLES) for x in voices])
    return ClipBank(*_synthetic(name, count, seed))


@lru_cache(maxsize=32)  # The runs of a study, or of biear-check, all want the same clips.
def _synthetic(name: str, count: int, seed: tuple[int, ...]) -> tuple[Array, Array]:
    """Clips end to end, and where each ends."""
    rng = np.random.default_rng(seed)
    kinds: tuple[Callable[[Generator, int], Array], ...]
    kinds = machines.KINDS if name == "machines" else (getattr(machines, name),)
    clips = [make(rng, SYNTHETIC_SAMPLES) for make in kinds for _ in range(count)]
    return np.concatenate(clips, dtype=np.float32), np.cumsum([len(x) for x in clips])
