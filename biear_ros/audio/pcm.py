"""Raw PCM as drivers publish it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from biear_ros.audio.ears import MAX_CHANNELS
from biear_ros.audio.sample_format import SampleFormat, parse_sample_format
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError
from biear_ros.units import RATE_LIMITS, Array

DRIVER_REMEDY = "Start audio_capture with format:=wave channels:=2, or all of an array's channels."
# mgonzs13's audio_common_msgs numbers its formats as PortAudio does, and has a field for each.
PORTAUDIO_FORMATS = {
    1: ("F32LE", "float32_data"),
    2: ("S32LE", "int32_data"),
    8: ("S16LE", "int16_data"),
    16: ("S8", "int8_data"),
    32: ("U8", "uint8_data"),
}


@dataclass(frozen=True)
class PcmFormat:
    """Interleaved samples, in a format that is named as GStreamer or ALSA names it."""

    sample_format: str
    sample_rate: int
    channels: int

    def __post_init__(self) -> None:
        parse_sample_format(self.sample_format)
        if (
            not 1 <= self.channels <= MAX_CHANNELS
            or not RATE_LIMITS[0] <= self.sample_rate <= RATE_LIMITS[1]
        ):
            raise BiearError(
                f"The audio has {self.channels} channels at {self.sample_rate} Hz. "
                f"Record from 2 to {MAX_CHANNELS} channels, at 8 to 384 kHz."
            )

    @classmethod
    def from_info(cls, info: Any) -> "PcmFormat":
        """Read the format from an AudioInfo message of either flavour."""
        if hasattr(info, "rate"):
            if info.format not in PORTAUDIO_FORMATS:
                raise BiearError(
                    f"The audio has PortAudio's format {info.format}, for which its message has "
                    "no field. Start the driver with format:=8, which is 16 bits."
                )
            return _described(PORTAUDIO_FORMATS[info.format][0], info.rate, info.channels)
        if info.coding_format.lower() not in ("wave", "wav", "pcm", "raw", ""):
            raise BiearError(
                f"The audio is {info.coding_format}-coded, and directions need raw stereo PCM. "
                + DRIVER_REMEDY
            )
        return _described(info.sample_format, info.sample_rate, info.channels)

    @classmethod
    def from_config(cls, config: RecordingConfig) -> "PcmFormat | None":
        """Read the format from the settings that replace audio_info, or None if they are unset."""
        given = (config.sample_format, config.sample_rate, config.channel_count)
        if any(given) and not all(given):
            raise BiearError("Set all of sample_format, sample_rate and channel_count, or none.")
        return cls(*given) if all(given) else None

    @cached_property
    def sample(self) -> SampleFormat:
        """How one sample is stored."""
        return parse_sample_format(self.sample_format)

    @cached_property
    def frame_bytes(self) -> int:
        """Bytes in one sample of every channel."""
        return self.channels * self.sample.width_bytes

    def duration_ns(self, size: int) -> int:
        """The duration of the whole frames in `size` bytes."""
        return size // self.frame_bytes * 10**9 // self.sample_rate

    def decode(self, data: bytes) -> Array:
        """Whole frames [frames, channels], as floats at full scale ±1 or as signed integers."""
        kind, bits, width, big_endian = self.sample
        if kind != "U" and bits in (8, 16, 32, 64):
            dtype = f"{'>' if big_endian else '<'}{'f' if kind == 'F' else 'i'}{width}"
            return np.frombuffer(data, dtype).reshape(-1, self.channels)
        octets = np.frombuffer(data, np.uint8).reshape(-1, width)
        if big_endian:
            octets = octets[:, ::-1]
        padded = np.zeros((len(octets), 4), np.uint8)
        padded[:, :width] = octets
        words = padded.view("<u4") << np.uint32(32 - bits)  # Any padding bits fall off the top.
        if kind == "U":
            words ^= np.uint32(2**31)
        return words.view("<i4").reshape(-1, self.channels)


_described = lru_cache(maxsize=4)(PcmFormat)


class Reading(NamedTuple):
    """One measurement of a joint's or the base's angle, positive to the left."""

    part: str
    stamp_ns: int
    degrees: float
    base: tuple[float, float, float] | None = None  # odometry's own x, y and yaw in degrees
    frame: str = ""  # of those


@dataclass(frozen=True)
class Packet:
    """A chunk of a stream. It may end in the middle of a sample."""

    data: bytes
    format: PcmFormat
    stamp_ns: int = 0  # the time of the first sample, if the source gave one
    arrival_ns: int = 0  # the time of the last sample; in a file, it counts from the start
    robot_speaking: bool = False
    yaws: tuple[Reading, ...] = ()  # the readings that arrived with it, whatever their stamps
    reference: tuple["Packet", ...] = ()  # likewise, the stamped chunks of a reference topic

    @property
    def start_ns(self) -> int:
        """The time of the first sample: the stamp, or else an estimate from the arrival."""
        return self.stamp_ns or self.arrival_ns - self.format.duration_ns(len(self.data))


def as_floats(samples: Array) -> Array:
    """Scale signed integers so that full scale is ±1. Floats are left as they are."""
    return samples * 2.0 ** (1 - 8 * samples.itemsize) if samples.dtype.kind == "i" else samples


def payload(message: Any) -> tuple[bytes, int, Any]:
    """Split any audio message into its bytes, its stamp (or 0) and its AudioInfo (or None)."""
    stamp = nanoseconds(message.header.stamp) if hasattr(message, "header") else 0
    audio = getattr(message, "audio", message)
    info, audio = getattr(audio, "info", None), getattr(audio, "audio_data", audio)
    if hasattr(audio, "data"):
        return bytes(audio.data), stamp, info
    arrays = (getattr(audio, field) for _, field in PORTAUDIO_FORMATS.values())
    return bytes(max(arrays, key=len)), stamp, info


def nanoseconds(stamp: Any) -> int:
    """Convert a message's stamp to nanoseconds."""
    return int(stamp.sec * 10**9 + stamp.nanosec)


def has_mp3_bitrate(info: Any) -> bool:
    """Whether an AudioInfo is audio_capture's, which states its mp3's kbit/s for raw audio too."""
    return 0 < getattr(info, "bitrate", 0) < RATE_LIMITS[0]


def info_topic(audio_topic: str) -> str:
    """The AudioInfo topic that goes with an audio topic."""
    return "/".join([*audio_topic.split("/")[:-1], "audio_info"])


def unknown_format(topic: str) -> str:
    """The error message for audio whose format is not known."""
    return (
        f"No {info_topic(topic)} says what format the audio on {topic} has. Give it with "
        "sample_format, sample_rate and channel_count, such as S16LE, 16000 and 2."
    )
