"""Everyday kinds of sound, and which of them a prompt names. The others compete with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.models.clap import Clap, unit
from biear_ros.units import Array

EMBEDDINGS = DEFAULT_CHECKPOINT.with_stem("vocabulary")
LIST = EMBEDDINGS.with_suffix(".txt")
TEMPLATES = ("This is the sound of {}.", "{}")
COMMON = ("a man speaking", "a woman speaking", "a child speaking")
# The speech filter may take these kinds, and those of these families, for speech.
VOCAL = (
    *("speech", "singing", "screaming", "groaning", "laughter", "an adult sobbing"),
    *("children playing", "a crowd cheering", "a song playing"),
)
SHARPNESS = 30.0  # From the cosines between texts, to the log-odds that they mean the same.
UNLISTED = 0.65  # A prompt that is less like every listed name is a kind of its own.


# People confuse the kinds within each of these groups too, so a prompt partly means them all.
ALIKE = (
    ("a smoke alarm", "an alarm clock", "a buzzer", "a microwave oven beeping"),
    ("a siren", "a car alarm"),
    ("knocking", "hammering", "tapping"),
)
ALIKE_SHARE = 0.3


@dataclass(frozen=True)
class Name:
    """A way to name one kind, or a family of them."""

    text: str
    kinds: tuple[int, ...]
    family: bool


def names() -> list[Name]:
    """All that the list holds."""
    lines = [x for x in LIST.read_text(encoding="utf-8").splitlines() if x and x[0] != "#"]
    families = dict(line.split(": ") for line in lines if ":" in line)
    kinds = [line.partition(" | ") for line in lines if ":" not in line]
    found = [Name(x, (k,), False) for k, (texts, *_) in enumerate(kinds) for x in texts.split("; ")]
    for key, texts in families.items():
        members = tuple(k for k, (*_, keys) in enumerate(kinds) if key in keys.split())
        found += [Name(text, members, True) for text in texts.split("; ")]
    return found


def embedded(clap: Clap, texts: Sequence[str]) -> Array:
    """CLAP's embeddings [texts, SIZE], each the mean over TEMPLATES."""
    worded = clap.texts([form.format(text) for text in texts for form in TEMPLATES])
    return unit(worded.reshape(len(texts), len(TEMPLATES), -1).sum(axis=1))


class Vocabulary:
    """`kinds` has an embedding for each kind, which is the mean of its names'.

    `common` marks the kinds that a robot hears all day, whatever its prompts are.
    `vocal` marks those that are voices.
    """

    def __init__(self) -> None:
        listed = names()
        self._texts = load_file(EMBEDDINGS)["names"].astype(np.float32)
        self._members = np.zeros((len(listed), 1 + max(max(x.kinds) for x in listed)), np.float32)
        for row, name in zip(self._members, listed, strict=True):
            row[list(name.kinds)] = 1
        own = np.array([not name.family for name in listed])
        self.kinds = unit(self._members[own].T @ self._texts[own])

        def marked(texts: Sequence[str]) -> Array:
            return self._members[[name.text in texts for name in listed]].max(axis=0)

        self.common = marked(COMMON)
        self.vocal = marked(VOCAL)
        for group in map(marked, ALIKE):
            naming = (self._members * group).max(axis=1, keepdims=True)
            self._members = np.maximum(self._members, ALIKE_SHARE * naming * group)

    def named_by(self, text: Array) -> Array:
        """For each kind, the probability that a text with this embedding means it."""
        meant = softmax(SHARPNESS * np.append(self._texts @ text, UNLISTED))
        return meant[:-1] @ self._members
