"""Augmentation of the describer's examples, which keeps it from overfitting to their pool."""

import torch
from torch import Tensor

from biear_ros.models.io import FRAME_FEATURES, FRAMES
from biear_ros.tracking.directional_features import COARSE_HZ, FINE_HZ
from biear_training.data.feed import Batch

COLOUR = 0.15  # 2.6 dB
WARP = 0.08
FRAME_NOISE, SUMMARY_NOISE = 0.15, 0.1
_OCTAVES = torch.log2(torch.tensor([*FINE_HZ, *COARSE_HZ]) / FINE_HZ[0]).float()
_RIPPLES = torch.cos(torch.arange(8)[:, None] * _OCTAVES * torch.pi / 7) / 2


def augmented(batch: Batch, seed: int) -> Batch:
    """Stretch time and frequency, apply a random equaliser, and add noise to every feature."""
    generator = torch.Generator().manual_seed(seed)
    count, fine, device = len(batch["frames"]), len(FINE_HZ), batch["frames"].device

    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator).to(device)

    ages = torch.arange(FRAMES - 1, -1, -1, device=device) * torch.exp(0.12 * normal(count, 1))
    frames = batch["frames"][
        torch.arange(count, device=device)[:, None], (-1 - ages.round().long()).clamp(min=-FRAMES)
    ].float()
    bands = (torch.arange(fine, device=device) + 2) * torch.exp(WARP * normal(count, 1, 1)) - 2
    bands = bands.round().long().clamp(0, fine - 1).expand(-1, FRAMES, -1)
    frames[..., :fine] = frames.gather(2, bands)
    for start in range(FRAME_FEATURES, frames.shape[2] - 1, fine // 2):  # the spatial maps
        frames[..., start : start + fine // 2] = frames.gather(2, start + bands[..., ::2] // 2)
    frames[..., : len(_OCTAVES)] += COLOUR * normal(count, 1, len(_RIPPLES)) @ _RIPPLES.to(device)
    frames[..., :FRAME_FEATURES] += (
        FRAME_NOISE * normal(count, 1, 1) * normal(FRAMES, FRAME_FEATURES)
    )
    summary = batch["summary"] + SUMMARY_NOISE * normal(*batch["summary"].shape)
    return {**batch, "frames": frames, "summary": summary}
