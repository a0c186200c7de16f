"""A robot that turns and talks, in bags."""

import json
import math
from operator import itemgetter

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from biear_ros.audio.pcm import nanoseconds
from biear_ros.bags.reading import open_bag
from biear_ros.bags.writing import new_bag
from biear_ros.cli.main import main
from biear_ros.config import ListenerConfig, StreamConfig, read_parameter_file
from biear_ros.evaluation.evaluate import find_truth
from biear_ros.ingest.recordings import open_recording
from biear_ros.microphones.sofa import read_head
from biear_ros.simulation.recording import START_NS
from biear_training.transfer import labelled
from scenery import ROOT, generic

TYPES = get_typestore(Stores.ROS2_JAZZY).types
TIME = itemgetter(1)


def rewritten(source, path, change):
    """`change` gives the (topic, delay in ns, message) that stand for a JointState."""
    with open_bag(source) as old, new_bag(path) as new:
        names = ["/audio/audio_stamped", "/audio/audio_info", "/joint_states", "/robot_speaking"]
        for topic, time, message in old.messages([*names, "/truth"]):
            for name, delay, x in change(message) if topic == names[2] else [(topic, 0, message)]:
                new.write(name, time + delay, x)
    return path


def odometry(header, yaw):
    def make(name, *values):
        return TYPES[f"geometry_msgs/msg/{name}"](*values)

    turned = make("Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    pose, zero = make("Pose", make("Point", 0.0, 0.0, 0.0), turned), make("Vector3", 0.0, 0.0, 0.0)
    return TYPES["nav_msgs/msg/Odometry"](
        header,
        "base_link",
        make("PoseWithCovariance", pose, np.zeros(36)),
        make("TwistWithCovariance", make("Twist", zero, zero), np.zeros(36)),
    )


def evaluate(biear, bag, folder, *options):
    status, _, errors = biear("evaluate", bag, "--output", folder, *options)
    assert status == 0, errors
    return json.loads((folder / "metrics.json").read_text())


def test_evaluate_honours_the_joint_and_the_flag(biear, turning_bag, tmp_path):
    told = evaluate(biear, turning_bag, tmp_path, "--joint", "head_yaw")
    assert (told["motion_compensated_seconds"], told["self_speech_seconds"]) == (12, 3.1)
    assert told["heard"]["speakers"]["tracks"] == 1
    untold = evaluate(biear, turning_bag, tmp_path, "--robot-speaking-topic", "")
    assert told["f1"] > max(untold["f1"] + 0.15, 0.9)
    assert "--joint" in untold["warnings"][0]


def test_where_the_talker_stood_is_truth_enough(biear, turning_bag, tmp_path):
    with open_bag(turning_bag) as bag:
        talker = [x.speakers[0] for *_, x in bag.messages(["/truth"]) if x.speakers]
    stood = math.degrees(talker[0].azimuth)  # The head has not turned yet.
    spans = {nanoseconds(x.active_since): nanoseconds(x.last_heard) for x in talker}
    times = (np.array(list(spans.items())) - START_NS) / 1e9
    rows = "".join(f"{start},{end},anna,{stood}\n" for start, end in times)
    (room := tmp_path / "room.csv").write_text("start,end,id,room_azimuth_deg\n" + rows)
    (head := tmp_path / "head.csv").write_text("start,end,id,azimuth_deg\n" + rows)
    told = ["--joint", "head_yaw", "--predictions", tmp_path / "heard"]
    found = evaluate(biear, turning_bag, tmp_path, *told, "--truth", room)
    assert (found["folded_f1"] > 0.9, found["warnings"]) == (True, [])

    # The same reports are scored again, against the bag's own truth and the wrong column.
    with open_bag(turning_bag) as old, open_bag(told[-1]) as heard, new_bag(tmp_path / "b") as both:
        names = ["/audio/audio_stamped", "/audio/audio_info", "/joint_states", "/truth"]
        for message in sorted([*old.messages(names), *heard.messages(["/speakers"])], key=TIME):
            both.write(*message)
    again = [biear, tmp_path / "b", tmp_path, "--recorded", "--joint", "head_yaw"]
    assert evaluate(*again)["error_deg"] == pytest.approx(found["error_deg"], abs=0.01)
    assert "room_azimuth_deg" in evaluate(*again, "--truth", head)["warnings"][0]
    status, _, error = biear("evaluate", turning_bag, "--truth", room, "--output", tmp_path)
    assert (status, "--joint" in error) == (2, True)


def test_a_late_reversed_neck_on_a_turning_base_is_the_same_turn(biear, turning_bag, tmp_path):
    def split(state):
        yaw = state.position[0]
        state.name, state.position = ["wheel", "neck"], np.array([9.0, yaw])
        base = odometry(state.header, 2 * yaw + 3)  # it wraps
        return [("/r1/joint_states", 200_000_000, state), ("/r1/odom", 0, base)]

    def azimuths(bag, *options):
        lines = map(json.loads, biear("localize", bag, "--jsonl", *options)[1].splitlines())
        return [x["azimuth_deg"] for line in lines for x in line["speakers"]]

    bag = rewritten(turning_bag, tmp_path / "bag", split)
    both = azimuths(bag, "--joint", "neck", "--joint-sign", -1, "--odometry-topic", "odom")
    assert len(both) > 100
    assert both == pytest.approx(azimuths(turning_bag, "--joint", "head_yaw"), abs=0.2)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--joint", "neck"], "Choose from: head_yaw"),
        (["--joint", "head_yaw", "--joint-topic", "x"], "Choose from /joint_states"),
        (["--odometry-topic", "odom"], "Record it too"),
        (["--robot-speaking-topic", "tts"], "Choose from /robot_speaking"),
        (["--joint-sign", 2], "1 or -1"),
    ],
)
def test_what_the_bag_lacks_is_named(biear, turning_bag, options, remedy):
    status, _, errors = biear("localize", turning_bag, *options)
    assert status == 2
    assert remedy in errors


