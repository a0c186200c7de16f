"""The separator: a causal network that takes one source out of the mixture, by its direction.

A first stage estimates a time-frequency mask from how well each cell fits the head's steering
vectors. From that mask, the spatial covariances of the target and of the rest are averaged as they
really are in this room, and give an MVDR beamformer. A second stage sees how each cell fits those,
and weighs the beamformer and the two ears. Its answer is a complex weight for each ear.

One network serves speech and other sounds. It works on frames of 50 ms, and looks one frame ahead.
Its target is the direct sound and the room's first 50 ms, at the nearer ear. A gate can close a
cell altogether, because CLAP hears even a faint residual of an interferer.

Tensors of cells are [batch, frames, ..., CELLS], and a vector's three parts are on axis -2.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.dsp.cells import CELLS, FRAMES
from biear_ros.models.card import SeparatorConfig
from biear_ros.models.frontend import State
from biear_ros.models.io import SEPARATOR_TRAITS
from biear_ros.models.layers import Memory, leaky

BAND = 4  # This many cells make a band, which has one hidden vector.
BANDS = CELLS // BAND
CUES, PLACES, FITS = 7, 6, 8  # the features of a cell from `_cues`, `_places` and `_fits`
LEVEL_KEEP, COVARIANCE_KEEP = 0.985, 0.99  # They forget in 1.7 s and in 2.5 s.
LOADING = 0.997  # This is the diagonal loading of a covariance, as a factor on its vector.
# Floors are clamps, because the ONNX exporter drops the addition of any constant under 1e-8.
SILENCE = 1e-14


class Separation(NamedTuple):
    """Both belong to the frame before the input's: the network looks one frame ahead."""

    weights: Tensor  # [batch, frames, 4, CELLS]: each ear's real and imaginary part
    mask: Tensor  # [batch, frames, CELLS]: the first stage's logits


