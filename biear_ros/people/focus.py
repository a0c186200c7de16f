"""Chooses the track that the live stream `focus` carries."""

from collections.abc import Sequence

from biear_ros.config import CURRENT_TALKER
from biear_ros.types import Target, Track
from biear_ros.units import update_number

HOLD_UPDATES = 4  # The current talker keeps the focus through a pause this long.


class Focus:
    """A talker who is interrupted keeps the focus until they pause."""

    def __init__(self) -> None:
        self._talker = 0

    def choose(
        self,
        setting: str,
        tracks: Sequence[Track],
        speakers: Sequence[Track],
        targets: Sequence[Target],
        now: int,
    ) -> Track | None:
        """The active track that the setting `focus` names, if there is one."""
        name = " ".join(setting.split())
        active = {track.id: track for track in tracks if track.active}
        ids = [target.source.id for target in targets if target.prompt == name]
        if name.removeprefix("#").isdecimal():
            ids.append(int(name.removeprefix("#")))
        if name in (CURRENT_TALKER, ""):
            ids = [self._current(speakers, now)]
        return next((active[id_] for id_ in ids if id_ in active), None)

    def _current(self, speakers: Sequence[Track], now: int) -> int:
        silent_for = {track.id: now - update_number(track.last_heard) for track in speakers}
        talking = [track for track in speakers if not silent_for[track.id]]
        if talking and silent_for.get(self._talker, HOLD_UPDATES) >= HOLD_UPDATES:
            self._talker = max(talking, key=lambda track: track.level_db).id
        return self._talker if self._talker in silent_for else 0
