"""BiEAR's adaptive front-end (section 2.2 of the paper), shared by both back-ends."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from biear_ros.models.card import FrontEndConfig
from biear_ros.models.controller import HIDDEN, QController
from biear_ros.models.erb import BANDS, BASELINE_Q, BIN_HZ, CENTRES_HZ
from biear_ros.units import HOP, WINDOW

State = dict[
    str, Tensor
]  # everything that one call hands to the next; batch first, and zero at the start
EPSILON = 1e-8
CACHED_ITEMS = 4  # of a batch, whose filters fit in a processor core's own cache


@dataclass(frozen=True)
class Bands:
    """The filterbank's output, all [batch, 2 ears, frames, BANDS, ...]."""

    z: Tensor  # Eq. 1; real and imaginary part last
    level: Tensor  # E
    extra: Tensor  # further per-bin quantities, pooled by the same filters
    q: Tensor


def gabor(q: Tensor, detuning: Tensor) -> Tensor:
    """W of Eq. 1 [..., BANDS, bins], with `detuning` = -((f - fc) / fc)² / 2."""
    return (q.square()[..., None] * detuning).clamp(min=-40.0).exp()


class _Filter(torch.autograd.Function):
    """Σ_f W(Q) x, from columns [batch, 2, n, bins] to [batch, 2, n, BANDS].

    A band depends on its own Q alone, so its slope is kept in place of W, which is 40 times larger.
    """

    @staticmethod
    def forward(ctx: Any, q: Tensor, detuning: Tensor, columns: Tensor) -> Tensor:
        detuning = detuning.T.contiguous()
        items = len(q) if q.is_cuda else CACHED_ITEMS
        pooled, slopes = [], []
        for square, x in zip(
            q.square()[:, :, None].split(items), columns.split(items), strict=True
        ):
            weights = (square * detuning).clamp_(min=-40).exp_()
            pooled.append(x @ weights)
            if ctx.needs_input_grad[0]:
                slopes.append(x @ weights.mul_(detuning))
        if slopes:
            ctx.save_for_backward(2 * q[:, :, None] * torch.cat(slopes))
        return torch.cat(pooled)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return (gradient * ctx.saved_tensors[0]).sum(dim=2), None, None


class FrontEnd(nn.Module):
    """STFT, then Gabor filters whose Q follows the levels of the frame before."""

    basis: Tensor
    detuning: Tensor
    baseline: Tensor

    def __init__(self, config: FrontEndConfig) -> None:
        super().__init__()
        self.config = config
        self.controller = None if config.controller == "none" else QController(config)
        # Phase is referred to the frame's centre. Eq. 1 is a short time window around the
        # reference, and at the frame's edge it would see only the Hann window's zero.
        angle = (
            -2 * np.pi * np.outer(np.arange(WINDOW) - WINDOW / 2, np.arange(len(BIN_HZ))) / WINDOW
        )
        basis = np.hanning(WINDOW + 1)[:-1, None] * np.hstack([np.cos(angle), np.sin(angle)])
        for name, value in {
            "basis": basis - basis.mean(axis=0),  # takes out each frame's mean, and so any DC
            "detuning": -0.5 * (BIN_HZ / CENTRES_HZ[:, None] - 1) ** 2,
            "baseline": BASELINE_Q,
        }.items():
            self.register_buffer(name, torch.tensor(value).float(), persistent=False)

    def initial_state(self, batch: int) -> State:
        """Silence before the first sample, and Q0 for the first frame."""
        state = {"samples": self.baseline.new_zeros(batch, 2, HOP)}
        if self.controller is not None:
            state["q_change"] = self.baseline.new_zeros(batch, 2, BANDS)
            state["trace"] = self.baseline.new_zeros(batch, 2, BANDS)
            state["controller"] = self.baseline.new_zeros(batch, self.controller.count, HIDDEN)
        return state

    def stft(self, audio: Tensor, state: State) -> tuple[Tensor, Tensor]:
        """Real and imaginary X [batch, 2, frames, bins], a frame for each hop of new audio."""
        hops = torch.cat([state["samples"], audio], dim=-1).unflatten(-1, (-1, HOP))
        state["samples"] = hops[:, :, -1]
        real, imaginary = (torch.cat([hops[:, :, :-1], hops[:, :, 1:]], -1) @ self.basis).chunk(
            2, -1
        )
        return real, imaginary

    def forward(self, real: Tensor, imaginary: Tensor, state: State, *extra: Tensor) -> Bands:
        """Filter X, and any `extra` quantities shaped like it. Updates `state`."""
        magnitude = (real.square() + imaginary.square()).sqrt()
        columns = torch.stack([torch.ones_like(real), real, imaginary, magnitude, *extra], dim=-2)
        if self.controller is None:
            pooled = self._scaled(columns @ gabor(self.baseline, self.detuning).T)
            q = self.baseline.expand_as(pooled[..., 0, :])
        else:
            frames, qs = [], [self.baseline + state["q_change"]]
            for frame in columns.unbind(2):
                frames.append(self._scaled(self._filter(qs[-1], frame)))
                q, state["trace"], state["controller"] = self.controller(
                    self._level(frames[-1]), state["trace"], state["controller"]
                )
                qs.append(q)
            state["q_change"] = qs.pop() - self.baseline
            pooled, q = torch.stack(frames, dim=2), torch.stack(qs, dim=2)
        return Bands(pooled[..., :2, :].mT, self._level(pooled), pooled[..., 3:, :].mT, q)

    def _filter(self, q: Tensor, columns: Tensor) -> Tensor:
        if len(q) > 1 or q.requires_grad:
            return _Filter.apply(q, self.detuning, columns)
        return columns @ gabor(q, self.detuning).mT  # as exported

    def _scaled(self, pooled: Tensor) -> Tensor:
        area, sums = pooled[..., :1, :], pooled[..., 1:, :]
        return sums / area if self.config.unit_area else sums

    def _level(self, pooled: Tensor) -> Tensor:
        if self.config.levels == "magnitudes":
            return pooled[..., 2, :]
        return pooled[..., :2, :].square().sum(dim=-2).clamp(min=EPSILON**2).sqrt()
