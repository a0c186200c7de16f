"""The listener's separation stage. It separates only the tracks whose audio somebody wants."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.separation.separator import DELAY, Separator
from biear_ros.separation.streams import HISTORY_UPDATES, KeptAudio
from biear_ros.separation.track_audio import Recent, TrackAudio, catch_up
from biear_ros.separation.utterances import Utterances
from biear_ros.types import Block, Track, Utterance, Voice
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, update_number

# Live audio is held back by one update, so that a new track is mostly in time for its first sound.
LIVE_DELAY = DELAY + UPDATE_SAMPLES
# A new track's past is separated over several updates, this much in each, unless it is wanted live.
CATCH_UP_UPDATES = 7
MAX_SEPARATED = 6  # Of more sources at once, those with the oldest tracks are separated.


@dataclass(frozen=True)
class Wanted:
    """The outputs that somebody uses."""

    utterances: bool = False
    focus: bool = False
    voices: bool = False


@dataclass(frozen=True)
class Separated:
    """Three fields of an Update, and the audio that prompts are matched with."""

    utterances: tuple[Utterance, ...]
    focus: Voice | None
    voices: tuple[Voice, ...]
    tracks: Mapping[int, TrackAudio]  # by id, of those that have caught up


class SeparationStage:
    """The network is loaded when an output is first wanted."""

    def __init__(self, config: ListenerConfig, microphones: Microphones) -> None:
        self._config, self._microphones = config, microphones
        self.wanted = Wanted()
        self._separator: Separator | None = None
        self._recent = Recent(config.mounting_yaw_deg)
        self.utterances = Utterances()
        self._audio: dict[int, TrackAudio] = {}
        # While a speaker's audio catches up, this keeps them as they were whenever they spoke.
        self._unheard: dict[int, list[Track]] = {}
        self._finished: list[Utterance] = []
        self._last: tuple[Block, Sequence[Track]] | None = None
        self._blocks = 0  # the number of the last one
        self._break = 0  # the sample index at which the utterances were last ended
        if config.separator != "default" or config.people:  # A wrong path is refused at once.
            self._open()

    def want(self, wanted: Wanted) -> None:
        """Give these outputs from now on, and no others."""
        if wanted != Wanted():
            self._open()
        self.wanted = wanted

    def use(self, microphones: Microphones) -> None:
        """Separate with these from now on, as when an array has lost a microphone."""
        self._microphones = microphones
        if self._separator:
            self._separator.use(microphones)

    def reset(self, remainder: Array) -> None:
        """Forget all audio so far. Open utterances end, and come with the next update."""
        try:
            self._finished = list(self.finish(remainder))
        finally:  # If the separator has failed, the utterances still end with what they have.
            self._finished += self.utterances.keep_only(set())
            self.utterances = Utterances(self._break)
            self._recent, self._audio = Recent(self._config.mounting_yaw_deg), {}
            self._last, self._unheard = None, {}

    def finish(self, remainder: Array) -> tuple[Utterance, ...]:
        """End every utterance. `remainder` [microphones, samples] follows the last block.

        More audio may follow, so the streams stay as they are, and copies of them run ahead.
        """
        end = self._blocks * UPDATE_SAMPLES + remainder.shape[1]
        if end > self._break:
            self._break = end
            self._hear_at_once(self._unheard.keys())
            self._finished += self.utterances.interrupt(end, self._run_ahead(remainder))
        finished, self._finished = self._finished, []
        return tuple(finished)

    def update(
        self,
        block: Block,
        tracks: Sequence[Track],
        speakers: Sequence[Track],
        focused: Track | None,
        for_prompts: Collection[int],
    ) -> Separated:
        """Separate another block. Prompts need the tracks whose ids are `for_prompts`."""
        wanted, now = self.wanted, block.number
        focused = focused if wanted.focus and focused and focused.active else None
        talkers = self._talkers(tracks, speakers)
        talker_ids = {track.id for track in talkers}
        self._hear_at_once(self._unheard.keys() - talker_ids)
        self._recent.add(block, tracks)
        for track in talkers:
            if track in speakers and update_number(track.last_heard) == now:
                self._unheard.setdefault(track.id, []).append(track)
        others = [x for x in tracks if x.id in for_prompts][:MAX_SEPARATED]
        self._separate([*talkers, *others, *([focused] if focused else [])])

        self._finished += self.utterances.keep_only(talker_ids)
        self._last, self._blocks = (block, tracks), now
        caught_up = {id_: audio for id_, audio in self._audio.items() if audio.number == now}
        self._hear([x for x in talkers if x.id in caught_up])
        finished, self._finished = self._finished, []
        self.utterances.forget((now - HISTORY_UPDATES - 1) * UPDATE_SAMPLES)
        return Separated(
            utterances=tuple(finished),
            focus=self._voice(focused, now) if wanted.focus else None,
            voices=tuple(self._voice(track, now) for track in talkers) if wanted.voices else (),
            tracks=caught_up,
        )

    def _open(self) -> Separator:
        self._separator = self._separator or Separator(self._config, self._microphones)
        return self._separator

    def _talkers(self, tracks: Sequence[Track], speakers: Sequence[Track]) -> list[Track]:
        """The active speakers, and whoever is in the middle of an utterance."""
        if not (self.wanted.utterances or self.wanted.voices or self._config.people):
            return []
        begun = self.utterances.starts.keys() | self._unheard.keys()
        return [x for x in tracks if (x.active and x in speakers) or x.id in begun][:MAX_SEPARATED]

    def _separate(self, tracks: Sequence[Track]) -> None:
        unique = {track.id: track for track in tracks}
        self._audio = {
            id_: self._audio.get(id_) or TrackAudio(self._open(), track, self._recent)
            for id_, track in unique.items()
        }
        if unique:
            is_live = self.wanted.focus or self.wanted.voices
            max_updates = HISTORY_UPDATES if is_live else CATCH_UP_UPDATES
            each = [(x, self._audio[x.id]) for x in unique.values()]
            catch_up(self._open(), self._recent, each, max_updates)

    def _hear(self, tracks: Sequence[Track]) -> None:
        """Hand these tracks' audio to the utterances. It must have caught up."""
        for track in tracks:
            spoken, audio = self._unheard.pop(track.id, []), self._audio[track.id]
            for then in spoken or [track]:
                self._finished += self.utterances.hear(then, audio, heard=bool(spoken))

    def _hear_at_once(self, ids: Collection[int]) -> None:
        """These speakers' audio has no further update in which to catch up."""
        if waiting := [spoken[-1] for id_, spoken in self._unheard.items() if id_ in ids]:
            catch_up(self._open(), self._recent, [(x, self._audio[x.id]) for x in waiting])
            self._hear(waiting)

    def _run_ahead(self, remainder: Array) -> dict[int, KeptAudio]:
        """The audio of each open utterance's track, up to the end of `remainder`."""
        if not self._last:
            return {}
        block, tracks = self._last
        ahead = self._recent.followed_by(block, remainder, tracks)
        forks = [(x, self._audio[x.id].fork()) for x in tracks if self.utterances.speaks(x.id)]
        if forks:
            catch_up(self._open(), ahead, forks)
        return {track.id: audio for track, audio in forks}

    def _voice(self, track: Track | None, now: int) -> Voice:
        end = now * UPDATE_SAMPLES - LIVE_DELAY
        start = end - UPDATE_SAMPLES
        if track is None:
            silence = np.zeros(UPDATE_SAMPLES, np.float32)
            return Voice(id=0, start=start / SAMPLE_RATE, speaking=False, samples=silence)
        return Voice(
            id=track.id,
            start=start / SAMPLE_RATE,
            speaking=self.utterances.speaks(track.id) or update_number(track.last_heard) == now,
            samples=self._audio[track.id].samples(start, end),
        )
