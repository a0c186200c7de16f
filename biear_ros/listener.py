"""The one streaming object that hears. The node and the commands all call it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from biear_ros.config import BodyConfig, ListenerConfig
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.diagnostics.motion import YawWatch
from biear_ros.echo.interruptions import Interruptions
from biear_ros.echo.stage import EchoStage
from biear_ros.echo.watch import ReferenceWatch
from biear_ros.errors import BiearError
from biear_ros.ingest.intake import check_samples, intake_for
from biear_ros.localization.array_localizer import ArrayLocalizer
from biear_ros.localization.pair_localizer import PairLocalizer
from biear_ros.microphones.microphones import Microphones
from biear_ros.models.card import stored_generic_head
from biear_ros.paths import user_path
from biear_ros.people.background import Background
from biear_ros.people.focus import Focus
from biear_ros.people.stage import PeopleStage
from biear_ros.position.distance import Distance
from biear_ros.position.distance_estimator import DistanceEstimator
from biear_ros.position.room import Room
from biear_ros.position.stage import PositionStage
from biear_ros.prompts.prompt import Prompt, distinct, tidy
from biear_ros.prompts.prompt_list import listed_prompts
from biear_ros.prompts.selector import Selector
from biear_ros.separation.stage import SeparationStage, Wanted
from biear_ros.tracking.track_classifier import TrackClassifier
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, PromptStatus, Track, Update, Utterance
from biear_ros.units import SAMPLE_RATE, Array

SENSOR_SPREAD = 0.05


class Listener:
    """Audio in, updates out, one for every 100 ms.

    Time is counted in samples, so the same audio gives the same updates however it is cut up.
    Bad settings and bad audio raise BiearError.

    A `live` listener works on prompts in a process of its own, and never waits for it.
    Track ids begin after `last_id`.
    Members that docs/interfaces.md does not list are for our own programs.
    """

    def __init__(
        self, config: ListenerConfig | None = None, *, live: bool = False, last_id: int = 0
    ) -> None:
        self._config = config = config or ListenerConfig()
        self.intake = intake_for(config)
        self.yaw, self.reference = self.intake.yaw, self.intake.reference
        self.echo = EchoStage(self.reference, self.intake.reference_channel, config.threads)
        has_topic = isinstance(config, BodyConfig) and bool(config.reference_topic)
        self.echo_watch = ReferenceWatch(self.echo, config.reference_channel >= 0 or has_topic)
        self._interruptions = Interruptions()
        array = self.intake.array
        self._localizer = ArrayLocalizer(config, array) if array else PairLocalizer(config)
        known = self._localizer.head  # A sector model has learned its head by heart, and has none.
        if config.room and not known:
            raise BiearError("A sector model gives its own distance classes. Leave `room` unset.")
        self.microphones: Microphones = known or stored_generic_head()
        self.monitor, self._yaw_watch = Monitor(self.microphones, bool(known)), YawWatch()
        self._verdict = self.monitor.verdict  # the one that the stages have been told of
        self._last_block: Block | None = None
        self._tracker = Tracker(config, known, last_id)
        self._classifier = TrackClassifier(config, known)
        self.distances = DistanceEstimator(config, known) if known else None
        self._positions = PositionStage(config, self.microphones, Room.of(config))
        self._background = Background(config)
        self._focus = Focus(config, self._background)
        self.people = PeopleStage(config) if config.people else None
        self._separation = SeparationStage(config, self.microphones)
        self.selector = Selector(config, self.microphones, live, self._tracker.new_id)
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

    def teach(
        self, label: str, cue: Array | None = None, cue_sample_rate: int = SAMPLE_RATE
    ) -> Prompt:
        """Give the prompt with this label one more cue, or begin one, and return that prompt.

        Without a `cue`, it is the loudest new sound of the last 10 s that is not speech.
        """
        if not (label := tidy(label)):
            raise BiearError("Give the sound a label, such as 'my doorbell'.")
        samples, rate = cue, cue_sample_rate
        if samples is None:
            samples, rate = self.selector.recent.loudest(), SAMPLE_RATE
        prompts = {prompt.label: prompt for prompt in self.prompts}
        if label in prompts:
            prompts[label] = prompts[label].with_cue(samples, rate)
        else:
            prompts[label] = Prompt(cue=samples, cue_sample_rate=rate, label=label)
        self.set_prompts(prompts.values())
        if cue is None:
            self.selector.recent.forget()
        return prompts[label]

    def separate(
        self, *, utterances: bool = False, focus: bool = False, voices: bool = False
    ) -> None:
        """Fill these fields of each Update from now on, and separate nothing else."""
        self._separation.want(Wanted(utterances, focus, voices))

    def set_focus(self, focus: int | str) -> None:
        """Put a track's id in focus, or a prompt's label, or `talker` for whoever talks."""
        self.retune(replace(self._config, focus=str(focus)))

    def attend(self, track_id: int, person: str | None = None) -> None:
        """Keep the focus on somebody until `attention_seconds` after their last word.

        With `people`, it follows them from track to track. A wake phrase calls this.
        """
        self._focus.attend(track_id, person or "", self.time)

    def end_utterances(self) -> tuple[Utterance, ...]:
        """Give the open utterances now, as at a gap or at the end of the input (after `flush`).

        More audio may follow. Speech that goes on comes in a new utterance, from where this ended.
        What has only just begun, and is not yet known to be speech, comes with a later update.
        """
        ended = self._separation.finish(self.intake.remainder)
        ended = self.people.finish(ended) if self.people else ended
        return self._given(ended)

    @property
    def enrolled(self) -> list[str]:
        """The names of those who are enrolled."""
        return self.people.register.names if self.people else []

    def enrol(self, name: str, track_id: int = 0) -> str:
        """Name whoever has last spoken on a track, or on any. It gives the name as it is stored."""
        return self._require_people().enrol(name, track_id)

    def rename(self, name: str, new_name: str) -> None:
        """Give somebody who is enrolled another name."""
        self._require_people().rename(name, new_name)

    def forget(self, name: str) -> None:
        """Remove all that is known of somebody who is enrolled, also from the file."""
        self._require_people().forget(name)

    def _require_people(self) -> PeopleStage:
        if not self.people:
            raise BiearError("No voices are recognised. Set `people` to session, or to a file.")
        return self.people

    def retune(self, config: ListenerConfig) -> None:
        """Take new thresholds. The other settings must be as they were."""
        self._config = self._tracker.config = self._positions.config = config
        self._focus.config = self._background.config = config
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
        self.yaw.add_odometry(time, yaw_deg, (x_m, y_m, yaw_deg))

    def add_reference(self, samples: Array, sample_rate: int = SAMPLE_RATE) -> None:
        """What the loudspeaker is given: [frames] or [frames, channels], as `push` takes samples.

        Add it as you play it, and before its echo is pushed. Up to two minutes wait their turn.
        """
        samples = np.asarray(samples)
        check_samples(samples, sample_rate)
        self.echo.channel = None
        self.reference.add(samples, sample_rate, self.time)

    def add_distance(self, track_id: int, metres: float, spread: float = SENSOR_SPREAD) -> None:
        """How far a track is from the microphones right now, as a camera or a lidar has it.

        `spread` is the error as a share of the distance. It teaches the room's scale too.
        """
        if not (0.1 <= metres <= 30 and 0 < spread <= 2):
            raise BiearError(
                f"A distance of {metres:g} with a spread of {spread:g} cannot be. Give metres "
                "from 0.1 to 30, and a spread from above 0 to 2."
            )
        self._positions.sense(track_id, Distance(metres, spread))

    def save_room(self, path: str | Path) -> int:
        """Write what is known of the room for the setting `room`, and count its clips."""
        return self._positions.room.save(user_path(str(path)), self._config.head)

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
        self._last_block = None
        if self.echo.channel is None:
            self.reference.clear(self.time)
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
            microphones = self.microphones.without(verdict.left_out)
            stages = (self._localizer, self._tracker, self._classifier, self.distances)
            for stage in (*stages, self._positions, self._separation, self.selector):
                if stage:
                    stage.use(microphones)

    def _track(self, block: Block, usable: bool) -> tuple[Block, list[Track], Array]:
        """The block with its channels balanced, the tracks at its end, and the filters' Q."""
        tracker = self._tracker
        known = tracker.predict(block, self._positions.step(block))
        block, detections, q = self._localizer.locate(block, usable, known)
        self._last_block = block = block.after(self._last_block)  # The audio may be corrected.
        tracker.update(block, detections)
        tracker.observe(self._classifier.classify(block, tracker.states))
        measured = {}
        if self.distances:
            measured = self.distances.estimate(block, tracker.states, self._config.speech_threshold)
        tracker.observe(self._positions.sight(block, tracker.states, measured, tracker.turning))
        return block, [self._positions.placed(x) for x in tracker.report(block)], q

    def _speakers(self, tracks: list[Track]) -> list[Track]:
        return [x for x in tracks if x.speech_probability >= self._config.speech_threshold]

    def _given(self, utterances: tuple[Utterance, ...]) -> tuple[Utterance, ...]:
        if not self._separation.wanted.utterances:
            return ()
        is_background = self._background.is_background
        return tuple(replace(x, background=is_background(x.id, x.azimuth_deg)) for x in utterances)

    def _update(self, block: Block) -> Update:
        """The pipeline. docs/architecture.md gives an overview of its stages."""
        config, selector = self._config, self.selector
        block = self.echo.cancel(block)
        if self.echo.has_just_found:
            self._localizer.reset()  # What it remembers has turned out to be the robot.
        block, warnings = self.monitor.check(block)
        self._follow_monitor()
        problem = self.monitor.problem
        block, tracks, q = self._track(block, usable=not (problem or block.self_speech))
        if problem:  # Tracks from before it was named may be wrong too.
            tracks = []
        tracks = self.people.labelled(tracks) if self.people else tracks
        tracks = self._background.marked(block, tracks)
        speakers = self._speakers(tracks)
        focused = self._focus.choose(tracks, speakers, selector.targets, block.time)
        for_prompts = selector.listen(block, tracks)
        separated = self._separation.update(block, tracks, speakers, focused, for_prompts)
        utterances = separated.utterances
        if self.people:
            utterances = self.people.follow(utterances, self._separation.utterances)
        events = selector.update(block.number, separated.tracks)
        return Update(
            time=block.time,
            speakers=tuple(speakers),
            sounds=tuple(x for x in tracks if x.speech_probability < config.speech_threshold),
            targets=() if problem else selector.targets,
            q=q,
            problem="" if block.self_speech else problem,
            warnings=warnings + self._yaw_watch.check(block) + self.echo_watch.check(block),
            lasting_warnings=tuple(filter(None, [*self.monitor.warnings, self.echo_watch.fault])),
            motion_compensated=block.yaw is not None,
            self_speech=block.self_speech,
            robot_sounding=block.robot_sounding,
            events=events,
            interruptions=self._interruptions.update(
                block, [x for x in speakers if not x.background]
            ),
            focus_id=focused.id if focused else 0,
            utterances=self._given(utterances),
            focus=separated.focus,
            voices=separated.voices,
        )
