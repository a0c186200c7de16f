"""Raises one event when a prompt's sound begins. Times are the numbers of updates."""

from collections.abc import Sequence

from biear_ros.prompts.evidence import Match
from biear_ros.prompts.segment import UPDATES
from biear_ros.types import Event
from biear_ros.units import UPDATE_SECONDS

SAME_EVENT_UPDATES = 30  # A sound that returns within this time goes on, as barking does.


class Events:
    """A prompt has one event at a time, wherever its sound is: a tone's place is often unsure."""

    def __init__(self) -> None:
        self._heard: dict[str, int] = {}  # when each prompt's sound was last heard

    def keep_only(self, labels: set[str]) -> None:
        """Forget all other prompts."""
        self._heard = {label: x for label, x in self._heard.items() if label in labels}

    def pause(self) -> None:
        """A sound that goes on while the robot speaks does not begin again afterwards."""
        self._heard = {label: heard + 1 for label, heard in self._heard.items()}

    def raised(self, matches: Sequence[Match]) -> tuple[Event, ...]:
        """The events of an update. Of two matches that begin together, one with a track counts."""
        events = []
        for match in sorted(matches, key=lambda match: match.sound.track is None):
            sound, heard = match.sound, self._heard.get(match.label)
            begun = max(sound.since, match.asked - UPDATES)  # Only this much has been scored.
            if heard is None or begun - heard > SAME_EVENT_UPDATES:
                if not match.sure:  # A weaker match only keeps an event going.
                    continue
                start = round((begun - 1) * UPDATE_SECONDS, 1)
                events.append(
                    Event(prompt=match.label, score=match.score, start=start, source=sound.track)
                )
            self._heard[match.label] = max(sound.heard, heard or 0)
        return tuple(events)
