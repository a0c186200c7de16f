"""The listener's prompts: when the engine is asked, and what comes of its answers."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from biear_ros.config import ListenerConfig
from biear_ros.heads.head import Head
from biear_ros.hearing.percepts import PromptStatus, Target, Track
from biear_ros.prompts.agenda import Agenda, Item
from biear_ros.prompts.evidence import Evidence
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.question import History
from biear_ros.prompts.workers import Background, Inline
from biear_ros.units import Array

# Updates from a question to the use of its answer, and so to the next question. It bounds the
# load, and a live listener that keeps up gives the same targets as an offline one.
TURN = 3
BEHIND_UPDATES = 30  # for which one late answer shows in the status
LOADING = "Loading the prompts, and CLAP if they are the first."
BEHIND = (
    "The prompts are falling behind the audio, so targets come late. Speakers are not affected. "
    "Free a processor core, or set fewer prompts."
)


@dataclass(frozen=True)
class _Asked:
    item: Item
    prompts: tuple[Prompt, ...]
    answer: Future[Any]
    due: int


class Selector:
    """Without prompts, it only keeps the last seconds, so that a new prompt applies at once."""

    def __init__(self, config: ListenerConfig, head: Head, live: bool) -> None:
        self._config = config
        self._worker = (Background if live else Inline)(config, head)
        self.prompts: tuple[Prompt, ...] = ()
        self._prepared: Future[Any] = Future()  # gives the engine's warning, if it has one
        self.reset()

    def reset(self) -> None:
        """Forget all audio and tracks. The prompts stay."""
        self._history = History(self._config.mounting_yaw_deg)
        self._agenda, self._evidence = Agenda(), Evidence(self._config)
        self._asked: _Asked | None = None
        self._behind = 0

    def set_prompts(self, prompts: tuple[Prompt, ...]) -> None:
        """Offline, this waits for the engine, and raises its errors."""
        prepared = self._worker.submit(prompts) if prompts else Future()
        self._prepared.cancel()
        self.prompts, self._prepared = prompts, prepared
        if prompts:
            self._agenda.look_again()
        else:
            self._agenda, self._evidence, self._asked = Agenda(), Evidence(self._config), None

    def retune(self, config: ListenerConfig) -> None:
        """Take a new threshold."""
        self._config = self._evidence.config = config

    def close(self) -> None:
        """Clear the prompts, and free what they took."""
        self.set_prompts(())
        self._worker.close()

    def status(self) -> tuple[PromptStatus, str]:
        """And the detail."""
        if not self.prompts:
            return "none", ""
        if not self._prepared.done():
            return "loading", self._worker.progress or LOADING
        if error := self._prepared.exception():
            return "failed", str(error)
        return ("behind", BEHIND) if self._behind else ("ready", self._prepared.result())

    def update(
        self, audio: Array, tracks: Sequence[Track], now: int, yaw: float | None, paused: bool
    ) -> tuple[Target, ...]:
        """The targets after update number `now`. While `paused`, none grows older."""
        self._evidence.move_on(yaw, paused)
        self._history.add(audio, tracks)
        if not self.prompts or self.status()[0] == "failed":
            return ()
        self._agenda.note(tracks, self._history, now)
        self._behind = max(self._behind - 1, 0)
        if (asked := self._asked) and now >= asked.due:
            if not asked.answer.done():
                self._behind = BEHIND_UPDATES
            elif asked.answer.exception():
                self._prepared, self._asked = asked.answer, None
                return ()
            else:
                self._evidence.add(asked.item, asked.prompts, asked.answer.result(), now)
                self._asked = None
        if not self._asked and self._prepared.done() and (item := self._agenda.take()):
            self._asked = _Asked(item, self.prompts, self._worker.submit(item.question), now + TURN)
        return self._evidence.targets(tracks, self.prompts, now)
