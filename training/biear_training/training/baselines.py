"""BiEAR's two baselines: other front-ends before the same bottleneck and sector networks."""

import numpy as np
import torch
from torch import Tensor, nn

from biear_ros.dsp.erb import BANDS, BASELINE_Q, CENTRES_HZ
from biear_ros.models.card import Card, SectorConfig
from biear_ros.models.checkpoint import Model, new_model
from biear_ros.models.sectors import EMBEDDING, SectorBackEnd, Sectors
from biear_ros.units import SAMPLE_RATE
from biear_training.training.prompted_baselines import FnSsl, IpdNet, Sel

FRAME, FRAMES = SAMPLE_RATE // 10, 19  # The frames overlap by half.
WIDTH = 128


class Gammatones(nn.Module):
    """Log levels [batch, 2, FRAMES, BANDS] of fourth-order filters, relative to their mean."""

    window: Tensor
    bank: Tensor

    def __init__(self) -> None:
        super().__init__()
        hertz = np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)[:, None]
        bank = (1 + ((hertz - CENTRES_HZ) * BASELINE_Q / CENTRES_HZ) ** 2) ** -4
        self.register_buffer("bank", torch.tensor(bank).float(), persistent=False)
        self.register_buffer("window", torch.hamming_window(FRAME), persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        """Filter one second of audio [batch, 2, samples]."""
        spectra = torch.fft.rfft(audio.unfold(-1, FRAME, FRAME // 2) * self.window)
        levels = torch.log10((spectra.real.square() + spectra.imag.square()) @ self.bank + 1e-10)
        return levels - levels.mean(dim=(1, 2, 3), keepdim=True)


class DeepEar(SectorBackEnd):
    """Two GRUs encode each ear's levels as a variational latent."""

    def __init__(self, config: SectorConfig | None = None) -> None:
        super().__init__()
        self.gammatones = Gammatones()
        self.ears = nn.ModuleList(_Variational() for _ in range(2))
        self.add_back_end(3 * EMBEDDING, config)

    def forward(self, audio: Tensor, half: bool = False) -> Sectors:
        """Hear one second [batch, 2, samples]. `half` runs the learned layers in bfloat16."""
        levels, correlation = self.gammatones(audio), self.correlate(audio)
        with torch.autocast(audio.device.type, torch.bfloat16, enabled=half):
            left, right = (ear(x) for ear, x in zip(self.ears, levels.unbind(1), strict=True))
            return self.read([left, right, left - right], correlation)


class AuralNet(SectorBackEnd):
    """One Transformer encodes each ear's levels, and another encodes their difference."""

    def __init__(self, config: SectorConfig | None = None) -> None:
        super().__init__()
        self.gammatones = Gammatones()
        self.ear, self.difference = _Attending(), _Attending()
        self.add_back_end(3 * WIDTH, config)

    def forward(self, audio: Tensor, half: bool = False) -> Sectors:
        """Hear one second [batch, 2, samples]. `half` runs the learned layers in bfloat16."""
        (left, right), correlation = self.gammatones(audio).unbind(1), self.correlate(audio)
        with torch.autocast(audio.device.type, torch.bfloat16, enabled=half):
            ears = self.ear(torch.cat([left, right])).chunk(2)
            return self.read([*ears, self.difference(left - right)], correlation)


def any_model(card: Card) -> Model:
    """An untrained model, which may be a baseline."""
    if prompted := {"sel": Sel, "ipdnet": IpdNet, "fnssl": FnSsl}.get(card.backend):
        return prompted(card.selecttsl)
    baseline = {"deepear": DeepEar, "auralnet": AuralNet}.get(card.backend)
    return baseline(card.sectors) if baseline else new_model(card)


class _Variational(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.GRU(BANDS, 200, batch_first=True)
        self.second = nn.GRU(200, 100, batch_first=True)
        self.latent = nn.Linear(100, 2 * EMBEDDING)

    def forward(self, levels: Tensor) -> Tensor:
        # This averages over time, as BiEAR's encoders do, so that only the front-ends differ.
        mean, log_spread = self.latent(self.second(self.first(levels)[0])[0].mean(1)).chunk(2, -1)
        return mean + torch.randn_like(mean) * (log_spread - 4).exp() if self.training else mean


class _Attending(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(BANDS, WIDTH)
        self.place = nn.Parameter(torch.zeros(FRAMES, WIDTH))
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, 4, 256, 0.0, batch_first=True) for _ in range(2))
        )

    def forward(self, levels: Tensor) -> Tensor:
        return self.layers(self.embed(levels) + self.place).mean(dim=1)
