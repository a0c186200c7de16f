"""Positions from a base that drives: the tracker on made-up bearings, and then whole bags."""

import json
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from biear_ros import Listener, ListenerConfig
from biear_ros.bags.reading import open_bag
from biear_ros.ingest.intake import Intake, intake_for
from biear_ros.ingest.odometry import BasePath
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.geometric import pair
from biear_ros.position.distance import Distance
from biear_ros.position.distance_estimator import Measured
from biear_ros.position.onset_meter import OnsetMeter
from biear_ros.position.place import ELLIPSE
from biear_ros.position.room import Room
from biear_ros.position.room_file import read_room
from biear_ros.position.stage import PositionStage
from biear_ros.simulation.driving import render_driving
from biear_ros.simulation.scenes import Source
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import ONSET_SINES, Block, Detection, Pose
from biear_ros.units import fold, rays
from biear_training.transfer import main as transfer
from scenery import OFFICE, RATE, ROOT, scene, voice

PAIR = "pair:0.15"
DRIVE = np.clip(np.arange(-10, 60), 0, 50) * 0.03  # It waits for a second, and then drives 1.5 m.


SQUARE = load_array("array:respeaker_usb")


def follow(
    talker,
    path=DRIVE,
    yaws=0.0,
    bias=1.0,
    head=None,
    silent=(),
    resets=0,
    room=None,
    last_id=0,
    **settings,
):
    """The tracks after each update. A place is a complex number, and may be one for each update.

    The sound follows the distance a second late, and makes it `bias` times too long.
    """
    head, config = head or pair(0.15), ListenerConfig(**settings)
    tracks, heard_m = [], None
    tracker, positions = Tracker(config, head, last_id), PositionStage(config, head, room or Room())
    angles = (config.head_pitch_deg, config.head_roll_deg, config.mounting_yaw_deg)
    silence = np.zeros((len(head.labels), 1600), np.float32)
    moments = np.broadcast_arrays(talker, path + 0j, yaws, resets)
    for index, (place, base, yaw, frame) in enumerate(zip(*moments, strict=True)):
        pose = Pose(base.real, base.imag, float(yaw), frame)
        turn = float(-yaw if config.upside_down else yaw)
        block = Block(number=index + 1, audio=silence, yaw=turn, evidence_yaw=turn, pose=pose)
        level = rays(np.angle(place - base, deg=True) - yaw)
        x, y, z = Rotation.from_euler("YXZ", angles, degrees=True).inv().apply(level)
        azimuth, elevation = np.degrees([math.atan2(y, x), math.asin(z)])
        if head.symmetric:
            found = Detection(fold(azimuth), 0.5, 0.5, 0.95, 1, 1, -30)
        else:
            found = Detection(azimuth, 1, 0.5, 0.95, 1, 1, -30, elevation, has_mirror=False)
        tracker.predict(block, positions.step(block))
        tracker.update(block, [] if index in silent else [found])
        for state in tracker.states:
            state.speech_odds.add(3, 1)
        heard_m = (heard_m or abs(place - base)) ** 0.9 * abs(place - base) ** 0.1
        log = math.log(heard_m * bias)
        sound = Measured(Distance(heard_m * bias, 0.5), 0.8 * log, 0.3, -5 * log, 0.4, 15)
        due = index % 3 == 2 and index not in silent
        measured = {x.id: sound for x in tracker.states if due}
        tracker.observe(positions.sight(block, tracker.states, measured, tracker.turning))
        tracks.append([positions.placed(x) for x in tracker.report(block)])
    return tracks


def place_of(track):
    return complex(*track.position_m)


def holds(track, true):
    """Whether a track's 95% ellipse holds this place."""
    error = np.subtract(track.position_m, (true.real, true.imag))
    return error @ np.linalg.solve(np.reshape(track.position_covariance, (2, 2)), error) < ELLIPSE


def surely_wrong(tracks, talker):
    """The number of updates with a position that is 0.75 m out, and outside its ellipse."""
    placed = [(x, true) for some, true in zip(tracks, talker, strict=True) for x in some]
    return sum(
        abs(place_of(x) - true) > 0.75 and not holds(x, true) for x, true in placed if x.position_m
    )


def reach_m(track):
    return math.sqrt(ELLIPSE * np.linalg.eigvalsh(np.reshape(track.position_covariance, (2, 2)))[1])


