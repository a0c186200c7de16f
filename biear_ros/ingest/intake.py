"""From samples of any rate and width to blocks: the microphones at 16 kHz, 100 ms at a time."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
import soxr

from biear_ros.audio.ears import MAX_CHANNELS, choose_ears
from biear_ros.audio.pcm import as_floats
from biear_ros.config import BodyConfig, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.heads.array import MicArray
from biear_ros.heads.array_loading import load_array
from biear_ros.heads.presets import PRESETS
from biear_ros.ingest.yaw import Yaw
from biear_ros.types import Block
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array

LOUDEST = 1e6  # This is far past full scale, and its square is far from overflowing a float32.
FULL_SCALE = 0.99  # Eight bits reach only 127/128.
MAX_SPARE = 4
EVIDENCE_SECONDS = 0.06  # On average, a block's votes precede its end by this much.


class Intake:
    """Its methods are the listener's, and give a block where that gives an update."""

    _waiting: list[Array]
    _resampler: soxr.ResampleStream | None

    def __init__(
        self,
        microphones: tuple[int, ...] | MicArray,
        yaw_parts: Iterable[str] = (),
        self_speech_tail: float = 0,
        head_offset_m: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        """`microphones` are the setting `channels`, or an array."""
        self.microphones, self._head_offset_m = microphones, head_offset_m
        if isinstance(microphones, MicArray):
            self._ear_count, self._spare = len(microphones.channels), spare_channels(microphones)
        else:
            self._ear_count, self._spare = len(microphones) or 2, ()
        self._width, self._channel_count = self._ear_count + len(self._spare), 2
        self.yaw = Yaw(yaw_parts)
        self.self_speech_tail = self_speech_tail
        self._spoke_from, self._spoke_until = 0.0, -math.inf
        self._rate = SAMPLE_RATE
        self._blocks = 0
        self.time = 0.0
        self.damaged, self.clipped_seconds = 0, 0.0  # the sums over all blocks so far
        # Damaged and clipped samples are counted here by the number of their block.
        self._damaged: Counter[int] = Counter()
        self._clipped: Counter[int] = Counter()
        self.reset()

    def push(
        self, samples: Array, sample_rate: int, *, robot_speaking: bool = False
    ) -> list[Block]:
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
            self._rate = sample_rate
        start = self.time
        self.time += len(ears) / sample_rate
        if robot_speaking:
            if self._spoke_until + self.self_speech_tail <= self._blocks * UPDATE_SECONDS:
                self._spoke_from = start
            self._spoke_until = self.time
        ears = self._checked(ears, round(start * sample_rate))
        if sample_rate != SAMPLE_RATE:
            self._resampler = self._resampler or soxr.ResampleStream(
                sample_rate, SAMPLE_RATE, self._width
            )
            ears = self._resampler.resample_chunk(ears)
        return blocks + self._cut(ears)

    def flush(self) -> list[Block]:
        """The blocks that the resampler's last samples complete."""
        resampler, self._resampler = self._resampler, None
        if resampler is None:
            return []
        return self._cut(
            resampler.resample_chunk(np.zeros((0, self._width), np.float32), last=True)
        )

    @property
    def remainder(self) -> Array:
        """The audio [microphones, samples] that is too short to make another block."""
        return np.concatenate(self._waiting).T[: self._ear_count]

    def reset(self) -> None:
        """Silence stands in for what has been pushed and not yet given, so that time stays true."""
        self._resampler = None
        self._evidence_yaw: float | None = None
        unheard = round(self.time * SAMPLE_RATE) - self._blocks * UPDATE_SAMPLES
        self._waiting = [np.zeros((max(unheard, 0), self._width), np.float32)]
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
        self._channel_count = count = samples.shape[1] if samples.ndim == 2 else 1
        if isinstance(self.microphones, MicArray):
            _check_count(self.microphones, count)
            chosen = (*self.microphones.channels, *(x for x in self._spare if x < count))
        else:
            chosen = choose_ears(count, self.microphones)
        with np.errstate(all="ignore"):
            ears = as_floats(samples.take(chosen, axis=1)).astype(np.float32, copy=False)
        missing = self._width - len(chosen)
        return np.hstack([ears, np.zeros((len(ears), missing), np.float32)]) if missing else ears

    def _checked(self, ears: Array, first_frame: int) -> Array:
        """Count clipped and damaged samples before resampling blurs them, and zero the damaged."""
        size = np.abs(ears)
        if size.max(initial=0) < FULL_SCALE:
            return ears
        damaged, clipped = ~(size <= LOUDEST), (size >= FULL_SCALE) & (size <= 1)
        for counts, found in ((self._damaged, damaged), (self._clipped, clipped)):
            frames = first_frame + np.nonzero(found[:, : self._ear_count])[0]
            numbers = frames * SAMPLE_RATE // (self._rate * UPDATE_SAMPLES) + 1
            counts.update(np.maximum(numbers, self._blocks + 1).tolist())
        return np.where(damaged, 0, ears)

    def _cut(self, ears: Array) -> list[Block]:
        """A short chunk is only put aside, since a hundred of them may come in a second."""
        if len(ears):
            self._waiting.append(ears)
            self._count += len(ears)
        if self._count < UPDATE_SAMPLES:
            return []
        audio = np.concatenate(self._waiting)
        self._count %= UPDATE_SAMPLES
        whole = len(audio) - self._count
        self._waiting = [audio[whole:].copy()]
        return [
            self._block(x.T.copy()) for x in audio[:whole].reshape(-1, UPDATE_SAMPLES, self._width)
        ]

    def _block(self, audio: Array) -> Block:
        self._blocks = number = self._blocks + 1
        end = round(number * UPDATE_SECONDS, 1)
        damaged = self._damaged.pop(number, 0)
        clipped_seconds = self._clipped.pop(number, 0) / self._ear_count / self._rate
        self.damaged += damaged
        self.clipped_seconds += clipped_seconds

        evidence_yaw, yaw = self.yaw.at(end - EVIDENCE_SECONDS), self.yaw.at(end)
        if evidence_yaw is None or yaw is None:
            evidence_yaw = yaw
        before, self._evidence_yaw = self._evidence_yaw, evidence_yaw
        turn = 0.0 if evidence_yaw is None or before is None else evidence_yaw - before

        hears_again = self._spoke_until + self.self_speech_tail + UPDATE_SECONDS
        self_speech = self._spoke_from + 1e-6 < end < hears_again - 1e-6
        ears, spare = audio[: self._ear_count], audio[self._ear_count :]
        return Block(
            number=number,
            audio=0 * ears if self_speech else ears,
            clipped_seconds=clipped_seconds,
            damaged=damaged,
            self_speech=self_speech,
            yaw=yaw,
            evidence_yaw=evidence_yaw,
            turn=turn,
            yaw_problem=self.yaw.problem,
            pose=None if yaw is None else self.yaw.pose(end, self._head_offset_m),
            spare=spare,
            channel_count=self._channel_count,
        )


def intake_for(config: ListenerConfig) -> Intake:
    """The intake that these settings describe."""
    yaw_parts = config.yaw_parts if isinstance(config, BodyConfig) else ()
    offset_m = (config.head_x_m, config.head_y_m)
    return Intake(_microphones(config), yaw_parts, config.self_speech_tail, offset_m)


def _microphones(config: ListenerConfig) -> tuple[int, ...] | MicArray:
    """The array that the settings name, or else their choice of two channels."""
    if array := load_array(config.head, config.head_receivers, config.channels):
        return array
    if len(config.channels) > 2:
        raise BiearError(
            f"channels needs two different numbers for the head {config.head}, left then right. "
            "To use more microphones, set the head to array:NAME or array:FILE.csv."
        )
    return config.channels


def spare_channels(array: MicArray) -> tuple[int, ...]:
    """A device's few other channels, which show whether its channels have rotated."""
    others = set(range(array.channel_count or max(array.channels) + 3)) - set(array.channels)
    return tuple(sorted(others)) if len(others) <= MAX_SPARE else ()


def _check_count(array: MicArray, count: int) -> None:
    if count > MAX_CHANNELS:
        choose_ears(count, ())
    if count > max(array.channels):
        return
    remedy = "Record all of them. Channels are counted from 0."
    if array.shell is not None:
        remedy = "Record all of them, or choose two receivers with head_receivers."
    elif array.channel_count:
        remedy = PRESETS[array.name.removeprefix("array:")].remedy
    if count == len(array.channels):
        in_order = ",".join(map(str, range(count)))
        remedy = f"If these are its raw microphones, set channels to {in_order}."
    raise BiearError(
        f"The audio has {count} channel{'s' * (count != 1)}, and the head {array.name} needs "
        f"channel {max(array.channels)}. {remedy}"
    )
