"""From an engine's answers to matches and targets: evidence is gathered along each sound."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from scipy.special import expit, logit

from biear_ros.config import ListenerConfig
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import UPDATES
from biear_ros.prompts.sounds import Key, Sound
from biear_ros.types import Target
from biear_ros.units import UPDATE_SECONDS, update_number, wrap

MEMORY = 0.6  # This share of the evidence is kept after an answer on a whole window.
# Simultaneous sounds leak into each other. So a sound whose log-odds are below another's loses this
# multiple of the difference.
LEAKAGE = {"open_vocabulary": 4.0, "selecttsl": 1.5}
# A match lasts until its log-odds are this far under the threshold's, since a sound has parts that
# say little, such as a dog's pauses.
HYSTERESIS = {"open_vocabulary": 2.0, "selecttsl": 0.0}
SAME_ONSET_UPDATES = 5  # A track that is not speech explains a stem's sound that began this near.
# Such a track's log-odds move by these shares towards the stem's, if those are higher or lower.
RAISED, LOWERED = 0.7, 0.15
MAX_WAIT_UPDATES = 300  # A segment may wait this many updates for its answer.


@dataclass(frozen=True)
class Match:
    """A sound whose score for a prompt has reached the threshold, and has not fallen far."""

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


_Scored = tuple[Sound, _MeanOdds]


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
        self._records: dict[Key, _Record] = {}
        self._matched: set[tuple[Key, Prompt, float]] = set()  # each with its threshold
        self._yaws: deque[float] = deque(maxlen=MAX_WAIT_UPDATES)  # each update's last known

    def move_on(self, yaw: float | None, paused: bool) -> None:
        """Begin an update. A track that the tracker no longer has must turn here."""
        last = self._yaws[-1] if self._yaws else yaw
        if last is not None:
            self._yaws.append(last if yaw is None else yaw)
            for record in self._records.values():
                record.sound = _turned(record.sound, self._yaws[-1] - last)
        for record in self._records.values():
            record.paused += paused

    def add(self, sound: Sound, asked: int, odds: Mapping[Prompt, float], now: int) -> None:
        """Take in the log-odds of a sound as it was in the update `asked`."""
        yaws = list(self._yaws)[asked - now - 1 :] or [0.0]
        sound = _turned(sound, yaws[-1] - yaws[0])
        record = self._records.setdefault(sound.key, _Record(sound))
        record.scored = now
        weight = min(sound.heard - sound.since + 1, UPDATES) / UPDATES
        for prompt, answer in odds.items():
            mean = record.means.setdefault(prompt, _MeanOdds())
            mean.weight = MEMORY**weight * mean.weight + weight
            mean.odds += (answer - mean.odds) * weight / mean.weight
            mean.asked = asked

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
        before, self._matched = self._matched, set()
        return [match for prompt in prompts for match in self._found(prompt, sounds, before)]

    def _found(
        self, prompt: Prompt, sounds: Sequence[Sound], before: set[tuple[Key, Prompt, float]]
    ) -> list[Match]:
        engine = self.config.prompt_engine
        scored = [(x.sound, x.means[prompt]) for x in self._records.values() if prompt in x.means]
        least, sure = self.config.prompt_threshold, self.config.event_threshold
        if prompt.threshold is not None:
            least = sure = prompt.threshold
        joined, found = _joined(scored, sounds), []
        for sound, own in joined:
            rivals = [x.odds for other, x in joined if other.track and _leaks(other, sound)]
            behind = max([own.odds, *rivals]) - own.odds
            odds, key = own.odds - LEAKAGE[engine] * behind, (sound.key, prompt, least)
            if odds + HYSTERESIS[engine] * (key in before) >= logit(least):
                self._matched.add(key)
                score = float(expit(odds))
                found.append(Match(prompt.label, score, score >= sure, own.asked, sound))
        return sorted(found, key=lambda x: (not (x.sound.track and x.sound.track.active), -x.score))


def _joined(scored: list[_Scored], sounds: Sequence[Sound]) -> list[_Scored]:
    """A stem's evidence goes to the track that explains its sound, even to one not yet scored.

    Where several tracks do, the stem is their mixture, and each is better judged on its own.
    """
    joined = {sound.key: (sound, mean) for sound, mean in scored}
    tracked = {x.key: x for x in (*sounds, *(x for x, _ in scored)) if x.track}
    for stem, mixed in (x for x in scored if not x[0].track):
        matching = {x.key for x, mean in scored if mean.odds > 0 and _leaks(x, stem)}
        explaining = [x for key, x in tracked.items() if key in matching or _begins_with(x, stem)]
        if explaining:
            del joined[stem.key]
        if len(explaining) == 1:
            sound, own = joined.get(explaining[0].key, (explaining[0], mixed))
            share = RAISED if mixed.odds > own.odds else LOWERED
            joined[sound.key] = sound, replace(own, odds=own.odds + share * (mixed.odds - own.odds))
    return list(joined.values())


def _begins_with(sound: Sound, stem: Sound) -> bool:
    return not sound.is_speaker and abs(sound.since - stem.since) <= SAME_ONSET_UPDATES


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
