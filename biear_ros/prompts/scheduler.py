"""Chooses the sound that the prompt engine scores next. Times are the numbers of updates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biear_ros.prompts.segment import Segment
from biear_ros.prompts.sounds import Key, Sound

FIRST_WAIT = 3  # A sound is first scored this long after it begins.
WAITS = (6, 9, 12, 18)  # It is scored again after each of these, and the last one repeats.
MAX_WAITING = 64


@dataclass(frozen=True)
class Job:
    """A segment to score, with its sounds and the time at which it was cut."""

    segment: Segment
    sounds: tuple[Sound, ...]
    asked: int


class Scheduler:
    """Each sound has one place in the queue, and that place holds its latest audio.

    So a long sound skips some audio while it waits, and a short one is kept until its turn.
    """

    def __init__(self) -> None:
        self._waiting: dict[Key, Job] = {}
        self._scored: dict[Key, tuple[int, int]] = {}  # how often, and when for the last time

    def note(
        self, sounds: Sequence[Sound], cut: Callable[[Sound], Segment | None], now: int
    ) -> None:
        """Queue the sounds that are due. `cut` gives a sound's segment, if it is still there."""
        keyed = {sound.key: sound for sound in sounds}
        self._scored = {key: x for key, x in self._scored.items() if key in keyed}
        for key, sound in keyed.items():
            times, last = self._scored.get(key, (0, sound.since))
            due = last + (WAITS[min(times, len(WAITS)) - 1] if times else FIRST_WAIT)
            has_new_audio = not times or sound.heard > last
            last_chance = not sound.active(now + 1)  # A pause this long ends the separation.
            if (now < due and not last_chance) or not has_new_audio or not sound.active(now):
                continue
            if segment := cut(sound):
                self._waiting[key] = Job(segment, (sound,), now)
        while len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def take(self) -> Job | None:
        """The job that has waited longest. Sounds that have never been scored go first."""
        if not self._waiting:
            return None
        key = min(self._waiting, key=lambda key: key in self._scored)
        job = self._waiting.pop(key)
        self._scored[key] = (self._scored.get(key, (0, 0))[0] + 1, job.asked)
        return job

    def score_again(self) -> None:
        """Make every sound due now, as after a change of prompts."""
        self._scored = {}
