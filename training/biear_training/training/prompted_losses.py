"""SelectTSL's loss: negative SI-SNR, BCE on directions, and cross-entropy on the count."""

import torch
from torch import Tensor
from torch.nn import functional

from biear_ros.models.selecttsl.model import Selection
from biear_ros.models.selecttsl.peaks import DEGREES
from biear_ros.models.selecttsl.recogniser import PatchMatcher
from biear_training.data.feed import Batch
from biear_training.training.losses import bce

SELECT_WEIGHTS = {"separation": 1.0, "direction": 100.0, "count": 3.0}
RECOGNITION_WEIGHTS = {"patches": 1.0, "sources": 0.5, "embedding": 2.0}
UNNAMED_WEIGHT = 0.15  # of each prompt that does not name a sound. There are dozens of them.
FLOOR = 0.003  # Without this floor on the error's power, a quieter output would always be better.
ABSENT_WEIGHT = 0.4


def separation_loss(estimate: Tensor, target: Tensor, floor: float = FLOOR) -> Tensor:
    """The negative SI-SNR in dB of signals [batch, ears, samples], from mixtures of unit power.

    SI-SNR has no meaning for a target that is absent, so there the estimate's power counts.
    Only with a `floor` of 0 is it wholly scale-invariant.
    """
    power = target.square().mean(dim=-1)
    scale = (estimate * target).mean(dim=-1) / (power + 1e-9)
    error = (estimate - scale[..., None] * target).square().mean(dim=-1)
    tiny = 1e-5 if floor else 1e-9
    present = -10 * torch.log10((scale.square() * power + tiny) / (error + floor + 1e-9))
    absent = ABSENT_WEIGHT * 10 * torch.log10(error + 10 * FLOOR)
    return torch.where(power > 0, present, absent).mean()


def direction_losses(
    selection: Selection, batch: Batch, width_deg: float = 5.0
) -> dict[str, Tensor]:
    """The DOA and count terms, for labels [batch, updates, targets] with folded azimuths.

    A label is a Gaussian of `width_deg`. With 0 it is the nearest bin alone.
    """
    azimuth, present = batch["azimuth"], batch["present"]
    apart = (azimuth[..., None] - azimuth.new_tensor(DEGREES)).abs()
    if width_deg:
        bins = torch.exp(-0.5 * (apart / width_deg).square())
    else:
        bins = functional.one_hot(apart.argmin(dim=-1), len(DEGREES)).to(apart)
    soft = (present[..., None] * bins).amax(dim=2)
    terms = {"direction": bce(selection.directions, soft)}
    if selection.count is not None:
        counts = present.sum(dim=-1).long()
        terms["count"] = functional.cross_entropy(selection.count.float().mT, counts)
    return terms


def recognition_losses(recogniser: PatchMatcher, hidden: Tensor, batch: Batch) -> dict[str, Tensor]:
    """Which prompts name each patch and each source, and how CLAP embeds each source."""
    prompts, named = batch["prompts"], batch["named"]
    hidden, patches = hidden.flatten(1, 2).float(), batch["powers"].flatten(2)
    total = patches.sum(dim=1, keepdim=True) + 1e-20
    shares = patches[:, :-1] / total  # [batch, sources, patches], without the noise
    loudness = total**0.2 / (total**0.2).mean(dim=-1, keepdim=True)
    by_patch = _naming(recogniser.match(hidden, prompts), shares.mT @ named)

    weights = shares.square() * loudness
    audible = (weights.sum(dim=-1) / 10).clamp(max=1)
    sources = weights @ hidden / (weights.sum(dim=-1, keepdim=True) + 1e-6)
    by_source = _naming(recogniser.match(sources, prompts), named)
    alike = functional.cosine_similarity(recogniser.embedding(sources), batch["embeddings"], dim=-1)
    audible = audible / (audible.mean() + 1e-6)
    return {
        "patches": (by_patch * loudness[:, 0]).mean(),
        "sources": (by_source * audible).mean(),
        "embedding": ((1 - alike) * audible).mean(),
    }


def _naming(odds: Tensor, named: Tensor) -> Tensor:
    """The weighted binary cross-entropy, summed over the prompts on the last axis."""
    wrong = functional.softplus(odds)
    return (named * (wrong - odds) + UNNAMED_WEIGHT * (1 - named) * wrong).sum(dim=-1)
