"""From a sampler to batches. Which scenes a step learns from depends on the recipe alone."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from biear_ros.units import Array

Plan = dict[str, Array]
Batch = dict[str, Tensor]
Key = tuple[int, ...]  # A key is the seed of one scene.
CPU = torch.device("cpu")


class Scenes(Protocol):
    """All random choices are drawn on the CPU. The audio is rendered on the training device."""

    def draw(self, rng: np.random.Generator) -> Any:
        """The plan of one example."""

    def render(self, plans: list[Any], device: torch.device) -> Batch:
        """What the ears hear in these scenes, with their labels."""


def on_device(plan: Plan, device: torch.device) -> Batch:
    """The same arrays as tensors."""
    return {name: torch.from_numpy(np.asarray(x)).to(device) for name, x in plan.items()}


def stacked(plans: list[Plan], device: torch.device) -> Batch:
    """Stack plans of one shape into a batch."""
    return on_device({name: np.stack([plan[name] for plan in plans]) for name in plans[0]}, device)


def training_keys(seed: int, step: int, batch: int, distinct: int) -> list[Key]:
    """A step's keys: new scenes, or the next of a `distinct` set that each epoch shuffles."""
    if not distinct:
        return [(seed, 0, step, item) for item in range(batch)]
    places = (divmod(step * batch + item, distinct) for item in range(batch))
    return [(seed, 2, int(_shuffled(seed, epoch, distinct)[place])) for epoch, place in places]


def batches(
    scenes: Scenes, keys: Iterable[Sequence[Key]], device: torch.device, workers: int = 0
) -> Iterator[Batch]:
    """A batch for each list of keys. Any `workers` are processes that draw ahead."""
    loader: Any = DataLoader(
        _Drawing(scenes),
        batch_sampler=keys,  # type: ignore[arg-type]
        collate_fn=list,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        generator=torch.Generator(),
    )
    return (scenes.render(plans, device) for plans in loader)


class _Drawing(Dataset[Any]):
    def __init__(self, scenes: Scenes) -> None:
        self._scenes = scenes

    def __getitem__(self, key: Key) -> Any:
        return self._scenes.draw(np.random.default_rng(key))


@lru_cache(maxsize=2)
def _shuffled(seed: int, epoch: int, count: int) -> Array:
    return np.random.default_rng((seed, 3, epoch)).permutation(count)
