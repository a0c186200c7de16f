"""Arrays and positions, over DDS."""

import json
import math

import numpy as np
import pytest

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import Position, PositionArray, Speaker
from biear_ros.srv import SaveRoom
from visualization_msgs.msg import MarkerArray

from biear_ros.config import BodyConfig
from biear_ros.examples.turn_to_speaker import mouth
from biear_ros.microphones.array_loading import load_array
from biear_ros.nodes.body_output import followers_settings
from biear_ros.nodes.markers import point_of
from biear_ros.position.room_file import read_room
from scenery import RATE, array_scene, scene, voice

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
    position, header = placed[-1]

    def discs():
        markers = (x for message in drawn for x in message.markers)
        return [x for x in markers if x.ns == "positions" and x.header == header]

    robot.until(discs)
    assert discs()[-1].pose.position.x == position.x


def test_a_sensors_distance_is_taken_and_the_room_is_saved(robot, tmp_path):
    positions = robot.collect(PositionArray, "positions")
    sensor = robot.node.create_publisher(PositionArray, "known_distances", 10)
    robot.start()
    robot.connect()
    robot.until(sensor.get_subscription_count)
    path = str(tmp_path / "room.yaml")
    assert "no room to save" in robot.call(SaveRoom, "localizer/save_room", path=path).message
    for chunk in np.split(scene((voice(1, 4), 30)), 8):
        known = [Position(id=1, distance=4.0), Position(id=7, distance=-1.0)]
        sensor.publish(PositionArray(positions=known))
        robot.play(chunk)
    robot.until(lambda: len(positions) == 40)
    assert positions[-1].positions[0].distance == pytest.approx(4, rel=0.1)
    assert "known_distances: A distance of -1" in robot.log
    assert robot.call(SaveRoom, "localizer/save_room", path=path).success
    assert read_room(tmp_path / "room.yaml").clips[-1].distance_m == pytest.approx(4, rel=0.1)
    assert not robot.call(SaveRoom, "localizer/save_room", path=str(tmp_path)).success


def test_a_voices_frame_and_look_at_have_the_metres_and_the_elevation():
    speaker = Speaker(azimuth=math.pi / 2, elevation=math.radians(30))
    heard, placed = Position(distance=2.0), Position(distance=3**0.5, has_position=True)
    for point in (f(speaker, x) for f in (point_of, mouth) for x in (heard, placed)):
        assert (point.x, point.y, point.z) == pytest.approx((0, 3**0.5, 1), abs=1e-6)
