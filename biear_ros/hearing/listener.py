"""The one streaming object that hears. The node and the commands all call it."""

import math
from collections.abc import Iterable

import numpy as np

from biear_ros.config import BodyConfig, ListenerConfig
from biear_ros.heads.head import Head
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import widened
from biear_ros.hearing.engines import open_engine, stored_generic_head
from biear_ros.hearing.health import Health
from biear_ros.hearing.intake import Intake
from biear_ros.hearing.mismatch import MismatchWatch
from biear_ros.hearing.percepts import PromptStatus, Update
from biear_ros.hearing.tracking import Tracker
from biear_ros.hearing.yaw import Yaw
from biear_ros.prompts.prompt import Prompt, distinct
from biear_ros.prompts.selector import Selector
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array

# Log-odds of front against back that count for nothing. On somebody else's head, or on a smooth
# one, the model's opinion is less to be trusted.
DOUBT, GENERIC_DOUBT, SMOOTH_DOUBT = 0.3, 2.3, 4.0
EVIDENCE_SECONDS = 0.06  # by which an update's votes, on average, precede its end
PATIENT_UPDATES = 10  # without the yaw, before a warning


class Listener:
    """Audio in, updates out, one for every 100 ms.

    Time is counted in samples, so the same audio gives the same updates however it is cut up.
    Bad settings and bad audio raise BiearError.

    A `live` listener works on prompts in a process of its own, and never waits for it.
    `intake`, `yaw`, `health`, `watch`, `mismatch` and `retune` are for our own programs.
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
        self.yaw = Yaw(config.yaw_parts if isinstance(config, BodyConfig) else ())
        self._unknown = 0  # updates in a row without it
        self._spoken = (0.0, -math.inf)  # from when to when the robot last spoke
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

    def add_yaw(self, time: float, yaw_deg: float) -> None:
        """Where the head faces at a time of the audio, positive to the left, from any zero.

        Add it five times a second or more, and before the audio of that time is pushed.
        """
        self.yaw.add("yaw", time, yaw_deg)

    def push(
        self, samples: Array, sample_rate: int = SAMPLE_RATE, *, robot_speaking: bool = False
    ) -> list[Update]:
        """Hear more samples [frames, channels]: floats within ±1, or signed integers."""
        start, blocks = self.time, self.intake.push(samples, sample_rate)
        if robot_speaking:
            goes_on = (
                self._spoken[1] + self._config.self_speech_tail > self._updates * UPDATE_SECONDS
            )
            self._spoken = (self._spoken[0] if goes_on else start, self.time)
        return list(map(self._update, blocks))

    def flush(self) -> list[Update]:
        """At the end of the input: hear the few milliseconds that the resampler holds back."""
        return list(map(self._update, self.intake.flush()))

    def reset(self) -> None:
        """Forget all tracks and audio, as after a gap. Time goes on, and no id is reused."""
        self._engine.reset()
        self._tracker.forget()
        self._faced: float | None = None
        self._selector.reset()
        if self._describing:
            self._describing.reset()
        self.health = Health()
        self.health.count(self.intake.clipped_seconds, self.intake.damaged)
        self.intake.reset()

    def _update(self, audio: Array) -> Update:
        self._updates += 1
        end = round(self._updates * UPDATE_SECONDS, 1)
        start, stop = self._spoken
        deaf = start + 1e-6 < end < stop + self._config.self_speech_tail + UPDATE_SECONDS - 1e-6
        self.health.count(self.intake.clipped_seconds, self.intake.damaged, excused=deaf)
        if deaf:
            audio = 0 * audio
        else:
            self.health.check(audio)
        usable = self.health.usable and not deaf
        then, yaw = self.yaw.at(end - EVIDENCE_SECONDS), self.yaw.at(end)
        then = None if yaw is None else yaw if then is None else then
        q = self._hear(audio, then, usable, deaf)
        self._tracker.face(yaw)
        tracks = self._tracker.tracks(self._updates)
        least = self._config.speech_threshold
        return Update(
            time=end,
            speakers=tuple(track for track in tracks if track.speech_probability >= least),
            sounds=tuple(track for track in tracks if track.speech_probability < least),
            targets=self._selector.update(audio, tracks, self._updates, yaw, deaf),
            q=q,
            problem="" if deaf else self.health.problem,
            warnings=self._warnings(audio, usable),
            motion_compensated=yaw is not None,
            self_speech=deaf,
        )

    def _hear(self, audio: Array, yaw: float | None, usable: bool, deaf: bool) -> Array:
        turn = 0.0 if yaw is None or self._faced is None else yaw - self._faced
        self._faced = yaw
        self._tracker.face(yaw)
        if turn:
            self._engine.turn(turn, self._tracker.sure(self._updates))
        detections, q = self._engine.step(audio if usable else 0 * audio)
        if self._engine.head and self._engine.head.generic:
            detections = [widened(detection) for detection in detections]
        if self._describing:
            self._describing.hear(audio, turn)
        if deaf:
            self._tracker.pause()
        else:
            self._tracker.update(detections if usable else [], self._updates, turn)
        return q

    def _warnings(self, audio: Array, usable: bool) -> tuple[str, ...]:
        self._unknown = self._unknown + 1 if self.yaw.problem else 0
        doubts = self.health.doubts + [self.yaw.problem] * (self._unknown >= PATIENT_UPDATES)
        warnings = [x for x in doubts if x not in self._warned]
        self._warned.update(warnings)
        if usable and self.watch and (warning := self.watch.check(audio)):
            warnings.append(warning)
            self.mismatch, self.watch = warning, None
        return tuple(warnings)


def _doubt(head: Head) -> float:
    if head.symmetric:
        return np.inf
    return SMOOTH_DOUBT if head.smooth else GENERIC_DOUBT if head.generic else DOUBT
