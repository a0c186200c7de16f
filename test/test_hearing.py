"""The shipped model in the situations that users meet."""

import math

import numpy as np
import pytest
import soundfile

from biear_ros.calibration.writing import write_sofa
from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.sofa import read_head, read_measurements
from biear_ros.units import wrap
from scenery import RATE, active, generic, hear, scene, share_right, voice


def machine(kind, seconds=4):
    return 0.03 * kind(np.random.default_rng(1), seconds * RATE)


def test_zeros_are_nobody():
    assert not any(u.speakers or u.sounds or u.problem for u in hear(np.zeros((3 * RATE, 2))))


@pytest.mark.parametrize("kind", [machines.hiss, machines.hum, machines.fan])
def test_a_machine_is_nobody(kind):
    assert not any(map(active, hear(scene((machine(kind), 70)))))


def test_hiss_of_each_microphone_is_nobody():
    assert not any(map(active, hear(np.random.default_rng(0).normal(0, 0.01, (4 * RATE, 2)))))


def test_a_talker_beside_a_fan_is_a_speaker_and_the_fan_a_sound():
    updates = hear(scene((machine(machines.fan), 70), (voice(1, 4), -20)))
    assert share_right(updates[10:], [-20]) > 0.9
    assert any(abs(sound.azimuth_deg - 70) < 10 for sound in updates[-1].sounds)


def test_a_track_turns_inactive_and_then_goes():
    updates = hear(scene((voice(2, 12, [(0, 2)]), 30)))
    [talking], [paused] = updates[19].speakers, updates[35].speakers
    assert (talking.active, paused.active, paused.id) == (True, False, talking.id)
    assert paused.active_since <= 0.6
    assert paused.last_heard == pytest.approx(2.1, abs=0.3)
    assert not updates[-1].speakers


def test_talkers_who_take_turns_keep_their_ids():
    first, second = voice(1, 19, [(0, 3), (7, 12), (15, 19)]), voice(2, 19, [(3, 7), (12, 15)])
    tracks = [t for update in hear(scene((first, 45), (second, -60))) for t in active(update)]
    assert {(track.id, track.azimuth_deg > 0) for track in tracks} == {(1, True), (2, False)}


def test_a_walking_talker_is_followed():
    path = -75 + 3.0 * np.arange(1, 51)
    updates = hear(scene((voice(2, 5), path)))
    found = [
        (t.id, t.azimuth_deg - a) for u, a in zip(updates, path, strict=True) for t in active(u)
    ]
    assert len(found) > 40
    assert {identity for identity, _ in found} == {1}
    assert np.mean([abs(error) for _, error in found]) < 2
    assert np.mean([abs(error) for _, error in found[10:]]) < 1  # Its speed is known by then.


@pytest.mark.parametrize(
    "change",
    [
        *(lambda x, db=db: x / x.std() * 10 ** (db / 20) for db in (-20, -40, -60)),
        lambda x: x + np.array([0.2, -0.1]),
        lambda x: x * [1, 10 ** (2 / 20)],
    ],
    ids=["-20 dBFS", "-40 dBFS", "-60 dBFS", "DC offset", "unequal ears"],
)
def test_gain_and_offset_do_not_move_anybody(two_talkers, change):
    assert share_right(hear(change(two_talkers))[15:], [50, -30], tolerance=4) > 0.9


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 90), ({"channels": (1, 0)}, -90), ({"mounting_yaw_deg": 120}, -150)],
)
def test_left_is_plus_90_unless_mounted_otherwise(settings, expected):
    assert share_right(hear(scene((voice(3, 3), 90)), **settings)[10:], [expected]) > 0.9


@pytest.mark.parametrize("spacing", [0.06, 0.2, 0.6])
@pytest.mark.parametrize("azimuth", [30, 150])
def test_a_bare_pair_gives_one_flagged_direction(spacing, azimuth):
    updates = hear(scene((voice(2, 3), azimuth), head=pair(spacing)), head=f"pair:{spacing}")
    assert share_right(updates[10:], [30]) > 0.9
    [track] = active(updates[-1])
    assert track.front_back_ambiguous
    assert track.mirror_azimuth_deg == pytest.approx(180 - track.azimuth_deg)


@pytest.mark.parametrize("azimuth", [30, 150, -140])
def test_a_known_head_tells_front_from_back(azimuth, tmp_path):
    write_sofa(generic(), tmp_path / "head.sofa")
    updates = hear(scene((voice(2, 3), azimuth)), head=str(tmp_path / "head.sofa"))
    assert share_right(updates[10:], [azimuth]) > 0.9
    [track] = active(updates[-1])
    assert not track.front_back_ambiguous
    assert math.isnan(track.mirror_azimuth_deg)


def test_distance_is_unknown_without_a_room():
    [track] = active(hear(scene((voice(1, 4), 20), room=None))[-1])
    assert track.distance_class == "unknown"
    assert math.isnan(track.distance_confidence)


def test_distance_does_not_come_from_level():
    def said(distance, gain):
        return active(hear(gain * scene((voice(1, 5), -25), distance=distance))[-1])[
            0
        ].distance_class

    assert said(0.5, 1) == said(0.5, 0.05) in ("0.5m", "1m")
    assert said(3, 1) == said(3, 0.05) in ("2m", "3m", "far", "unknown")


def test_level_is_that_at_the_ears():
    audio = scene((voice(2, 3), 20))
    [track] = active(hear(audio)[-1])
    assert track.level_db == pytest.approx(20 * np.log10(audio[-RATE:].std()), abs=4)


@pytest.mark.parametrize(
    ("spacing", "head", "cause"),
    [
        (0.3, "pair:0.1", "at least 0.2"),
        (0.5, "generic", "ms before"),
        (0.1, "generic", "more alike"),
        (0.2, "generic", "no quieter"),
    ],
)
def test_a_wrong_head_is_warned_of_once(spacing, head, cause):
    updates = hear(scene((voice(2, 10), 60), head=pair(spacing), distance=1), head=head)
    [warning] = [warning for update in updates for warning in update.warnings]
    assert cause in warning
    assert "pair:METRES" in warning


def test_a_head_that_is_called_a_bare_pair_is_warned_of():
    updates = hear(scene((voice(2, 10), 55), distance=1), head="pair:0.18")
    assert ["much quieter" in warning for update in updates for warning in update.warnings] == [
        True
    ]


def test_the_right_head_is_not_warned_of():
    assert not any(
        update.warnings for update in hear(scene((voice(2, 10), 60), (voice(1, 10), -40)))
    )


def test_a_talker_behind_casts_little_shadow_and_is_not_warned_of():
    assert not any(update.warnings for update in hear(scene((voice(2, 10), -148), distance=1)))


def real_voice(kit, name, seconds=3):
    return np.resize(
        soundfile.read(kit / "speech/librispeech" / name, dtype="float32")[0], seconds * RATE
    )


def test_real_speech_in_a_real_room_on_an_unseen_head(kit):
    room = read_measurements(kit / "rooms/surrey_a.sofa")
    speech = real_voice(kit, "1034-121119-0000.opus")
    for azimuth in (-60, 5, 35):
        audio = convolve(speech, room.responses[np.abs(wrap(room.azimuths - azimuth)).argmin()])
        assert share_right(hear(audio.T)[10:], [azimuth]) > 0.9


def test_real_speech_behind_an_unseen_head_with_its_own_file(kit):
    path = kit / "heads/hutubs_91.sofa"
    audio = scene((real_voice(kit, "1034-121119-0000.opus"), 140), head=read_head(path))
    assert share_right(hear(audio, head=str(path))[10:], [140]) > 0.9
