"""Noticing raw samples of 4 bytes that are declared as 3, or the reverse.

Cut at the wrong bytes, any sound becomes loud noise, and the microphones would get the blame.
"""

from dataclasses import replace

import numpy as np

from biear_ros.audio.pcm import PcmFormat, as_floats

FEWEST_BYTES = 600
NOISE_LEVEL = 0.05  # Misread samples have a higher mean magnitude than this.
# Loud audio that is declared rightly is at most 4 times quieter when it is cut at the wrong bytes.
QUIETER_RATIO = 6
# By the declared bytes: the format to try, and the advice if that fits.
_OTHER_WIDTH = {
    3: ("S32LE", "4 bytes, not 3. Set the sample format to S24_LE for 24 bits, or S32LE for 32."),
    4: ("S24LE", "3 bytes, not 4. Set the sample format to S24LE, which ALSA calls S24_3LE."),
}


def wrong_width(data: bytes, pcm: PcmFormat) -> str:
    """What to say if the bytes are noise as declared, and quiet in the other width."""
    sample = pcm.sample
    if sample.kind != "S" or sample.width_bytes not in _OTHER_WIDTH or len(data) < FEWEST_BYTES:
        return ""
    other_format, advice = _OTHER_WIDTH[sample.width_bytes]
    level = _mean_magnitude(data, pcm)
    if level < NOISE_LEVEL or sample.big_endian:
        return ""
    if QUIETER_RATIO * _mean_magnitude(data, replace(pcm, sample_format=other_format)) > level:
        return ""
    return f"The audio is declared as {pcm.sample_format}, but each sample takes {advice}"


def _mean_magnitude(data: bytes, pcm: PcmFormat) -> float:
    mono = replace(pcm, channels=1)
    whole = data[: len(data) - len(data) % mono.frame_bytes]
    return float(np.abs(as_floats(mono.decode(whole))).mean())
