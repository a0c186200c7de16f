"""Our own builds of three of SelectTSL's baselines, one from each family that it found usable.

All three hear the same cells, each of one update and four bins. The published FN-SSL and IPDnet
hear every frame and bin, which costs twenty times as much.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.cues import power
from biear_ros.models.selecttsl.config import (
    ANGLES,
    BINS,
    CLAP_SIZE,
    MAX_TARGETS,
    SIZE,
    SelectConfig,
)
from biear_ros.models.selecttsl.estimator import FRAMES_PER_OUTPUT
from biear_ros.models.selecttsl.model import Selecting
from biear_ros.models.selecttsl.peaks import DEGREES

BINS_PER_BAND = 4
BANDS = BINS // BINS_PER_BAND
LABEL_WIDTH_DEG = 3.0


def cells_of(spectra: Tensor) -> Tensor:
    """Cosine and sine of the IPD, and the level: [batch, updates, BANDS, 3] of stereo spectra."""
    cross, total = spectra[:, 0] * spectra[:, 1].conj(), power(spectra).mean(dim=1)
    parts = torch.stack([cross.real, cross.imag, total], dim=1) * (total[:, None] + 1e-3).rsqrt()
    real, imaginary, level = functional.avg_pool2d(
        parts, (FRAMES_PER_OUTPUT, BINS_PER_BAND)
    ).unbind(dim=1)
    level = level + 0.05
    return torch.stack([real / level, imaginary / level, level.log() / 2], dim=-1)


class PromptedBaseline(Selecting):
    """A localiser. SelectTSL's extraction network comes before it only for the input Sel-Joint."""

    def forward(self, spectra: Tensor, prompt: Tensor) -> Tensor:
        """The output for spectra [batch, 2, frames, BINS] and CLAP's embedding of the prompt."""
        raise NotImplementedError

    def loss(self, output: Tensor, azimuth: Tensor, present: Tensor) -> Tensor:
        """The labels are [batch, updates, MAX_TARGETS], with folded azimuths."""
        raise NotImplementedError

    def candidates(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """The heights, from 0 to 1, and the indices into DEGREES [batch, updates, candidates]."""
        raise NotImplementedError

    def templates(self) -> Tensor:
        """The direct path's IPD (DP-IPD) [ANGLES, 2 · BANDS], as cosines and sines."""
        left, right = torch.fft.rfft(self.head.roll(ANGLES // 2, 0)[:ANGLES], SIZE).unbind(dim=1)
        phases = torch.view_as_real(torch.sgn(left * right.conj()))[:, 1:]
        return phases.unflatten(1, (BANDS, -1)).mean(dim=2).flatten(1)

    def labelled(self, azimuth: Tensor) -> Tensor:
        """The template of each azimuth."""
        return self.templates()[(azimuth - DEGREES[0]).round().long().clamp(0, ANGLES - 1)]


class Sel(PromptedBaseline):
    """SEL joins GCC-PHAT with the prompt, and gives one distribution over azimuth in each update.

    We add one class to that distribution, for a target that is absent.
    """

    def __init__(self, config: SelectConfig) -> None:
        super().__init__(config)
        width = 2 * config.estimator_width
        self.audio, self.prompt = nn.Linear(ANGLES + BANDS, width), nn.Linear(CLAP_SIZE, width)
        self.join = nn.Sequential(nn.Linear(3 * width, width), nn.LayerNorm(width), nn.SiLU())
        self.gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.out = nn.Linear(width, ANGLES + 1)

    def forward(self, spectra: Tensor, prompt: Tensor) -> Tensor:
        """Logits [batch, updates, ANGLES + 1]."""
        cells = cells_of(spectra)
        correlation = cells[..., :2].flatten(2) @ self.templates().T * (4 / BANDS)
        heard = functional.silu(self.audio(torch.cat([correlation, cells[..., 2]], dim=-1)))
        asked = self.prompt(prompt * CLAP_SIZE**0.5)[:, None].expand_as(heard)
        hidden = self.join(torch.cat([heard, asked, heard * asked], dim=-1))
        return self.out(hidden + self.gru(hidden)[0]).float()

    def loss(self, output: Tensor, azimuth: Tensor, present: Tensor) -> Tensor:
        """The cross-entropy, scaled to about the size of the other baselines' losses."""
        apart = (azimuth[..., None] - azimuth.new_tensor(DEGREES)) / LABEL_WIDTH_DEG
        bumps = (present[..., None] * (-0.5 * apart.square()).softmax(dim=-1)).sum(dim=2)
        shares = torch.cat([bumps, 1 - present.amax(dim=-1, keepdim=True)], dim=-1)
        return functional.cross_entropy(output.mT, functional.normalize(shares, 1, -1).mT) / 20

    def candidates(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest azimuth, with the probability that there is any."""
        return 1 - output.softmax(dim=-1)[..., -1:], output[..., :-1].argmax(-1, keepdim=True)


class FnSsl(PromptedBaseline):
    """FN-SSL alternates full-band and narrow-band LSTMs, and gives the sum of the DP-IPDs."""

    def __init__(self, config: SelectConfig) -> None:
        super().__init__(config)
        self.network = _FullAndNarrow(config, tracks=1)

    def forward(self, spectra: Tensor, prompt: Tensor) -> Tensor:
        """That sum [batch, updates, 2 · BANDS]. It cannot use the prompt."""
        return self.network(cells_of(spectra))[:, :, 0]

    def loss(self, output: Tensor, azimuth: Tensor, present: Tensor) -> Tensor:
        """The mean squared error."""
        return functional.mse_loss(output, (present[..., None] * self.labelled(azimuth)).sum(dim=2))

    def candidates(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """The best template is found and taken off, and then the next best."""
        templates, heights, places = self.templates(), [], []
        for _ in range(MAX_TARGETS):
            height, place = (output @ templates.T / BANDS).max(dim=-1)
            output = output - height[..., None] * templates[place]
            heights.append(height)
            places.append(place)
        return torch.stack(heights, dim=-1), torch.stack(places, dim=-1)


class IpdNet(PromptedBaseline):
    """IPDnet has FN-SSL's layers, but gives a DP-IPD for each of two tracks."""

    def __init__(self, config: SelectConfig) -> None:
        super().__init__(config)
        self.network = _FullAndNarrow(config, MAX_TARGETS)

    def forward(self, spectra: Tensor, prompt: Tensor) -> Tensor:
        """The DP-IPDs [batch, updates, MAX_TARGETS, 2 · BANDS]. It cannot use the prompt."""
        return self.network(cells_of(spectra))

    def loss(self, output: Tensor, azimuth: Tensor, present: Tensor) -> Tensor:
        """The error of each update's better order. An idle track gives the mean of all DP-IPDs."""
        wanted = self.templates().mean(dim=0).lerp(self.labelled(azimuth), present[..., None])
        errors = [(output - x).square().mean(dim=(2, 3)) for x in (wanted, wanted.flip(2))]
        return torch.minimum(*errors).mean()

    def candidates(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """Each track's best template."""
        heights, places = (output @ self.templates().T / BANDS).max(dim=-1)
        return heights, places


class _FullAndNarrow(nn.Module):
    def __init__(self, config: SelectConfig, tracks: int) -> None:
        super().__init__()
        width, layers = config.estimator_width // 4 * 2, 2 * max(config.blocks // 2, 1)
        self.first, self.out = nn.Linear(3, width), nn.Linear(width + 3, 2 * tracks)
        self.lstms = nn.ModuleList(
            nn.LSTM(width + 3, width // 2, batch_first=True, bidirectional=True)
            for _ in range(layers)
        )

    def forward(self, cells: Tensor) -> Tensor:
        """Turn cells into [batch, updates, tracks, 2 · BANDS]. Every layer also sees the cells."""
        hidden = self.first(cells)
        for lstm in self.lstms:
            change = lstm(torch.cat([hidden, cells], dim=-1).flatten(0, 1))[0]
            hidden = (hidden + change.view(hidden.shape)).transpose(1, 2)
            cells = cells.transpose(1, 2)
        output = self.out(torch.cat([hidden, cells], dim=-1)).float()
        return output.unflatten(-1, (-1, 2)).transpose(2, 3).flatten(3)
