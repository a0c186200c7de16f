"""Positions from a base that drives: the tracker on made-up bearings, and then whole bags."""

import cmath
import json
import math

import numpy as np
import pytest

from biear_ros import Listener, ListenerConfig
from biear_ros.bags.reading import open_bag
from biear_ros.ingest.intake import Intake
from biear_ros.ingest.odometry import BasePath
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.geometric import pair
from biear_ros.position.distance import Distance
from biear_ros.position.onset_meter import OnsetMeter
from biear_ros.position.stage import PositionStage
from biear_ros.position.triangulation import Triangulation
from biear_ros.simulation.driving import render_driving
from biear_ros.simulation.scenes import Source
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import ONSET_SINES, Block, Detection, Onsets, Pose
from biear_ros.units import fold
from biear_training.transfer import main as transfer
from scenery import OFFICE, RATE, ROOT, scene, voice

PAIR = "pair:0.15"
DRIVE = np.clip(np.arange(-10, 60), 0, 50) * 0.03  # It waits for a second, and then drives 1.5 m.


def follow(talker, path=DRIVE, yaws=0.0, heard=None, head=None, silent=(), resets=0, **settings):
    """The tracks after each update. A place is a complex number, and may be one for each update."""
    head = head or pair(0.15)
    config, distances, tracks = ListenerConfig(**settings), {}, []
    tracker = Tracker(config, head)
    positions = PositionStage(config.mounting_yaw_deg, head, distances)
    silence = np.zeros((len(head.labels), 1600), np.float32)
    moments = np.broadcast_arrays(talker, path + 0j, yaws, resets)
    for index, (place, base, yaw, frame) in enumerate(zip(*moments, strict=True)):
        pose = Pose(base.real, base.imag, float(yaw), frame)
        block = Block(
            number=index + 1, audio=silence, yaw=float(yaw), evidence_yaw=float(yaw), pose=pose
        )
        azimuth = (
            math.degrees(cmath.phase(place - base)) - yaw - settings.get("mounting_yaw_deg", 0)
        )
        if head.symmetric:
            found = Detection(fold(azimuth), 0.5, 0.5, 0.95, 1, 1, -30)
        else:
            found = Detection(azimuth, 1, 0.5, 0.95, 1, 1, -30, has_mirror=False)
        tracker.predict(block, positions.step(block))
        tracker.update(block, [] if index in silent else [found])
        tracker.observe(positions.sight(block, tracker.states, tracker.turning))
        distances |= {x.id: Distance(heard or abs(place - base), 0.35) for x in tracker.states}
        tracks.append([positions.placed(x, pose) for x in tracker.report(block)])
    return tracks


def place_of(track):
    return complex(*track.position_m)


@pytest.mark.parametrize("talker", [2 + 1.5j, -0.8 - 1.6j])
def test_driving_past_gives_a_position_and_the_side(talker):
    tracks = follow(talker)
    (last,) = tracks[-1]
    assert not any(x.position_m for some in tracks[:25] for x in some)
    assert abs(place_of(last) - talker) < 0.25
    assert (last.id, last.front_back_ambiguous) == (1, False)
    assert last.azimuth_deg == pytest.approx(np.angle(talker - 1.5, deg=True), abs=3)
    assert last.distance_m == pytest.approx(abs(talker - 1.5), rel=0.15)
    assert 0.08 < last.distance_spread < 0.3
    covariance = np.reshape(last.position_covariance, (2, 2))
    error = np.subtract(last.position_m, (talker.real, talker.imag))
    assert error @ np.linalg.solve(covariance, error) < 5.991  # It is within the 95% ellipse.


def test_an_array_and_a_mounting_yaw_give_the_same_position():
    (last,) = follow(0.7 + 2j, head=load_array("array:respeaker_usb"), mounting_yaw_deg=130)[-1]
    assert abs(place_of(last) - (0.7 + 2j)) < 0.2


