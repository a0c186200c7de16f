"""Each track's own audio, through the streaming listener and the shipped separator."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.dsp import cells, machines
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.array_loading import load_array
from biear_ros.models.card import DESCRIBER_CHECKPOINT, SEPARATOR_CHECKPOINT
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.separation import separator, utterances
from biear_ros.separation.steering import Steering
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import fold
from biear_training.benchmark.scoring import si_sdr
from scenery import RATE, array_scene, generic, scene, voice

RING = "array:respeaker_6mic_hat"


def separated(audio, chunk=10**9, **settings):
    """The utterances, and the updates with their focus and voices."""
    listener = Listener(ListenerConfig(**settings))
    listener.separate(utterances=True, focus=True, voices=True)
    pieces = (audio[at : at + chunk] for at in range(0, len(audio), chunk))
    updates = [update for piece in pieces for update in listener.push(piece)]
    return [*(x for u in updates for x in u.utterances), *listener.end_utterances()], updates


def laid_out(pieces, length):
    """Utterances or voices at their times."""
    audio = np.zeros(length + RATE)
    for piece in pieces:
        if (start := round(piece.start * RATE)) >= 0:
            audio[start : start + len(piece.samples)] += piece.samples
    return audio[:length]


def gain_db(output, mixture, alone):
    """How much nearer the output is to a source alone than the better ear is."""
    ours = max(si_sdr(output, ear) for ear in alone.T)
    return ours - max(map(si_sdr, mixture.T, alone.T))


@pytest.fixture(scope="module")
def turns():
    one, other = voice(1, 7, [(0.5, 2.5), (5.0, 6.0)]), voice(2, 7, [(3.0, 4.5)])
    return scene((one, 50), (other, -30))


@pytest.mark.parametrize("other", ["talker", "fan"])
def test_a_talker_comes_apart_from_another_source(other):
    second = voice(2, 4)
    if other == "fan":
        second = second.std() * machines.fan(np.random.default_rng(0), 4 * RATE)
    audio = scene((voice(1, 4), 40), (second, -30))
    own = [x for x in separated(audio)[0] if abs(x.azimuth_deg - 40) < 10]
    assert gain_db(laid_out(own, len(audio)), audio, scene((voice(1, 4), 40))) > 3


def test_it_follows_a_talker_who_walks_past_a_turning_head():
    yaws = np.linspace(0, 40, 50)
    sources = [(voice(1, 5), np.linspace(20, 80, 50) - yaws), (voice(2, 5), -10 - yaws)]
    audio, listener = scene(*sources), Listener()
    listener.separate(utterances=True)
    for update, yaw in enumerate(yaws, 1):
        listener.add_yaw(update / 10, yaw)
    found = [*(x for u in listener.push(audio) for x in u.utterances), *listener.end_utterances()]
    own = [x for x in found if x.azimuth_deg > 0]
    assert len({x.id for x in own}) == 1
    assert gain_db(laid_out(own, len(audio)), audio, scene(sources[0])) > 2


def test_each_turn_is_one_whole_utterance_with_its_speakers_id_and_in_time(turns):
    found, updates = separated(turns)
    assert [x.id for x in found] == [1, 2, 1]
    published = {x: update.time for update in updates for x in update.utterances}
    for utterance, (start, end) in zip(found, [(0.5, 2.5), (3.0, 4.5), (5.0, 6.0)], strict=True):
        assert start - 0.4 <= utterance.start <= start
        assert end - 0.1 <= utterance.end <= end + 0.4
        assert published[utterance] <= end + 0.8
        first_syllable = slice(round(start * RATE), round((start + 0.3) * RATE))
        output = laid_out([utterance], len(turns))[first_syllable]
        assert max(si_sdr(output, ear) for ear in turns[first_syllable].T) > 5


def test_the_focus_follows_whoever_talks_or_stays_on_an_id(turns):
    updates = separated(turns)[1]
    assert [updates[x].focus.id for x in (0, 20, 42, 58)] == [0, 1, 2, 1]
    assert all(u.time - u.focus.start <= 0.3 for u in updates)
    assert {u.focus.id for u in separated(turns, focus="2")[1]} == {0, 2}


def test_any_chunking_gives_the_same_samples(turns):
    (whole, once), (cut, often) = separated(turns), separated(turns, chunk=333)
    assert [(x.start, x.samples.tobytes()) for x in whole] == [
        (x.start, x.samples.tobytes()) for x in cut
    ]
    assert [u.focus.samples.tobytes() for u in once] == [u.focus.samples.tobytes() for u in often]


def test_a_long_utterance_is_cut_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(utterances, "MAX_SECONDS", 4.0)
    first, second, *_ = separated(scene((np.tile(voice(1, 3), 2), 30)))[0]
    assert first.continues
    assert first.end - first.start <= 4.0
    assert second.start == first.end


def test_a_lone_talker_at_the_end_of_the_input_keeps_the_last_sample():
    audio = scene((voice(1, 2), 30))[:-777]
    [utterance] = separated(audio)[0]
    assert utterance.end == len(audio) / RATE
    assert max(si_sdr(laid_out([utterance], len(audio)), ear) for ear in audio.T) > 8


def interrupted(audio, *breaks):
    """As `separated`, with the utterances ended at these samples."""
    listener, found, updates = Listener(), [], []
    listener.separate(utterances=True, focus=True, voices=True)
    for piece in np.split(audio, breaks):
        updates += (new := listener.push(piece))
        found += [*(x for u in new for x in u.utterances), *listener.end_utterances()]
    return found, updates


@pytest.mark.parametrize("left_over", [0, 1, 799, 800, 1280, 1599])
def test_speech_goes_on_from_where_an_utterance_was_ended(left_over):
    audio, at = scene((voice(1, 2.5), 30)), 12 * 1600 + left_over
    [whole], unbroken = separated(audio)
    (first, second), updates = interrupted(audio, at, at)
    assert (first.start, first.end) == (whole.start, at / RATE)
    assert (second.start, second.end) == (at / RATE, whole.end)
    np.testing.assert_array_equal(second.samples, whole.samples[len(first.samples) :])
    assert si_sdr(first.samples, whole.samples[: len(first.samples)]) > 20
    for ours, theirs in zip(updates, unbroken, strict=True):
        np.testing.assert_array_equal(ours.focus.samples, theirs.focus.samples)


@pytest.mark.parametrize(("seconds", "count"), [(0.4, 1), (0.65, 2), (1.85, 2), (2.3, 1)], ids=str)
def test_a_break_near_an_end_loses_no_speech_and_gives_no_silence(seconds, count):
    audio = scene((np.pad(voice(1, 2)[RATE // 2 :], (RATE // 2, RATE)), 30))
    found = interrupted(audio, round(seconds * RATE))[0]
    assert len(found) == count
    assert found[0].start <= 0.5
    assert found[-1].end >= 2.0
    assert [x.end for x in found[:-1]] == [x.start for x in found[1:]] == [seconds] * (count - 1)


def test_a_break_does_not_take_an_utterance_past_the_greatest_length(monkeypatch):
    monkeypatch.setattr(utterances, "MAX_SECONDS", 4.0)
    audio = scene((np.tile(voice(1, 3)[RATE // 2 :], 2), 30))
    found = separated(audio[: round(4.049 * RATE)])[0]
    assert (found[0].start, found[-1].end) == (0, 4.049)
    assert max(x.end - x.start for x in found) <= 4.0


def test_digital_silence_before_a_talker_does_no_harm():
    audio = np.vstack([np.zeros((RATE, 2), np.float32), scene((voice(1, 2), -40))])
    [utterance] = separated(audio)[0]
    assert max(si_sdr(laid_out([utterance], len(audio)), ear) for ear in audio.T) > 8


def test_nothing_is_separated_that_nobody_uses(two_talkers, monkeypatch):
    steps, step = [], separator.SourceStream.call
    monkeypatch.setattr(
        separator.SourceStream, "call", lambda self, *x: steps.append(self) or step(self, *x)
    )
    listener = Listener(ListenerConfig(focus="1"))
    assert listener.push(two_talkers[: 2 * RATE])[-1].focus is None
    assert not steps
    listener.separate(focus=True)
    assert listener.push(two_talkers[2 * RATE :])[-1].focus.id == 1
    assert len(set(steps)) == 1


def test_the_onnx_stream_equals_the_checkpoint_on_the_whole_clip(two_talkers):
    from biear_training.training.separator_losses import spectra_of

    audio = np.vstack([np.zeros((1600, 2), np.float32), two_talkers[:14400]]).T.copy()
    streamed = separator.Separator(ListenerConfig(), generic())
    aims = {separator.SourceStream(streamed, (50, 0)): separator.Aim((50, 0), [(-30, 0)], 1.0)}
    blocks = Intake(()).push(audio.T, RATE)
    pieces = [streamed.step(block, aims)[0] for block in blocks]

    model, _ = load_checkpoint(SEPARATOR_CHECKPOINT)
    spectra = spectra_of(torch.from_numpy(audio)[:, None])
    inputs = Steering(generic()).inputs(0, 50, [-30], 1.0).values()
    inputs = [torch.from_numpy(np.stack([x] * 10))[None] for x in inputs]
    with torch.no_grad():
        weights = model(cells.covariance(spectra, torch), *inputs, model.initial_state(1)).weights
    a, b, c, d = weights[0, 1:][..., cells.CELL_OF_BIN].unbind(1)
    left, right = spectra[:, 0, :-1, 1:]
    estimate = np.pad(torch.complex(a, b) * left + torch.complex(c, d) * right, ((1, 0), (1, 0)))
    whole = separator.OverlapAdd()(np.fft.irfft(estimate))
    assert si_sdr(np.concatenate(pieces), whole) > 40


@pytest.mark.parametrize("path", [SEPARATOR_CHECKPOINT, DESCRIBER_CHECKPOINT])
def test_a_separator_without_its_export_or_another_model_is_refused(path, tmp_path):
    with pytest.raises(BiearError, match="not a separator"):
        Listener(replace(ListenerConfig(), separator=shutil.copy(path, tmp_path)))


def test_the_beamformer_brings_an_array_nearer_to_the_direct_sound(monkeypatch):
    array = load_array(RING)
    audio = array_scene(array, (voice(1, 5), 40), (voice(2, 5), -80))
    talker = Source(voice(1, 5), np.full(50, 40.0), 1.5)
    direct = render(talker, array, None, np.random.default_rng(0))

    def quality_db():
        own = [x for x in separated(audio, head=RING)[0] if abs(x.azimuth_deg - 40) < 15]
        return max(si_sdr(laid_out(own, len(audio)), microphone) for microphone in direct)

    with_all = quality_db()
    monkeypatch.setattr(separator.Beamformer, "filtered", lambda _, __, of_a_pair, ___: of_a_pair)
    assert with_all > quality_db() + 0.5


@pytest.mark.parametrize("mounting_yaw_deg", [0, 70])
def test_the_separator_is_told_where_the_source_and_the_others_are_on_the_head(
    two_talkers, mounting_yaw_deg, monkeypatch
):
    told, inputs = [], Steering.inputs
    monkeypatch.setattr(Steering, "inputs", lambda *x: told.append(x[2:4]) or inputs(*x))
    separated(two_talkers[: 2 * RATE], mounting_yaw_deg=mounting_yaw_deg)
    pairs = [(fold(azimuth), fold(others[0])) for azimuth, others in told if others]
    assert {tuple(np.round(x, -1)) for x in pairs[len(pairs) // 2 :]} == {(-30, 50), (50, -30)}
