"""Random sequences of the listener's methods. `biear-benchmark sequences` runs many more."""

import pytest

from biear_ros.separation.stage import SeparationStage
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