def test_a_pair_that_lies_along_the_path_cannot_tell_left_from_right():
    (last,) = follow(0.7 + 2j, mounting_yaw_deg=90)[-1]
    assert (last.position_m, last.front_back_ambiguous) == (None, True)


def test_a_silent_talker_moves_with_the_parallax_and_keeps_their_id():
    tracks = follow(1.6 + 1.1j, silent=range(14, 55))
    assert tracks[54][0].azimuth_deg > 60
    assert [x.id for x in tracks[-1]] == [1]


def test_a_base_that_only_turns_gives_no_position():
    assert not any(x.position_m for some in follow(2 + 1j, 0 * DRIVE, 40 * DRIVE) for x in some)


def test_a_talker_who_walks_while_the_base_stands_gets_no_position():
    walker = 1.5 + 2j - 0.02 * np.arange(len(DRIVE) + 20)
    path = np.append(np.zeros(20), DRIVE)
    assert not any(x.position_m for some in follow(walker, path, heard=1.3)[:70] for x in some)


def test_a_talker_who_seems_far_nearer_than_they_sound_is_a_walker():
    walker = 2.5 + 3j - 2 * DRIVE
    assert not any(x.position_m for some in follow(walker) for x in some)
    assert follow(walker, heard=1.1)[-1][0].position_m


def test_bearings_that_no_place_explains_give_no_position():
    weaving = 2 + 1.5j + 0.7j * np.sin(6 * DRIVE)
    assert not follow(weaving)[-1][0].position_m


@pytest.mark.parametrize(("jitter", "placed"), [(0, True), (0.1, False)])
def test_onsets_that_no_place_explains_give_no_position(jitter, placed):
    triangulation, talker = Triangulation(), 2 + 1.5j
    for step, x in enumerate(np.arange(0, 1.5, 0.11)):
        head, angle = Pose(x, 0, 0, 0), cmath.phase(talker - x)
        found = Detection(math.degrees(angle), 0.9, 0.5, 0.95, 1, 1, -30)
        response = np.cos(8 * (ONSET_SINES - math.sin(angle) - jitter * (-1) ** step))
        triangulation.add(head, found, None, 0.9)
        triangulation.add_onsets(head, Onsets(20 * response[None], 20, np.array([[0.0, 1, 0]])))
    assert bool(triangulation.place) == placed


def test_a_reset_of_the_odometry_ends_the_position():
    tracks = follow(2 + 1.5j, resets=np.arange(len(DRIVE)) > 65)
    assert (bool(tracks[64][0].position_m), tracks[-1][0].position_m) == (True, None)


def test_odometry_is_interpolated_and_a_leap_is_a_reset():
    path = BasePath()
    for seconds, x, yaw in ((0, 0, 179), (0.2, 0.1, -179), (0.1, 9, 0), (0.4, 7, -179)):
        path.add(seconds, x, 1, yaw)
    assert path.at(0.1) == pytest.approx((0.05, 1, 180, 0))
    assert (path.at(0.4).resets, path.at(1.0)) == (1, None)


def test_the_heads_offset_turns_with_the_base_and_a_neck_adds_its_yaw():
    listener = Listener(ListenerConfig(head_x_m=0.4, head_y_m=0.1))
    for time in (0, 0.1):
        listener.add_odometry(time, 5, 2, 90)
        listener.add_yaw(time, 20)
    (block,) = listener.intake.push(np.zeros((1600, 2)), 16_000)
    assert block.pose == pytest.approx((4.9, 2.4, 110, 0))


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


@pytest.mark.parametrize(("ahead", "x_m"), [(0.999, 2), (0.001, -2)])
def test_the_sound_chooses_the_side_where_the_path_cannot(ahead, x_m):
    triangulation = Triangulation()
    for y_m in np.arange(0, 2, 0.03):
        found = Detection(math.degrees(math.atan2(1 - y_m, 2)), 0.5, 0.5, 0.95, 1, 1, -30)
        triangulation.add(Pose(0, y_m, 0), found, Distance(2.2, 0.35), ahead)
    assert triangulation.place.position == pytest.approx((x_m, 1), abs=0.25)
