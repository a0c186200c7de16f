"""The speech filter: it tells speech from all other sound by ear alone, without any direction."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.cells import CELLS
from biear_ros.models.card import SpeechFilterConfig
from biear_ros.models.layers import Memory, leaky

BANDS = 20
LOCAL, JUDGE = 8, 48  # the widths of each cell's own layer, and of the LSTM that gives verdicts
KEEP = {"level": 0.99, "slow": 0.98, "fast": 0.7}  # of each moving average, in a frame
NEIGHBOURS = 9


class SpeechFilterNet(nn.Module):
    """An LSTM hears whole frames. Each cell then adds how steady it is, and how it stands out."""

    def __init__(self, config: SpeechFilterConfig) -> None:
        super().__init__()
        width = config.width
        self.embed, self.memory = nn.Linear(2 * CELLS, width), Memory(width, width)
        self.spread = nn.Linear(width, 2 * CELLS)
        self.local, self.last = nn.Linear(7, LOCAL), nn.Linear(LOCAL, 1)
        self.judge, self.verdicts = Memory(width + 2 * BANDS, JUDGE), nn.Linear(JUDGE, 2)

    def initial_state(self, batch: int) -> dict[str, Tensor]:
        """The state before any audio."""
        zeros = self.last.weight.new_zeros
        return {
            "level": zeros(batch, 1, 1),
            "slow": zeros(batch, 1, CELLS),
            "fast": zeros(batch, 1, CELLS),
            "memory": zeros(batch, 2, self.embed.out_features),
            "judge": zeros(batch, 2, JUDGE),
        }

    def forward(self, powers: Tensor, state: dict[str, Tensor]) -> Tensor:
        """From powers [batch, frames, CELLS] at any gain, to logits [batch, frames, CELLS + 2].

        They are of each cell's share that is not speech, of a new sound, and of speech.
        """
        level = leaky(powers.mean(dim=-1, keepdim=True), KEEP["level"], state, "level")
        relative = powers / (level + 1e-20)
        levels = _compressed(relative)
        slow, fast = (leaky(levels, KEEP[name], state, name) for name in ("slow", "fast"))
        hidden = functional.silu(self.embed(torch.cat([levels, levels - slow], dim=-1)))
        hidden = hidden + self.memory(hidden, state, "memory")

        first, second = self.spread(hidden).chunk(2, dim=-1)
        own = [levels, levels - slow, levels - fast, _prominence(levels), _prominence(fast)]
        local = self.local(torch.stack([*own, first, second], dim=-1)).relu()
        logits = 2 * (first + self.last(local)[..., 0])

        other = relative * logits.detach().sigmoid()
        bands = torch.cat([other, relative], dim=-1).unflatten(-1, (2 * BANDS, -1)).mean(dim=-1)
        judged = self.judge(torch.cat([hidden, _compressed(bands)], dim=-1), state, "judge")
        return torch.cat([logits, 3 * self.verdicts(judged)], dim=-1)


def _compressed(relative: Tensor) -> Tensor:
    return torch.log(relative + 1e-5) / 3 + 1.3


def _prominence(levels: Tensor) -> Tensor:
    """How far each cell is above its neighbours, as a tone's is."""
    return 2 * (levels - functional.avg_pool1d(levels, NEIGHBOURS, 1, NEIGHBOURS // 2))
