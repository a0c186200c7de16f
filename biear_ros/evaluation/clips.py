"""A few utterances for the report. They are chosen during the replay, and separated after it.

So the work and the memory are the same for an hour as for a minute.
"""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.dsp.stft import hann, stft
from biear_ros.evaluation.timeline import Moment
from biear_ros.localization.balance import ChannelBalance
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.head import Head
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.separation.stage import SeparationStage, Wanted
from biear_ros.separation.steering import nearer_ear
from biear_ros.types import Block, Track, Update, Utterance
from biear_ros.units import HOP, SAMPLE_RATE, UPDATE_SECONDS, WINDOW, Array, update_number, wrap

MOST_OF_A_KIND = 4  # So many clips have a speaker alone, and so many have speakers who overlap.
# These four are counted in updates.
LEAD_IN = 15  # A speaker is reported late, so a clip includes this much from before.
LONGEST = 80  # after the lead-in
PAUSE = 8  # So long a silence ends a turn. The utterance in it has then ended too.
LEAST_HEARD = 5  # A source that is heard in fewer is neither a clip's speaker nor an overlap.


@dataclass(frozen=True)
class Clip:
    """One utterance, or its beginning. Times are seconds from the recording's first sample."""

    id: int
    start: float
    end: float
    azimuth_deg: float
    others: list[int]  # the ids of the other tracks that sound in it
    separated: Array
    microphone: Array  # the same stretch at the ear that is nearer to the speaker


@dataclass(frozen=True)
class _Step:
    """One update. The times of its tracks are counted from its end, so they are not positive."""

    moment: Moment
    tracks: list[Track]
    talking: set[int]  # the speakers that are heard in this very update

    @classmethod
    def of(cls, moment: Moment, update: Update) -> "_Step":
        tracks = [_shifted(x, -update.time) for x in (*update.speakers, *update.sounds)]
        talking = {x.id for x in tracks[: len(update.speakers)] if _sounds_now(x)}
        return cls(moment, tracks, talking)


@dataclass
class _Turn:
    """The updates from a little before a speaker began to talk."""

    id: int
    steps: list[_Step]
    length: int = 0  # without the lead-in
    heard: int = 0
    overlapped: int = 0

    def add(self, step: _Step) -> None:
        self.steps.append(step)
        self.length += 1
        self.heard += self.id in step.talking
        self.overlapped += self.id in step.talking and len(step.talking) > 1

    @property
    def overlaps(self) -> bool:
        return self.overlapped >= LEAST_HEARD

    @property
    def merit(self) -> int:
        return self.overlapped if self.overlaps else self.heard


class Clips:
    """Keeps each speaker's longest turn alone, and the turn that others overlap the most."""

    def __init__(self, config: ListenerConfig) -> None:
        self._config = config
        self._recent: deque[_Step] = deque(maxlen=LEAD_IN)
        self._open: dict[int, _Turn] = {}
        self._alone: dict[int, _Turn] = {}
        self._overlapping: dict[int, _Turn] = {}

    def add(self, moment: Moment, update: Update) -> None:
        """Take in the next update. Its moment must have audio."""
        step = _Step.of(moment, update)
        lately = {x.id for x in step.tracks if update_number(-x.last_heard) <= PAUSE}
        for id_ in sorted(self._open.keys() - lately):
            self._consider(self._open.pop(id_))
        for id_ in sorted(step.talking - self._open.keys()):
            self._open[id_] = _Turn(id_, list(self._recent))
        for turn in self._open.values():
            if turn.length < LONGEST:
                turn.add(step)
        self._recent.append(step)

    def separated(self) -> list[Clip]:
        """At the end of the replay: separate the chosen turns, and give them in order of time."""
        while self._open:
            self._consider(self._open.pop(min(self._open)))
        turns = [*self._alone.values(), *self._overlapping.values()]
        config = self._config
        array = load_array(config.head, config.head_receivers, config.channels)
        head = array or load_head(config.head, config.head_receivers, stored_generic_head())
        clips = []
        for turn in turns:
            if utterances := list(_utterances(turn, config, head)):
                longest = max(utterances, key=lambda x: len(x.samples))
                clips.append(_clip(turn, longest, config.mounting_yaw_deg))
        return sorted(clips, key=lambda clip: (clip.start, clip.id))

    def _consider(self, turn: _Turn) -> None:
        """Keep the turn if it is among the best of its kind. Of two equals, the earlier stays."""
        kept = self._overlapping if turn.overlaps else self._alone
        if turn.heard < LEAST_HEARD or (turn.id in kept and kept[turn.id].merit >= turn.merit):
            return
        kept[turn.id] = turn
        if len(kept) > MOST_OF_A_KIND:
            del kept[min(reversed(kept), key=lambda id_: kept[id_].merit)]


