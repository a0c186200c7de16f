"""The stage that gives each track its speech probability."""

import math
from collections.abc import Sequence

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Direction, Ears, Microphones
from biear_ros.microphones.pairs import separation
from biear_ros.tracking.describer import Describer
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block, Observation

# A segment of sound is described in each of its first updates. After that, it waits this many
# updates between descriptions, depending on whether it is clearly speech or clearly not.
FIRST_DESCRIPTIONS, UNSURE_WAIT, SURE_WAIT = 4, 3, 20
SURE_ODDS = 2.0
# The describer's log-odds are lowered by this much, and then averaged with the detection's.
# It meets sounds of more kinds than it was trained on.
DESCRIBER_DOUBT = 0.5
# These log-odds favour what the track was taken for so far. It begins as a sound.
HYSTERESIS = 0.6
FULL_WEIGHT_UPDATES = 8  # Earlier descriptions rest on little sound, and count for less.
UNSURE_SIDE = 0.9


class TrackClassifier:
    """Without `microphones` there is no describer, and a track is what its detections say."""

    def __init__(self, config: ListenerConfig, microphones: Microphones | None) -> None:
        self._config = config
        self._prepared: dict[tuple[int, int], Describer] = {}  # by the pair's microphones
        self._describers: dict[Ears, Describer] = {}  # of the pairs that listen now
        self._hears_side = False
        if microphones:
            self.use(microphones)
            for pair in microphones.standby_pairs:
                self._describer_of(pair)
        # For each track, this holds its segment's start, its descriptions and the last one's time.
        self._history: dict[int, tuple[int, int, int]] = {}

    def reset(self) -> None:
        """Forget all audio so far."""
        for describer in self._describers.values():
            describer.reset()

    def use(self, microphones: Microphones) -> None:
        """Listen with these from now on, as when an array has lost a microphone."""
        before = self._describers.values()
        self._describers = {pair: self._describer_of(pair) for pair in microphones.listening_pairs}
        self._hears_side = not microphones.symmetric
        for describer in before:
            if describer not in self._describers.values():
                describer.reset()

    def classify(self, block: Block, states: Sequence[TrackState]) -> list[Observation]:
        """An observation of each track that is due."""
        for describer in self._describers.values():
            describer.hear(block)
        now, observations = block.number, []
        turned = any(describer.turned for describer in self._describers.values())
        self._history = {x.id: self._history.get(x.id, (0, 0, 0)) for x in states if x.id}
        for state in states:
            if not state.id or block.self_speech:
                continue
            since, count, last = self._history[state.id]
            count = count if since == state.since else 0
            established = count >= FIRST_DESCRIPTIONS
            if established and turned:
                observations.append(Observation(state.id, ahead_odds=0.0))
                continue
            waited = not established or now - last >= _wait(state)
            if not count or (state.heard == now and waited):
                others = [x.direction for x in states if x is not state and x.active(now)]
                observations.append(self._described(state, others, now))
                self._history[state.id] = (state.since, count + 1, now)
        return observations

    def _describer_of(self, pair: Ears) -> Describer:
        if pair.ears not in self._prepared:
            self._prepared[pair.ears] = Describer(self._config, pair)
        return self._prepared[pair.ears]

    def _described(self, state: TrackState, interferers: list[Direction], now: int) -> Observation:
        detection, odds, ahead_odds = state.detection, _odds(state.detection.speech), 0.0
        if self._describers:
            ears = max(self._describers, key=lambda x: separation(x, state.direction, interferers))
            describer, azimuth = self._describers[ears], ears.azimuth(*state.direction)
            described = describer.describe(azimuth, [ears.azimuth(*x) for x in interferers])
            odds = (odds + _odds(described) - DESCRIBER_DOUBT) / 2
            if self._hears_side and detection.side < UNSURE_SIDE:
                ahead_odds = describer.odds_ahead(azimuth)
        weight = min((now - state.since + 1) / FULL_WEIGHT_UPDATES, 1) * detection.confidence
        odds += HYSTERESIS if state.speech_odds.value > 0 else -HYSTERESIS
        return Observation(state.id, odds, weight, ahead_odds)


def _wait(state: TrackState) -> int:
    """A track is no longer sure when its detection disagrees, as when a talker joins a fan."""
    odds = state.speech_odds.value
    agrees = (odds > 0) == (state.detection.speech > 0.5)
    return SURE_WAIT if agrees and abs(odds) > SURE_ODDS else UNSURE_WAIT


def _odds(probability: float) -> float:
    """The log-odds, limited so that no single answer outweighs all others."""
    return math.log((probability + 0.01) / (1.01 - probability))