@pytest.mark.parametrize("talker", [2 + 1.5j, -0.8 - 1.6j])
@pytest.mark.parametrize("bias", [0.5, 1.6])
def test_driving_past_gives_a_position_and_the_side(talker, bias):
    tracks = follow(talker, bias=bias)
    (last,) = tracks[-1]
    assert not any(x.position_m for some in tracks[:15] for x in some)
    assert abs(place_of(last) - talker) < 0.25
    assert (last.id, last.front_back_ambiguous) == (1, False)
    assert last.azimuth_deg == pytest.approx(np.angle(talker - 1.5, deg=True), abs=3)
    assert last.distance_m == pytest.approx(abs(talker - 1.5), rel=0.15)
    assert 0.08 < last.distance_spread < (0.3 if bias > 1 else 0.35)
    assert holds(last, talker)


@pytest.mark.parametrize(
    "mounting",
    [{"mounting_yaw_deg": 130}, {"head_pitch_deg": 35}, {"head_roll_deg": 180}],
    ids=str,
)
def test_an_array_gives_the_same_position_however_it_is_mounted(mounting):
    (last,) = follow(0.7 + 2j, yaws=10 * DRIVE, head=SQUARE, **mounting)[-1]
    assert abs(place_of(last) - (0.7 + 2j)) < 0.2


def test_a_pair_that_lies_along_the_path_cannot_tell_left_from_right():
    (last,) = follow(0.7 + 2j, mounting_yaw_deg=90)[-1]
    assert (last.position_m, last.front_back_ambiguous) == (None, True)


@pytest.mark.parametrize("talker", [2 + 1j, -2 + 1j])
def test_a_turn_chooses_the_side_where_the_path_cannot(talker):
    yaws = np.append(np.linspace(-25, 0, 20), 0 * DRIVE)
    (last,) = follow(talker, np.append(np.zeros(20), 1j * DRIVE), yaws)[-1]
    assert abs(place_of(last) - talker) < 0.25


def test_a_silent_talker_moves_with_the_parallax_and_keeps_their_id():
    tracks = follow(1.6 + 1.1j, silent=range(14, 55))
    assert tracks[54][0].azimuth_deg > 60
    assert [x.id for x in tracks[-1]] == [1]


def test_a_base_that_only_turns_gives_no_position():
    assert not any(x.position_m for some in follow(2 + 1j, 0 * DRIVE, 40 * DRIVE) for x in some)


@pytest.mark.parametrize("head", [None, SQUARE], ids=["pair", "array"])
@pytest.mark.parametrize("pace", [-1, 0.5])
@pytest.mark.parametrize("path", [DRIVE[:60], 0.03 * np.arange(60)], ids=["sets off", "drives"])
def test_the_ellipse_covers_a_walker_whose_bearings_are_a_standing_talkers(head, pace, path):
    walker = 1 + 2.5j + pace * path
    tracks = follow(walker, path, head=head)
    assert any(x.position_m for some in tracks for x in some)
    assert not surely_wrong(tracks, walker)


def test_no_even_walk_gives_a_sure_wrong_position():
    rng, seconds, wrong = np.random.default_rng(0), 0.1 * np.arange(-35, 35), 0
    for _ in range(20):
        start, velocity = rng.uniform([2.5, 0.1], [4, 0.5]) * np.exp(2j * np.pi * rng.random(2))
        walker = 0.75 + start + velocity * seconds
        wrong += surely_wrong(follow(walker, head=SQUARE), walker)
    assert wrong < 0.03 * 20 * len(seconds)


def test_changes_of_course_rule_walkers_out_and_narrow_the_ellipse():
    there_and_back = np.concatenate([DRIVE[:60], 1.5 - DRIVE[10:60], DRIVE[10:60]])
    tracks = follow(0.7 + 2j, there_and_back, head=SQUARE)
    assert reach_m(tracks[-1][0]) < 0.7 < 1.5 < reach_m(tracks[55][0])


@pytest.mark.parametrize(("first_m", "last_m", "name"), [(3, 0.6, "0.5m"), (1.2, 4.2, "far")])
def test_a_talker_who_walks_up_or_off_after_the_base_has_stopped_is_followed(first_m, last_m, name):
    path = np.pad(DRIVE, (0, 120), "edge")
    walker = 1.5 + 1j * np.interp(np.arange(len(path)), [75, 105], [first_m, last_m])
    tracks = follow(walker, path, bias=0.6, head=SQUARE)
    assert tracks[70][0].distance_m == pytest.approx(first_m, rel=0.15)
    assert not surely_wrong(tracks, walker)
    assert tracks[-1][0].distance_m == pytest.approx(last_m, rel=0.25)
    assert tracks[-1][0].distance_class == name


