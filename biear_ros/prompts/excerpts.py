"""What the engine `open_vocabulary` is asked about: each track's separated sound, and the stems."""

from collections.abc import Mapping, Sequence
from functools import partial

from biear_ros.microphones.microphones import Microphones
from biear_ros.prompts.resting import awake
from biear_ros.prompts.scheduler import Job, Scheduler
from biear_ros.prompts.scorer import Prepared
from biear_ros.prompts.segment import UPDATES, Excerpt
from biear_ros.prompts.sounds import LEAD, OTHER_STEM, SPEECH_STEM, Sound, Sounds
from biear_ros.separation.stems import Stems
from biear_ros.separation.streams import KeptAudio
from biear_ros.types import Block, Track
from biear_ros.units import UPDATE_SAMPLES, Array


class Excerpts:
    """See Questions."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._stems: Stems | None = None
        self._known, self._scheduler = Sounds(), Scheduler()
        self.sounds: list[Sound] = []
        self._awake: list[Sound] = []
        self._prompted = 0  # the update in which the prompts were ready

    def renew(self) -> None:
        """See Questions."""
        self._scheduler.score_again()
        self._prompted = 0

    def listen(
        self,
        block: Block,
        tracks: Sequence[Track],
        microphones: Microphones,
        prepared: Prepared | None,
    ) -> set[int]:
        """See Questions."""
        if not prepared:
            self._stems, self._scheduler = None, Scheduler()
            self.sounds = self._known.of(tracks, None)
            return set()
        self._stems = self._stems or Stems(self._threads)
        self._stems.add(block, microphones.working, prepared.about_voices)
        self._prompted = self._prompted or block.number
        self.sounds = self._known.of(tracks, self._stems)
        self._awake = awake(self.sounds, prepared.about_voices, self._prompted, block.number)
        return {sound.id for sound in self._awake if sound.track}

    def note(self, now: int, separated: Mapping[int, KeptAudio]) -> None:
        """See Questions."""
        if stems := self._stems:
            self._scheduler.note(self._awake, partial(_excerpt, separated, stems), now)

    def take(self) -> Job | None:
        """See Questions."""
        return self._scheduler.take()

    def judged(self, job: Job, answer: Array) -> list[tuple[Sound, Array]]:
        """The answer is about the job's one sound."""
        return [(job.sounds[0], answer)]


def _excerpt(separated: Mapping[int, KeptAudio], stems: Stems, sound: Sound) -> Excerpt | None:
    """None if the sound's track is not separated yet, or is one of too many."""
    stem = {OTHER_STEM: stems.other, SPEECH_STEM: stems.speech}.get(sound.id)
    audio = stem.audio if stem else separated.get(sound.id)
    if audio is None:
        return None
    end = min((sound.heard + LEAD) * UPDATE_SAMPLES, audio.end)
    start = max((sound.since - LEAD) * UPDATE_SAMPLES, end - UPDATES * UPDATE_SAMPLES, audio.start)
    return Excerpt(audio.samples(start, end), start, sound.track)
