"""The evaluator node: replays a recording through the localizer, and scores what that says."""

import logging
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from biear_ros.audio.pcm import Packet
from biear_ros.config import StreamConfig, setting
from biear_ros.errors import BiearError
from biear_ros.evaluation import evaluate
from biear_ros.evaluation.clips import clips_of
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.timeline import Moment, Timeline
from biear_ros.ingest.recordings import open_recording, rechunk
from biear_ros.msg import Event, PositionArray, SpeakerArray
from biear_ros.nodes import parameters
from biear_ros.nodes.audio_output import AudioOutput
from biear_ros.nodes.audio_topics import DEFAULT_TOPICS
from biear_ros.nodes.body_output import BodyOutput
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.running import RosLog, spin
from biear_ros.paths import user_path
from biear_ros.prompts.prompt import distinct
from biear_ros.prompts.prompt_list import listed_prompts
from biear_ros.srv import SetPrompt
from biear_ros.units import UPDATE_SECONDS

AHEAD = 5  # Only this many updates may be unanswered, so that no queue overflows.
# audio_info and robot_speaking are sent this long before the audio that they describe.
SETTLE_SECONDS, FLAG_SECONDS = 0.5, 0.05
PATIENCE_SECONDS = 60.0
REPORT_SECONDS = 10.0
log = logging.getLogger("biear_ros")


@dataclass(frozen=True, kw_only=True)
class EvaluatorConfig(StreamConfig):
    """The listener's settings are those of the localizer, which must publish Q."""

    path: str = setting("", "A bag or an audio file.")
    output: str = setting("", "The folder for metrics.json and index.html.")
    truth: str = setting("", "A CSV table or another bag; by default the bag's own.")
    truth_topic: str = setting("", "The SpeakerArray topic of the truth.")
    truth_prompts: bool = setting(True, "Look for the truth's prompts.")
    audio: bool = setting(False, "Let the report play a few utterances to whoever gets it.")
    speed: float = setting(0.0, "0 is as fast as the node hears, and 1 with prompts.", (0, 100))


