"""What differs between the back-ends in training: their scenes, and a step's losses."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Protocol

import torch
from torch import Tensor, nn

from biear_ros.dsp import cells
from biear_ros.microphones.head import Head
from biear_ros.models.checkpoint import Model
from biear_ros.models.describer import Describer
from biear_ros.models.distance import DistanceNet
from biear_ros.models.fusion import Fusion
from biear_ros.models.layers import Memory
from biear_ros.models.sectors import SectorBackEnd, SectorModel
from biear_ros.models.selecttsl.model import Selecting
from biear_ros.models.separator import Separator
from biear_ros.models.speech_filter import SpeechFilterNet
from biear_ros.models.suppressor import SuppressorNet
from biear_ros.models.voting import VotingModel
from biear_training.data.augmentation import augmented
from biear_training.data.corpus import Corpus
from biear_training.data.describer_sampler import DescriberSampler
from biear_training.data.distance_sampler import DistanceSampler
from biear_training.data.echo_sampler import EchoSampler
from biear_training.data.feed import Batch, Scenes
from biear_training.data.fusion_sampler import FusionSampler
from biear_training.data.heads import HeadBank, generic_head
from biear_training.data.planner import ScenePlanner
from biear_training.data.sector_sampler import SectorSampler
from biear_training.data.separator_sampler import SeparatorSampler
from biear_training.data.speech_filter_sampler import SpeechFilterSampler
from biear_training.data.voting_sampler import PairScenes, VotingSampler
from biear_training.training.fused import fuse
from biear_training.training.losses import (
    DISTANCE_WEIGHTS,
    FUSION_WEIGHTS,
    SECTOR_WEIGHTS,
    SPEECH_FILTER_WEIGHTS,
    SUPPRESSOR_WEIGHTS,
    bce,
    distance_losses,
    fusion_losses,
    sector_losses,
    speech_filter_losses,
    suppressor_losses,
    voting_losses,
)
from biear_training.training.prompted_tasks import RecognitionTask, SelectTask
from biear_training.training.recipe import Recipe
from biear_training.training.separator_losses import separator_losses, spectra_of

CUE_NOISE = 0.2  # This keeps the distance network from learning its pool by heart.
_TIME_AXES = {"audio": 2, "table": None, "traits": None, "symmetric": None}  # Others have 1.


class Task(Protocol):
    """What the training loop needs of a back-end."""

    weights: dict[str, float]  # of each loss

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of each step that a batch gives."""


class VotingTask:
    """The voting model learns from long scenes on many heads, a chunk at a time."""

    def __init__(self, model: VotingModel, recipe: Recipe, train: Corpus) -> None:
        self.model, self.recipe = model, recipe
        self.weights = asdict(recipe.voting_loss)
        if not model.generic_head.any():
            model.generic_head.copy_(torch.from_numpy(generic_head(train).responses))
        if recipe.compile:
            fuse(model.frontend)
            _compile(model.weigher)
            _compile(model.reader)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        generic = Head(self.model.generic_head.cpu().numpy(), "generic", generic=True)
        scenes = _pair_scenes(self.recipe, corpus, generic)
        return VotingSampler(scenes, self.recipe.voting.cell_frames)

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of each chunk in turn."""
        state = self.model.initial_state(len(batch["audio"]))
        for index in range(self.recipe.chunks):
            chunk = {
                name: x
                if (axis := _TIME_AXES.get(name, 1)) is None
                else x.chunk(self.recipe.chunks, axis)[index]
                for name, x in batch.items()
            }
            inputs = (chunk[name] for name in ("audio", "table", "traits"))
            votes = self.model(*inputs, state, self.recipe.bfloat16)
            state = {
                n: x.detach().clone(memory_format=torch.contiguous_format) for n, x in state.items()
            }
            yield voting_losses(votes, chunk)


class SectorTask:
    """A sector model learns from the paper's one-second clips on one head."""

    weights = SECTOR_WEIGHTS

    def __init__(self, model: SectorBackEnd, recipe: Recipe) -> None:
        self.model, self.recipe = model, recipe
        if recipe.compile and isinstance(model, SectorModel):
            fuse(model.frontend)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        config = self.recipe.scenes
        return SectorSampler(corpus, self.recipe.heads, config.source_count_shares, config.augment)

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        yield sector_losses(self.model(batch["audio"], self.recipe.bfloat16), batch)


class DescriberTask:
    """The describer learns from one source at a time, in scenes like the voting model's."""

    def __init__(self, model: Describer, recipe: Recipe, train: Corpus) -> None:
        self.model, self.recipe, self.generic = model, recipe, generic_head(train)
        self.weights = {"speech": 1.0}

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of examples from one split."""
        scenes = _pair_scenes(self.recipe, corpus, self.generic)
        return DescriberSampler(scenes, _pool_size(self.recipe, corpus, 4), bool(self.model.cells))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        if seed := int(batch["seed"][0]):
            batch = augmented(batch, seed)
        with torch.autocast(
            batch["frames"].device.type, torch.bfloat16, enabled=self.recipe.bfloat16
        ):
            logits = self.model(batch["frames"].float(), batch["summary"])
        yield {"speech": bce(logits[:, 0].float(), batch["speech"])}


class DistanceTask:
    """The distance network learns from one source at a time, on many heads and in many rooms."""

    weights = DISTANCE_WEIGHTS

    def __init__(self, model: DistanceNet, recipe: Recipe, train: Corpus) -> None:
        self.model, self.recipe, self.generic = model, recipe, generic_head(train)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of examples from one split."""
        scenes = _pair_scenes(self.recipe, corpus, self.generic)
        return DistanceSampler(scenes, _pool_size(self.recipe, corpus, 4))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        cues = batch["cues"].float()
        if self.model.training:
            cues = cues + CUE_NOISE * torch.randn_like(cues)
        yield distance_losses(self.model(cues), batch["labels"])


