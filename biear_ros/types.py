"""What passes between the listener's stages, and what it reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array

ONSET_SINES = np.linspace(-1, 1, 801)
PromptStatus = Literal["none", "loading", "ready", "behind", "failed"]


class Pose(NamedTuple):
    """Where the base or the head stands in the odometry's frame, in metres, and how it faces."""

    x: float
    y: float
    yaw_deg: float
    resets: int = 0  # Poses with different counts are in different frames.

    @property
    def place(self) -> complex:
        """x + iy."""
        return complex(self.x, self.y)


class Framing(Protocol):
    """One kind of STFT. See dsp/stft.py."""

    def continued(self, past: Array, audio: Array) -> Array:
        """The spectra of the frames that end in `audio`, which follows `past`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """The 100 ms of audio that make one update, and what the robot did meanwhile."""

    number: int  # counts the updates, from 1
    audio: Array  # [2 ears or an array's microphones, UPDATE_SAMPLES] at 16 kHz
    clipped_seconds: float = 0.0  # spent at full scale, as the mean of the ears
    wrapped_share: float = 0.0  # of the samples, which overflowed to the other sign
    damaged: int = 0  # samples that were NaN or infinite, and are now zero
    self_speech: bool = False  # the robot spoke, or had just done so, and `audio` is silenced
    unsilenced: Array | None = None  # what `audio` was before that
    robot_sounding: bool = False  # its loudspeaker sounds, and has been cancelled in `audio`
    for_directions: "Block | None" = None  # the same, with that cancelled more strictly
    may_be_echo: bool = False  # whatever is new in it may be the robot's own sound
    yaw: float | None = None  # of the head at the block's end, in degrees; None if it is not known
    evidence_yaw: float | None = None  # the same a little earlier, where the detections belong
    turn: float = 0.0  # the change of `evidence_yaw` since the block before
    yaw_problem: str = ""  # why a yaw that is expected is not known
    pose: Pose | None = None  # of the head at the block's end, if odometry tells it
    # The device's other channels, which are not the head's microphones, and their numbers.
    spare: Array = field(default_factory=lambda: np.zeros((0, UPDATE_SAMPLES), np.float32))
    spare_channels: tuple[int, ...] = ()
    past: Array | None = None  # the audio of the block before, in which its first frames begin
    # This holds what has been computed from the audio, so that the stages share it.
    derived: dict[object, Array] = field(default_factory=dict, init=False, repr=False)

    def after(self, before: "Block | None") -> "Block":
        """This block as the successor of another, or else of silence."""
        past = before.audio if before else None
        return self if past is self.past else replace(self, past=past)

    def spectra(self, framing: Framing, microphones: tuple[int, ...] | None = None) -> Array:
        """The STFT [microphones, frames, bins] of the frames that end in it, computed once."""
        key = (framing, microphones)
        if key not in self.derived:
            past = np.zeros_like(self.audio) if self.past is None else self.past
            rows = list(microphones) if microphones else slice(None)
            self.derived[key] = framing.continued(past[rows], self.audio[rows])
        return self.derived[key]

    def with_past(self, samples: int) -> Array:
        """The audio, after this many samples of the block before."""
        past = np.zeros_like(self.audio) if self.past is None else self.past
        return np.concatenate([past[:, -samples:], self.audio], axis=1)

    @property
    def time(self) -> float:
        """Seconds from the first sample to the block's end."""
        return round(self.number * UPDATE_SECONDS, 1)


@dataclass(frozen=True)
class Detection:
    """The direction of arrival (DOA) of one source in one update, in the frame of the head."""

    azimuth: float  # degrees, on the likelier side
    side: float  # the probability that it is on this side, and not at its front-back mirror image
    stddev: float
    confidence: float  # the probability that a source has sounded here within a second
    sounding: float  # the probability that it sounds right now
    speech: float
    level_db: float
    elevation: float = math.nan
    has_mirror: bool = True  # An array that is no line has no front-back mirror image.
    distance: Array | None = None  # the probability of each class, from the paper's model

    @property
    def sounds(self) -> bool:
        """Whether the source is heard now, and is not just remembered."""
        return self.sounding >= 0.4

    @property
    def clear(self) -> bool:
        """Whether it is too strong to be an echo, even while the head turns."""
        return self.sounding >= 0.8 and self.confidence >= 0.7

    def starts(self, threshold: float) -> bool:
        """Whether it is enough to start a track, or to wake one."""
        return self.confidence >= threshold and self.sounding >= 0.5


