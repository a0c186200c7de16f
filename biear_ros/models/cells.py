"""How much each time-frequency cell's vote should count.

Nothing here depends on the absolute level, since users' gains differ.

A small network judges a cell by its onset, its coherence and its fit to the head. The adaptive
filters lie in this path: their levels and coherences feed an LSTM that learns what speech sounds
like, and each cell is compared with the band around it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.erb import BANDS, BIN_HZ, CENTRES_HZ
from biear_ros.microphones.steering import BINS, LEVEL_UNIT_DB, TRAITS
from biear_ros.models.card import VotingConfig
from biear_ros.models.frontend import Bands, State
from biear_ros.models.layers import Memory, leaky

FLOOR = 1e-12
FEATURES = 16  # of each cell
WEIGHTS = 4  # ways of weighing, for each of the two cues
MASKS = 2  # the shares of direct speech and of other direct sound: a training target only


@dataclass(frozen=True)
class Cells:
    """Per-bin quantities [batch, cells, bins]; vectors have their 3 parts after the batch."""

    ears: Tensor  # each ear's magnitude, with the ears after the batch
    magnitude: Tensor  # of both ears together
    loudness: Tensor  # running mean of that over all bins and the last second
    unit: Tensor  # the two cues of microphones.steering
    broad: Tensor

    @classmethod
    def from_stft(cls, real: Tensor, imaginary: Tensor, frames: int, state: State) -> "Cells":
        """From X [batch, 2, frames, bins], with this many frames in each cell. Updates `state`."""
        (re_l, re_r), (im_l, im_r) = real.unbind(1), imaginary.unbind(1)
        cross = torch.stack([re_l * re_r + im_l * im_r, im_l * re_r - re_l * im_r], dim=1)
        covariance = torch.cat([real.square() + imaginary.square(), cross], dim=1)
        powers, cross = covariance.unflatten(2, (-1, frames)).mean(dim=3).chunk(2, dim=1)
        # Floors are clamps, because the ONNX exporter drops the addition of a tiny number.
        powers = powers.clamp(min=FLOOR)
        ears, (left, right) = powers.sqrt(), powers.split(1, dim=1)
        level = (torch.log(left / right) * (10 / np.log(10) / LEVEL_UNIT_DB)).clamp(-3.0, 3.0)
        power = left + right
        magnitude = power.sqrt()[:, 0]
        return cls(
            ears,
            magnitude,
            leaky(magnitude.mean(dim=-1, keepdim=True), 0.99**frames, state, "loudness"),
            torch.cat([2 * cross, left - right], dim=1) / power,  # See dsp.cues.unit_vector.
            torch.cat([cross / (ears[:, :1] * ears[:, 1:]), level], dim=1),
        )


class CellWeigher(nn.Module):
    """A recurrent network over the adaptive bands, then convolutions over single cells.

    The first learns what speech sounds like, the second where the direct sound dominates.
    """

    to_bins: Tensor

    def __init__(self, config: VotingConfig) -> None:
        super().__init__()
        channels, context = config.channels, config.context
        self.frames = config.cell_frames
        step = 2 // self.frames  # The second convolution's taps are 20 ms apart.
        self.history = 2 + 2 * step  # The convolutions look back by this many cells.
        self.spectrum = nn.Sequential(
            nn.Linear(3 * BANDS + TRAITS, 2 * context),
            nn.SiLU(),
            nn.Linear(2 * context, context),
            nn.LayerNorm(context),
        )
        self.memory = Memory(context, context)
        self.advice = nn.Linear(context, 3 * BINS)
        self.first = nn.Conv2d(FEATURES, channels, 3, padding=(0, 1))
        self.place = nn.Parameter(torch.zeros(BINS, channels))
        self.second = nn.Conv2d(channels, channels, 3, padding=(0, 2), dilation=(step, 2))
        self.last = nn.Linear(channels, 2 * WEIGHTS + MASKS)
        to_bins = np.stack([np.interp(BIN_HZ[1:], CENTRES_HZ, row) for row in np.eye(BANDS)])
        self.register_buffer("to_bins", torch.tensor(to_bins).float(), persistent=False)

    def initial_state(self, batch: int) -> State:
        """As after a long silence."""
        zeros = self.to_bins.new_zeros
        return {
            "loudness": zeros(batch, 1, 1),
            "fast": zeros(batch, 4, 1, BINS),
            "medium": zeros(batch, 4, 1, BINS),
            "slow": zeros(batch, 1, BINS),
            "cells": zeros(batch, self.history, BINS, FEATURES),
            "spectrum": zeros(batch, 2, self.advice.in_features),
        }

    def forward(
        self, cells: Cells, bands: Bands, fits: Tensor, traits: Tensor, state: State, half: bool
    ) -> tuple[Tensor, Tensor]:
        """Logits [batch, frames, BINS, 2 WEIGHTS + MASKS], and context [batch, frames, n].

        `fits` [batch, 2, frames, BINS] says how well each cue suits its best direction.
        """
        magnitude, unit = cells.magnitude[..., 1:], cells.unit[..., 1:]
        weighted = torch.cat([magnitude[:, None], magnitude[:, None] * unit], dim=1)
        fast = leaky(weighted, 0.6**self.frames, state, "fast")
        medium = leaky(weighted, 0.93**self.frames, state, "medium")
        fast_unit, medium_unit = fast[:, 1:] / fast[:, :1], medium[:, 1:] / medium[:, :1]
        beside = functional.pad(unit, (2, 2))
        relative = _log(magnitude / cells.loudness)

        # The adaptive filters decide how wide a neighbourhood each cell is compared with.
        pooled = bands.extra.permute(0, 1, 4, 2, 3).sum(dim=1)
        band_unit = pooled[:, 1:] / pooled[:, :1].clamp(min=1e-9)
        band_levels = _log(bands.level)
        coherence = band_unit.square().sum(dim=1)
        own = [
            relative,
            _log(magnitude / fast[:, 0]) * 4,
            _log(magnitude / medium[:, 0]) * 2,
            _log(magnitude / leaky(magnitude, 0.988**self.frames, state, "slow")) * 2,
            fast_unit.square().sum(dim=1) * 3 - 2,
            (unit * medium_unit).sum(dim=1) * 2 - 1,
            medium_unit.square().sum(dim=1) * 3 - 1,
            (unit * (beside[..., :-4] + beside[..., 4:])).sum(dim=1) - 0.5,
            *(fits.clamp(min=-12.0) / 4 + 1).unbind(1),
            (band_levels.mean(dim=1) @ self.to_bins - relative) * 2,
            (unit * (band_unit @ self.to_bins)).sum(dim=1) * 2 - 1,
            coherence @ self.to_bins * 3 - 1.5,
        ]
        head = traits[:, None].expand(-1, coherence.shape[1], -1)
        summary = torch.cat([*band_levels.unbind(1), coherence * 2 - 1, head], dim=-1)
        context = self.memory(self.spectrum(summary), state, "spectrum")
        advice = self.advice(context).chunk(3, dim=-1)

        features = torch.stack([*own, *advice], dim=-1)
        features = torch.cat([state["cells"], features], dim=1)
        state["cells"] = features[:, -self.history :]
        with torch.autocast(features.device.type, torch.bfloat16, enabled=half):
            hidden = self.first(features.permute(0, 3, 1, 2))
            hidden = torch.relu(hidden + self.place.T[:, None].to(hidden.dtype))
            hidden = hidden[:, :, self.history - 2 :] + torch.relu(self.second(hidden))
            logits = self.last(hidden.permute(0, 2, 3, 1))
        return logits, context


def _log(ratio: Tensor) -> Tensor:
    return torch.log(ratio + 1e-3) / 2
