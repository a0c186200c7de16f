"""The real localizer goes on through gaps in its audio, and through failures of its own."""

import json
import subprocess
import sys
import time
from fractions import Fraction

import numpy as np
import pytest

from scenery import RATE, ROOT, scene, voice

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import SpeakerArray, Utterance
from biear_ros.srv import SetPrompt
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from visualization_msgs.msg import MarkerArray

from biear_ros.nodes.localizer import IDLE_TURN_SECONDS
from biear_ros.nodes.past_clock import PastClock
from robot import seconds

BREAKABLE = ROOT / "test/breakable_localizer.py"


@pytest.fixture(scope="module")
def talk():
    """A second and a half without a pause."""
    return scene((voice(1, 2), 50))[RATE // 2 :]


def start(robot, **parameters):
    """The process, and the utterances that it will publish."""
    process = robot.start(BREAKABLE, max_lag=0.0, **parameters)
    utterances = robot.collect(Utterance, "utterances")
    robot.connect()
    return process, utterances


def set_broken(robot, **parts):
    for name, how in parts.items():
        (robot.folder / "switch").write_text(how)
        (robot.folder / "switch").replace(robot.folder / name)


def send(robot, audio):
    for chunk in np.split(audio, len(audio) // 160):
        robot.send(chunk.tobytes())


def failures(robot, least):
    """The diagnosis, once it has counted this many."""
    robot.until(lambda: int(robot.status("localizer: failures").get("count", -1)) >= least)
    return robot.status("localizer: failures")


def hears(robot, talk):
    """The talker's id, once the direction and the stamp have proved right."""
    last = robot.play(talk)[-1]
    assert float(robot.seconds) - 0.1 < seconds(last.header.stamp) <= float(robot.seconds) + 1e-6
    [speaker] = [x for x in last.speakers if x.active]
    assert np.degrees(speaker.azimuth) == pytest.approx(50, abs=5)
    return speaker.id


def set_parameter(robot, name, value):
    change = [Parameter(name, value=value).to_parameter_msg()]
    return robot.call(SetParameters, "localizer/set_parameters", parameters=change).results[0]


def test_every_update_is_answered_through_gaps_stalls_and_drops():
    code = (
        "import json, biear_training.benchmark.gaps as g; print(json.dumps(g.measure(6, 1, 1, 0)))"
    )
    figures = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
    assert figures["topics"] >= 11
    assert figures["utterances"] >= 3
    wrong = ("updates_unanswered", "failures", "updates_too_soon", "utterances_overlapping")
    assert [figures[name] for name in wrong] == [0] * 4
    assert figures["worst_utterance_stamps_ms"] <= 200


def test_speech_goes_on_after_a_gap_in_the_middle_of_a_block(robot, talk):
    robot.start()
    utterances = robot.collect(Utterance, "utterances")
    robot.connect()
    send(robot, talk[:20_480])
    robot.seconds += Fraction("0.7")
    send(robot, talk)
    robot.until(lambda: utterances and seconds(utterances[-1].end) > 3.4)
    first, second, *_ = utterances
    assert (seconds(first.end), seconds(second.start)) == pytest.approx((1.28, 1.98))
    assert first.id == second.id
    assert "Traceback" not in robot.log


def test_a_short_sound_just_before_a_gap_keeps_its_stamp():
    clock = PastClock()
    for time_heard, stamp in [(1.0, 11.0), (1.08, 11.08), (1.1, 11.8), (1.2, 11.9)]:
        clock.note(time_heard, round(stamp * 1e9))
    assert clock.start(1.02, 1.08) == pytest.approx(11.02e9)
    assert clock.start(1.08, 1.2) == pytest.approx(11.78e9)


def test_a_stage_that_fails_once_is_reported_and_loses_no_utterance(robot, talk):
    _, utterances = start(robot)
    assert failures(robot, 0)["level"] == "OK"
    before = hears(robot, talk)
    set_broken(robot, call="once")
    send(robot, talk[:1600])
    status = failures(robot, 1)
    assert (status["level"], status["count"]) == ("ERROR", "1")
    assert "while hearing" in status["message"]
    assert "ZeroDivisionError: call is broken" in status["message"]
    assert robot.log.count("Traceback") == 1
    robot.until(lambda: utterances)
    assert (utterances[0].id, seconds(utterances[0].end) >= 1.4) == (before, True)
    assert hears(robot, talk) > before


def test_a_listener_that_cannot_be_reset_is_replaced_with_its_settings_and_prompts(robot, talk):
    _, utterances = start(robot, clap=str(robot.folder / "no_clap"), prompt="a cat")
    assert set_parameter(robot, "publish_q", False).successful
    assert set_parameter(robot, "track_lifetime", 1.0).successful
    assert robot.call(SetPrompt, "localizer/set_prompt", text="a dog").success
    before = hears(robot, talk)
    set_broken(robot, update="poisoned", reset="poisoned")
    send(robot, talk[:1600])
    failures(robot, 2)

    began = float(robot.seconds)
    after = hears(robot, talk)
    assert after > before
    last = robot.play(scene((np.zeros(2 * RATE), 0)))[-1]
    assert (last.prompts, len(last.q.left), last.speakers) == (["a dog"], 0, [])
    robot.until(lambda: utterances and utterances[-1].id == after)
    assert began <= seconds(utterances[-1].start) < began + 0.3


def test_a_failure_in_every_block_is_logged_once_and_stays_in_the_status(robot, talk):
    start(robot)
    before = hears(robot, talk)
    set_broken(robot, update="always", reset="always")
    timer = robot.node.create_timer(0.1, lambda: send(robot, talk[:1600]))
    failures(robot, 30)
    robot.until(lambda: robot.messages[-1].status == SpeakerArray.BAD_INPUT)
    robot.until(lambda: robot.status("localizer: input")["level"] == "ERROR")
    assert "failed while" in robot.messages[-1].detail
    timer.cancel()
    robot.until(lambda: robot.messages[-1].status == SpeakerArray.NO_AUDIO)
    # Both parts fail in the same line of the launcher. A slow computer may take minutes.
    assert robot.log.count("Traceback") <= 1 + float(robot.seconds) / 10
    assert robot.log.count("\n") < 100

    set_broken(robot, update="", reset="")
    assert hears(robot, talk) > before


def test_failures_around_the_listener_leave_it_hearing(robot, talk):
    process, utterances = start(robot)
    robot.collect(MarkerArray, "localizer/markers")
    set_broken(robot, markers="always", statuses="always")
    failures(robot, 3)
    robot.until(lambda: robot.play(talk)[-1].speakers)
    assert "failed while" in robot.heard[-1].detail

    set_broken(robot, markers="", statuses="", speaker_array="always")
    timer = robot.node.create_timer(0.1, lambda: send(robot, talk[:1600]))
    robot.until(lambda: robot.messages[-1].status == SpeakerArray.BAD_INPUT)
    assert "while publishing" in robot.messages[-1].detail
    timer.cancel()
    robot.until(lambda: robot.messages[-1].status == SpeakerArray.NO_AUDIO)

    began, count = time.monotonic(), int(failures(robot, 0)["count"])
    set_broken(robot, speaker_array="", read="always")
    turns = int(failures(robot, count + 60)["count"]) - count
    assert turns < 30 + (time.monotonic() - began) / IDLE_TURN_SECONDS  # It does not spin.

    set_broken(robot, read="", set_prompts="once", retune="once")
    assert "failed while" in robot.call(SetPrompt, "localizer/set_prompt", text="a dog").message
    assert "failed while" in set_parameter(robot, "threshold", 0.6).reason
    robot.until(lambda: robot.play(talk)[-1].speakers)
    robot.until(lambda: utterances and utterances[-1].id == robot.heard[-1].speakers[0].id)

    set_broken(robot, end_utterances="always", reset="always", close="always")
    set_broken(robot, await_delivery="always")
    for step in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{step}"))
        assert robot.call(ChangeState, "localizer/change_state", transition=transition).success
    assert robot.interrupt(process) == 0


def test_a_transition_that_does_not_fit_the_state_is_refused(robot, talk):
    robot.start()
    robot.microphone()
    for transition in (Transition(id=Transition.TRANSITION_ACTIVATE), Transition(id=99)):
        assert not robot.call(ChangeState, "localizer/change_state", transition=transition).success
    assert robot.log.count("is not possible in this state") == 2
    assert hears(robot, talk)


def test_a_failure_at_the_start_ends_the_node_with_its_traceback(robot):
    set_broken(robot, __init__="always")
    process = robot.start(BREAKABLE)
    robot.until(lambda: process.poll() is not None)
    assert process.returncode == 2
    assert "ZeroDivisionError: __init__ is broken" in robot.log
