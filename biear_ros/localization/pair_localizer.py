"""The localisation stage of two microphones: from a block to the directions of arrival in it."""

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.dsp.stft import hann, stft
from biear_ros.localization.balance import ChannelBalance
from biear_ros.localization.engines import checkpoint_path, open_engine
from biear_ros.localization.idle_gate import IdleGate
from biear_ros.localization.peaks import debiased
from biear_ros.microphones.head import Head
from biear_ros.microphones.microphones import Microphones
from biear_ros.models.card import read_card
from biear_ros.types import Block, Detection
from biear_ros.units import HOP, WINDOW, Array

_WINDOW = hann(WINDOW)


class PairLocalizer:
    """`head` is None for a model that has learned its head by heart."""

    def __init__(self, config: ListenerConfig, head: Head | None = None) -> None:
        self._engine = open_engine(config, head)
        self.head = self._engine.head
        self._bias_deg = read_card(checkpoint_path(config)).voting.generic_bias_deg
        self.balance = ChannelBalance(self.head) if self.head else None
        self._last: tuple[list[Detection], Array]
        self._idle_gate = IdleGate()
        self.idled = False  # in the last block

    def reset(self) -> None:
        """Forget all audio so far. The channels' balance still holds."""
        self._engine.reset()
        self._idle_gate = IdleGate()

    def use(self, microphones: Microphones) -> None:
        """Two microphones can spare neither, so they never change."""

    def rebalance(self) -> None:
        """Learn the channels' balance afresh, since a microphone's gain has changed."""
        if self.balance:
            self.balance.forget()

    def locate(
        self, block: Block, usable: bool, known: list[float]
    ) -> tuple[Block, list[Detection], Array]:
        """The block with its channels balanced, its detections, and the filters' Q.

        `known` holds the azimuths of the tracks whose side is sure.
        """
        self.idled = False
        if block.turn:
            self._engine.turn(block.turn, known)
        if not usable or not self.balance:
            self._idle_gate = IdleGate()
            audio = (block.for_directions or block).audio
            detections, q = self._engine.step(audio if usable else 0 * audio)
            return block, detections if usable else [], q
        spectra = stft((block.for_directions or block).audio, _WINDOW, HOP)
        block = self.balance.corrected(block)
        audio = (block.for_directions or block).audio
        if self._idle_gate.idles(spectra, block.turn):
            self.idled = True
            self._engine.skip(audio)
            detections, q = self._last
            return block, detections, np.repeat(q[:, -1:], q.shape[1], axis=1)
        detections, q = self._engine.step(audio)
        # Speech has onsets in every bin, and it is no wind or rattle at a single microphone.
        if any(x.sounds and x.speech > 0.5 for x in detections):
            self.balance.learn(spectra)
        if self.head and self.head.generic:
            detections = [debiased(detection, self._bias_deg) for detection in detections]
        self._idle_gate.note(detections)
        self._last = (detections, q)
        return block, detections, q
