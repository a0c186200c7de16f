"""The data and the losses of SelectTSL, of its recogniser, and of its baselines."""

from collections.abc import Iterator

import torch
from torch import Tensor

from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.models.selecttsl.guide import ClapGuide
from biear_ros.models.selecttsl.model import Selecting, istft, stft
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Batch, Scenes
from biear_training.data.guide_sampler import GuideSampler
from biear_training.data.mixture_sampler import MixtureSampler
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.prompted_sampler import PROMPTS, PooledScenes, PromptedSampler
from biear_training.data.sounds import Library
from biear_training.training.prompted_baselines import PromptedBaseline
from biear_training.training.prompted_losses import (
    FLOOR,
    RECOGNITION_WEIGHTS,
    SELECT_WEIGHTS,
    direction_losses,
    recognition_losses,
    separation_loss,
)
from biear_training.training.recipe import Recipe


class SelectTask:
    """SelectTSL or a baseline learns from prompted scenes on one head."""

    weights = SELECT_WEIGHTS

    def __init__(self, model: Selecting, recipe: Recipe) -> None:
        self.model, self.recipe = model, recipe
        self.head = load_head(recipe.prompted.head, (), stored_generic_head())
        model.head.copy_(torch.from_numpy(self.head.responses))
        for module in (model.guidance, model.extraction):
            module.requires_grad_(recipe.prompted.trains != "localisation")
        model.use_clap(recipe.prompted.clap)
        if model.recogniser:  # It learns only in a stage of its own.
            model.recogniser.requires_grad_(False)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of scenes from one split."""
        sampler = PromptedSampler(self.recipe.prompted, corpus, self.head)
        pooled = corpus.split == "train" and sampler.config.pool
        return PooledScenes(sampler) if pooled else sampler

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        model, config = self.model, self.recipe.prompted
        asked = {name: x.flatten(0, 1) for name, x in batch.items() if name != "audio"}
        audio = batch["audio"].repeat_interleave(PROMPTS, dim=0)
        cue, text = asked["cue"] * config.prompts, asked["text"] * config.prompts
        spectra: Tensor | None
        with torch.autocast(audio.device.type, torch.bfloat16, enabled=self.recipe.bfloat16):
            if config.trains == "extraction":  # One ear is enough for this.
                ear, terms = stft(audio[:, :1]), {}
                spectra = ear * model.extract(ear, cue, text).shares
            elif isinstance(model, PromptedBaseline):
                heard = baseline_input(model, config, audio, asked["target"], (cue, text))
                output = model(heard, cue + text)
                terms = {"direction": model.loss(output, asked["azimuth"], asked["present"])}
                spectra = heard if config.input == "selected" else None
            else:
                recognised = model.recognise(stft(batch["audio"]))
                if recognised is not None:
                    recognised = recognised.repeat_interleave(PROMPTS, dim=0)
                selection = model(audio, cue, text, recognised)
                spectra = selection.spectra
                terms = direction_losses(selection, asked, config.label_width_deg)
        if spectra is not None:
            target = asked["target"][:, : spectra.shape[1]]
            floor = FLOOR if config.si_snr == "floored" else 0.0
            terms = {"separation": separation_loss(istft(spectra), target, floor), **terms}
        yield terms


def baseline_input(
    model: Selecting,
    config: PromptedConfig,
    audio: Tensor,
    target: Tensor,
    prompt: tuple[Tensor, Tensor],
) -> Tensor:
    """The spectra of the paper's Mix, Sel-Joint or Clean."""
    spectra = stft(target if config.input == "clean" else audio)
    if config.input == "selected":
        return spectra * model.extract(spectra, *prompt).shares
    return spectra


class RecognitionTask:
    """SelectTSL's recogniser or its guide learns alone, from mixtures that have no directions."""

    weights = RECOGNITION_WEIGHTS

    def __init__(self, model: Selecting, recipe: Recipe) -> None:
        assert model.recogniser
        self.recogniser, self.recipe = model.recogniser, recipe
        model.use_clap(recipe.prompted.clap)

    def scenes(self, corpus: Corpus) -> Scenes:
        """A source of mixtures from one split."""
        config = self.recipe.prompted
        if not isinstance(self.recogniser, ClapGuide):
            return MixtureSampler(config, Library(config, corpus))
        scenes = PromptedSampler(config, corpus, load_head(config.head, (), stored_generic_head()))
        size = config.pool if corpus.split == "train" else self.recipe.validation_scenes
        return GuideSampler(scenes, self.recogniser.clap, size)

    def losses(self, batch: Batch) -> Iterator[dict[str, Tensor]]:
        """The losses of the one step that a batch gives."""
        inputs = [batch[name] for name in ("mels", "patches") if name in batch]
        with torch.autocast(inputs[0].device.type, torch.bfloat16, enabled=self.recipe.bfloat16):
            hidden = self.recogniser(*inputs)
        yield recognition_losses(self.recogniser, hidden, batch)
