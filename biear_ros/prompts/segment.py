"""What an engine is asked about: one sound, in the last moments of audio."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from biear_ros.microphones.microphones import Ears
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.sounds import Sound
from biear_ros.separation.stage import Separated
from biear_ros.types import Track
from biear_ros.units import UPDATE_SAMPLES, Array, update_number

UPDATES = 25
LEAD = 3  # A sound may precede its track by this many updates.
MAX_INTERFERERS = 5


@dataclass(frozen=True)
class Excerpt:
    """The end of a sound as the separator gives it, for the engine `open_vocabulary`."""

    samples: Array  # mono, of up to UPDATES updates
    start: int = 0  # the place of the first sample
    track: Track | None = None


@dataclass(frozen=True)
class TrackSegment:
    """The mixture, for SelectTSL. Row 0 is the track to score, and the others its interferers."""

    audio: Array  # [2, samples] of up to UPDATES whole updates
    azimuths: Array  # [tracks, updates], in the head's own frame
    active: Array  # [tracks, updates]


Segment = Excerpt | TrackSegment


def excerpt(separated: Separated, sound: Sound, now: int) -> Excerpt | None:
    """None if the sound's track is not separated, being one of too many."""
    audio = separated.tracks.get(sound.id) if sound.track else separated.untracked
    if audio is None:
        return None
    end = min((sound.heard + LEAD) * UPDATE_SAMPLES, audio.end)
    start = max((sound.since - LEAD) * UPDATE_SAMPLES, end - UPDATES * UPDATE_SAMPLES, audio.start)
    return Excerpt(audio.samples(start, end), start, sound.track)


class PromptEngine(Protocol):
    """What the two prompt engines have in common. Neither remembers earlier segments."""

    warning: str  # a reason not to trust its answers, or empty

    def encode(self, prompt: Prompt) -> Any:
        """All that it needs to know of a prompt."""

    def score(self, segment: Any, encoded: Sequence[Any]) -> Array:
        """For each prompt, the log-odds that the sound is what it names."""


class History:
    """The last UPDATES updates at all microphones. A segment is what `ears` heard of them."""

    def __init__(self, mounting_yaw_deg: float, ears: Ears) -> None:
        self._yaw, self.ears = mounting_yaw_deg, ears
        self._audio: deque[Array] = deque(maxlen=UPDATES)
        self._tracks: deque[dict[int, Track]] = deque(maxlen=UPDATES)

    def add(self, audio: Array, tracks: Sequence[Track]) -> None:
        """Take in an update."""
        self._audio.append(audio)
        self._tracks.append({track.id: track for track in tracks if track.active})

    def segment(self, sound: Sound, now: int) -> TrackSegment | None:
        """The segment of one track, or None if it has not been active in this time."""
        id_ = sound.id
        ids = list(dict.fromkeys(x for tracks in reversed(self._tracks) for x in tracks))
        if id_ not in ids:
            return None
        ids.remove(id_)
        azimuths, active = zip(
            *(self._path(x, now) for x in [id_, *ids[:MAX_INTERFERERS]]), strict=True
        )
        if not active[0].any():
            return None
        audio = np.hstack(self._audio)[list(self.ears.ears)]
        return TrackSegment(audio, np.stack(azimuths), np.stack(active))

    def _path(self, id_: int, now: int) -> tuple[Array, Array]:
        seen = {index: tracks[id_] for index, tracks in enumerate(self._tracks) if id_ in tracks}
        updates = np.arange(now - len(self._tracks), now) + 1
        active = np.zeros(len(updates), bool)
        for since, heard in {x.active_since: x.last_heard for x in seen.values()}.items():
            active |= (updates > update_number(since) - LEAD) & (
                updates <= update_number(heard) + LEAD
            )
        nearest = np.abs(np.arange(len(updates))[:, None] - list(seen)).argmin(axis=1)
        path = [
            self.ears.azimuth(x.azimuth_deg - self._yaw, x.elevation_deg) for x in seen.values()
        ]
        return np.array(path)[nearest], active
