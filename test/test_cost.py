"""Work that is batched or put off gives what the plain form gives, and is done less often."""

import math
from dataclasses import replace

import numpy as np
import pytest

from biear_ros import Listener, ListenerConfig
from biear_ros.doctor import speed
from biear_ros.dsp.masks import direction_mask
from biear_ros.dsp.onsets import PeakHold
from biear_ros.echo import stage as echo_stage
from biear_ros.errors import BiearError
from biear_ros.ingest.intake import Intake
from biear_ros.localization import balance, idle_gate
from biear_ros.models.card import DEFAULT_CHECKPOINT, DESCRIBER_CHECKPOINT, SEPARATOR_CHECKPOINT
from biear_ros.models.onnx_twin import open_export
from biear_ros.models.streaming import TOGETHER, Call, StreamingNetwork
from biear_ros.position.belief import Belief
from biear_ros.position.distance_cues import RoomCues, Sounding, SourceCues
from biear_ros.position.distance_estimator import DistanceEstimator
from biear_ros.separation import stage, stems
from biear_ros.separation.beamformer import _solved
from biear_ros.separation.separator import Separator
from biear_ros.separation.streams import KeptAudio
from biear_ros.separation.utterances import MARGIN, Utterances
from biear_ros.tracking import directional_features
from biear_ros.tracking.directional_features import HERTZ, DirectionalFeatures, block_cells
from biear_training.benchmark import cost, cost_scenes, endurance
from biear_training.benchmark.protocol import Settings
from scenery import RATE, ROOT, generic, scene, voice


@pytest.fixture
def counted(monkeypatch):
    """Gives a list that gains an item with each call of a function."""

    def count(owner, name):
        calls, function = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *x, **y: calls.append(x) or function(*x, **y))
        return calls

    return count


@pytest.mark.parametrize("checkpoint", [DEFAULT_CHECKPOINT, SEPARATOR_CHECKPOINT])
def test_streams_in_one_batch_get_what_each_gets_alone(checkpoint):
    session, together = (open_export(checkpoint, 1, batch) for batch in (1, TOGETHER))
    assert together
    network, rng = StreamingNetwork(session, together), np.random.default_rng(0)
    given = [x for x in session.get_inputs() if not x.name.startswith("state_")]
    batched, alone = ([network.initial_state() for _ in range(3)] for _ in range(2))
    for _ in range(2):
        inputs = [
            {x.name: rng.uniform(0.3, 0.5, x.shape).astype("f4") for x in given} for _ in alone
        ]
        for own in inputs:
            own.get("covariance", np.zeros((1, 1, 1)))[:, :, 0] += 1  # Power exceeds its parts.
        answers = network.steps(list(map(Call, inputs, batched)))
        for own, state, answer in zip(inputs, alone, answers, strict=True):
            for one, other in zip(network.step(own, state), answer, strict=True):
                np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-3, equal_nan=False)


def test_a_twin_of_one_item_is_not_opened_for_a_batch():
    assert open_export(DESCRIBER_CHECKPOINT, 1, TOGETHER) is None


def test_distance_cues_of_many_updates_at_once_are_those_of_each_in_turn(two_talkers):
    cells = block_cells(Intake(()).push(two_talkers[: 2 * RATE], RATE), (0, 1))
    head = DirectionalFeatures(generic(), spatial=False)
    soundings = [Sounding(x, 40 + x, [-30, 100][: x % 3]) for x in range(20) if x % 7]
    room, at_once = RoomCues(), SourceCues(head)
    at_once.add(room.hear(cells), soundings)
    slow_room, in_turn = RoomCues(), SourceCues(head)
    for update in range(20):
        heard = slow_room.hear(cells[:, update : update + 1])
        for sounding in (x for x in soundings if x.update == update):
            in_turn.add(heard, [sounding._replace(update=0)])
    assert at_once.features(room.decays) == pytest.approx(
        in_turn.features(slow_room.decays), abs=1e-3
    )
    plain = direction_mask(cells[1:, 2], head.steering[42], head.steering[[330, 100]], HERTZ)
    assert at_once._mask(cells[1:, 2:3], [soundings[1]])[0] == pytest.approx(plain, abs=1e-5)


