"""Scenes in the measured room for a robot that listens for several prompts at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.benchmark.scenes import (
    Generator,
    Kit,
    direct_tap,
    levelled,
    placed,
    random_gain,
    standing,
)
from biear_training.data import wordings
from biear_training.data.corpus import excerpt
from biear_training.data.pitch import MAN, WOMAN, caption_by_pitch

HOUSEHOLD = (
    *("dog", "crying baby", "door wood knock", "clock alarm"),
    *("vacuum cleaner", "glass breaking", "toilet flush", "coughing"),
)
# Kinds of household.csv, from which the default engine has learned nothing, and their prompts.
UNFITTED = {
    "cough": "a person coughing",
    "dishes": "dishes clattering",
    "door slamming": "a door slamming",
    "electric shaver": "an electric shaver",
    "keyboard": "typing on a keyboard",
    "keys": "keys jingling",
    "laugh": "a person laughing",
    "water": "running water",
}
SIGNALS = {
    "clock alarm": "an alarm clock ringing",
    "siren": "a siren wailing",
    "doorbell": "a doorbell",
    "door wood knock": "knocking on a door",
}
WATCHED = ("a smoke alarm", "a siren wailing", "a doorbell", "knocking on a door")
LIKE_WATCHED = (*SIGNALS, "church bells")  # These are kept out of the audio for false events.
HIDDEN_SAMPLES = 160  # Round a corner, the direct sound and the next 10 ms are missing.


@dataclass(frozen=True)
class EventScene:
    """Audio [2, samples], the prompts to set, and the truth of each prompt whose sound is there."""

    audio: Array
    prompts: tuple[str, ...]
    truths: dict[str, Truth]


class EventScenes:
    """Scene makers for one split. Each takes a generator and the number of the scene."""

    def __init__(self, kit: Kit) -> None:
        self._kit, self._corpus = kit, kit.corpus

    def household(self, rng: Generator, number: int) -> EventScene:
        """Eight prompts, and the sound of one of them beside a talker."""
        label = HOUSEHOLD[number % len(HOUSEHOLD)]
        prompts = tuple(map(wordings.caption, HOUSEHOLD))
        return self._beside_a_talker(rng, self._clip(rng, label), wordings.caption(label), prompts)

    def unfitted(self, rng: Generator, number: int) -> EventScene:
        """The same with the sounds of household.csv."""
        label = list(UNFITTED)[number % len(UNFITTED)]
        rows = [row for row in self._corpus.rows("household") if row.get("label") == label]
        if not rows:
            raise BiearError(f"This split of household.csv has no {label!r}. Add some.")
        clip = self._corpus.decode(rows[rng.integers(len(rows))])
        return self._beside_a_talker(rng, clip, UNFITTED[label], tuple(UNFITTED.values()))

    def voice(self, rng: Generator, number: int) -> EventScene:
        """A man or a woman, with both prompts set."""
        prompt = (MAN, WOMAN)[number % 2]
        clip = self._voices[prompt][number // 2 % len(self._voices[prompt])]
        audio, truths = self.heard(rng, [placed(excerpt(clip, 4 * SAMPLE_RATE, rng), 3, 45)])
        return EventScene(audio, (MAN, WOMAN), {prompt: truths[0]})

    def hidden(self, rng: Generator, number: int) -> EventScene:
        """An alarm, a bell or a knock that has no direct path."""
        return self._signal(rng, number, hidden=True)

    def over_talker(self, rng: Generator, number: int) -> EventScene:
        """The same sounds, which begin while someone talks as loudly."""
        return self._signal(rng, number, hidden=False)

    def everyday(self, rng: Generator, number: int) -> EventScene:
        """A minute in which two people talk now and then, among nine sounds of other kinds."""
        labels = [x for x in self._kit.clips if x not in (*LIKE_WATCHED, wordings.SPEECH)]
        signals = [
            placed(self._clip(rng, str(label)), 60 * slot + int(rng.integers(40)), 600)
            for slot, label in enumerate(rng.choice(labels, 9))
        ]
        for _ in range(2):
            starts = np.sort(rng.choice(np.arange(0, 600, 75), 3, replace=False))
            turns = [placed(self._kit.speech(rng, 60), x, 600) for x in starts]
            signals.append(np.sum(turns, axis=0))
        audio, _ = self.heard(rng, signals, apart_deg=0)
        return EventScene(audio, WATCHED, {})

    def conversation(self, rng: Generator, number: int) -> EventScene:
        """A minute in which two people take turns, and nothing else happens."""
        talker = (np.arange(600) // 50 % 2).repeat(UPDATE_SAMPLES)
        turns = [self._kit.speech(rng, 600) * (talker == index) for index in range(2)]
        return EventScene(self.heard(rng, turns)[0], WATCHED, {})

    def _beside_a_talker(
        self, rng: Generator, clip: Array, prompt: str, prompts: tuple[str, ...]
    ) -> EventScene:
        audio, truths = self.heard(rng, [placed(clip, 5, 55), self._kit.speech(rng, 55)])
        return EventScene(audio, prompts, {prompt: truths[0]})

    def _signal(self, rng: Generator, number: int, hidden: bool) -> EventScene:
        label = list(SIGNALS)[number % len(SIGNALS)]
        signals = [placed(self._clip(rng, label), 20, 60)]
        if not hidden:
            signals.append(self._kit.speech(rng, 60))
        audio, truths = self.heard(rng, signals, hidden=hidden)
        return EventScene(audio, tuple(SIGNALS.values()), {SIGNALS[label]: truths[0]})

    def heard(
        self, rng: Generator, signals: Sequence[Array], hidden: bool = False, apart_deg: float = 20
    ) -> tuple[Array, list[Truth]]:
        """Sources within ±2 dB of one level at the ears, over an ambience, at any gain."""
        places = self._kit.room_places(rng, len(signals), apart_deg)
        audio, truths = self._kit.ambience(rng, len(signals[0])), []
        for signal, (azimuth, response) in zip(signals, places, strict=True):
            direct = direct_tap(response)
            response[:, : (direct + HIDDEN_SAMPLES) * hidden] = 0
            truths.append(standing(azimuth, signal))
            audio += levelled(rng, convolve(signal, response, direct), truths[-1])
        return (audio * random_gain(rng, -45, -28)).astype(np.float32), truths

    def _clip(self, rng: Generator, label: str) -> Array:
        if not (clips := self._kit.clips.get(label) or self._sounds(label)):
            raise BiearError(f"This split has no sound with the label {label!r}. Add some.")
        return clips[rng.integers(len(clips))]

    def _sounds(self, label: str) -> list[Array]:
        rows = [row for row in self._corpus.rows("sounds") if row.get("label") == label]
        return [self._corpus.decode(row) for row in rows]

    @cached_property
    def _voices(self) -> dict[str, list[Array]]:
        """In the kit, only adults speak for 8 s. Those whose pitch leaves a doubt are left out."""
        clips = [*self._corpus.speech, *self._corpus.speech_more]
        long = [clip for clip in clips if len(clip) >= 8 * SAMPLE_RATE]
        voices = {name: [x for x in long if caption_by_pitch(x) == name] for name in (MAN, WOMAN)}
        if not all(voices.values()):
            raise BiearError("This split needs a low and a high voice of 8 s or more. Add them.")
        return voices
