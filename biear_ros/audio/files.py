"""Audio files, read a block at a time."""

import logging
from collections.abc import Iterator
from pathlib import Path

import soundfile

from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.errors import BiearError

BLOCK_SECONDS = 0.1
log = logging.getLogger("biear_ros")


def file_seconds(path: Path) -> float:
    """The length that a readable file declares."""
    return float(soundfile.info(path).duration)


def file_packets(path: Path) -> Iterator[Packet]:
    """The samples of any file that libsndfile reads."""
    seconds = 0.0
    try:
        with soundfile.SoundFile(path) as file:
            if file.format == "MP3":
                raise BiearError(
                    f"{path} is mp3-coded, which damages the differences between the ears. "
                    "Record to WAV or FLAC, or convert it to WAV to try all the same."
                )
            pcm = PcmFormat("F32LE", file.samplerate, file.channels)
            while len(block := file.read(round(file.samplerate * BLOCK_SECONDS), "float32")):
                seconds += len(block) / file.samplerate
                yield Packet(block.astype("<f4").tobytes(), pcm, arrival_ns=round(seconds * 1e9))
    except (soundfile.SoundFileError, TypeError) as error:  # TypeError: a headerless .raw file
        if seconds:
            log.warning("%s is damaged or cut off. Its first %.1f s were used.", path, seconds)
            return
        raise BiearError(
            f"Cannot read {path} as audio ({error}). Give a WAV or FLAC file, or a bag."
        ) from error
