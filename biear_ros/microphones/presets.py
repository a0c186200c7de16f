"""The arrays that `array:NAME` names. docs/microphones.md describes each one's layout."""

from dataclasses import dataclass

import numpy as np

from biear_ros.units import Array, rays


@dataclass(frozen=True)
class Preset:
    """A device's raw microphones, which have consecutive channels."""

    title: str
    positions: Array  # [microphones, 3] in metres
    first_channel: int
    channel_count: int
    remedy: str = "Record all its channels."  # if there are too few
    reference_channel: int | None = None  # It has what the device plays.


def _ring(radius: float, first_deg: float, step_deg: float, centre: bool = False) -> Array:
    ring = radius * rays(first_deg + step_deg * np.arange(round(360 / abs(step_deg))))
    return np.vstack([np.zeros(3), ring]) if centre else ring


def _line(*left_m: float) -> Array:
    return np.outer(left_m, [0, 1, 0])


_FLASH = "Flash its firmware with six channels, and record them all."
_FLASH_RAW = "Flash its firmware for raw audio, and record all eight channels."
PRESETS = {
    "respeaker_usb": Preset(
        "ReSpeaker USB Mic Array, or Mic Array v2.0", _ring(0.032, 180, 90), 1, 6, _FLASH, 5
    ),
    "respeaker_xvf3800": Preset("reSpeaker XVF3800", _ring(0.033 * 2**0.5, -45, 90), 2, 6, _FLASH),
    "respeaker_4mic_hat": Preset(
        "ReSpeaker 4-Mic Array for Raspberry Pi", _ring(0.0405, 180, -90), 0, 4
    ),
    "respeaker_6mic_hat": Preset(
        "ReSpeaker 6-Mic Circular Array, or Core v2.0",
        _ring(0.0463, 120, 60),
        0,
        8,
        reference_channel=6,
    ),
    "respeaker_v1": Preset(
        "ReSpeaker Mic Array v1.0", _ring(0.032, 120, 60, centre=True), 0, 8, _FLASH_RAW
    ),
    "ps_eye": Preset("PlayStation Eye", _line(-0.03, 0.01, -0.01, 0.03), 0, 4),
    "kinect": Preset("Kinect for Xbox 360", _line(-0.113, 0.036, 0.076, 0.113), 0, 4),
    "azure_kinect": Preset("Azure Kinect DK", _ring(0.04, 0, -60, centre=True), 0, 7),
    "respeaker_flex": Preset(
        "reSpeaker Flex with the circular board", _ring(0.0222 * 2**0.5, -45, 90), 2, 6, _FLASH
    ),
    "respeaker_flex_line": Preset(
        "reSpeaker Flex with the linear board",
        _line(-0.04995, -0.01665, 0.01665, 0.04995),
        2,
        6,
        _FLASH,
    ),
    "minidsp_uma8": Preset("miniDSP UMA-8", _ring(0.043, 90, -60, centre=True), 0, 8, _FLASH_RAW),
    "matrix_creator": Preset("MATRIX Creator", _ring(0.0525, -67.5, -45), 0, 8),
    "matrix_voice": Preset("MATRIX Voice", _ring(0.0383, 174.64, -360 / 7, centre=True), 0, 8),
    "pepper": Preset(
        "Pepper", np.array([[x, y, 0] for x in (-0.0267, 0.0313) for y in (0.0343, -0.0343)]), 0, 4
    ),
}
