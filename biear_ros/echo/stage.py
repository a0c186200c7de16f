"""The echo stage: a block in, and the same block out without the robot's own sound."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from biear_ros.echo.follower import EchoFollower
from biear_ros.echo.suppressor import Suppressor
from biear_ros.ingest.reference import Reference
from biear_ros.models.card import SUPPRESSOR_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.models.streaming import StreamingNetwork
from biear_ros.types import Block
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES

AUDIBLE_TAIL = SAMPLE_RATE // 5  # The robot still sounds for this many samples after its reference.
KEPT = 4 * SAMPLE_RATE  # Nothing asks when the reference sounded before this.
# Until a new reference's echo is found, this many loud blocks may be it, and start no track.
DOUBTED_UPDATES, LOUD = 6, 4.0


class EchoStage:
    """It rests while the reference is silent. `channel` is None for a reference topic."""

    def __init__(self, reference: Reference, channel: int | None, threads: int) -> None:
        self.reference, self.channel, self._threads = reference, channel, threads
        self.follower = EchoFollower(reference)
        self._suppressor: Suppressor | None = None
        self._last: Block | None = None  # if it was cancelled
        self._loud_updates = 0
        # It is set when the blocks before the last had an echo that was not cancelled.
        self.has_just_found = False

    def cancel(self, block: Block) -> Block:
        """A block that `robot_speaking` has silenced is heard, if its echo can be cancelled."""
        reference, follower = self.reference, self.follower
        start = (block.number - 1) * UPDATE_SAMPLES
        if self.channel is None:
            start += reference.missing
        elif self.channel in block.spare_channels:
            played = block.spare[block.spare_channels.index(self.channel)]
            reference.queue(played, SAMPLE_RATE, start)
        reference.forget(start - KEPT)
        audio = block.audio if block.unsilenced is None else block.unsilenced
        cancelled = follower.follow(audio, start)
        last, self._last = self._last, None
        self.has_just_found = bool(
            cancelled and not last and follower.sounds(start) and self._loud_updates
        )
        if not cancelled:
            self._suppressor = None
            return replace(block, may_be_echo=True) if self._doubts(start) else block
        self._suppressor = self._suppressor or Suppressor(
            list(follower.earlier)[:-1], self._network
        )
        self._loud_updates = 0
        audio, strict = self._suppressor.suppressed(cancelled)
        if block.self_speech and follower.missed_updates:
            return block
        sounding = follower.sounds(start, AUDIBLE_TAIL)
        block = replace(block, audio=audio, self_speech=False, robot_sounding=sounding)
        block = replace(block, may_be_echo=sounding and not self._suppressor.others_sound)
        block = block.after(last) if last else block
        for_directions = replace(block, audio=strict).after(last.for_directions if last else None)
        self._last = replace(block, for_directions=for_directions)
        return self._last

    @cached_property
    def _network(self) -> StreamingNetwork:
        return StreamingNetwork(open_shipped(SUPPRESSOR_CHECKPOINT, self._threads))

    def _doubts(self, start: int) -> bool:
        follower = self.follower
        if follower.has_given_up or not follower.sounds(start):
            self._loud_updates = 0
            return False
        levels = [np.square(np.diff(x[0])).mean() for x in follower.earlier]
        self._loud_updates += levels[-1] > LOUD * min(levels)
        return self._loud_updates <= DOUBTED_UPDATES
