"""Our addition to SelectTSL: a network that embeds each patch of the spectrogram in CLAP's space.

It does not know the prompt, which it meets only in a last dot product. So one pass over a mixture
learns from dozens of prompts, where the paper's extraction network learns from one. Its log-odds
guide the mask and the votes.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models.selecttsl.config import CLAP_SIZE, SIZE
from biear_ros.units import SAMPLE_RATE, Array

MELS = 64
PATCH = 4  # A patch has this many frames, and this many mel bands.
BANDS = MELS // PATCH
SURE = 7.0  # No log-odds that it passes on are further from zero.
RANGE = 1e-4  # The floor of a band's power, relative to the mean.


def mel_filters(bands: int, pitch: float = 1.0) -> Array:
    """Triangles [BINS, bands] that add up to one in each bin. `pitch` transposes what they hear."""
    hertz = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)[1:]
    lowest, highest = np.log1p(hertz[[0, -1]] / 700)
    edges = np.linspace(lowest, highest, bands + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    mels = np.log1p(pitch * hertz / 700)
    triangles = np.stack([np.interp(mels, centres, row) for row in np.eye(bands)], axis=1)
    return (triangles * (pitch * hertz <= hertz[-1])[:, None]).astype(np.float32)


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class PatchMatcher(nn.Module, ABC):
    """A network that gives each patch a hidden vector, which any prompt can be matched with."""

    filters: Tensor
    spreading: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = _layer(2, width // 2, 2)
        self.place = nn.Parameter(0.1 * torch.randn(width, 1, BANDS))
        self.down, self.fine = _layer(width // 2, width, 2), _layer(width, width)
        self.register_buffer("filters", torch.from_numpy(mel_filters(MELS)), persistent=False)
        self.register_buffer("spreading", torch.from_numpy(mel_filters(BANDS)), persistent=False)

    @abstractmethod
    def hear(self, mels: Tensor, audio: Tensor) -> Tensor:
        """Hidden vectors [batch, times, BANDS, features].

        It takes mel powers [batch, frames, MELS], and the audio [batch, samples] of one ear.
        """

    @abstractmethod
    def embedding(self, hidden: Tensor) -> Tensor:
        """Hidden vectors in CLAP's space."""

    @abstractmethod
    def match(self, hidden: Tensor, prompts: Tensor) -> Tensor:
        """The log-odds [batch, places, prompts] that each place holds what each prompt names.

        It takes hidden vectors [batch, places, features] and CLAP's [batch, prompts, CLAP_SIZE].
        """

    def stem(self, mels: Tensor) -> Tensor:
        """What each patch's surroundings look like [batch, width, times, BANDS]."""
        levels = torch.log(mels / (mels.mean(dim=(1, 2), keepdim=True) + 1e-12) + RANGE)
        changes = levels - levels.mean(dim=1, keepdim=True)
        maps = torch.stack([levels / 3 + 1, changes / 2], dim=-1).permute(0, 3, 1, 2)
        fine = self.down(self.first(maps)) + self.place
        return fine + self.fine(fine)

    def relevance(self, hidden: Tensor, frames: int, cue: Tensor, text: Tensor) -> Tensor:
        """The log-odds of one prompt for each cell [batch, frames, BINS]."""
        given = sum(x.any(dim=-1, keepdim=True) for x in (cue, text))
        prompt = (cue + text) / torch.as_tensor(given).clamp(min=1)
        odds = self.match(hidden.flatten(1, 2), prompt[:, None]).view(hidden.shape[:3])
        odds = odds.float().clamp(-SURE, SURE)
        odds = functional.interpolate(odds.mT, frames, mode="linear").mT
        return odds @ self.spreading.T


class Recogniser(PatchMatcher):
    """Convolutions over time and frequency, a BiGRU over all bands, and a way back to patches."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        wide, coarse = 3 * width // 2, BANDS // 2
        self.further, self.coarse = _layer(width, width, 2), _layer(width, width)
        self.across = nn.Sequential(nn.Linear(coarse * width, wide), nn.LayerNorm(wide), nn.ReLU())
        self.gru = nn.GRU(wide, wide // 2, batch_first=True, bidirectional=True)
        self.context = nn.Linear(2 * wide, wide)
        self.from_coarse, self.from_fine = nn.Linear(3 * width, wide), nn.Linear(width, wide)
        self.dropout = nn.Dropout1d(0.1)
        self.embed, self.bias = nn.Linear(wide, CLAP_SIZE, bias=False), nn.Linear(wide, 1)

    def hear(self, mels: Tensor, audio: Tensor) -> Tensor:
        """See PatchMatcher."""
        return self(mels)

    def forward(self, mels: Tensor) -> Tensor:
        """It needs no audio."""
        fine = self.stem(mels)
        coarse = self.further(fine)
        coarse = (coarse + self.coarse(coarse)).permute(0, 2, 3, 1)

        moments = self.gru(self.across(coarse.flatten(2)))[0]
        context = self.context(torch.cat([moments, moments.mean(1, True).expand_as(moments)], -1))
        over_time = (x.expand_as(coarse) for x in (coarse.mean(1, True), coarse.amax(1, True)))
        above = self.from_coarse(torch.cat([coarse, *over_time], dim=-1)) + context[:, :, None]
        above = functional.interpolate(above.permute(0, 3, 1, 2), fine.shape[2:])
        hidden = (above.permute(0, 2, 3, 1) + self.from_fine(fine.permute(0, 2, 3, 1))).relu()
        return hidden * self.dropout(torch.ones_like(hidden[:, 0, 0, :, None]))[:, None, None, :, 0]

    def embedding(self, hidden: Tensor) -> Tensor:
        """See PatchMatcher."""
        return self.embed(hidden)

    def match(self, hidden: Tensor, prompts: Tensor) -> Tensor:
        """See PatchMatcher."""
        return hidden @ (3 * prompts @ self.embed.weight).mT + self.bias(hidden) - 3
