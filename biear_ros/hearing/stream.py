"""Feeding a listener from packets, and tying its count of samples to their clock."""

from typing import Generic, Protocol, TypeVar

from biear_ros.audio.pcm import Packet
from biear_ros.units import Array

JUMP_NS = 1_000_000_000  # stamps that are further out than this begin a new scene
T = TypeVar("T")


class Hearer(Protocol[T]):
    """A listener, or just its intake."""

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""

    def push(self, samples: Array, sample_rate: int) -> list[T]:
        """Something for each update that these samples complete."""

    def reset(self) -> None:
        """Forget all audio so far."""


class Stream(Generic[T]):
    """One topic, bag or file, as heard by one listener."""

    def __init__(self, listener: Hearer[T]) -> None:
        self._listener = listener
        self._previous: Packet | None = None
        self._partial = b""
        self._next_ns = 0  # when the next packet should start
        self._origin_ns = 0  # the clock's time at the listener's time zero

    def push(self, packet: Packet) -> list[T]:
        """Hear a packet. One that comes twice is heard once."""
        previous, self._previous = self._previous, packet
        pcm = packet.format
        if previous is not None and packet.stamp_ns:
            if (packet.stamp_ns, packet.data) == (previous.stamp_ns, previous.data) and any(
                packet.data
            ):
                return []
            stuck = packet.stamp_ns == previous.stamp_ns
            if previous.stamp_ns and not stuck and abs(packet.stamp_ns - self._next_ns) > JUMP_NS:
                self.restart()
        if previous is not None and pcm != previous.format:
            self._partial = b""
        data = self._partial + packet.data
        whole = len(data) - len(data) % pcm.frame_bytes
        self._partial = data[whole:]
        updates = self._listener.push(pcm.decode(data[:whole]), pcm.sample_rate)
        duration_ns = pcm.duration_ns(whole)
        self._next_ns = packet.stamp_ns + duration_ns if packet.stamp_ns else packet.arrival_ns
        self._origin_ns = self._next_ns - round(self._listener.time * 1e9)
        return updates

    def restart(self) -> None:
        """The audio that comes next does not follow on from the last."""
        self._listener.reset()
        self._partial = b""

    def stamp_ns(self, seconds: float) -> int:
        """A time of the latest updates, on the packets' clock."""
        return max(self._origin_ns + round(seconds * 1e9), 0)
