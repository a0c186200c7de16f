"""The training loop, with validation, early stopping and exact resume."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from textwrap import shorten

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from biear_ros.errors import BiearError
from biear_ros.models.card import BY_PROMPTS, BY_SECTORS, Card
from biear_ros.models.checkpoint import load_checkpoint, save_checkpoint
from biear_ros.models.export import twin
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Batch, Scenes, batches, training_keys
from biear_training.training import devices, resume
from biear_training.training.baselines import any_model
from biear_training.training.journal import Journal
from biear_training.training.muon import Muon
from biear_training.training.recipe import Recipe
from biear_training.training.run_folder import (
    BEST,
    BEST_TWIN,
    LATEST,
    LATEST_TWIN,
    RESUME,
    run_folder,
)
from biear_training.training.tasks import task_for

LANES = 4  # This many batches take turns, so that successive steps learn from different scenes.
SAVE_SECONDS = 60.0
LOSS_SCALE = 1024.0  # Under mixed precision, cuDNN's recurrent layers may run in float16.
MAX_SKIPPED = 50  # After this many steps in a row without a finite gradient, a run has diverged.
log = logging.getLogger("biear_ros")


def is_finished(recipe: Recipe, output: Path) -> bool:
    """Whether a folder holds a run of this recipe that has come to its end."""
    if not ((output / RESUME).exists() and (output / BEST).exists()):
        return False
    progress = resume.read_progress(output / RESUME)
    journal = Journal(run_folder(output), progress.step, writes=False)
    return progress.follows(recipe) and _has_ended(recipe, progress.step, journal)


def _has_ended(recipe: Recipe, step: int, journal: Journal) -> bool:
    return step >= recipe.steps or 0 < recipe.patience <= journal.since_best


class _Forward(nn.Module):
    """A task's next step as a module, which DistributedDataParallel can wrap."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, lane: Iterator[dict[str, Tensor]]) -> dict[str, Tensor]:
        return next(lane)


