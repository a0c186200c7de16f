"""The localizer's topics of utterances and live audio, and `events` and `interruptions`."""

from collections.abc import Iterable

from rclpy.duration import Duration
from rclpy.node import Node

from biear_ros import msg
from biear_ros.listener import Listener
from biear_ros.nodes.focus_output import FocusOutput
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.past_clock import PastClock
from biear_ros.separation.stage import LIVE_DELAY
from biear_ros.types import Update, Utterance
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS

WAITING_UTTERANCES = 20  # This many are kept for a slow subscriber. One takes up to 1.8 MB.
DELIVERY_SECONDS = 2  # ros2 launch gives a node five seconds to end.
VOICE_AGE = UPDATE_SECONDS + LIVE_DELAY / SAMPLE_RATE  # of the first live sample of an update


class SoundOutputs:
    """All are reliable. The listener separates audio only for those that have a subscriber."""

    def __init__(self, node: Node) -> None:
        self._utterances = node.create_publisher(msg.Utterance, "utterances", WAITING_UTTERANCES)
        self._labelled = node.create_publisher(
            msg.PersonUtterance, "people/utterances", WAITING_UTTERANCES
        )
        self._voices = node.create_publisher(msg.VoiceArray, "voices", 100)
        self._events = node.create_publisher(msg.Event, "events", 100)
        self._interruptions = node.create_publisher(msg.Interruption, "interruptions", 100)
        self._focus = FocusOutput(node)
        self._voices_wanted = False
        self._clock, self._frame_id = PastClock(), ""

    def start(self, frame_id: str) -> None:
        """Begin with a new listener."""
        self._frame_id = frame_id
        self.restart_clock()

    def restart_clock(self) -> None:
        """The listener's time starts from zero."""
        self._clock = PastClock()
        self._focus.clear()

    def follow_subscribers(self, listener: Listener) -> None:
        """Tell the listener what is wanted now."""
        self._voices_wanted = self._voices.get_subscription_count() > 0
        listener.separate(
            utterances=any(x.get_subscription_count() for x in (self._utterances, self._labelled)),
            focus=self._focus.subscribed,
            voices=self._voices_wanted,
        )

    def publish(self, update: Update, stamp_ns: int) -> None:
        """Publish what an update holds. `stamp_ns` is that of its SpeakerArray."""
        clock, frame_id = self._clock, self._frame_id
        clock.note(update.time, stamp_ns)
        self._publish_utterances(update.utterances)
        for event in update.events:
            message = MAKER.event(event, update.time, clock, frame_id)
            message.start = MAKER.time(clock.start(event.start))
            self._events.publish(message)
        for interruption in update.interruptions:
            message = MAKER.interruption(interruption, update.time, clock, frame_id)
            self._interruptions.publish(message)
        if update.focus:
            self._focus.publish(update.focus, clock, frame_id)
        else:
            self._focus.clear()
        if self._voices_wanted:
            start = update.time - VOICE_AGE
            self._voices.publish(MAKER.voice_array(update, start, clock, frame_id))

    def end_utterances(self, listener: Listener, stamp_ns: int) -> None:
        """Publish the open utterances. The listener's audio so far ends at `stamp_ns`."""
        utterances = listener.end_utterances()
        # They end a little sooner if the resampler holds samples back.
        end = max((x.end for x in utterances), default=listener.time)
        if end:  # Before any audio there is no stamp.
            self._clock.note(end, stamp_ns - round((listener.time - end) * 1e9))
        self._publish_utterances(utterances)

    def await_delivery(self) -> None:
        """Wait until subscribers have every utterance, since none is sent again once we exit."""
        for publisher in (self._utterances, self._labelled):
            publisher.wait_for_all_acked(Duration(seconds=DELIVERY_SECONDS))

    def _publish_utterances(self, utterances: Iterable[Utterance]) -> None:
        for utterance in utterances:
            message = MAKER.utterance(utterance, self._clock, self._frame_id)
            message.start = MAKER.time(self._clock.start(utterance.start, utterance.end))
            self._utterances.publish(message)
            if self._labelled.get_subscription_count():
                labels = {"enrolled": utterance.enrolled, "background": utterance.background}
                person = utterance.person or ""
                self._labelled.publish(
                    msg.PersonUtterance(utterance=message, person=person, **labels)
                )
