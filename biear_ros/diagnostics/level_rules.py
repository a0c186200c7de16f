"""Rules on a single block: dead or doubled channels, and samples that overflow.

A rule gives the cause if it sees its fault, "" if it sees that the fault is absent, and None if
this audio cannot show it.
"""

from collections.abc import Sequence

import numpy as np

from biear_ros.diagnostics.measurements import Levels, powers_of
from biear_ros.units import Array

AUDIBLE_POWER = 10 ** (-75 / 10)
DEAD_POWER = 10 ** (-85 / 10)  # This is two steps of 16 bits.
DEAD_RATIO = 10 ** (-45 / 10)  # of a dead channel's power to the loudest channel's
COPY_RATIO = 1e-6  # of the power of two copies' difference to their own
CLIPPED_SHARE = 0.005  # of a second's samples
SATURATED_SHARE = 0.35  # A false source appears when about half of the samples clip.
WRAPPED_SHARE = 0.001  # of a block's samples


def silent(levels: Levels, microphone: int) -> str | None:
    """Far quieter than the loudest microphone that is in use."""
    loudest = max((y for x, y in enumerate(levels.powers) if x not in levels.left_out), default=0)
    if loudest < AUDIBLE_POWER:
        return None
    if levels.powers[microphone] < DEAD_RATIO * loudest:
        return f"{levels.layout.names[microphone]} is silent."
    # In a pause, a dead channel's own hiss is not so far under the others.
    return "" if levels.powers[microphone] > AUDIBLE_POWER else None


def doubled(levels: Levels, microphone: int) -> str | None:
    """The same samples as another channel. Nothing shows which of the two is the true one."""
    if levels.powers[microphone] < AUDIBLE_POWER:
        return None
    twins = twins_of(levels.block.audio, levels.powers, microphone)
    return identical_to(levels.layout.names, microphone, twins[0]) if twins else ""


def twins_of(audio: Array, powers: Sequence[float], channel: int) -> list[int]:
    """The other channels of some audio that have the same samples as this one."""
    own = powers[channel]
    others = (x for x, power in enumerate(powers) if x != channel and abs(power - own) < 0.01 * own)
    return [x for x in others if powers_of(audio[x] - audio[channel]) < COPY_RATIO * own]


def identical_to(names: list[str], one: int, other: int) -> str:
    """The cause of two identical channels. It is the same sentence for either of them."""
    first, second = sorted([names[one], names[other]])
    return f"{first} and {second.lower()} are identical, so they are one microphone."


def elsewhere(levels: Levels) -> str | None:
    """Nothing in any of the head's channels, while other channels of the device carry sound."""
    block = levels.block
    if max(levels.powers) > DEAD_POWER:
        return ""
    least = max(max(levels.powers) / DEAD_RATIO, AUDIBLE_POWER)
    live = np.compress(powers_of(block.spare) > least, block.spare_channels)
    if not len(live):
        return None
    return f"All of the head's channels are silent, and the sound is on {_listed(live)}."


def saturated(levels: Levels) -> str:
    """Samples near full scale count too, since resampling leaves a ripple on the flat tops."""
    if max(levels.powers) < SATURATED_SHARE / 2:
        return ""
    share = np.mean(np.abs(np.abs(levels.block.audio) - 1) < 0.1)
    return "The audio is clipping too hard for directions." if share > SATURATED_SHARE else ""


def clipping(levels: Levels) -> str:
    """Some samples at full scale."""
    clips = levels.clipped_share > CLIPPED_SHARE
    return "The audio is clipping, which blurs directions." if clips else ""


def wrapping(levels: Levels) -> str:
    """Samples that leap from one end of the scale to the other."""
    if levels.block.wrapped_share < WRAPPED_SHARE:
        return ""
    return "Loud samples overflow and wrap round to the other sign, which ruins speech."


def damaged(levels: Levels) -> str:
    """Samples that are no numbers."""
    cause = "The audio holds NaN or infinite samples, which are heard as silence."
    return cause if levels.block.damaged else ""


def _listed(channels: Array) -> str:
    return f"channel{'s' * (len(channels) > 1)} {', '.join(map(str, channels))}"
