"""Arrays and positions, over DDS."""

import json
import math

import numpy as np
import pytest

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import PositionArray
from visualization_msgs.msg import MarkerArray

from biear_ros.config import BodyConfig
from biear_ros.microphones.array_loading import load_array
from biear_ros.nodes.body_output import followers_settings
from scenery import RATE, array_scene, voice

USB = "array:respeaker_usb"


def test_the_node_hears_an_array_and_names_its_dead_microphone(robot):
    audio = array_scene(load_array(USB), (voice(1, 3), 160), elevation=35) * [1, 1, 0, 1, 1, 1]
    drawn = robot.collect(MarkerArray, "localizer/markers")
    robot.start(head=USB)
    robot.microphone(channels=6)
    for chunk in np.split(audio.astype("<f4"), 3 * RATE // 400):
        robot.send(chunk.tobytes())
    robot.until(lambda: len(robot.heard) == 30 and drawn and len(drawn[-1].markers) > 1)
    (speaker,) = robot.heard[-1].speakers
    assert np.degrees([speaker.azimuth, speaker.elevation]) == pytest.approx([160, 35], abs=12)
    assert drawn[-1].markers[-1].pose.position.z > 0.5
    robot.until(lambda: "Channel 2 is silent. It is left out" in robot.log)


def test_a_live_replay_publishes_draws_and_scores_positions(robot, driving_bag, tmp_path):
    positions = robot.collect(PositionArray, "positions")
    drawn = robot.collect(MarkerArray, "localizer/markers")
    settings = followers_settings(BodyConfig(odometry_topic="odom"))
    robot.start(head="pair:0.15", **{name: x for name, x in settings.items() if x})
    replay = {"path": str(driving_bag), "head": "pair:0.15", "odometry_topic": "odom"}
    evaluator = robot.start("evaluator", output="live", audio=False, **replay)
    robot.until(lambda: evaluator.poll() is not None)
    assert (
        json.loads((tmp_path / "live/metrics.json").read_text())["positions"]["median_error_m"]
        < 0.4
    )
    placed = [
        (x, message.header) for message in positions for x in message.positions if x.has_position
    ]
    assert {header.frame_id for _, header in placed} == {"odom"}
    assert all(
        x.distance > 0 and x.covariance[0] > 0 for x, _ in placed if not math.isnan(x.distance)
    )
    discs = [x for message in drawn for x in message.markers if x.ns == "positions"]
    assert (discs[-1].header.frame_id, discs[-1].pose.position.x) == ("odom", placed[-1][0].x)
