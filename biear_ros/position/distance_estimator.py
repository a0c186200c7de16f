"""The stage that measures what each track's sound shows of its distance."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.models import io
from biear_ros.models.card import DISTANCE_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.position.distance import Distance
from biear_ros.position.distance_cues import Heard, RoomCues, SourceCues
from biear_ros.tracking.directional_features import STEP, DirectionalFeatures, block_cells
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES

RENEWAL_UPDATES = 3  # A distance is renewed after this many updates of its source's sound.
SOUND_UPDATES = 30  # What is not speech is judged by its beginning, since a fan never ends.
AFTER_A_PAUSE = 0.3  # A talker may have moved, so what was heard before counts this much.
BRISK_DEG = 1.5  # A turn of this many degrees in an update sounds like reverberation.


class Measured(NamedTuple):
    """What the last seconds of a source's sound show."""

    unaided: Distance  # in a room of which nothing is known
    relative: float  # the log of the distance in critical distances
    relative_spread: float
    level_db: float
    t60_s: float
    updates: float  # of its sound, on which these rest


@dataclass
class _Source:
    cues: SourceCues
    since: int
    count: int = 0


class DistanceEstimator:
    """`measured` holds each track's latest measurement, by its id."""

    def __init__(self, config: ListenerConfig, microphones: Microphones) -> None:
        self._ears = ears = microphones.listening_pairs[0]
        self._session = open_shipped(DISTANCE_CHECKPOINT, config.threads)
        self._head = DirectionalFeatures(ears.head, spatial=False)
        self._room = RoomCues()
        self.measured: dict[int, Measured] = {}
        self.reset()

    def reset(self) -> None:
        """Forget all sources. What is known of the room still holds."""
        self._sources: dict[int, _Source] = {}
        self._last: Block | None = None
        self._unread: deque[Block] = deque(maxlen=ACTIVE_UPDATES)

    def use(self, microphones: Microphones) -> None:
        """Listen with the first pair of these. What is known of the room still holds."""
        ears = microphones.listening_pairs[0]
        if ears.ears != self._ears.ears:
            self._ears, self._head = ears, DirectionalFeatures(ears.head, spatial=False)
            self.reset()

    def estimate(
        self, block: Block, states: list[TrackState], speech_threshold: float
    ) -> dict[int, Measured]:
        """Take in a block. The answer is the measurements that it has renewed."""
        audio, now = block.audio[list(self._ears.ears)], block.number
        # Digital silence, as while the robot speaks, is neither the room's decay nor its noise.
        # Nor is what the echo's suppressor leaves.
        if block.robot_sounding or not (audio[:, :STEP].any() and audio[:, -STEP:].any()):
            return {}
        self._unread.append(block)
        ids = {state.id for state in states}
        self._sources = {id_: x for id_, x in self._sources.items() if id_ in ids}
        self.measured = {id_: x for id_, x in self.measured.items() if id_ in ids}
        active = [x for x in states if x.id and x.active(now)]
        speakers = {x.id for x in active if x.speech_probability >= speech_threshold}
        wanted = [x for x in active if x.id in speakers or now - x.since < SOUND_UPDATES]
        if not wanted:
            return {}
        renewed = {}
        while self._unread:
            heard = self._hear(self._unread.popleft())
        azimuths = {x.id: self._ears.azimuth(*x.direction) for x in active if x.heard == now}
        for state in wanted if abs(block.turn) < BRISK_DEG else ():
            if state.id in azimuths:
                source = self._source(state)
                others = [azimuth for id_, azimuth in azimuths.items() if id_ != state.id]
                source.cues.add(self._room, heard, azimuths[state.id], others)
                source.count += 1
                if source.count % RENEWAL_UPDATES == 0:
                    renewed[state.id] = self._measure(source.cues)
        self.measured |= renewed
        return renewed

    def _hear(self, block: Block) -> Heard:
        """Blocks that were skipped are cut out, so that no frame begins in digital silence."""
        if not self._last or self._last.number != block.number - 1:
            block = block.after(self._last)
        self._last = block
        return self._room.hear(block_cells(block, self._ears.ears))

    def _source(self, state: TrackState) -> _Source:
        if state.id not in self._sources:
            self._sources[state.id] = _Source(SourceCues(self._head), state.since)
        source = self._sources[state.id]
        if source.since != state.since:
            source.cues.fade(AFTER_A_PAUSE)
            source.since = state.since
        return source

    def _measure(self, cues: SourceCues) -> Measured:
        features = cues.features(self._room.decays)
        outputs = self._session.run(None, {"cues": features[None]})[0][0].clip(-5, 5).tolist()
        unaided = Distance(*map(math.exp, outputs[io.METRES]))
        relative, log_spread = outputs[io.RELATIVE]
        t60_s = math.exp(outputs[io.LOG_T60])
        return Measured(unaided, relative, math.exp(log_spread), cues.level_db, t60_s, cues.updates)
