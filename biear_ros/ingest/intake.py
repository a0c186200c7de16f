"""From samples of any rate and width to blocks: the microphones at 16 kHz, 100 ms at a time."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np
import soxr

from biear_ros.audio.ears import MAX_CHANNELS, choose_ears
from biear_ros.audio.pcm import as_floats
from biear_ros.config import PRESETS_REFERENCE, BodyConfig, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.reference import Reference
from biear_ros.ingest.yaw import Yaw
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.presets import PRESETS
from biear_ros.types import Block, Pose
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array

LOUDEST = 1e6  # This is far past full scale, and its square is far from overflowing a float32.
FULL_SCALE = 0.99  # Eight bits reach only 127/128.
WRAP_STEP = 1.5  # An overflow makes a step of nearly 2, where full scale is 1.
MAX_SPARE_CHANNELS = 16  # Of a device's other channels, this many are watched.
EVIDENCE_SECONDS = 0.06  # On average, a block's votes precede its end by this much.
AT_THE_ORIGIN = Pose(0, 0, 0)


class Intake:
    """Its methods are the listener's, and give a block where that gives an update."""

    _chunks: list[Array]  # as they came, from `_first_frame` on
    _waiting: list[Array]  # converted, but too short for a block
    _resampler: soxr.ResampleStream | None

    def __init__(
        self,
        microphones: tuple[int, ...] | MicArray,
        yaw_parts: Iterable[str] = (),
        self_speech_tail: float = 0,
        on_base: Pose = AT_THE_ORIGIN,
        upside_down: bool = False,
        reference_channel: int | None = None,
    ) -> None:
        """`microphones` are the setting `channels`, or an array."""
        self._on_base = on_base
        self._turn_sign = -1 if upside_down else 1  # A block's yaws are about the head's own axis.
        self.array: MicArray | None = None
        if isinstance(microphones, MicArray):
            self.array, ears = microphones, microphones.channels
            self._choose = partial(_array_channels, microphones)
        else:
            ears = microphones or (0, 1)
            self._choose = partial(_ears_beside, reference_channel, microphones)
        self.channels = ears  # of the microphones
        self._ear_count = self._width = len(ears)
        self._columns = ears  # The channels that are taken: the microphones, and then any others.
        self.yaw, self.reference = Yaw(yaw_parts), Reference()
        self.reference_channel = reference_channel
        self.self_speech_tail = self_speech_tail
        self._spoke_from, self._spoke_until = 0.0, -math.inf
        self._rate = SAMPLE_RATE
        self._blocks = self._first_frame = 0
        self.time = 0.0
        self.damaged, self.clipped_seconds = 0, 0.0  # the sums over all blocks so far
        # Damaged, clipped and wrapped samples are counted here by the number of their block.
        self._damaged: Counter[int] = Counter()
        self._clipped: Counter[int] = Counter()
        self._wrapped: Counter[int] = Counter()
        self.reset()

    def push(
        self, samples: Array, sample_rate: int, *, robot_speaking: bool = False
    ) -> list[Block]:
        """The blocks that these samples complete."""
        samples = np.asarray(samples)
        check_samples(samples, sample_rate)
        columns = self._columns_of(samples.shape[1] if samples.ndim == 2 else 1)
        blocks = []
        if (sample_rate, columns) != (self._rate, self._columns):
            blocks = self.flush()
            self._rate = sample_rate
            self._take(columns)
        if self._chunks and self._chunks[0].dtype != samples.dtype:
            self._convert()
        start = self.time
        if not self._chunks:
            self._first_frame = round(start * sample_rate)
        self._chunks.append(samples.take(columns, axis=1))
        self.time += len(samples) / sample_rate
        if robot_speaking:
            if self._spoke_until + self.self_speech_tail <= self._blocks * UPDATE_SECONDS:
                self._spoke_from = start
            self._spoke_until = self.time
        # A hundred chunks may come in a second, so they wait until they could complete a block.
        samples_missing = (self._blocks + 1) * UPDATE_SAMPLES - self.time * SAMPLE_RATE
        if samples_missing < 2 or not len(samples):  # Empty chunks must not pile up.
            self._convert()
        return blocks + self._cut()

    def _convert(self) -> None:
        """Turn the chunks into floats at our rate."""
        chunks, self._chunks = self._chunks, []
        if not chunks:
            return
        with np.errstate(all="ignore"):
            ears = as_floats(np.concatenate(chunks)).astype(np.float32, copy=False)
        ears = self._checked(ears, self._first_frame)
        if self._rate != SAMPLE_RATE:
            self._resampler = self._resampler or soxr.ResampleStream(
                self._rate, SAMPLE_RATE, self._width
            )
            ears = self._resampler.resample_chunk(ears)
        self._put_aside(ears)

    def _put_aside(self, ears: Array) -> None:
        if len(ears):
            self._waiting.append(ears)
            self._count += len(ears)

    def flush(self) -> list[Block]:
        """The blocks that the resampler's last samples complete."""
        self._convert()
        if resampler := self._resampler:
            nothing = np.zeros((0, self._width), np.float32)
            self._put_aside(resampler.resample_chunk(nothing, last=True))
        self._resampler = None
        return self._cut()

    @property
    def remainder(self) -> Array:
        """The audio [microphones, samples] that is too short to make another block."""
        self._convert()
        return np.concatenate(self._waiting).T[: self._ear_count]

    def reset(self) -> None:
        """Silence stands in for what has been pushed and not yet given, so that time stays true."""
        self._resampler, self._chunks = None, []
        self._evidence_yaw: float | None = None
        self._past: Array | None = None
        self._last_frame = np.zeros((1, self._ear_count), np.float32)
        unheard = round(self.time * SAMPLE_RATE) - self._blocks * UPDATE_SAMPLES
        self._waiting = [np.zeros((max(unheard, 0), self._width), np.float32)]
        self._count = len(self._waiting[0])

    def _columns_of(self, count: int) -> tuple[int, ...]:
        ears = self._choose(count)
        spare = [x for x in range(count) if x not in ears]
        beyond = [x for x in spare[MAX_SPARE_CHANNELS:] if x == self.reference_channel]
        return (*ears, *spare[:MAX_SPARE_CHANNELS], *beyond)

    def _take(self, columns: tuple[int, ...]) -> None:
        """Take these channels from now on. What waits of the microphones stays."""
        if columns != self._columns:
            self._columns, self._width = columns, len(columns)
            self._waiting = [np.pad(self.remainder.T, ((0, 0), (0, self._width - self._ear_count)))]

    def _checked(self, samples: Array, first_frame: int) -> Array:
        """Count the bad samples before resampling blurs them, and zero the damaged."""
        ears, before = samples[:, : self._ear_count], self._last_frame
        self._last_frame = ears[-1:] if len(ears) else before
        size = np.abs(samples)
        if size.max(initial=np.abs(before).max()) < 0.5:  # Then no step exceeds full scale.
            return samples
        damaged, at_full_scale = ~(size <= LOUDEST), size >= FULL_SCALE
        with np.errstate(all="ignore"):
            steps = np.abs(np.diff(ears, axis=0, prepend=before))
        self._damaged.update(self._numbers(damaged, first_frame))
        self._clipped.update(self._numbers(at_full_scale & (size <= 1), first_frame))
        # Loud hiss leaps too. But it has more of the lesser steps, or of samples at full scale.
        self._wrapped.update(self._numbers(steps > WRAP_STEP, first_frame))
        self._wrapped.subtract(self._numbers((steps > 1) & (steps <= WRAP_STEP), first_frame))
        self._wrapped.subtract(self._numbers(at_full_scale, first_frame))
        return np.where(damaged, 0, samples)

    def _numbers(self, found: Array, first_frame: int) -> Counter[int]:
        """How many of the microphones' samples that were found belong to each block."""
        frames = first_frame + np.nonzero(found[:, : self._ear_count])[0]
        numbers = frames * SAMPLE_RATE // (self._rate * UPDATE_SAMPLES) + 1
        return Counter(np.maximum(numbers, self._blocks + 1).tolist())

    def _cut(self) -> list[Block]:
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
        wrapped_seconds = max(self._wrapped.pop(number, 0), 0) / self._ear_count / self._rate
        self.damaged += damaged
        self.clipped_seconds += clipped_seconds

        evidence_yaw, yaw = self.yaw.at(end - EVIDENCE_SECONDS), self.yaw.at(end)
        if evidence_yaw is None or yaw is None:
            evidence_yaw = yaw
        if evidence_yaw is not None and yaw is not None:
            evidence_yaw, yaw = self._turn_sign * evidence_yaw, self._turn_sign * yaw
        before, self._evidence_yaw = self._evidence_yaw, evidence_yaw
        turn = 0.0 if evidence_yaw is None or before is None else evidence_yaw - before

        hears_again = self._spoke_until + self.self_speech_tail + UPDATE_SECONDS
        self_speech = self._spoke_from + 1e-6 < end < hears_again - 1e-6
        ears, spare = audio[: self._ear_count], audio[self._ear_count :]
        block = Block(
            number=number,
            audio=0 * ears if self_speech else ears,
            clipped_seconds=clipped_seconds,
            wrapped_share=wrapped_seconds / UPDATE_SECONDS,
            damaged=damaged,
            self_speech=self_speech,
            unsilenced=ears if self_speech else None,
            yaw=yaw,
            evidence_yaw=evidence_yaw,
            turn=turn,
            yaw_problem=self.yaw.problem,
            pose=None if yaw is None else self.yaw.pose(end, self._on_base),
            spare=spare,
            spare_channels=self._columns[self._ear_count :],
            past=self._past,
        )
        self._past = block.audio
        return block


