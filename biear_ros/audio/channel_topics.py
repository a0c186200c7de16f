"""Joining the topics audio/channel0, audio/channel1, … into one stream.

respeaker_ros2 publishes each channel on a topic of its own, with no stamp and no audio_info. It
sends the channels of one chunk in turn, so their times tell which messages belong together.
"""

import re
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biear_ros.audio.pcm import PcmFormat

MAX_TOPICS = 16
MAX_WAITING_CHUNKS = 1000  # of one channel, while another's are missing
DRIVER_FORMAT = PcmFormat("S16LE", 16_000, 1)
ASSUMED_FORMAT = (
    "No audio_info describes the channel topics, so they are taken to be respeaker_ros2's 16 bits "
    "at 16 kHz. To confirm or correct that, set sample_format, sample_rate and channel_count, "
    "such as S16LE, 16000 and 6."
)
_CHANNEL_TOPIC = re.compile(r"(.+)/channel([0-9]|1[0-5])")


class _Chunk(NamedTuple):
    data: bytes
    time_ns: int


def parent_topic(topic: str) -> str:
    """`audio` for `audio/channel1`. Any other topic is its own parent."""
    found = _CHANNEL_TOPIC.fullmatch(topic)
    return found[1] if found else topic


def channel_topics(parent: str) -> dict[str, int]:
    """The topics that the channels of `parent` would have, with their numbers."""
    return {f"{parent}/channel{channel}": channel for channel in range(MAX_TOPICS)}


def too_few_channels(parent: str) -> str:
    """The error message for a driver's mono topic that has fewer than two channel topics."""
    return (
        f"{parent} has only respeaker_ros2's processed mono, which gives no direction. Its raw "
        f"microphones are on {parent}/channel1 to {parent}/channel4, and a bag needs those topics. "
        "If the driver has none, flash the ReSpeaker's firmware with six channels."
    )


class ChannelJoiner:
    """Interleaves the channels' chunks. A channel that has no topic is silent."""

    def __init__(self, channels: Collection[int], pcm: PcmFormat | None) -> None:
        """`pcm` gives the sample format and rate, if they are known."""
        self.format = replace(pcm or DRIVER_FORMAT, channels=max(channels) + 1)
        self._waiting: dict[int, deque[_Chunk]] = {
            channel: deque(maxlen=MAX_WAITING_CHUNKS) for channel in sorted(channels)
        }

    def add(self, channel: int, data: bytes, time_ns: int) -> bytes:
        """Take in a message with its time of sending or arrival, and give any chunk it completes.

        If one channel has lost a chunk, the others' are dropped, so that all stay in step.
        """
        self._waiting[channel].append(_Chunk(data, time_ns))
        queues = list(self._waiting.values())
        while all(queues):
            if self._belong_together([queue[0] for queue in queues]):
                return self._interleaved()
            min(queues, key=lambda queue: queue[0].time_ns).popleft()
        return b""

    def _belong_together(self, chunks: list[_Chunk]) -> bool:
        if len({len(chunk.data) for chunk in chunks}) > 1:
            return False
        times = [chunk.time_ns for chunk in chunks]
        duration_ns = self.format.duration_ns(len(chunks[0].data) * self.format.channels)
        if max(times) - min(times) < duration_ns / 2:
            return True
        # A driver that stalls between two channels still sends all of one chunk before the next.
        next_times = [queue[1].time_ns for queue in self._waiting.values() if len(queue) > 1]
        return times == sorted(times) and all(time > times[-1] for time in next_times)

    def _interleaved(self) -> bytes:
        chunks = {channel: queue.popleft().data for channel, queue in self._waiting.items()}
        width = self.format.sample.width_bytes
        frames = min(map(len, chunks.values())) // width
        octets = np.zeros((frames, self.format.channels, width), np.uint8)
        for channel, data in chunks.items():
            octets[:, channel] = np.frombuffer(data, np.uint8, frames * width).reshape(-1, width)
        return octets.tobytes()
