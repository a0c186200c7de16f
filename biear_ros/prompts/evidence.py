"""From an engine's verdicts to targets: evidence is gathered along each track."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.hearing.detection import sigmoid
from biear_ros.hearing.percepts import Target, Track
from biear_ros.hearing.source import ACTIVE_UPDATES
from biear_ros.prompts.agenda import Item
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.question import UPDATES, count
from biear_ros.units import UPDATE_SECONDS, Array, wrap

MEMORY = 0.6  # of what was known, after a verdict on a whole window
PAUSE_MEMORY = 0.3  # and after a pause, when the id may have passed to another source
RIVALRY = 0.7  # share of a rival's lead that counts against a track: its sound leaks into this one
DOUBT = 0.15  # log-odds against a track, divided by the number of windows that it was heard for
SUREST = 6.0  # log-odds
RECALL = 300  # updates for which a question may wait for its verdict


@dataclass
class _Opinion:
    odds: float = 0.0
    weight: float = 0.0
    spell: float = 0.0
    asked: int = 0


@dataclass
class _Record:
    track: Track
    judged: int = 0
    paused: int = 0
    opinions: dict[Prompt, _Opinion] = field(default_factory=dict)


class Evidence:
    """It outlasts a track that the tracker drops for being short, such as a knock's."""

    def __init__(self, config: ListenerConfig) -> None:
        self.config = config
        self._records: dict[int, _Record] = {}
        self._yaws: deque[float] = deque(maxlen=RECALL)  # the last that was known, in each update

    def move_on(self, yaw: float | None, paused: bool) -> None:
        """Begin an update. A track that the tracker no longer has must turn here."""
        last = self._yaws[-1] if self._yaws else yaw
        if last is not None:
            self._yaws.append(last if yaw is None else yaw)
            for record in self._records.values():
                record.track = _turned(record.track, self._yaws[-1] - last)
        for record in self._records.values():
            record.paused += paused

    def add(self, item: Item, prompts: Sequence[Prompt], verdicts: Array, now: int) -> None:
        """Take in the log-odds for each prompt."""
        yaws = list(self._yaws)[item.asked - now - 1 :] or [0.0]
        track = _turned(item.track, yaws[-1] - yaws[0])
        record = self._records.setdefault(track.id, _Record(track))
        record.judged = now
        weight = (item.question.active[0].sum() + 1) / UPDATES
        for prompt, verdict in zip(prompts, verdicts.clip(-SUREST, SUREST), strict=True):
            opinion = record.opinions.setdefault(prompt, _Opinion())
            kept = MEMORY**weight if opinion.spell == item.track.active_since else PAUSE_MEMORY
            opinion.weight = kept * opinion.weight + weight
            opinion.odds += (verdict - opinion.odds) * weight / opinion.weight
            opinion.spell = item.track.active_since
            opinion.asked = item.asked

    def targets(
        self, tracks: Sequence[Track], prompts: Sequence[Prompt], now: int
    ) -> tuple[Target, ...]:
        """Those of these prompts. What is known of any other prompt is dropped."""
        current = {track.id: track for track in tracks}
        lifetime = count(self.config.track_lifetime)
        for id_, record in list(self._records.items()):
            heard = count(record.track.last_heard)
            if id_ in current:
                record.track, record.paused = current[id_], 0
            elif now - record.paused - max(heard, record.judged) > lifetime:
                del self._records[id_]
            elif record.track.active and now - heard > ACTIVE_UPDATES:
                record.track = replace(record.track, active=False)
            record.opinions = {x: record.opinions[x] for x in prompts if x in record.opinions}
        return tuple(target for prompt in prompts for target in self._found(prompt))

    def _found(self, prompt: Prompt) -> list[Target]:
        judged = [
            (x.track, x.opinions[prompt]) for x in self._records.values() if prompt in x.opinions
        ]
        found = []
        for track, own in judged:
            best = max(other.odds for rival, other in judged if _overlap(track, rival))
            odds = own.odds - RIVALRY * (best - own.odds) - DOUBT / own.weight
            if (score := float(sigmoid(np.array(odds)))) >= self.config.prompt_threshold:
                when = round(own.asked * UPDATE_SECONDS, 1)
                found.append(
                    Target(prompt=prompt.label, score=score, last_matched=when, source=track)
                )
        return sorted(found, key=lambda target: (not target.source.active, -target.score))


def _turned(track: Track, degrees: float) -> Track:
    if not degrees:
        return track
    one, other = wrap(track.azimuth_deg - degrees), wrap(track.mirror_azimuth_deg - degrees)
    return replace(track, azimuth_deg=one, mirror_azimuth_deg=other)


def _overlap(one: Track, other: Track) -> bool:
    return one.active_since <= other.last_heard and other.active_since <= one.last_heard
