"""Feeding a listener from packets, and tying its count of samples to their clock."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from biear_ros.audio.clock import Origin
from biear_ros.audio.pcm import Packet
from biear_ros.ingest.reference import MAX_AHEAD, Reference
from biear_ros.ingest.yaw import Yaw
from biear_ros.units import SAMPLE_RATE, Array

JUMP_NS = 1_000_000_000  # Stamps that are further out than this begin a new scene.
UNSTAMPED_JUMP_NS = 5 * JUMP_NS  # A network may hold chunks up for longer.
GAP_NS = 5_000_000  # A smaller step in time is drift, and a larger one is lost audio.
REFERENCE_GAP_NS = 80_000_000  # A smaller one may be jitter, and the echo's canceller follows it.
USUAL_CHUNKS = 8  # After this many chunks of one size, a chunk of another is taken to be damaged.
T = TypeVar("T")


class Receiver(Protocol[T]):
    """A listener, or just its intake."""

    yaw: Yaw
    reference: Reference

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""

    def push(self, samples: Array, sample_rate: int, *, robot_speaking: bool) -> list[T]:
        """Something for each update that these samples complete."""

    def reset(self) -> None:
        """Forget all audio so far."""


class Stream(Generic[T]):
    """One topic, bag or file, as heard by one listener."""

    def __init__(self, listener: Receiver[T], reset: Callable[[], None] | None = None) -> None:
        """At a restart it calls `reset`, if that is given, in place of the listener's own."""
        self._listener, self._reset = listener, reset
        self._previous: Packet | None = None
        self._partial = b""
        self._usual_size = self._usual_count = 0
        self._origin_ns = 0  # the clock's time at the listener's time zero
        self._steady, self._steady_ns = Origin(), 0
        self._clock = ""  # which of a packet's times `_steady` follows
        self.lost_seconds = 0.0  # missing between packets, by their times
        self.doubled = self.restarts = 0

    def push(self, packet: Packet) -> list[T]:
        """Hear a packet. One that comes twice is heard once."""
        previous, pcm, stamp = self._previous, packet.format, packet.stamp_ns
        self._take_readings(packet)
        stuck = bool(previous and stamp and stamp == previous.stamp_ns)
        if previous and stuck and packet.data == previous.data and any(packet.data):
            self.doubled += 1
            return []
        if previous and not stuck and self._jumps(previous, packet):
            self.restarts += 1
            self.restart()
        carried = self._previous and (stuck or not stamp)
        origin = self._origin_ns if carried else packet.start_ns - self._listener.time * 1e9
        self._listener.yaw.origin = origin / 1e9
        if self._previous and stamp and origin - self._origin_ns > REFERENCE_GAP_NS:
            self._listener.reference.missing += round(
                (origin - self._origin_ns) * SAMPLE_RATE / 1e9
            )
        self._take_reference(packet, origin)
        data = self._whole_frames(packet)
        samples, speaking = pcm.decode(data), packet.robot_speaking
        updates = self._listener.push(samples, pcm.sample_rate, robot_speaking=speaking)
        if not stuck:  # Where the stamps stand still, the count of samples knows better.
            self._follow(stamp + pcm.duration_ns(len(data)) if stamp else packet.arrival_ns, packet)
        return updates

    def skip(self, packet: Packet) -> None:
        """Leave a packet unheard. It may end in the middle of a sample."""
        self._take_readings(packet)
        self._take_reference(packet, self._origin_ns)
        duration_ns = packet.format.duration_ns(len(self._whole_frames(packet)))
        self._origin_ns += duration_ns
        self._listener.reference.missing += duration_ns * SAMPLE_RATE // 10**9
        self._steady, self._steady_ns = Origin(), 0

    def restart(self) -> None:
        """The audio that comes next does not follow on from the last."""
        (self._reset or self._listener.reset)()
        self._partial, self._previous = b"", None
        self._steady, self._steady_ns = Origin(), 0

    def use(self, listener: Receiver[T]) -> None:
        """Go on with another listener, which has its own count of samples."""
        self._origin_ns += round((self._listener.time - listener.time) * 1e9)
        self._steady, self._steady_ns = Origin(), 0
        self._listener = listener

    def _take_readings(self, packet: Packet) -> None:
        for reading in packet.yaws:
            yaw, seconds = self._listener.yaw, reading.stamp_ns / 1e9
            if reading.base:
                yaw.add_odometry(seconds, reading.degrees, reading.base)
                yaw.base.frame = reading.frame
            else:
                yaw.add(reading.part, seconds, reading.degrees)

    def _take_reference(self, packet: Packet, origin_ns: float) -> None:
        now = self._listener.time
        for chunk in packet.reference:
            due = (chunk.stamp_ns - origin_ns) / 1e9
            is_possible = -JUMP_NS / 1e9 < due - now < MAX_AHEAD / SAMPLE_RATE
            samples, rate = chunk.format.decode(chunk.data), chunk.format.sample_rate
            self._listener.reference.add(samples, rate, due if is_possible else now)

    def _jumps(self, previous: Packet, packet: Packet) -> bool:
        if packet.stamp_ns and previous.stamp_ns:
            return abs(packet.stamp_ns - self.stamp_ns(self._listener.time)) > JUMP_NS
        waited = packet.arrival_ns - previous.arrival_ns
        late = waited - packet.format.duration_ns(len(packet.data))
        return bool(previous.arrival_ns) and (waited < -JUMP_NS or late > UNSTAMPED_JUMP_NS)

    def _whole_frames(self, packet: Packet) -> bytes:
        size, frame = len(packet.data), packet.format.frame_bytes
        usual = size == self._usual_size and self._usual_count >= USUAL_CHUNKS
        # One truncated chunk would otherwise leave every later sample cut in the wrong place.
        if usual or (self._previous and packet.format != self._previous.format):
            self._partial = b""
        if not self._partial and not size % frame:
            self._usual_count = self._usual_count + 1 if size == self._usual_size else 1
            self._usual_size = size
        elif self._partial:
            self._usual_count = 0
        self._previous = packet
        data = self._partial + packet.data
        whole = len(data) - len(data) % frame
        self._partial = data[whole:]
        return data[:whole]

    def _follow(self, end_ns: int, packet: Packet) -> None:
        heard = self._listener.time
        clock = "stamp" if packet.stamp_ns else "arrival" if packet.arrival_ns else "none"
        if clock != self._clock:  # The difference between two clocks is not lost audio.
            self._steady, self._steady_ns, self._clock = Origin(), 0, clock
        steady = self._steady.update(heard, end_ns)
        if self._steady_ns and steady - self._steady_ns > GAP_NS:
            self.lost_seconds += (steady - self._steady_ns) / 1e9
        self._steady_ns = steady
        self._origin_ns = end_ns - round(heard * 1e9) if packet.stamp_ns else steady

    def stamp_ns(self, seconds: float) -> int:
        """A time of the latest updates, on the packets' clock."""
        return max(self._origin_ns + round(seconds * 1e9), 0)
