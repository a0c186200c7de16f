"""The stage that gives each track its speech probability."""

import math
from dataclasses import replace

from biear_ros.config import ListenerConfig
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import Head
from biear_ros.microphones.pairs import BothEars, Direction, Ears, ears_of, separation
from biear_ros.microphones.standby import standby_pairs
from biear_ros.tracking.describer import Describer
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block

# A segment of sound is described in each of its first updates. After that, it waits so many
# updates between descriptions, depending on whether it is clearly speech or clearly not.
FIRST_DESCRIPTIONS, UNSURE_WAIT, SURE_WAIT = 4, 3, 10
SURE_ODDS = 2.0
DESCRIBER_SHARE = 0.65  # of the log-odds of speech; the detection has the rest
# These log-odds favour what the track was taken for so far. It begins as a sound.
HYSTERESIS = 0.6
FULL_WEIGHT_UPDATES = 8  # Earlier descriptions rest on little sound, and count for less.
UNSURE_SIDE = 0.9


class TrackClassifier:
    """Without a head there is no describer, and a track is what its detections say."""

    def __init__(self, config: ListenerConfig, head: Head | MicArray | None) -> None:
        self._config = config
        self._prepared: dict[tuple[int, int], Describer] = {}  # by the pair's microphones
        self._describers: dict[Ears, Describer] = {}  # of the pairs that listen now
        if head:
            self.use(head)
            for pair in standby_pairs(head):
                self._describer_of(pair)
        # For each track, this holds its segment's start, its descriptions and the last one's time.
        self._history: dict[int, tuple[int, int, int]] = {}

    def reset(self) -> None:
        """Forget all audio so far."""
        for describer in self._describers.values():
            describer.reset()

    def use(self, head: Head | MicArray) -> None:
        """Listen with this head's pairs, as when an array has lost a microphone."""
        before = self._describers.values()
        self._describers = {pair: self._describer_of(pair) for pair in ears_of(head)}
        for describer in before:
            if describer not in self._describers.values():
                describer.reset()

    def classify(self, block: Block, states: list[TrackState]) -> None:
        """Update those tracks that are due."""
        for ears, describer in self._describers.items():
            describer.hear(replace(block, audio=block.audio[list(ears.ears)]))
        now = block.number
        turned = any(describer.turned for describer in self._describers.values())
        self._history = {x.id: self._history.get(x.id, (0, 0, 0)) for x in states if x.id}
        for state in states:
            if not state.id or block.self_speech:
                continue
            since, count, last = self._history[state.id]
            count = count if since == state.since else 0
            established = count >= FIRST_DESCRIPTIONS
            if established and turned:
                state.exact_fit_odds = 0.0
                continue
            waited = not established or now - last >= _wait(state)
            if not count or (state.heard == now and waited):
                others = [x.direction for x in states if x is not state and x.active(now)]
                self._describe(state, others, now)
                self._history[state.id] = (state.since, count + 1, now)

    def _describer_of(self, pair: Ears) -> Describer:
        if pair.ears not in self._prepared:
            self._prepared[pair.ears] = Describer(self._config, pair.head)
        return self._prepared[pair.ears]

    def _describe(self, state: TrackState, interferers: list[Direction], now: int) -> None:
        detection, odds = state.detection, _odds(state.detection.speech)
        if self._describers:
            ears = max(self._describers, key=lambda x: separation(x, state.direction, interferers))
            describer, azimuth = self._describers[ears], ears.azimuth(*state.direction)
            described = describer.describe(azimuth, [ears.azimuth(*x) for x in interferers])
            odds += DESCRIBER_SHARE * (_odds(described) - odds)
            unsure = detection.side < UNSURE_SIDE and isinstance(ears, BothEars)
            state.exact_fit_odds = describer.odds_ahead(azimuth) if unsure else 0.0
        weight = min((now - state.since + 1) / FULL_WEIGHT_UPDATES, 1) * detection.confidence
        odds += HYSTERESIS if state.speech_odds.value > 0 else -HYSTERESIS
        state.speech_odds.add(odds, weight)


def _wait(state: TrackState) -> int:
    """A track is no longer sure when its detection disagrees, as when a talker joins a fan."""
    odds = state.speech_odds.value
    agrees = (odds > 0) == (state.detection.speech > 0.5)
    return SURE_WAIT if agrees and abs(odds) > SURE_ODDS else UNSURE_WAIT


def _odds(probability: float) -> float:
    """The log-odds, limited so that no single answer outweighs all others."""
    return math.log((probability + 0.01) / (1.01 - probability))
