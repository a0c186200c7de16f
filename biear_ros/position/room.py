"""The room's scale: how its reverberation and level follow the distance, by Bayesian regression.

It learns from a room file, and from each talker whose distance becomes known while it listens.
"""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.paths import user_path
from biear_ros.position import room_file
from biear_ros.position.distance import Distance
from biear_ros.position.distance_estimator import Measured
from biear_ros.position.room_file import LIMITS_M, RoomClip

# The log distance's slope over the reverberation and over the level, and how rooms differ in that.
RELATIVE_SLOPE, RELATIVE_SLOPE_STDDEV = 1.2, 0.25
LEVEL_SLOPE, LEVEL_SLOPE_STDDEV = -0.02, 0.01
CLIP_SPREAD = 0.15  # Talk at one distance sounds this much nearer or farther from place to place.
WITHIN_A_ROOM = 0.55  # This share of the network's spread in reverberation is the source's own.
SPREAD_PER_METRE = 0.05  # A lesson holds less as the base drives away, maybe into another room.
SAME_DISTANCE = 1.4  # A track's lessons within this factor replace each other.
MAX_LESSONS = 24
log = logging.getLogger("biear_ros")


class Room:
    """`clips` are those of a room file, which hold wherever the base is."""

    def __init__(self, clips: Sequence[RoomClip] = ()) -> None:
        self._given = tuple(clips)
        # By track and distance, each lesson has its clip and how far the base had driven by then.
        self._lessons: dict[tuple[int, int], tuple[RoomClip, complex]] = {}
        self.driven_m = 0j

    @classmethod
    def of(cls, config: ListenerConfig) -> "Room":
        """The room that the setting `room` names, or one of which nothing is known."""
        if not config.room:
            return cls()
        stored = room_file.read_room(user_path(config.room))
        if Path(stored.head).name != Path(config.head).name:
            log.warning(
                "%s was calibrated with the head %s, so its distances may be wrong with %s.",
                *(config.room, stored.head, config.head),
            )
        return cls(stored.clips)

    def save(self, path: Path, head: str) -> int:
        """Write all that it knows as a room file, and say how many clips that is."""
        clips = (*self._given, *(clip for clip, _ in self._lessons.values()))
        if not clips:
            raise BiearError(
                "No talker's distance has been known yet, so there is no room to save. Drive "
                "past somebody who talks, with odometry, or give distances from a sensor."
            )
        room_file.check_replaceable(path)
        kept = clips[-room_file.MAX_CLIPS :]
        room_file.write_room(room_file.RoomFile(room_file.VERSION, head, kept), path)
        return len(kept)

    def teach(self, id_: int, measured: Measured, known: Distance) -> None:
        """A track that sounds like this is at this distance."""
        if not LIMITS_M[0] <= known.metres <= LIMITS_M[1]:
            return
        key = (id_, round(math.log(known.metres, SAME_DISTANCE)))
        self._lessons.pop(key, None)
        clip = RoomClip(known.metres, measured.relative, measured.level_db, known.spread)
        self._lessons[key] = (clip, self.driven_m)
        if len(self._lessons) > MAX_LESSONS:
            del self._lessons[next(iter(self._lessons))]

    def distance(self, id_: int, measured: Measured, is_speech: bool) -> Distance:
        """The distance of a track. Its own lessons are left out, since its belief holds them."""
        lessons = [x for (teacher, _), x in self._lessons.items() if teacher != id_]
        lessons += [(clip, self.driven_m) for clip in self._given]
        if not lessons:
            return measured.unaided
        # The cues are counted from this track's, so the intercept is its log distance.
        rows = [
            (
                1,
                x.relative - measured.relative,
                x.level_db - measured.level_db,
                abs(then - self.driven_m),
            )
            for x, then in lessons
        ]
        design = np.array(rows) * [1, 1, is_speech, 1]  # Only speech has a level that is known.
        targets = np.log([clip.distance_m for clip, _ in lessons])
        weights = 1 / (CLIP_SPREAD**2 + np.square([clip.spread for clip, _ in lessons]))
        own = WITHIN_A_ROOM * measured.relative_spread
        shared = math.sqrt(max(measured.unaided.spread**2 - own**2, own**2))
        prior = [math.log(measured.unaided.metres), RELATIVE_SLOPE, LEVEL_SLOPE, 0]
        precisions = np.power(
            [shared, RELATIVE_SLOPE_STDDEV, LEVEL_SLOPE_STDDEV, SPREAD_PER_METRE], -2
        )
        covariance = np.linalg.inv(np.diag(precisions) + (design.T * weights) @ design)
        fitted = covariance @ (precisions * prior + design.T @ (weights * targets))
        # Lessons that disagree, as those of two rooms do, widen the spread.
        misfit = max(np.mean(weights * (targets - design @ fitted) ** 2), 1)
        spread = math.sqrt(misfit * (covariance[0, 0] + own**2))
        return Distance(math.exp(np.clip(fitted[0], *np.log(LIMITS_M))), spread)
