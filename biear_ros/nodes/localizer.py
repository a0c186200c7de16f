"""The localizer node: audio in, SpeakerArray out."""

import logging
import time
from dataclasses import fields

from geometry_msgs.msg import PoseArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from visualization_msgs.msg import MarkerArray

from biear_ros.audio.pcm import Packet
from biear_ros.config import NodeConfig
from biear_ros.errors import BiearError
from biear_ros.hearing.listener import Listener
from biear_ros.hearing.percepts import Update
from biear_ros.hearing.stream import Stream
from biear_ros.msg import SpeakerArray
from biear_ros.nodes import markers, parameters, prompt_service
from biear_ros.nodes.audio_input import AudioInput
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.running import RosLog, spin
from biear_ros.schema import no_such_setting
from biear_ros.srv import SetPrompt

WATCH_SECONDS = 0.1
STALE_SECONDS = 1.0
GRACE_SECONDS = 3.0  # before missing audio is logged: discovery takes a moment, and players end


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
        self._speakers = self.create_publisher(SpeakerArray, "speakers", 100)
        self._markers = self.create_publisher(MarkerArray, "~/markers", 10)
        self._poses = self.create_publisher(PoseArray, "~/poses", 10)
        self.create_service(
            SetPrompt,
            "~/set_prompt",
            lambda request, _: prompt_service.answer(self._listener, request),
        )
        # On the steady clock, so that missing audio is noticed also while simulated time stands.
        self.create_timer(WATCH_SECONDS, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._activated = self._published = self._received = 0.0
        self._chunks = 0
        self._logged = self._logged_of_prompts = ""
        self.failure = ""
        logging.getLogger("biear_ros").addHandler(RosLog(self))
        if self._config.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    break

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Read the parameters, and load what they name."""
        try:
            self._config = parameters.read(self, NodeConfig)
            AudioInput(self, self._config, self._hear)  # refuses a bad topic or format now
            self._listener = Listener(self._config, live=True)
            self._stream = Stream(self._listener)
        except BiearError as error:
            self.failure = str(error)
            if self._activated or not self._config.autostart:
                self.get_logger().error(self.failure)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Start listening."""
        self._input = AudioInput(self, self._config, self._hear)
        self._activated = self._published = time.monotonic()
        self._received, self._chunks, self._logged = 0.0, 0, ""
        self.get_logger().info(f"Listening with the head {self._config.head}.")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop listening, and forget the tracks."""
        if self._input and self._stream:
            self._input.close()
            self._stream.restart()
        self._input = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Unload the models, and forget the prompts."""
        self.on_deactivate(state)
        if self._listener:
            self._listener.close()
        self._listener = self._stream = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _check_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        names = {setting.name for setting in fields(NodeConfig)}
        ours = {change.name: change.value for change in changes if change.name in names}
        try:
            parameters.read(self, NodeConfig, ours)
            if ours and self._stream:
                raise BiearError("Parameters are read on configure. Deactivate and clean up first.")
        except BiearError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _hear(self, packet: Packet) -> None:
        assert self._stream
        config = self._config
        for update in self._stream.push(packet):
            for warning in update.warnings:
                self.get_logger().warning(warning)
            self._publish(
                MAKER.speaker_array(
                    update, self._stream.stamp_ns, config.frame_id, config.publish_q
                )
            )

    def _watch(self) -> None:
        if self._input is None:
            return
        now = time.monotonic()
        if self._input.chunks != self._chunks:
            self._chunks, self._received = self._input.chunks, now
        flowing = now - self._received < STALE_SECONDS
        self._input.discover(flowing)
        if now - self._published < STALE_SECONDS - WATCH_SECONDS / 2:
            return
        if flowing and self._input.problem:
            message = SpeakerArray(status=SpeakerArray.BAD_INPUT, detail=self._input.problem)
        elif not flowing:
            message = SpeakerArray(status=SpeakerArray.NO_AUDIO, detail=self._input.silence())
        else:
            return
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = self._config.frame_id
        self._publish(message)

    def _publish(self, message: SpeakerArray) -> None:
        assert self._listener
        self._published = time.monotonic()
        status, remark = self._listener.prompt_status
        problem, message.detail = message.detail, f"{message.detail} {remark}".strip()
        message.prompts = [prompt.label for prompt in self._listener.prompts]
        message.prompt_status = getattr(SpeakerArray, status.upper())
        self._speakers.publish(message)
        if self._markers.get_subscription_count():
            self._markers.publish(markers.markers(message))
        if self._poses.get_subscription_count():
            self._poses.publish(markers.poses(message))
        if remark != self._logged_of_prompts:
            self._logged_of_prompts = remark
            if status != "loading" and remark:
                self.get_logger().warning(remark)
            elif status != "none":
                self.get_logger().info(remark or "The prompts are ready.")
        if status == "loading":  # a player waits for that
            self._activated = self._published
        settled = self._published - max(self._activated, self._received) > GRACE_SECONDS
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
    return spin("localizer", _start)
