"""From an audio topic's messages to packets of a known format, without falling behind."""

import math
import time
from collections import deque
from typing import Any, NamedTuple

from rclpy.node import Node

from biear_ros.audio.body import Body
from biear_ros.audio.pcm import Packet, payload
from biear_ros.config import NodeConfig
from biear_ros.nodes.audio_format import AudioFormat
from biear_ros.nodes.audio_topics import OTHER_FLAVOUR, AudioTopics
from biear_ros.nodes.body_input import BodyTopics
from biear_ros.nodes.hearing import Hearing
from biear_ros.nodes.inbox import Inbox, ReceivedMessage
from biear_ros.nodes.reference_input import INFO_ROLE, ROLE, ReferenceInput
from biear_ros.nodes.senders import ChunkLabel, Sender, Senders

HELD_BYTES = 2_000_000  # This much audio is kept while its format is not known, and for this long.
HELD_NS = 2_000_000_000
STALE_SECONDS = 1.0
KEPT_SHARE = 0.1  # This share of max_lag is still heard when the rest is dropped.
GAP_NS = 500_000_000  # This much lost audio ends an utterance, as a pause of this length does.
REFERENCE_WAIT_SECONDS = 0.15
EMPTY_CHUNKS = 10  # This many in a row are a fault.


class _Held(NamedTuple):
    data: bytes
    stamp_ns: int
    arrival_ns: int
    robot_speaking: bool
    sent_ns: int
    sequence: int | None
    end_ns: int
    due: float  # It waits for its reference until this time of the monotonic clock.


