"""A few of the listener's utterances for the report, in the same memory for an hour as a minute."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.config import ListenerConfig
from biear_ros.evaluation.replay import listened
from biear_ros.evaluation.timeline import Moment
from biear_ros.listener import Listener
from biear_ros.types import Update, Utterance
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array, wrap

MAX_CLIPS_OF_A_KIND = 4  # The kinds are a speaker alone, and a speaker whom others overlap.
MAX_CLIP_SECONDS = 8
HISTORY_UPDATES = 320  # This covers the longest utterance, and the pause that ends it.
MIN_HEARD_UPDATES = 5  # A source that is heard in fewer is neither a clip's speaker nor an overlap.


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
    merit: int  # the updates in which the speaker is overlapped, or else is heard


@dataclass(frozen=True)
class _Heard:
    """What is kept of one update."""

    start: float  # on the listener's clock
    lost_seconds: float  # the recording's time less the listener's
    ears: Array  # [2, UPDATE_SAMPLES]
    speakers: set[int]  # those who are heard in this very update
    sounds: set[int]


class Clips:
    """Keeps each speaker's longest utterance alone, and the one that others overlap the most."""

    def __init__(self, listener: Listener) -> None:
        listener.separate(utterances=True)
        self._listener = listener
        self._history: deque[_Heard] = deque(maxlen=HISTORY_UPDATES)
        self._alone: dict[int, Clip] = {}
        self._overlapped: dict[int, Clip] = {}

    def add(self, moment: Moment, update: Update) -> None:
        """Take in the listener's next update. Its moment must have audio."""
        heard = _Heard(
            start=update.time - UPDATE_SECONDS,
            lost_seconds=moment.seconds - update.time,
            ears=np.asarray(moment.audio)[:2].copy(),
            speakers={x.id for x in update.speakers if x.last_heard >= update.time},
            sounds={x.id for x in update.sounds if x.last_heard >= update.time},
        )
        self._history.append(heard)
        for utterance in update.utterances:
            self._consider(utterance)

    def finish(self) -> list[Clip]:
        """At the end of the recording, give the chosen clips in order of time."""
        for utterance in self._listener.end_utterances():
            self._consider(utterance)
        clips = [*self._alone.values(), *self._overlapped.values()]
        return sorted(clips, key=lambda clip: (clip.start, clip.id))

    def _consider(self, utterance: Utterance) -> None:
        """Keep the utterance if it is among the best of its kind. Of equals, the earlier stays."""
        id_, start = utterance.id, max(utterance.start, self._history[0].start)
        end = min(utterance.end, start + MAX_CLIP_SECONDS)
        during = [x for x in self._history if start - UPDATE_SECONDS < x.start < end]
        counts = Counter(track for x in during for track in x.speakers | x.sounds)
        if counts[id_] < MIN_HEARD_UPDATES:
            return
        overlaps = sum(id_ in x.speakers and len(x.speakers) > 1 for x in during)
        is_alone = overlaps < MIN_HEARD_UPDATES
        kept, merit = (self._alone, counts[id_]) if is_alone else (self._overlapped, overlaps)
        if id_ in kept and kept[id_].merit >= merit:
            return

        is_on_the_right = wrap(utterance.azimuth_deg - self._listener.config.mounting_yaw_deg) < 0
        microphone = np.concatenate([x.ears[int(is_on_the_right)] for x in during])
        kept[id_] = Clip(
            id=id_,
            start=start + during[0].lost_seconds,
            end=end + during[0].lost_seconds,
            azimuth_deg=utterance.azimuth_deg,
            others=sorted(x for x in counts if x != id_ and counts[x] >= MIN_HEARD_UPDATES),
            separated=_cut(utterance.samples, start - utterance.start, end - start),
            microphone=_cut(microphone, start - during[0].start, end - start),
            merit=merit,
        )
        if len(kept) > MAX_CLIPS_OF_A_KIND:
            del kept[min(reversed(kept), key=lambda x: kept[x].merit)]


def clips_of(packets: Iterable[Packet], config: ListenerConfig) -> list[Clip]:
    """Hear a recording for its clips alone."""
    listener = Listener(replace(config, people="", prompt="", prompts=()))
    clips = Clips(listener)
    for moment, update in listened(packets, listener):
        clips.add(moment, update)
    return clips.finish()


def _cut(samples: Array, skipped_seconds: float, seconds: float) -> Array:
    first = round(skipped_seconds * SAMPLE_RATE)
    return samples[first : first + round(seconds * SAMPLE_RATE)].copy()
