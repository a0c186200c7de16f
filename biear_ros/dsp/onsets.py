"""What a cell's power is compared with to find an onset, where only the direct sound is heard."""

import numpy as np

from biear_ros.units import Array


class PeakHold:
    """The loudest power so far in each bin. It fades as reverberation does, by `keep` a frame."""

    def __init__(self, keep: float) -> None:
        self._keep = keep
        self._held: Array | float = 0.0

    def before(self, powers: Array) -> Array:
        """For each of some more frames [frames, bins], what the earlier frames have left."""
        left = np.empty_like(powers)
        for frame, now in enumerate(powers):
            left[frame] = self._held
            self._held = np.maximum(now, self._held) * self._keep
        return left


def previous_frame(powers: Array) -> Array:
    """Each frame's predecessor in powers [frames, bins]. The first frame is its own."""
    return np.vstack([powers[:1], powers[:-1]])
