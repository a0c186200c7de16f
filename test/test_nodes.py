"""The installed executables, each in its own process, over real DDS."""

import math
import time

import numpy as np
import pytest
import soundfile

from scenery import RATE, ROOT, hear, scene, voice

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import SpeakerArray
from geometry_msgs.msg import PoseArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import QoSProfile, ReliabilityPolicy
from visualization_msgs.msg import Marker, MarkerArray

from biear_ros.models.card import Card, FrontEndConfig
from biear_ros.models.checkpoint import new_model, save_checkpoint
from robot import PATIENCE_SECONDS, START_SECONDS, frozen


@pytest.fixture(params=["synthetic", "real"])
def voices(request):
    if request.param == "synthetic":
        return voice(1, 3), voice(2, 3)
    folder = request.getfixturevalue("kit") / "speech/librispeech"
    names = ("1034-121119-0000.opus", "103-1240-0000.opus")
    clips = [soundfile.read(folder / name, dtype="float32")[0][RATE : 4 * RATE] for name in names]
    return [0.05 * clip / clip.std() for clip in clips]


def degrees(message):
    return sorted(math.degrees(s.azimuth) for s in message.speakers if s.active)


def test_silence_one_talker_two_talkers_and_ctrl_c(robot, voices):
    localizer = robot.start(params_file=ROOT / "config/localizer.yaml")
    robot.microphone()
    assert not any(message.speakers for message in robot.play(np.zeros((RATE, 2))))
    assert degrees(robot.play(scene((voices[0], 90)))[-1]) == pytest.approx([90], abs=10)
    robot.play(np.zeros((2 * RATE, 2)))
    last = robot.play(scene((voices[0], 40), (voices[1], -30)))[-1]
    assert degrees(last) == pytest.approx([-30, 40], abs=5)

    assert (last.header.frame_id, last.header.stamp.sec, last.header.stamp.nanosec) == (
        "head_link",
        START_SECONDS + 9,
        0,
    )
    assert math.isnan(last.speakers[0].elevation)
    assert len(last.q.left) == len(last.q.right) == 10 * len(last.q.centre_frequencies) == 1000
    assert robot.interrupt(localizer) == 0
    assert "Traceback" not in robot.log


@pytest.mark.parametrize(
    ("chunk_bytes", "topic", "reliability"),
    [
        (1001, "audio/audio_stamped", ReliabilityPolicy.RELIABLE),
        (100_000, "audio/audio", ReliabilityPolicy.RELIABLE),
        (6400, "audio/audio", ReliabilityPolicy.BEST_EFFORT),
    ],
)
def test_any_chunks_give_the_librarys_result(robot, two_talkers, chunk_bytes, topic, reliability):
    robot.start()
    robot.microphone(topic, QoSProfile(depth=1000, reliability=reliability))
    for message, update in zip(
        robot.play(two_talkers, chunk_bytes), hear(two_talkers), strict=True
    ):
        expected = [
            (t.id, t.active, np.float32(math.radians(t.azimuth_deg))) for t in update.speakers
        ]
        assert [(s.id, s.active, s.azimuth) for s in message.speakers] == expected
        np.testing.assert_array_equal(message.q.right, update.q[1].ravel())
    assert len(expected) == 2


def test_a_marker_goes_with_its_track(robot):
    markers = robot.collect(MarkerArray, "localizer/markers")
    poses = robot.collect(PoseArray, "localizer/poses")
    robot.start(track_lifetime=2, publish_q=False)
    robot.microphone()
    robot.until(lambda: markers and poses)
    last = robot.play(scene((voice(2, 5, [(0, 2)]), 60)))[-1]
    robot.until(lambda: any(array.markers[0].header == last.header for array in markers))
    assert (last.speakers, len(last.q.left)) == ([], 0)
    assert any(marker.type == Marker.ARROW for array in markers for marker in array.markers[1:])
    assert [marker.action for marker in markers[-1].markers] == [Marker.DELETEALL]
    turns = [2 * math.asin(pose.orientation.z) for array in poses for pose in array.poses]
    assert math.degrees(np.median(turns)) == pytest.approx(60, abs=5)