class Separator(nn.Module):
    """One definition serves whole scenes and a stream, whose past is in `state`."""

    def __init__(self, config: SeparatorConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.place = nn.Parameter(0.1 * torch.randn(BANDS, width))
        self.traits = nn.Linear(SEPARATOR_TRAITS, width)
        self.places = nn.Linear(PLACES * BAND, width)
        self.cues = nn.Linear(2 * CUES * BAND, width)
        self.fits = nn.Linear((FITS + CUES) * BAND, width)
        self.blocks = nn.ModuleList(_Block(config) for _ in range(config.blocks))
        self.mask = nn.Linear(width, BAND)
        self.last = nn.Linear(width, 6 * BAND)
        with torch.no_grad():
            self.last.weight.mul_(0.05)
            self.last.bias.zero_()
        self.gate = nn.Linear(width, BAND) if config.gate else None
        for parameter in self.gate.parameters() if self.gate else ():
            nn.init.zeros_(parameter)  # It starts at a gain of one, so it can join a trained model.

    def initial_state(self, batch: int) -> State:
        """The state before the first frame."""
        shapes = {
            "level": (1, CELLS + 1),
            "unit": (1, 3, CELLS),
            "cues": (1, CUES, CELLS),
            "covariances": (1, 8 * CELLS),
            **{f"memory{i}": (BANDS, 2, self.config.width) for i in range(len(self.blocks))},
        }
        return {name: self.place.new_zeros(batch, *shape) for name, shape in shapes.items()}

    def forward(
        self, covariance: Tensor, steering: Tensor, traits: Tensor, state: State, half: bool = False
    ) -> Separation:
        """`steering` and `traits` have a row for each update. `half` runs layers in bfloat16."""
        learned = torch.autocast(covariance.device.type, torch.bfloat16, enabled=half)
        power = covariance[:, :, 0].clamp(min=SILENCE)
        unit = covariance[:, :, 1:] / power[:, :, None]
        turn = _phase(steering[:, :, 1])
        coming = _cues(unit, _levels(power, state), steering, turn)
        cues, unit = _delayed(coming, state, "cues"), _delayed(unit, state, "unit")

        with learned:
            known = self.places(_banded(_places(steering, turn))) + self.traits(traits)[:, :, None]
            known = _each_frame(known + self.place.to(known.dtype))
            hidden = known + self.cues(_banded(torch.cat([cues, coming], dim=2)))
            hidden = self.blocks[0](hidden, state, "memory0")
            mask = self.mask(hidden).flatten(2).float()

        share = mask.detach().sigmoid()
        target, rest = _covariances(unit, share, cues[:, :, 0], state)
        fits = _fits(unit, target, rest, _each_frame(steering[:, :, 1]))
        with learned:
            hidden = hidden + self.fits(_banded(torch.cat([fits, cues], dim=2)))
            for index, block in enumerate(self.blocks[1:], 1):
                hidden = block(hidden, state, f"memory{index}")
            gains = self.last(hidden).unflatten(-1, (6, BAND)).transpose(2, 3).flatten(3).float()
            if self.gate:
                gains = gains * 2 * self.gate(hidden).flatten(2)[:, :, None].float().sigmoid()

        first, second, beam_gain = gains.unflatten(2, (3, 2)).unbind(2)
        beam = _mvdr(target, rest)
        weights = [
            first + _product(beam_gain, beam[0]),
            _product(second, _each_frame(turn)) + _product(beam_gain, beam[1]),
        ]
        return Separation(torch.cat(weights, dim=2), mask)


class _Block(nn.Module):
    """Along time within each band, then across neighbouring bands, and then across all bands."""

    def __init__(self, config: SeparatorConfig) -> None:
        super().__init__()
        width, narrow = config.width, config.narrow
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.memory = Memory(width, width)
        self.near = nn.Conv2d(width, width, (1, 3), padding=(0, 1))
        self.squeeze = nn.Linear(width, narrow)
        self.across = nn.Sequential(
            nn.Linear(BANDS * narrow, config.context),
            nn.ReLU(),
            nn.Linear(config.context, BANDS * narrow),
        )
        self.merge = nn.Linear(width + narrow, width)

    def forward(self, hidden: Tensor, state: State, name: str) -> Tensor:
        """[batch, frames, BANDS, width] in and out."""
        hidden = hidden + self.memory(self.norms[0](hidden), state, name).to(hidden.dtype)
        normal = self.norms[1](hidden)
        near = functional.relu(self.near(normal.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
        far = self.across(self.squeeze(normal).flatten(2)).unflatten(2, (BANDS, -1))
        return hidden + self.merge(torch.cat([near, far], dim=-1))


def _levels(power: Tensor, state: State) -> Tensor:
    """Each cell's log level against the recent level of all cells, and against its own."""
    means = leaky(functional.pad(power, (0, 1), value=1.0), LEVEL_KEEP, state, "level")
    own = means[..., :-1] / means[..., -1:]
    overall = power / own.mean(dim=-1, keepdim=True)
    return torch.stack([(overall + 1e-6).log() / 4 + 1, (power / own + 1e-4).log() / 3], dim=2)


def _cues(unit: Tensor, levels: Tensor, steering: Tensor, turn: Tensor) -> Tensor:
    """A cell's levels, its difference from the target, and its misfit to the given directions."""
    unit = unit.unflatten(1, (-1, FRAMES))
    target = steering[:, :, None, 1]
    fits = _dot(unit[:, :, :, None], steering[:, :, None, 1:])
    # An empty place among the interferers holds zeros, and must not be the best fit.
    absent = (steering[:, :, None, 2:].abs().sum(dim=-2) == 0).to(unit.dtype)
    aligned = _product(unit[..., :2, :], _conjugate(turn)[:, :, None])
    cues = [
        aligned[..., 0, :],
        _expanded(aligned[..., 1, :]),
        _expanded(unit[..., 2, :] - target[..., 2, :]),
        _misfit(fits[:, :, :, 0]),
        _misfit((fits[:, :, :, 1:] - absent).amax(dim=3)),
    ]
    return torch.cat([levels, torch.stack(cues, dim=3).flatten(1, 2)], dim=2)


def _places(steering: Tensor, turn: Tensor) -> Tensor:
    """The target's level difference, and where the diffuse field and the nearest interferer lie."""
    diffuse, target, nearest = steering[:, :, :3].unbind(2)
    places = [
        target[:, :, 2],
        _misfit(_dot(diffuse, target)),
        _expanded(_product(diffuse[:, :, :2], _conjugate(turn))[:, :, 1]),
        _misfit(_dot(nearest, target)),
        _expanded(_product(nearest[:, :, :2], _conjugate(turn))[:, :, 1]),
        nearest[:, :, 2],
    ]
    return torch.stack(places, dim=2)


def _covariances(unit: Tensor, share: Tensor, level: Tensor, state: State) -> tuple[Tensor, ...]:
    """The running mean unit vectors of the target's cells and of the others.

    Loud cells count for more, and so do those that clearly belong to one side.
    """
    weights = torch.stack([share, 1 - share], dim=2) ** 3 * (2 * level).exp()[:, :, None]
    terms = weights[:, :, :, None] * functional.pad(unit, (0, 0, 1, 0), value=1.0)[:, :, None]
    sums = leaky(terms.flatten(2), COVARIANCE_KEEP, state, "covariances").view_as(terms)
    return (LOADING * sums[:, :, :, 1:] / sums[:, :, :, :1].clamp(min=1e-9)).unbind(2)


def _fits(unit: Tensor, target: Tensor, rest: Tensor, steering: Tensor) -> Tensor:
    """The terms of a cell's likelihood under each covariance, and how far these can be trusted."""
    pairs = [(unit, target), (unit, rest), (target, target), (rest, rest), (target, rest)]
    pairs += [(steering, target), (steering, rest)]
    ones, others = (torch.stack(side, dim=2) for side in zip(*pairs, strict=True))
    misfits = _misfit(_dot(ones, others))
    odds = misfits.new_tensor([[-2, 2, 1, -1, 0, 0, 0]]) @ misfits
    return torch.cat([misfits, odds], dim=2)


def _mvdr(target: Tensor, rest: Tensor) -> tuple[Tensor, Tensor]:
    """Each ear's weight in Souden's MVDR beamformer, which has a closed form for two ears."""
    cross, rest_cross = target[:, :, :2], rest[:, :, :2]
    ild, rest_ild = target[:, :, 2:], rest[:, :, 2:]
    powers = functional.pad((1 + ild) * (1 - rest_ild), (0, 0, 0, 1))
    first = powers - _product(cross, _conjugate(rest_cross))
    second = cross * (1 + rest_ild) - rest_cross * (1 + ild)
    trace = 2 * (1 - _dot(target, rest))[:, :, None]
    return first / trace, second / trace


def _phase(vector: Tensor) -> Tensor:
    """The phase factor that aligns the second ear with the first, for a source of this vector."""
    cross = vector[..., :2, :]
    return cross / _dot(cross, cross)[..., None, :].clamp(min=1e-9).sqrt()


def _delayed(values: Tensor, state: State, name: str) -> Tensor:
    before, state[name] = state[name], values[:, -1:]
    return torch.cat([before, values[:, :-1]], dim=1)


def _banded(features: Tensor) -> Tensor:
    """From [batch, frames, features, CELLS] to [batch, frames, BANDS, features * BAND]."""
    return features.unflatten(-1, (BANDS, BAND)).transpose(2, 3).flatten(3)


def _each_frame(updates: Tensor) -> Tensor:
    return updates[:, :, None].expand(-1, -1, FRAMES, *updates.shape[2:]).flatten(1, 2)


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(dim=-2)


def _misfit(fit: Tensor) -> Tensor:
    """The log of the power that a null in that direction leaves of a cell."""
    return (1.002 - fit).log() / 2 + 0.7


def _expanded(difference: Tensor) -> Tensor:
    """This magnifies small differences, which are all that a small pair has in the bass."""
    return 1.5 * difference / (difference.abs() + 0.01).sqrt()


def _product(one: Tensor, other: Tensor) -> Tensor:
    """Multiply complex numbers whose real and imaginary parts are on axis -2."""
    (a, b), (c, d) = one.split(1, dim=-2), other.split(1, dim=-2)
    return torch.cat([a * c - b * d, a * d + b * c], dim=-2)


def _conjugate(number: Tensor) -> Tensor:
    return number * number.new_tensor([[1.0], [-1.0]])
