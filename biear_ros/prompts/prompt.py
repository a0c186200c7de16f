"""A prompt, and the limits that every prompt keeps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np
import soundfile
import soxr

from biear_ros.config import CURRENT_TALKER
from biear_ros.errors import BiearError, printable
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, Array

MAX_PROMPTS = 16
MAX_CUES = 8  # of one prompt
MAX_CHARACTERS = 300
CUE_SECONDS = (0.1, 30.0)
SILENT = 1e-5  # RMS; below one step of 16-bit audio
UNNAMED = "cue"


@dataclass(frozen=True, init=False, eq=False)
class Prompt:
    """A sound to find, named by a text, by an example (`cue`: mono audio), or by both.

    Targets and events carry its `label`, which is the text unless one is given. Its `threshold`
    is the score from which a sound is a target and raises an event, from 0 to 1.
    """

    text: str
    cue: Array | None  # at 16 kHz
    more_cues: tuple[Array, ...]  # from `with_cue`
    label: str
    threshold: float | None  # in place of the settings `prompt_threshold` and `event_threshold`

    def __init__(
        self,
        text: str = "",
        *,
        cue: Array | None = None,
        cue_sample_rate: int = SAMPLE_RATE,
        label: str = "",
        threshold: float | None = None,
    ) -> None:
        text, label = tidy(text), tidy(label)
        if not text and cue is None:
            raise BiearError("The prompt is empty. Give a text, such as 'a dog barking', or a cue.")
        if label == CURRENT_TALKER or label.removeprefix("#").isdecimal():
            meaning = "whoever talks" if label == CURRENT_TALKER else "a track's id"
            raise BiearError(
                f"The label {label!r} is reserved: as a focus, it means {meaning}. Choose another."
            )
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "cue", None if cue is None else _checked(cue, cue_sample_rate))
        object.__setattr__(self, "more_cues", ())
        object.__setattr__(self, "label", label or text or UNNAMED)
        object.__setattr__(self, "threshold", _checked_threshold(threshold))

    @property
    def cues(self) -> tuple[Array, ...]:
        """All its cues."""
        return () if self.cue is None else (self.cue, *self.more_cues)

    @property
    def meaning(self) -> tuple[str | bytes, ...]:
        """Prompts that name the same sound in the same way have the same value here."""
        return (self.text, *(cue.tobytes() for cue in self.cues))

    def with_cue(self, cue: Array, cue_sample_rate: int) -> "Prompt":
        """The same prompt with one more example. Several of one bell tell it from other bells."""
        if len(self.cues) >= MAX_CUES:
            raise BiearError(
                f"The prompt {self.label!r} has {MAX_CUES} cues, which is the limit. "
                "Three are enough. To begin again, remove it."
            )
        taught = copy(self)
        first, *more = (*self.cues, _checked(cue, cue_sample_rate))
        object.__setattr__(taught, "cue", first)
        object.__setattr__(taught, "more_cues", tuple(more))
        return taught


def read_cue(
    path: Path, *more: Path, text: str = "", label: str = "", threshold: float | None = None
) -> Prompt:
    """Each audio file's loudest channel as a cue. Without a text, the label is the first's name."""
    label = label or ("" if text else path.name)
    with _reading(path) as (cue, rate):
        prompt = Prompt(text, cue=cue, cue_sample_rate=rate, label=label, threshold=threshold)
    for further in more:
        with _reading(further) as (cue, rate):
            prompt = prompt.with_cue(cue, rate)
    return prompt


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Array, int]]:
    """A file's loudest channel and its rate. An error within the block names the file."""
    try:
        with soundfile.SoundFile(path) as file:
            rate = file.samplerate
            if file.frames > CUE_SECONDS[1] * rate:
                raise BiearError(f"The cue is over {CUE_SECONDS[1]:g} s long. Cut out the sound.")
            samples = file.read(dtype="float32", always_2d=True)
        yield samples[:, np.square(samples).sum(axis=0).argmax()], rate
    except BiearError as error:
        raise BiearError(f"{path}: {error}") from error
    except (soundfile.SoundFileError, TypeError) as error:  # TypeError: a headerless .raw file
        raise BiearError(f"The cue {path} is missing, or is not an audio file.") from error


def tidy(text: str) -> str:
    """The text on one line, without the spaces around it, and safe to print."""
    if not isinstance(text, str):
        raise BiearError("A prompt's text or label is a string. Give audio as Prompt(cue=samples).")
    if len(text) > MAX_CHARACTERS:
        raise BiearError(
            f"A prompt or label of {len(text)} characters is over the limit of {MAX_CHARACTERS}. "
            "Name the sound in a few words."
        )
    return printable(" ".join(text.encode(errors="replace").decode().split()))


def distinct(prompts: Iterable[Prompt | str]) -> tuple[Prompt, ...]:
    """Repeats are dropped. Different prompts with one label are numbered: `cue`, `cue 2`."""
    by_label: dict[str, Prompt] = {}
    for given in prompts:
        prompt = given if isinstance(given, Prompt) else Prompt(given)
        label, number = prompt.label, 1
        while (other := by_label.get(label)) and prompt.meaning != other.meaning:
            number += 1
            label = f"{prompt.label} {number}"
        if number > 1:
            prompt = copy(prompt)
            object.__setattr__(prompt, "label", label)
        by_label[label] = prompt
        if len(by_label) > MAX_PROMPTS:
            raise BiearError(f"The prompts are over the limit of {MAX_PROMPTS}. Remove some.")
    return tuple(by_label.values())


def _checked_threshold(threshold: object) -> float | None:
    if threshold is None:
        return None
    if isinstance(threshold, Real) and not isinstance(threshold, bool):
        score = float(threshold)
        if 0 <= score <= 1:
            return score
    raise BiearError(f"A prompt's threshold must be a number from 0 to 1, not {threshold!r}.")


def _checked(cue: Array, rate: int) -> Array:
    if isinstance(cue, str | Path):
        raise BiearError("A cue is samples, not a file's name. Read it with soundfile.read first.")
    if isinstance(cue, list | tuple) and cue and np.ndim(cue[0]):
        raise BiearError("A cue is one mono recording. Add each further one with `with_cue`.")
    samples = np.asarray(cue)
    if samples.ndim != 1 or samples.dtype.kind not in "fi":
        raise BiearError("A cue is a list of mono samples. Take one channel, or their mean.")
    if not isinstance(rate, Real) or not RATE_LIMITS[0] <= rate <= RATE_LIMITS[1]:
        raise BiearError(
            f"The cue's sample rate of {rate} Hz is outside 8 to 384 kHz. Set cue_sample_rate."
        )
    shortest, longest = CUE_SECONDS
    if not shortest <= len(samples) / rate <= longest:
        raise BiearError(
            f"A cue must last from {shortest} to {longest:g} s, and this one lasts "
            f"{len(samples) / rate:g} s. A second or two of the sound is best."
        )
    if not np.isfinite(samples).all():
        raise BiearError("The cue holds NaN or infinite samples. Check its sample format.")
    samples = samples - samples.mean(dtype=np.float64)
    if samples.std() < SILENT:
        raise BiearError("The cue is silent. Record the sound that is to be found.")
    peak = np.abs(samples).max()
    loud = np.flatnonzero(np.abs(samples) > 0.01 * peak)
    trimmed = samples[max(loud[0] - rate // 10, 0) : loud[-1] + rate // 4] / peak
    return soxr.resample(trimmed.astype(np.float32), rate, SAMPLE_RATE)
