"""From samples of any rate and width to the two ears at 16 kHz, in blocks of one update."""

import numpy as np
import soxr

from biear_ros.audio.ears import choose_ears
from biear_ros.audio.pcm import as_floats
from biear_ros.errors import BiearError
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, UPDATE_SAMPLES, Array

LOUDEST = 1e6  # far past full scale, and far from overflowing a float32 when squared
FULL_SCALE = 0.99  # eight bits reach 127/128


class Intake:
    """Gives blocks [2, UPDATE_SAMPLES]. Its methods are the listener's."""

    _waiting: list[Array]

    def __init__(self, channels: tuple[int, ...]) -> None:
        self._channels = channels
        self._rate = SAMPLE_RATE
        self._resampler: soxr.ResampleStream | None = None
        self._blocks = 0
        self.time = 0.0
        self.damaged = 0  # samples that were not finite
        self.clipped_seconds = 0.0  # at full scale, as the mean of the two ears
        self.reset()

    def push(self, samples: Array, sample_rate: int) -> list[Array]:
        """The blocks that these samples complete."""
        ears = self._ears(np.asarray(samples))
        if not RATE_LIMITS[0] <= sample_rate <= RATE_LIMITS[1]:
            raise BiearError(
                f"A sample rate of {sample_rate} Hz is outside 8 to 384 kHz. "
                "Record at 16 or 48 kHz."
            )
        blocks = []
        if sample_rate != self._rate:
            blocks = self.flush()
            self._waiting = list(map(self._checked, self._waiting))
            self._rate = sample_rate
        self.time += len(ears) / sample_rate
        if sample_rate != SAMPLE_RATE:
            self._resampler = self._resampler or soxr.ResampleStream(sample_rate, SAMPLE_RATE, 2)
            ears = self._resampler.resample_chunk(self._checked(ears))
        return blocks + self._cut(ears)

    def flush(self) -> list[Array]:
        """Those that the resampler's last samples complete."""
        resampler, self._resampler = self._resampler, None
        if resampler is None:
            return []
        return self._cut(resampler.resample_chunk(np.zeros((0, 2), np.float32), last=True))

    def reset(self) -> None:
        """Silence stands in for what has been pushed and not yet given, so that time stays true."""
        self._resampler = None
        unheard = round(self.time * SAMPLE_RATE) - self._blocks * UPDATE_SAMPLES
        self._waiting = [np.zeros((max(unheard, 0), 2), np.float32)]
        self._count = len(self._waiting[0])

    def _ears(self, samples: Array) -> Array:
        if (
            samples.ndim not in (1, 2)
            or samples.dtype.kind not in "fi"
            or (samples.dtype.kind == "i" and samples.itemsize > 4)
        ):
            raise BiearError(
                "Samples must be floats, or signed integers of up to 32 bits, "
                "shaped [frames, channels]."
            )
        chosen = choose_ears(samples.shape[1] if samples.ndim == 2 else 1, self._channels)
        return as_floats(samples.take(chosen, axis=1))

    def _checked(self, ears: Array) -> Array:
        with np.errstate(all="ignore"):
            ears = ears.astype(np.float32)
            size = np.abs(ears)
            if not size.max(initial=0) < FULL_SCALE:
                broken = ~(size <= LOUDEST)
                ears[broken] = 0
                self.damaged += int(broken.sum())
                self.clipped_seconds += np.sum((size >= FULL_SCALE) & (size <= 1)) / 2 / self._rate
        return ears

    def _cut(self, ears: Array) -> list[Array]:
        """A short chunk is only put aside, since a hundred of them may come in a second."""
        if len(ears):
            self._waiting.append(ears)
            self._count += len(ears)
        if self._count < UPDATE_SAMPLES:
            return []
        with np.errstate(invalid="ignore"):
            audio = np.concatenate(self._waiting)
        blocks, self._count = divmod(len(audio), UPDATE_SAMPLES)
        whole = blocks * UPDATE_SAMPLES
        self._waiting = [audio[whole:].copy()]
        self._blocks += blocks
        audio = self._checked(audio[:whole]) if self._rate == SAMPLE_RATE else audio[:whole]
        return [block.T.copy() for block in audio.reshape(-1, UPDATE_SAMPLES, 2)]
