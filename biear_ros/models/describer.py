"""Whether a source is speech, once its direction is known.

The voting model has to look in every direction at once, and so in little detail. This one looks at
one source, finely enough to tell a voice from a dog or a chainsaw.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models.card import DescriberConfig
from biear_ros.models.io import FINE_BANDS, FRAME_FEATURES, SPATIAL_FEATURES, SUMMARY_FEATURES


class Describer(nn.Module):
    """Convolutions over time, each stage at half the rate of the one before."""

    def __init__(self, config: DescriberConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(FRAME_FEATURES, width)
        self.cells = _CellReader(config) if config.cell_channels else None
        self.frame_features = FRAME_FEATURES + (SPATIAL_FEATURES if self.cells else 0)
        self.stages = nn.ModuleList(_Stage(width) for _ in range(3))
        self.summary = nn.Linear(SUMMARY_FEATURES, width)
        self.mix = nn.Linear(7 * width, 2 * width)
        self.last = nn.Linear(2 * width, 1)

    def forward(self, frames: Tensor, summary: Tensor) -> Tensor:
        """The logit of speech [batch, 1]."""
        hidden = functional.silu(self.embed(frames[..., :FRAME_FEATURES]))
        pooled = [functional.silu(self.summary(summary))]
        for index, stage in enumerate(self.stages):
            hidden = stage(hidden)
            if self.cells and index == 0:
                hidden = hidden + self.cells(frames)
            pooled += [hidden.mean(dim=1), hidden.amax(dim=1) / 2]
        return self.last(functional.silu(self.mix(torch.cat(pooled, dim=-1))))


class _CellReader(nn.Module):
    """Convolutions over time and frequency, which see each cell's level beside its direction.

    They learn that a voice counts only where it comes from the track's own direction. Their
    weights are shared across frequency, so they know a voice that has lost its bass.
    """

    def __init__(self, config: DescriberConfig) -> None:
        super().__init__()
        channels = config.cell_channels
        self.first = nn.Conv2d(4, channels, (3, 5), stride=2, padding=(1, 2))
        self.place = nn.Parameter(torch.zeros(channels, 1, FINE_BANDS // 2))
        self.second = nn.Conv2d(channels, channels, 3, stride=(1, 2), padding=1)
        self.third = nn.Conv2d(channels, 2 * channels, 3, stride=(1, 2), padding=1)
        self.out = nn.Linear(2 * channels * FINE_BANDS // 8, config.width)

    def forward(self, frames: Tensor) -> Tensor:
        """[batch, frames / 2, width]."""
        levels, heard = frames[..., :FINE_BANDS], frames[..., -1:]
        # A level against its band's mean depends neither on the microphone nor on steady noise.
        mean = (levels * heard).sum(dim=1, keepdim=True) / (heard.sum(dim=1, keepdim=True) + 1e-3)
        spatial = torch.stack([frames[..., FRAME_FEATURES:-1]] * 2, dim=-1).flatten(2)
        maps = torch.stack([levels, 2 * (levels - mean), *spatial.chunk(2, dim=-1)], dim=-1)
        hidden = self.first((maps * heard[..., None]).permute(0, 3, 1, 2))
        hidden = torch.relu(hidden + self.place.to(hidden.dtype))
        hidden = torch.relu(self.third(torch.relu(self.second(hidden))))
        return self.out(hidden.permute(0, 2, 3, 1).flatten(2))


class _Stage(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.near = nn.Linear(4 * width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        pairs = self.norm(hidden).unflatten(1, (-1, 2)).flatten(2)
        before = functional.pad(pairs, (0, 0, 1, 0))[:, :-1]
        gated = functional.glu(self.near(torch.cat([before, pairs], dim=-1)))
        return hidden.unflatten(1, (-1, 2)).mean(dim=2) + self.out(gated)
