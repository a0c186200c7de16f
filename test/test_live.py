"""The localizer on a robot: drivers' habits, falling behind, diagnostics and tuning."""

import itertools
import math
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from scenery import RATE, ROOT

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import Speaker, SpeakerArray, TargetTrack
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter

from biear_ros.nodes import markers, watch
from biear_ros.nodes.pace import Pace
from biear_training.benchmark.fuzz import encode
from robot import FREEZE_SECONDS, START_SECONDS, Robot, frozen, plain_environment

OTHER = ROOT / ".workspace/other/install/audio_common_msgs"
# As mgonzs13's audio_capturer_node publishes.
OTHER_DRIVER = """
import sys, time, rclpy
from audio_common_msgs.msg import AudioStamped
from rclpy.qos import qos_profile_sensor_data
rclpy.init(args=[])
node = rclpy.create_node("capturer", namespace=sys.argv[1])
publisher = node.create_publisher(AudioStamped, "audio", qos_profile_sensor_data)
data = open(sys.argv[2], "rb").read()
for start in list(range(0, len(data), 2048)) * 100:
    message = AudioStamped()
    message.header.stamp, info = node.get_clock().now().to_msg(), message.audio.info
    info.format, info.channels, info.rate, info.chunk = 8, 2, 16000, 512
    message.audio.audio_data.int16_data.frombytes(data[start : start + 2048])
    time.sleep(0.032)
    publisher.publish(message)
"""
# As whisper_ros's silero_vad_node subscribes. It prints the first chunk that is not silent.
OTHER_CONSUMER = """
import sys, rclpy
from audio_common_msgs.msg import AudioStamped
from rclpy.qos import qos_profile_sensor_data
def take(message):
    info, samples = message.audio.info, message.audio.audio_data.int16_data
    if any(samples):
        print(info.format, info.channels, info.rate, info.chunk, len(samples))
        sys.exit()
rclpy.init(args=[])
node = rclpy.create_node("vad", namespace=sys.argv[1])
node.create_subscription(AudioStamped, "audio/in", take, qos_profile_sensor_data)
rclpy.spin(node)
"""


def degrees(message):
    return sorted(math.degrees(s.azimuth) for s in message.speakers if s.active)


def hears_both(robot):
    return any(degrees(x) == pytest.approx([-30, 50], abs=5) for x in robot.heard[-3:])


@pytest.fixture
def other_flavour():
    if not OTHER.exists():
        pytest.skip("needs the other audio_common_msgs: run `make test`")
    [packages] = OTHER.glob("**/python3*/*-packages")
    first = {"AMENT_PREFIX_PATH": OTHER, "LD_LIBRARY_PATH": OTHER / "lib", "PYTHONPATH": packages}
    return {name: f"{path}:{os.environ.get(name, '')}" for name, path in first.items()}


def test_the_other_flavour_is_heard_or_else_named(robot, other_flavour, two_talkers, tmp_path):
    (tmp_path / "audio.raw").write_bytes(encode(two_talkers, "S16LE"))
    command = [sys.executable, "-c", OTHER_DRIVER, robot.namespace, tmp_path / "audio.raw"]
    robot.processes.append(subprocess.Popen(command, env=plain_environment() | other_flavour))
    wrong = robot.start()
    robot.until(lambda: robot.messages and "has the other one" in robot.messages[-1].detail)
    wrong.kill()
    robot.start(environment=other_flavour, max_lag=1.0)
    robot.until(lambda: hears_both(robot))


def test_the_player_speaks_the_other_flavour_too(robot, other_flavour, wav, two_talkers):
    robot.start(environment=other_flavour)
    robot.until(lambda: robot.messages)
    robot.start("player", environment=other_flavour, path=str(wav(two_talkers)), speed=2)
    robot.until(lambda: hears_both(robot))


