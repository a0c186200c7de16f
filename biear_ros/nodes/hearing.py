"""The localizer's listener and its stream, which start afresh after any failure."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from biear_ros.audio.pcm import Packet
from biear_ros.config import NodeConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.nodes.failures import RECENT_SECONDS, Failures
from biear_ros.nodes.sound_outputs import SoundOutputs
from biear_ros.types import Update

REPLACE_PERIOD_SECONDS = 30.0  # A new listener loads its models, so it is made no more often.


class Hearing:
    """A failure resets the listener. If that fails or does not help, the listener is replaced.

    `deliver` gets each update, with the system time at which its last chunk came.
    """

    def __init__(
        self,
        config: NodeConfig,
        outputs: SoundOutputs,
        failures: Failures,
        deliver: Callable[[Update, int], None],
    ) -> None:
        self._outputs, self._failures, self._deliver = outputs, failures, deliver
        self.listener = Listener(config, live=True)
        self.stream: Stream[Update] = Stream(self.listener, reset=self._reset)
        self.problem = ""  # why the last audio could not be heard
        self._stage_failed = False  # and no update has come since
        self._last_id, self._handled_failures = 0, failures.count
        self._failed = self._replaced = -math.inf  # These are times of the monotonic clock.
        outputs.start(config.frame_id)

    def hear(self, packet: Packet, received_ns: int) -> bool:
        """Hear a packet, and say whether it completed an update."""
        updates = []
        try:
            updates = self.stream.push(packet)
        except BiearError as error:
            self.problem = str(error)
        except Exception as error:
            self._failures.note("hearing", error)
            self.problem, self._stage_failed = self._failures.notice, True
            self.recover(half_heard=True)
        else:
            if updates or not self._stage_failed:
                self.problem, self._stage_failed = "", False
        for update in updates:
            tracks = (*update.speakers, *update.sounds, *(x.source for x in update.targets))
            ids = (track.id for track in tracks)
            self._last_id = max([self._last_id, *ids])
            with self._failures.caught("publishing"):
                self._deliver(update, received_ns)
        return bool(updates)

    def follow_subscribers(self) -> None:
        """Separate what has a subscriber now."""
        with self._failures.caught("starting the separator"):
            self._outputs.follow_subscribers(self.listener)

    def end_utterances(self) -> None:
        """The audio has stopped or has a gap, so no pause will end the open utterances."""
        with self._failures.caught("ending the utterances"):
            self._outputs.end_utterances(self.listener, self.stream.stamp_ns(self.listener.time))

    def recover(self, half_heard: bool = False) -> None:
        """Start afresh, if anything has failed since the last call.

        A failure that keeps coming outside the listener, as in one topic's messages, must not
        end every track at its birth. But a block that is `half_heard` always needs a reset.
        """
        if self._failures.count == self._handled_failures:
            return
        now = time.monotonic()
        repeated, self._failed = now - self._failed < RECENT_SECONDS, now
        if half_heard or not repeated:
            self._reset()
        if repeated:
            self._replace()
        self._handled_failures = self._failures.count

    def close(self) -> None:
        """Unload the prompts."""
        with self._failures.caught("closing the listener"):
            self.listener.close()

    def _reset(self) -> None:
        """The utterances go out first, while the clock still fits them."""
        self.end_utterances()
        try:
            self.listener.reset()
        except Exception as error:
            self._failures.note("resetting", error)
            self._replace()

    def _replace(self) -> None:
        """If no new listener can be made, the old one stays."""
        if time.monotonic() - self._replaced < REPLACE_PERIOD_SECONDS:
            return
        self.end_utterances()
        with self._failures.caught("making a new listener"):
            config, prompts = self.listener.config, self.listener.prompts
            # The service may have changed the prompts.
            unprompted = replace(config, prompt="", prompts=())
            listener = Listener(unprompted, live=True, last_id=self._last_id)
            listener.retune(config)
            listener.set_prompts(prompts)
            if listener.people and self.listener.people:
                listener.people.go_on_from(self.listener.people)
            self.close()
            self.stream.use(listener)
            self.listener = listener
            self._outputs.restart_clock()
            self.follow_subscribers()
        self._replaced = time.monotonic()
