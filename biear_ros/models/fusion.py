"""The fusion network: from an array's votes and its pairs' answers to the sources."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models import io
from biear_ros.models.card import FusionConfig
from biear_ros.models.frontend import State
from biear_ros.models.layers import Memory, leaky

ROWS = len(io.ARRAY_ELEVATIONS)
SUMMED = 4 * io.VOTE_BANDS  # These maps are of one update, and the others have a memory.


class Fusion(nn.Module):
    """Circular convolutions along the azimuth. A place of theirs covers two azimuths.

    Every state has the places on its second axis, so that it can be turned with the head.
    """

    def __init__(self, config: FusionConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(2 * ROWS * (SUMMED + io.ARRAY_MAPS), width)
        self.overall = nn.Linear(SUMMED + io.ARRAY_MAPS + io.ARRAY_TRAITS, width)
        self.before = nn.Sequential(_Block(width, 1), _Block(width, 2), nn.LayerNorm(width))
        self.memory = Memory(width, config.recall)
        self.recall = nn.Linear(config.recall, width)
        self.after = nn.Sequential(_Block(width, 1), nn.LayerNorm(width))
        self.last = nn.Linear(width, 2 * io.ARRAY_FIELDS)
        with torch.no_grad():
            self.last.weight.mul_(0.2)
            self.last.bias[[io.PRESENT, io.ARRAY_FIELDS + io.PRESENT]] = -2.5

    def initial_state(self, batch: int) -> State:
        """No votes yet."""
        zeros = self.last.bias.new_zeros
        return {
            "recent": zeros(batch, io.ARRAY_PLACES, 1, 2 * ROWS * SUMMED),
            "older": zeros(batch, io.ARRAY_PLACES, 1, 2 * ROWS * SUMMED),
            "places": zeros(batch, io.ARRAY_PLACES, 2, self.recall.in_features),
        }

    def forward(self, maps: Tensor, traits: Tensor, state: State) -> Tensor:
        """The fields [batch, updates, azimuths, ARRAY_FIELDS], which models.io names.

        `maps` are [batch, updates, azimuths, elevations, ARRAY_MAPS]. This updates `state`.
        """
        batch, updates = maps.shape[:2]
        maps = maps.reshape(batch, updates, io.ARRAY_PLACES, 2 * ROWS, -1).transpose(1, 2)
        votes = maps[..., :SUMMED].flatten(3)
        sums = [leaky(votes, 0.3, state, "recent"), 2 * leaky(votes, 0.87, state, "older")]
        levels = [(x.sign() * (4 * x.abs()).log1p()).unflatten(3, (2 * ROWS, -1)) for x in sums]
        features = torch.cat([*levels, 2 * maps[..., SUMMED:]], dim=-1).transpose(1, 2)
        overall = [features.mean(dim=(2, 3)), traits[:, None].expand(-1, updates, -1)]
        hidden = self.embed(features.flatten(3)) + self.overall(torch.cat(overall, -1))[:, :, None]
        hidden = self.before(hidden)
        hidden = self.after(hidden + self.recall(self.memory(hidden, state, "places")))
        return self.last(hidden).reshape(batch, updates, -1, io.ARRAY_FIELDS)


class _Block(nn.Module):
    """A residual convolution round the circle, which also sees the strongest evidence anywhere."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.near = nn.Linear(3 * width, width)
        self.anywhere = nn.Linear(width, width, bias=False)
        self.out = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.norm(hidden)
        beside = [normed.roll(shift, dims=2) for shift in (-self.dilation, self.dilation)]
        near = self.near(torch.cat([normed, *beside], dim=-1))
        anywhere = self.anywhere(normed.amax(2, keepdim=True))
        return hidden + self.out(functional.silu(near + anywhere))
