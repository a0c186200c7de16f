"""The listener's prompts: when the engine is asked, and what comes of its answers."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

from biear_ros.config import ListenerConfig
from biear_ros.microphones.microphones import Microphones
from biear_ros.prompts.events import Events
from biear_ros.prompts.evidence import Evidence, targets
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.scheduler import Job, Scheduler
from biear_ros.prompts.segment import History, excerpt
from biear_ros.prompts.sounds import Sounds
from biear_ros.prompts.workers import Background, Inline, Worker
from biear_ros.separation.stage import Separated
from biear_ros.types import Block, Event, PromptStatus, Target, Track

# An answer is used this long after it was asked for, and only then is the next one asked for. That
# bounds the load, and a live listener that keeps up gives the same targets as an offline one.
ANSWER_UPDATES = 2
BEHIND_UPDATES = 30  # One late answer shows in the status for this long.
WORKING = ("ready", "behind")
LOADING = "Loading the prompts, and CLAP if they are the first."
BEHIND = (
    "The prompts are falling behind the audio, so targets come late. Speakers are not affected. "
    "Free a processor core, or set fewer prompts."
)


@dataclass(frozen=True)
class _Asked:
    job: Job
    prompts: tuple[Prompt, ...]
    answer: Future[Any]
    due: int


class Selector:
    """Without prompts, it only keeps the last seconds, so that a new prompt applies at once."""

    def __init__(self, config: ListenerConfig, microphones: Microphones, live: bool) -> None:
        self._config, self._ears = config, microphones.listening_pairs[0]
        self.worker: Worker = (Background if live else Inline)(config, self._ears.head)
        self.prompts: tuple[Prompt, ...] = ()
        self._prepared: Future[Any] = Future()  # Its result is the engine's warning, if any.
        self.reset()

    @property
    def needs_separation(self) -> bool:
        """Whether an engine is listening to the separator's audio."""
        wanted = self.status()[0] not in ("none", "failed")
        return wanted and self._config.prompt_engine == "open_vocabulary"

    def reset(self) -> None:
        """Forget all audio and tracks. The prompts stay."""
        self._history = History(self._config.mounting_yaw_deg, self._ears)
        self._scheduler, self._evidence = Scheduler(), Evidence(self._config)
        self._asked: _Asked | None = None
        self._sounds, self._events = Sounds(), Events()
        self.targets: tuple[Target, ...] = ()
        self._behind = 0

    def use(self, microphones: Microphones) -> None:
        """Listen with the first pair of these, as when an array has lost a microphone."""
        self._ears = self._history.ears = microphones.listening_pairs[0]

    def set_prompts(self, prompts: tuple[Prompt, ...]) -> None:
        """Offline, this waits for the engine, and raises its errors."""
        prepared = self.worker.submit(prompts) if prompts else Future()
        self._prepared.cancel()
        self.prompts, self._prepared = prompts, prepared
        self._events.keep_only({prompt.label for prompt in prompts})
        if prompts:
            self._scheduler.score_again()
        else:
            self._scheduler, self._evidence, self._asked = Scheduler(), Evidence(self._config), None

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
        return ("behind", BEHIND) if self._behind else ("ready", self._prepared.result())

    def update(
        self, block: Block, tracks: Sequence[Track], separated: Separated
    ) -> tuple[Event, ...]:
        """Renew `targets`, and give the block's events. Nothing ages while the robot speaks."""
        now = block.number
        self._evidence.move_on(block.yaw, block.self_speech)
        self._history.add(block.audio, tracks)
        sounds = self._sounds.of(tracks, separated.untracked)
        if block.self_speech:
            self._events.pause()
        self.targets = ()
        if not self.prompts or self.status()[0] == "failed":
            return ()
        by_mixture = self._config.prompt_engine == "selecttsl"
        cut = self._history.segment if by_mixture else partial(excerpt, separated)
        self._scheduler.note(sounds, cut, now)
        self._take_answer(now)
        if not self._asked and self.status()[0] in WORKING and (job := self._scheduler.take()):
            answer = self.worker.submit(job.segment)
            self._asked = _Asked(job, self.prompts, answer, now + ANSWER_UPDATES)
        matches = self._evidence.matches(sounds, self.prompts, now)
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
        else:
            self._evidence.add(asked.job, asked.prompts, asked.answer.result(), now)
