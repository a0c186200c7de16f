"""The localizer node: audio in; speakers, their separated audio and the prompts' events out."""

import logging
import time
from dataclasses import fields

from geometry_msgs.msg import PoseArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from visualization_msgs.msg import MarkerArray

from biear_ros.analysis.prompts.prompt import Prompt
from biear_ros.config import CURRENT_TALKER, TUNABLE, NodeConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.msg import PositionArray, SpeakerArray
from biear_ros.nodes import markers, parameters, prompt_service
from biear_ros.nodes.audio_input import STALE_SECONDS, AudioInput
from biear_ros.nodes.diagnostics import PERIOD_SECONDS, Diagnostics
from biear_ros.nodes.inbox import Inbox
from biear_ros.nodes.localizer_diagnostics import DROPPING, LocalizerDiagnostics
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.pace import Pace
from biear_ros.nodes.running import RosLog, spin
from biear_ros.nodes.sound_outputs import SoundOutputs
from biear_ros.schema import no_such_setting
from biear_ros.srv import SetPrompt
from biear_ros.types import Update

# The node hears audio and lets the executor answer one request, in turns.
TURN_SECONDS = 0.1
IDLE_TURN_SECONDS = 0.02  # Turns are shorter without audio, and on simulated time.
SHORT_TURNS, SHORT_TURN_SECONDS = 3, 0.001  # These follow a request, since more may be waiting.
WAITING_REQUESTS = 1000  # ROS's default keeps ten, and never answers the others.
GRACE_SECONDS = 3.5  # Missing audio is logged after so long. Discovery and a player's end take 3 s.


