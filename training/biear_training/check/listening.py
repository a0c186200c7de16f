"""The listener with PyTorch on a device, against the listener with ONNX Runtime."""

import logging
import math
import shutil
from pathlib import Path

import numpy as np
import torch

from biear_ros import Listener, ListenerConfig
from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve
from biear_ros.models.card import DEFAULT_CHECKPOINT, stored_generic_head
from biear_ros.units import SAMPLE_RATE


def difference_deg(device: torch.device, scratch: Path) -> float:
    """The most that a track's azimuth differs. It is infinite if the two have other tracks."""
    signal = machines.cry(np.random.default_rng(0), 3 * SAMPLE_RATE)
    audio = convolve(0.03 * signal / signal.std(), stored_generic_head().responses[40]).T
    # A copy of the weights has no ONNX twin, and so runs on PyTorch, with a warning.
    model = str(shutil.copy(DEFAULT_CHECKPOINT, scratch))
    logging.disable(logging.WARNING)
    try:
        listeners = Listener(), Listener(ListenerConfig(model=model, compute=device.type))
    finally:
        logging.disable(logging.NOTSET)
    wanted, found = (
        np.array([x.azimuth_deg for u in listener.push(audio) for x in (*u.speakers, *u.sounds)])
        for listener in listeners
    )
    return float(np.abs(wanted - found).max()) if 0 < len(wanted) == len(found) else math.inf
