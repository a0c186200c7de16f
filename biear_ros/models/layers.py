"""Causal layers that keep their state in a dictionary, so that one definition also streams."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models.frontend import State


def leaky(values: Tensor, keep: float, state: State, name: str) -> Tensor:
    """Exponential moving average along the last axis but one, as a matrix product."""
    if values.shape[-2] == 1:  # A stream's single step needs no matrix.
        state[name] = keep * state[name] + (1 - keep) * values
        return state[name]
    steps = torch.arange(values.shape[-2], device=values.device, dtype=values.dtype)
    age = steps[:, None] - steps
    kernel = (1 - keep) * keep ** age.abs() * (age >= 0)
    carried = keep ** (steps[:, None] + 1)
    average = kernel @ values + carried * state[name]
    state[name] = average[..., -1:, :]
    return average


class Memory(nn.Module):
    """An LSTM over axis 1 of [batch, time, ..., inputs], with state [batch, ..., 2, size]."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size)
        with torch.no_grad():
            self.lstm.get_parameter("bias_hh_l0")[size : 2 * size] = torch.linspace(0, 3, size)

    def forward(self, inputs: Tensor, state: State, name: str) -> Tensor:
        """The LSTM's outputs, in the inputs' layout. This updates `state[name]`."""
        sequence = inputs.transpose(0, 1)
        hidden, cell = state[name].flatten(0, -3)[None].unbind(2)
        outputs, last = self.lstm(sequence.flatten(1, -2), (hidden.contiguous(), cell.contiguous()))
        # A robot listens for days. This keeps the cell state in the range seen in training.
        state[name] = torch.stack(last, dim=2).reshape(state[name].shape).float().clamp(-8.0, 8.0)
        return outputs.unflatten(1, sequence.shape[1:-1]).transpose(0, 1)


class DirectionBlock(nn.Module):
    """A residual convolution along the directions, which also sees the strongest evidence in any.

    If it is `circular`, the first direction and the last are neighbours.
    """

    def __init__(self, width: int, dilation: int, circular: bool = False) -> None:
        super().__init__()
        self.dilation, self.circular = dilation, circular
        self.norm = nn.LayerNorm(width)
        self.near = nn.Linear(3 * width, width)
        self.anywhere = nn.Linear(width, width, bias=False)
        self.out = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        """It takes and gives [batch, updates, directions, width]."""
        normed, step = self.norm(hidden), self.dilation
        # The shipped weights fix the order of the three taps in each case.
        if self.circular:
            taps = [normed, normed.roll(-step, dims=2), normed.roll(step, dims=2)]
        else:
            padded = functional.pad(normed, (0, 0, step, step))
            taps = [padded[:, :, : -2 * step], normed, padded[:, :, 2 * step :]]
        near = self.near(torch.cat(taps, dim=-1))
        anywhere = self.anywhere(normed.amax(2, keepdim=True))
        return hidden + self.out(functional.silu(near + anywhere))
