"""What the listener reports."""

from dataclasses import dataclass
from typing import Literal

from biear_ros.units import Array

PromptStatus = Literal["none", "loading", "ready", "behind", "failed"]


@dataclass(frozen=True, kw_only=True)
class Track:
    """One source. Times are seconds of audio; a number that is not estimated is NaN."""

    id: int  # names the track, not a person, and is never reused
    azimuth_deg: float  # 0 ahead, positive to the left, in (-180, 180]
    azimuth_stddev_deg: float
    front_back_ambiguous: bool  # if so, azimuth_deg is the one nearer to straight ahead
    mirror_azimuth_deg: float  # the other candidate, if ambiguous
    confidence: float
    speech_probability: float
    level_db: float  # at the ears when last heard, relative to full scale
    active: bool  # heard within the last second
    active_since: float
    last_heard: float
    distance_class: str  # 0.5m, 1m, 2m, 3m, far or unknown
    distance_confidence: float


@dataclass(frozen=True, kw_only=True)
class Target:
    """A source that a prompt names."""

    prompt: str  # the prompt's label
    score: float  # how well the source matches it, from 0 to 1
    last_matched: float  # the end of the latest audio in which it did
    source: Track  # it is also among the speakers or the sounds, unless it was very short


@dataclass(frozen=True, kw_only=True, eq=False)
class Update:
    """All that is known after another 100 ms of audio."""

    time: float  # seconds from the first sample to the end of the last one heard
    speakers: tuple[Track, ...]
    sounds: tuple[Track, ...]  # sources that are not speech
    targets: tuple[Target, ...]  # for each prompt, the best first
    q: Array  # [2 ears, 10 frames, 100 bands]: the filters' Q; the last frame ends at `time`
    problem: str  # cause and remedy, while the audio can give no directions; else empty
    warnings: tuple[str, ...]  # doubts that do not stop the listener; each is given once
    motion_compensated: bool = False  # the head's yaw was known, and all turned with it
    self_speech: bool = False  # the robot was speaking, so nothing was heard
