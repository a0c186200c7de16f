"""The file from which a run goes on: its weights, its optimiser's state and its step."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from safetensors.torch import save as to_bytes
from torch import GradScaler, Tensor, nn
from torch.optim import Optimizer

from biear_ros.errors import BiearError
from biear_ros.models.checkpoint import migrated
from biear_ros.schema import build
from biear_training.training.recipe import Recipe

# Version 1 lacks the gradient scaler's state, and its recipes lack layer sizes.
# Versions 1 and 2 hold distance outputs of `voting` and `describer`, which are dropped.
VERSION = 3
State = tuple[nn.Module, Optimizer, GradScaler]


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    version: int
    step: int
    recipes: tuple[str, ...]  # JSON of every stage, oldest first
    scaler: dict[str, Any] | None

    def follows(self, recipe: Recipe) -> bool:
        """Whether the run is of this recipe, on whichever device."""
        return replace(build(Recipe, json.loads(self.recipes[-1])), device=recipe.device) == recipe


def save(path: Path, state: State, step: int, recipes: tuple[str, ...]) -> None:
    """Write the file."""
    model, optimiser, scaler = state
    tensors = {f"model/{name}": x for name, x in model.state_dict().items()}
    for index, values in optimiser.state_dict()["state"].items():
        tensors.update({f"{index}/{name}": x for name, x in values.items()})
    tensors = {name: x.to("cpu", copy=True).contiguous() for name, x in tensors.items()}
    notes = {"version": VERSION, "step": step, "recipes": recipes, "scaler": scaler.state_dict()}
    path.write_bytes(to_bytes(tensors, {name: json.dumps(x) for name, x in notes.items()}))


def read_progress(path: Path) -> Progress:
    """What the file says of its run, without its tensors."""
    with _reading(path), safe_open(path, "pt") as file:
        notes = {name: json.loads(x) for name, x in file.metadata().items()}
        if notes["version"] > VERSION:
            raise BiearError(f"{path} was written by a later release. Upgrade biear_ros.")
        step, recipes = int(notes["step"]), tuple(notes["recipes"])
        return Progress(notes["version"], step, recipes, notes.get("scaler"))


def load(path: Path, state: State, recipe: Recipe) -> Progress:
    """Restore the state."""
    model, optimiser, scaler = state
    progress = read_progress(path)
    parts: dict[str, dict[str, Tensor]] = {}
    with _reading(path):
        for key, tensor in load_file(path).items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = tensor
    if not progress.follows(recipe):
        raise BiearError(
            f"{path.parent} holds a run of another recipe. Choose another --output; "
            f"to go on from its weights, add --start {path.with_stem('model')}."
        )
    if progress.version < 3:
        _migrate(parts, state, recipe.backend)
    model.load_state_dict(parts.pop("model"))
    moments = {int(index): values for index, values in parts.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    scaler.load_state_dict(progress.scaler or scaler.state_dict())
    return progress


def _migrate(parts: dict[str, dict[str, Tensor]], state: State, backend: str) -> None:
    """Drop the distance outputs. The optimiser's state is stored by each weight's number."""
    model, optimiser, _ = state
    parts["model"] = {name: migrated(backend, name, x) for name, x in parts["model"].items()}
    names = {parameter: name for name, parameter in model.named_parameters()}
    parameters = (parameter for group in optimiser.param_groups for parameter in group["params"])
    for number, parameter in enumerate(parameters):
        moments = parts.get(str(number), {})
        for key, moment in moments.items():
            moments[key] = migrated(backend, names[parameter], moment)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except BiearError:  # It is a ValueError too, and must keep its message.
        raise
    except (SafetensorError, AttributeError, KeyError, ValueError, TypeError) as error:
        raise BiearError(
            f"{path} is damaged. Choose another --output, and --start from its model."
        ) from error
