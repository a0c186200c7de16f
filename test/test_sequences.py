"""Random sequences of the listener's methods. `biear-benchmark sequences` runs many more."""

import numpy as np
import pytest

from biear_ros import Track
from biear_ros.separation.stage import SeparationStage
from biear_ros.separation.streams import KeptAudio
from biear_ros.separation.utterances import Utterances
from biear_training.benchmark import sequences
from biear_training.benchmark.ledger import BrokenPromiseError
from scenery import ROOT

VOICES = ROOT / "demo/voices"


def test_any_order_of_calls_keeps_the_listeners_promises():
    figures = sequences.measure(75, voices=VOICES)
    assert figures["sequences"] == 75
    assert min(figures[x] for x in ("utterances", "updates_with_a_fault", "refusals")) > 0


@pytest.mark.parametrize("fault", ["loses", "repeats"])
def test_a_listener_that_loses_or_repeats_speech_is_found_out(fault, monkeypatch):
    interrupt, finish = Utterances.interrupt, SeparationStage.finish
    if fault == "loses":
        monkeypatch.setattr(Utterances, "interrupt", lambda *x: interrupt(*x)[1:])
    else:
        monkeypatch.setattr(SeparationStage, "finish", lambda *x: 2 * finish(*x))
    with pytest.raises(RuntimeError, match="seed 0, listener 0") as raised:
        sequences.measure(25, voices=VOICES)
    assert isinstance(raised.value.__cause__, BrokenPromiseError)


def test_a_pause_between_two_breaks_is_given_once_the_speech_goes_on():
    signal = np.repeat([1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1], 1600).astype(np.float32)
    audio, utterances, given = KeptAudio(), Utterances(), []
    fields = dict.fromkeys(Track.__annotations__, 0) | {"id": 1, "active_since": 0.1}
    for number, piece in enumerate(np.split(signal, 12), 1):
        audio.keep(piece, 1600 * number)
        track = Track(**fields | {"last_heard": (number if number > 8 else min(number, 4)) / 10})
        given += utterances.hear(track, audio, bool(piece.any()))
        if number == 5:  # As at a break when too little had been heard to give anything.
            utterances._breaks.append(audio.end)
        if number in (7, 12):
            given += utterances.interrupt(audio.end, {1: audio})
    assert sum(len(x.samples) for x in given) == len(signal)
