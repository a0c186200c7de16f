"""The parts of the localisation stage: channel balance, rest, state rotation and peak picking."""

import numpy as np
import pytest
from scipy.special import logit

from biear_ros import Listener, ListenerConfig
from biear_ros.dsp import machines
from biear_ros.localization.balance import ChannelBalance
from biear_ros.localization.engines import OnnxEngine
from biear_ros.localization.idle_gate import IdleGate
from biear_ros.localization.pair_localizer import PairLocalizer
from biear_ros.localization.peaks import detect
from biear_ros.localization.state_rotation import StateRotation
from biear_ros.microphones.geometric import pair, sphere
from biear_ros.microphones.steering import DIRECTIONS, LATERALS
from biear_ros.models import io
from biear_ros.types import Block
from scenery import RATE, active, generic, hear, scene, share_right, voice


def learned(audio, head):
    """The correction after each block."""
    balance, corrections = ChannelBalance(head), []
    for block in np.split(audio.T, len(audio) // 1600, axis=1):
        balance.learn(block)
        corrections.append(balance.correction_db)
    return np.array(corrections)


@pytest.mark.parametrize("decibels", [-10, 6])
@pytest.mark.parametrize("head", [generic(), pair(0.05)], ids=["head", "pair"])
def test_an_imbalance_is_learned_from_a_talker_at_the_side(head, decibels):
    audio = scene((voice(1, 4), 65), head=head) * [10 ** (decibels / 20), 1]
    assert learned(audio, head)[25:] == pytest.approx(decibels, abs=1.5)


@pytest.mark.parametrize("azimuth", [-90, 0, 60, 140])
def test_the_shadow_of_a_head_is_no_imbalance(azimuth):
    assert np.abs(learned(scene((voice(2, 4), azimuth)), generic())).max() < 0.5


def gusts(seconds):
    """Wind on the left microphone."""
    rng = np.random.default_rng(0)
    gate = np.repeat(rng.random(20 * seconds) < 0.3, RATE // 20)
    return np.outer(rng.normal(0, 0.1, seconds * RATE) * gate, [1, 0])


def test_wind_on_one_microphone_is_no_imbalance():
    localizer = PairLocalizer(ListenerConfig())
    for number, audio in enumerate(np.split((quiet_room(4) + gusts(4)).T, 40, axis=1), 1):
        localizer.locate(Block(number=number, audio=audio.astype(np.float32)), True, [])
    assert localizer.balance.correction_db == 0


def test_bins_that_disagree_are_no_imbalance():
    spectra = np.fft.rfft(scene((voice(1, 4), 0)), axis=0)
    hertz = np.fft.rfftfreq(4 * RATE, 1 / RATE)
    spectra[:, 0] *= 10 ** ((3 + 12 * np.sin(2 * np.pi * hertz / 300)) / 20)  # as a room's modes do
    assert np.abs(learned(np.fft.irfft(spectra, axis=0), generic())).max() < 1


@pytest.mark.parametrize("gains", [(1, 0.5), (0.35, 1)])
def test_unequal_channels_move_nobody(gains):
    updates = hear(scene((voice(1, 6), 60), (voice(2, 6), -35)) * gains)
    assert share_right(updates[35:], [60, -35], tolerance=6) > 0.9


@pytest.fixture
def steps(monkeypatch):
    """A list that gains an item whenever the model runs."""
    counted, call = [], OnnxEngine.call
    monkeypatch.setattr(OnnxEngine, "call", lambda *given: counted.append(1) or call(*given))
    return counted


def quiet_room(seconds):
    return np.random.default_rng(0).normal(0, 1e-3, (seconds * RATE, 2))


def test_the_model_rests_in_a_quiet_room_and_q_keeps_its_shape(steps):
    updates = hear(quiet_room(6))
    assert 5 <= len(steps) <= 22
    assert {update.q.shape for update in updates} == {(2, 10, 100)}


def test_a_fan_stays_a_sound_while_the_model_rests(steps):
    fan = 0.03 * machines.hiss(np.random.default_rng(1), 8 * RATE)
    updates = hear(scene((fan, 50)))
    assert len(steps) <= 45
    assert all([x.id for x in update.sounds if x.active] == [1] for update in updates[20:])


@pytest.mark.parametrize("start", [3.0, 3.33, 3.76])
def test_rest_does_not_delay_an_onset(start, monkeypatch):
    audio = quiet_room(5) + scene((voice(1, 5, [(start, 5)]), 40))

    def onset():
        return next(update.time for update in hear(audio) if active(update))

    rested = onset()
    monkeypatch.setattr(IdleGate, "idles", lambda *_: False)
    assert rested <= onset()


def test_the_model_does_not_rest_while_the_head_turns(steps):
    listener = Listener(ListenerConfig())
    for tenth in range(41):
        listener.add_yaw(tenth / 10, 3.0 * tenth)
    assert len(listener.push(quiet_room(4))) == len(steps)


def remembered(*azimuths):
    """A state of the voting model that holds a source at each azimuth."""
    votes = 1 + 9 * np.isin(DIRECTIONS, azimuths).astype(float)
    ahead = np.isin(LATERALS, azimuths).astype(float)[:, None]
    assert ahead.any()
    return {"recent_votes": votes.copy(), "older_votes": votes.copy(), "directions": ahead}


def test_memory_turns_with_a_known_source_and_its_mirror_image_turns_the_other_way():
    state = remembered(42.5, 137.5)
    StateRotation().turn(10, [32.5], state)
    for name, expected in remembered(32.5, 147.5).items():
        assert state[name] == pytest.approx(expected)


def test_memory_of_a_source_whose_side_is_unknown_fades_in_a_turn():
    state = remembered(42.5, 137.5)
    StateRotation().turn(10, [], state)
    assert state["older_votes"].max() < 2


def test_slow_turns_add_up():
    state, rotation = remembered(42.5), StateRotation()
    for step in range(1, 11):
        rotation.turn(1, [42.5 - step], state)
    assert DIRECTIONS[state["older_votes"].argmax()] == 32.5


def test_the_listener_rotates_the_models_memory(monkeypatch):
    turns = []
    monkeypatch.setattr(StateRotation, "turn", lambda _, degrees, *__: turns.append(degrees))
    listener = Listener(ListenerConfig())
    for tenth in range(11):
        listener.add_yaw(tenth / 10, 6.0 * min(tenth, 5))
    listener.push(quiet_room(1))
    assert sum(turns) == pytest.approx(30, abs=6)


def peaks(*sources, head=None):
    """Detections from outputs with a bump for each (lateral angle, presence ahead, behind)."""
    present = np.full((2, len(LATERALS)), 1e-3)
    fields = np.zeros((2, len(LATERALS), io.FIELDS))
    for angle, *sides in sources:
        present += np.outer(sides, np.exp(-0.5 * ((LATERALS - angle) / 5) ** 2))
        near = np.abs(LATERALS - angle) <= 10
        fields[:, near, io.OFFSET] = (angle - LATERALS[near]) / io.OFFSET_UNIT_DEG
    fields[..., io.PRESENT] = logit(present)
    either = logit(present.sum(axis=0).clip(max=0.99))
    return detect(
        either, fields.reshape(-1, io.FIELDS), np.ones(len(DIRECTIONS)), head or generic()
    )


def test_a_peak_is_one_detection_at_its_exact_angle_and_on_its_likelier_side():
    first, second = peaks((32, 0.9, 0.05), (-41, 0.1, 0.7))
    assert (first.azimuth, second.azimuth) == pytest.approx((32, -139), abs=0.1)
    assert (first.side, second.side) == pytest.approx((0.95, 0.87), abs=0.02)


@pytest.mark.parametrize(("presence", "expected"), [(0.9, [30, 150]), (0.5, [30])])
def test_a_talker_at_anothers_mirror_image_is_found_only_if_both_are_sure(presence, expected):
    assert [round(x.azimuth) for x in peaks((30, presence, presence - 0.01))] == expected


def test_a_head_without_pinnae_shows_no_second_talker_at_the_mirror_image():
    smooth = sphere(0.09)
    assert [round(x.azimuth) for x in peaks((30, 0.9, 0.89), head=smooth)] == [30]
