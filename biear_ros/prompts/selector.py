"""The listener's prompts: when the engine is asked, and what comes of its answers."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.prompts.events import Events
from biear_ros.prompts.evidence import Evidence, targets
from biear_ros.prompts.excerpts import Excerpts
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.recent_sound import RecentSound
from biear_ros.prompts.scheduler import Job
from biear_ros.prompts.scorer import Prepared
from biear_ros.prompts.sounds import Sound
from biear_ros.prompts.windows import Windows
from biear_ros.prompts.workers import Background, Inline, Worker
from biear_ros.separation.streams import KeptAudio
from biear_ros.types import Block, Event, PromptStatus, Target, Track
from biear_ros.units import Array

# An answer is used this long after it was asked for, and only then is the next one asked for. That
# bounds the load, and a live listener that keeps up gives the same targets as an offline one.
ANSWER_UPDATES = 2
BEHIND_UPDATES = 30  # One late answer shows in the status for this long.
WORKING = ("ready", "behind")
LOADING = "The prompts are loading. The first ones load CLAP too."
BEHIND = (
    "The prompts are falling behind the audio, so targets come late. Speakers are not affected. "
    "Free a processor core, or set fewer prompts."
)


class Questions(Protocol):
    """What one kind of engine is asked, and how its answers are read."""

    sounds: list[Sound]  # of the latest update

    def renew(self) -> None:
        """The prompts have changed, so every sound is due."""

    def listen(
        self,
        block: Block,
        tracks: Sequence[Track],
        microphones: Microphones,
        prepared: Prepared | None,
    ) -> set[int]:
        """Begin an update, and name the tracks to separate. Without prompts `prepared` is None."""

    def note(self, now: int, separated: Mapping[int, KeptAudio]) -> None:
        """Queue what is due."""

    def take(self) -> Job | None:
        """The next question."""

    def judged(self, job: Job, answer: Any) -> list[tuple[Sound, Array]]:
        """The sounds that an answer is about, each with its log-odds for every prompt."""


@dataclass(frozen=True)
class _Asked:
    job: Job
    prompts: tuple[Prompt, ...]
    answer: Future[Any]
    due: int


class Selector:
    """Without prompts, it only keeps the last seconds, so that a new prompt applies at once."""

    def __init__(
        self,
        config: ListenerConfig,
        microphones: Microphones,
        live: bool,
        new_id: Callable[[], int],
    ) -> None:
        self._config, self._microphones, self._new_id = config, microphones, new_id
        head = microphones.listening_pairs[0].head
        self.worker: Worker = (Background if live else Inline)(config, head)
        self.prompts: tuple[Prompt, ...] = ()
        self._prepared: Future[Any] = Future()  # of a Prepared
        self.reset()

    def reset(self) -> None:
        """Forget all audio and tracks. The prompts stay."""
        config = self._config
        self._questions: Questions = Excerpts(config.threads)
        if config.prompt_engine == "selecttsl":
            self._questions = Windows(config.mounting_yaw_deg, config.threads, self._new_id)
        self._evidence, self._events = Evidence(config), Events()
        self._asked: _Asked | None = None
        self.targets: tuple[Target, ...] = ()
        self.recent = RecentSound()
        self._behind = 0

    def use(self, microphones: Microphones) -> None:
        """Listen with these, as when an array has lost a microphone."""
        self._microphones = microphones

    def set_prompts(self, prompts: tuple[Prompt, ...]) -> None:
        """Offline, this waits for the engine, and raises its errors."""
        prepared = self.worker.submit(prompts) if prompts else Future()
        self._prepared.cancel()
        self.prompts, self._prepared = prompts, prepared
        self._events.keep_only({prompt.label for prompt in prompts})
        self._questions.renew()
        if not prompts:
            self._evidence, self._asked = Evidence(self._config), None

    def retune(self, config: ListenerConfig) -> None:
        """Take a new threshold."""
        self._config = self._evidence.config = config

    def close(self) -> None:
        """Clear the prompts, and free what they took."""
        self.set_prompts(())
        self.worker.close()

    def status(self) -> tuple[PromptStatus, str]:
        """The state of the prompts, and what a user should know of it."""
        if not self.prompts:
            return "none", ""
        if not self._prepared.done():
            return "loading", self.worker.progress or LOADING
        if error := self._prepared.exception():
            return "failed", str(error)
        return ("behind", BEHIND) if self._behind else ("ready", self._prepared.result().warning)

    def listen(self, block: Block, tracks: Sequence[Track]) -> set[int]:
        """Begin an update, and give the ids of the tracks whose audio `update` will need."""
        self._evidence.move_on(block.yaw, block.self_speech)
        if block.self_speech:  # Nothing ages while the robot speaks.
            self._events.pause()
        else:
            self.recent.add(block.audio[self._microphones.working[0]])
        status = self.status()[0]
        prepared = self._prepared.result() if status in WORKING else None
        if status == "loading":  # What sounds meanwhile waits for its turn, whatever it is.
            self._questions.renew()
            prepared = Prepared()
        return self._questions.listen(block, tracks, self._microphones, prepared)

    def update(self, now: int, separated: Mapping[int, KeptAudio]) -> tuple[Event, ...]:
        """End the update: renew `targets`, and give the events."""
        self.targets, questions = (), self._questions
        if not self.prompts or self.status()[0] == "failed":
            return ()
        questions.note(now, separated)
        self._take_answer(now)
        if not self._asked and self.status()[0] in WORKING and (job := questions.take()):
            answer = self.worker.submit(job.segment)
            self._asked = _Asked(job, self.prompts, answer, now + ANSWER_UPDATES)
        matches = self._evidence.matches(questions.sounds, self.prompts, now)
        self.targets = targets(matches)
        return self._events.raised(matches)

    def _take_answer(self, now: int) -> None:
        self._behind = max(self._behind - 1, 0)
        if not (asked := self._asked) or now < asked.due:
            return
        if not asked.answer.done():
            self._behind = BEHIND_UPDATES
            return
        self._asked = None
        if asked.answer.exception():
            self._prepared = asked.answer
            return
        for sound, odds in self._questions.judged(asked.job, asked.answer.result()):
            self._evidence.add(
                sound, asked.job.asked, dict(zip(asked.prompts, odds, strict=True)), now
            )
