"""The front-end's feedback loop with a fused body, for training. The plain loop is its reference.

The loop has a hundred small steps in each second of audio, so launches cost more than arithmetic.
Two things cut them. The body is compiled into a few kernels. And the controller's weights get
their gradients once for all steps, in one matrix product for each layer.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from biear_ros.models.controller import QController
from biear_ros.models.frontend import FrontEnd, LoopStep

Body = Callable[..., tuple[tuple[Tensor, ...], list[Tensor]]]


def fuse(frontend: FrontEnd, backend: str = "inductor") -> None:
    """Make this front-end use the fused loop from now on."""
    body = torch.compile(partial(_body, frontend), dynamic=False, fullgraph=True, backend=backend)
    frontend.steps = partial(_steps, body)  # type: ignore[method-assign]


def _steps(body: Body, controller: QController, count: int) -> list[LoopStep]:
    layers = controller.layers()
    weights = [weight.detach() for weight, _ in layers]
    inputs: list[list[Tensor]] = [[] for _ in layers]
    biases: list[tuple[Tensor, ...]] = []

    def step(number: int, frames: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        if number == 0:
            for layer, kept in zip(layers, inputs, strict=True):
                biases.append(_EveryStep.apply(*layer, kept, count, len(frames)).unbind())
            # The first step's state is made like any other's, so that one compiled body serves.
            state = tuple(x.contiguous() + 0 * biases[0][0][0, 0, 0] for x in state)
        results, layer_inputs = body(weights, [x[number] for x in biases], frames, *state)
        for kept, x in zip(inputs, layer_inputs, strict=True):
            kept.append(x)
        return results

    return [partial(step, number) for number in range(count)]


def _body(
    frontend: FrontEnd,
    weights: list[Tensor],
    biases: list[Tensor],
    frames: Tensor,
    q: Tensor,
    trace: Tensor,
    hidden: Tensor,
) -> tuple[tuple[Tensor, ...], list[Tensor]]:
    """One step's results, and what went into each of the controller's layers."""
    assert frontend.controller is not None
    inputs: list[Tensor] = []

    def layer(index: int, x: Tensor) -> Tensor:
        inputs.append(x.detach().clone())
        return torch.bmm(x, weights[index]) + biases[index]

    filtered = _filtered(q.transpose(0, 1), frontend.detuning, frames)
    level = frontend.level(filtered).mean(dim=2).transpose(0, 1)
    layers = [partial(layer, index) for index in range(len(weights))]
    state = frontend.controller.step(layers, level, trace, hidden)
    return (filtered, *(x.contiguous() for x in state)), inputs


def _filtered(q: Tensor, detuning: Tensor, frames: Tensor) -> Tensor:
    """Eq. 1, for columns [batch, 2, period, n, bins], as sums that need not store the filters.

    Adding the slope times `q - fixed`, which is zero, gives Q its gradient.
    """
    fixed = q.detach()
    weights = (fixed.square()[..., None] * detuning).clamp(min=-40.0).exp()
    columns = frames.flatten(2, 3)[:, :, :, None].unbind(2)
    pooled = torch.stack([(x * weights).sum(dim=-1) for x in columns], dim=2)
    slopes = torch.stack([(x * weights * detuning).sum(dim=-1) for x in columns], dim=2)
    change = 2 * fixed * (q - fixed)
    return (pooled + slopes * change[:, :, None]).unflatten(2, frames.shape[2:4])


class _EveryStep(torch.autograd.Function):
    """A layer's biases, once for each step and item: [steps, networks, batch, out].

    Their gradient is that of the layer's outputs. With the `inputs` that the steps have left
    by then, it gives the gradient of the weights.
    """

    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, biases: Tensor, inputs: list[Tensor], steps: int, batch: int
    ) -> Tensor:
        ctx.inputs = inputs
        return biases.expand(steps, -1, batch, -1).clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        weights = torch.einsum("snbi,snbo->nio", torch.stack(ctx.inputs), gradient)
        return weights, gradient.sum(dim=(0, 2))[:, None], None, None, None
