"""From samples of any rate and width to the two ears at 16 kHz, in blocks of one update."""

import numpy as np
import soxr

from biear_ros.audio.ears import choose_ears
from biear_ros.errors import BiearError
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, UPDATE_SAMPLES, Array

LOUDEST = 1e6  # far past full scale, and far from overflowing a float32 when squared


class Intake:
    """Gives blocks [2, UPDATE_SAMPLES]. Its methods are the listener's."""

    def __init__(self, channels: tuple[int, ...]) -> None:
        self._channels = channels
        self._rate = SAMPLE_RATE
        self._resampler: soxr.ResampleStream | None = None
        self._blocks = 0
        self.time = 0.0
        self.damaged = False  # some sample was not finite
        self.reset()

    def push(self, samples: Array, sample_rate: int) -> list[Array]:
        """The blocks that these samples complete."""
        ears = self._ears(np.asarray(samples))
        if not RATE_LIMITS[0] <= sample_rate <= RATE_LIMITS[1]:
            raise BiearError(
                f"A sample rate of {sample_rate} Hz is outside 8 to 384 kHz. "
                "Record at 16 or 48 kHz."
            )
        blocks = self.flush() if sample_rate != self._rate else []
        self._rate = sample_rate
        self.time += len(ears) / sample_rate
        if sample_rate != SAMPLE_RATE:
            self._resampler = self._resampler or soxr.ResampleStream(sample_rate, SAMPLE_RATE, 2)
            ears = self._resampler.resample_chunk(ears)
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
        self._waiting = np.zeros((max(unheard, 0), 2), np.float32)

    def _ears(self, samples: Array) -> Array:
        if (
            samples.ndim not in (1, 2)
            or samples.dtype.kind not in "fi"
            or samples.dtype == np.int64
        ):
            raise BiearError(
                "Samples must be floats, or signed integers of up to 32 bits, "
                "shaped [frames, channels]."
            )
        chosen = choose_ears(samples.shape[1] if samples.ndim == 2 else 1, self._channels)
        scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
        ears = samples[:, chosen].astype(np.float64, order="C") / scale
        sound = np.abs(ears) <= LOUDEST
        if not sound.all():
            ears[~sound] = 0
            self.damaged = True
        return ears.astype(np.float32)

    def _cut(self, ears: Array) -> list[Array]:
        audio = np.concatenate([self._waiting, ears])
        whole = len(audio) - len(audio) % UPDATE_SAMPLES
        self._waiting = audio[whole:].copy()
        self._blocks += whole // UPDATE_SAMPLES
        return [block.T.copy() for block in audio[:whole].reshape(-1, UPDATE_SAMPLES, 2)]
