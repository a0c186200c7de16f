"""BiEAR's neural feedback controller (section 2.3 of the paper): band levels in, Q out."""

import torch
from torch import Tensor, nn

from biear_ros.models.card import FrontEndConfig
from biear_ros.models.erb import BANDS, BASELINE_Q

Q_MIN, Q_MAX = 0.05, 30.0
BETA = 0.8
HIDDEN = 128
PROFILES = {"absolute": (2.0, 0.5, 5.0), "relative": (1.0, 0.3, 5.0)}  # ΔQ_base, m_low, m_high


class QController(nn.Module):
    """One network that hears both ears (`single`), or one for each ear (`dual`)."""

    baseline: Tensor
    q_range: Tensor

    def __init__(self, config: FrontEndConfig) -> None:
        super().__init__()
        self.count = 2 if config.controller == "dual" else 1
        self.relative = config.control == "relative"
        inputs = 4 * BANDS // self.count
        self.grus = nn.ModuleList(nn.GRUCell(inputs, HIDDEN) for _ in range(self.count))
        self.mlps = nn.ModuleList(_mlp() for _ in range(self.count))
        base, low, high = PROFILES[config.control]
        # Eq. 4. The centres are evenly spaced in ERB rate, so u_k is a straight line.
        q_range = base * (low + (high - low) * torch.linspace(0, 1, BANDS))
        self.register_buffer("q_range", q_range, persistent=False)
        self.register_buffer("baseline", torch.tensor(BASELINE_Q).float(), persistent=False)

    def forward(
        self, level: Tensor, trace: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From a frame's levels E [batch, 2, BANDS]: the next frame's Q, and the new state."""
        trace = torch.lerp(level, trace, BETA)
        heard = torch.log(torch.cat([level, trace], dim=-1) + 1e-4) / 4
        inputs = heard.reshape(len(level), self.count, -1).unbind(1)
        states = [gru(x, h) for gru, x, h in zip(self.grus, inputs, hidden.unbind(1), strict=True)]
        delta = torch.stack([mlp(h) for mlp, h in zip(self.mlps, states, strict=True)], dim=1)
        return self.modulate(delta).expand(-1, 2, -1), trace, torch.stack(states, dim=1)

    def modulate(self, delta: Tensor) -> Tensor:
        """Eq. 5 (absolute) or Eq. 6 (relative), for a control signal in [-1, 1]."""
        change = self.q_range * delta
        q = self.baseline * (1 + change) if self.relative else self.baseline + change
        return q.clamp(Q_MIN, Q_MAX)


def _mlp() -> nn.Sequential:
    # A last layer of zeros is the fixed filterbank, so a controller can join a trained model.
    last = nn.Linear(HIDDEN, BANDS)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(
        nn.Linear(HIDDEN, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU(), last, nn.Tanh()
    )
