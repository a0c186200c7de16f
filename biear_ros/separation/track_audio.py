"""Each track's separated audio. A track is born late, so its audio is separated from the past."""

from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from biear_ros.microphones.microphones import Direction
from biear_ros.separation.separator import DELAY, Aim, Separator, SourceStream
from biear_ros.separation.streams import HISTORY_UPDATES, KeptAudio
from biear_ros.types import Block, Track
from biear_ros.units import UPDATE_SAMPLES, Array, update_number

PRE_ROLL_UPDATES = 10  # A stream begins this long before its track's sound was noticed.


@dataclass(frozen=True)
class PastUpdate:
    """One update, as the separator needs it. Azimuths are in the frame of the head."""

    block: Block
    yaw: float  # the last that was known
    directions: dict[int, Direction]  # of the active tracks, by id


class Recent:
    """The last HISTORY_UPDATES updates. They cost next to nothing until they are separated."""

    def __init__(self, mounting_yaw_deg: float) -> None:
        self.mounting_yaw_deg = mounting_yaw_deg
        self.updates: deque[PastUpdate] = deque(maxlen=HISTORY_UPDATES)

    def add(self, block: Block, tracks: Sequence[Track]) -> None:
        """Take in an update."""
        last = self.updates[-1] if self.updates else None
        yaw = (last.yaw if last else 0.0) + block.turn
        directions = {track.id: self.direction(track) for track in tracks if track.active}
        self.updates.append(PastUpdate(block, yaw, directions))

    def followed_by(self, last: Block, remainder: Array, tracks: Sequence[Track]) -> "Recent":
        """A copy that goes on with `remainder`, and then with enough silence for the separator."""
        ahead = Recent(self.mounting_yaw_deg)
        ahead.updates.extend(self.updates)
        padded = np.pad(remainder, ((0, 0), (0, 2 * UPDATE_SAMPLES)))[:, : 2 * UPDATE_SAMPLES]
        for number, audio in enumerate(np.hsplit(padded, 2), last.number + 1):
            last = replace(last, number=number, audio=audio, turn=0.0).after(last)
            ahead.add(last, tracks)
        return ahead

    def aim(self, track: Track, past: PastUpdate) -> Aim:
        """Where a track was in an update. Before it was found, it stood where it stands now."""
        azimuth, elevation = self.direction(track)
        turned = (azimuth + self.updates[-1].yaw - past.yaw, elevation)
        others = [x for id_, x in past.directions.items() if id_ != track.id]
        return Aim(past.directions.get(track.id, turned), others, track.speech_probability)

    def direction(self, track: Track) -> Direction:
        """A track's direction in the frame of the head."""
        return track.azimuth_deg - self.mounting_yaw_deg, track.elevation_deg


class TrackAudio(KeptAudio):
    """The separated audio of one track. `number` is that of the last update that is done."""

    def __init__(self, separator: Separator, track: Track, recent: Recent) -> None:
        super().__init__()
        self.stream = SourceStream(separator, recent.direction(track))
        self.number = update_number(track.active_since) - PRE_ROLL_UPDATES

    def fork(self) -> "TrackAudio":
        """A copy that can go on by itself."""
        fork = copy(self)
        fork._pieces, fork.stream = copy(self._pieces), self.stream.fork()
        return fork


def catch_up(
    separator: Separator,
    recent: Recent,
    tracks: Sequence[tuple[Track, TrackAudio]],
    max_updates: int = HISTORY_UPDATES,
) -> None:
    """Separate up to `max_updates` more of each track. The tracks that lack one share a batch."""
    before_oldest = recent.updates[0].block.number - 1
    last = {audio: max(audio.number, before_oldest) + max_updates for _, audio in tracks}
    for past in recent.updates:
        number = past.block.number
        if due := [(x, audio) for x, audio in tracks if audio.number < number <= last[audio]]:
            aims = {audio.stream: recent.aim(track, past) for track, audio in due}
            for (_, audio), piece in zip(due, separator.step(past.block, aims), strict=True):
                audio.keep(piece, number * UPDATE_SAMPLES - DELAY)
                audio.number = number