def test_another_talker_on_the_same_bearing_does_not_inherit_the_distance():
    path = np.pad(DRIVE, (0, 80), "edge")
    talkers = 1.5 + np.where(np.arange(len(path)) < 90, 3j, 0.8j)
    tracks = follow(talkers, path, head=SQUARE, silent=range(70, 110))
    assert tracks[-1][0].distance_m == pytest.approx(0.8, rel=0.3)


@pytest.mark.parametrize("degrees_a_second", [20, 60])
def test_bearings_from_a_base_that_stands_say_nothing_of_the_range(degrees_a_second):
    angles = np.radians(degrees_a_second / 10 * np.arange(70))
    (last,) = follow(1.5 * np.exp(1j * angles), 0 * DRIVE, head=SQUARE)[-1]
    assert (last.distance_m, last.distance_spread) == pytest.approx((1.5, 0.5), rel=0.15)


def test_a_walker_who_went_far_in_a_silence_is_found_again():
    angles = np.radians(4 * np.arange(70))
    tracks = follow(1.5 * np.exp(1j * angles), 0 * DRIVE, head=SQUARE, silent=range(15, 45))
    assert max(tracks[-1], key=lambda x: x.last_heard).distance_m == pytest.approx(1.5, rel=0.3)


def test_driving_teaches_the_room_so_that_the_next_talker_is_right_at_once():
    room = Room()
    assert follow(2.8j, 0 * DRIVE, bias=0.4, room=room)[-1][0].distance_class == "1m"
    for last_id, talker in enumerate((0.7 + 2j, 1 - 3j, 0.5 + 1.2j), 1):
        follow(talker, bias=0.4, head=SQUARE, room=room, last_id=last_id)
    (last,) = follow(2.8j, 0 * DRIVE, bias=0.4, room=room)[-1]
    assert last.distance_m == pytest.approx(2.8, rel=0.15)


def test_a_reset_of_the_odometry_ends_the_position_of_a_silent_track_too():
    tracks = follow(2 + 1.5j, resets=np.arange(len(DRIVE)) > 65, silent=range(60, 70))
    assert (bool(tracks[64][0].position_m), tracks[-1][0].position_m) == (True, None)


def test_odometry_that_stops_and_resumes_from_zero_is_a_reset_and_no_turn():
    listener = Listener()
    for tenth in range(71):
        listener.add_odometry(tenth / 10, 0.03 * tenth, 0, 40)
    listener.add_odometry(7.5, 0, 0, 0)
    listener.add_odometry(7.6, 0.03, 0, 0)
    blocks = listener.intake.push(np.zeros((76 * 1600, 2)), RATE)
    assert [(x.pose.resets, x.yaw) for x in (blocks[68], blocks[-1])] == [(0, 40), (1, 40)]


def test_a_base_that_drives_on_through_a_gap_in_its_odometry_is_not_reset():
    path = BasePath()
    assert not any(path.add(x, 1.5 * x, 0, 90 * x) for x in (0, 0.1, 0.2, 0.3, 0.4, 1.0, 1.1))


def test_odometry_is_interpolated_and_a_leap_is_a_reset():
    path = BasePath()
    for seconds, x, yaw in ((0, 0, 179), (0.2, 0.1, -179), (0.1, 9, 0), (0.4, 7, -179)):
        path.add(seconds, x, 1, yaw)
    assert path.at(0.1) == pytest.approx((0.05, 1, 180, 0))
    assert (path.at(0.4).resets, path.at(1.0)) == (1, None)


@pytest.mark.parametrize(("head_yaw_deg", "roll_deg"), [(0, 0), (30, 0), (90, 180)])
def test_the_heads_pose_turns_with_the_base_and_a_neck_adds_its_yaw(head_yaw_deg, roll_deg):
    mounting = {"head_yaw_deg": head_yaw_deg, "head_roll_deg": roll_deg}
    intake = intake_for(ListenerConfig(head_x_m=0.4, head_y_m=0.1, **mounting))
    for time in (0, 0.1):
        intake.yaw.add_odometry(time, 90, (5, 2, 90))
        intake.yaw.add("yaw", time, 20)
    (block,) = intake.push(np.zeros((1600, 2)), 16_000)
    assert block.pose == pytest.approx((4.9, 2.4, 110 + head_yaw_deg, 0))
    assert block.yaw == (-110 if roll_deg else 110)


