"""A robot that turns and talks, over DDS."""

import json

import numpy as np
from biear_ros.msg import SpeakerArray
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from biear_ros.config import BodyConfig
from biear_ros.microphones.geometric import pair
from biear_ros.nodes.body_output import followers_settings
from biear_training.benchmark.facing import Talk, seconds_to_face
from scenery import OFFICE, voice


def test_the_example_faces_a_talker_ahead_and_then_one_behind():
    talk = Talk("pair:0.15", pair(0.15), OFFICE, np.array([40.0, 160.0]), voice(1, 8))
    assert max(seconds_to_face(talk, told=True)) < 3.5


def test_a_live_replay_turns_and_falls_silent_as_evaluate_does(robot, turning_bag, biear, tmp_path):
    biear("evaluate", turning_bag, "--joint", "head_yaw", "--output", tmp_path / "direct")
    settings = followers_settings(BodyConfig(joint="head_yaw"))
    robot.start(max_lag=0.0, **{name: x for name, x in settings.items() if x})
    evaluator = robot.start("evaluator", path=str(turning_bag), output="live", joint="head_yaw")
    robot.until(lambda: evaluator.poll() is not None)
    direct, live = (
        json.loads((tmp_path / x / "metrics.json").read_text()) for x in ("direct", "live")
    )
    assert abs(live["f1"] - direct["f1"]) < 0.01
    assert live["self_speech_seconds"] == direct["self_speech_seconds"]
    assert live["motion_compensated_seconds"] > 11.5


def test_a_latched_flag_and_a_missing_joint_are_reported(robot, two_talkers):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    flag = robot.node.create_publisher(Bool, "robot_speaking", latched)
    flag.publish(Bool(data=True))
    robot.start(joint="neck")
    robot.until(lambda: "Nothing publishes" in robot.status("localizer: motion")["message"])
    joints = robot.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
    robot.microphone()

    def answered(condition):
        joints.publish(JointState(name=["pan"], position=[0.0]))
        robot.send(two_talkers[:320].tobytes())
        return condition()

    robot.until(lambda: answered(lambda: robot.messages[-1].status == SpeakerArray.SELF_SPEECH))
    robot.until(lambda: answered(lambda: ": pan" in robot.status("localizer: motion")["message"]))
    flag.publish(Bool(data=False))
    robot.until(lambda: answered(lambda: robot.messages[-1].status == SpeakerArray.OK))
    assert not any(message.motion_compensated for message in robot.messages)
