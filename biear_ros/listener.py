"""The one streaming object that hears. The node and the commands all call it."""

from collections.abc import Iterable
from dataclasses import replace

from biear_ros.config import ListenerConfig
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.diagnostics.motion import YawWatch
from biear_ros.errors import BiearError
from biear_ros.ingest.intake import intake_for
from biear_ros.localization.array_localizer import ArrayLocalizer
from biear_ros.localization.localizer import Localizer
from biear_ros.localization.onsets import OnsetMeter
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.pairs import ears_of
from biear_ros.models.card import stored_generic_head
from biear_ros.position.distance_estimator import DistanceEstimator
from biear_ros.prompts.prompt import Prompt, distinct
from biear_ros.prompts.prompt_list import listed_prompts
from biear_ros.prompts.selector import Selector
from biear_ros.separation.stage import SeparationStage, Wanted
from biear_ros.tracking.track_classifier import TrackClassifier
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, PromptStatus, Update, Utterance
from biear_ros.units import SAMPLE_RATE, Array


class Listener:
    """Audio in, updates out, one for every 100 ms.

    Time is counted in samples, so the same audio gives the same updates however it is cut up.
    Bad settings and bad audio raise BiearError.

    A `live` listener works on prompts in a process of its own, and never waits for it.
    Track ids begin after `last_id`.
    `config`, `intake`, `yaw`, `monitor`, `distances`, `selector` and `retune` are for our own
    programs.
    """

    def __init__(
        self, config: ListenerConfig | None = None, *, live: bool = False, last_id: int = 0
    ) -> None:
        self._config = config = config or ListenerConfig()
        self.intake = intake_for(config)
        microphones = self.intake.microphones
        self.yaw = self.intake.yaw
        array = microphones if isinstance(microphones, MicArray) else None
        self._localizer = ArrayLocalizer(config, array) if array else Localizer(config)
        head = self._localizer.head
        if config.room and not head:
            raise BiearError("A sector model gives its own distance classes. Leave `room` unset.")
        self.monitor, self._yaw_watch = Monitor(head), YawWatch()
        self._verdict = self.monitor.verdict  # the one that the stages have been told of
        self._onsets = OnsetMeter.of(head)
        self._classifier = TrackClassifier(config, head)
        self.distances = DistanceEstimator(config, ears_of(head)[0]) if head else None
        self._tracker = Tracker(config, head, last_id)
        head = head or stored_generic_head()
        self.selector = Selector(config, ears_of(head)[0], live)
        self._separation = SeparationStage(config, head)
        if prompts := listed_prompts(config):
            self.set_prompts(prompts)

    @property
    def config(self) -> ListenerConfig:
        """The present settings."""
        return self._config

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self.intake.time

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """The prompts that are set."""
        return self.selector.prompts

    @property
    def prompt_status(self) -> tuple[PromptStatus, str]:
        """The state of the prompts, and in words what a user should know of it."""
        return self.selector.status()

    def set_prompts(self, prompts: Iterable[Prompt | str] | Prompt) -> None:
        """Find these sounds from now on, and no others. The first call loads CLAP."""
        listed = [prompts] if isinstance(prompts, str | Prompt) else prompts
        self.selector.set_prompts(distinct(listed))

    def separate(
        self, *, utterances: bool = False, focus: bool = False, voices: bool = False
    ) -> None:
        """Fill these fields of each Update from now on, and separate nothing else."""
        self._separation.want(Wanted(utterances, focus, voices))

    def set_focus(self, focus: int | str) -> None:
        """Put a track's id in focus, or a prompt's label, or `talker` for whoever talks."""
        self.retune(replace(self._config, focus=str(focus)))

    def end_utterances(self) -> tuple[Utterance, ...]:
        """Give the open utterances now, as at a gap or at the end of the input (after `flush`).

        More audio may follow. Speech that goes on comes in a new utterance, from where this ended.
        """
        return self._separation.finish(self.intake.remainder)

    def retune(self, config: ListenerConfig) -> None:
        """Take new thresholds. The other settings must be as they were."""
        self._config = self._tracker.config = self._separation.config = config
        self.intake.self_speech_tail = config.self_speech_tail
        self.selector.retune(config)

    def close(self) -> None:
        """Clear the prompts, and unload CLAP."""
        self.selector.close()

    def add_yaw(self, time: float, yaw_deg: float) -> None:
        """Where the head faces at a time of the audio, positive to the left, from any zero.

        Add it five times a second or more, and before the audio of that time is pushed.
        """
        self.yaw.add("yaw", time, yaw_deg)

    def add_odometry(self, time: float, x_m: float, y_m: float, yaw_deg: float) -> None:
        """Where the base stands at a time of the audio, and how it faces, as `add_yaw` takes it.

        If a neck turns too, `add_yaw` then gives the neck's angle on the base.
        """
        self.yaw.add("odometry", time, yaw_deg)
        self.yaw.base.add(time, x_m, y_m, yaw_deg)

    def push(
        self, samples: Array, sample_rate: int = SAMPLE_RATE, *, robot_speaking: bool = False
    ) -> list[Update]:
        """Hear more samples [frames, channels]: floats within ±1, or signed integers."""
        blocks = self.intake.push(samples, sample_rate, robot_speaking=robot_speaking)
        return list(map(self._update, blocks))

    def flush(self) -> list[Update]:
        """At the end of the input: hear the few milliseconds that the resampler holds back."""
        return list(map(self._update, self.intake.flush()))

    def reset(self) -> None:
        """Forget all tracks and audio, as after a gap. Time goes on, and no id is reused."""
        self._separation.reset(self.intake.remainder)
        stages = (self.intake, self.monitor, self._localizer, self._tracker, self._classifier)
        for stage in (*stages, self.selector):
            stage.reset()
        if self.distances:
            self.distances.reset()

    def _follow_monitor(self) -> None:
        """Tell the stages when a microphone is left out or equalised, or is well again."""
        before, verdict = self._verdict, self.monitor.verdict
        if verdict.problem:
            return
        self._verdict = verdict
        if verdict.equalised != before.equalised:
            self._localizer.reset()
            self._localizer.rebalance()
        if verdict.left_out != before.left_out:
            assert isinstance(self._localizer, ArrayLocalizer)  # A pair can spare no microphone.
            assert self.distances
            array = self._localizer.head.without(verdict.left_out)
            for stage in (self._localizer, self._tracker, self._classifier, self._separation):
                stage.use(array)
            for pair_stage in (self.distances, self.selector):
                pair_stage.use(ears_of(array)[0])
            self._onsets = OnsetMeter.of(array)

    def _update(self, block: Block) -> Update:
        """The pipeline. docs/architecture.md describes each of its stages."""
        block, warnings = self.monitor.check(block)
        self._follow_monitor()
        problem = self.monitor.problem
        usable = not (problem or block.self_speech)
        known = self._tracker.predict(block)
        block, detections, q = self._localizer.locate(block, usable, known)
        onsets = self._onsets.measure(block.audio) if self._onsets and block.pose else None
        self._tracker.update(block, detections, onsets)
        self._classifier.classify(block, self._tracker.states)
        if self.distances:
            self.distances.estimate(block, self._tracker.states)
        tracks = self._tracker.report(block)
        if problem:  # Tracks from before it was named may be wrong too.
            tracks = []
        selector = self.selector
        separated = self._separation.update(
            block, tracks, selector.targets, selector.needs_separation
        )
        events = selector.update(block, tracks, separated)

        least = self._config.speech_threshold
        return Update(
            time=block.time,
            speakers=tuple(track for track in tracks if track.speech_probability >= least),
            sounds=tuple(track for track in tracks if track.speech_probability < least),
            targets=() if problem else selector.targets,
            q=q,
            problem="" if block.self_speech else problem,
            warnings=warnings + self._yaw_watch.check(block),
            lasting_warnings=tuple(self.monitor.warnings),
            motion_compensated=block.yaw is not None,
            self_speech=block.self_speech,
            events=events,
            utterances=separated.utterances,
            focus=separated.focus,
            voices=separated.voices,
        )
