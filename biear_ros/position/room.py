"""A calibrated room: what talk sounds like at known distances, and so at any other."""

import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from biear_ros.errors import BiearError
from biear_ros.files import write_text
from biear_ros.position.distance import Distance
from biear_ros.schema import build, checked, read_yaml

VERSION = 1
LIMITS_M = (0.2, 20.0)
LEAST_RATIO = 1.3  # The farthest clip must be this many times as far as the nearest.
MAX_CLIPS = 200
AGREEING = 1.35  # Clips agree if each reads within this factor of its label.
MISLABELLED = 2.0  # Past this factor, the labels or the recordings are wrong.
_HEADING = "# A room for biear_ros, from biear calibrate-room. Name it with the setting `room`.\n"


class Cue(NamedTuple):
    """A cue falls on a line over the log of the distance. These say how closely."""

    slope: float  # the usual one
    slope_stddev: float  # from room to room
    clip_stddev: float  # of one clip about its room's line


# The network's log distance in critical distances rises a little less than the true one.
RELATIVE = Cue(0.8, 0.25, 0.13)
LEVEL_DB = Cue(-4.5, 2.5, 1.5)
LOUDNESS_DB = 3.3  # One person talks this much louder than another, as a rule.
WITHIN_A_ROOM = 0.6  # This share of the network's spread is left once the room is known.
ANYWHERE = Distance(2.0, 0.8)


@checked
class RoomClip:
    """What was heard of talk at one known distance."""

    distance_m: float
    relative: float  # the log of the distance in critical distances, as the network has it
    level_db: float

    def __post_init__(self) -> None:
        if not LIMITS_M[0] <= self.distance_m <= LIMITS_M[1]:
            limits = "from {:g} to {:g}".format(*LIMITS_M)
            raise BiearError(f"distance_m is {self.distance_m:g}. Give metres, {limits}.")
        if abs(self.relative) > 10 or abs(self.level_db) > 300:
            raise BiearError("A clip has values that no calibration gives. Calibrate again.")


@checked
class RoomFile:
    """The content of a room file. `t60_s` is the decay that was heard, for people to read."""

    version: int
    head: str
    clips: tuple[RoomClip, ...]
    t60_s: float = 0.0

    def __post_init__(self) -> None:
        metres = [clip.distance_m for clip in self.clips]
        if not metres or max(metres) < LEAST_RATIO * min(metres):
            raise BiearError(
                "A room needs talk at two or more distances, such as 1 m and 3 m. The farthest "
                f"must be at least {LEAST_RATIO} times the nearest."
            )

    def distance(self, relative: float, spread: float, level_db: float | None) -> Distance:
        """The distance of a source with these cues. Only speech has a level that is known."""
        readings = [(math.log(ANYWHERE.metres), ANYWHERE.spread)]
        readings.append(self._read("relative", RELATIVE, relative, WITHIN_A_ROOM * spread))
        if level_db is not None:
            readings.append(self._read("level_db", LEVEL_DB, level_db, LOUDNESS_DB))
        means, spreads = np.array(readings).T
        precision = np.sum(spreads**-2.0)
        return Distance(math.exp(means @ spreads**-2.0 / precision), precision**-0.5)

    def readings_m(self) -> list[float]:
        """What each clip's reverberation reads as, on a line of the usual slope through all."""
        logs, cues = np.array([(math.log(x.distance_m), x.relative) for x in self.clips]).T
        return np.exp(logs.mean() + (cues - cues.mean()) / RELATIVE.slope).tolist()

    def misreading(self) -> float:
        """The largest factor between a clip's reading and its label."""
        ratios = np.divide(self.readings_m(), [clip.distance_m for clip in self.clips])
        return float(np.exp(np.abs(np.log(ratios)).max()))

    def _read(self, name: str, cue: Cue, value: float, stddev: float) -> tuple[float, float]:
        """The log distance that one cue gives, and its spread, by Bayesian linear regression."""
        logs = np.log([clip.distance_m for clip in self.clips])
        cues = np.array([getattr(clip, name) for clip in self.clips])
        centred = logs - logs.mean()
        precision = cue.slope_stddev**-2 + centred @ centred / cue.clip_stddev**2
        slope = (cue.slope / cue.slope_stddev**2 + centred @ cues / cue.clip_stddev**2) / precision
        slope = cue.slope * max(slope / cue.slope, 0.3)  # A flat line would read any distance.
        offset = (value - cues.mean()) / slope
        variance = stddev**2 + cue.clip_stddev**2 / len(logs) + offset**2 / precision
        return logs.mean() + offset, math.sqrt(variance) / abs(slope)


def read_room(path: Path) -> RoomFile:
    """The room in a file."""
    values = read_yaml(path)
    if "version" not in values or "clips" not in values:
        raise BiearError(f"{path} is not a room file. Make one with `biear calibrate-room`.")
    if type(values["version"]) is int and values["version"] > VERSION:
        raise BiearError(f"{path} was written by a later release. Upgrade biear_ros.")
    try:
        return build(RoomFile, values)
    except BiearError as error:
        raise BiearError(f"{path}: {error}") from error


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but an earlier room file."""
    if os.path.exists(path):
        try:
            read_room(path)
        except BiearError as error:
            raise BiearError(
                f"{path} is not a room file. Move it, or choose another name."
            ) from error


def write_room(room: RoomFile, path: Path) -> None:
    """Write a room file."""
    values = asdict(room) | {"clips": [asdict(clip) for clip in room.clips]}
    write_text(path, _HEADING + yaml.safe_dump(values, sort_keys=False, default_flow_style=None))
