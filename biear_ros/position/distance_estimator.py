"""The stage that gives each track the distance that its sound shows."""

import logging
import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.microphones.pairs import Ears
from biear_ros.models import io
from biear_ros.models.card import DISTANCE_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.paths import user_path
from biear_ros.position.distance_cues import RoomCues, SourceCues
from biear_ros.position.room import read_room
from biear_ros.tracking.directional_features import SIZE, STEP, DirectionalFeatures, cells
from biear_ros.tracking.distance import Distance
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES, Array

EVERY = 3  # A distance is renewed after so many updates of its source's sound.
SOUND_UPDATES = 30  # What is not speech is judged by its beginning, since a fan never ends.
AFTER_A_PAUSE = 0.3  # A talker may have moved, so what was heard before counts this much.
BRISK_DEG = 1.5  # A turn of so many degrees in an update sounds like reverberation.
_OVERLAP = SIZE - STEP
log = logging.getLogger("biear_ros")


class Measured(NamedTuple):
    """What a room's calibration needs of a source."""

    relative: float
    level_db: float
    t60_s: float
    updates: float  # of its sound, on which these rest


@dataclass
class _Source:
    cues: SourceCues
    since: int
    count: int = 0


class DistanceEstimator:
    """`measured` holds the latest cues of each track, by id."""

    def __init__(self, config: ListenerConfig, ears: Ears) -> None:
        self._ears = ears
        self._session = open_shipped(DISTANCE_CHECKPOINT, config.threads)
        self._head = DirectionalFeatures(ears.head, spatial=False)
        self._calibration = read_room(user_path(config.room)) if config.room else None
        if self._calibration and Path(self._calibration.head).name != Path(config.head).name:
            log.warning(
                "%s was calibrated with the head %s, so its distances may be wrong with %s.",
                *(config.room, self._calibration.head, config.head),
            )
        self._room = RoomCues()
        self.measured: dict[int, Measured] = {}
        self.reset()

    def reset(self) -> None:
        """Forget all sources. What is known of the room still holds."""
        self._sources: dict[int, _Source] = {}
        self._samples = np.zeros((2, _OVERLAP), np.float32)
        self._unread: deque[Array] = deque(maxlen=ACTIVE_UPDATES)

    def use(self, ears: Ears) -> None:
        """Listen with another of an array's pairs. What is known of the room still holds."""
        if ears.ears != self._ears.ears:
            self._ears, self._head = ears, DirectionalFeatures(ears.head, spatial=False)
            self.reset()

    def estimate(self, block: Block, states: list[TrackState]) -> None:
        """Take in a block, and renew the distances that are due."""
        audio, now = block.audio[list(self._ears.ears)], block.number
        # Digital silence, as while the robot speaks, is neither the room's decay nor its noise.
        if not (audio[:, :STEP].any() and audio[:, -STEP:].any()):
            return
        self._unread.append(audio)
        ids = {state.id for state in states}
        self._sources = {id_: x for id_, x in self._sources.items() if id_ in ids}
        self.measured = {id_: x for id_, x in self.measured.items() if id_ in ids}
        active = [x for x in states if x.id and x.active(now)]
        wanted = [x for x in active if x.speech_probability > 0.5 or now - x.since < SOUND_UPDATES]
        if not wanted:
            return
        while self._unread:
            self._samples = np.hstack([self._samples[:, -_OVERLAP:], self._unread.popleft()])
            heard = self._room.hear(cells(self._samples))
        azimuths = {x.id: self._ears.azimuth(*x.direction) for x in active if x.heard == now}
        for state in wanted if abs(block.turn) < BRISK_DEG else ():
            if state.id in azimuths:
                source = self._source(state)
                others = [azimuth for id_, azimuth in azimuths.items() if id_ != state.id]
                source.cues.add(self._room, heard, azimuths[state.id], others)
                source.count += 1
                if source.count % EVERY == 0:
                    state.distance = self._distance(state, source.cues)

    def _source(self, state: TrackState) -> _Source:
        if state.id not in self._sources:
            self._sources[state.id] = _Source(SourceCues(self._head), state.since)
        source = self._sources[state.id]
        if source.since != state.since:
            source.cues.fade(AFTER_A_PAUSE)
            source.since = state.since
        return source

    def _distance(self, state: TrackState, cues: SourceCues) -> Distance:
        features = cues.features(self._room.decays)
        outputs = self._session.run(None, {"cues": features[None]})[0][0].clip(-5, 5).tolist()
        (metres, log_spread), (relative, log_relative_spread) = (
            outputs[io.METRES],
            outputs[io.RELATIVE],
        )
        t60_s = math.exp(outputs[io.LOG_T60])
        self.measured[state.id] = Measured(relative, cues.level_db, t60_s, cues.updates)
        if self._calibration:
            level_db = cues.level_db if state.speech_probability > 0.5 else None
            return self._calibration.distance(relative, math.exp(log_relative_spread), level_db)
        return Distance(math.exp(metres), math.exp(log_spread))
