"""The localizer node: audio in; speakers, their separated audio and the prompts' events out."""

import logging
import time
from dataclasses import fields

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from biear_ros.config import TUNABLE, NodeConfig
from biear_ros.errors import BiearError
from biear_ros.listener import Listener
from biear_ros.msg import PersonArray, PositionArray, SpeakerArray, Transcript
from biear_ros.nodes import parameters, prompt_service
from biear_ros.nodes.audio_input import STALE_SECONDS, AudioInput
from biear_ros.nodes.diagnostics import PERIOD_SECONDS, Diagnostics
from biear_ros.nodes.failures import Failures
from biear_ros.nodes.hearing import Hearing
from biear_ros.nodes.inbox import Inbox
from biear_ros.nodes.lifecycle import refuse_wrong_transitions
from biear_ros.nodes.localizer_diagnostics import DROPPING, LocalizerDiagnostics
from biear_ros.nodes.localizer_log import LocalizerLog
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.pace import Pace
from biear_ros.nodes.people_services import serve_people
from biear_ros.nodes.room_input import RoomInput
from biear_ros.nodes.running import RosLog, spin
from biear_ros.nodes.sound_outputs import SoundOutputs
from biear_ros.nodes.speaker_outputs import SpeakerOutputs
from biear_ros.prompts.prompt import Prompt
from biear_ros.schema import no_such_setting
from biear_ros.srv import SetPrompt
from biear_ros.types import Update

# The node hears audio and lets the executor answer one request, in turns.
TURN_SECONDS = 0.1
IDLE_TURN_SECONDS = 0.02  # Turns are shorter without audio, and on simulated time.
SHORT_TURNS, SHORT_TURN_SECONDS = 3, 0.001  # These follow a request, since more may be waiting.
WAITING_REQUESTS = 1000  # ROS's default keeps ten, and never answers the others.
GRACE_SECONDS = 3.5  # Missing audio is logged after this. Discovery and a player's end take 3 s.