def test_the_focus_can_be_remapped_to_whisper_ros(robot, other_flavour, wav, two_talkers):
    command = [sys.executable, "-c", OTHER_CONSUMER, robot.namespace]
    environment = plain_environment() | other_flavour
    consumer = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    robot.processes.append(consumer)
    robot.start(environment=other_flavour, remap="focus/audio:=audio/in")
    robot.until(lambda: robot.messages)
    robot.start("player", environment=other_flavour, path=str(wav(np.tile(two_talkers, (5, 1)))))
    robot.until(lambda: consumer.poll() is not None)
    assert consumer.communicate()[0].split() == ["8", "1", "16000", "512", "512"]  # 8 is paInt16.


def test_audio_info_may_be_late_volatile_and_change(robot, two_talkers):
    robot.start()
    robot.microphone(latched=False)
    robot.send(two_talkers[:RATE].tobytes())
    robot.until(lambda: robot.publisher.wait_for_all_acked(Duration(seconds=1)))
    assert not robot.heard
    robot.until(robot.info.get_subscription_count)
    robot.describe()
    robot.until(lambda: len(robot.heard) == 10)

    robot.describe(sample_format="S16LE", channels=4)
    robot.until(lambda: robot.status("localizer: input")["format"] == "S16LE 16000 Hz 4 ch")
    for chunk in np.split(two_talkers[RATE:], 30):
        robot.send(encode(np.hstack([chunk, chunk]), "S16LE"))
    timer = robot.node.create_timer(0.1, lambda: robot.send(bytes(8)))
    robot.until(lambda: "has 4 channels" in robot.messages[-1].detail)
    timer.cancel()

    robot.describe(sample_format="S32LE")
    robot.until(lambda: robot.status("localizer: input")["format"].startswith("S32LE"))
    for chunk in np.split(two_talkers[RATE:], 30):
        robot.send(encode(chunk, "S32LE"))
    robot.until(lambda: len(robot.heard) == 40)
    assert hears_both(robot)


def test_a_node_that_falls_behind_drops_old_audio_and_counts_it(robot, two_talkers):
    localizer = robot.start(max_lag=0.2)
    robot.microphone()
    robot.play(two_talkers[:1600], chunk_bytes=12_800)
    with frozen(localizer):
        for number, chunk in enumerate(np.split(two_talkers[1600 : 3 * RATE], 29)):
            robot.send(chunk.tobytes())
            time.sleep(FREEZE_SECONDS if number == 23 else 0)
    robot.until(lambda: robot.heard[-1].header.stamp.sec == START_SECONDS + 3)
    robot.until(lambda: robot.status("localizer: timing")["level"] == "WARN")
    robot.diagnostics.clear()
    robot.until(lambda: robot.status("localizer: timing")["level"])
    dropped = float(robot.status("localizer: timing")["dropped_seconds"])
    assert dropped == pytest.approx(3 - len(robot.heard) / 10)
    assert dropped >= 0.5
    assert "fell behind" in robot.log


def test_diagnostics_name_each_fault(robot, two_talkers):
    def says(level, words):
        status = robot.status("localizer: input")
        return status["level"] == level and words in status["message"]

    def stream(audio, level, words):
        chunks = itertools.cycle(np.split(audio, 40))
        timer = robot.node.create_timer(0.05, lambda: robot.send(next(chunks).tobytes()))
        robot.diagnostics.clear()
        robot.until(lambda: says(level, words))
        timer.cancel()

    robot.start(max_lag=1.0)
    robot.microphone()
    stream(two_talkers, "OK", "Hearing")
    assert 1 < float(robot.status("localizer: filters")["left_mean_q"]) < 30
    assert float(robot.status("localizer: timing")["load_percent"]) > 0
    assert float(robot.status("localizer: timing")["latency_ms"]) > 0
    stream(np.where(two_talkers > 0.1, np.float32(np.nan), two_talkers), "WARN", "NaN")
    stream(np.clip(6 * two_talkers, -1, 1), "WARN", "clipping")
    stream(two_talkers * np.float32([1, 0]), "ERROR", "right channel is silent")
    robot.until(lambda: robot.status("localizer: input")["level"] == "STALE")
    assert int(robot.status("localizer: input")["damaged_samples"]) > 0


