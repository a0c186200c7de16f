"""What a sound card's name says about the head to set."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from biear_ros.doctor.finding import Finding
from biear_ros.microphones.presets import PRESETS


class KnownDevice(NamedTuple):
    """A name that settles the preset has no `advice`."""

    name_pattern: str  # to search for in ALSA's name, in any case
    presets: tuple[str, ...]
    advice: str = ""


_MEASURE_LINE = "`biear doctor --device NAME --guided` measures a line, and prints its table."
_FLEX = ("respeaker_flex", "respeaker_flex_line")
KNOWN_DEVICES = (  # The first that matches counts.
    KnownDevice("ReSpeaker 4 Mic Array", ("respeaker_usb",)),
    KnownDevice(r"Flex XVF3800 C\d", ("respeaker_flex",)),
    KnownDevice(r"Flex XVF3800 L\d", ("respeaker_flex_line",)),
    KnownDevice(
        "Flex XVF3800|XVF3800 Flex", _FLEX, "See if its microphones form a square or a line."
    ),
    KnownDevice("reSpeaker XVF3800 4-Mic", ("respeaker_xvf3800",)),
    KnownDevice(
        "XVF3800",
        ("respeaker_xvf3800", *_FLEX),
        "Measure between neighbouring microphones: these have a square of 66 mm, a square of "
        "44 mm, and a line with steps of 33 mm. Any other layout needs a table of its own.",
    ),
    KnownDevice("seeed-4mic", ("respeaker_4mic_hat",)),
    KnownDevice(
        "seeed-8mic",
        ("respeaker_6mic_hat",),
        f"That is a ring of six. The 4-Mic Linear Array Kit has the same name: {_MEASURE_LINE}",
    ),
    KnownDevice("ReSpeaker MicArray", ("respeaker_v1",)),
    KnownDevice(r"USB Camera-B4\.", ("ps_eye",)),
    KnownDevice("Azure Kinect", ("azure_kinect",)),
    KnownDevice("Kinect USB Audio", ("kinect",)),
    KnownDevice("micArray RAW", ("minidsp_uma8",)),
    KnownDevice(
        "MATRIXIO",
        ("matrix_creator", "matrix_voice"),
        "The Creator has a ring of eight microphones, and the Voice a ring of seven round one.",
    ),
    KnownDevice(
        "Reachy Mini",
        (),
        f"With its firmware for six channels, Reachy Mini has a line of four. {_MEASURE_LINE}",
    ),
)


def head_advice(name: str, channel_count: int) -> Iterator[Finding]:
    """Notes on the head for the sound card of this name. There are none if it is unknown."""
    known = next((x for x in KNOWN_DEVICES if re.search(x.name_pattern, name, re.IGNORECASE)), None)
    if not known:
        return
    presets = {f"array:{x}": PRESETS[x] for x in known.presets}
    if not known.advice:
        [(head, preset)] = presets.items()
        yield Finding("note", f"It is the {preset.title}. Set head:={head} (--head {head}).")
    elif presets:
        candidates = "; ".join(f"{head} ({preset.title})" for head, preset in presets.items())
        yield Finding(
            "note", f"Its name does not settle the head. It may be {candidates}. {known.advice}"
        )
    else:
        yield Finding("note", known.advice)
    lacking = [x for x in presets.values() if channel_count < x.first_channel + len(x.positions)]
    if lacking:
        yield Finding("note", f"It offers too few channels. {lacking[0].remedy}")
