"""BiEAR's neural feedback controller (section 2.3 of the paper), which sets Q from band levels."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from biear_ros.dsp.erb import BANDS, BASELINE_Q
from biear_ros.models.card import FrontEndConfig

Q_MIN, Q_MAX = 0.05, 30.0
BETA = 0.8
PROFILES = {"absolute": (2.0, 0.5, 5.0), "relative": (1.0, 0.3, 5.0)}  # ΔQ_base, m_low, m_high
Layer = Callable[[Tensor], Tensor]
Step = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]


class QController(nn.Module):
    """One network that hears both ears (`single`), or one for each ear (`dual`)."""

    baseline: Tensor
    q_range: Tensor

    def __init__(self, config: FrontEndConfig) -> None:
        super().__init__()
        self.count = 2 if config.controller == "dual" else 1
        self.hidden = config.hidden
        self.relative = config.control == "relative"
        inputs = 4 * BANDS // self.count
        self.grus = nn.ModuleList(nn.GRUCell(inputs, config.hidden) for _ in range(self.count))
        self.mlps = nn.ModuleList(_mlp(config.hidden) for _ in range(self.count))
        base, low, high = PROFILES[config.control]
        # Eq. 4. The centres are evenly spaced in ERB rate, so u_k is a straight line.
        q_range = base * (low + (high - low) * torch.linspace(0, 1, BANDS))
        self.register_buffer("q_range", q_range, persistent=False)
        self.register_buffer("baseline", torch.tensor(BASELINE_Q).float(), persistent=False)

    def layers(self) -> list[tuple[Tensor, Tensor]]:
        """Each linear layer's weights [networks, in, out] and biases [networks, 1, out].

        A step runs up to a hundred times a second on small tensors, where each operation's
        overhead matters, so the networks' weights are stacked.
        """
        return [
            _stacked(self.grus, "weight_ih", "bias_ih", scale=0.25),  # This scales log E.
            _stacked(self.grus, "weight_hh", "bias_hh"),
            *(_stacked(self.mlps, f"{n}.weight", f"{n}.bias") for n in (0, 2, 4)),
        ]

    def stepper(self) -> Step:
        """`step`, with the present weights."""
        return partial(self.step, [partial(_affine, *layer) for layer in self.layers()])

    def step(
        self, layers: Sequence[Layer], level: Tensor, trace: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next Q and the new state, from the levels E and the state.

        All are [ears or networks, batch, ...].
        """
        from_input, from_hidden, first, second, last = layers
        trace = BETA * trace + (1 - BETA) * level
        heard = torch.log(torch.cat([level, trace], dim=-1) + 1e-4)
        if self.count == 1:
            heard = torch.cat(heard.split(1), dim=-1)
        gates, candidate = from_input(heard).split(2 * self.hidden, dim=-1)
        own_gates, own_candidate = from_hidden(hidden).split(2 * self.hidden, dim=-1)
        reset, keep = torch.sigmoid(gates + own_gates).chunk(2, dim=-1)
        new = torch.tanh(candidate + reset * own_candidate)
        hidden = new + keep * (hidden - new)
        delta = torch.tanh(last(silu(second(silu(first(hidden))))))
        return self.modulate(delta).expand(2, -1, -1), trace, hidden

    def modulate(self, delta: Tensor) -> Tensor:
        """Eq. 5 (absolute) or Eq. 6 (relative), for a control signal in [-1, 1]."""
        change = self.q_range * delta
        q = self.baseline * (1 + change) if self.relative else self.baseline + change
        return q.clamp(Q_MIN, Q_MAX)


def _stacked(
    networks: nn.ModuleList, weight: str, bias: str, scale: float = 1.0
) -> tuple[Tensor, Tensor]:
    weights = torch.stack([x.get_parameter(weight).T for x in networks]) * scale
    biases = torch.stack([x.get_parameter(bias)[None] for x in networks])
    return weights, biases


def _affine(weights: Tensor, biases: Tensor, inputs: Tensor) -> Tensor:
    return inputs @ weights + biases


def _mlp(width: int) -> nn.Sequential:
    # A last layer of zeros is the fixed filterbank, so a controller can join a trained model.
    last = nn.Linear(width, BANDS)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(
        nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), last, nn.Tanh()
    )
