"""The guided check of an array: from speech on the left and then ahead, how it is mounted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.doctor.finding import Finding
from biear_ros.errors import BiearError
from biear_ros.listener import Listener
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import array_table
from biear_ros.types import Track
from biear_ros.units import Array, rays, wrap

ROUGHLY_DEG = 35.0  # People stand within this of where they are asked to.
SQUARE_DEG = 10.0


def orientation(
    config: ListenerConfig, array: MicArray, side: Array, ahead: Array
) -> Iterator[Finding]:
    """The setting `mounting_yaw_deg`, from two talks [channels, samples]."""
    config = replace(config, mounting_yaw_deg=0.0, prompt="")
    lefts, fronts = _candidates(config, side), _candidates(config, ahead)
    misfits = {(x, y): abs(wrap(x - y - 90)) for y in fronts for x in lefts}
    left, front = min(misfits, key=misfits.__getitem__)
    if misfits[left, front] > ROUGHLY_DEG:
        if min(abs(wrap(x - y + 90)) for x, y in misfits) <= ROUGHLY_DEG:
            raise _mirrored(array, across_deg=90)
        raise BiearError(
            f"The talks seem to come from {lefts[0]:+.0f}° and {fronts[0]:+.0f}°, which are not "
            "90° apart. Talk from the left and then from ahead. If you did, the head is wrong."
        )
    # To a line or an upright array, its mirror image sounds as a half turn does. With that turn
    # as its yaw, it would report the talkers ahead of the robot as behind.
    if array.symmetric and abs(wrap(array.facing_deg - front)) > 90 + SQUARE_DEG:
        raise _mirrored(array, across_deg=array.facing_deg + 90)
    yaw = wrap(-round(front))
    yield Finding("ok", f"The two talks fit the head {config.head}, which faces {yaw:+.0f}°.")
    turned = f" mounting_yaw_deg:={yaw:.0f}" if abs(yaw) > SQUARE_DEG else ""
    yield Finding("ok", f"Launch with: head:={config.head}{turned}")


def _mirrored(array: MicArray, across_deg: float) -> BiearError:
    """The error for an array whose positions must be reversed along the azimuth `across_deg`."""
    cause = (
        "The array hears left as right. Its positions are mirrored, its channels run the other "
        "way round, or it is upside down."
    )
    if array.shell is not None:
        return BiearError(f"{cause} Correct the wiring, or calibrate it again.")
    axis = rays(across_deg)
    positions = array.positions - 2 * np.outer(array.positions @ axis, axis)
    return BiearError(
        f"{cause} Save this table as mics.csv, and check again with --head array:mics.csv and "
        "no --channels. If the array is upside down, negate every z_m too.\n"
        + array_table(array.channels, positions)
    )


def _candidates(config: ListenerConfig, audio: Array) -> list[float]:
    """The azimuth of the talker who is heard the longest, and on a line its mirror image too."""
    heard: dict[int, list[Track]] = {}
    for update in Listener(config).push(audio.T):
        if update.problem:
            raise BiearError(update.problem)
        for track in (x for x in update.speakers if x.active):
            heard.setdefault(track.id, []).append(track)
    if not heard:
        raise BiearError(
            "Nobody was heard in one of the talks. Talk louder, or for more --seconds."
        )
    tracks = max(heard.values(), key=len)
    last = tracks[len(tracks) * 3 // 4]
    return [x for x in (last.azimuth_deg, last.mirror_azimuth_deg) if np.isfinite(x)]