def test_a_held_peak_fades_frame_by_frame():
    powers, hold = np.random.default_rng(0).exponential(size=(23, 4)) ** 4, PeakHold(0.8)
    held = [np.zeros(4)]
    for frame in powers[:-1]:
        held.append(0.8 * np.maximum(held[-1], frame))
    found = np.vstack([hold.before(x) for x in np.split(powers, [1, 6])])
    assert found == pytest.approx(np.array(held))


@pytest.mark.parametrize("size", [3, 8])
def test_the_beamformers_elimination_is_lapacks_solution(size):
    rng = np.random.default_rng(0)
    root, right = rng.normal(size=(2, 5, size, size, 2)) @ [1, 1j]
    matrices = root @ root.conj().swapaxes(1, 2)
    found = _solved(matrices.transpose(1, 2, 0), np.full(5, 0.1), right.transpose(1, 2, 0))
    wanted = np.linalg.solve(matrices + 0.1 * np.eye(size), right)
    assert found.transpose(2, 0, 1) == pytest.approx(wanted)


def test_short_chunks_are_converted_once_for_each_block_whatever_their_types(counted):
    samples = np.random.default_rng(0).integers(-3000, 3000, (3200, 2), np.int16)
    intake, checks = Intake(()), counted(Intake, "_checked")
    chunks = [x / 2**15 if n == 15 else x for n, x in enumerate(np.split(samples, 20))]
    blocks = [block for chunk in chunks for block in intake.push(chunk, RATE)]
    assert len(checks) == 4
    assert np.array_equal(np.hstack([x.audio for x in blocks]), samples.T / 2**15)


@pytest.mark.parametrize(("odometry", "renewals"), [(False, range(3, 6)), (True, range(12, 15))])
def test_a_distance_is_renewed_less_often_without_odometry(odometry, renewals, counted):
    listener, first, rest = Listener(), *np.split(scene((voice(1, 6), 30)), [2 * RATE])
    for tenth in range(62 * odometry):
        listener.add_odometry(tenth / 10, 0, 0, 0)
    listener.push(first)
    measured, advanced = counted(DistanceEstimator, "_measure"), counted(Belief, "advance")
    listener.push(rest)
    assert len(advanced) in renewals
    assert len(measured) >= renewals.start - 1


def test_while_somebody_talks_little_is_transformed_for_each_update(counted):
    listener, first, rest = Listener(), *np.split(scene((voice(1, 7), 30)), [4 * RATE])
    listener.push(first)
    transforms = [counted(x, "stft") for x in (balance, idle_gate, directional_features)]
    assert len(listener.push(rest)) == 30
    assert max(map(len, transforms)) <= 6


