"""BiEAR as published: binaural cues, GRU encoders, a bottleneck and eight sector networks.

With 100 lags of cross-correlation and a linear layer after them, it has the paper's 1.29, 1.54 and
1.63 million parameters for no, one and two controllers. The listener gives it the last second.
"""

import itertools
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.erb import BANDS
from biear_ros.models.card import FrontEndConfig, SectorConfig
from biear_ros.models.frontend import EPSILON, Bands, FrontEnd, State
from biear_ros.units import DISTANCE_CLASSES, SAMPLE_RATE

SECTORS = 8  # Sector k covers the azimuths [45 k, 45 k + 45), counter-clockwise.
SECTOR_DEG = 360 / SECTORS
MAX_LAG = 3 * SAMPLE_RATE // 1000
EMBEDDING = 100
USUAL_POWER = 1e-3  # The raw cross-correlation is in units of this.


@dataclass(frozen=True)
class Sectors:
    """What the model says about one second of audio, all [batch, SECTORS, ...]."""

    presence: Tensor  # logit
    position: Tensor  # within the sector, from 0 to 1
    distance: Tensor  # logits of DISTANCE_CLASSES


def ild(bands: Bands) -> Tensor:
    """The interaural level difference of Eq. 2, in decibels [batch, frames, BANDS]."""
    return 20 * torch.log10((bands.level[:, 0] + EPSILON) / (bands.level[:, 1] + EPSILON))


def ipd(bands: Bands) -> Tensor:
    """The interaural phase difference of Eq. 3, in radians [batch, frames, BANDS]."""
    (re_l, im_l), (re_r, im_r) = (ear.unbind(-1) for ear in bands.z.unbind(1))
    real, imaginary = re_l * re_r + im_l * im_r, im_l * re_r - re_l * im_r
    # The angle of silence is undefined, and its gradient infinite.
    silent = real.abs() + imaginary.abs() < EPSILON**2
    return torch.atan2(imaginary, torch.where(silent, 1.0, real))


def cross_correlation(audio: Tensor, normalised: bool = True) -> Tensor:
    """Σ L[n + lag] R[n] over ±3 ms, its 97 lags interpolated to [batch, 100]."""
    audio = audio - audio.mean(dim=-1, keepdim=True)
    left, right = torch.fft.rfft(audio, audio.shape[-1] + 8 * MAX_LAG).unbind(1)
    lags = torch.fft.irfft(left * right.conj()).roll(MAX_LAG, dims=-1)[:, : 2 * MAX_LAG + 1]
    if normalised:
        lags = lags / (audio.norm(dim=-1).prod(dim=1, keepdim=True) + EPSILON)
    else:
        lags = lags / (audio.shape[-1] * USUAL_POWER)
    return functional.interpolate(lags[:, None], EMBEDDING, mode="linear", align_corners=True)[:, 0]


class SectorBackEnd(nn.Module):
    """The bottleneck and the sector networks, which the paper's baselines share."""

    def add_back_end(self, width: int, config: SectorConfig | None) -> None:
        """Make the layers, for embeddings whose widths add up to `width`."""
        config = config or SectorConfig()
        self._normalised = config.correlation == "normalised"
        layer = config.correlation_layer
        self.correlation = nn.Linear(EMBEDDING, EMBEDDING) if layer else nn.Identity()
        self.bottleneck = _relu_stack(width + EMBEDDING, 512, 400, 200)
        self.sectors = nn.ModuleList(_SadNet() for _ in range(SECTORS))

    def correlate(self, audio: Tensor) -> Tensor:
        """The cross-correlation of audio [batch, 2, samples], in the form that this model takes."""
        return cross_correlation(audio, self._normalised)

    def read(self, embeddings: list[Tensor], correlation: Tensor) -> Sectors:
        """Predict each sector from a front-end's embeddings and the cross-correlation."""
        shared = self.bottleneck(torch.cat([*embeddings, self.correlation(correlation)], dim=-1))
        outputs = torch.stack([sector(shared) for sector in self.sectors], dim=1).float()
        return Sectors(outputs[..., 0], torch.sigmoid(outputs[..., 1]), outputs[..., 2:])


class SectorModel(SectorBackEnd):
    """The paper's model. It takes no HRTF as input, so it serves only the head that it learned."""

    def __init__(self, frontend: FrontEndConfig, config: SectorConfig | None = None) -> None:
        super().__init__()
        self.frontend = FrontEnd(frontend)
        self.ild_encoder = _Encoder()
        self.ipd_encoder = _Encoder()
        self.add_back_end(2 * EMBEDDING, config)

    def forward(self, audio: Tensor, half: bool = False) -> Sectors:
        """Hear one second [batch, 2, samples] from rest. `half` runs the back-end in bfloat16."""
        bands = self.filter(audio, self.frontend.initial_state(len(audio)))
        cues = ild(bands), ipd(bands), self.correlate(audio)
        with torch.autocast(audio.device.type, torch.bfloat16, enabled=half):
            return self.decide(*cues)

    def filter(self, audio: Tensor, state: State) -> Bands:
        """Run only the front-end, which updates `state`."""
        return self.frontend(*self.frontend.stft(audio, state), state)

    def decide(self, ild_db: Tensor, ipd_rad: Tensor, correlation: Tensor) -> Sectors:
        """Run only the back-end."""
        return self.read([self.ild_encoder(ild_db / 10), self.ipd_encoder(ipd_rad)], correlation)


class _Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.GRU(BANDS, 200, batch_first=True)
        self.second = nn.GRU(200, EMBEDDING, batch_first=True)

    def forward(self, cue: Tensor) -> Tensor:
        # The outputs are averaged, because the last state would forget a talker who has paused.
        return self.second(self.first(cue)[0])[0].mean(dim=1)


class _SadNet(nn.Module):
    """Source detection, azimuth and distance for one sector."""

    def __init__(self) -> None:
        super().__init__()
        self.shared = _relu_stack(200, 100)
        self.heads = nn.ModuleList(
            nn.Sequential(_relu_stack(100, 50, 10), nn.Linear(10, size))
            for size in (1, 1, len(DISTANCE_CLASSES))
        )

    def forward(self, features: Tensor) -> Tensor:
        shared = self.shared(features)
        return torch.cat([head(shared) for head in self.heads], dim=-1)


def _relu_stack(*sizes: int) -> nn.Sequential:
    stack = nn.Sequential()
    for inputs, outputs in itertools.pairwise(sizes):
        layer = nn.Linear(inputs, outputs)
        nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
        stack.extend([layer, nn.ReLU()])
    return stack
