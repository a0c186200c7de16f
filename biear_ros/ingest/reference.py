"""The reference: what the robot's loudspeaker is given, at 16 kHz on the microphones' timeline."""

import math

import numpy as np
import soxr

from biear_ros.audio.pcm import as_floats
from biear_ros.units import SAMPLE_RATE, Array

CAPACITY = 2**21  # samples, which is over two minutes
MAX_AHEAD = 120 * SAMPLE_RATE
AUDIBLE = 10 ** (-55 / 20)  # A chunk whose peak is lower is silence.
LOUDEST = 100.0  # This is far past full scale.
JITTER = SAMPLE_RATE // 10  # A chunk that is this late still follows on from the last.
# A silent stream on a fast clock must not run ever further ahead, so it loses a little.
IDLE, IDLE_LEAD, IDLE_SLEW = 2 * SAMPLE_RATE, SAMPLE_RATE // 4, 1e-3
CONTEXT_SECONDS = 0.01  # The resampler's filter is shorter than this.


class Reference:
    """A ring of samples. Those from `end` on have not come yet, and read as silence."""

    def __init__(self) -> None:
        self._ring = np.zeros(CAPACITY, np.float32)
        self.end = 0
        self.last_sound = -IDLE  # the index at which the latest audible chunk ends
        self.missing = 0  # The microphones have lost this many samples, and the reference has not.
        self.used = 0  # The canceller has needed the samples up to this index.
        self.late_chunks = 0  # These were audible, and came after they were needed.
        self._sounds: list[tuple[int, int]] = []  # the recent and the queued audible stretches
        self._unconverted: list[Array] = []
        self._rate, self._origin, self._count = SAMPLE_RATE, 0, 0  # of the samples in that list
        self._continues = False  # Its start is only the context of what follows.
        self._converted = (0, 0)

    def add(self, samples: Array, rate: int, due_s: float) -> None:
        """Queue samples [frames] or [frames, channels], for a time of the listener."""
        with np.errstate(all="ignore"):
            mono = as_floats(samples).mean(axis=tuple(range(1, samples.ndim)), dtype=np.float32)
        self.queue(
            np.nan_to_num(mono).clip(-LOUDEST, LOUDEST),
            rate,
            round(due_s * SAMPLE_RATE) + self.missing,
        )

    def clear(self, now_s: float) -> None:
        """Drop what waits, since the microphones' audio has begun afresh."""
        now = round(now_s * SAMPLE_RATE) + self.missing
        self._convert()
        self.end, self.last_sound = min(self.end, now), min(self.last_sound, now)
        self._sounds = [(first, min(last, now)) for first, last in self._sounds if first < now]
        self._unconverted, self._count = [], 0

    def queue(self, samples: Array, rate: int, due: int) -> None:
        """Add mono samples as a player would: after those that still wait, or else when due."""
        if not len(samples) or self.end > due + MAX_AHEAD - len(samples) * SAMPLE_RATE / rate:
            return
        audible = np.abs(samples).max(initial=0) > AUDIBLE
        if not audible and self.end > max(due + IDLE_LEAD, self.last_sound + IDLE):
            samples = samples[math.ceil(IDLE_SLEW * len(samples)) :]
        ran_dry = self.end < due - JITTER or not self._count
        if ran_dry or rate != self._rate:
            self._convert()
            self._unconverted, self._count, self._continues = [], 0, False
            self._rate, self._origin = rate, max(due, self.end) if ran_dry else self.end
            self._write(self.end, np.zeros(min(self._origin - self.end, CAPACITY), np.float32))
        self._unconverted.append(samples)
        self._count += len(samples)
        start, self.end = self.end, self._origin + self._count * SAMPLE_RATE // rate
        if audible:
            start = max(start, self._origin)
            self.late_chunks += start < self.used
            if self._sounds and self._sounds[-1][1] == start:
                start = self._sounds.pop()[0]
            self._sounds.append((start, self.end))
            self.last_sound = self.end

    def sounds(self, start: int, end: int) -> bool:
        """Whether anything is audible between these indices."""
        return any(first < end and start < last for first, last in self._sounds)

    def runs_ahead(self, index: float) -> bool:
        """Whether well over a block has come beyond this index, so that it is there in time."""
        return self.end > index + IDLE_LEAD

    def forget(self, before: int) -> None:
        """Nothing before this index will be asked for."""
        self._sounds = [x for x in self._sounds if x[1] > before]
        if self._count > 2 * self._rate:
            self._convert()

    def read(self, start: int, end: int) -> Array:
        """The samples between two indices."""
        self._convert()
        indices = np.arange(start, end)
        return self._ring.take(indices, mode="wrap") * ((indices >= 0) & (indices < self.end))

    def _convert(self) -> None:
        """Resample what has come. Its end is done again next time, when more is known.

        A streaming resampler would hold that end back, and so make the reference late.
        """
        if len(self._unconverted) == 0 or self._converted == (self._origin, self._count):
            return
        samples = np.concatenate(self._unconverted)
        context = round(CONTEXT_SECONDS * SAMPLE_RATE) * self._continues
        self._write(
            self._origin + context, soxr.resample(samples, self._rate, SAMPLE_RATE)[context:]
        )
        period = self._rate // math.gcd(self._rate, SAMPLE_RATE)  # Both rates meet this often.
        done = max(len(samples) - round(2 * CONTEXT_SECONDS * self._rate), 0) // period * period
        self._continues |= done > 0
        self._unconverted, self._count = [samples[done:]], len(samples) - done
        self._origin += done * SAMPLE_RATE // self._rate
        self._converted = (self._origin, self._count)

    def _write(self, start: int, samples: Array) -> None:
        self._ring.put(np.arange(start, start + len(samples)), samples, mode="wrap")
