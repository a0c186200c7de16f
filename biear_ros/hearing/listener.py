"""The one streaming object that hears. The node and the commands all call it."""

from collections.abc import Iterable

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.heads.head import Head
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import widened
from biear_ros.hearing.engines import open_engine, stored_generic_head
from biear_ros.hearing.health import Health
from biear_ros.hearing.intake import Intake
from biear_ros.hearing.mismatch import MismatchWatch
from biear_ros.hearing.percepts import PromptStatus, Update
from biear_ros.hearing.tracking import Tracker
from biear_ros.prompts.prompt import Prompt, distinct
from biear_ros.prompts.selector import Selector
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array

# Log-odds of front against back that count for nothing. On somebody else's head, or on a smooth
# one, the model's opinion is less to be trusted.
DOUBT, GENERIC_DOUBT, SMOOTH_DOUBT = 0.3, 2.3, 4.0


class Listener:
    """Audio in, updates out, one for every 100 ms.

    Time is counted in samples, so the same audio gives the same updates however it is cut up.
    Bad settings and bad audio raise BiearError.

    A `live` listener works on prompts in a process of its own, and never waits for it.
    `intake`, `health`, `watch`, `mismatch` and `retune` are for our own node and doctor.
    """

    def __init__(self, config: ListenerConfig | None = None, *, live: bool = False) -> None:
        self._config = config = config or ListenerConfig()
        self._engine = open_engine(config)
        head = self._engine.head
        self._describing = Describing(config, head) if head else None
        self._tracker = Tracker(config, _doubt(head) if head else DOUBT, self._describing)
        self.watch = MismatchWatch(head) if head else None
        self._selector = Selector(config, head or stored_generic_head(), live)
        self._updates = 0
        self.intake = Intake(config.channels)
        self.mismatch = ""
        self._warned: set[str] = set()
        self.reset()
        if config.prompt.strip():
            self.set_prompts([config.prompt])

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self.intake.time

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """Those that are set."""
        return self._selector.prompts

    @property
    def prompt_status(self) -> tuple[PromptStatus, str]:
        """The state of the prompts, and in words what a user should know of it."""
        return self._selector.status()

    def set_prompts(self, prompts: Iterable[Prompt | str] | Prompt) -> None:
        """Find these sounds from now on, and no others. The first call loads CLAP."""
        listed = [prompts] if isinstance(prompts, str | Prompt) else prompts
        self._selector.set_prompts(distinct(listed))

    def retune(self, config: ListenerConfig) -> None:
        """Take new thresholds. The other settings must be as they were."""
        self._config = self._tracker.config = config
        self._selector.retune(config)

    def close(self) -> None:
        """Clear the prompts, and unload CLAP."""
        self._selector.close()

    def push(self, samples: Array, sample_rate: int = SAMPLE_RATE) -> list[Update]:
        """Hear more samples [frames, channels]: floats within ±1, or signed integers."""
        return list(map(self._update, self.intake.push(samples, sample_rate)))

    def flush(self) -> list[Update]:
        """At the end of the input: hear the few milliseconds that the resampler holds back."""
        return list(map(self._update, self.intake.flush()))

    def reset(self) -> None:
        """Forget all tracks and audio, as after a gap. Time goes on, and no id is reused."""
        self._engine.reset()
        self._tracker.forget()
        self._selector.reset()
        if self._describing:
            self._describing.reset()
        self.health = Health()
        self.health.count(self.intake.clipped_seconds, self.intake.damaged)
        self.intake.reset()

    def _update(self, audio: Array) -> Update:
        self._updates += 1
        self.health.count(self.intake.clipped_seconds, self.intake.damaged)
        self.health.check(audio)
        usable = self.health.usable
        detections, q = self._engine.step(audio if usable else 0 * audio)
        if self._engine.head and self._engine.head.generic:
            detections = [widened(detection) for detection in detections]
        if self._describing:
            self._describing.hear(audio)
        tracks = self._tracker.update(detections if usable else [], self._updates)
        warnings = [x for x in self.health.doubts if x not in self._warned]
        self._warned.update(warnings)
        if usable and self.watch and (warning := self.watch.check(audio)):
            warnings.append(warning)
            self.mismatch, self.watch = warning, None
        least = self._config.speech_threshold
        return Update(
            time=round(self._updates * UPDATE_SECONDS, 1),
            speakers=tuple(track for track in tracks if track.speech_probability >= least),
            sounds=tuple(track for track in tracks if track.speech_probability < least),
            targets=self._selector.update(audio, tracks, self._updates),
            q=q,
            problem=self.health.problem,
            warnings=tuple(warnings),
        )


def _doubt(head: Head) -> float:
    if head.symmetric:
        return np.inf
    return SMOOTH_DOUBT if head.smooth else GENERIC_DOUBT if head.generic else DOUBT
