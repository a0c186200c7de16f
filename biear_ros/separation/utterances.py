"""Cuts each speaker's separated audio into utterances.

Times are sample indices. A *break* is where the input stopped or had a gap. The speech around
it is judged as if there were none, and is then given as one utterance for each side of it.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from biear_ros.separation.separator import DELAY
from biear_ros.separation.streams import KeptAudio
from biear_ros.types import Track, Utterance
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, update_number

MAX_SECONDS = 28.0  # Whisper reads 30 s at once.
CUT_WITHIN = 3 * SAMPLE_RATE  # A longer one is cut at the quietest frame in this last stretch.
FRAME = 400  # The level is measured in frames of 25 ms. All that follows is in samples too.
PAUSE = 20 * FRAME  # This long without voice ends an utterance.
MARGIN = 8 * FRAME  # It keeps a faint consonant at either end.
TRAIL = 10 * FRAME  # The tracker goes on hearing a source for up to this long after it ends.
SMEAR = 2 * FRAME  # The separator's window spreads an onset this far back, also across a break.
RANGE_DB = 20.0  # A frame has voice if it is this near to the level of the loud ones.
MIN_HEARD_UPDATES = 3  # The tracker must hear the speaker in this many, or it is no utterance.


@dataclass
class _Speech:
    """What a speaker has said since a pause. It holds its own audio, which may be long."""

    track: Track
    origin: int  # where `pieces` and `powers` begin, at the start of a frame
    start: int  # the first sample that has not been given yet
    heard_updates: int = 0
    interrupted: bool = False  # `start` is at a break
    pieces: list[Array] = field(default_factory=list)
    powers: Array = field(default_factory=lambda: np.zeros(0))  # of each frame

    @property
    def end(self) -> int:
        return self.origin + len(self.powers) * FRAME

    @property
    def last_heard(self) -> int:
        return update_number(self.track.last_heard) * UPDATE_SAMPLES

    def extend(self, audio: KeptAudio) -> None:
        piece = audio.samples(self.end, audio.end)
        self.pieces = [*self.pieces, piece]
        self.powers = np.append(self.powers, np.square(piece).reshape(-1, FRAME).mean(axis=1))

    def drop_before(self, index: int) -> None:
        frames = max(index - self.origin, 0) // FRAME
        self.pieces = [np.concatenate(self.pieces)[frames * FRAME :]]
        self.powers = self.powers[frames:]
        self.origin += frames * FRAME

    def voiced(self) -> Array:
        """The starts of the frames that have voice, as far as the audio shows."""
        loud = np.sum(self.powers**2) / (self.powers.sum() + 1e-30)
        return self.origin + FRAME * np.flatnonzero(self.powers >= loud * 10 ** (-RANGE_DB / 10))

    def voice_end(self) -> int:
        """The end of the last frame with voice, by the audio or by the tracker."""
        return int(self.voiced().max(initial=self.last_heard - TRAIL)) + FRAME


class Utterances:
    """The tracker says who begins to speak, and the separated audio says from when to when."""

    def __init__(self, start: int = 0) -> None:
        """No utterance begins before `start`."""
        self._start = start
        self._open: dict[int, _Speech] = {}
        self._given: dict[int, int] = {}  # No id's audio before this index is given again.
        self._breaks: list[int] = []

    def speaks(self, id_: int) -> bool:
        """Whether this track is in the middle of an utterance."""
        return id_ in self._open

    @property
    def starts(self) -> dict[int, int]:
        """Where each open utterance begins, by its track's id."""
        return {id_: speech.start for id_, speech in self._open.items()}

    def samples(self, id_: int, start: int) -> Array:
        """An open utterance's audio from this index on."""
        speech = self._open[id_]
        latest = speech.pieces[-1 - (speech.end - start) // UPDATE_SAMPLES :]
        return np.concatenate(latest)[start - speech.end :] if start < speech.end else np.zeros(0)

    def end_at(self, id_: int, index: int) -> list[Utterance]:
        """End an open utterance at an index within it. The next begins there."""
        speech = self._open[id_]
        speech.heard_updates, speech.interrupted = MIN_HEARD_UPDATES, False
        finished = self._give(speech, index)
        speech.start = index
        speech.drop_before(index)
        return finished

    def hear(self, track: Track, audio: KeptAudio, heard: bool) -> list[Utterance]:
        """Take in an update of one track. `heard` says that it sounds now, and is speech."""
        if track.id not in self._open:
            if not heard:
                return []
            self._open[track.id] = self._begin(track, audio)
        speech = self._open[track.id]
        speech.extend(audio)
        if heard:
            speech.track = track
            speech.heard_updates += 1
        voice_end = speech.voice_end()
        if speech.end - voice_end >= PAUSE or speech.end - speech.last_heard >= SAMPLE_RATE:
            return self._give(self._open.pop(track.id), min(voice_end + MARGIN, speech.end))
        # The next update, or a break before it, must not take it past the greatest length.
        if speech.end + DELAY + UPDATE_SAMPLES - speech.start > MAX_SECONDS * SAMPLE_RATE:
            return self._cut(speech)
        return []

    def keep_only(self, ids: set[int]) -> list[Utterance]:
        """End the utterances of all other tracks."""
        ended = [self._open.pop(id_) for id_ in list(self._open) if id_ not in ids]
        return [utterance for speech in ended for utterance in self._give(speech, speech.end)]

    def interrupt(self, index: int, audio: dict[int, KeptAudio]) -> list[Utterance]:
        """Give all speech up to a break. `audio` reaches that far, for each id that speaks."""
        self._breaks.append(index)
        finished = []
        for id_, speech in self._open.items():
            ahead = replace(speech)  # The last frames will be separated again, with what follows.
            ahead.extend(audio[id_])
            if given := self._give(ahead, index):
                # A last piece without voice is kept back, in case the speech goes on.
                speech.start, speech.interrupted = round(given[-1].end * SAMPLE_RATE), True
                speech.drop_before(index - CUT_WITHIN)  # The rest says how loud the speaker is.
            finished += given
        return finished

    def forget(self, before: int) -> None:
        """Drop what is known of audio that no stream can reach back to."""
        self._given = {id_: index for id_, index in self._given.items() if index > before}
        oldest = min([before, *(speech.start for speech in self._open.values())])
        self._breaks = [index for index in self._breaks if index > oldest]

    def _begin(self, track: Track, audio: KeptAudio) -> _Speech:
        """Go back from where the tracker noticed the speaker, to the pause before that."""
        earliest = max(audio.start, self._given.get(track.id, self._start))
        past = _Speech(track, _frame_start(min(earliest, audio.end)), earliest)
        past.extend(audio)
        noticed = min(audio.end, past.last_heard - DELAY)  # Later audio must not move the start.
        past.powers = past.powers[: max(noticed - past.origin, 0) // FRAME]
        onset = (update_number(track.active_since) - 1) * UPDATE_SAMPLES
        first = max(onset, past.origin)
        for frame in past.voiced()[::-1]:
            if first - PAUSE <= frame < first:
                first = int(frame)
        start = max([first - MARGIN, earliest, *(x for x in self._breaks if x <= first + SMEAR)])
        earlier = (noticed - max(onset, start)) // UPDATE_SAMPLES if onset >= past.origin else 0
        return _Speech(track, _frame_start(min(start, audio.end)), start, heard_updates=earlier)

    def _cut(self, speech: _Speech) -> list[Utterance]:
        first = len(speech.powers) - CUT_WITHIN // FRAME + UPDATE_SAMPLES // FRAME
        smooth = np.convolve(speech.powers, np.ones(3), "same")
        index = speech.origin + (first + int(smooth[first:-1].argmin())) * FRAME
        *finished, last = self.end_at(speech.track.id, index)
        return [*finished, replace(last, continues=True)]

    def _give(self, speech: _Speech, end: int) -> list[Utterance]:
        """The speech up to `end`, cut at each break. A margin alone is no utterance."""
        voice_end = speech.voice_end()
        if speech.heard_updates < MIN_HEARD_UPDATES or end <= speech.start:
            return []
        if speech.interrupted and voice_end <= speech.start:
            return []
        breaks = sorted({x for x in self._breaks if speech.start < x < end})
        self._given[speech.track.id] = end
        samples = np.concatenate(speech.pieces)
        return [
            Utterance(
                id=speech.track.id,
                start=first / SAMPLE_RATE,
                end=last / SAMPLE_RATE,
                azimuth_deg=speech.track.azimuth_deg,
                samples=samples[first - speech.origin : last - speech.origin],
                continues=False,
            )
            for first, last in pairwise([speech.start, *breaks, end])
            if first == speech.start or first < voice_end
        ]


def _frame_start(index: int) -> int:
    return index - index % FRAME