class SuppressorTask:
    """The suppressor learns from whole scenes of a robot that sounds."""

    weights = SUPPRESSOR_WEIGHTS

    def __init__(self, model: SuppressorNet, recipe: Recipe) -> None:
        self.model, self.recipe = model, recipe

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        planner = ScenePlanner(self.recipe.scenes, corpus)
        return EchoSampler(planner, _pool_size(self.recipe, corpus, 2))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        logits = self.model(batch["cues"].float(), self.model.initial_state(len(batch["cues"])))
        yield suppressor_losses(logits[batch["counts"]], batch["levels"][batch["counts"]].float())


class SpeechFilterTask:
    """The speech filter learns from whole scenes of speech and other sounds."""

    weights = SPEECH_FILTER_WEIGHTS

    def __init__(self, model: SpeechFilterNet, recipe: Recipe) -> None:
        self.model, self.recipe = model, recipe

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        planner = ScenePlanner(self.recipe.scenes, corpus)
        return SpeechFilterSampler(planner, _pool_size(self.recipe, corpus, 1))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        state = self.model.initial_state(len(batch["mixture"]))
        yield speech_filter_losses(self.model(batch["mixture"], state), batch)


class FusionTask:
    """The fusion network learns from whole scenes on many arrays."""

    weights = FUSION_WEIGHTS

    def __init__(self, model: Fusion, recipe: Recipe) -> None:
        self.model, self.recipe = model, recipe

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        planner = ScenePlanner(self.recipe.scenes, corpus)
        return FusionSampler(planner, _pool_size(self.recipe, corpus, 2))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        state = self.model.initial_state(len(batch["maps"]))
        yield fusion_losses(self.model(batch["maps"].float(), batch["traits"], state), batch)


class SeparatorTask:
    """The separator learns from whole scenes on many heads, each from its first sample."""

    def __init__(self, model: Separator, recipe: Recipe, train: Corpus) -> None:
        self.model, self.recipe, self.generic = model, recipe, generic_head(train)
        self.weights = asdict(recipe.separator_loss)
        if recipe.compile:
            for block in model.blocks:
                _compile(block)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of examples from one split."""
        return SeparatorSampler(_pair_scenes(self.recipe, corpus, self.generic))

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        spectra = spectra_of(batch["audio"].transpose(0, 1))
        inputs = (cells.covariance(spectra, torch), batch["steering"], batch["traits"])
        state = self.model.initial_state(len(batch["audio"]))
        separation = self.model(*inputs, state, self.recipe.bfloat16)
        speech = batch["traits"][:, 0, -2]  # as the separator is told it
        yield separator_losses(separation, spectra, batch["target"], speech)


def _pair_scenes(recipe: Recipe, corpus: Corpus, generic: Head) -> PairScenes:
    return PairScenes(ScenePlanner(recipe.scenes, corpus), HeadBank(corpus, generic, recipe.scenes))


def _pool_size(recipe: Recipe, corpus: Corpus, reuse: int) -> int:
    """Validation draws from each scene of its pool about `reuse` times."""
    return (
        recipe.scenes.pool if corpus.split == "train" else max(recipe.validation_scenes // reuse, 8)
    )


def _compile(module: nn.Module) -> None:
    """Compile all but the LSTMs, which are faster in their library's own kernels."""
    module.compile(dynamic=False)
    for memory in module.modules():
        if isinstance(memory, Memory):
            memory.forward = torch.compiler.disable(memory.forward)  # type: ignore[method-assign]


def task_for(model: Model, recipe: Recipe, train: Corpus) -> Task:
    """The task that trains this model."""
    if isinstance(model, Selecting):
        recognition = recipe.prompted.trains == "recognition"
        return RecognitionTask(model, recipe) if recognition else SelectTask(model, recipe)
    if isinstance(model, VotingModel):
        return VotingTask(model, recipe, train)
    if isinstance(model, Describer):
        return DescriberTask(model, recipe, train)
    if isinstance(model, SuppressorNet):
        return SuppressorTask(model, recipe)
    if isinstance(model, SpeechFilterNet):
        return SpeechFilterTask(model, recipe)
    if isinstance(model, DistanceNet):
        return DistanceTask(model, recipe, train)
    if isinstance(model, Fusion):
        return FusionTask(model, recipe)
    if isinstance(model, Separator):
        return SeparatorTask(model, recipe, train)
    return SectorTask(model, recipe)