def test_onsets_measure_the_angle_to_a_degree():
    audio, meter = scene((voice(1, 2), 40), head=pair(0.15)), OnsetMeter.of(pair(0.15))
    response = sum(meter.measure(block).responses[0] for block in Intake(()).push(audio, RATE))
    assert np.degrees(np.arcsin(ONSET_SINES[response.argmax()])) == pytest.approx(40, abs=1)


def test_the_listener_places_a_talker_in_the_odometrys_frame():
    base, talker, rng = DRIVE - 0.75 + 0j, 0.8 + 1.8j, np.random.default_rng(0)
    source, still = Source(voice(1, 7), 0 * DRIVE, 1.0), 0 * DRIVE
    audio = render_driving(source, talker + still, base, pair(0.15), OFFICE, rng, still)
    listener = Listener(ListenerConfig(head=PAIR, head_x_m=0.3))
    for x, chunk in zip(
        base.real, np.split(audio.T + rng.normal(0, 1e-4, audio.T.shape), 70), strict=True
    ):
        listener.add_odometry(listener.time + 0.1, 10, 20 + x - 0.3, 90)
        (update,) = listener.push(chunk)
    assert abs(place_of(update.speakers[0]) - (10 + 20j + talker * 1j)) < 0.3


def test_a_driving_bag_is_scored_drawn_and_scored_again_as_recorded(biear, driving_bag, tmp_path):
    hearing = ("--head", PAIR, "--odometry-topic", "odom")
    saving = ("--output", tmp_path / "a", "--predictions", tmp_path / "said")
    assert "Positions: given in" in biear("evaluate", driving_bag, *hearing, *saving)[1]
    recorded = (tmp_path / "said", "--recorded", "--truth", driving_bag, "--output", tmp_path / "b")
    assert biear("evaluate", *recorded)[0] == 0
    first, second = (json.loads((tmp_path / x / "metrics.json").read_text()) for x in "ab")
    assert first["positions"]["given"] > 0.4
    assert first["positions"]["median_error_m"] < 0.4
    assert first["metres"]["median_factor"] < 1.3
    assert second["positions"] == pytest.approx(first["positions"], abs=0.01)
    assert "Positions from above" in (tmp_path / "a/index.html").read_text()
    lines = map(json.loads, biear("localize", driving_bag, *hearing, "--jsonl")[1].splitlines())
    assert {len(x["position_m"] or []) for line in lines for x in line["speakers"]} == {0, 2}


def test_a_table_may_give_the_truth_as_a_position(biear, driving_bag, tmp_path):
    with open_bag(driving_bag) as bag:
        messages = (message for *_, message in bag.messages(["/truth_positions"]))
        true = next(x for message in messages for x in message.positions)
    (tmp_path / "t.csv").write_text(f"start,end,id,x_m,y_m\n1,10,anna,{true.x},{true.y}\n")
    command = ("evaluate", driving_bag, "--head", PAIR, "--truth", tmp_path / "t.csv")
    assert "Set odometry_topic" in biear(*command, "--output", tmp_path)[2]
    assert biear(*command, "--output", tmp_path, "--odometry-topic", "odom")[0] == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["folded_f1"] > 0.7
    assert metrics["positions"]["median_error_m"] < 0.5


def test_transfer_on_a_bag_with_distances_writes_a_room(biear, tmp_path):
    options = ["--data", ROOT / "demo/voices", "--responses", PAIR, "--talkers", 1]
    biear("simulate", *options, "--seconds", 36, "--output", tmp_path / "bag")
    arguments = [tmp_path / "bag", "--head", PAIR, "--steps", 1, "--output", tmp_path / "run"]
    assert transfer.main(list(map(str, arguments))) == 0
    assert Listener(ListenerConfig(head=PAIR, room=str(tmp_path / "run/room.yaml"))).distances
    assert (tmp_path / "run/room.yaml").read_text().count("distance_m") >= 2


def test_a_bag_that_drives_past_a_talker_saves_a_room(biear, driving_bag, tmp_path):
    command = ("localize", driving_bag, "--head", PAIR, "--save-room", tmp_path / "room.yaml")
    status, _, error = biear(*command)
    assert (status, "there is no room to save" in error) == (2, True)
    assert biear(*command, "--odometry-topic", "odom")[0] == 0
    assert read_room(tmp_path / "room.yaml").clips[0].spread > 0