def _utterances(turn: _Turn, config: ListenerConfig, head: Head | MicArray) -> Iterator[Utterance]:
    """Give the listener's separation stage the turn, as a recording that starts at time zero."""
    stage = SeparationStage(config, head)
    stage.want(Wanted(utterances=True))
    for block, step in zip(_blocks(turn, head), turn.steps, strict=True):
        # The others are still interferers, but the stage separates only the speakers.
        tracks = [x if x.id == turn.id else replace(x, speech_probability=-1) for x in step.tracks]
        tracks = [_shifted(x, block.time) for x in tracks]
        yield from stage.update(block, tracks, targets=(), everything=False).utterances
    # An utterance that goes on beyond the turn ends once its track is gone.
    after = replace(block, number=block.number + 1)
    yield from stage.update(after, tracks=(), targets=(), everything=False).utterances


def _blocks(turn: _Turn, head: Head | MicArray) -> Iterator[Block]:
    """The turn's audio, with the channels balanced as the listener balances them."""
    balance = ChannelBalance(head) if isinstance(head, Head) else None
    window = hann(WINDOW)
    for step in turn.steps:
        if balance and step.talking:
            balance.learn(stft(np.asarray(step.moment.audio), window, HOP))
    before = None
    for number, step in enumerate(turn.steps, 1):
        audio, yaw = np.asarray(step.moment.audio), step.moment.yaw
        turned = 0.0 if yaw is None or before is None else yaw - before
        block = Block(number=number, audio=audio, yaw=yaw, turn=turned)
        yield balance.corrected(block) if balance else block
        before = yaw


def _clip(turn: _Turn, utterance: Utterance, mounting_yaw_deg: float) -> Clip:
    skipped = max(round(-utterance.start * SAMPLE_RATE), 0)  # from before the first block
    start, separated = max(utterance.start, 0), utterance.samples[skipped:]
    steps = turn.steps[update_number(start) : update_number(utterance.end)]
    heard = Counter(x.id for step in steps for x in step.tracks if _sounds_now(x))
    ear = nearer_ear(wrap(utterance.azimuth_deg - mounting_yaw_deg))
    microphone = np.hstack([np.asarray(step.moment.audio)[ear] for step in turn.steps])
    # The time is taken from within the utterance, since audio may be lost in the lead-in.
    origin = steps[0].moment.seconds - (update_number(start) + 1) * UPDATE_SECONDS
    return Clip(
        id=turn.id,
        start=origin + start,
        end=origin + utterance.end,
        azimuth_deg=utterance.azimuth_deg,
        others=sorted(x for x, count in heard.items() if x != turn.id and count >= LEAST_HEARD),
        separated=separated,
        microphone=microphone[round(start * SAMPLE_RATE) :][: len(separated)],
    )


def _shifted(track: Track, seconds: float) -> Track:
    since, last = track.active_since + seconds, track.last_heard + seconds
    return replace(track, active_since=round(since, 1), last_heard=round(last, 1))


def _sounds_now(track: Track) -> bool:
    return track.last_heard >= 0
