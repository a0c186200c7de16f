"""Any recording as a stream of packets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from biear_ros.audio.files import file_packets
from biear_ros.audio.pcm import Packet
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError

BAG_SUFFIXES = (".mcap", ".db3", ".bag")


def read_packets(path: Path, config: RecordingConfig) -> Iterator[Packet]:
    """The audio of a file or a bag."""
    if path.is_dir() and not any(x.suffix in (".yaml", *BAG_SUFFIXES) for x in path.iterdir()):
        raise BiearError(f"The folder {path} is not a bag. Name one audio file, or a bag's folder.")
    if path.is_dir() or (path.is_file() and path.suffix in BAG_SUFFIXES):
        from biear_ros.audio.bags import bag_packets

        packets = bag_packets(path, config)
    else:
        packets = file_packets(path)
    empty = True
    for packet in packets:
        empty = empty and not packet.data
        yield packet
    if empty:
        raise BiearError(f"{path} holds no samples. Record it again.")


def rechunk(packets: Iterable[Packet], seconds: float) -> Iterator[Packet]:
    """The same audio in chunks no longer than `seconds`."""
    for packet in packets:
        pcm = packet.format
        frames = max(round(seconds * pcm.sample_rate), 1)
        size = frames * pcm.frame_bytes
        for index, start in enumerate(range(0, len(packet.data), size)):
            stamp = packet.stamp_ns and packet.stamp_ns + index * frames * 10**9 // pcm.sample_rate
            yield replace(packet, data=packet.data[start : start + size], stamp_ns=stamp)
