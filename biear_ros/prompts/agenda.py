"""Which track to judge next. Counts are of updates."""

from collections.abc import Sequence
from dataclasses import dataclass

from biear_ros.hearing.percepts import Track
from biear_ros.prompts.question import History, Question, count

FIRST_LOOK = 3  # after a spell of sound begins
GAPS = (6, 9, 12, 18)  # between the looks at one spell; the last goes on
MAX_WAITING = 64


@dataclass(frozen=True)
class Item:
    """A question, with its track and its time."""

    question: Question
    track: Track
    asked: int


class Agenda:
    """Each spell of sound has one place in the queue, which holds its latest audio.

    So a long sound skips while it waits, and a short one is kept until its turn.
    """

    def __init__(self) -> None:
        self._waiting: dict[tuple[int, float], Item] = {}
        self._looks: dict[tuple[int, float], tuple[int, int]] = {}  # how many, and the last's time

    def note(self, tracks: Sequence[Track], history: History, now: int) -> None:
        """Queue the tracks that are due."""
        spells = {(track.id, track.active_since): track for track in tracks}
        self._looks = {spell: x for spell, x in self._looks.items() if spell in spells}
        for spell, track in spells.items():
            looks, last = self._looks.get(spell, (0, count(track.active_since)))
            due = last + (GAPS[min(looks, len(GAPS)) - 1] if looks else FIRST_LOOK)
            news = not looks or count(track.last_heard) > last
            stale = spell in self._waiting and not track.active
            if now >= due and news and not stale and (asked := history.question(track.id, now)):
                self._waiting[spell] = Item(asked, track, now)
        while len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def take(self) -> Item | None:
        """The spell that has waited longest. Those that have had no look yet go first."""
        if not self._waiting:
            return None
        spell = min(self._waiting, key=lambda spell: spell in self._looks)
        item = self._waiting.pop(spell)
        self._looks[spell] = (self._looks.get(spell, (0, 0))[0] + 1, item.asked)
        return item

    def look_again(self) -> None:
        """Every track is due now, as after a change of prompts."""
        self._looks = {}