def utterances_and_steps(audio, steps):
    """What is said, and the greatest number of the separator's steps in one update."""
    listener, said, most = Listener(), [], 0
    listener.separate(utterances=True)
    for block in np.split(audio, len(audio) // 1600):
        steps.clear()
        said += listener.push(block)[0].utterances
        most = max(most, len(steps))
    return [*said, *listener.end_utterances()], most


# The input ends while the talker's audio catches up, or long after.
@pytest.mark.parametrize("updates", [24, 26, 50])
def test_a_new_talkers_past_is_separated_over_several_updates_and_nothing_is_lost(
    updates, counted, monkeypatch
):
    talk = np.pad(voice(1, 1), 2 * RATE)
    audio, steps = scene((talk, 30))[: updates * 1600], counted(Separator, "step")
    monkeypatch.setattr(stage, "CATCH_UP_UPDATES", 3)
    [spread], most = utterances_and_steps(audio, steps)
    assert most == 3
    monkeypatch.setattr(stage, "CATCH_UP_UPDATES", 30)
    [at_once], most = utterances_and_steps(audio, steps)
    assert most > 10
    assert (spread.start, spread.end) == (at_once.start, at_once.end)
    assert np.std(spread.samples - at_once.samples) < 0.03 * np.std(at_once.samples)


@pytest.mark.parametrize("change", ["vanishes", "is no longer a speaker"])
def test_a_track_that_changes_while_its_audio_catches_up_keeps_its_speech(
    change, counted, monkeypatch
):
    update = stage.SeparationStage.update

    def changed(self, block, tracks, speakers, *rest):
        if block.number > 25:
            tracks, speakers = [] if change == "vanishes" else tracks, []
        return update(self, block, tracks, speakers, *rest)

    monkeypatch.setattr(stage.SeparationStage, "update", changed)
    audio, spans = scene((np.pad(voice(1, 1), 2 * RATE), 30)), []
    for catch_up_updates in (30, 3):
        monkeypatch.setattr(stage, "CATCH_UP_UPDATES", catch_up_updates)
        [said], _ = utterances_and_steps(audio, counted(Separator, "step"))
        spans.append((said.start, said.end))
    assert spans[0] == spans[1]


def test_an_utterance_begins_at_the_same_place_however_late_its_audio_catches_up():
    [speaker] = Listener().push(scene((voice(1, 1), 30)))[-1].speakers
    speaker = replace(speaker, active_since=1.1, last_heard=1.3)
    levels = np.repeat([0, 0.01, 1], [12_000, 8_000, 4_800])  # A faint sound leads to a loud one.
    starts = []
    for end in (20_000, 24_800):
        audio, utterances = KeptAudio(), Utterances()
        audio.keep(levels[:end], end)
        utterances.hear(speaker, audio, heard=True)
        starts.append(utterances.starts[speaker.id])
    assert starts == [12_000 - MARGIN] * 2


def test_the_suppressor_is_loaded_once_however_often_the_robot_speaks(counted):
    played = voice(1, 8, [(0, 2), (6, 8)])
    loaded, made = counted(echo_stage, "open_shipped"), counted(echo_stage, "Suppressor")
    heard = scene((np.roll(played, 800), 90))
    Listener(ListenerConfig(reference_channel=2)).push(np.column_stack([heard, played]))
    assert (len(loaded), len(made)) == (1, 2)


def test_a_stem_is_synthesised_only_when_it_is_read(two_talkers, counted):
    synthesised, both = counted(stems.OverlapAdd, "__call__"), stems.Stems(threads=1)
    for block in Intake(()).push(two_talkers[:RATE], RATE):
        both.add(block, (0, 1), with_speech=True)
    assert not synthesised
    assert both.speech.audio.samples(0, RATE).any()


def test_the_doctor_judges_each_set_up_and_one_that_is_too_much_is_no_problem(monkeypatch):
    monkeypatch.setattr(speed, "UPDATES", 3)
    monkeypatch.setattr(speed, "BUSY", math.inf)
    assert [text.endswith("It keeps up.") for _, text in speed.of_set_ups(1)] == [True] * 4
    monkeypatch.setattr(speed, "BUSY", 0.4)
    assert speed._judged("A pair", 0.9) == (
        "note",
        "A pair: about 90% of one core. With the node and more talkers, it will drop audio.",
    )


def test_the_doctor_says_what_its_figure_for_your_settings_leaves_out(monkeypatch):
    monkeypatch.setattr(speed, "UPDATES", 3)
    _, text = speed.of_settings(ListenerConfig(head="pair:0.1"))
    assert "the head pair:0.1" in text
    assert "before any utterances, echo or prompts" in text


def test_the_cost_is_measured_by_stage_and_beside_another_checkout(kit, tmp_path, monkeypatch):
    monkeypatch.setattr(cost_scenes, "UPDATES", 30)
    settings = Settings(kit, "val", tmp_path, ListenerConfig(), beside=ROOT)
    figures = cost.suite(settings)["pair"].measure(1)
    assert figures["ratio"] == figures["percent_of_one_core"] / figures["beside_percent"]
    assert figures["stage_percent/directions"] > figures["stage_percent/people"] == 0
    with pytest.raises(BiearError, match="is not a checkout"):
        cost.suite(replace(settings, beside=tmp_path))


def test_a_long_conversation_has_its_memory_measured_apart_from_the_benchmarks(
    kit, tmp_path, monkeypatch
):
    monkeypatch.setattr(cost_scenes, "UPDATES", 10)
    monkeypatch.setitem(endurance.SET_UPS, "conversation", endurance.SET_UPS["utterances"])
    ballast = np.ones(10**8)
    figures = endurance.suite(Settings(kit, "val", tmp_path))["conversation"].measure(3)
    assert 50 < figures["mb_at_the_end"] <= figures["peak_mb"] < ballast.nbytes / 2e6
    assert figures["slowest_update_ms"] >= figures["p99_update_ms"] > 0
