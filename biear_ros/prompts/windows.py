"""What the engine `selecttsl` is asked about: the last moments of the mixture, at two ears.

Its answer is the model's own peaks. A track is a target where they fall on it. Peaks that fall on
no track get one of their own, which only targets and events show.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from biear_ros.microphones.microphones import Ears, Microphones
from biear_ros.prompts.scheduler import Job
from biear_ros.prompts.scorer import Prepared
from biear_ros.prompts.segment import UPDATES, Window
from biear_ros.prompts.sounds import LEAD, Sound, Sounds
from biear_ros.separation.stems import Stems
from biear_ros.separation.streams import KeptAudio
from biear_ros.types import Block, Track
from biear_ros.units import UPDATE_SECONDS, Array, wrap

Peaks = list[dict[float, float]]  # Each update has azimuths at the ears, with their heights.
PERIOD = 4  # A window is asked about this often, while anything sounds.
NEAR = 0.15  # in the sine of the angle, which is what two ears resolve: 9° ahead
APART = 0.25  # A peak that is further than this from every track is a source of its own,
OWN_UPDATES, OWN_HEIGHT = 6, 0.6  # if it has this mean height over the window's last updates.
SCALE, EVEN = 10.0, 0.3  # from the mean height of the peaks on a track, to log-odds
OWN_STDDEV_DEG = 5.0
_AZIMUTHS = np.arange(-179.0, 181.0)


class Windows:
    """See Questions. `new_id` gives an id that no track has had."""

    def __init__(self, mounting_yaw_deg: float, threads: int, new_id: Callable[[], int]) -> None:
        self._yaw, self._threads, self._new_id = mounting_yaw_deg, threads, new_id
        self._audio: deque[Array] = deque(maxlen=UPDATES)
        self._places: deque[dict[int, float]] = deque(maxlen=UPDATES)
        self._stems: Stems | None = None
        self._known = Sounds()
        self._own: list[Sound] = []
        self.sounds: list[Sound] = []
        self._now = self._asked = self._heard = 0

    def renew(self) -> None:
        """See Questions."""
        self._asked = 0

    def listen(
        self,
        block: Block,
        tracks: Sequence[Track],
        microphones: Microphones,
        prepared: Prepared | None,
    ) -> set[int]:
        """See Questions. Nothing needs separating."""
        self._ears: Ears = microphones.listening_pairs[0]
        self._now = now = block.number
        self._own = [x for x in self._own if x.active(now)]
        self.sounds = [*self._known.of(tracks, None), *self._own]
        self._audio.append(block.audio)
        self._places.append(
            {x.id: self._sine(x.track) for x in self.sounds if x.track and x.active(now)}
        )
        heard = [sound.heard for sound in self.sounds]
        self._stems = (self._stems or Stems(self._threads)) if prepared else None
        if stems := self._stems:  # They only tell whether something sounds that has no track.
            stems.add(block, self._ears.ears, with_speech=True)
            heard += [stems.other.heard, stems.speech.heard]
        self._heard = max(heard, default=0)
        return set()

    def note(self, now: int, separated: Mapping[int, KeptAudio]) -> None:
        """Only the latest window is ever asked about, so nothing is queued."""

    def take(self) -> Job | None:
        """See Questions."""
        if self._now < self._asked + PERIOD or self._heard <= self._asked:
            return None
        self._asked = self._now
        audio = np.hstack(self._audio)[list(self._ears.ears)]
        sounds = tuple(x for x in self.sounds if x.active(self._now))
        return Job(Window(audio, tuple(self._places)), sounds, self._now)

    def judged(self, job: Job, answer: Sequence[Peaks]) -> list[tuple[Sound, Array]]:
        """The answer has the peaks of each prompt."""
        assert isinstance(job.segment, Window)
        updates = np.arange(len(job.segment.places)) + job.asked - len(job.segment.places) + 1
        own_ids = {sound.id for sound in self._own}
        tracked = [x for x in job.sounds if x.id not in own_ids]
        paths = {x.id: _path(job.segment.places, x.id) for x in job.sounds}
        taken = [paths[sound.id][-1] for sound in tracked]
        strays = [x for peaks in answer for x in _strays(peaks, taken)]
        found = {x.id: x for x in (self._follow(azimuth, job.asked) for azimuth in strays)}
        judged = []
        for sound in ({x.id: x for x in job.sounds} | found).values():
            assert sound.track
            path = paths.get(sound.id, np.full(len(updates), self._sine(sound.track)))
            sounds = (updates > sound.since - LEAD) & (updates <= sound.heard + LEAD)
            if sounds.any():
                heights = np.array([_heights(peaks, path)[sounds].mean() for peaks in answer])
                judged.append((sound, SCALE * (heights - EVEN)))
        return judged

    def _follow(self, azimuth_at_ears: float, heard: int) -> Sound:
        """The sound of our own that is at this place, which is begun if there is none."""
        sine = math.sin(math.radians(azimuth_at_ears))
        near = [x for x in self._own if x.track and abs(self._sine(x.track) - sine) <= APART]
        id_, since = (near[0].id, near[0].since) if near else (self._new_id(), heard - OWN_UPDATES)
        at_ears = np.array([self._ears.azimuth(x - self._yaw) for x in _AZIMUTHS])
        sides = (azimuth_at_ears, 180 - azimuth_at_ears)
        nearer, mirror = sorted(
            (_AZIMUTHS[abs(wrap(at_ears - x)).argmin()] for x in sides), key=abs
        )
        track = Track(
            id=id_,
            azimuth_deg=float(nearer),
            azimuth_stddev_deg=OWN_STDDEV_DEG,
            front_back_ambiguous=True,
            mirror_azimuth_deg=float(mirror),
            confidence=OWN_HEIGHT,
            speech_probability=math.nan,
            level_db=math.nan,
            active=True,
            active_since=round(max(since, 1) * UPDATE_SECONDS, 1),
            last_heard=round(heard * UPDATE_SECONDS, 1),
            distance_class="unknown",
            distance_confidence=0.0,
        )
        sound = Sound(id_, max(since, 1), heard, track)
        self._own = [*(x for x in self._own if x.id != id_), sound]
        self.sounds = [*(x for x in self.sounds if x.id != id_), sound]
        return sound

    def _sine(self, track: Track) -> float:
        at_ears = self._ears.azimuth(track.azimuth_deg - self._yaw, track.elevation_deg)
        return math.sin(math.radians(at_ears))


def _path(places: Sequence[dict[int, float]], id_: int) -> Array:
    """A track's sine in each update. Where it was not active, the nearest one stands in."""
    seen = [index for index, tracks in enumerate(places) if id_ in tracks]
    return np.interp(range(len(places)), seen, [places[index][id_] for index in seen])


def _heights(peaks: Peaks, sines: Array) -> Array:
    """In each update, the height of any peak at that place."""
    near = (
        [height for x, height in row.items() if abs(math.sin(math.radians(x)) - sine) <= NEAR]
        for row, sine in zip(peaks, sines, strict=True)
    )
    return np.array([max(heights, default=0.0) for heights in near])


def _strays(peaks: Peaks, taken: Sequence[float]) -> list[float]:
    """The azimuths of the latest peaks that have lasted, and are at none of these sines."""
    recent, strays = peaks[-OWN_UPDATES:], []
    for azimuth in recent[-1]:
        sine = math.sin(math.radians(azimuth))
        lasts = _heights(recent, np.full(len(recent), sine)).sum() >= OWN_HEIGHT * OWN_UPDATES
        if lasts and all(abs(sine - other) > APART for other in taken):
            strays.append(azimuth)
    return strays