@pytest.mark.parametrize(
    ("driver", "cause", "remedy"),
    [
        ({"coding_format": "mp3", "channels": 1}, "mp3", "format:=wave channels:=2"),
        ({"channels": 1}, "mono", "format:=wave channels:=2"),
        ({"info": False}, "audio_info", "sample_format"),
    ],
)
def test_unusable_audio_is_named_once(robot, driver, cause, remedy):
    robot.start()
    robot.microphone(**driver)
    robot.node.create_timer(0.05, lambda: robot.send(bytes(3200)))
    robot.until(lambda: [m.status for m in robot.messages[-3:]] == [SpeakerArray.BAD_INPUT] * 3)
    detail = robot.messages[-1].detail
    assert cause in detail
    assert remedy in detail
    assert robot.log.count(detail) == 1
    assert not robot.heard


def test_parameters_stand_in_for_audio_info(robot, two_talkers):
    robot.start(sample_format="F32LE", sample_rate=RATE, channel_count=2, channels=[1, 0])
    robot.microphone(info=False)
    assert degrees(robot.play(two_talkers)[-1]) == pytest.approx([-50, 30], abs=5)


def test_the_wrong_topic_names_the_one_with_audio(robot):
    robot.start(audio_topic="mic")
    robot.start("player", path=str(ROOT / "demo/clip.flac"))
    robot.until(
        lambda: f"audio on {robot.namespace}/audio/audio_stamped: set audio_topic" in robot.log
    )
    robot.until(lambda: robot.messages)
    assert robot.messages[-1].status == SpeakerArray.NO_AUDIO
    assert f"{robot.namespace}/mic" in robot.messages[-1].detail


@pytest.mark.parametrize(
    ("executable", "parameters", "cause"),
    [
        ("localizer", {"model": str(ROOT / "README.md")}, "not a biear_ros checkpoint"),
        ("localizer", {"head": "absent.sofa"}, "does not exist"),
        ("localizer", {"threshold": "high"}, "must be a number"),
        ("player", {"path": "absent.wav"}, "does not exist"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_one_message(robot, executable, parameters, cause):
    assert robot.start(executable, **parameters).wait(PATIENCE_SECONDS) == 2
    assert robot.log.count(cause) == 1
    assert "Traceback" not in robot.log


def test_a_lifecycle_manager_can_take_over(robot, two_talkers):
    def change(transition):
        return robot.call(
            ChangeState, "localizer/change_state", transition=Transition(id=transition)
        ).success

    robot.start(autostart=False)
    assert change(Transition.TRANSITION_CONFIGURE)
    assert not robot.messages
    assert change(Transition.TRANSITION_ACTIVATE)
    robot.microphone()
    assert robot.play(two_talkers)[-1].speakers
    assert change(Transition.TRANSITION_DEACTIVATE)
    robot.until(lambda: not robot.publisher.get_subscription_count())
    assert change(Transition.TRANSITION_CLEANUP)


def test_the_player_goes_on_at_its_pace_after_a_stall(robot, wav, two_talkers):
    robot.start(max_lag=0.0)
    robot.until(lambda: robot.messages)
    player = robot.start("player", path=str(wav(np.vstack([two_talkers[: 2 * RATE]] * 2))))
    robot.until(lambda: robot.heard)
    with frozen(player):
        time.sleep(4)
    resumed = time.monotonic()
    robot.until(lambda: len(robot.heard) == 40)
    assert time.monotonic() - resumed > 2  # A slow machine only makes this longer.


def test_the_player_plays_a_file_to_the_papers_back_end_and_ends(robot, wav, two_talkers, tmp_path):
    card = Card("sectors", FrontEndConfig())
    save_checkpoint(new_model(card), card, tmp_path / "sectors.safetensors")
    robot.start(model="sectors.safetensors")
    robot.until(lambda: robot.messages)
    player = robot.start("player", path=str(wav(two_talkers[:RATE])))
    robot.until(lambda: len(robot.heard) == 10)
    assert player.wait(PATIENCE_SECONDS) == 0