def test_other_nodes_joints_are_no_typo_of_ours(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("/**:\n  ros__parameters: {joints: [a], odom_topic: odom, joint: neck}\n")
    assert read_parameter_file(path).joint == "neck"


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """From 0° to 285°, so the loudspeaker is never between 0° and 75°."""
    bag = tmp_path_factory.mktemp("steps") / "bag"
    options = ["--data", ROOT / "demo/voices", "--scene", "calibration", "--seconds", 48]
    assert main(["simulate", *map(str, options), "--output", str(bag)]) == 0
    return bag


@pytest.mark.parametrize("offset", [0, 40])
def test_a_head_is_calibrated_wherever_the_loudspeaker_stood(biear, steps, tmp_path, offset):
    def shift(state):
        state.position = state.position + math.radians(offset)
        return [("/joint_states", 0, state)]

    bag, head = rewritten(steps, tmp_path / "bag", shift), tmp_path / "head.sofa"
    status, output, _ = biear("calibrate", bag, "--joint", "head_yaw", "--output", head)
    assert status == 0
    assert float(output.split("is at ")[1].split("°")[0]) == pytest.approx(offset, abs=3)
    hole = output.split("angle: ")[1].replace("°", "").strip(".\n").split(" to ")
    assert list(map(float, hole)) == pytest.approx([0, 75], abs=3)
    assert np.abs(read_head(head).delays - generic().delays)[180:].mean() < 4e-5


def test_calibration_names_what_is_wrong(biear, steps, turning_bag, tmp_path):
    def in_degrees(state):
        state.position = np.degrees(state.position)
        return [("/joint_states", 0, state)]

    degrees = rewritten(steps, steps.parent / "degrees", in_degrees)
    backwards = ["--joint", "head_yaw", "--joint-sign", -1]
    for bag, options, remedy in (
        (degrees, ["--joint", "head_yaw"], "radians"),
        (steps, [*backwards, "--loudspeaker-deg", 0], "(--joint-sign 1)"),
        (steps, [], "--joint"),
        (steps, backwards, "turns the other way"),
        (turning_bag, ["--joint", "head_yaw"], "resting angles"),
    ):
        status, _, errors = biear("calibrate", bag, *options, "--output", tmp_path / "head.sofa")
        assert status == 2
        assert remedy in errors
    assert not list(tmp_path.iterdir())


def test_transfer_turns_truth_in_the_rooms_frame_with_the_head(turning_bag, tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "LEAST_UPDATES", 10)
    (table := tmp_path / "room.csv").write_text("start,end,id,room_azimuth_deg\n0,600,anna,40\n")
    with open_bag(turning_bag) as old, new_bag(silent := tmp_path / "silent") as new:
        for message in old.messages(["/audio/audio_stamped", "/audio/audio_info", "/joint_states"]):
            new.write(*message)
    with open_recording(silent, StreamConfig(joint="head_yaw")) as recording:
        parts = labelled.from_recording(
            recording, find_truth(recording, table, ""), ListenerConfig(), tmp_path
        )
    azimuths = np.concatenate([part.rows["azimuth"] for part in parts.values()])
    assert azimuths[0] == pytest.approx(40, abs=1)
    assert np.ptp(azimuths) > 30
