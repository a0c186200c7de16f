"""What an evaluation keeps of a replay: about 100 bytes for each update, and one excerpt."""

import logging
import math
from array import array
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from biear_ros.audio.pcm import nanoseconds
from biear_ros.evaluation.rows import NEAR_NS, PLACE, REPORT, Rows, at_updates, place_rows
from biear_ros.evaluation.timeline import Moment
from biear_ros.messages import DISTANCES, read_update
from biear_ros.types import Track, Update
from biear_ros.units import Array

EXCERPT_UPDATES = 20
log = logging.getLogger("biear_ros")


@dataclass(frozen=True)
class Raised:
    """An event, at the time of the update that raised it, in seconds from the first sample."""

    prompt: str
    time: float
    score: float
    id: int | None = None  # None if the event has no track
    azimuth_deg: float = math.nan


class Log:
    """The active tracks of each update, and the events."""

    def __init__(self, prompts: Iterable[str] = ()) -> None:
        self._seconds, self._stamps, self._yaws = array("d"), array("q"), array("d")
        self._message_stamps = array("q")  # A node's stamps may differ a little from ours.
        self.speakers, self.sounds = Rows(REPORT), Rows(REPORT)
        self._places, self._poses = Rows(PLACE), array("d")
        self._stamped_places, self._place_stamps = Rows(PLACE), array("q")
        self.events: list[Raised] | None = []  # None if they were not recorded
        # By update and track, this has the person's name, and whether they are enrolled.
        self.people: dict[tuple[int, int], tuple[str, bool]] = {}
        self.robot_sounding = array("b")  # in each update
        self.interruptions: list[tuple[int, float]] = []  # each one's update and azimuth
        self.targets = {label: Rows(REPORT) for label in prompts}
        self.problems: Counter[str] = Counter()
        self.unanswered = self.motion_compensated = self.self_speech = 0
        self.excerpt: list[tuple[Moment, Array]] = []  # the two seconds in which most was heard
        self._recent: deque[tuple[Moment, Array, float]] = deque(maxlen=EXCERPT_UPDATES)
        self._interest = -1.0

    @property
    def seconds(self) -> Array:
        """The time of each update, in seconds from the first sample."""
        return np.maximum.accumulate(self._seconds)

    @property
    def stamps(self) -> Array:
        """The stamp of each update, in nanoseconds."""
        return np.array(self._stamps)

    @property
    def yaws(self) -> Array:
        """The head's yaw at each update, in degrees. It is NaN where it is not known."""
        return np.array(self._yaws)

    @property
    def poses(self) -> Array:
        """The head's x, y and yaw in the odometry's frame [updates, 3], or NaN."""
        return np.reshape(self._poses, (-1, 3))

    @property
    def places(self) -> Array:
        """The table of PLACE, with the rows of any PositionArray at their nearest updates."""
        stamped = at_updates(self._stamped_places.table, self._place_stamps, self._message_stamps)
        return np.concatenate([self._places.table, stamped])

    def add_position_message(self, message: Any) -> None:
        """Add a PositionArray, at any time. It has the stamp of its SpeakerArray."""
        self._stamped_places.add(place_rows(message, len(self._place_stamps)))
        self._place_stamps.append(nanoseconds(message.header.stamp))

    def add_message(self, moment: Moment, message: Any) -> None:
        """Add the next update from a SpeakerArray. None stands for a missing message."""
        for label in message.prompts if message else ():
            self.targets.setdefault(label, Rows(REPORT))
        self.add(moment, message and read_update(message))
        if message and (stamp := nanoseconds(message.header.stamp)):
            self._message_stamps[-1] = stamp

    def add_event_messages(self, messages: Iterable[Any]) -> None:
        """After the last update, add Event messages. Each has the stamp of its SpeakerArray."""
        stamps, seconds, outside = np.array(self._message_stamps), self.seconds, 0
        for message in messages:
            distances = np.abs(stamps - nanoseconds(message.header.stamp))
            if distances.min(initial=NEAR_NS) >= NEAR_NS:
                outside += 1
                continue
            time, source = float(seconds[distances.argmin()]), message.source
            track = (source.id, math.degrees(source.azimuth)) if message.has_source else ()
            self._raise(Raised(message.prompt, time, message.score, *track))
        if outside:
            log.warning("%d events are stamped outside the recording, and are left out.", outside)

    def add(self, moment: Moment, update: Update | None) -> None:
        """Add the next update. None stands for a missing message."""
        self._seconds.append(moment.seconds)
        self._stamps.append(moment.stamp_ns)
        self._message_stamps.append(moment.stamp_ns)
        self._yaws.append(math.nan if moment.yaw is None else moment.yaw)
        self._poses.extend(moment.pose[:3] if moment.pose else [math.nan] * 3)
        self.robot_sounding.append(bool(update and update.robot_sounding))
        if update is None:
            self.unanswered += 1
            self._recent.clear()
            return
        self.motion_compensated += update.motion_compensated
        self.self_speech += update.self_speech
        self._note(self.speakers, update.speakers)
        self._note(self.sounds, update.sounds)
        self._note_places((*update.speakers, *update.sounds))
        for target in update.targets:
            self._note(self.targets.setdefault(target.prompt, Rows(REPORT)), [target.source])
        for event in update.events:
            track = (event.source.id, event.source.azimuth_deg) if event.source else ()
            self._raise(Raised(event.prompt, moment.seconds, event.score, *track))
        now = len(self._stamps) - 1
        self.interruptions += [(now, x.source.azimuth_deg) for x in update.interruptions]
        named = (x for x in update.speakers if x.active)
        self.people |= {(now, x.id): (x.person, x.enrolled) for x in named if x.person}
        for warning in update.warnings:
            log.warning("%s", warning)
        if update.problem:
            self.problems[update.problem] += 1
        if update.q.size:
            heard = [x.confidence for x in update.speakers + update.sounds if x.active]
            self._recent.append((moment, update.q, 1e-3 + max(heard, default=0)))
            if (interest := sum(x[2] for x in self._recent)) > self._interest:
                self._interest, self.excerpt = interest, [x[:2] for x in self._recent]

    def _raise(self, event: Raised) -> None:
        assert self.events is not None
        self.targets.setdefault(event.prompt, Rows(REPORT))
        self.events.append(event)

    def _note_places(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            if track.active and (track.position_m or track.distance_m > 0):
                xx, xy, _, yy = track.position_covariance or [math.nan] * 4
                place = (track.distance_m, *(track.position_m or [math.nan] * 2), xx, xy, yy)
                self._places.add([(len(self._stamps) - 1, track.id, *place)])

    def _note(self, rows: Rows, tracks: Iterable[Track]) -> None:
        now, number = len(self._stamps) - 1, DISTANCES.index
        rows.add(
            [
                (now, x.id, x.azimuth_deg, number(x.distance_class), 0, 1, x.front_back_ambiguous)
                for x in tracks
                if x.active and math.isfinite(x.azimuth_deg)
            ]
        )
