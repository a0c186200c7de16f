"""A training step of the adaptive front-end, beside a plain loop that leaves all to autograd."""

import time

import numpy as np
import torch
from torch import Tensor

from biear_ros.models.card import FrontEndConfig
from biear_ros.models.frontend import FrontEnd, gabor
from biear_ros.units import SAMPLE_RATE

BATCH, ROUNDS = 64, 5  # the paper's batch of one-second clips


class PlainFrontEnd(FrontEnd):
    """Eq. 1 as it is written."""

    def pool(self, q: Tensor, columns: Tensor) -> Tensor:
        return columns @ gabor(q, self.detuning).mT


def measure() -> dict[str, float]:
    """They take turns on one thread, and each gets the median of its times."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    ours, plain = FrontEnd(FrontEndConfig()), PlainFrontEnd(FrontEndConfig())
    for parameter in ours.parameters():  # a new controller's last layer is all zeros
        parameter.data += 0.01 * torch.randn_like(parameter)
    plain.load_state_dict(ours.state_dict())
    audio = 0.05 * torch.randn(BATCH, 2, SAMPLE_RATE)
    seconds = np.median([[_step(x, audio) for x in (ours, plain)] for _ in range(ROUNDS)], axis=0)
    found, wanted = (
        torch.cat([p.grad.flatten() for p in x.parameters() if p.grad is not None])
        for x in (ours, plain)
    )
    return {
        "seconds_per_step": seconds[0],
        "plain_seconds_per_step": seconds[1],
        "times_as_fast": seconds[1] / seconds[0],
        "gradients_differ_ppm": 1e6 * float((found - wanted).norm() / wanted.norm()),
    }


def _step(frontend: FrontEnd, audio: Tensor) -> float:
    start = time.process_time()
    frontend.zero_grad()
    state = frontend.initial_state(len(audio))
    bands = frontend(*frontend.stft(audio, state), state)
    (bands.level.mean() + bands.z.square().mean()).backward()
    return time.process_time() - start