@dataclass(frozen=True)
class Observation:
    """What a later stage has found out about a track. Only the tracker changes the track by it."""

    id: int
    speech_odds: float = 0.0  # the log-odds that it is speech, which count with `speech_weight`
    speech_weight: float = 0.0
    ahead_odds: float | None = None  # further log-odds that it is ahead, from now on
    side_azimuth: float | None = None  # it is on this azimuth's side, and not at the mirror image


class Step(NamedTuple):
    """How the base has carried the head since the block before."""

    moved_m: complex  # ahead, and i times to the left
    ranges_m: Mapping[int, float]  # of the tracks whose distance is known, by id


class Onsets(NamedTuple):
    """The steered response of some pairs to the steepest onsets in some audio."""

    responses: Array  # [pairs, ONSET_SINES of the lateral angle]; a perfect fit gives `weight`
    weight: float
    axes: Array  # [pairs, 3]: unit vectors to the left of each pair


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
    distance_confidence: float  # the probability that the class is right
    elevation_deg: float = math.nan  # positive above the microphones; only an array hears it
    distance_m: float = math.nan
    distance_spread: float = math.nan  # the standard deviation of the natural log of `distance_m`
    # Once its place is sharp: x and y in the odometry's frame, and xx, xy, yx and yy.
    position_m: tuple[float, float] | None = None
    position_covariance: tuple[float, float, float, float] | None = None
    # With `people`: an enrolled name, or a label that lasts through the run, of its latest turn.
    person: str | None = None
    person_probability: float = math.nan
    enrolled: bool = False
    background: bool = False  # it talks as a television does, or lies in a sector to ignore


@dataclass(frozen=True, kw_only=True)
class Target:
    """A source that a prompt names."""

    prompt: str  # the prompt's label
    score: float  # how well the source matches it, from 0 to 1
    last_matched: float  # the end of the latest audio in which it did
    source: Track  # it is also among the speakers or the sounds, unless it was very short


@dataclass(frozen=True, kw_only=True)
class Event:
    """A prompt's sound has begun. It is raised once, however long the sound lasts."""

    prompt: str  # the prompt's label
    score: float  # the probability that it is right
    start: float  # when the sound began, in seconds of audio
    source: Track | None  # None if no track explains the sound, as from round a corner


@dataclass(frozen=True, kw_only=True)
class Interruption:
    """Somebody has begun to talk over the robot. It is raised once, however long they go on."""

    start: float  # when they were first heard, in seconds of audio
    source: Track


@dataclass(frozen=True, kw_only=True, eq=False)
class Utterance:
    """What one speaker said between two pauses, separated from all other sound."""

    id: int  # of the speaker's track
    start: float  # the time of the first sample, in seconds of audio
    end: float  # the time after the last one
    azimuth_deg: float  # where the speaker was last heard in it
    samples: Array  # mono float32 at 16 kHz, at the microphones' own level
    continues: bool  # it was cut at the greatest length, and the next one goes on from `end`
    person: str | None = None  # as a track has it
    enrolled: bool = False
    background: bool = False  # likewise, when the utterance ended


@dataclass(frozen=True, kw_only=True, eq=False)
class Voice:
    """100 ms of one track's separated audio, live."""

    id: int  # of the track; 0 if no track is in focus, and the samples are then silence
    start: float  # the time of the first sample, 0.25 s before the update's
    speaking: bool  # the track sounds, or is in the middle of an utterance
    samples: Array  # 1600 of them: mono float32 at 16 kHz, at the microphones' own level


@dataclass(frozen=True, kw_only=True, eq=False)
class Update:
    """All that is known after another 100 ms of audio."""

    time: float  # seconds from the first sample to the end of the last one heard
    speakers: tuple[Track, ...]
    sounds: tuple[Track, ...]  # sources that are not speech
    targets: tuple[Target, ...]  # for each prompt, the best first
    q: Array  # [2 ears, 10 frames, 100 bands]: the filters' Q; the last frame ends at `time`
    problem: str  # cause and remedy, while the audio can give no directions; else empty
    warnings: tuple[str, ...]  # faults that do not stop the listener; each is given once
    lasting_warnings: tuple[str, ...] = ()  # those about the microphones that hold right now
    motion_compensated: bool = False  # the head's yaw was known, and all turned with it
    self_speech: bool = False  # the robot was speaking, so nothing was heard
    robot_sounding: bool = False  # its loudspeaker sounded, and was cancelled by the reference
    events: tuple[Event, ...] = ()  # those that this update raises
    interruptions: tuple[Interruption, ...] = ()  # likewise
    focus_id: int = 0  # of the track that the setting `focus` names, or 0
    # These are filled only as `Listener.separate` has asked.
    utterances: tuple[Utterance, ...] = ()  # those that have just ended
    focus: Voice | None = None  # the track that the setting `focus` names
    voices: tuple[Voice, ...] = ()  # every active speaker
