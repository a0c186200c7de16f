"""The localisation stage of two microphones: from a block to the directions of arrival in it."""

from collections.abc import Sequence

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.localization.balance import ChannelBalance
from biear_ros.localization.engines import checkpoint_path, open_engine, step_together
from biear_ros.localization.idle_gate import IdleGate
from biear_ros.localization.peaks import debiased
from biear_ros.microphones.head import Head
from biear_ros.microphones.microphones import Microphones
from biear_ros.models.card import read_card
from biear_ros.types import Block, Detection
from biear_ros.units import Array

Located = tuple[Block, list[Detection], Array]


class PairLocalizer:
    """`head` is None for a model that has learned its head by heart."""

    def __init__(self, config: ListenerConfig, head: Head | None = None) -> None:
        self.engine = open_engine(config, head)
        self.head = self.engine.head
        self._bias_deg = read_card(checkpoint_path(config)).voting.generic_bias_deg
        self.balance = ChannelBalance(self.head) if self.head else None
        self._last: tuple[list[Detection], Array]
        self._unbalanced: Array  # the audio of the block that has begun
        self._idle_gate = IdleGate()
        self.idled = False  # in the last block

    def reset(self) -> None:
        """Forget all audio so far. The channels' balance still holds."""
        self.engine.reset()
        self._idle_gate = IdleGate()

    def use(self, microphones: Microphones) -> None:
        """Two microphones can spare neither, so they never change."""

    def rebalance(self) -> None:
        """Learn the channels' balance afresh, since a microphone's gain has changed."""
        if self.balance:
            self.balance.forget()

    def locate(self, block: Block, usable: bool, known: list[float]) -> Located:
        """The block with its channels balanced, its detections, and the filters' Q.

        `known` holds the azimuths of the tracks whose side is sure.
        """
        return locate_together([self], [block], usable, [known])[0]

    def begin(self, block: Block, usable: bool, known: list[float]) -> tuple[Block, Array]:
        """The balanced block, and the audio for the model. This settles whether it idles."""
        if block.turn:
            self.engine.turn(block.turn, known)
        self._unbalanced = audio = (block.for_directions or block).audio
        if not usable or not self.balance:
            self._idle_gate, self.idled = IdleGate(), False
            return block, audio if usable else 0 * audio
        self.idled = self._idle_gate.idles(audio, block.turn)
        block = self.balance.corrected(block)
        return block, (block.for_directions or block).audio

    def rest(self, audio: Array) -> tuple[list[Detection], Array]:
        """The answer for a block in which the model idles."""
        self.engine.skip(audio)
        detections, q = self._last
        return detections, np.repeat(q[:, -1:], q.shape[1], axis=1)

    def end(self, detections: list[Detection], q: Array) -> tuple[list[Detection], Array]:
        """The answer for a usable block, from the model's."""
        # Speech has onsets in every bin, and it is no wind or rattle at a single microphone.
        if self.balance and any(x.sounds and x.speech > 0.5 for x in detections):
            self.balance.learn(self._unbalanced)
        if self.head and self.head.generic:
            detections = [debiased(detection, self._bias_deg) for detection in detections]
        self._idle_gate.note(detections)
        self._last = (detections, q)
        return self._last


def locate_together(
    localizers: Sequence[PairLocalizer],
    blocks: Sequence[Block],
    usable: bool,
    known: Sequence[list[float]],
) -> list[Located]:
    """`locate` for each pair of an array. Their models run in one batch."""
    each = zip(localizers, blocks, known, strict=True)
    begun = [(x, *x.begin(block, usable, azimuths)) for x, block, azimuths in each]
    answers = iter(step_together([(x.engine, audio) for x, _, audio in begun if not x.idled]))
    located: list[Located] = []
    for localizer, block, audio in begun:
        if localizer.idled:
            located.append((block, *localizer.rest(audio)))
        elif usable:
            located.append((block, *localizer.end(*next(answers))))
        else:
            located.append((block, [], next(answers)[1]))
    return located
