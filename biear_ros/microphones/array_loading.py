"""Loading the array that the setting `head` names: a preset, a table, or a SOFA file."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.geometric import SPACING_LIMITS_M
from biear_ros.microphones.pairs import listening_pairs, usable_pairs
from biear_ros.microphones.presets import PRESETS
from biear_ros.microphones.sofa import read_array
from biear_ros.paths import user_path
from biear_ros.tables import read_table
from biear_ros.units import MAX_MICROPHONES, Array

COLUMNS = ("channel", "x_m", "y_m", "z_m")
LAST_CHANNEL = 254
CLOSEST_M = 0.002  # No two microphones are nearer to each other.


def load_array(
    name: str, receivers: tuple[int, ...] = (), channels: tuple[int, ...] = ()
) -> MicArray | None:
    """The array, or None if the head has two ears. `channels` replace the array's own.

    Its first two microphones are the pair whose Q the listener reports.
    """
    (kind, _, rest), path = name.strip().partition(":"), user_path(name)
    if kind.strip().lower() == "array":
        array = _named(rest.strip())
    elif name in PRESETS and not path.exists():
        raise BiearError(f"The head {name!r} is an array. Give it as array:{name}.")
    elif kind.lower() in ("", "generic", "pair") or path.suffix.lower() == ".csv":
        return None
    elif measured := path.exists() and read_array(path, receivers):
        array = measured
    else:
        return None
    if channels and len(channels) != len(array.channels):
        raise BiearError(
            f"The head {array.name} has {len(array.channels)} microphones, and `channels` names "
            f"{len(channels)}. Name a channel for each of them in turn, or leave `channels` empty."
        )
    if channels:
        array = replace(array, channels=channels, channel_count=0)
    if not usable_pairs(array):
        raise BiearError(
            f"No two microphones of {array.name} are {SPACING_LIMITS_M[0]} m apart when seen from "
            "above, so it cannot hear an azimuth. Check that its positions are in metres."
        )
    first = listening_pairs(array)[0].ears
    others = sorted(set(array.working) - set(first), key=array.channels.__getitem__)
    return array.reordered([*first, *others])


def device_channels(
    name: str, receivers: tuple[int, ...], channels: tuple[int, ...], reference_channel: int = -1
) -> tuple[int, ...]:
    """What to record of a sound card: the chosen `channels` and then any reference, or else all."""
    if channels:
        return (*channels, reference_channel) if reference_channel >= 0 else channels
    array = load_array(name, receivers)
    count = (
        (array.channel_count or max(array.channels) + 1) if array else 3 * (reference_channel >= 0)
    )
    return tuple(range(max(count, reference_channel + 1)))


def picked_settings(channels: tuple[int, ...], reference_channel: int) -> dict[str, Any]:
    """The listener's settings for a recording of just the `device_channels`."""
    if not channels:
        return {}
    reference = {"reference_channel": len(channels)} if reference_channel >= 0 else {}
    return {"channels": tuple(range(len(channels))), **reference}


def read_array_table(path: Path) -> MicArray:
    """The array in a table of COLUMNS."""
    places: dict[int, list[float]] = {}
    for row in read_table(path, COLUMNS):
        channel = row.number("channel")
        if channel not in range(LAST_CHANNEL + 1):
            raise BiearError(f"{row.place}: channel must be a whole number, counted from 0.")
        if channel in places:
            raise BiearError(f"{row.place}: channel {channel:g} is listed twice. Delete one row.")
        places[int(channel)] = [row.number(name) for name in COLUMNS[1:]]
    if not 2 <= len(places) <= MAX_MICROPHONES:
        raise BiearError(
            f"{path} lists {len(places)} microphones. An array has from 2 to {MAX_MICROPHONES}."
        )
    channels = tuple(sorted(places))
    positions = np.array([places[channel] for channel in channels])
    for one, other in combinations(channels, 2):
        apart = np.hypot.reduce(np.subtract(places[one], places[other]))
        if not apart:
            raise BiearError(
                f"{path} gives channels {one} and {other} the same position. Correct one."
            )
        if not CLOSEST_M <= apart <= SPACING_LIMITS_M[1]:
            raise BiearError(
                f"{path} puts channels {one} and {other} {apart:.3g} m apart. That must be from "
                f"{CLOSEST_M} to {SPACING_LIMITS_M[1]:g} m. Give metres, such as 0.032 for 32 mm."
            )
    return MicArray(f"array:{path}", channels, positions - positions.mean(axis=0))


def array_table(channels: Sequence[int], positions: Array) -> str:
    """The text of a table that `read_array_table` reads, to a tenth of a millimetre."""
    rounded = np.round(positions, 4) + 0.0  # Adding zero turns -0.0 into 0.0.
    rows = sorted(zip(channels, *rounded.T, strict=True))
    return "\n".join([",".join(COLUMNS), *(",".join(f"{x:g}" for x in row) for row in rows)])


def _named(name: str) -> MicArray:
    key = name.lower().replace("-", "_")
    if preset := PRESETS.get(key):
        channels = tuple(range(preset.first_channel, preset.first_channel + len(preset.positions)))
        positions = preset.positions - preset.positions.mean(axis=0)
        return MicArray(f"array:{key}", channels, positions, channel_count=preset.channel_count)
    if name and user_path(name).is_file():
        return read_array_table(user_path(name))
    close = [x for x in PRESETS if key and key in x] or difflib.get_close_matches(key, PRESETS)
    raise BiearError(
        f"array:{name} is neither a file nor a preset. Give a CSV table's path, or one of: "
        f"{', '.join(f'array:{x}' for x in close or PRESETS)}."
    )
