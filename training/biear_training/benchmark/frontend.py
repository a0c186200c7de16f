"""A training step of the adaptive front-end, fused, looped, and with all left to autograd."""

import time
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._inductor import config as inductor

from biear_ros.models.card import FrontEndConfig
from biear_ros.models.frontend import FrontEnd, gabor
from biear_ros.units import SAMPLE_RATE
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.training.fused import fuse

BATCH, ROUNDS = 64, 3  # the paper's batch of one-second clips


class PlainFrontEnd(FrontEnd):
    """Eq. 1 as it is written."""

    def pool(self, q: Tensor, columns: Tensor) -> Tensor:
        return columns @ gabor(q, self.detuning).mT


def suite(_: Settings) -> Suite:
    """It has no size."""
    return {"step": Case(lambda _: measure())}


def measure() -> Figures:
    """They take turns on one thread, and each gets the median of its times."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    frontends = {name: FrontEnd(FrontEndConfig()) for name in ("fused", "looped")}
    frontends["plain"] = PlainFrontEnd(FrontEndConfig())
    # A new controller's last layer is all zeros.
    weights = frontends["plain"].state_dict()
    weights = {name: x + 0.01 * torch.randn_like(x) for name, x in weights.items()}
    for frontend in frontends.values():
        frontend.load_state_dict(weights)
    inductor.cpp.enable_kernel_profile = True  # The profiler then sees each compiled kernel.
    fuse(frontends["fused"])
    audio = 0.05 * torch.randn(BATCH, 2, SAMPLE_RATE)
    rounds = [[_step(x, audio) for x in frontends.values()] for _ in range(1 + ROUNDS)]
    figures = {}
    for (name, frontend), seconds in zip(frontends.items(), np.median(rounds[1:], 0), strict=True):
        found, wanted = _gradient(frontend), _gradient(frontends["plain"])
        figures[f"{name}_seconds"] = seconds
        figures[f"{name}_gradients_differ_ppm"] = 1e6 * float(
            (found - wanted).norm() / wanted.norm()
        )
    return figures | {f"{name}_launches": _launches(x, audio) for name, x in frontends.items()}


def _step(frontend: FrontEnd, audio: Tensor) -> float:
    start = time.process_time()
    frontend.zero_grad()
    state = frontend.initial_state(len(audio))
    bands = frontend(*frontend.stft(audio, state), state)
    (bands.level.mean() + bands.z.square().mean()).backward()
    return time.process_time() - start


def _gradient(frontend: FrontEnd) -> Tensor:
    return torch.cat([x.grad.flatten() for x in frontend.parameters() if x.grad is not None])


def _launches(frontend: FrontEnd, audio: Tensor) -> int:
    """A step's tensor operations and compiled kernels, without those that another has called."""

    def is_launch(event: Any) -> bool:
        return bool(event.name.startswith("aten::") or "cpp_fused" in event.name)

    def is_outermost(event: Any) -> bool:
        parent = event.cpu_parent
        return not parent or (not is_launch(parent) and is_outermost(parent))

    with torch.profiler.profile() as profile:
        _step(frontend, audio)
    return sum(is_launch(x) and is_outermost(x) for x in profile.events())
