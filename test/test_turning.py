"""A robot that turns and talks, through the listener."""

from dataclasses import replace

import numpy as np
import pytest

from biear_ros import Listener, ListenerConfig
from biear_ros.microphones.geometric import pair
from biear_ros.simulation import body
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import wrap
from scenery import OFFICE, RATE, active, generic, hear, scene, voice


def turning(signal, azimuth, yaws, head):
    rng = np.random.default_rng(0)
    ears = render(Source(signal, np.full(len(yaws), float(azimuth)), 1.5), head, OFFICE, rng, yaws)
    return (
        ears + 0.2 * ears.std() * body.servo(head, yaws, rng) + rng.normal(0, 1e-4, ears.shape)
    ).T


def listen(audio, yaws, head="generic", known=slice(None)):
    listener = Listener(ListenerConfig(head=head))
    for time, yaw in list(enumerate(yaws, 1))[known]:
        listener.add_yaw(time / 10, yaw)
    return listener.push(audio)


def test_a_track_turns_with_the_head_and_does_not_lag():
    yaws = body.turns([(15, 90)], 90, 32)
    updates = listen(turning(voice(1, 3.2), 50, yaws, generic()), yaws)
    assert all(update.motion_compensated for update in updates)
    for update, yaw in zip(updates[10:], yaws[10:], strict=True):
        (track,) = update.speakers
        assert (track.id, track.azimuth_deg) == (1, pytest.approx(50 - yaw, abs=6))


@pytest.mark.parametrize("azimuth", [30, 150, -120, 175])
def test_a_turn_tells_front_from_back_on_a_bare_pair_for_good(azimuth):
    yaws = body.turns([(15, 30)], 60, 90)
    updates = listen(turning(voice(1, 9), azimuth, yaws, pair(0.15)), yaws, "pair:0.15")
    assert active(updates[14])[0].front_back_ambiguous
    (track,) = active(updates[-1])
    assert (track.id, track.front_back_ambiguous) == (1, False)
    assert abs(wrap(track.azimuth_deg - azimuth + 30)) < 6


def test_both_sides_of_a_silent_track_turn_and_its_next_word_decides():
    yaws = body.turns([(30, 50)], 90, 60)
    signal = voice(1, 6, [(0, 1.5), (4.5, 6)])
    updates = listen(turning(signal, 140, yaws, pair(0.15)), yaws, "pair:0.15")
    (silent,), (back,) = updates[42].speakers, updates[-1].speakers
    assert not silent.active
    assert (silent.azimuth_deg, silent.mirror_azimuth_deg) == pytest.approx((-10, 90), abs=4)
    assert (back.id, back.azimuth_deg) == (silent.id, pytest.approx(90, abs=12))


def test_a_jittery_yaw_settles_no_side_and_moves_nothing():
    audio = scene((voice(1, 6), 140), head=pair(0.15))
    yaws = 500 + np.random.default_rng(0).normal(0, 0.2, 60)
    for update in listen(audio, yaws, "pair:0.15")[10:]:
        (track,) = update.speakers
        assert track.front_back_ambiguous
        assert track.azimuth_deg == pytest.approx(40, abs=4)


def test_without_readings_the_head_is_still_and_a_warning_says_so(two_talkers):
    updates = listen(two_talkers, np.full(40, 77.0), known=slice(10))
    assert [update.motion_compensated for update in updates] == [True] * 12 + [False] * 28
    assert [update.speakers[0].azimuth_deg for update in updates[5:]] == [
        update.speakers[0].azimuth_deg for update in hear(two_talkers)[5:]
    ]
    (warning,) = (x for update in updates for x in update.warnings)
    assert "taken to be still" in warning


@pytest.mark.parametrize("chunk", [320, 1600, 8000])
def test_the_robots_own_voice_makes_no_track_and_ages_none(chunk):
    person, own = voice(1, 8, [(0, 2), (6.5, 8)]), voice(2, 8, [(2, 5.5)])
    audio = (scene((person, 50)) + 10 * scene((own, -10), distance=0.3)).clip(-1, 1)
    listener, updates = Listener(ListenerConfig(track_lifetime=2)), []
    for start in range(0, len(audio), chunk):
        speaking = 2 * RATE <= start < 5.5 * RATE
        updates += listener.push(audio[start : start + chunk], robot_speaking=speaking)
    assert [x.time for x in updates if x.self_speech] == pytest.approx(np.arange(21, 61) / 10)
    assert all([x.id for x in each.speakers + each.sounds] == [1] for each in updates[10:])
    assert not any(x.warnings or x.problem for x in updates)
    assert not updates[55].speakers[0].active
    assert active(updates[-1])[0].azimuth_deg == pytest.approx(50, abs=5)


def test_the_tail_of_the_robots_voice_can_be_changed_while_it_listens():
    listener, second = Listener(), np.zeros((RATE, 2))
    listener.retune(replace(listener.config, self_speech_tail=0.8))
    listener.push(second, robot_speaking=True)
    assert sum(x.self_speech for x in listener.push(second)) == 8


def test_no_stage_is_given_the_robots_own_voice(two_talkers):
    blocks = Listener().intake.push(two_talkers[RATE : 2 * RATE], RATE, robot_speaking=True)
    assert [x.audio.any() for x in blocks] == [False] * 10
