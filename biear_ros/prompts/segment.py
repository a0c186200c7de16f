"""What an engine is asked about: the last moments of audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from biear_ros.prompts.prompt import Prompt
from biear_ros.types import Track
from biear_ros.units import Array

UPDATES = 25


@dataclass(frozen=True)
class Excerpt:
    """The end of one sound as the separator or a stem gives it, for `open_vocabulary`."""

    samples: Array  # mono, of up to UPDATES updates
    start: int = 0  # the place of the first sample
    track: Track | None = None


@dataclass(frozen=True)
class Window:
    """The mixture, for SelectTSL."""

    audio: Array  # [2, samples] of up to UPDATES whole updates
    places: tuple[dict[int, float], ...]  # in each update, the sine of each active track's angle


Segment = Excerpt | Window


class PromptEngine(Protocol):
    """What the two prompt engines have in common. Neither remembers earlier segments."""

    warning: str  # a reason not to trust its answers, or empty

    def encode(self, prompt: Prompt) -> Any:
        """All that it needs to know of a prompt."""

    def is_about_voices(self, encoded: Any) -> bool:
        """Whether what passes for speech might match the prompt."""

    def score(self, segment: Any, encoded: Sequence[Any]) -> Any:
        """For each prompt, an excerpt's log-odds or a window's peaks."""
