"""The messages of a reference topic, live or in a bag, as packets on the microphones' clock."""

from collections import deque
from dataclasses import replace
from typing import Any

from biear_ros.audio.pcm import Packet, PcmFormat, info_topic, payload
from biear_ros.config import BodyConfig
from biear_ros.errors import BiearError

MAX_WAITING = 1000  # This many chunks are kept while their format is not known, or no audio comes.
SAME_CLOCK_NS = 10**9  # A stamp that is further from the microphones' is of another clock.
CAPTURED_NS = 10**8  # An unstamped chunk may have begun this long before it came.


def reference_format(config: BodyConfig) -> PcmFormat | None:
    """The format that the setting `reference_format` gives, if it is set."""
    if not (words := config.reference_format.replace(",", " ").split()):
        return None
    if len(words) != 3 or not all(x.isdecimal() for x in words[1:]):
        raise BiearError("reference_format is a sample format, a rate and channels: S16LE,22050,1.")
    return PcmFormat(words[0], int(words[1]), int(words[2]))


class ReferenceChunks:
    """A format within a message wins over `reference_format`, and that over `audio_info`."""

    def __init__(self, config: BodyConfig) -> None:
        self._topic, self._stated = config.reference_topic, reference_format(config)
        self._format = self._stated
        self._waiting: deque[tuple[bytes, int, int]] = deque(maxlen=MAX_WAITING)
        self._partial = b""
        self._stamps_fit = False
        self._refusal = ""
        self.stamped_end_ns = 0  # of the latest chunk, if its stamp is on the microphones' clock

    @property
    def problem(self) -> str:
        """Why the chunks that have come cannot be used."""
        if self._format or not self._waiting:
            return ""
        cause = self._refusal or f"No {info_topic(self._topic)} says what format it has."
        remedy = "Set reference_format, such as S16LE,22050,1."
        return f"The reference on {self._topic} cannot be read. {cause} {remedy}"

    def describe(self, info: Any, within_a_message: bool = False) -> None:
        """Take in an AudioInfo."""
        if within_a_message or not self._stated:
            try:
                self._format, self._refusal = PcmFormat.from_info(info), ""
            except BiearError:
                self._format, self._refusal = None, "It is not raw PCM."

    def note(self, message: Any, now_ns: int) -> None:
        """Take in a chunk. `now_ns` is the end of the microphones' latest, or else 0."""
        data, stamp_ns, info = payload(message)
        if info:
            self.describe(info, within_a_message=True)
        lead_ns = stamp_ns - now_ns
        # A sentence that is published at once has stamps far ahead, after one that fits.
        runs_ahead = self._stamps_fit and lead_ns > 0
        self._stamps_fit = bool(stamp_ns) and (
            abs(lead_ns) < SAME_CLOCK_NS or runs_ahead or not now_ns
        )
        self._waiting.append((data, stamp_ns * self._stamps_fit, now_ns))
        duration_ns = self._format.duration_ns(len(data)) if self._format else 0
        self.stamped_end_ns = (stamp_ns + duration_ns) * self._stamps_fit

    def with_reference(self, packet: Packet) -> Packet:
        """The packet with the chunks that have come since the last call."""
        if not (pcm := self._format) or not self._waiting:
            return packet
        chunks = []
        for data, stamp_ns, now_ns in self._waiting:
            joined = self._partial + data
            whole = len(joined) - len(joined) % pcm.frame_bytes
            self._partial = joined[whole:]
            guess_ns = (now_ns or packet.start_ns) - min(pcm.duration_ns(whole), CAPTURED_NS)
            chunks.append(Packet(joined[:whole], pcm, stamp_ns or guess_ns))
        self._waiting.clear()
        return replace(packet, reference=tuple(chunks))
