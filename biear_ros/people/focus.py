"""Chooses whom to attend to: the track that the live stream `focus` carries."""

import math
from collections.abc import Sequence

from biear_ros.config import CURRENT_TALKER, ListenerConfig
from biear_ros.people.background import Background
from biear_ros.types import Target, Track

# The focus stays with a person through a pause this long, against another person, against a
# monologue, and against background talk.
HOLD_SECONDS, MONOLOGUE_WAITS_SECONDS, BACKGROUND_WAITS_SECONDS = 0.35, 5.0, 30.0


class Focus:
    """A person keeps it until they pause, and takes it from a monologue or background at once."""

    def __init__(self, config: ListenerConfig, background: Background) -> None:
        self.config, self._background = config, background
        self._talker, self._person_heard = 0, -math.inf
        # These are of whoever has called for attention.
        self._attended, self._attended_person, self._attended_heard = 0, "", -math.inf

    def attend(self, id_: int, person: str, now: float) -> None:
        """Stay with a track, or with its person wherever they talk, until they fall silent."""
        self._attended, self._attended_person, self._attended_heard = id_, person, now

    def choose(
        self,
        tracks: Sequence[Track],
        speakers: Sequence[Track],
        targets: Sequence[Target],
        now: float,
    ) -> Track | None:
        """The track that the setting `focus` names, if there is one. It may be silent."""
        name, by_id = " ".join(self.config.focus.split()), {track.id: track for track in tracks}
        ids = [x.source.id for x in targets if x.prompt == name and x.source.active]
        if name.removeprefix("#").isdecimal():
            ids.append(int(name.removeprefix("#")))
        self._follow_attended(speakers, now)
        if name in (CURRENT_TALKER, ""):
            self._follow_talker(speakers, now)
            ids = [self._talker]
        return next((by_id[id_] for id_ in ids if id_ in by_id), None)

    def _follow_attended(self, speakers: Sequence[Track], now: float) -> None:
        is_background = any(x.background and x.id == self._attended for x in speakers)
        if is_background or now - self._attended_heard > self.config.attention_seconds:
            self.attend(0, "", -math.inf)
            return
        for track in (x for x in speakers if x.last_heard == now):
            person = self._attended_person
            is_theirs = (
                track.person == person if track.person and person else track.id == self._attended
            )
            if is_theirs:
                self.attend(track.id, person or track.person or "", now)

    def _follow_talker(self, speakers: Sequence[Track], now: float) -> None:
        if self._attended:
            self._talker, self._person_heard = self._attended, self._attended_heard
            return
        allowed = [x for x in speakers if not self._background.is_ignored(x.azimuth_deg)]
        waits = {x.id: self._wait_seconds(x) for x in allowed}
        talking = [x for x in allowed if x.last_heard == now]
        if any(not waits[x.id] and x.id == self._talker for x in talking):
            self._person_heard = now
        candidates = [x for x in talking if waits[x.id] <= now - self._person_heard]
        candidates += [
            x for x in allowed if x.id == self._talker and now - x.last_heard < HOLD_SECONDS
        ]
        if candidates:
            best = min(candidates, key=lambda x: (waits[x.id], x.id != self._talker, -x.level_db))
            self._talker = best.id
        elif self._talker not in waits:
            self._talker = 0

    def _wait_seconds(self, track: Track) -> float:
        """How long people must have been silent before it gets the focus."""
        if track.background:
            return BACKGROUND_WAITS_SECONDS
        return MONOLOGUE_WAITS_SECONDS * self._background.is_monologue(track.id)
