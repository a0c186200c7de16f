"""BiEAR's adaptive front-end (section 2.2 of the paper), shared by both back-ends.

Each ear's STFT (20 ms Hann window, 10 ms hop) is pooled by 100 Gabor filters. The paper leaves
some points open, and these choices are ours. The bands are ERB-spaced from 50 to 7200 Hz, with
Q0 = fc / (1.019 ERB). The feedback has one frame of delay, and starts from Q0.

The default model pools magnitudes, which lets a high band see the whole frame. Its dual controller
has absolute control, because relative control can push the top bands against the lowest Q, where
they get no gradient. It acts once in 100 ms, which costs less than acting in every frame.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from biear_ros.dsp.erb import BANDS, BASELINE_Q, BIN_HZ, CENTRES_HZ
from biear_ros.models.card import FrontEndConfig
from biear_ros.models.controller import QController
from biear_ros.units import HOP, WINDOW

# The state that one call hands to the next. Each tensor has the batch first, and starts at zero.
State = dict[str, Tensor]
# From a period's columns, Q and the controller's state to the filtered columns, and those two anew.
LoopStep = Callable[[Tensor, Tensor, Tensor, Tensor], tuple[Tensor, ...]]
_CONTROL = ("q_change", "trace", "controller")
EPSILON = 1e-8
CACHED_ITEMS = 4  # The filters of this many items of a batch fit in a processor core's cache.


@dataclass(frozen=True)
class Bands:
    """The filterbank's output, all [batch, 2 ears, frames, BANDS, ...]."""

    z: Tensor  # Z of Eq. 1, with the real and imaginary part on the last axis
    level: Tensor  # the band level E
    extra: Tensor  # further per-bin quantities, pooled by the same filters
    q: Tensor


def gabor(q: Tensor, detuning: Tensor) -> Tensor:
    """W of Eq. 1 [..., BANDS, bins], with `detuning` = -((f - fc) / fc)² / 2."""
    return (q.square()[..., None] * detuning).clamp(min=-40.0).exp()


class _Filter(torch.autograd.Function):
    """Σ_f W(Q) x, from columns [batch, 2, n, bins] to [batch, 2, n, BANDS].

    A band depends only on its own Q. So that derivative is saved, and not W, which is 40x larger.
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
    """An STFT, and then Gabor filters whose Q the controller sets from the preceding levels."""

    basis: Tensor
    detuning: Tensor
    powers: Tensor
    polynomials: Tensor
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
            "basis": basis - basis.mean(axis=0),  # This removes each frame's mean, and so any DC.
            "detuning": -0.5 * (BIN_HZ / CENTRES_HZ[:, None] - 1) ** 2,
            # These two give Q² · detuning as a matrix product, which is faster in ONNX Runtime.
            "powers": (BIN_HZ[:, None] / 1000) ** np.arange(3),
            "polynomials": np.diag([-0.5, 1, -0.5]) @ np.vander(1000 / CENTRES_HZ, 3, True).T,
            "baseline": BASELINE_Q,
        }.items():
            self.register_buffer(name, torch.tensor(value).float(), persistent=False)

    def initial_state(self, batch: int) -> State:
        """The state has silence before the first sample, and Q0 for the first frame."""
        state = {"samples": self.baseline.new_zeros(batch, 2, HOP)}
        if self.controller is not None:
            state["q_change"] = self.baseline.new_zeros(batch, 2, BANDS)
            state["trace"] = self.baseline.new_zeros(batch, 2, BANDS)
            shape = (batch, self.controller.count, self.config.hidden)
            state["controller"] = self.baseline.new_zeros(shape)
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
            pooled = columns @ gabor(self.baseline, self.detuning).T
            q = self.baseline.expand_as(pooled[..., 0, :])
        else:
            pooled, q = self._adapt(self.controller, columns, state)
        sums = pooled[..., 1:, :]
        if self.config.unit_area:
            sums = sums / pooled[..., :1, :]
        return Bands(sums[..., :2, :].mT, self.level(pooled), sums[..., 3:, :].mT, q)

    def _adapt(
        self, controller: QController, columns: Tensor, state: State
    ) -> tuple[Tensor, Tensor]:
        """The feedback loop. The mean level of each period sets the Q of the next."""
        period = self.config.period
        # The controller takes the ears first and the batch second.
        change, trace, hidden = (state[name].transpose(0, 1) for name in _CONTROL)
        q = self.baseline + change
        periods = columns.split(period, dim=2)
        pooled, used = [], []
        for frames, step in zip(periods, self.steps(controller, len(periods)), strict=True):
            used.append(q)
            filtered, q, trace, hidden = step(frames, q, trace, hidden)
            pooled.append(filtered)
        for name, x in zip(_CONTROL, (q - self.baseline, trace, hidden), strict=True):
            state[name] = x.transpose(0, 1)
        each_period = torch.stack(used, dim=2).transpose(0, 1)
        each_frame = each_period[:, :, :, None].expand(-1, -1, -1, period, -1)
        return torch.cat(pooled, dim=2), each_frame.flatten(2, 3)

    def steps(self, controller: QController, count: int) -> list[LoopStep]:
        """The loop's body for each period. Training may put a compiled one in its place."""
        control = controller.stepper()

        def step(frames: Tensor, q: Tensor, trace: Tensor, hidden: Tensor) -> tuple[Tensor, ...]:
            filtered = self._filter(q.transpose(0, 1), frames.flatten(2, 3))
            filtered = filtered.unflatten(2, (self.config.period, -1))
            level = self.level(filtered).mean(dim=2)
            return filtered, *control(level.transpose(0, 1), trace, hidden)

        return [step] * count

    def _filter(self, q: Tensor, columns: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # An export needs no gradient.
            return columns @ (self.powers @ ((q * q)[:, :, None] * self.polynomials)).exp()
        return self.pool(q, columns)

    def pool(self, q: Tensor, columns: Tensor) -> Tensor:
        """Eq. 1, for Q [batch, 2, BANDS] and columns [batch, 2, n, bins]."""
        return _Filter.apply(q, self.detuning, columns)

    def level(self, pooled: Tensor) -> Tensor:
        """The band levels E, of filtered columns [..., n, BANDS]."""
        area, real, imaginary, level = pooled[..., :4, :].unbind(-2)
        if self.config.levels != "magnitudes":
            level = (real.square() + imaginary.square()).clamp(min=EPSILON**2).sqrt()
        return level / area if self.config.unit_area else level
