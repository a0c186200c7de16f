"""One mono file for each microphone, read together as the channels of one recording."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from biear_ros.audio.ears import MAX_CHANNELS
from biear_ros.audio.files import BLOCK_SECONDS, file_packets
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError
from biear_ros.units import Array

ONE_FOR_EACH = "Several files are read together, as one mono file for each microphone"
log = logging.getLogger("biear_ros")


def in_channel_order(paths: Sequence[Path]) -> list[Path]:
    """The order given, unless that is how a shell expands ch*.wav, with ch10 before ch2."""
    numbers = _file_numbers(paths)
    leading_digits, lengths = [x[0] for x in numbers], [len(x) for x in numbers]
    if leading_digits != sorted(leading_digits) or lengths == sorted(lengths):
        return list(paths)
    by_number = {int(number): path for number, path in zip(numbers, paths, strict=True)}
    cause = "The files are in a shell's order, which puts 10 before 2."
    if len(paths) > 2 and max(by_number) - min(by_number) + 1 == len(by_number) == len(paths):
        log.warning("%s They are read in the order of their numbers.", cause)
        return [by_number[number] for number in sorted(by_number)]
    log.warning("%s They are read as given. If that is wrong, name each in turn.", cause)
    return list(paths)


def joined_packets(paths: Sequence[Path], config: RecordingConfig) -> Iterator[Packet]:
    """The files' samples side by side, until the shortest ends."""
    if len(paths) > MAX_CHANNELS:
        raise BiearError(f"{ONE_FOR_EACH}. {len(paths)} are over the limit of {MAX_CHANNELS}.")
    files = [_MonoFile(path, config) for path in paths]
    rate = files[0].sample_rate
    if other := next((x for x in files if x.sample_rate != rate), None):
        raise BiearError(
            f"{paths[0]} has a sample rate of {rate} Hz, and {other.path} of {other.sample_rate} "
            "Hz. Record all microphones through one sound card, and export them alike."
        )
    pcm, block_frames = PcmFormat("F32LE", rate, len(files)), round(rate * BLOCK_SECONDS)
    frames_so_far, frames = 0, block_frames
    while frames == block_frames:
        channels = [file.read(block_frames) for file in files]
        lengths = [len(channel) for channel in channels]
        frames = min(lengths)
        frames_so_far += frames
        if frames:
            samples = np.stack([channel[:frames] for channel in channels], axis=1)
            yield Packet(samples.tobytes(), pcm, arrival_ns=frames_so_far * 10**9 // rate)
    if max(lengths) > frames:
        log.warning(
            "The files differ in length: %s ends first, so only %.1f s are used. Unless all "
            "begin at the same sample, the directions are wrong.",
            paths[lengths.index(frames)],
            frames_so_far / rate,
        )


class _MonoFile:
    """A file that can be read in blocks of any length."""

    def __init__(self, path: Path, config: RecordingConfig) -> None:
        self.path, self._packets = path, file_packets(path, config)
        first = next(self._packets, None)
        if first is None:
            raise BiearError(f"{path} holds no samples. Record it again.")
        if first.format.channels != 1:
            raise BiearError(
                f"{ONE_FOR_EACH}, but {path} has {first.format.channels} channels. "
                "Run the command once for each recording."
            )
        self.sample_rate = first.format.sample_rate
        self._unread = first.format.decode(first.data)[:, 0]

    def read(self, frames: int) -> Array:
        """The next samples. They are fewer than `frames` only at the end."""
        while len(self._unread) < frames and (packet := next(self._packets, None)):
            self._unread = np.append(self._unread, packet.format.decode(packet.data))
        block, self._unread = self._unread[:frames], self._unread[frames:]
        return block


def _file_numbers(paths: Sequence[Path]) -> list[str]:
    """The number in each path, if the paths differ in just one number. Else it is empty."""
    split = [re.split(r"([0-9]+)", str(path)) for path in paths]
    if len({len(parts) for parts in split}) > 1:
        return []
    differing = [parts for parts in zip(*split, strict=True) if len(set(parts)) > 1]
    if len(differing) == 1 and all(re.fullmatch(r"[0-9]+", x) for x in differing[0]):
        return list(differing[0])
    return []
