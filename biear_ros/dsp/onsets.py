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
        left = np.empty((len(powers) + 1, *powers.shape[1:]), powers.dtype)
        left[0], left[1:] = self._held, self._keep * powers
        reach = 1  # Each round doubles the number of frames over which a peak has been held.
        while reach < len(left):
            np.maximum(left[reach:], self._keep**reach * left[:-reach], out=left[reach:])
            reach *= 2
        self._held = left[-1]
        return left[:-1]


def previous_frame(powers: Array) -> Array:
    """Each frame's predecessor in powers [frames, bins]. The first frame is its own."""
    return np.vstack([powers[:1], powers[:-1]])
