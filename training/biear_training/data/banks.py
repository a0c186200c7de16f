"""Banks of sound and responses that stay on the training device, so the host only picks indices."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.data.scene_plan import Sound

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
        self.samples = Bank(samples)
        self.lengths = np.diff(ends, prepend=0)
        self.starts = ends - self.lengths

    @classmethod
    def of(cls, clips: list[Array]) -> "ClipBank":
        """A bank of these clips."""
        return cls(np.concatenate(clips, dtype=np.float32), np.cumsum([len(x) for x in clips]))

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
        return self.samples.on(places.device)[start + places % length]


class ClipBanks(dict[str, ClipBank]):
    """Banks by their names. `make` gives each one when it is first needed."""

    def __init__(self, make: Callable[[str], ClipBank]) -> None:
        super().__init__()
        self._make = make

    def __missing__(self, name: str) -> ClipBank:
        return self.setdefault(name, self._make(name))

    def sound(
        self, rng: np.random.Generator, name: str, updates: int, max_log_speed: float = 0.0
    ) -> Sound:
        """A random stretch of a random clip, at a random speed."""
        samples = excerpt_samples(rng, updates, max_log_speed)
        start, length, offset = self[name].pick(rng, samples)
        return Sound(name, int(start), int(length), int(length), offset, samples)


def excerpt_samples(rng: np.random.Generator, updates: int, max_log_speed: float) -> int:
    """How many samples fill a scene at a random speed. Their number suits the FFT."""
    samples = updates * UPDATE_SAMPLES
    if not max_log_speed:
        return samples
    speed = np.exp(rng.uniform(-max_log_speed, max_log_speed))
    return 64 * int(next_fast_len(round(samples * speed / 64)))


class Equaliser:
    """dsp.filters.random_gains on the device, for the real FFT of `size` samples."""

    def __init__(self, size: int) -> None:
        hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
        shapes = [np.interp(hertz, KNOTS_HZ, row) for row in np.eye(len(KNOTS_HZ))]
        self._shapes = Bank(np.array(shapes, np.float32))

    def gains(self, knots_db: Tensor) -> Tensor:
        """The gains [..., bins] of levels [..., KNOTS_HZ]."""
        return 10 ** (knots_db @ self._shapes.on(knots_db.device) / 20)