class Localizer(LifecycleNode):
    """Configuring loads the model and the head; activating subscribes to the audio."""

    def __init__(self) -> None:
        super().__init__("localizer")
        parameters.declare(self, NodeConfig)
        for name in parameters.unknown(self):
            self.get_logger().warning(f"{no_such_setting(NodeConfig, name)} It is ignored.")
        self.add_on_set_parameters_callback(self._check_parameters)
        self._config = parameters.read(self, NodeConfig)
        self._listener: Listener | None = None
        self._stream: Stream[Update] | None = None
        self._input: AudioInput | None = None
        self._inbox, self._diagnostics = Inbox(self), Diagnostics(self)
        self._pace = Pace()
        self._speakers = self.create_publisher(SpeakerArray, "speakers", 100)
        self._positions = self.create_publisher(PositionArray, "positions", 100)
        self._markers = self.create_publisher(MarkerArray, "~/markers", 10)
        self._poses = self.create_publisher(PoseArray, "~/poses", 10)
        self._outputs = SoundOutputs(self)
        requests = QoSProfile(depth=WAITING_REQUESTS)
        self.create_service(SetPrompt, "~/set_prompt", self._set_prompt, qos_profile=requests)
        self._short_turns = 0
        self._listed_prompts: tuple[Prompt, ...] = ()  # These are the parameters'.
        self._kept_prompts: tuple[Prompt, ...] = ()  # What the service has set outlasts a cleanup.
        # These times are monotonic, so that missing audio is noticed while simulated time stands.
        self._activated = self._published = self._watched = self._diagnosed = 0.0
        self._logged, self._logged_of_prompts = "", (False, "")
        self._logged_warnings: list[str] = []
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
            self._listener = Listener(config, live=True)
            self._listed_prompts = self._listener.prompts
            if self._kept_prompts:
                self._listener.set_prompts(self._kept_prompts)
            self._outputs.start(config.frame_id)
            self._stream = Stream(self._listener)
            self._new_input()  # refuses a bad topic or format now
        except BiearError as error:
            self.on_cleanup(state)
            self.failure = str(error)
            if self._activated or not self._config.autostart:
                self.get_logger().error(self.failure)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Start listening."""
        assert self._listener
        assert self._stream
        self._input = self._new_input()
        self._status = LocalizerDiagnostics(self._listener, self._stream, self._input)
        self._activated = self._published = self._diagnosed = time.monotonic()
        self._logged = ""
        self.get_logger().info(f"Listening with the head {self._config.head}.")
        self._check_focus()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop listening, end the open utterances, and forget the tracks."""
        if self._input and self._stream:
            self._end_utterances()
            self._input.close()
            self._stream.restart()
        self._input = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Unload the models. What the service has set is kept for the next configure."""
        self.on_deactivate(state)
        if self._listener:
            prompts = self._listener.prompts
            self._kept_prompts = () if prompts == self._listed_prompts else prompts
            self._listener.close()
        self._listener = self._stream = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        """A launch that plays a recording ends with it, before the last utterance would."""
        self._end_utterances()
        self._outputs.await_delivery()
        super().destroy_node()

    def work(self) -> None:
        """Hear audio until it is the executor's turn: just after an update, so as to delay none."""
        audio, hurried = self._input, self._short_turns > 0
        self._short_turns -= hurried
        seconds = SHORT_TURN_SECONDS if hurried else IDLE_TURN_SECONDS
        if audio is None or self._listener is None:
            time.sleep(seconds)
            return
        busy = audio.flowing and not self.get_clock().ros_time_is_active
        start, dropped = time.monotonic(), audio.dropped_seconds
        if busy and not hurried:
            seconds = 1.5 * TURN_SECONDS
            if not 0 < self._config.max_lag < 2 * TURN_SECONDS:
                time.sleep(self._pace.lull())
        # The inbox is read at least once, even if a busy computer has used up the turn.
        while True:
            left = max(start + seconds - time.monotonic(), 0)
            received = self._inbox.take(left)
            self._outputs.follow_subscribers(self._listener)
            audio.read(received, self._config.max_lag)
            if time.monotonic() >= start + seconds or self._published >= start + TURN_SECONDS / 2:
                break
        if audio.dropped_seconds > dropped:
            self.get_logger().warning(DROPPING, throttle_duration_sec=60)
        now = time.monotonic()
        if now - self._diagnosed >= PERIOD_SECONDS:
            self._diagnosed = max(self._diagnosed + PERIOD_SECONDS, now - TURN_SECONDS)
            self._diagnostics.publish(self._config.frame_id, self._status.statuses())
        if now - self._watched >= (STALE_SECONDS if busy and audio.format.pcm else TURN_SECONDS):
            self._watched = now
            audio.discover()
            self._log_new(audio.warnings)
        if now - self._published >= STALE_SECONDS:
            self._explain(audio)

    def _new_input(self) -> AudioInput:
        assert self._stream
        return AudioInput(
            self, self._inbox, self._config, self._stream, self._announce, self._end_utterances
        )

    def _end_utterances(self) -> None:
        if self._listener:
            self._outputs.end_utterances(self._listener)

    def _check_focus(self) -> None:
        """A label is not refused, since its prompt may be set later. But it may be a typo."""
        assert self._listener
        labels = [prompt.label for prompt in self._listener.prompts]
        name = " ".join(self._config.focus.split())
        if name not in ("", CURRENT_TALKER, *labels) and not name.removeprefix("#").isdecimal():
            self.get_logger().warning(
                f"focus is {name!r}, and no prompt has that label, so focus/audio is silent. "
                f"Give a track's id, or one of: {', '.join([CURRENT_TALKER, *labels])}."
            )

    def _log_new(self, warnings: list[str]) -> None:
        for warning in warnings:
            if warning not in self._logged_warnings:
                self.get_logger().warning(warning)
        self._logged_warnings = warnings

    def _set_prompt(self, request: SetPrompt.Request, _: object) -> SetPrompt.Response:
        self._short_turns = SHORT_TURNS
        return prompt_service.answer(self._listener, request, self._listed_prompts)

    def _check_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        self._short_turns = SHORT_TURNS
        names = {setting.name for setting in fields(NodeConfig)}
        ours = {change.name: change.value for change in changes if change.name in names}
        try:
            config = parameters.read(self, NodeConfig, ours)
            if self._listener:
                for name in sorted(set(ours) - set(TUNABLE)):
                    if getattr(config, name) != getattr(self._config, name):
                        raise BiearError(
                            f"{name} is read on configure. Deactivate and clean up first. "
                            f"These can change at any time: {', '.join(TUNABLE)}."
                        )
                self._config = config
                self._listener.retune(config)
                if "focus" in ours:
                    self._check_focus()
        except BiearError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _announce(self, update: Update, received_ns: int) -> None:
        assert self._listener
        assert self._stream
        config, clock = self._config, self._stream.stamp_ns
        positions = None
        if self._positions.get_subscription_count() or self._markers.get_subscription_count():
            positions = MAKER.position_array(update, clock, self._listener.yaw.base.frame)
            self._positions.publish(positions)
        heard = MAKER.speaker_array(update, clock, config.frame_id, config.publish_q)
        self._publish(heard, positions)
        self._outputs.publish(update, clock(update.time))
        self._pace.note(received_ns)
        self._status.note(update, received_ns)
        for warning in update.warnings:
            of_yaw = warning == self._listener.yaw.problem
            cause = self._status.missing_yaw() if of_yaw else ""
            self.get_logger().warning(f"{warning} {cause}".strip())

    def _explain(self, audio: AudioInput) -> None:
        if not audio.flowing:
            message = SpeakerArray(status=SpeakerArray.NO_AUDIO, detail=audio.topics.silence())
        elif audio.problem:
            message = SpeakerArray(status=SpeakerArray.BAD_INPUT, detail=audio.problem)
        else:
            return
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = self._config.frame_id
        self._publish(message)

    def _publish(self, message: SpeakerArray, positions: PositionArray | None = None) -> None:
        assert self._listener
        assert self._input
        self._published = time.monotonic()
        status, remark = self._listener.prompt_status
        problem, message.detail = message.detail, f"{message.detail} {remark}".strip()
        if message.status == SpeakerArray.SELF_SPEECH:
            problem = ""
        message.prompts = [prompt.label for prompt in self._listener.prompts]
        message.prompt_status = getattr(SpeakerArray, status.upper())
        self._speakers.publish(message)
        if self._markers.get_subscription_count():
            self._markers.publish(markers.markers(message, positions))
        if self._poses.get_subscription_count():
            self._poses.publish(markers.poses(message))
        if (status == "loading", remark) != self._logged_of_prompts:
            self._logged_of_prompts = (status == "loading", remark)
            if status != "loading" and remark:
                self.get_logger().warning(remark)
            elif status != "none":
                self.get_logger().info(remark or "The prompts are ready.")
        if status == "loading":  # A player waits for the prompts, so no audio is due yet.
            self._activated = self._published
        settled = self._published - max(self._activated, self._input.received) > GRACE_SECONDS
        if problem != self._logged and (settled or message.status != SpeakerArray.NO_AUDIO):
            self._logged = problem
            if problem:
                self.get_logger().warning(problem)


def _start() -> Localizer:
    node = Localizer()
    if node.failure:
        raise BiearError(node.failure)
    return node


def main() -> int:
    """Run the node."""
    return spin("localizer", _start, work=Localizer.work)
