"""The format of a live stream: what audio_info or the parameters say, and whether that is true."""

from typing import Any

from biear_ros.audio.pcm import Packet, PcmFormat, unknown_format
from biear_ros.audio.rate import RateMeter
from biear_ros.audio.sample_width import wrong_width
from biear_ros.config import NodeConfig
from biear_ros.errors import BiearError
from biear_ros.microphones.channel_order import order_warning

# Audio without stamps that comes this many times too fast may well be a recording being played.
PLAYING_SPEEDS = (0.25, 0.5, 1.5, 2.0, 4.0)


class AudioFormat:
    """audio_info wins over the parameters, unless the stream proves to have the rate they give."""

    def __init__(self, config: NodeConfig) -> None:
        self._config = config
        self.stand_in = self.pcm = PcmFormat.from_config(config)
        self._meter = RateMeter() if config.check_sample_rate else None
        self.info: Any = None  # the latest AudioInfo
        self._refusal = ""  # why that cannot be used
        self._disproved: PcmFormat | None = None
        self._wrong_widths: dict[PcmFormat, str] = {}  # Quiet chunks do not show one again.
        self._order_warnings: dict[int, str] = {}  # by the number of channels
        self.wrong_rate = ""  # why the audio can give no directions
        self.warning = ""  # the same, where the speed of a player may be all that is wrong

    def describe(self, info: Any) -> None:
        """Take in an AudioInfo, or the format of joined channel topics."""
        self.info = info
        try:
            pcm = info if isinstance(info, PcmFormat) else PcmFormat.from_info(info)
            self.pcm, self._refusal = self.stand_in if pcm == self._disproved else pcm, ""
        except BiearError as error:
            self.pcm, self._refusal = None, str(error)

    def why_unknown(self, topic: str) -> str:
        """What to say while `pcm` is None."""
        return self._refusal or unknown_format(topic)

    def order_warning(self) -> str:
        """What to say of the channels' order, if the audio is audio_capture's."""
        count = self.pcm.channels if self.pcm else 0
        if count not in self._order_warnings:  # It may read the head's file.
            self._order_warnings[count] = order_warning(self._config, count)
        return self._order_warnings[count]

    def measure(self, packet: Packet, sent_ns: int, sequence: int | None = None) -> None:
        """Check width and rate. `sent_ns` is 0 if the publisher need not keep to real time."""
        pcm = packet.format
        self.warning = ""
        self.wrong_rate = self._wrong_widths.get(pcm) or wrong_width(packet.data, pcm)
        if self.wrong_rate:
            self._wrong_widths = {pcm: self.wrong_rate}
        if self.wrong_rate or not self._meter:
            return
        self._meter.add(packet, sent_ns, sequence)
        rate = self._meter.wrong_rate
        if not rate:
            return
        if self._disproved and rate == self._disproved.sample_rate:
            self._disproved, self.pcm = None, self._disproved
        elif self.stand_in and rate == self.stand_in.sample_rate:
            self._disproved, self.pcm = pcm, self.stand_in
        message = (
            f"The audio comes at {rate} Hz, but is declared as {pcm.sample_rate} Hz, which makes "
            f"every direction wrong. Set sample_rate:={rate} sample_format:={pcm.sample_format} "
            f"channel_count:={pcm.channels}, or correct the driver's audio_info. "
            "A wrong sample format or channel count looks the same. If this is a recording that "
            "is played at another speed, set check_sample_rate:=false."
        )
        if not self._meter.stamped and rate / pcm.sample_rate in PLAYING_SPEEDS:
            self.warning = message
        else:
            self.wrong_rate = message
