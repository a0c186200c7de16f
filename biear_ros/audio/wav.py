"""WAV and RF64 with plain samples, read to their true end.

A recorder writes the length into the header last. One that was killed, or that wrote to a pipe,
leaves a wrong length there, and libsndfile believes it.
"""

import logging
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from biear_ros.audio.pcm import PcmFormat
from biear_ros.units import Array

EXTENSIBLE = 0xFFFE  # With this tag, the true one comes later in the format chunk.
MAX_CHUNK_BYTES = 2**24  # Notes and cover pictures are smaller than this.
# These are the plain sample formats, by the format's tag and the bytes in a sample.
FORMATS = {
    (1, 1): "U8",
    (1, 2): "S16LE",
    (1, 3): "S24LE",
    (1, 4): "S32LE",
    (3, 4): "F32LE",
    (3, 8): "F64LE",
}
# Only a padding byte, a chunk's name and size, or an ID3 tag may rightly follow the samples.
_TRAILER = re.compile(rb"\0?(\w[\w ]{3}...\0|ID3|TAG|\Z)", re.DOTALL)
log = logging.getLogger("biear_ros")


class Justification:
    """Whether 24 bits are in the low or the high three of their 4 bytes.

    arecord's plain WAV has them low, and an extensible WAV has them high. Other writers mix the
    two up, so the samples decide where they can.
    """

    def __init__(self, low_by_header: bool) -> None:
        self._low_by_header = low_by_header
        self._fits_low = self._fits_high = True

    def note(self, words: Array) -> None:
        """Take in samples that were read as 32 bits."""
        # Above low bits, the padding is the sign or zero. Below high bits, it is zero.
        self._fits_low &= bool(np.all((words >= -(2**23)) & (words < 2**24)))
        self._fits_high &= not np.any(words & 0xFF)

    def full_scale(self, words: Array) -> Array:
        """The same samples with their bits high, by what they and the earlier ones show."""
        self.note(words)
        is_low = self._low_by_header if self._fits_low == self._fits_high else self._fits_low
        return words << 8 if is_low else words


class Header(NamedTuple):
    """What a WAV file says of its samples."""

    pcm: PcmFormat
    stated_bytes: int
    justification: Justification | None  # of 24 bits in 4 bytes, which `pcm` reads as 32 bits


def read_header(file: BinaryIO) -> Header | None:
    """Read from the first chunk up to the samples.

    The result is None if they are not plain, or if the header is damaged.
    """
    chunks = {}
    try:
        name, size = struct.unpack("<4sI", file.read(8))
        while name != b"data":
            if not name.isascii() or b"\0" in name or size > MAX_CHUNK_BYTES:
                return None
            chunks[name] = file.read(size + size % 2)
            name, size = struct.unpack("<4sI", file.read(8))
        tag, channels, rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        extensible, valid_bits = tag == EXTENSIBLE, bits
        if extensible:
            valid_bits, _, tag = struct.unpack_from("<HIH", chunks[b"fmt "], 18)
        if b"ds64" in chunks:
            [size] = struct.unpack_from("<Q", chunks[b"ds64"], 8)
        # From alsa-utils 1.2.15, arecord states S24_LE as 32 bits in frames of 3 bytes a channel.
        swapped = (bits, frame_bytes) == (32, 3 * channels)
        if tag == 1 and (swapped or (16 < valid_bits <= 24 and frame_bytes == 4 * channels)):
            return Header(PcmFormat("S32LE", rate, channels), size, Justification(not extensible))
        return Header(PcmFormat(FORMATS[tag, (bits + 7) // 8], rate, channels), size, None)
    except (struct.error, KeyError):
        return None


def sample_bytes(
    file: BinaryIO, stated: int, step: int, name: str, warn: bool = True
) -> Iterator[bytes]:
    """The bytes after the header, `step` at a time. They may go on past the `stated` number."""
    while stated and (data := file.read(min(step, stated))):
        stated -= len(data)
        yield data
    data = file.read(max(step, 9))
    if _TRAILER.match(data):
        return
    if warn and len(data) >= step:
        log.warning("%s is longer than its header says. All of it is used.", name)
    while data:
        yield data
        data = file.read(step)
