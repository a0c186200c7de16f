"""From an engine's answers to matches and targets: evidence is gathered along each sound."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scipy.special import expit

from biear_ros.config import ListenerConfig
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.scheduler import Job
from biear_ros.prompts.segment import UPDATES
from biear_ros.prompts.sounds import Sound
from biear_ros.types import Target
from biear_ros.units import UPDATE_SECONDS, Array, update_number, wrap

MEMORY = 0.6  # This share of the evidence is kept after an answer on a whole window.
# Simultaneous sounds leak into each other. So a sound whose log-odds are below another's loses this
# multiple of the difference.
LEAKAGE = 1.5
MAX_WAIT_UPDATES = 300  # A segment may wait this many updates for its answer.


@dataclass(frozen=True)
class Match:
    """A sound whose score for a prompt has reached the threshold."""

    label: str
    score: float
    sure: bool  # enough so for an event
    asked: int  # the end of the latest audio that was scored
    sound: Sound


@dataclass
class _MeanOdds:
    odds: float = 0.0
    weight: float = 0.0
    asked: int = 0


@dataclass
class _Record:
    sound: Sound
    scored: int = 0
    paused: int = 0
    means: dict[Prompt, _MeanOdds] = field(default_factory=dict)


class Evidence:
    """Evidence outlasts a track that the tracker drops for being short, such as a knock's.

    It never passes to the track's next sound.
    """

    def __init__(self, config: ListenerConfig) -> None:
        self.config = config
        self._records: dict[tuple[int, int], _Record] = {}  # by a sound's `id` and `since`
        self._yaws: deque[float] = deque(
            maxlen=MAX_WAIT_UPDATES
        )  # the last that was known, in each update

    def move_on(self, yaw: float | None, paused: bool) -> None:
        """Begin an update. A track that the tracker no longer has must turn here."""
        last = self._yaws[-1] if self._yaws else yaw
        if last is not None:
            self._yaws.append(last if yaw is None else yaw)
            for record in self._records.values():
                record.sound = _turned(record.sound, self._yaws[-1] - last)
        for record in self._records.values():
            record.paused += paused

    def add(self, job: Job, prompts: Sequence[Prompt], answers: Array, now: int) -> None:
        """Take in the log-odds for each prompt."""
        yaws = list(self._yaws)[job.asked - now - 1 :] or [0.0]
        sound = _turned(job.sound, yaws[-1] - yaws[0])
        record = self._records.setdefault((sound.id, sound.since), _Record(sound))
        record.scored = now
        weight = min(sound.heard - sound.since + 1, UPDATES) / UPDATES
        for prompt, answer in zip(prompts, answers, strict=True):
            mean = record.means.setdefault(prompt, _MeanOdds())
            mean.weight = MEMORY**weight * mean.weight + weight
            mean.odds += (answer - mean.odds) * weight / mean.weight
            mean.asked = job.asked

    def matches(self, sounds: Sequence[Sound], prompts: Sequence[Prompt], now: int) -> list[Match]:
        """The matches of these prompts. What is known of any other prompt is dropped."""
        current = {sound.id: sound for sound in sounds}
        lifetime = update_number(self.config.track_lifetime)
        for key, record in list(self._records.items()):
            sound = record.sound
            if sound.id in current and current[sound.id].since == sound.since:
                record.sound, record.paused = current[sound.id], 0
            elif (
                sound.id in current
                or now - record.paused - max(sound.heard, record.scored) > lifetime
            ):
                del self._records[key]
            elif sound.track and sound.track.active and not sound.active(now):
                record.sound = replace(sound, track=replace(sound.track, active=False))
            record.means = {x: record.means[x] for x in prompts if x in record.means}
        return [match for prompt in prompts for match in self._found(prompt)]

    def _found(self, prompt: Prompt) -> list[Match]:
        scored = [(x.sound, x.means[prompt]) for x in self._records.values() if prompt in x.means]
        least, sure = self.config.prompt_threshold, self.config.event_threshold
        if prompt.threshold is not None:
            least = sure = prompt.threshold
        found = []
        for sound, own in scored:
            best = max(other.odds for interferer, other in scored if _leaks(interferer, sound))
            if (score := float(expit(own.odds - LEAKAGE * (best - own.odds)))) >= least:
                found.append(Match(prompt.label, score, score >= sure, own.asked, sound))
        return sorted(found, key=lambda x: (not (x.sound.track and x.sound.track.active), -x.score))


def targets(matches: Sequence[Match]) -> tuple[Target, ...]:
    """The matches that have a track."""
    return tuple(
        Target(
            prompt=match.label,
            score=match.score,
            last_matched=round(match.asked * UPDATE_SECONDS, 1),
            source=match.sound.track,
        )
        for match in matches
        if match.sound.track
    )


def _turned(sound: Sound, degrees: float) -> Sound:
    if not (degrees and (track := sound.track)):
        return sound
    one, other = wrap(track.azimuth_deg - degrees), wrap(track.mirror_azimuth_deg - degrees)
    return replace(sound, track=replace(track, azimuth_deg=one, mirror_azimuth_deg=other))


def _leaks(one: Sound, into: Sound) -> bool:
    return one.since <= into.heard and into.since <= one.heard
