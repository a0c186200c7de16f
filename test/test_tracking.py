"""The tracker on made-up detections. Each of its rules has a test here, or in test_turning.py."""

from dataclasses import replace

import numpy as np
import pytest

from biear_ros import ListenerConfig
from biear_ros.localization.peaks import debiased
from biear_ros.microphones.geometric import pair, sphere
from biear_ros.microphones.head import Head
from biear_ros.tracking.association import assign
from biear_ros.tracking.settings import LIFECYCLE
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, Detection
from biear_ros.units import wrap
from scenery import generic


def at(azimuth, side=1.0, confidence=0.95, **others):
    detection = Detection(wrap(azimuth), side, 2.0, confidence, 1.0, 1.0, -30.0)
    return replace(detection, **others)


def follow(updates, yaws=None, head=None, robot_speaks=(), **settings):
    """The tracks after each update."""
    tracker = Tracker(ListenerConfig(**settings), head)
    tracks = []
    for index, detections in enumerate(updates):
        block = Block(number=index + 1, audio=None, self_speech=index in robot_speaks)
        if yaws is not None:
            turn = yaws[index] - yaws[max(index - 1, 0)]
            block = replace(block, yaw=yaws[index], evidence_yaw=yaws[index], turn=turn)
        tracker.predict(block)
        tracker.update(block, detections)
        tracks.append(tracker.report(block))
    return tracks


def ids(tracks):
    return [track.id for track in tracks if track.active]


def turn(still, turning, after=0, step=9.0):
    """The yaw in each update, of a head that is still, turns left, and is still again."""
    return step * np.clip(np.arange(still + turning + after) - still + 1, 0, turning)


def test_debiasing_moves_only_sources_at_the_side_and_towards_the_ear():
    moved = [debiased(at(x), 3).azimuth for x in (0, 40, 75, -75, 90, 105, -105, 180)]
    assert moved == [0, 40, 78, -78, 90, 102, -102, 180]


def test_assignment_is_optimal_where_greed_is_not():
    assert assign(np.array([[1, 2], [2, 30]]), unmatched=20) == [(0, 1), (1, 0)]
    assert assign(np.array([[np.inf]]), unmatched=20) == []


def test_a_track_goes_all_round_the_circle_as_one():
    tracks = follow([[at(3.0 * n)] for n in range(150)])[20:]
    assert {track.id for [track] in tracks} == {1}
    assert max(abs(wrap(t.azimuth_deg - 3 * n)) for n, [t] in enumerate(tracks, 20)) < 1


def test_a_walker_is_carried_forward_while_the_detection_stays_at_their_last_word():
    walking = [[at(3.0 * n)] for n in range(21)]
    [track] = follow(walking + [[at(60, sounding=0.6)]] * 3)[-1]
    assert track.azimuth_deg == pytest.approx(69, abs=3)


def test_tracks_that_cross_keep_their_ids():
    last = follow([[at(-45 + 3.0 * n), at(45 - 3.0 * n)] for n in range(31)])[-1]
    assert {track.id: round(track.azimuth_deg / 45) for track in last} == {1: 1, 2: -1}


def test_tracks_that_cross_as_one_detection_keep_their_ids():
    apart = [-45 + 3.0 * n for n in range(31)]
    last = follow([[at(x), at(-x)] if abs(x) > 4 else [at(0)] for x in apart])[-1]
    assert {track.id: round(track.azimuth_deg / 45) for track in last} == {1: 1, 2: -1}


@pytest.mark.parametrize(("pause", "identity"), [(50, 1), (90, 2)])
def test_an_id_lasts_for_the_lifetime_and_is_then_never_reused(pause, identity):
    [track] = follow([[at(20)]] * 10 + [[]] * pause + [[at(24)]] * 3)[-1]
    assert (track.id, track.active) == (identity, True)


def test_a_blip_leaves_nothing_behind():
    assert not any(follow([[at(20)], [], [at(20)], []]))
    assert follow([[at(20)]] * 2 + [[]] * 5)[-1] == []


def test_a_walker_who_pauses_keeps_their_id():
    [track] = follow([[at(3.0 * n)] if not 20 <= n < 45 else [] for n in range(50)])[-1]
    assert (track.id, track.active) == (1, True)


def test_a_walker_goes_on_past_the_ear_when_the_side_is_in_doubt():
    [track] = follow([[at(3.0 * n, 0.99 if n < 22 else 0.5)] for n in range(38)])[-1]
    assert min(abs(track.azimuth_deg - 111), abs(track.mirror_azimuth_deg - 111)) < 5
    assert track.id == 1


def test_a_faint_source_sustains_a_track_and_starts_none():
    faint = [[at(20, confidence=0.4)]] * 10
    assert follow(faint, threshold=0.5)[-1] == []
    assert follow([[at(20)]] * 3 + faint, threshold=0.5)[-1][0].active


