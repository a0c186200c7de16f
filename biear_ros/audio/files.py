"""Audio files, read a block at a time."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.errors import BiearError

BLOCK_SECONDS = 0.1


def file_packets(path: Path) -> Iterator[Packet]:
    """The samples of any file that libsndfile reads."""
    if not path.exists():
        raise BiearError(f"{path} does not exist. Give the path of an audio file or a bag.")
    try:
        with soundfile.SoundFile(path) as file:
            if file.format == "MP3":
                raise BiearError(
                    f"{path} is mp3-coded, which damages the differences between the ears. "
                    "Record to WAV or FLAC, or convert it to WAV to try all the same."
                )
            pcm = PcmFormat("F32LE", file.samplerate, file.channels)
            while len(block := file.read(round(file.samplerate * BLOCK_SECONDS), "float32")):
                yield Packet(block.astype("<f4").tobytes(), pcm)
    except (soundfile.SoundFileError, TypeError) as error:  # TypeError: a headerless .raw file
        raise BiearError(
            f"Cannot read {path} as audio ({error}). Give a WAV or FLAC file, or a bag."
        ) from error
