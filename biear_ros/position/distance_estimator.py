"""The stage that measures what each track's sound shows of its distance."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.models import io
from biear_ros.models.card import DISTANCE_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.position.distance import Distance
from biear_ros.position.distance_cues import RoomCues, Sounding, SourceCues
from biear_ros.tracking.directional_features import STEP, DirectionalFeatures, block_cells
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block
from biear_ros.units import ACTIVE_UPDATES

RENEWAL_UPDATES = 3  # A distance is renewed after this many updates of its source's sound.
# Without odometry it gives no position, so after the first updates of a sound it can wait longer.
FIRST_UPDATES, SLOW_RENEWAL_UPDATES = 12, 12
MAX_UNREAD = 16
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
    new_updates: int = RENEWAL_UPDATES  # of its sound, since the measurement before


@dataclass
class _Source:
    cues: SourceCues
    since: int
    measured_updates: int = 0  # of its present sound
    new_updates: int = 0
    unread: list[Sounding] = field(default_factory=list)

    def is_due(self, has_odometry: bool) -> bool:
        is_slow = self.measured_updates >= FIRST_UPDATES and not has_odometry
        return self.new_updates >= (SLOW_RENEWAL_UPDATES if is_slow else RENEWAL_UPDATES)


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
        self._unread: list[Block] = []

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
        if not self._last or self._last.number != now - 1:
            block = block.after(self._last)  # No frame may begin in what was skipped.
        self._last = block
        self._unread.append(block)
        ids = {state.id for state in states}
        self._sources = {id_: x for id_, x in self._sources.items() if id_ in ids}
        self.measured = {id_: x for id_, x in self.measured.items() if id_ in ids}
        active = [x for x in states if x.id and x.active(now)]
        speakers = {x.id for x in active if x.speech_probability >= speech_threshold}
        wanted = [x for x in active if x.id in speakers or now - x.since < SOUND_UPDATES]
        azimuths = {x.id: self._ears.azimuth(*x.direction) for x in active if x.heard == now}
        for state in wanted if abs(block.turn) < BRISK_DEG else ():
            if state.id in azimuths:
                source = self._source(state)
                others = [azimuth for id_, azimuth in azimuths.items() if id_ != state.id]
                source.unread.append(Sounding(len(self._unread) - 1, azimuths[state.id], others))
                source.new_updates += 1
        sources = self._sources
        if not wanted and not any(x.unread for x in sources.values()):
            del self._unread[:-ACTIVE_UPDATES]  # The room is heard only around its sources.
            return {}
        is_due = any(x.is_due(bool(block.pose)) for x in sources.values())
        if wanted and not is_due and len(self._unread) < MAX_UNREAD:
            return {}
        self._read()
        due = {id_: x for id_, x in sources.items() if x.new_updates >= RENEWAL_UPDATES}
        renewed = {id_: self._measure(source) for id_, source in due.items()}
        self.measured |= renewed
        return renewed

    def _read(self) -> None:
        """Gather the cues of all blocks that wait, which costs far less than of each in turn."""
        heard = self._room.hear(block_cells(self._unread, self._ears.ears))
        self._unread = []
        for source in self._sources.values():
            if source.unread:
                source.cues.add(heard, source.unread)
                source.unread = []

    def _source(self, state: TrackState) -> _Source:
        if state.id not in self._sources:
            self._sources[state.id] = _Source(SourceCues(self._head), state.since)
        source = self._sources[state.id]
        if source.since != state.since:
            source.cues.fade(AFTER_A_PAUSE)
            source.since, source.measured_updates = state.since, 0
            source.unread, source.new_updates = [], 0
        return source

    def _measure(self, source: _Source) -> Measured:
        cues, new_updates, source.new_updates = source.cues, source.new_updates, 0
        source.measured_updates += new_updates
        features = cues.features(self._room.decays)
        outputs = self._session.run(None, {"cues": features[None]})[0][0].clip(-5, 5).tolist()
        unaided = Distance(*map(math.exp, outputs[io.METRES]))
        relative, log_spread = outputs[io.RELATIVE]
        t60_s = math.exp(outputs[io.LOG_T60])
        spread = math.exp(log_spread)
        return Measured(unaided, relative, spread, cues.level_db, t60_s, cues.updates, new_updates)
