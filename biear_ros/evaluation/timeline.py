"""When each update of a recording is, on the bag's clock and from its first sample."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from biear_ros.audio.pcm import Packet
from biear_ros.config import ListenerConfig
from biear_ros.ingest.intake import intake_for
from biear_ros.ingest.stream import JUMP_NS, Stream
from biear_ros.types import Block, Pose
from biear_ros.units import UPDATE_SECONDS, Array

LONGEST_GAP_NS = 3600 * 10**9  # A longer jump in the stamps means that the clock was set.


@dataclass(frozen=True)
class Moment:
    """The end of one update."""

    seconds: float  # counted from the first sample, including any audio that was lost
    stamp_ns: int
    arrival_ns: int
    audio: Array | None = None  # [microphones, UPDATE_SAMPLES]
    yaw: float | None = None  # of the head, in degrees that do not wrap
    pose: Pose | None = None

    def clock(self, now: float) -> Callable[[float], int]:
        """A function from the listener's times to stamps. This moment is the listener's `now`."""
        return lambda seconds: max(self.stamp_ns + round((seconds - now) * 1e9), 0)


class Timeline:
    """Gives a moment for each update that a listener makes of the same packets."""

    def __init__(self, config: ListenerConfig) -> None:
        self._intake = intake_for(config)
        self._stream = Stream(self._intake)
        self._arrival_ns = self._stamp_ns = 0
        self._stamped_at = self._lost = 0.0

    def push(self, packet: Packet) -> list[Moment]:
        """The moments that a packet completes."""
        if packet.stamp_ns not in (0, self._stamp_ns):
            step, now = packet.stamp_ns - self._stamp_ns, self._intake.time
            if self._stamp_ns and -JUMP_NS < step < LONGEST_GAP_NS:
                self._lost += step / 1e9 - (now - self._stamped_at)
            self._stamp_ns, self._stamped_at = packet.stamp_ns, now
        self._arrival_ns = packet.arrival_ns
        return list(map(self._moment, self._stream.push(packet)))

    def flush(self) -> list[Moment]:
        """The last moments, at the end of the input."""
        return list(map(self._moment, self._intake.flush()))

    def _moment(self, block: Block) -> Moment:
        heard = block.number * UPDATE_SECONDS
        seconds = round(heard + max(self._lost, 0), 4)
        stamp_ns = self._stream.stamp_ns(heard)
        return Moment(seconds, stamp_ns, self._arrival_ns, block.audio, block.yaw, block.pose)


def moments(packets: Iterable[Packet], config: ListenerConfig) -> Iterator[Moment]:
    """The moments of a whole recording."""
    timeline = Timeline(config)
    for packet in packets:
        yield from timeline.push(packet)
    yield from timeline.flush()
