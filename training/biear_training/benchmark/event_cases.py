"""Scenes in the measured room for a robot that listens for several prompts at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.sofa import Measurements, read_measurements
from biear_ros.simulation.scenes import active_rms, activity
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, fold
from biear_training.benchmark.cases import SEPARATION_DEG, Cases, Generator
from biear_training.data import sounds, wordings
from biear_training.data.corpus import excerpt
from biear_training.data.pitch import MAN, WOMAN, caption_by_pitch

HOUSEHOLD = (
    *("dog", "crying baby", "door wood knock", "clock alarm"),
    *("vacuum cleaner", "glass breaking", "toilet flush", "coughing"),
)
SIGNALS = {
    "clock alarm": "an alarm clock ringing",
    "siren": "a siren wailing",
    "doorbell": "a doorbell",
    "door wood knock": "knocking on a door",
}
WATCHED = ("a smoke alarm", "a siren wailing", "a doorbell", "knocking on a door")
LIKE_WATCHED = (*SIGNALS, "church bells")  # These are kept out of the audio for false events.
NOISE_DB = 30.0
HIDDEN_SAMPLES = 160  # Round a corner, the direct sound and the next 10 ms are missing.


@dataclass(frozen=True)
class EventScene:
    """Audio [2, samples], the prompts to set, and the truth of each prompt whose sound is there."""

    audio: Array
    prompts: tuple[str, ...]
    truths: dict[str, Truth]


class EventCases:
    """Scene makers for one split. Each takes a generator and the number of the scene."""

    def __init__(self, cases: Cases) -> None:
        self._cases, self._corpus = cases, cases.corpus

    def household(self, rng: Generator, number: int) -> EventScene:
        """Eight prompts, and the sound of one of them beside a talker."""
        label = HOUSEHOLD[number % len(HOUSEHOLD)]
        signals = [_placed(self._clip(rng, label), 5, 55), self._cases.speech(rng, 55)]
        audio, truths = self._heard(rng, signals)
        prompts = tuple(map(wordings.caption, HOUSEHOLD))
        return EventScene(audio, prompts, {wordings.caption(label): truths[0]})

    def voice(self, rng: Generator, number: int) -> EventScene:
        """A man or a woman, with both prompts set."""
        prompt = (MAN, WOMAN)[number % 2]
        clip = self._voices[prompt][number // 2 % len(self._voices[prompt])]
        audio, truths = self._heard(rng, [_placed(excerpt(clip, 4 * SAMPLE_RATE, rng), 3, 45)])
        return EventScene(audio, (MAN, WOMAN), {prompt: truths[0]})

    def hidden(self, rng: Generator, number: int) -> EventScene:
        """An alarm, a bell or a knock that has no direct path."""
        return self._signal(rng, number, hidden=True)

    def over_talker(self, rng: Generator, number: int) -> EventScene:
        """The same sounds, which begin while someone talks as loudly."""
        return self._signal(rng, number, hidden=False)

    def everyday(self, rng: Generator, number: int) -> EventScene:
        """A minute in which two people talk now and then, among nine sounds of other kinds."""
        labels = [x for x in self._clips if x not in (*LIKE_WATCHED, wordings.SPEECH)]
        signals = [
            _placed(self._clip(rng, str(label)), 60 * slot + int(rng.integers(40)), 600)
            for slot, label in enumerate(rng.choice(labels, 9))
        ]
        for _ in range(2):
            starts = np.sort(rng.choice(np.arange(0, 600, 75), 3, replace=False))
            turns = [_placed(self._cases.speech(rng, 60), x, 600) for x in starts]
            signals.append(np.sum(turns, axis=0))
        audio, _ = self._heard(rng, signals, apart=False)
        return EventScene(audio, WATCHED, {})

    def _signal(self, rng: Generator, number: int, hidden: bool) -> EventScene:
        label = list(SIGNALS)[number % len(SIGNALS)]
        signals = [_placed(self._clip(rng, label), 20, 60)]
        if not hidden:
            signals.append(self._cases.speech(rng, 60))
        audio, truths = self._heard(rng, signals, hidden=hidden)
        return EventScene(audio, tuple(SIGNALS.values()), {SIGNALS[label]: truths[0]})

    def _heard(
        self, rng: Generator, signals: Sequence[Array], hidden: bool = False, apart: bool = True
    ) -> tuple[Array, list[Truth]]:
        """Sources within ±2 dB of one level at the ears, over an ambience, at any gain."""
        room, samples = self._room, len(signals[0])
        while True:
            rows = rng.choice(len(room.azimuths), len(signals))
            if not apart or np.all(np.diff(np.sort(fold(room.azimuths[rows]))) >= SEPARATION_DEG):
                break
        ambience = self._corpus.noise[rng.integers(len(self._corpus.noise))]
        audio = np.stack([excerpt(ambience, samples, rng) for _ in range(2)])
        audio, truths = audio * 10 ** (-NOISE_DB / 20), []
        for signal, row in zip(signals, rows, strict=True):
            response = room.responses[row].copy()
            direct = int(np.abs(response).max(axis=0).argmax())
            response[:, : (direct + HIDDEN_SAMPLES) * hidden] = 0
            image, sounding = convolve(signal, response, direct), activity(signal)
            audio += image / active_rms(image, sounding) * 10 ** (rng.uniform(-2, 2) / 20)
            truths.append(Truth(np.full(len(sounding), room.azimuths[row]), sounding))
        return (audio * 10 ** (rng.uniform(-45, -28) / 20)).astype(np.float32), truths

    def _clip(self, rng: Generator, label: str) -> Array:
        if not (clips := self._clips.get(label) or self._sounds(label)):
            raise BiearError(f"This split has no sound with the label {label!r}. Add some.")
        return clips[rng.integers(len(clips))]

    def _sounds(self, label: str) -> list[Array]:
        rows = [row for row in self._corpus.rows("sounds") if row.get("label") == label]
        return [self._corpus.decode(row) for row in rows]

    @cached_property
    def _clips(self) -> dict[str, list[Array]]:
        return sounds.labelled(self._corpus)

    @cached_property
    def _room(self) -> Measurements:
        return read_measurements(self._corpus.folder / f"rooms/{self._cases.room}.sofa")

    @cached_property
    def _voices(self) -> dict[str, list[Array]]:
        """In the kit, only adults speak for 8 s. Those whose pitch leaves a doubt are left out."""
        clips = [*self._corpus.speech, *self._corpus.speech_more]
        long = [clip for clip in clips if len(clip) >= 8 * SAMPLE_RATE]
        voices = {name: [x for x in long if caption_by_pitch(x) == name] for name in (MAN, WOMAN)}
        if not all(voices.values()):
            raise BiearError("This split needs a low and a high voice of 8 s or more. Add them.")
        return voices


def _placed(clip: Array, onset: int, updates: int) -> Array:
    samples = updates * UPDATE_SAMPLES
    return np.pad(clip, (onset * UPDATE_SAMPLES, samples))[:samples]
