"""Tells one sound from the next at the same place. Times are the numbers of updates."""

from collections.abc import Sequence
from dataclasses import dataclass

from biear_ros.separation.stems import Stems
from biear_ros.types import Track
from biear_ros.units import ACTIVE_UPDATES, update_number

OTHER_STEM, SPEECH_STEM = 0, -1  # No track has these ids.
SPEECH, NOT_SPEECH = 0.8, 0.2  # A track that passes from one to the other has a new sound,
NOTICED_AFTER = 2  # which began this many updates before.
LEAD = 3  # A sound may precede its track by this many updates.
Key = tuple[int, int]


@dataclass(frozen=True)
class Sound:
    """What prompts are matched with. It ends with a pause of over a second."""

    id: int  # of its track, or of its stem
    since: int
    heard: int
    track: Track | None

    @property
    def key(self) -> Key:
        """What stays the same while it goes on."""
        return self.id, self.since

    @property
    def is_speaker(self) -> bool:
        """Whether its track is surely speech."""
        return self.track is not None and self.track.speech_probability >= SPEECH

    def active(self, now: int) -> bool:
        """Whether it has been heard within a second."""
        return now - self.heard <= ACTIVE_UPDATES


class Sounds:
    """A visitor who speaks where a bell still rings gets the bell's track, but not its sound."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, bool | None]] = {}  # since when, and whether it is speech

    def of(self, tracks: Sequence[Track], stems: Stems | None) -> list[Sound]:
        """The latest sound of each track, and of each stem."""
        self._known = {track.id: self._follow(track) for track in tracks}
        sounds = [Sound(x.id, self._known[x.id][0], update_number(x.last_heard), x) for x in tracks]
        by_id = {OTHER_STEM: stems.other, SPEECH_STEM: stems.speech} if stems else {}
        return sounds + [
            Sound(id_, x.since, x.heard, None) for id_, x in by_id.items() if x.heard > 0
        ]

    def _follow(self, track: Track) -> tuple[int, bool | None]:
        since, was_speech = self._known.get(track.id, (0, None))
        if since < update_number(track.active_since):
            since, was_speech = update_number(track.active_since), None
        if NOT_SPEECH < track.speech_probability < SPEECH:
            return since, was_speech
        is_speech = track.speech_probability >= SPEECH
        if was_speech not in (None, is_speech):
            since = max(update_number(track.last_heard) - NOTICED_AFTER, since)
        return since, is_speech