class AudioInput:
    """Feeds the hearing, and ends its utterances where the audio breaks off."""

    def __init__(self, node: Node, inbox: Inbox, config: NodeConfig, hearing: Hearing) -> None:
        self._clock, self._config = node.get_clock(), config
        self._hearing, self._stream = hearing, hearing.stream
        self._next_stamp_ns = 0  # of a chunk that follows on from the last one heard; 0 if unknown
        self._overdue = math.inf  # From this time of the monotonic clock, the audio has stopped.
        self.reference = ReferenceInput(node, inbox, config)
        self._latest_ns = 0  # the end of the latest chunk that has come, on its own clock
        self.topics = AudioTopics(node, inbox, config.audio_topic, self.reference.topic)
        self.body = Body(config)
        self.body_topics = BodyTopics(node, inbox, config, self.body)
        self.format = AudioFormat(config)
        self._senders = Senders()
        self._followed: Sender | None = None
        self._ignored: Sender | None = None
        self._contested_info: Any = None  # It may describe the publisher that is ignored.
        self._held: deque[_Held] = deque()
        self._held_bytes = self._empty = 0
        self.problem = ""  # why the last chunk could not be heard
        self.received = -STALE_SECONDS  # the time of the last chunk, on the monotonic clock
        self.dropped_seconds = 0.0

    @property
    def flowing(self) -> bool:
        """Whether chunks are coming."""
        return time.monotonic() - self.received < STALE_SECONDS

    @property
    def warnings(self) -> list[str]:
        """The present faults of the topics that do not stop the hearing."""
        crowding = self._senders.warning(self.topics.topic, self.topics.publishers)
        order = self.format.order_warning() if self.topics.from_audio_capture else ""
        of_audio = (crowding, order, self.topics.warning, self.format.warning)
        return [x for x in (*of_audio, self.body_topics.warning, self.reference.warning) if x]

    def discover(self) -> None:
        """Follow the graph."""
        before, channels_before = self.topics.topic, self.topics.channels
        self.body_topics.discover()
        self.reference.discover()
        self.topics.discover(self.flowing)
        if self.topics.topic != before:
            self.format = AudioFormat(self._config)
        if self.topics.channels != channels_before:  # Earlier chunks have other channels.
            while self._held:
                self._take()
            self._stream.restart()
        if self._followed and len(self.topics.publishers) == 1:
            self._followed.name = self.topics.publishers[0]

    def close(self) -> None:
        """Stop receiving."""
        self.topics.close()
        self.body_topics.close()
        self.reference.close()

    def read(self, received: list[ReceivedMessage], max_lag: float) -> None:
        """Hear all that has waited. Its lag is by the publisher's clock, which need not be ours."""
        if received := self.topics.joined(received, self.format.stand_in):
            self._read(received, max_lag)
        elif self._held:
            self._release(time.time_ns(), drop=False)
        if time.monotonic() > self._overdue:
            self._break_off()

    def _read(self, received: list[ReceivedMessage], max_lag: float) -> None:
        publishers = self.topics.count("audio")
        received = [x for x in received if x.role != "audio" or self._is_followed(x, publishers)]
        sent = [item.sent_ns for item in received if item.role == "audio"]
        behind = sent and 0 < max_lag * 1e9 < sent[-1] - sent[0]
        oldest = sent[-1] - KEPT_SHARE * max_lag * 1e9 if behind else 0
        now = self._clock.now().nanoseconds
        # A yaw has its own stamp, and helps the sooner it is known.
        for item in sorted(received, key=lambda x: x.role not in ("joint", "odometry")):
            if item.role == "info":
                self._describe(item.message)
            elif item.role == "audio":
                self._hold(item, now)
            elif item.role in (ROLE, INFO_ROLE):
                self.reference.note(item, self._latest_ns)
            else:
                arrival = now if self._clock.ros_time_is_active else item.received_ns
                self.body_topics.note(item.role, item.message, arrival)
            self._release(item.received_ns, drop=item.sent_ns < oldest)
        if sent:
            self.received = time.monotonic()

    def _is_followed(self, item: ReceivedMessage, publishers: int) -> bool:
        data, stamp, _ = payload(item.message)
        pcm, header = self.format.pcm, getattr(item.message, "header", None)
        label = ChunkLabel(
            frame_id=header.frame_id if header else "",
            sequence=item.sequence,
            start_ns=stamp or item.sent_ns,
            duration_ns=pcm.duration_ns(len(data)) if pcm else 0,
            received_ns=item.received_ns,
        )
        sender = self._senders.identify(label, publishers)
        if sender is not self._senders.active[0]:
            self._ignored = sender
            return False
        if sender is not self._followed:
            if sender is self._ignored:  # Other microphones take over, so no track goes on.
                self._stream.restart()
            if self._contested_info:
                self.format.describe(self._contested_info)
            self._followed, self._ignored, self._contested_info = sender, None, None
        return True

    def _describe(self, info: Any) -> None:
        if self.flowing and self.format.pcm and self.topics.count("info") > 1:
            if info != self.format.info:
                self._contested_info = info
        else:
            self.format.describe(info)

    def _hold(self, item: ReceivedMessage, now: int) -> None:
        data, stamp, info = payload(item.message)
        if info:
            self.format.describe(info)
        self._empty = 0 if data else self._empty + 1
        while self._held and (
            self._held_bytes > HELD_BYTES or now - self._held[0].arrival_ns > HELD_NS
        ):
            self._take()
        # The pace at which a bag or a simulation sends says nothing of its sample rate.
        real_time = not (self._clock.ros_time_is_active or self.topics.played_from_bag)
        sent_ns = item.sent_ns if real_time else 0
        duration_ns = self.format.pcm.duration_ns(len(data)) if self.format.pcm else 0
        self._latest_ns = stamp + duration_ns if stamp else now
        due = time.monotonic() + REFERENCE_WAIT_SECONDS
        self._held.append(
            _Held(data, stamp, now, self.body.spoke(), sent_ns, item.sequence, self._latest_ns, due)
        )
        self._held_bytes += len(data) + 100

    def _release(self, received_ns: int, drop: bool) -> None:
        while (pcm := self.format.pcm) and self._held:
            first = self._held[0]
            if self.reference.trails(first.end_ns) and time.monotonic() < first.due:
                break
            data, stamp, arrival, spoke, sent_ns, sequence, *_ = self._take()
            packet = self.body.with_readings(Packet(data, pcm, stamp, arrival, spoke))
            packet = self.reference.chunks.with_reference(packet)
            self.format.measure(packet, sent_ns, sequence)
            if self.format.wrong_rate:
                if self.problem != self.format.wrong_rate:
                    self._stream.restart()
                self.problem = self.format.wrong_rate
                self._stream.skip(packet)
            elif drop:
                self._break_off()
                self._stream.skip(packet)
                self.dropped_seconds += pcm.duration_ns(len(data)) / 1e9
            else:
                self._hear(packet, received_ns)
        if self._empty >= EMPTY_CHUNKS:
            self.problem = f"The chunks on {self.topics.topic} are empty. Perhaps: {OTHER_FLAVOUR}"
        elif not self.format.pcm:
            self.problem = self.format.why_unknown(self.topics.topic)

    def _hear(self, packet: Packet, received_ns: int) -> None:
        if self._next_stamp_ns and packet.stamp_ns - self._next_stamp_ns > GAP_NS:
            self._break_off()
        duration_ns = packet.format.duration_ns(len(packet.data))
        self._next_stamp_ns = packet.stamp_ns + duration_ns if packet.stamp_ns else 0
        updated = self._hearing.hear(packet, received_ns)
        self.problem = self._hearing.problem
        if updated:
            self._overdue = time.monotonic() + duration_ns / 1e9 + STALE_SECONDS

    def _break_off(self) -> None:
        self._overdue = math.inf
        self._hearing.end_utterances()

    def _take(self) -> _Held:
        self._held_bytes -= len(self._held[0].data) + 100
        return self._held.popleft()
