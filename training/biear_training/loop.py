"""The training loop, with validation, progress and exact resume."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, distributed
from tqdm import tqdm

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.models.card import Card
from biear_ros.models.checkpoint import load_checkpoint, new_model, save_checkpoint
from biear_ros.schema import build
from biear_training.corpus import Corpus
from biear_training.losses import Batch
from biear_training.muon import Muon
from biear_training.recipe import Recipe
from biear_training.tasks import Draw, task_for

LANES = 4  # batches that take turns, so that successive steps do not learn from the same scenes
SAVE_SECONDS = 60.0
RESUME_VERSION = "1"


class Trainer:
    """One run, kept in the folder `output`. Under torchrun, each process takes part of a batch."""

    def __init__(self, recipe: Recipe, data: Path, output: Path, start: Path | None = None) -> None:
        self.recipe, self.output = recipe, output
        parallel = distributed.is_initialized()
        self.rank = distributed.get_rank() if parallel else 0
        self.processes = distributed.get_world_size() if parallel else 1
        if recipe.batch % self.processes:
            raise BiearError(f"batch must be a multiple of the {self.processes} processes.")
        torch.manual_seed(recipe.seed)
        stage = json.dumps(asdict(recipe))
        self.card = Card(
            recipe.backend,
            recipe.frontend,
            licence=recipe.licence,
            data=recipe.data,
            recipes=(stage,),
            selecttsl=recipe.selecttsl,
        )
        self.model = new_model(self.card)
        if start is not None:
            self._start_from(start)
        if recipe.device == "cuda" and not torch.cuda.is_available():
            raise BiearError("The recipe asks for CUDA, and PyTorch finds none. Set `device: cpu`.")
        on_cpu = recipe.bfloat16 and recipe.device == "cpu"
        if on_cpu and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            raise BiearError("This processor has no bfloat16. Set `bfloat16: false` in the recipe.")
        self.model.to(recipe.device)
        rate, decay = recipe.learning_rate[0], recipe.weight_decay
        self.optimiser = (
            Muon(self.model.named_parameters(), rate, decay, recipe.bfloat16)
            if recipe.optimiser == "muon"
            else torch.optim.Adam(self.model.parameters(), rate, weight_decay=decay)
        )
        self.step = 0
        if (output / "resume.safetensors").exists():
            self._resume()

        train = Corpus(data, "train", output.parent / "cache", recipe.non_commercial)
        self.task = task_for(self.model, recipe, train)
        self.draw = self.task.scenes(train)
        draw = self.task.scenes(replace(train, split="val", non_commercial=True))
        count = recipe.validation_scenes // recipe.batch
        self.validation = [self._batch(draw, (0, 1, index)) for index in range(count)]

    def run(self) -> None:
        """Train until the recipe's last step."""
        recipe = self.recipe
        quiet = True if self.rank else None
        saved = reported = time.monotonic()
        recent: list[float] = []
        with tqdm(total=recipe.steps, initial=self.step, unit="step", disable=quiet) as progress:
            while self.step < recipe.steps:
                before = self.step
                for losses in self._round():
                    recent.append(self._learn(losses))
                    progress.set_postfix(loss=f"{np.mean(recent[-100:]):.4f}", refresh=False)
                    progress.update()
                due = self.step // recipe.validate_every > before // recipe.validate_every
                if due or self.step == recipe.steps:
                    pace = (time.monotonic() - reported) / len(recent)
                    self._report({"train": float(np.mean(recent)), "seconds_per_step": pace})
                    reported, recent = time.monotonic(), []
                if not recent or time.monotonic() - saved > SAVE_SECONDS:
                    self._save()
                    saved = time.monotonic()

    def _round(self) -> Iterator[dict[str, Tensor]]:
        """Steps through some whole scenes. No state outlives a round, so runs resume there."""
        keys = [(self.recipe.seed, 0, self.step + lane) for lane in range(LANES)]
        lanes = [self.task.losses(self._batch(self.draw, key)) for key in keys]
        for lane in (lanes * self.recipe.chunks)[: self.recipe.steps - self.step]:
            yield next(lane)

    def _batch(self, draw: Draw, key: tuple[int, ...]) -> Batch:
        items = range(self.rank, self.recipe.batch, self.processes)
        scenes = [draw(np.random.default_rng((*key, item))) for item in items]
        stacked = {name: np.stack([scene[name] for scene in scenes]) for name in scenes[0]}
        return {name: torch.from_numpy(x).to(self.recipe.device) for name, x in stacked.items()}

    def _total(self, losses: dict[str, Tensor]) -> Tensor:
        return torch.stack([self.task.weights[name] * x for name, x in losses.items()]).sum()

    def _learn(self, losses: dict[str, Tensor]) -> float:
        recipe = self.recipe
        knots = np.linspace(0, recipe.steps, len(recipe.learning_rate))
        rate = np.interp(self.step, knots, recipe.learning_rate)
        for group in self.optimiser.param_groups:
            group["lr"] = float(rate) * min(1, (self.step + 1) / (recipe.warmup_steps + 1))
        self.optimiser.zero_grad()
        loss = self._total(losses)
        loss.backward()
        self._average([p.grad for p in self.model.parameters() if p.grad is not None])
        if torch.nn.utils.clip_grad_norm_(self.model.parameters(), recipe.gradient_clip).isfinite():
            self.optimiser.step()
        self.step += 1
        return loss.item()

    def _average(self, tensors: list[Tensor]) -> None:
        if self.processes > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.processes
            distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor))

    def _report(self, figures: dict[str, float]) -> None:
        # Gradients stay on, because turning them off would compile the model a second time.
        rows = [
            {name: x.detach() for name, x in losses.items()}
            for batch in self.validation
            for losses in self.task.losses(batch)
        ]
        means = {name: torch.stack([row[name] for row in rows]).mean() for name in rows[0]}
        self._average(list(means.values()))
        figures = {"step": self.step, **figures, "val": float(self._total(means))}
        figures.update({f"val_{name}": float(mean) for name, mean in means.items()})
        if self.rank == 0:
            line = json.dumps({name: round(value, 4) for name, value in figures.items()})
            tqdm.write(line)
            self.output.mkdir(parents=True, exist_ok=True)
            with (self.output / "log.jsonl").open("a") as log:
                log.write(line + "\n")

    def _start_from(self, path: Path) -> None:
        """Take every weight that fits. A controller that is new starts as the fixed filters."""
        model, card = load_checkpoint(path)
        if card.backend != self.recipe.backend:
            raise BiearError(f"{path} has the back-end {card.backend}. Name that in the recipe.")
        weights = model.state_dict()
        if card.frontend != self.recipe.frontend:
            weights = {name: x for name, x in weights.items() if ".controller." not in name}
        own = self.model.state_dict()
        fitting = {n: x for n, x in weights.items() if n in own and own[n].shape == x.shape}
        self.model.load_state_dict(fitting, strict=False)
        self.card = replace(self.card, recipes=card.recipes + self.card.recipes)

    def _save(self) -> None:
        if self.rank:
            return
        tensors = {f"model/{name}": x for name, x in self.model.state_dict().items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors.update({f"{index}/{name}": x for name, x in state.items()})
        notes = {
            "version": RESUME_VERSION,
            "step": str(self.step),
            "recipes": json.dumps(self.card.recipes),
        }
        save_checkpoint(self.model, self.card, self.output / "model.safetensors")
        with atomic(self.output / "resume.safetensors") as scratch:
            save_file({name: x.contiguous() for name, x in tensors.items()}, scratch, notes)

    def _resume(self) -> None:
        path = self.output / "resume.safetensors"
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                notes = file.metadata()
            self.step, recipes = int(notes["step"]), tuple(json.loads(notes["recipes"]))
            for key, tensor in load_file(path).items():
                owner, name = key.split("/")
                parts.setdefault(owner, {})[name] = tensor
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise BiearError(
                f"{path} is damaged. Choose another --output, and --start from its model."
            ) from error
        if build(Recipe, json.loads(recipes[-1])) != self.recipe:
            raise BiearError(
                f"{self.output} holds a run of another recipe. Choose another --output; "
                f"to go on from its weights, add --start {self.output / 'model.safetensors'}."
            )
        self.card = replace(self.card, recipes=recipes)
        self.model.load_state_dict(parts.pop("model"))
        state = {int(index): values for index, values in parts.items()}
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": state})