def check_samples(samples: Array, sample_rate: int) -> None:
    """Refuse what is no audio."""
    kind = samples.dtype.kind
    if samples.ndim not in (1, 2) or kind not in "fi" or (kind == "i" and samples.itemsize > 4):
        raise BiearError(
            "Samples must be floats, or signed integers of up to 32 bits, "
            "shaped [frames, channels]."
        )
    if not RATE_LIMITS[0] <= sample_rate <= RATE_LIMITS[1]:
        raise BiearError(
            f"A sample rate of {sample_rate} Hz is outside 8 to 384 kHz. Record at 16 or 48 kHz."
        )


def intake_for(config: ListenerConfig) -> Intake:
    """The intake that these settings describe."""
    yaw_parts = config.yaw_parts if isinstance(config, BodyConfig) else ()
    on_base = Pose(config.head_x_m, config.head_y_m, config.head_yaw_deg)
    microphones = _microphones(config)
    reference = _reference_channel(config, microphones)
    return Intake(
        microphones, yaw_parts, config.self_speech_tail, on_base, config.upside_down, reference
    )


def _reference_channel(
    config: ListenerConfig, microphones: tuple[int, ...] | MicArray
) -> int | None:
    """A preset's own counts only while its channels are in their usual order."""
    channel, has_topic = (
        config.reference_channel,
        isinstance(config, BodyConfig) and config.reference_topic,
    )
    if channel >= 0 and has_topic:
        raise BiearError("Set reference_channel or reference_topic, and not both.")
    if channel in (microphones.channels if isinstance(microphones, MicArray) else microphones):
        raise BiearError(
            f"reference_channel is {channel}, which is one of the microphones. Name the channel "
            "that has what the loudspeaker is given, counted from 0."
        )
    is_a_preset = isinstance(microphones, MicArray) and microphones.channel_count
    if channel == PRESETS_REFERENCE and is_a_preset and not has_topic:
        assert isinstance(microphones, MicArray)
        return PRESETS[microphones.name.removeprefix("array:")].reference_channel
    return channel if channel >= 0 else None


def _ears_beside(reference: int | None, channels: tuple[int, ...], count: int) -> tuple[int, ...]:
    """Of three channels, the two that are not the reference need no naming."""
    if not channels and count > 2 and reference is not None and reference >= count:
        raise BiearError(
            f"The audio has {count} channels, so reference_channel must be below {count}."
        )
    others = tuple(x for x in range(min(count, MAX_CHANNELS)) if x != reference)
    if not channels and len(others) < count == 2:
        raise BiearError(
            f"Beside the reference in channel {reference}, the audio has only one microphone, "
            "and a direction needs two."
        )
    return others if len(others) == 2 and not channels else choose_ears(count, channels)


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


def _array_channels(array: MicArray, count: int) -> tuple[int, ...]:
    """The array's channels, if audio with this many has them."""
    if count > MAX_CHANNELS:
        choose_ears(count, ())
    if count > max(array.channels):
        return array.channels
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