class Localizer(LifecycleNode):
    """Configuring loads the model and the head; activating subscribes to the audio."""

    def __init__(self) -> None:
        super().__init__("localizer")
        refuse_wrong_transitions(self)
        parameters.declare(self, NodeConfig)
        for name in parameters.unknown(self):
            self.get_logger().warning(f"{no_such_setting(NodeConfig, name)} It is ignored.")
        self.add_on_set_parameters_callback(self._check_parameters)
        self._config = parameters.read(self, NodeConfig)
        self._hearing: Hearing | None = None
        self._input: AudioInput | None = None
        self._inbox, self._diagnostics = Inbox(self), Diagnostics(self)
        self._pace, self._failures, self._log = Pace(), Failures(self), LocalizerLog(self)
        self._speakers, self._sounds = SpeakerOutputs(self), SoundOutputs(self)
        requests = QoSProfile(depth=WAITING_REQUESTS)
        self.create_service(SetPrompt, "~/set_prompt", self._set_prompt, qos_profile=requests)
        self._room = RoomInput(self, self._inbox, self._failures, self._listener)
        serve_people(self, self._failures, self._listener)
        self.create_subscription(Transcript, "transcripts", self._on_transcript, 10)
        self._short_turns = 0
        self._listed_prompts: tuple[Prompt, ...] = ()  # These are the parameters'.
        self._kept_prompts: tuple[Prompt, ...] = ()  # What the service has set outlasts a cleanup.
        # These times are monotonic, so that missing audio is noticed while simulated time stands.
        self._activated = self._published = self._watched = self._diagnosed = 0.0
        self.failure = ""
        logging.getLogger("biear_ros").addHandler(RosLog(self))
        if self._config.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    break

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Read the parameters, and load what they name."""
        try:
            config = parameters.read(self, NodeConfig)
            for name in ("prompt", "prompts"):
                if self._kept_prompts and getattr(config, name) != getattr(self._config, name):
                    labels = ", ".join(repr(x.label) for x in self._kept_prompts)
                    ending = f"The parameter `{name}` has changed, and ends {labels}."
                    self.get_logger().warning(ending)
                    self._kept_prompts = ()
            self._config = config
            self._hearing = Hearing(config, self._sounds, self._failures, self._announce)
            self._listed_prompts = self._hearing.listener.prompts
            if self._kept_prompts:
                self._hearing.listener.set_prompts(self._kept_prompts)
            AudioInput(self, self._inbox, config, self._hearing)  # refuses a bad topic or format
        except BiearError as error:
            return self._refuse(state, str(error))
        except Exception as error:  # rclpy would swallow it, and leave the node unconfigured.
            self._failures.note("configuring", error)
            return self._refuse(state, self._failures.notice)
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Start listening."""
        assert self._hearing
        self._input = AudioInput(self, self._inbox, self._config, self._hearing)
        self._status = LocalizerDiagnostics(self._hearing, self._input)
        self._activated = self._published = self._diagnosed = time.monotonic()
        self._log.problem("")
        self.get_logger().info(f"Listening with the head {self._config.head}.")
        self._log.check_focus(self._hearing.listener)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop listening, end the open utterances, and forget the tracks."""
        if self._input and self._hearing:
            self._input.close()
            self._hearing.stream.restart()
        self._input = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Unload the models. What the service has set is kept for the next configure."""
        self.on_deactivate(state)
        if self._hearing:
            prompts = self._hearing.listener.prompts
            self._kept_prompts = () if prompts == self._listed_prompts else prompts
            self._hearing.close()
        self._hearing = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def wind_up(self) -> None:
        """A launch that plays a recording ends with it, before the last utterance would."""
        if self._hearing:
            self._hearing.end_utterances()
        with self._failures.caught("shutting down"):
            self._sounds.await_delivery()

    def work(self) -> None:
        """Hear audio, and report on it. Each part goes on whatever fails in another."""
        audio, hearing, hurried = self._input, self._hearing, self._short_turns > 0
        self._short_turns -= hurried
        seconds = SHORT_TURN_SECONDS if hurried else IDLE_TURN_SECONDS
        if audio is None or hearing is None:
            time.sleep(seconds)
            return
        busy = audio.flowing and not self.get_clock().ros_time_is_active
        try:
            self._read(audio, hearing, seconds, unhurried=busy and not hurried)
        except Exception as error:
            self._failures.note("reading the audio", error)
            time.sleep(IDLE_TURN_SECONDS)  # It may have failed before it waited.
        now = time.monotonic()
        if now - self._diagnosed >= PERIOD_SECONDS:
            self._diagnosed = max(self._diagnosed + PERIOD_SECONDS, now - TURN_SECONDS)
            self._diagnose()
        if now - self._watched >= (STALE_SECONDS if busy and audio.format.pcm else TURN_SECONDS):
            self._watched = now
            with self._failures.caught("looking for its topics"):
                audio.discover()
                self._log.warnings(audio.warnings)
        if now - self._published >= STALE_SECONDS:
            with self._failures.caught("publishing"):
                self._explain(audio)
        hearing.recover()

    def _read(self, audio: AudioInput, hearing: Hearing, seconds: float, unhurried: bool) -> None:
        """Hear audio until it is the executor's turn: just after an update, so as to delay none."""
        start, dropped = time.monotonic(), audio.dropped_seconds
        if unhurried:
            seconds = 1.5 * TURN_SECONDS
            if not 0 < self._config.max_lag < 2 * TURN_SECONDS:
                time.sleep(self._pace.lull())
        # The inbox is read at least once, even if a busy computer has used up the turn.
        while True:
            left = max(start + seconds - time.monotonic(), 0)
            received = self._room.without_distances(self._inbox.take(left))
            hearing.follow_subscribers()
            audio.read(received, self._config.max_lag)
            if time.monotonic() >= start + seconds or self._published >= start + TURN_SECONDS / 2:
                break
        if audio.dropped_seconds > dropped:
            self.get_logger().warning(DROPPING, throttle_duration_sec=60)

    def _diagnose(self) -> None:
        statuses = {}
        with self._failures.caught("making its diagnostics"):
            statuses = self._status.statuses()
        statuses["failures"] = self._failures.status()
        with self._failures.caught("publishing"):
            self._diagnostics.publish(self._config.frame_id, statuses)

    def _refuse(self, state: LifecycleState, reason: str) -> TransitionCallbackReturn:
        self.on_cleanup(state)
        self.failure = reason
        if self._activated or not self._config.autostart:
            self.get_logger().error(reason)
        return TransitionCallbackReturn.FAILURE

    def _listener(self) -> Listener | None:
        return self._hearing.listener if self._hearing else None

    def _on_transcript(self, heard: Transcript) -> None:
        if heard.wake and self._hearing:
            self._hearing.listener.attend(heard.id, heard.person)

    def _set_prompt(self, request: SetPrompt.Request, _: object) -> SetPrompt.Response:
        self._short_turns = SHORT_TURNS
        with self._failures.caught("setting a prompt"):
            return prompt_service.answer(self._listener(), request, self._listed_prompts)
        return SetPrompt.Response(success=False, message=self._failures.notice)

    def _check_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        self._short_turns = SHORT_TURNS
        names = {setting.name for setting in fields(NodeConfig)}
        ours = {change.name: change.value for change in changes if change.name in names}
        try:
            config = parameters.read(self, NodeConfig, ours)
            if self._hearing:
                for name in sorted(set(ours) - set(TUNABLE)):
                    if getattr(config, name) != getattr(self._config, name):
                        raise BiearError(
                            f"{name} is read on configure. Deactivate and clean up first. "
                            f"These can change at any time: {', '.join(TUNABLE)}."
                        )
                self._hearing.listener.retune(config)
                self._config = config
                if "focus" in ours:
                    self._log.check_focus(self._hearing.listener)
        except BiearError as error:
            return SetParametersResult(successful=False, reason=str(error))
        except Exception as error:
            self._failures.note("setting a parameter", error)
            return SetParametersResult(successful=False, reason=self._failures.notice)
        return SetParametersResult(successful=True)

    def _announce(self, update: Update, received_ns: int) -> None:
        """A failure in one group of topics leaves the other as it is."""
        assert self._hearing
        config, clock, yaw = self._config, self._hearing.stream.stamp_ns, self._hearing.listener.yaw
        with self._failures.caught("publishing"):
            positions = None
            if self._speakers.wants_positions:
                positions = MAKER.position_array(update, clock, yaw.base.frame)
            heard = MAKER.speaker_array(update, clock, config.frame_id, config.publish_q)
            people = None
            if self._speakers.wants_people:
                people = MAKER.person_array(update, clock, config.frame_id)
            self._publish(heard, positions, people)
        with self._failures.caught("publishing"):
            self._sounds.publish(update, clock(update.time))
        self._pace.note(received_ns)
        self._status.note(update, received_ns)
        for warning in update.warnings:
            cause = self._status.missing_yaw() if warning == yaw.problem else ""
            self.get_logger().warning(f"{warning} {cause}".strip())

    def _explain(self, audio: AudioInput) -> None:
        if not audio.flowing:
            message = SpeakerArray(status=SpeakerArray.NO_AUDIO, detail=audio.topics.silence())
        elif problem := audio.problem or self._failures.notice:
            message = SpeakerArray(status=SpeakerArray.BAD_INPUT, detail=problem)
        else:
            return
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = self._config.frame_id
        self._publish(message)

    def _publish(
        self,
        message: SpeakerArray,
        positions: PositionArray | None = None,
        people: PersonArray | None = None,
    ) -> None:
        assert self._hearing
        assert self._input
        self._published, listener = time.monotonic(), self._hearing.listener
        status, remark = listener.prompt_status
        hears = message.status in (SpeakerArray.OK, SpeakerArray.SELF_SPEECH)
        problem = "" if hears else message.detail
        details = dict.fromkeys((message.detail, self._failures.notice, remark))
        message.detail = " ".join(filter(None, details))
        message.prompts = [prompt.label for prompt in listener.prompts]
        message.prompt_status = getattr(SpeakerArray, status.upper())
        self._speakers.publish(message, positions, people)
        self._log.prompts(status, remark)
        if status == "loading":  # A player waits for the prompts, so no audio is due yet.
            self._activated = self._published
        settled = self._published - max(self._activated, self._input.received) > GRACE_SECONDS
        if settled or message.status != SpeakerArray.NO_AUDIO:
            self._log.problem(problem)


def _start() -> Localizer:
    node = Localizer()
    if node.failure:
        raise BiearError(node.failure)
    return node


def main() -> int:
    """Run the node."""
    return spin("localizer", _start, work=Localizer.work, wind_up=Localizer.wind_up)
