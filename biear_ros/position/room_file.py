"""The room file: what talk sounded like at some known distances."""

import math
import os
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import yaml

from biear_ros.errors import BiearError
from biear_ros.files import write_together
from biear_ros.schema import build, checked, read_yaml

VERSION = 2
LIMITS_M = (0.2, 20.0)
MAX_CLIPS = 200
RELATIVE_SLOPE = 0.8  # The network's `relative` rises less than the log of the distance.
_HEADING_1 = b"# A room for biear_ros. Name it with the setting `room`.\n"  # of version 1


@checked
class RoomClip:
    """What was heard of talk at one known distance."""

    distance_m: float
    relative: float  # the log of the distance in critical distances, as the network has it
    level_db: float
    spread: float = 0.0  # of the distance, if driving or a sensor gave it; version 1 has none

    def __post_init__(self) -> None:
        if not LIMITS_M[0] <= self.distance_m <= LIMITS_M[1]:
            limits = "from {:g} to {:g}".format(*LIMITS_M)
            raise BiearError(f"distance_m is {self.distance_m:g}. Give metres, {limits}.")
        if abs(self.relative) > 10 or abs(self.level_db) > 300 or not 0 <= self.spread <= 10:
            raise BiearError("A clip has values that no calibration gives. Calibrate again.")


@checked
class RoomFile:
    """The content of a room file. `t60_s` is the decay that was heard, for people to read."""

    version: int
    head: str
    clips: tuple[RoomClip, ...]
    t60_s: float = 0.0

    def __post_init__(self) -> None:
        if not self.clips:
            raise BiearError("It has no clips. Calibrate again.")

    def readings_m(self) -> list[float]:
        """What each clip's reverberation reads as, on a line of the usual slope through all."""
        logs, cues = np.array([(math.log(x.distance_m), x.relative) for x in self.clips]).T
        return np.exp(logs.mean() + (cues - cues.mean()) / RELATIVE_SLOPE).tolist()

    def misreading(self) -> float:
        """The largest factor between a clip's reading and its label."""
        ratios = np.divide(self.readings_m(), [clip.distance_m for clip in self.clips])
        return float(np.exp(np.abs(np.log(ratios)).max()))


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
    """Refuse a path that holds anything but an earlier room file, as it was written."""
    if not os.path.exists(path):
        return
    try:
        read_room(path)
    except BiearError as error:
        raise BiearError(f"{path} is not a room file. Move it, or choose another name.") from error
    heading, _, body = path.read_bytes().partition(b"\n")
    if heading + b"\n" not in (_heading(body), _HEADING_1):
        raise BiearError(f"{path} has been edited. Move it, or choose another name.")


def write_room(room: RoomFile, path: Path) -> None:
    """Write a room file. A decay that was not measured is left out."""
    clips = [{name: round(x, 3) for name, x in asdict(clip).items()} for clip in room.clips]
    values = {name: x for name, x in (asdict(room) | {"clips": clips}).items() if x != 0}
    body = yaml.safe_dump(values, sort_keys=False, default_flow_style=None).encode()
    write_together({path: _heading(body) + body})


def _heading(body: bytes) -> bytes:
    """Its checksum tells a file that the user has edited."""
    return _HEADING_1[:-1] + b" Checksum: %08x\n" % zlib.crc32(body)
