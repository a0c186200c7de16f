"""Tells one sound from the next at the same place. Times are the numbers of updates."""

from collections.abc import Sequence
from dataclasses import dataclass

from biear_ros.separation.untracked import UntrackedAudio
from biear_ros.types import Track
from biear_ros.units import ACTIVE_UPDATES, update_number

UNTRACKED = 0  # No track has this id.
SPEECH, NOT_SPEECH = 0.8, 0.2  # A track that passes from one to the other has a new sound,
NOTICED_AFTER = 2  # which began this many updates before.


@dataclass(frozen=True)
class Sound:
    """What prompts are matched with. It ends with a pause of over a second."""

    id: int  # of its track, or UNTRACKED
    since: int
    heard: int
    track: Track | None

    def active(self, now: int) -> bool:
        """Whether it has been heard within a second."""
        return now - self.heard <= ACTIVE_UPDATES


class Sounds:
    """A visitor who speaks where a bell still rings gets the bell's track, but not its sound."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, bool | None]] = {}  # since when, and whether it is speech

    def of(self, tracks: Sequence[Track], untracked: UntrackedAudio | None) -> list[Sound]:
        """The latest sound of each track, and the latest that no track explains."""
        self._known = {track.id: self._follow(track) for track in tracks}
        sounds = [Sound(x.id, self._known[x.id][0], update_number(x.last_heard), x) for x in tracks]
        if untracked and untracked.heard > 0:
            sounds.append(Sound(UNTRACKED, untracked.since, untracked.heard, None))
        return sounds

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