def test_doubt_about_the_side_is_one_flagged_track_ahead():
    [track] = follow([[at(150, 0.6)], [at(30, 0.6)]] * 10)[-1]
    assert (track.id, track.front_back_ambiguous) == (1, True)
    assert (track.azimuth_deg, track.mirror_azimuth_deg) == pytest.approx((30, 150), abs=0.5)


def test_active_means_heard_within_a_second():
    tracks = follow([[at(20)]] * 10 + [[]] * 12)[10:]
    assert [track.active for [track] in tracks] == [True] * 10 + [False] * 2


def test_random_detections_keep_tracks_bounded_and_finite():
    rng = np.random.default_rng(0)
    updates = [
        [at(*rng.uniform([-180, 0.5, 0], [180, 1, 1])) for _ in range(6)] for _ in range(300)
    ]
    for tracks in follow(updates, track_lifetime=3600):
        assert len({track.id for track in tracks}) == len(tracks) <= LIFECYCLE.max_tracks
        assert all(-180 < track.azimuth_deg <= 180 for track in tracks)


@pytest.mark.parametrize(
    ("jump", "stddev", "expected"), [(9, 2, [1]), (20, 2, [1, 2]), (20, 9, [1])]
)
def test_the_gate_is_wider_for_a_vague_detection(jump, stddev, expected):
    assert ids(follow([[at(0)]] * 10 + [[at(jump, stddev=stddev)]] * 7)[-1]) == expected


@pytest.mark.parametrize(("shift", "expected"), [(16, [1]), (25, [2])])
def test_a_talker_may_shift_a_little_during_a_pause(shift, expected):
    assert ids(follow([[at(0)]] * 10 + [[]] * 20 + [[at(shift)]] * 3)[-1]) == expected


def test_talkers_at_each_others_mirror_image_get_their_own_detections():
    both = [[at(30, confidence=0.9), at(150, confidence=0.7)]] * 10
    tracks = follow([[at(30)]] * 10 + both + [[at(143)]] * 12)[-1]
    assert ids(tracks) == [2]


def test_a_track_prefers_a_sounding_detection_to_a_remembered_one():
    [track] = follow([[at(0)]] * 10 + [[at(0, sounding=0.1), at(6)]] * 8)[-1]
    assert track.azimuth_deg == pytest.approx(6, abs=1.5)


def test_an_active_track_goes_before_a_silent_one():
    updates = [[at(0), at(20)]] * 10 + [[at(20)]] * 15 + [[at(9)]] * 3
    assert ids(follow(updates)[-1]) == [2]


@pytest.mark.parametrize("second", [-60, 20, 160])
def test_a_second_talker_is_announced_as_soon_beside_the_first_as_anywhere(second):
    assert ids(follow([[at(0)]] * 10 + [[at(0), at(second)]] * 2)[-1]) == [1, 2]


@pytest.mark.parametrize(("heard", "expected"), [(3, []), (5, [1])])
def test_a_track_that_began_just_before_the_robot_spoke_is_its_own_voice(heard, expected):
    tracks = follow([[at(0)]] * heard + [[]] * 20, robot_speaks=range(heard, heard + 10))[-1]
    assert [track.id for track in tracks] == expected


@pytest.mark.parametrize("speed", [7, -12])
def test_a_talker_who_hurries_on_through_pauses_keeps_one_track(speed):
    """A silent source is remembered where it last sounded."""
    last = [n - max(n % 15 - 9, 0) for n in range(60)]
    updates = [[at(speed * x, sounding=float(x == n))] for n, x in enumerate(last)]
    assert {track.id for tracks in follow(updates) for track in tracks} == {1}


def test_a_new_track_takes_a_far_detection_and_an_established_one_does_not():
    assert ids(follow([[at(x, stddev=4)] for x in (0, 0, 24, 36, 48, 60, 72)])[-1]) == [1]
    assert ids(follow([[at(0)]] * 20 + [[]] * 4 + [[at(30)]] * 3)[-1]) == [1, 2]


def test_a_talker_who_hurries_from_the_first_word_is_not_lost_to_a_newer_track():
    """The model still shows where they began, and lets that peak fade as the next one grows."""
    fading = [[at(0)], [at(0)], [at(14, confidence=0.8), at(0, confidence=0.8)]]
    updates = fading + [[at(6 * n)] for n in range(3, 10)]
    assert {x.id for tracks in follow(updates) for x in tracks} == {1}


@pytest.mark.parametrize(("confidence", "expected"), [(0.45, []), (0.55, [1])])
def test_a_peak_that_fades_at_once_gets_no_id(confidence, expected):
    assert ids(follow([[at(0)], [at(0, confidence=confidence)]], threshold=0.5)[-1]) == expected


