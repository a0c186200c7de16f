"""The mixtures that SelectTSL's guide learns from. CLAP hears each once, and a pool keeps that."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from biear_ros.dsp.cues import power
from biear_ros.models.selecttsl.model import stft
from biear_ros.models.selecttsl.recogniser import MELS, PATCH, mel_filters
from biear_ros.units import Array
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.mixture_sampler import questions
from biear_training.data.pool import Pool
from biear_training.data.prompted_sampler import PromptedSampler
from biear_training.data.scene_plan import MAX_SOURCES


class GuideSampler:
    """A mixture is asked about with new prompts each time that it is drawn."""

    def __init__(self, scenes: PromptedSampler, clap: Callable[[Array], Array], size: int) -> None:
        self._scenes, self._clap = scenes, clap
        self._labels = list(scenes.clips)
        self._filters = torch.from_numpy(mel_filters(MELS))
        self._pool = Pool(scenes.corpus, ("guide", replace(scenes.config, pool=0)), size, self._new)

    def draw(self, rng: np.random.Generator) -> Plan:
        """What MixtureSampler gives, and CLAP's patches."""
        plan = self._pool.draw(rng)
        heard = [(self._labels[label], pick) for label, pick in plan.pop("clips") if label >= 0]
        config, library = self._scenes.config, self._scenes.library
        return plan | questions(rng, config, library, heard, MAX_SOURCES)

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The device has only to stack them."""
        return stacked(plans, device)

    def _new(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 7, number))
        _, labels, picks = self._scenes.cast(rng)
        scene = self._scenes.renderer(CPU).render(self._scenes.staged(rng, labels, picks))
        sources = torch.stack([x.heard for x in scene.images])
        unused = sources.new_zeros(MAX_SOURCES - len(sources), *scene.audio.shape)
        noise = scene.audio - sources.sum(dim=0)
        parts = torch.cat([sources, unused, noise[None], scene.audio[None]])
        mels = power(stft(parts)).mean(dim=1) @ self._filters
        clips = np.full((MAX_SOURCES, 2), -1)
        clips[: len(labels)] = np.transpose([[self._labels.index(x) for x in labels], picks])
        example = {
            "mels": mels[-1].numpy(),
            "powers": functional.avg_pool2d(mels[:-1], PATCH, ceil_mode=True).numpy(),
            "patches": self._clap(scene.audio[0].numpy()).astype(np.float16),
            "clips": clips,
        }
        return [example]
