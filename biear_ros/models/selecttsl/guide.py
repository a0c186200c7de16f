"""Our addition to SelectTSL: frozen CLAP hears the mixture, and this spreads what it knows.

CLAP already tells sounds apart, but its patches are coarse, and each holds several sources. A few
layers on the spectrogram give every small patch the embedding of the source that dominates it.
"""

from collections.abc import Callable
from math import prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models.clap_mel import CLIP_SAMPLES
from biear_ros.models.clap_patches import COARSE, FINE, SHAPES
from biear_ros.models.selecttsl.config import CLAP_SIZE, STEP
from biear_ros.models.selecttsl.recogniser import BANDS, PatchMatcher
from biear_ros.units import Array

STEM = 64  # the channels of the convolutions on the spectrogram
CLAP_BANDS = 20  # CLAP hears up to 14 kHz. Of this many bands, the lowest BANDS are ours.
CLAP_TIMES = 32  # A clip of CLAP's is about as long as this many of our patches.
HEADS, KEY = 2, 32


class ClapGuide(PatchMatcher):
    """Give it `clap`, a ClapPatches, before it hears audio."""

    clap: Callable[[Array], Array]

    def __init__(self, width: int) -> None:
        super().__init__(STEM)
        self.from_stem = nn.Linear(STEM, width)
        self.from_clap = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(x[-1]), nn.Dropout(0.1), nn.Linear(x[-1], width))
            for x in (FINE, COARSE)
        )
        self.blocks = nn.Sequential(_Block(width), _Block(width), nn.LayerNorm(width))
        self.query, self.key = nn.Linear(width, HEADS * KEY), nn.Linear(width, HEADS * KEY)
        self.gains, self.last = nn.Linear(width, HEADS), nn.Linear(width, CLAP_SIZE + 1)
        self.typical = nn.Parameter(torch.zeros(CLAP_SIZE))

    def hear(self, mels: Tensor, audio: Tensor) -> Tensor:
        """See PatchMatcher."""
        patches = np.stack([self.clap(x) for x in audio.cpu().numpy()])
        return self(mels, torch.from_numpy(patches).to(mels.device))

    def forward(self, mels: Tensor, patches: Tensor) -> Tensor:
        """Each patch's embedding, and then its bias. `patches` are ClapPatches' for each item."""
        parts = patches.float().split([prod(x) for x in SHAPES], dim=-1)
        *stages, embeddings = (x.unflatten(-1, y) for x, y in zip(parts, SHAPES, strict=True))
        fine, coarse = (layer(x) for layer, x in zip(self.from_clap, stages, strict=True))
        hidden = self.from_stem(self.stem(mels).permute(0, 2, 3, 1))
        filled = mels.shape[1] * STEP / patches.shape[1] / CLIP_SAMPLES
        for tokens in (fine, coarse):
            hidden = hidden + on_our_patches(tokens, filled, hidden.shape[1])
        hidden = self.blocks(hidden)

        # A patch may take any of CLAP's own embeddings, or subtract one that is another source's.
        tokens = coarse.flatten(2, 3)
        tokens = torch.cat([tokens.mean(dim=2, keepdim=True), tokens], dim=2).flatten(1, 2)
        keys = self.key(tokens).unflatten(-1, (HEADS, KEY))
        queries = self.query(hidden).unflatten(-1, (HEADS, KEY))
        attention = (torch.einsum("btfhk,bnhk->btfhn", queries, keys) / KEY**0.5).softmax(dim=-1)
        weights = (attention * (1 + self.gains(hidden))[..., None]).sum(dim=-2)
        own = functional.normalize(embeddings.flatten(1, 2), dim=-1) - self.typical
        taken = torch.einsum("btfn,bne->btfe", weights, functional.pad(own, (0, 1)))
        return 3 * taken + self.last(hidden)

    def embedding(self, hidden: Tensor) -> Tensor:
        """See PatchMatcher."""
        return hidden[..., :-1]

    def match(self, hidden: Tensor, prompts: Tensor) -> Tensor:
        """See PatchMatcher."""
        return hidden @ functional.pad(prompts, (0, 1), value=1.0).mT - 3


class _Block(nn.Module):
    """Each patch hears its neighbours, its band at all times, and all bands at its time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.near = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.own, self.band, self.moment, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.norm(hidden)
        near = normed + self.near(normed.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        far = self.band(normed.mean(dim=1, keepdim=True)) + self.moment(normed.mean(2, True))
        return hidden + self.out((self.own(near) + far).relu())


def on_our_patches(tokens: Tensor, filled: float, times: int) -> Tensor:
    """From [batch, clips, rows, columns, width] to [batch, times, BANDS, width].

    CLAP loops a short clip, so only the share `filled` of its columns is used.
    """
    clips, rows, columns = tokens.shape[1:4]
    in_clip = _stretching(columns, CLAP_TIMES)[:, : max(round(CLAP_TIMES * filled), 1)]
    joined = torch.block_diag(*[in_clip] * clips)
    in_time = joined @ _stretching(joined.shape[1], times)
    in_bands = _stretching(rows, CLAP_BANDS)[:, :BANDS]
    by_time = torch.einsum(
        "brcw,ct->btrw", tokens.transpose(1, 2).flatten(2, 3), in_time.to(tokens)
    )
    return in_bands.T.to(by_time) @ by_time


def _stretching(inputs: int, outputs: int) -> Tensor:
    """The matrix [inputs, outputs] of a linear interpolation."""
    return functional.interpolate(torch.eye(inputs)[None], outputs, mode="linear")[0]
