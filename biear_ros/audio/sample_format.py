"""The names of raw sample formats, as GStreamer, ALSA and PulseAudio write them."""

import re
from typing import NamedTuple

from biear_ros.errors import BiearError

# ALSA's S24_LE takes 4 bytes, though GStreamer's and FFmpeg's S24LE takes 3.
_PADDED = re.compile(r"([SU])(20|24)_(?:32)?(LE|BE)")
_PACKED = re.compile(r"([SU])(18|20|24)(?:_3)?(LE|BE)?")
_WHOLE = re.compile(r"([SU](?=8$|16|32)|F(?=32|64))(8|16|32|64)_?(LE|BE)?")


class SampleFormat(NamedTuple):
    """A sample with fewer bits than its bytes hold is in their low bits."""

    kind: str  # S is signed, U is unsigned, and F is floating point
    bits: int
    width_bytes: int
    big_endian: bool


def parse_sample_format(name: str) -> SampleFormat:
    """What a name such as S16LE, S24_3LE, S24_32LE or FLOAT_LE means, in any case."""
    text = re.sub(r"^FLOAT(32|64)?", lambda x: f"F{x[1] or 32}", name.upper().replace("-", "_"))
    if found := _PADDED.fullmatch(text):
        width_bytes = 4
    elif found := _PACKED.fullmatch(text):
        width_bytes = 3
    elif found := _WHOLE.fullmatch(text):
        width_bytes = int(found[2]) // 8
    else:
        raise BiearError(
            f"The sample format {name!r} is not known. Use S16LE, S32LE, F32LE or U8. "
            "24 bits are S24LE in 3 bytes, and S24_LE in 4."
        )
    return SampleFormat(found[1], int(found[2]), width_bytes, found[3] == "BE")