class Evaluator(Node):
    """The localizer answers each update once, so answers are paired with the audio by order."""

    def __init__(self, stack: ExitStack) -> None:
        super().__init__("evaluator")
        parameters.declare(self, EvaluatorConfig)
        self._config = config = parameters.read(self, EvaluatorConfig)
        if not config.path or not config.output:
            raise BiearError("Name the recording and the report's folder: bag:=BAG output:=DIR.")
        log.addHandler(RosLog(self))
        self._warnings = stack.enter_context(evaluate.noted_warnings())
        self._recording = stack.enter_context(open_recording(user_path(config.path), config))
        truth = user_path(config.truth) if config.truth else None
        self._truth = evaluate.find_truth(self._recording, truth, config.truth_topic)
        self._recording.suggest_yaw()
        self._report = evaluate.report_folder(user_path(config.output), [truth])
        named = self._truth.prompts if self._truth and config.truth_prompts else []
        given = listed_prompts(config)  # The localizer has the same settings, and loads these.
        self._labels = [x.label for x in given or distinct(named)]
        self._unasked = deque([] if given else self._labels)
        self._speed = config.speed or (1.0 if self._labels else float("inf"))
        self._packets = rechunk(self._recording.packets(), UPDATE_SECONDS)
        self._next: Packet | None = next(self._packets)
        self._timeline, self._heard = Timeline(config), Log(self._labels)
        self._events: list[Event] = []
        self._waiting: deque[Moment] = deque()
        self._output = AudioOutput(self, DEFAULT_TOPICS[0], self._next.format)
        self._body = BodyOutput(self, config)
        self._clock_topic = self.create_publisher(Clock, "clock", 10)
        self._prompting = self.create_client(SetPrompt, "localizer/set_prompt")
        self._lifecycle = self.create_client(ChangeState, "localizer/change_state")
        self.create_subscription(SpeakerArray, "speakers", self._on_speakers, 100)
        self.create_subscription(PositionArray, "positions", self._heard.add_position_message, 100)
        self._event_topic = self.create_subscription(Event, "events", self._events.append, 100)
        self.create_timer(0.01, self._tick)
        self._due: float | None = None  # when the next packet is, once the localizer is ready
        self._answered = self._reported = time.monotonic()
        self.finished = False

    def _on_speakers(self, message: SpeakerArray) -> None:
        now = time.monotonic()
        if message.prompt_status == SpeakerArray.FAILED:
            raise BiearError(f"{message.detail} To do without the prompts, add prompts:=false.")
        if message.prompt_status == SpeakerArray.BEHIND:
            log.warning("The prompts fell behind, so targets came late. Lower `speed`.")
        if self._due is None:
            loading = message.prompt_status == SpeakerArray.LOADING
            connected = self._output.subscribed and self._body.subscribed
            if connected or loading:
                self._answered = now
            if connected and not loading and {*self._labels} <= {*message.prompts}:
                self._due = now + SETTLE_SECONDS
        elif len(message.q.left) and self._waiting:  # Without Q, it is only a status.
            self._answered, moment = now, self._waiting.popleft()
            self._heard.add_message(moment, message)
            if now - self._reported > REPORT_SECONDS:
                self._reported, total = now, self._recording.seconds
                self.get_logger().info(f"Replayed {moment.seconds:.0f} of {total:.0f} s.")
            self._tick()

    def _tick(self) -> None:
        now = time.monotonic()
        if now - self._answered > PATIENCE_SECONDS:
            raise BiearError("The localizer does not answer. See its log, and try biear evaluate.")
        while self._unasked and self._prompting.service_is_ready():
            request = SetPrompt.Request(operation=SetPrompt.Request.ADD, text=self._unasked.pop())
            self._prompting.call_async(request)
        while self._next and self._due and self._due <= now and len(self._waiting) < AHEAD:
            packet, pcm = self._next, self._next.format
            if pcm != self._output.format:
                if not self._waiting:
                    self._output.describe(pcm)
                    self._due = now + SETTLE_SECONDS
                return
            if packet.robot_speaking != self._body.speaking:
                if not self._waiting:  # Topics keep no order among themselves.
                    self._body.say(packet.robot_speaking)
                    self._due = now + FLAG_SECONDS
                return
            self._body.publish(packet)
            self._waiting += self._timeline.push(packet)
            duration = pcm.duration_ns(len(packet.data))
            end = packet.stamp_ns + duration if packet.stamp_ns else packet.arrival_ns
            self._clock_topic.publish(Clock(clock=MAKER.time(end)))
            self._output.publish(packet.data, packet.stamp_ns)
            self._due = max(self._due, now - UPDATE_SECONDS) + duration / 1e9 / self._speed
            self._next = next(self._packets, None)
        # The last update's events and positions may arrive a little after its speakers.
        settled = now - self._answered > SETTLE_SECONDS
        if settled and not (self._next or self._waiting or self.finished):
            self._finish()

    def _finish(self) -> None:
        self.finished = True
        if self.count_publishers(self._event_topic.topic_name):
            self._heard.add_event_messages(self._events)
        else:
            self._heard.events = None
        # An active localizer would warn that its audio has stopped.
        stop = Transition(id=Transition.TRANSITION_DEACTIVATE)
        self._lifecycle.call_async(ChangeState.Request(transition=stop))
        about = {**evaluate.describe(self._recording, self._config), "through": "the live node"}
        output, heard, truth = self._report, self._heard, self._truth
        clips = clips_of(self._recording.packets(), self._config) if self._config.audio else None
        summary = evaluate.conclude(output, heard, truth, about, self._warnings, clips)
        self.get_logger().info(summary)


def main() -> int:
    """Run the node."""
    with ExitStack() as stack:
        return spin("evaluator", lambda: Evaluator(stack), lambda node: node.finished)
