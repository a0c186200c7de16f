"""Banks of sound and responses that stay on the training device, so the host only picks indices."""

import numpy as np
import torch
from torch import Tensor

from biear_ros.units import SAMPLE_RATE, Array

KNOTS_HZ = np.geomspace(80, 8000, 8)  # of a random equaliser


class Bank:
    """An array that is copied to a device once. On the CPU it is not copied at all."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self._copies: dict[torch.device, Tensor] = {}

    def on(self, device: torch.device) -> Tensor:
        """The array on this device."""
        if device not in self._copies:
            self._copies[device] = torch.from_numpy(self._values).to(device)
        return self._copies[device]


class ClipBank:
    """Clips, end to end. An excerpt is its clip's start and length, and an offset."""

    def __init__(self, samples: Array, ends: Array) -> None:
        self._samples = Bank(samples)
        self.lengths = np.diff(ends, prepend=0)
        self.starts = ends - self.lengths

    def pick(self, rng: np.random.Generator, samples: int) -> tuple[int, int, int]:
        """A random stretch of a random clip, which is looped if it is too short."""
        clip = rng.integers(len(self.starts))
        length = self.lengths[clip]
        spare = length - samples
        return self.starts[clip], length, int(rng.integers(spare + 1 if spare >= 0 else length))

    def cut(self, excerpts: Tensor, samples: int) -> Tensor:
        """The audio [..., samples] of excerpts [..., 3], on their device."""
        start, length, offset = excerpts[..., None].unbind(-2)
        places = offset + torch.arange(samples, device=excerpts.device)
        return self.at(start + places % length)

    def at(self, places: Tensor) -> Tensor:
        """The samples at these places of the whole bank, on their device."""
        return self._samples.on(places.device)[places]


class Equaliser:
    """dsp.filters.random_gains on the device, for the real FFT of `size` samples."""

    def __init__(self, size: int) -> None:
        hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
        shapes = [np.interp(hertz, KNOTS_HZ, row) for row in np.eye(len(KNOTS_HZ))]
        self._shapes = Bank(np.array(shapes, np.float32))

    def gains(self, knots_db: Tensor) -> Tensor:
        """The gains [..., bins] of levels [..., KNOTS_HZ]."""
        return 10 ** (knots_db @ self._shapes.on(knots_db.device) / 20)
