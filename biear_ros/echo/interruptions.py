"""Notices when somebody begins to talk over the robot."""

from collections import Counter
from collections.abc import Sequence

from biear_ros.types import Block, Interruption, Track
from biear_ros.units import ACTIVE_UPDATES, update_number

MIN_HEARD_UPDATES = 2  # A speaker must be heard this often after their track began.


class Interruptions:
    """A segment of speech interrupts once. One that began before the robot did never does."""

    def __init__(self) -> None:
        self._robot_since = self._robot_heard = -ACTIVE_UPDATES - 1
        self._heard: Counter[tuple[int, float]] = Counter()  # by track and onset
        self._raised: set[tuple[int, float]] = set()

    def update(self, block: Block, speakers: Sequence[Track]) -> tuple[Interruption, ...]:
        """Those that this block raises."""
        if block.robot_sounding:
            if block.number - self._robot_heard > ACTIVE_UPDATES:
                self._robot_since = block.number
            self._robot_heard = block.number
        segments = {(x.id, x.active_since): x for x in speakers if x.active}
        self._heard = Counter({key: self._heard[key] for key in segments})
        self._raised &= segments.keys()
        raised = []
        for key, track in segments.items():
            talks = track.last_heard == block.time
            self._heard[key] += talks
            is_later = update_number(track.active_since) > self._robot_since
            is_sure = self._heard[key] >= MIN_HEARD_UPDATES and key not in self._raised
            if talks and block.robot_sounding and is_later and is_sure:
                self._raised.add(key)
                raised.append(Interruption(start=track.active_since, source=track))
        return tuple(raised)