class Trainer:
    """One run, kept in the folder `output`. Under torchrun, each process takes part of a batch.

    `scenes` may give each split's scenes, in place of those that the recipe makes from `data`.
    """

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        output: Path,
        start: Path | None = None,
        scenes: Callable[[str], Scenes] | None = None,
    ) -> None:
        self.recipe, self.output = recipe, output
        self.rank, self.processes = devices.rank_and_count()
        if recipe.batch % self.processes:
            raise BiearError(f"batch must be a multiple of the {self.processes} processes.")
        self._folder = run_folder(output, [start])
        devices.wait_for_all()  # Another process may be settling what a killed run left.
        self.device = devices.choose(recipe)
        torch.manual_seed(recipe.seed)
        self.card = Card(
            recipe.backend,
            recipe.frontend,
            licence=recipe.licence,
            data=recipe.data,
            recipes=(json.dumps(asdict(recipe)),),
            selecttsl=recipe.selecttsl,
            voting=recipe.voting,
            suppressor=recipe.suppressor,
            speech_filter=recipe.speech_filter,
            describer=recipe.describer,
            separator=recipe.separator,
            fusion=recipe.fusion,
            distance=recipe.distance,
            sectors=recipe.sectors,
        )
        self.model = any_model(self.card)
        if start is not None:
            self._start_from(start)
        self.model.to(self.device)
        rate, decay = recipe.learning_rate[0], recipe.weight_decay
        self.optimiser = (
            Muon(self.model.named_parameters(), rate, decay, recipe.bfloat16)
            if recipe.optimiser == "muon"
            else torch.optim.Adam(self.model.parameters(), rate, weight_decay=decay)
        )
        # The scale is only ever lowered: these runs are too short to gain from probing upwards.
        self._scaler = torch.GradScaler(self.device.type, LOSS_SCALE, growth_interval=2**30)
        self._state = (self.model, self.optimiser, self._scaler)
        self.step = self._skipped = 0
        if (output / RESUME).exists():
            progress = resume.load(output / RESUME, self._state, recipe)
            self.step, self.card = progress.step, replace(self.card, recipes=progress.recipes)
        self.journal = Journal(self._folder, self.step, writes=self.rank == 0)

        train = Corpus(data, "train", output.parent / "cache", recipe.non_commercial)
        val = replace(train, split="val", non_commercial=True)
        self.task = task_for(self.model, recipe, train)
        self.scenes, self._val_scenes = (
            scenes(corpus.split) if scenes else self.task.scenes(corpus) for corpus in (train, val)
        )
        self._validation: list[Batch] = []
        self._forward: nn.Module = _Forward(self.model)
        if self.processes > 1:
            self._forward = DistributedDataParallel(self._forward, find_unused_parameters=True)

    @property
    def finished(self) -> bool:
        """Whether the run is at the recipe's last step, or has stopped early."""
        return _has_ended(self.recipe, self.step, self.journal)

    def run(self, workers: int = 0, until: float = math.inf) -> None:
        """Train until finished, or until that step's round is over.

        `workers` more processes draw scenes, which changes no result.
        """
        recipe = self.recipe
        quiet = True if self.rank else None
        saved = reported = time.monotonic()
        recent: list[float] = []
        feed = batches(self.scenes, self._keys(self.step), self.device, workers)
        name = self.output.name
        with tqdm(desc=name, total=recipe.steps, initial=self.step, disable=quiet) as progress:
            while not self.finished and self.step < until:
                before = self.step
                for losses in self._round(feed):
                    recent.append(self._learn(losses))
                    progress.set_postfix(loss=f"{np.mean(recent[-100:]):.4f}", refresh=False)
                    progress.update()
                due = self.step // recipe.validate_every > before // recipe.validate_every
                if due or self.step == recipe.steps:
                    self._validate(recent, time.monotonic() - reported)
                    reported, recent = time.monotonic(), []
                if not recent or self.step >= until or time.monotonic() - saved > SAVE_SECONDS:
                    self._save()
                    saved = time.monotonic()
        devices.wait_for_all()  # The first process may still be writing the files.

    def conclude(self) -> Path:
        """Give a finished run's checkpoints their ONNX twins, and name the better one."""
        latest, best = self.output / LATEST, self.output / BEST
        if self.recipe.backend not in (*BY_SECTORS, *BY_PROMPTS):
            print("Exporting the model to ONNX.")
            of_latest = twin(latest)
            of_best = twin(best) if self.journal.since_best else of_latest
            self._folder.write({LATEST_TWIN: of_latest, BEST_TWIN: of_best})
        if self.step < self.recipe.steps:
            print(f"Stopped at step {self.step}: {self.recipe.patience} validations had no gain.")
        return best if self.journal.since_best else latest

    def _keys(self, step: int) -> Iterator[list[tuple[int, ...]]]:
        recipe = self.recipe
        for first in range(step, recipe.steps, LANES * recipe.chunks):
            for lane in range(LANES):
                turn = first // recipe.chunks if recipe.distinct_scenes else first
                keys = training_keys(recipe.seed, turn + lane, recipe.batch, recipe.distinct_scenes)
                yield keys[self.rank :: self.processes]

    def _round(self, feed: Iterator[Batch]) -> Iterator[dict[str, Tensor]]:
        """The steps of LANES batches. No state outlives a round, so a run can resume after one."""
        seeds = np.random.SeedSequence((self.recipe.seed, self.step, self.rank))
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        lanes = [self.task.losses(next(feed)) for _ in range(LANES)]
        for lane in (lanes * self.recipe.chunks)[: self.recipe.steps - self.step]:
            yield self._forward(lane)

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
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self.optimiser)
        finite = nn.utils.clip_grad_norm_(self.model.parameters(), recipe.gradient_clip).isfinite()
        self._scaler.step(self.optimiser)
        # Damaged data would halve the scale again and again, until every gradient underflows.
        self._scaler.update(None if self._scaler.get_scale() > 1 else 1.0)
        self._skipped = 0 if finite else self._skipped + 1
        if self._skipped == 1:
            log.warning("Step %d is skipped, because its gradient is not finite.", self.step + 1)
        if self._skipped == MAX_SKIPPED:
            raise BiearError(
                f"Training has diverged: {MAX_SKIPPED} steps in a row had no finite gradient. "
                "Lower learning_rate, or check the data for damaged files."
            )
        self.step += 1
        return loss.item()

    def _validate(self, recent: list[float], seconds: float) -> None:
        recipe = self.recipe
        if not self._validation:
            items = range(self.rank, recipe.batch, self.processes)
            count = recipe.validation_scenes // recipe.batch
            keys = ([(0, 1, index, item) for item in items] for index in range(count))
            self._validation = list(batches(self._val_scenes, keys, self.device))
        # A change of mode would compile the model a second time.
        unchanged = recipe.compile and recipe.backend in ("voting", "separator")
        self.model.train(unchanged)
        with torch.set_grad_enabled(unchanged):
            rows = [
                {name: x.detach() for name, x in losses.items()}
                for batch in self._validation
                for losses in self.task.losses(batch)
            ]
        self.model.train()
        means = {name: devices.mean(torch.stack([x[name] for x in rows])) for name in rows[0]}
        self.journal.add(
            {
                "step": self.step,
                "train": float(np.mean(recent)),
                "seconds_per_step": seconds / len(recent),
                "scenes_per_second": len(recent) * recipe.batch / recipe.chunks / seconds,
                "val": float(self._total(means)),
                **{f"val_{name}": float(mean) for name, mean in means.items()},
            }
        )
        if self.rank == 0 and not self.journal.since_best:
            with self._folder.replacing(BEST) as new:
                save_checkpoint(self.model, self.card, new / BEST)

    def _start_from(self, path: Path) -> None:
        """Load every weight that fits. A new controller starts out as the fixed filters."""
        model, card = load_checkpoint(path, any_model)
        if card.backend != self.recipe.backend:
            raise BiearError(f"{path} has the back-end {card.backend}. Name that in the recipe.")
        weights = model.state_dict()
        if replace(card.frontend, period=1) != replace(self.recipe.frontend, period=1):
            weights = {name: x for name, x in weights.items() if ".controller." not in name}
        own = self.model.state_dict()
        fitting = {n: x for n, x in weights.items() if n in own and own[n].shape == x.shape}
        if not fitting:
            raise BiearError(f"No weight of {path} fits the recipe's model. Check its sizes.")
        if dropped := sorted(model.state_dict().keys() - fitting.keys()):
            log.warning(
                "%d tensors of %s do not fit the recipe's model, and are left out: %s",
                *(len(dropped), path, shorten(", ".join(dropped), 200)),
            )
        self.model.load_state_dict(fitting, strict=False)
        self.card = replace(self.card, recipes=card.recipes + self.card.recipes)

    def _save(self) -> None:
        if self.rank == 0:
            with self._folder.replacing(RESUME, LATEST) as new:
                save_checkpoint(self.model, self.card, new / LATEST)
                resume.save(new / RESUME, self._state, self.step, self.card.recipes)
