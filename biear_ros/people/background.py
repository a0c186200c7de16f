"""Tells background talk, such as a television's, from people by how it behaves over time.

Both may talk on and on from one place. Only the background also talks through other people and
the robot, or has many voices. Until that shows, the talk is a *monologue*.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from biear_ros.config import ListenerConfig, sectors_of
from biear_ros.types import Block, Track
from biear_ros.units import UPDATE_SECONDS, mirror, wrap

SAME_PLACE_DEG = 15.0
MOVED_M, DRIVEN_OFF_M = 0.2, 1.0  # A base that drives renews an azimuth, or leaves it behind.
# A place's run grows while it talks, and shrinks faster while it is silent.
MONOLOGUE_SECONDS, LONGEST_RUN_SECONDS, SILENCE_WEIGHT = 10.0, 20.0, 3.0
GAP_SECONDS = 0.8  # Speech has gaps this long, which are no silence.
# People who take turns overlap for a moment. Background goes on for this much longer, in all.
OVERLAP_SECONDS, THROUGH_SECONDS = 1.0, 0.8
ECHO_DB, ECHO_DEG = 7.0, 25.0  # A track this much fainter, or this near, may be an echo.
MANY_VOICES = 3
PAUSE_SECONDS = 20.0  # Background stays so through a pause this long, or through shorter talk.
MEMORY_SECONDS = 300.0  # A place is forgotten after this much silence.
MAX_PLACES = 64


@dataclass(eq=False)
class _Place:
    """Where somebody talks. Times leave out those in which the robot's own speech hid it all."""

    azimuth_deg: float  # in the room
    base_m: complex  # from where it has that azimuth
    heard: float = -math.inf
    onset: float = 0.0  # of its talk since the last gap
    run_s: float = 0.0
    through_s: float = 0.0  # for which it has talked through others, in this run
    voices: set[str] = field(default_factory=set)  # likewise
    proven: float = -math.inf  # when it last was a monologue that is known to be background

    @property
    def is_monologue(self) -> bool:
        return self.run_s >= MONOLOGUE_SECONDS

    @property
    def was_background(self) -> bool:
        return math.isfinite(self.proven)


class Background:
    """It remembers places in the room, and so outlasts a track and a turn."""

    def __init__(self, config: ListenerConfig) -> None:
        self.config = config
        self._places: list[_Place] = []
        self._place_of: dict[int, _Place] = {}  # by a track's id. Its echo may share the place.
        self._now = self._yaw_deg = 0.0
        self._base_m = 0j
        self._robot_onset = 0.0

    def is_monologue(self, id_: int) -> bool:
        """Whether a track talks on and on."""
        return id_ in self._place_of and self._place_of[id_].is_monologue

    def is_ignored(self, azimuth_deg: float) -> bool:
        """Whether this direction in the output frame lies in a sector of the setting `ignore`."""
        in_room, sectors = azimuth_deg + self._yaw_deg, sectors_of(self.config.ignore)
        return any((in_room - first) % 360 <= width for first, width in sectors)

    def is_background(self, id_: int, azimuth_deg: float) -> bool:
        """Whether a track, or an utterance of it, is background now."""
        place = self._place_of.get(id_)
        is_marked = bool(place and self._now - place.proven < PAUSE_SECONDS)
        return is_marked or self.is_ignored(azimuth_deg)

    def marked(self, block: Block, tracks: Sequence[Track]) -> list[Track]:
        """The tracks with their flags."""
        self._yaw_deg = self._yaw_deg if block.yaw is None else block.yaw
        self._base_m = block.pose.place if block.pose else self._base_m
        if not block.self_speech:
            self._now += UPDATE_SECONDS
            self._robot_onset = self._robot_onset if block.robot_sounding else self._now
            speakers = (x for x in tracks if x.speech_probability >= self.config.speech_threshold)
            self._hear([x for x in speakers if x.last_heard == block.time])
            self._age()
        flags = (self.is_background(x.id, x.azimuth_deg) for x in tracks)
        return [replace(x, background=True) if y else x for x, y in zip(tracks, flags, strict=True)]

    def _hear(self, talking: list[Track]) -> None:
        heard = [(self._locate(track), track) for track in talking]
        for place, track in heard:
            place.onset = self._now if self._now - place.heard > GAP_SECONDS else place.onset
            place.heard = self._now
            place.voices |= {track.person} if track.person else set()
        for place, track in dict(heard).items():
            # Only those count who began later. Whoever talks over background is not to blame.
            others = (x for x, other in heard if not _may_be_echo(other, track))
            onsets = [x.onset for x in others if x.run_s < place.run_s and not x.was_background]
            overlaps_s = [self._now - x for x in (*onsets, self._robot_onset)]
            if place.is_monologue and any(OVERLAP_SECONDS < x < place.run_s for x in overlaps_s):
                place.through_s += UPDATE_SECONDS

    def _age(self) -> None:
        for place in self._places:
            change_s = UPDATE_SECONDS * (
                1 if self._now - place.heard <= GAP_SECONDS else -SILENCE_WEIGHT
            )
            place.run_s = min(max(place.run_s + change_s, 0.0), LONGEST_RUN_SECONDS)
            if not place.run_s:
                place.through_s, place.voices = 0.0, set()
            shows_it = place.through_s > THROUGH_SECONDS or len(place.voices) >= MANY_VOICES
            if place.is_monologue and (shows_it or place.was_background):
                place.proven, place.voices = self._now, set()
        self._places = [x for x in self._places if self._now - x.heard < MEMORY_SECONDS]
        del self._places[:-MAX_PLACES]

    def _locate(self, track: Track) -> _Place:
        """The place where it is. A track that has moved gets a new one."""
        facing_deg, azimuth_deg = self.config.mounting_yaw_deg, track.azimuth_deg + self._yaw_deg
        mirror_deg = mirror(track.azimuth_deg - facing_deg) + facing_deg + self._yaw_deg
        own = self._place_of.pop(track.id, None)
        if own and abs(own.base_m - self._base_m) > MOVED_M:
            own.azimuth_deg, own.base_m = azimuth_deg, self._base_m

        def is_here(place: _Place) -> bool:
            may_flip = place is own or track.front_back_ambiguous
            sides = (azimuth_deg, mirror_deg) if may_flip else (azimuth_deg,)
            is_near = any(abs(wrap(x - place.azimuth_deg)) <= SAME_PLACE_DEG for x in sides)
            return is_near and abs(place.base_m - self._base_m) <= DRIVEN_OFF_M

        new = _Place(azimuth_deg, self._base_m)
        place = max(filter(is_here, self._places), key=lambda x: (x is own, x.heard), default=new)
        self._places += [new] * (place is new)
        self._place_of[track.id] = place
        if len(self._place_of) > MAX_PLACES:
            del self._place_of[next(iter(self._place_of))]
        return place


def _may_be_echo(track: Track, source: Track) -> bool:
    is_near = abs(wrap(track.azimuth_deg - source.azimuth_deg)) < ECHO_DEG
    return is_near or track.level_db < source.level_db - ECHO_DB
