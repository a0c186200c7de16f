"""The arrays that `array:NAME` names. docs/arrays.md gives each one's source, and its checks."""

from dataclasses import dataclass

import numpy as np

from biear_ros.heads.array import rays
from biear_ros.units import Array


@dataclass(frozen=True)
class Preset:
    """A device's raw microphones, which have consecutive channels."""

    title: str
    positions: Array  # [microphones, 3] in metres
    first_channel: int
    channel_count: int
    device: str  # a part of the name under which ALSA lists it
    remedy: str = "Record all its channels."  # if there are too few


def _ring(radius: float, first_deg: float, step_deg: float, centre: bool = False) -> Array:
    ring = radius * rays(first_deg + step_deg * np.arange(round(360 / abs(step_deg))))
    return np.vstack([np.zeros(3), ring]) if centre else ring


def _line(*left_m: float) -> Array:
    return np.outer(left_m, [0, 1, 0])


_FLASH = "Flash its firmware with six channels, and record them all."
PRESETS = {
    "respeaker_usb": Preset(
        "ReSpeaker USB Mic Array, or Mic Array v2.0",
        _ring(0.032, 180, 90),
        1,
        6,
        "ReSpeaker 4 Mic Array",
        _FLASH,
    ),
    "respeaker_xvf3800": Preset(
        "reSpeaker XVF3800", _ring(0.033 * 2**0.5, -45, 90), 2, 6, "XVF3800", _FLASH
    ),
    "respeaker_4mic_hat": Preset(
        "ReSpeaker 4-Mic Array for Raspberry Pi", _ring(0.0405, 180, -90), 0, 4, "seeed-4mic"
    ),
    "respeaker_6mic_hat": Preset(
        "ReSpeaker 6-Mic Circular Array, or Core v2.0", _ring(0.0463, 120, 60), 0, 8, "seeed-8mic"
    ),
    "respeaker_v1": Preset(
        "ReSpeaker Mic Array v1.0",
        _ring(0.032, 120, 60, centre=True),
        0,
        8,
        "ReSpeaker MicArray",
        "Flash its firmware for raw audio, and record all eight channels.",
    ),
    "ps_eye": Preset("PlayStation Eye", _line(-0.03, 0.01, -0.01, 0.03), 0, 4, "USB Camera-B4."),
    "kinect": Preset(
        "Kinect for Xbox 360", _line(-0.113, 0.036, 0.076, 0.113), 0, 4, "Kinect USB Audio"
    ),
    "azure_kinect": Preset(
        "Azure Kinect DK", _ring(0.04, 0, -60, centre=True), 0, 7, "Azure Kinect"
    ),
}


def presets_for(device: str) -> list[str]:
    """The names of the presets that a sound card of this name may be."""
    return [name for name, x in PRESETS.items() if x.device.casefold() in device.casefold()]
