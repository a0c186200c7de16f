"""The fusion network: from an array's votes and its pairs' answers to the sources.

It sees directions and not microphones, so one set of weights serves any layout.
"""

import torch
from torch import Tensor, nn

from biear_ros.models import io
from biear_ros.models.card import FusionConfig
from biear_ros.models.frontend import State
from biear_ros.models.layers import DirectionBlock, Memory, leaky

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
        self.before = nn.Sequential(
            DirectionBlock(width, 1, circular=True),
            DirectionBlock(width, 2, circular=True),
            nn.LayerNorm(width),
        )
        self.memory = Memory(width, config.recall)
        self.recall = nn.Linear(config.recall, width)
        self.after = nn.Sequential(DirectionBlock(width, 1, circular=True), nn.LayerNorm(width))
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