def test_thresholds_change_at_run_time_and_on_one_robot_alone(robot, two_talkers, tmp_path):
    def change(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return robot.call(SetParameters, "localizer/set_parameters", parameters=parameters).results[
            0
        ]

    second = Robot(tmp_path)
    try:
        for each in (robot, second):
            each.start()
        for each in (robot, second):
            each.microphone()
        assert "from 0.05 to 0.99" in change("threshold", 2.0).reason
        assert "must be a number" in change("threshold", "high").reason
        assert "read on configure" in change("head", "pair:0.2").reason
        assert change("speech_threshold", 1).successful
        last = robot.play(two_talkers)[-1]
        assert (len(last.speakers), len(last.sounds)) == (0, 2)
        assert degrees(second.play(two_talkers[:, ::-1])[-1]) == pytest.approx([-50, 30], abs=5)
        second.until(lambda: second.status("localizer: input")["level"])
        assert second.status("localizer: input")["topic"].startswith(second.namespace)
        assert len(second.heard) == len(robot.heard) == 40
    finally:
        second.close()


@pytest.mark.parametrize(("steps_ms", "lull"), [((100,), 0.092), ((64, 128), 0.056), ((0, 500), 0)])
def test_the_node_sleeps_only_until_an_update_may_come(steps_ms, lull, monkeypatch):
    pace, now = Pace(), 10**18
    for step in steps_ms * 10:
        pace.note(now := now + step * 10**6)
    monkeypatch.setattr(time, "time_ns", lambda: now)
    assert pace.lull() == pytest.approx(lull)


def test_watch_prints_what_it_gets(robot):
    speakers = robot.node.create_publisher(SpeakerArray, "speakers", 10)
    dog = TargetTrack(prompt="a \x1b[2Jdog", source=Speaker(id=7, azimuth=-0.5, active=True))
    process = robot.start("watch")
    robot.until(lambda: "Nothing comes" in robot.log)
    robot.node.create_timer(0.1, lambda: speakers.publish(SpeakerArray(targets=[dog])))
    robot.until(lambda: "-29 deg" in robot.log)
    assert "a  [2Jdog" in robot.log
    diagnostics = robot.node.create_publisher(DiagnosticArray, "/diagnostics", 10)
    statuses = [
        DiagnosticStatus(level=DiagnosticStatus.WARN, name=f"{x}/localizer: input", message=x)
        for x in ("elsewhere", robot.namespace[1:])
    ]
    robot.node.create_timer(0.1, lambda: diagnostics.publish(DiagnosticArray(status=statuses)))
    robot.until(lambda: f"! {robot.namespace[1:]}" in robot.log)
    assert "elsewhere" not in robot.log
    assert robot.interrupt(process) == 0


def test_the_pictures_put_left_on_the_left_and_name_targets():
    talker = Speaker(id=3, azimuth=math.pi / 2, active=True, distance_class=Speaker.DISTANCE_2M)
    heard = SpeakerArray(
        speakers=[talker],
        targets=[
            TargetTrack(prompt="a man", source=talker),
            TargetTrack(prompt="a dog", source=Speaker(id=8, active=True)),
        ],
    )
    labels = {x.text: x.pose.position for x in markers.markers(heard).markers if x.text}
    drawn = markers.markers(heard).markers[1:]
    assert [x.frame_locked for x in drawn] == [True] * 4
    assert all(0 < x.scale.x < x.scale.z for x in drawn if x.text)  # a space, against a letter
    assert (labels["#3 2m\na man"].y, labels["#8\na dog"].x) == (2, 1.5)
    rows = watch.dial(heard)
    assert (rows[5].split()[:2], rows[0].index("8")) == (["3", "L"], rows[5].index("^"))


def test_the_benchmark_times_the_node():
    code = "from biear_training.benchmark.node import measure; print(*measure(6, True).values())"
    *costs, stamp_error, unanswered = map(
        float, subprocess.check_output([sys.executable, "-c", code]).split()
    )
    assert min(costs) > 0
    assert (stamp_error, unanswered) == (pytest.approx(0, abs=0.1), 0)