def test_a_low_threshold_lets_a_faint_source_have_an_id():
    assert ids(follow([[at(0, confidence=0.25, sounding=0.6)]] * 2, threshold=0.2)[-1]) == [1]


@pytest.mark.parametrize(("confidence", "expected"), [(0.6, [0]), (0.9, [1])])
def test_over_the_robots_sound_a_track_needs_two_clear_detections(confidence, expected):
    tracker = Tracker(ListenerConfig(), None)
    for number in (1, 2):
        block = Block(number=number, audio=None, robot_sounding=True)
        tracker.update(block, [at(0, confidence=confidence)])
    assert [x.id for x in tracker.states] == expected


def test_one_stray_detection_hardly_moves_a_track():
    [track] = follow([[at(0)]] * 20 + [[at(12)]])[-1]
    assert abs(track.azimuth_deg) < 1


@pytest.mark.parametrize(
    ("head", "side", "flagged"),
    [
        (Head(generic().responses, "measured"), 0.52, True),
        (Head(generic().responses, "measured"), 0.85, False),
        (generic(), 0.85, True),
        (generic(), 0.97, False),
        (sphere(0.2, 100), 0.97, True),
        (pair(0.1), 1.0, True),
    ],
)
def test_the_side_is_believed_as_far_as_the_head_can_tell_it(head, side, flagged):
    [track] = follow([[at(140, side)]] * 30, head=head)[-1]
    assert track.front_back_ambiguous == flagged


def test_lasting_evidence_overturns_the_side_and_a_moment_of_it_does_not():
    tracks = follow([[at(40, 0.9)]] * 100 + [[at(140, 0.9)]] * 20)
    assert [round(tracks[n][0].azimuth_deg / 10) for n in (102, -1)] == [4, 14]


def test_a_side_that_a_turn_has_proved_outlasts_a_pause():
    yaws = turn(10, 5, 55)
    updates = [[at(170 - yaw, 0.5)] if not 40 <= n < 65 else [] for n, yaw in enumerate(yaws)]
    [track] = follow(updates, yaws, pair(0.1))[-1]
    assert (round(track.azimuth_deg), track.front_back_ambiguous) == (125, False)


def test_a_noise_that_keeps_its_direction_in_a_turn_is_the_servos():
    yaws = turn(10, 10, 2, step=4.5)
    updates = [[at(20 - yaw), *[at(-70)] * int(yaw > 0)] for yaw in yaws]
    assert all(ids(tracks) == [1] for tracks in follow(updates, yaws)[1:])


def test_a_talker_does_not_stick_to_the_servo_on_passing_it():
    yaws = turn(10, 10)
    updates = [[at(40 - yaw)] * int(yaw < 36) + [at(0)] * int(yaw > 0) for yaw in yaws]
    [track] = follow(updates, yaws)[-1]
    assert track.azimuth_deg == pytest.approx(-50, abs=3)


@pytest.mark.parametrize(("sounding", "expected"), [(1.0, [1]), (0.6, [])])
def test_a_source_that_begins_in_a_turn_must_be_clear(sounding, expected):
    yaws = turn(2, 8)
    updates = [[at(40 - yaw, sounding=sounding)] * int(yaw > 0) for yaw in yaws]
    assert ids(follow(updates, yaws)[-1]) == expected


def test_in_a_turn_a_track_takes_only_its_own_place():
    yaws = turn(10, 4)
    strays = [[at(10 - yaw)] for yaw in yaws[10:]]
    [track] = follow([[at(0)]] * 10 + strays, yaws)[-1]
    assert track.azimuth_deg == pytest.approx(-36, abs=0.5)


def test_the_first_degrees_of_a_turn_do_not_decide_the_side():
    yaws = turn(10, 3, step=3.0)
    noisy = [[at(180 - (140 - yaw), 0.5)] for yaw in yaws[10:]]
    [track] = follow([[at(40, 0.5)]] * 10 + noisy, yaws, pair(0.1))[-1]
    assert track.front_back_ambiguous


def test_in_a_turn_a_faint_detection_does_not_decide_the_side():
    yaws = turn(10, 4)
    echoes = [[at(140 - yaw, 0.5, sounding=0.6)] for yaw in yaws[10:]]
    [track] = follow([[at(40, 0.5)]] * 10 + echoes, yaws, pair(0.1))[-1]
    assert track.front_back_ambiguous


def test_an_echo_that_began_in_a_turn_does_not_take_a_talkers_detections():
    yaws = turn(10, 8)
    offsets = [[0]] * 10 + [[0, -6.5]] + [[-6.5]] * 7
    updates = [[at(x - yaw) for x in each] for each, yaw in zip(offsets, yaws, strict=True)]
    assert ids(follow(updates, yaws)[-1]) == [1]
