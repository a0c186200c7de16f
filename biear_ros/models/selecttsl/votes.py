"""Our addition to SelectTSL: each cell votes for a direction, weighted by the target's mask.

The paper's estimator must learn the HRTF from examples. The votes come from the head's steering
vectors, so the model trains in a small share of the time.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.cues import interaural, power
from biear_ros.models.selecttsl.config import ANGLES, BINS, SIZE, SelectConfig
from biear_ros.models.selecttsl.estimator import FRAMES_PER_OUTPUT

FINE = 4  # A vote covers this many degrees.
BANDS = 4
CHANNELS = 24
SHARPNESS = 14.0


def unit_vectors(spectra: Tensor) -> Tensor:
    """The interaural unit vectors [..., 3] of complex spectra [2 ears, ...]."""
    return torch.stack(interaural(spectra, floor=1e-12), dim=-1)


class VoteReader(nn.Module):
    """Convolutions over time and direction, on tallies of all cells and of the target's."""

    def __init__(self, config: SelectConfig) -> None:
        super().__init__()
        width = config.estimator_width
        self.first = nn.Conv2d(2 * BANDS + 4 + FINE, CHANNELS, 3, padding=1)
        self.context = nn.Linear(width, CHANNELS)
        self.layers = nn.ModuleList(
            nn.Conv2d(CHANNELS, CHANNELS, 3, padding=(d, 1), dilation=(d, 1)) for d in (1, 3, 7)
        )
        self.overall = nn.ModuleList(nn.Linear(3 * CHANNELS, CHANNELS) for _ in self.layers)
        self.last, self.summary = nn.Conv2d(CHANNELS, FINE, 1), nn.Linear(CHANNELS, width)
        if config.recognises:
            self.named = nn.Conv2d(2 * (BANDS + 1), CHANNELS, 3, padding=1, bias=False)
            nn.init.zeros_(self.named.weight)

    def forward(
        self,
        head: Tensor,
        spectra: Tensor,
        share: Tensor,
        phase: Tensor,
        context: Tensor,
        relevance: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """What to add to the direction's logits, and to `context` [batch, updates, width].

        `spectra` [batch, 2, frames, BINS] are the mixture's, `share` [batch, frames, BINS] is the
        target's, `phase` is the enhanced IPD, and `relevance` is the recogniser's log-odds.
        """
        batch, updates = context.shape[:2]
        ahead = head.roll(ANGLES // 2, dims=0)[:ANGLES]
        steering = unit_vectors(torch.fft.rfft(ahead, SIZE)[..., 1:].transpose(0, 1))
        coarse = steering.unflatten(0, (-1, FINE)).mean(dim=1).permute(1, 2, 0)
        cues = unit_vectors(spectra.transpose(0, 1)).permute(2, 0, 1, 3).flatten(1, 2)
        votes = (cues @ (SHARPNESS * coarse)).exp_()

        def grouped(x: Tensor) -> Tensor:
            """Reshape [BINS, batch · frames, n] to [batch, updates, BANDS, cells, n]."""
            x = x.reshape(BANDS, BINS // BANDS, batch, updates, FRAMES_PER_OUTPUT, -1)
            return x.permute(2, 3, 0, 1, 4, 5).flatten(3, 4)

        weight = power(spectra).sum(dim=1) ** 0.25
        weight = weight / (weight.mean(dim=(1, 2), keepdim=True) + 1e-9)
        kinds = [weight, weight * share, *([] if relevance is None else [weight * relevance])]
        weights = torch.stack(kinds, dim=-1).permute(2, 0, 1, 3)
        weights = weights.flatten(1, 2) / votes.sum(dim=-1, keepdim=True)  # the softmax's divisor
        tallies = (grouped(weights).mT @ grouped(votes)).float().permute(3, 0, 2, 1, 4) + 0.02
        everything, target, *odds = torch.cat([tallies, tallies.sum(dim=2, keepdim=True)], dim=2)
        contrast = everything.log() - everything.mean(dim=-1, keepdim=True).log()
        steered = (phase * (weight * share)[:, None]).unflatten(2, (updates, -1)).mean(dim=3)
        steered = torch.einsum("bcuf,afc->bua", steered, steering[..., :2]) * (6 / BINS)
        features = [
            contrast * 1.5,
            target / everything * 4 - 1.5,
            everything[:, -1:].log() / 2 - 1,
            target[:, -1:].log() / 2,
            steered.asinh().unflatten(-1, (-1, FINE)).permute(0, 3, 1, 2),
        ]
        hidden = self.first(torch.cat(features, dim=1)) + self.context(context).mT[..., None]
        if odds:
            # This is the mean log-odds of what comes from each direction: now, and in the window.
            lasting = odds[0].sum(dim=2, keepdim=True) / everything.sum(dim=2, keepdim=True)
            means = torch.broadcast_tensors(odds[0] / everything, lasting)
            hidden = hidden + self.named(torch.cat(means, dim=1) / 2 + 1)
        for layer, overall in zip(self.layers, self.overall, strict=True):
            active = functional.silu(hidden)
            anywhere, always = active.amax(dim=3, keepdim=True), active.mean(dim=2, keepdim=True)
            pools = torch.broadcast_tensors(anywhere, always, always.amax(dim=3, keepdim=True))
            pooled = overall(torch.cat(pools, dim=1).movedim(1, -1)).movedim(-1, 1)
            hidden = hidden + functional.silu(layer(active) + pooled)
        logits = self.last(hidden).permute(0, 2, 3, 1).flatten(2)
        weighed = (hidden * logits.unflatten(2, (-1, FINE)).amax(-1).sigmoid()[:, None]).mean(dim=3)
        return logits, self.summary(weighed.mT)
