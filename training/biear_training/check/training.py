"""One back-end's training on a device: against the processor, across a stop, and timed."""

import contextlib
import io
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from biear_ros.microphones.geometric import pair
from biear_ros.models.card import BY_PROMPTS, BY_SECTORS, BackEnd, FrontEndConfig
from biear_training.check import synthetic
from biear_training.data.corpus import Corpus
from biear_training.data.feed import CPU, Batch, Scenes
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.prompted_sampler import PromptedSampler
from biear_training.data.scene_config import SceneConfig
from biear_training.training.loop import LANES, Trainer
from biear_training.training.recipe import Recipe


@dataclass(frozen=True)
class Findings:
    """`differences` are those of the scenes, the losses and the gradients, as shares."""

    differences: tuple[float, float, float]
    resumes: bool
    scenes_per_second: float
    host_ms: float  # to draw one batch, without the device's work
    peak_mb: float


def short_recipe(backend: BackEnd, device: torch.device, batch: int, compiled: bool) -> Recipe:
    """The back-end at its usual size, on short scenes. Only a GPU gets enough steps to time."""
    half = LANES * (5 if device.type == "cuda" else 1)
    return Recipe(
        backend,
        steps=2 * half,
        frontend=FrontEndConfig(period=10 if backend == "voting" else 1),
        scenes=SceneConfig(seconds=1.0, source_count_shares=(0, 1, 1), head_variants=1, pool=8),
        prompted=PromptedConfig(seconds=1.0, banked_rooms=int(backend == "selecttsl")),
        heads=(synthetic.HEAD,) * (backend in BY_SECTORS),
        batch=batch,
        optimiser="muon",
        device="cuda" if device.type == "cuda" else "cpu",
        compile=compiled,
        validate_every=half,
        validation_scenes=batch,
    )


def check(recipe: Recipe, data: Path, output: Path, workers: int) -> Findings:
    """The comparison is in float32. The run has bfloat16 where a GPU has it."""
    torch.compiler.reset()
    reference = _trainer(replace(recipe, device="cpu", compile=False), data, output)
    differences = _differences(reference, _trainer(recipe, data, output))
    start = time.perf_counter()
    for seed in range(recipe.batch):
        reference.scenes.draw(np.random.default_rng(seed))
    host_ms = 1000 * (time.perf_counter() - start)

    gpu = recipe.device == "cuda"
    if gpu:
        recipe = replace(recipe, bfloat16=torch.cuda.is_bf16_supported(including_emulation=False))
        torch.cuda.reset_peak_memory_stats()
    with contextlib.redirect_stdout(io.StringIO()):  # The journal prints each validation.
        stopped = _trainer(recipe, data, output)
        stopped.run(workers, until=recipe.validate_every)
        resumed = _trainer(recipe, data, output)
        weights = (_joined(x.model.state_dict()) for x in (stopped, resumed))
        resumes = resumed.step == stopped.step and torch.equal(*weights)
        resumed.run(workers)
    last = resumed.journal.entries[-1]
    resumes = resumes and resumed.finished and bool(np.isfinite(last["val"]))
    peak_mb = torch.cuda.max_memory_allocated() / 1e6 if gpu else 0.0
    return Findings(differences, resumes, last["scenes_per_second"], host_ms, peak_mb)


def _trainer(recipe: Recipe, data: Path, output: Path) -> Trainer:
    def prompted(split: str) -> Scenes:
        corpus = Corpus(data, split, output.parent / "cache")
        return PromptedSampler(recipe.prompted, corpus, pair(0.2), synthetic.random_vectors)

    return Trainer(recipe, data, output, scenes=prompted if recipe.backend in BY_PROMPTS else None)


def _differences(reference: Trainer, other: Trainer) -> tuple[float, float, float]:
    # A new controller ends in zeros, which would hide the gradients before them.
    with torch.no_grad():
        for weights in reference.model.parameters():
            weights.add_(0.01 * torch.randn_like(weights))
    other.model.load_state_dict(reference.model.state_dict())
    plans = [reference.scenes.draw(np.random.default_rng(x)) for x in range(other.recipe.batch)]
    batch, rendered = (x.scenes.render(plans, x.device) for x in (reference, other))
    scenes = max(
        _apart(_joined({name: rendered[name]}), _joined({name: batch[name]})) for name in batch
    )
    # By default cuDNN rounds to TensorFloat-32, which has only three digits.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        (wanted_losses, wanted), (losses, found) = (_step(x, batch) for x in (reference, other))
    return scenes, _apart(losses, wanted_losses), _apart(found, wanted)


def _step(trainer: Trainer, batch: Batch) -> tuple[Tensor, Tensor]:
    """The losses and the gradients, without dropout and noise, which differ between devices."""
    for module in trainer.model.modules():
        module.training = isinstance(module, nn.RNNBase)  # cuDNN has no gradients otherwise.
    losses = next(trainer.task.losses({name: x.to(trainer.device) for name, x in batch.items()}))
    torch.stack(list(losses.values())).sum().backward()
    parameters = trainer.model.named_parameters()
    gradients = {name: torch.zeros_like(x) if x.grad is None else x.grad for name, x in parameters}
    return _joined(losses), _joined(gradients)


def _joined(tensors: dict[str, Tensor]) -> Tensor:
    return torch.cat([x.detach().to(CPU, torch.float64).flatten() for x in tensors.values()])


def _apart(found: Tensor, wanted: Tensor) -> float:
    """A value that is not a number counts as infinitely far off."""
    return float(((found - wanted).norm() / (wanted.norm() + 1e-30)).nan_to_num(torch.inf))
