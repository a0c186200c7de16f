"""The measurements that all rules share: of each block, and of each window of five blocks."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from biear_ros.diagnostics.layout import Layout
from biear_ros.diagnostics.order_fit import OrderFit
from biear_ros.diagnostics.reverberation import Reverberation
from biear_ros.diagnostics.window import LAGS_S, Window
from biear_ros.types import Block
from biear_ros.units import UPDATE_SECONDS, Array

RECENT_BLOCKS = 10
MUTED_DB = -119.0
MUTED = "The channels are digital silence. Unmute the microphone, or raise its gain."


class Levels:
    """The latest block, and the levels of the last second. Powers are relative to full scale."""

    block: Block
    left_out: list[int]  # the microphones whose sound is known to be no use

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._powers: deque[list[float]] = deque(maxlen=RECENT_BLOCKS)
        self._clipped_seconds: deque[float] = deque(maxlen=RECENT_BLOCKS)

    def add(self, block: Block, left_out: list[int]) -> None:
        """Take in another block."""
        self.block, self.left_out = block, left_out
        self.powers: list[float] = powers_of(block.audio).tolist()
        self._powers.append(self.powers)
        self._clipped_seconds.append(block.clipped_seconds)

    @property
    def recent_db(self) -> Array:
        """Each microphone's level in the last second."""
        powers = self._powers or [[0.0] * len(self.layout.names)]
        return 10 * np.log10(np.mean(powers, axis=0) + 1e-12)

    @property
    def muted(self) -> bool:
        """Whether the last second lacks even the noise that every microphone has."""
        return len(self._powers) == RECENT_BLOCKS and bool(self.recent_db.max() < MUTED_DB)

    @property
    def clipped_share(self) -> float:
        """The share of the last second's samples that are at full scale."""
        return sum(self._clipped_seconds) / (RECENT_BLOCKS * UPDATE_SECONDS)


@dataclass
class Sound:
    """The latest window, and the reverberation up to its end."""

    layout: Layout
    window: Window  # It has the microphones, and then any of the device's other channels.
    room: Reverberation
    channels: tuple[int, ...]  # the device's number for each of those
    trusted: list[int]  # the microphones that have no fault so far

    @cached_property
    def order_fit(self) -> Callable[..., OrderFit]:
        """An array's OrderFit for some microphones and a margin. Several rules ask for the same."""
        assert self.layout.array
        return cache(partial(OrderFit, self.window, self.channels, self.layout.array))

    def others(self, microphone: int) -> list[int]:
        """The trusted microphones, but for this one."""
        return [x for x in self.trusted if x != microphone]

    @cached_property
    def reachable_peaks(self) -> Array:
        """Each pair's highest correlation at a delay that the layout allows."""
        count = len(self.layout.names)
        reachable = np.abs(LAGS_S) <= self.layout.longest_delays_s[..., None]
        peaks = (self.window.correlations[:count, :count] * reachable).max(axis=-1)
        return peaks * (1 - np.eye(count))

    @cached_property
    def reference(self) -> int:
        """The trusted microphone that agrees best with the others."""
        agreement = self.reachable_peaks[:, self.trusted].sum(axis=1).round(4)
        return max(self.trusted, key=lambda x: agreement[x])


def powers_of(audio: Array) -> Array:
    """The variance of each channel."""
    centred = audio - audio.mean(axis=-1, keepdims=True)
    return np.einsum("...t,...t->...", centred, centred) / audio.shape[-1]
