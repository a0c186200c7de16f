"""The distance network: from position.distance_cues to a distance with its spread.

It gives a log-normal belief in metres, another in critical distances, and the room's T60. It is
told how much it has heard, so its spread narrows with time.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models import io
from biear_ros.models.card import DistanceConfig

DROPOUT = 0.15


class DistanceNet(nn.Module):
    """A residual multilayer perceptron."""

    def __init__(self, config: DistanceConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(io.DISTANCE_FEATURES, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GLU(), nn.Linear(width, width)
            )
            for _ in range(2)
        )
        self.last = nn.Linear(width, io.DISTANCE_OUTPUTS)
        with torch.no_grad():
            self.last.weight.mul_(0.1)

    def forward(self, cues: Tensor) -> Tensor:
        """[batch, DISTANCE_OUTPUTS], which models.io names."""
        hidden = self.embed(cues)
        for block in self.blocks:
            hidden = hidden + block(functional.dropout(hidden, DROPOUT, self.training))
        return self.last(hidden)
