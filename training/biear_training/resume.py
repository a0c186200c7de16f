"""The file from which a run goes on: its weights, its optimiser's state and its step."""

import json
from dataclasses import replace
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.schema import build
from biear_training.recipe import Recipe

VERSION = "1"


def save(
    path: Path, model: nn.Module, optimiser: Optimizer, step: int, recipes: tuple[str, ...]
) -> None:
    """Write it whole, or not at all."""
    tensors = {f"model/{name}": x for name, x in model.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors.update({f"{index}/{name}": x for name, x in state.items()})
    notes = {"version": VERSION, "step": str(step), "recipes": json.dumps(recipes)}
    with atomic(path) as scratch:
        save_file(
            {name: x.to("cpu", copy=True).contiguous() for name, x in tensors.items()},
            scratch,
            notes,
        )


def load(
    path: Path, model: nn.Module, optimiser: Optimizer, recipe: Recipe
) -> tuple[int, tuple[str, ...]]:
    """Restore the model and the optimiser, and give the step and every stage's recipe."""
    parts: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata()
        step, recipes = int(notes["step"]), tuple(json.loads(notes["recipes"]))
        for key, tensor in load_file(path).items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = tensor
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise BiearError(
            f"{path} is damaged. Choose another --output, and --start from its model."
        ) from error
    if replace(build(Recipe, json.loads(recipes[-1])), device=recipe.device) != recipe:
        raise BiearError(
            f"{path.parent} holds a run of another recipe. Choose another --output; "
            f"to go on from its weights, add --start {path.with_stem('model')}."
        )
    model.load_state_dict(parts.pop("model"))
    state = {int(index): values for index, values in parts.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return step, recipes
