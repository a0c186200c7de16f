"""Any recording as a stream of packets."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from biear_ros.audio.body import TYPES
from biear_ros.audio.files import STDIN, file_packets, file_seconds, name_of
from biear_ros.audio.mono_files import ONE_FOR_EACH, in_channel_order, joined_packets
from biear_ros.audio.pcm import Packet
from biear_ros.config import ListenerConfig, RecordingConfig
from biear_ros.errors import BiearError
from biear_ros.microphones.channel_order import order_warning

if TYPE_CHECKING:
    from biear_ros.bags.reading import Bag

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".active")
log = logging.getLogger("biear_ros")


@dataclass(frozen=True)
class Recording:
    """An audio file, one mono file for each microphone, or an open bag."""

    paths: Sequence[Path]
    config: RecordingConfig
    bag: "Bag | None"

    @property
    def path(self) -> Path:
        """The file or bag. Of several files, it is the first."""
        return self.paths[0]

    @property
    def seconds(self) -> float:
        """The approximate length of the recording, or 0 if it is not known."""
        return self.bag.seconds if self.bag else min(map(file_seconds, self.paths))

    def suggest_yaw(self) -> None:
        """Warn if the bag records the robot's motion, but no setting asks to read it."""
        if self.bag and not self.config.yaw_parts:
            moves = self.bag.topics(TYPES["joint"], TYPES["odometry"])
            if moves:
                log.warning(
                    "The head is taken to be still. If it turns, set joint or odometry_topic "
                    "(--joint, --odometry-topic): the bag has %s.",
                    ", ".join(sorted(moves)),
                )

    def packets(self) -> Iterator[Packet]:
        """Read the audio from the start."""
        if self.bag:
            from biear_ros.bags.audio import bag_packets

            packets = bag_packets(self.bag, self.config)
        elif len(self.paths) > 1:
            packets = joined_packets(self.paths, self.config)
        else:
            packets = file_packets(self.path, self.config)
        empty = True
        for number, packet in enumerate(packets):
            if number == 0:
                self._warn_of_channel_order(packet.format.channels)
            empty = empty and not packet.data
            yield packet
        if empty:
            raise BiearError(f"{name_of(self.path)} holds no samples. Record it again.")

    def _warn_of_channel_order(self, channel_count: int) -> None:
        if self.bag and isinstance(self.config, ListenerConfig):
            from biear_ros.bags.audio import may_be_audio_capture

            warning = order_warning(self.config, channel_count)
            if warning and may_be_audio_capture(self.bag, self.config):
                log.warning("%s", warning)


def is_bag(path: Path) -> bool:
    """Whether a path is a folder, or a file that is named like a bag."""
    return path.is_dir() or (path.is_file() and path.suffix in BAG_SUFFIXES)


@contextmanager
def open_recording(source: Path | Sequence[Path], config: RecordingConfig) -> Iterator[Recording]:
    """Open an audio file, several mono files or a bag. The path `-` is standard input."""
    paths = [_existing(x) for x in ([source] if isinstance(source, Path) else source)]
    if len(paths) > 1:
        if other := next((x for x in paths if x == STDIN or is_bag(x)), None):
            raise BiearError(f"{ONE_FOR_EACH}. {name_of(other)} must be given alone.")
        yield Recording(in_channel_order(paths), config, None)
    elif is_bag(paths[0]):
        from biear_ros.bags.reading import open_bag

        with open_bag(paths[0]) as bag:
            yield Recording(paths, config, bag)
    else:
        yield Recording(paths, config, None)


def _existing(path: Path) -> Path:
    if path.name == "metadata.yaml":
        path = path.parent
    if path != STDIN and not path.exists():
        raise BiearError(f"{path} does not exist. Give the path of an audio file or a bag.")
    if path.is_dir() and not any(x.suffix in BAG_SUFFIXES for x in path.iterdir()):
        raise BiearError(
            f"The folder {path} is not a bag. Name one audio file, one mono file for each "
            "microphone, or a bag's folder."
        )
    return path


def read_packets(source: Path | Sequence[Path], config: RecordingConfig) -> Iterator[Packet]:
    """The audio of a file, of several mono files or of a bag."""
    with open_recording(source, config) as recording:
        yield from recording.packets()


def rechunk(packets: Iterable[Packet], seconds: float) -> Iterator[Packet]:
    """The same audio in chunks no longer than `seconds`."""
    for packet in packets:
        pcm = packet.format
        size = max(round(seconds * pcm.sample_rate), 1) * pcm.frame_bytes
        for start in range(0, len(packet.data), size):
            left = max(len(packet.data) - start - size, 0)
            yield replace(
                packet,
                data=packet.data[start : start + size],
                stamp_ns=packet.stamp_ns and packet.stamp_ns + pcm.duration_ns(start),
                arrival_ns=max(packet.arrival_ns - pcm.duration_ns(left), 0),
                yaws=() if start else packet.yaws,
                reference=() if start else packet.reference,
            )
