"""The adapter's scenes: a few sounds in a simulated room, each with its dry clip."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import soundfile
import soxr
from scipy import fft

from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve, random_gains
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import LEAD, Head
from biear_ros.microphones.sofa import read_head
from biear_ros.simulation.rooms import Room, diffuse, random_room
from biear_ros.simulation.scenes import Source, active_rms, activity, responses
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.data.corpus import Corpus, excerpt
from biear_training.data.pitch import caption_by_pitch

UPDATES = 45
SAMPLES = UPDATES * UPDATE_SAMPLES
FULL_RATE = 48_000  # The teacher hears the whole band, as CLAP did in its own training.
PAIRS = (0.065, 0.1, 0.2)
PAIR_SHARE, SPEECH_SHARE, HIDDEN_SHARE = 0.3, 0.33, 0.15
COUNT_SHARES = (0.2, 0.55, 0.25)  # of scenes with one source, two and three
SYNTHETIC = (
    (machines.alarm, "an alarm"),
    (machines.tone, "an electronic tone"),
    (machines.fan, "a fan"),
    (machines.motor, "a motor"),
    (machines.knocks, "knocking"),
)
VOICE, NOISE = "a person speaking", "background noise"
Generator = np.random.Generator


@dataclass(frozen=True)
class Part:
    """One sound of a scene."""

    dry: Array  # at FULL_RATE
    caption: str  # its label, or for a voice what its pitch says
    ears: Array  # [2, samples]
    azimuth: float | None  # None if it has no direct path


@dataclass(frozen=True)
class Scene:
    """The last part is the background noise."""

    parts: list[Part]
    head: str  # the setting to hear it with

    @property
    def audio(self) -> Array:
        """The mixture [2, samples]."""
        return np.sum([part.ears for part in self.parts], axis=0).astype(np.float32)


class Scenes:
    """No clip of events.csv is used, so that the benchmark's sounds stay unheard."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._sounds = corpus, corpus.rows("sounds")
        counts = Counter(row.get("label") for row in self._sounds)
        weights = np.array([counts[row.get("label")] ** -0.5 for row in self._sounds])
        self._shares = weights / weights.sum()  # A kind with many clips must not crowd others out.
        rows = corpus.rows("responses")
        self._heads = [corpus.folder / row["path"] for row in rows if row["kind"] == "head"]
        self._read_head, self._pair = cache(read_head), cache(pair)

    def draw(self, rng: Generator) -> Scene:
        """Sources at any angles, with a microphone's colour, at any gain."""
        setting, head = "generic", self._read_head(self._heads[rng.integers(len(self._heads))])
        if rng.random() < PAIR_SHARE:
            spacing = float(rng.choice(PAIRS))
            setting, head = f"pair:{spacing}", self._pair(spacing)
        room = random_room(rng, (0.2, 1.0))
        count = 1 + rng.choice(len(COUNT_SHARES), p=COUNT_SHARES)
        parts = [*(self._source(rng, head, room) for _ in range(count)), self._noise(rng, head)]
        colour = random_gains(rng, SAMPLES, rng.uniform(0, 4)) * 10 ** (rng.uniform(-48, -28) / 20)
        coloured = [replace(x, ears=fft.irfft(fft.rfft(x.ears) * colour)) for x in parts]
        return Scene(coloured, setting)

    def _source(self, rng: Generator, head: Head, room: Room) -> Part:
        speech = rng.random() < SPEECH_SHARE
        dry, caption = self._voice(rng) if speech else self._sound(rng)
        signal = _timeline(rng, soxr.resample(dry, FULL_RATE, SAMPLE_RATE))
        while not room.holds(azimuth := rng.uniform(-180, 180), distance := rng.uniform(0.6, 3.5)):
            pass
        source = Source(signal, np.full(UPDATES, azimuth), distance, beaming_db=rng.uniform(0, 8))
        response, _ = responses(source, head, room, rng)
        if hidden := rng.random() < HIDDEN_SHARE:
            response[:, : LEAD + int(rng.uniform(0.005, 0.04) * SAMPLE_RATE)] = 0
        ears = convolve(signal, response, LEAD)
        gain = 10 ** (rng.normal(0, 3) / 20) / active_rms(ears, activity(signal))
        return Part(dry, caption, gain * ears, None if hidden else azimuth)

    def _noise(self, rng: Generator, head: Head) -> Part:
        noises = self._corpus.noise
        clip = _pick(rng, noises) if rng.random() < 0.6 else machines.hiss(rng, 3 * SAMPLES)
        ears = np.stack([excerpt(clip, SAMPLES, rng) for _ in range(2)])
        dry = soxr.resample(ears[0], SAMPLE_RATE, FULL_RATE)
        ears = diffuse(head, ears) if rng.random() < 0.6 else ears
        return Part(dry, NOISE, ears / ears.std() * 10 ** (-rng.uniform(12, 45) / 20), None)

    def _voice(self, rng: Generator) -> tuple[Array, str]:
        clips = self._corpus.speech_more if rng.random() < 0.25 else self._corpus.speech
        # The longer of two is taken, because the kit's many short clips are mostly of children.
        clip = max(_pick(rng, clips), _pick(rng, clips), key=len)
        voice = excerpt(clip, min(len(clip), SAMPLES), rng)
        return soxr.resample(voice, SAMPLE_RATE, FULL_RATE), caption_by_pitch(clip) or VOICE

    def _sound(self, rng: Generator) -> tuple[Array, str]:
        kind = rng.random()
        if kind < 0.06:
            make, caption = SYNTHETIC[rng.integers(len(SYNTHETIC))]
            return soxr.resample(make(rng, SAMPLES), SAMPLE_RATE, FULL_RATE), caption
        if kind < 0.12:
            ambience = excerpt(_pick(rng, self._corpus.noise), SAMPLES, rng)
            return soxr.resample(ambience, SAMPLE_RATE, FULL_RATE), NOISE
        row = self._sounds[rng.choice(len(self._sounds), p=self._shares)]
        path = self._corpus.folder / row["path"]
        audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
        played = soxr.resample(audio.mean(axis=1), rate * np.exp(rng.normal(0, 0.07)), FULL_RATE)
        return played, row.get("label") or NOISE


def _timeline(rng: Generator, clip: Array) -> Array:
    """A clip from a moment near the start. Most short ones are repeated after a pause."""
    if rng.random() < 0.7:
        clip = np.resize(np.pad(clip, (0, int(rng.uniform(0, 0.8) * SAMPLE_RATE))), SAMPLES)
    return np.pad(clip, (int(rng.uniform(0.2, 1.6) * SAMPLE_RATE), SAMPLES))[:SAMPLES]


def _pick(rng: Generator, clips: list[Array]) -> Array:
    return clips[rng.integers(len(clips))]
