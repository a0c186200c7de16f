"""The residual echo suppressor: from echo.cues to a gain for each band.

All bands share its weights, so it learns how a residual behaves, and not what a voice sounds like.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models import io
from biear_ros.models.card import SuppressorConfig
from biear_ros.models.layers import Memory


class SuppressorNet(nn.Module):
    """An LSTM for each band, which also hears its neighbours and a summary of all bands."""

    def __init__(self, config: SuppressorConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(3 * io.ECHO_FEATURES, width)
        self.summary = nn.Linear(2 * width, width)
        self.bands = Memory(width, width)
        self.whole = Memory(2 * width, 2 * width)
        self.feedback = nn.Linear(2 * width, width)
        self.gain, self.others = nn.Linear(width, 1), nn.Linear(2 * width, 1)

    def initial_state(self, batch: int) -> dict[str, Tensor]:
        """The state before any audio."""
        width, zeros = self.gain.in_features, self.gain.weight.new_zeros
        return {"bands": zeros(batch, io.ECHO_BANDS, 2, width), "whole": zeros(batch, 2, 2 * width)}

    def forward(self, cues: Tensor, state: dict[str, Tensor]) -> Tensor:
        """Logits [batch, frames, ECHO_BANDS + 1]: each band's gain, and that others sound too."""
        padded = functional.pad(cues, (0, 0, 1, 1))
        hidden = functional.silu(
            self.embed(torch.cat([padded[:, :, :-2], cues, padded[:, :, 2:]], -1))
        )
        hidden = hidden + self.summary(_pooled(hidden))[:, :, None]
        hidden = hidden + self.bands(hidden, state, "bands")
        whole = self.whole(_pooled(hidden), state, "whole")
        hidden = functional.silu(hidden + self.feedback(whole)[:, :, None])
        return torch.cat([3 * self.gain(hidden)[..., 0], 3 * self.others(whole)], dim=-1)


def _pooled(hidden: Tensor) -> Tensor:
    return torch.cat([hidden.mean(dim=2), hidden.amax(dim=2)], dim=-1)
