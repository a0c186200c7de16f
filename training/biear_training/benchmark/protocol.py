"""What all benchmarks have in common.

A benchmark is a module whose function `suite` takes the Settings, and gives its cases by name.
A case gives named figures. A name such as `SRP/f1` is the figure `f1` of the method `SRP`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from biear_ros.config import ENGINES, ListenerConfig
from biear_ros.evaluation.metrics import ratio
from biear_training.benchmark.scenes import Kit
from biear_training.data.corpus import Corpus

Figures = dict[str, float]


@dataclass(frozen=True)
class Settings:
    """The command's options. `scratch` is a folder for what a case has to write."""

    data: Path
    split: str
    scratch: Path
    listener: ListenerConfig = field(default_factory=ListenerConfig)
    no_peers: bool = False
    engines: Sequence[str] = ENGINES
    whisper: str = "openai/whisper-base"
    bfloat16: bool = False
    table: Path | None = None
    beside: Path | None = None
    seed: int = 0
    first_listener: int = 0

    @cached_property
    def kit(self) -> Kit:
        """The split's voices, heads and rooms."""
        return Kit(Corpus(self.data, self.split, self.scratch, non_commercial=True))


@dataclass(frozen=True)
class Case:
    """`measure` takes a size, such as a number of scenes. A long case takes a `share` of it."""

    measure: Callable[[int], Figures]
    share: float = 1.0


Suite = dict[str, Case]


def shares(scenes: Iterable[Counter[str]]) -> Figures:
    """The sum of each count over the sum of the count whose name has `_of` added."""
    counts: Counter[str] = Counter()
    for scene in scenes:
        counts.update(scene)
    names = [x.removesuffix("_of") for x in counts if x.endswith("_of")]
    return {name: ratio(counts[name], counts[f"{name}_of"]) for name in names}


def by_method(figures: Mapping[str, Figures]) -> Figures:
    """The figures of several methods, each under its method's name."""
    return {f"{method}/{name}": x for method, own in figures.items() for name, x in own.items()}
