"""The prompt service of the installed node, over real DDS and with the real CLAP."""

import math
import os
import signal
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from biear_training.benchmark.speed import children
from scenery import RATE, scene, siren

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import SpeakerArray
from biear_ros.srv import SetPrompt
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from robot import PATIENCE_SECONDS

WOMAN, SIREN = "a woman speaking", "a siren wailing"
ADD, REMOVE = SetPrompt.Request.ADD, SetPrompt.Request.REMOVE


def ask(robot, **fields):
    return robot.call(SetPrompt, "localizer/set_prompt", **fields)


def await_status(robot, status):
    seen = len(robot.messages)
    robot.until(lambda: any(x.prompt_status == status for x in robot.messages[seen:]))
    return robot.messages[-1]


def await_target(robot, audio, prompt, degrees):
    """Play the scene until this is the best target.

    It plays faster than real time, so on a busy machine one track is scored long before the other.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        targets = robot.play(audio)[-1].targets
        assert {target.prompt for target in targets} <= {prompt}
        found = [round(math.degrees(target.source.azimuth), -1) for target in targets]
        if found[:1] == [degrees]:
            return
    pytest.fail(f"{prompt} is at {found}, not at {degrees}")


def worker(process):
    [pid] = children(process.pid)
    return pid


def test_changing_the_prompt_moves_the_target(robot, clap, talker_and_siren):
    localizer = robot.start()
    robot.microphone()
    assert ask(robot, text=WOMAN).prompts == [WOMAN]
    loading = robot.play(talker_and_siren)
    assert loading[0].prompt_status == SpeakerArray.LOADING
    assert loading[-1].speakers
    await_status(robot, SpeakerArray.READY)
    await_target(robot, talker_and_siren, WOMAN, 50)
    assert ask(robot, text=SIREN).success
    await_target(robot, talker_and_siren, SIREN, -40)
    assert ask(robot, cue=siren(1).tolist(), cue_sample_rate=RATE, label="сирена").success
    await_target(robot, talker_and_siren, "сирена", -40)
    assert ask(robot).prompts == []
    last = robot.play(talker_and_siren)[-1]
    assert (last.targets, last.prompts, last.prompt_status) == ([], [], SpeakerArray.NONE)

    pid = worker(localizer)
    assert robot.interrupt(localizer) == 0
    assert not Path(f"/proc/{pid}").exists()
    assert "Traceback" not in robot.log


def test_without_the_model_the_remedy_is_named_and_localisation_goes_on(robot, two_talkers):
    localizer = robot.start(clap="/no/such/folder", prompt=SIREN)
    robot.microphone()
    await_status(robot, SpeakerArray.FAILED)
    last = robot.play(two_talkers)[-1]
    assert (last.prompts, len(last.speakers)) == ([SIREN], 2)
    assert "biear save-clap" in last.detail

    os.kill(worker(localizer), signal.SIGSTOP)
    ask(robot, text=WOMAN)
    assert len(robot.play(two_talkers)[-1].speakers) == 2
    os.kill(worker(localizer), signal.SIGKILL)
    assert "Set a prompt to restart it" in await_status(robot, SpeakerArray.FAILED).detail
    ask(robot, text=SIREN)
    robot.until(lambda: "biear save-clap" in robot.messages[-1].detail)


def test_adding_removing_and_refusals(robot):
    robot.start(clap="/no/such/folder")
    texts = ["犬の鳴き声", "نباح كلب", "<b>$(dog) {0} %s 🐕", *map(str, range(13))]
    assert [ask(robot, operation=ADD, text=text) for text in texts][-1].prompts == texts
    for fields, cause in [
        ({"operation": ADD, "text": "one more"}, "limit of 16"),
        ({"text": "x" * 301}, "limit of 300"),
        ({"cue": np.zeros(RATE).tolist(), "cue_sample_rate": RATE}, "silent"),
        ({"operation": REMOVE, "text": "a cat"}, "No prompt has the label"),
        ({"operation": 7}, "operation must be"),
    ]:
        reply = ask(robot, **fields)
        assert (reply.success, reply.prompts) == (False, texts)
        assert cause in reply.message
    assert ask(robot, operation=REMOVE, text=texts[0]).prompts == texts[1:]
    robot.until(lambda: robot.messages and robot.messages[-1].prompts == texts[1:])
    assert ask(robot, operation=REMOVE).prompts == []

    one, other = ({"cue": siren(x).tolist(), "cue_sample_rate": RATE} for x in (1, 2))
    assert [ask(robot, operation=ADD, **x) for x in (one, other)][-1].prompts == ["cue", "cue 2"]
    assert ask(robot, operation=ADD, label="cue 2", text=SIREN).prompts == ["cue", "cue 2"]
    assert not ask(robot, operation=REMOVE, **one).success


def test_a_sound_is_taught_from_what_the_robot_has_just_heard(robot):
    robot.start(clap="/no/such/folder")
    robot.microphone()
    teach = partial(ask, robot, operation=3, label="my bell")
    assert "No new audio" in teach().message
    assert "takes no text" in teach(text="a bell").message
    robot.play(scene((np.pad(siren(1), RATE), 0)))
    assert "as cue 1" in teach().message
    reply = teach(cue=siren(1).tolist(), cue_sample_rate=RATE)
    assert (reply.success, reply.prompts) == (True, ["my bell"])
    assert "2 cues are of one sound" in reply.message


def test_every_one_of_many_requests_at_once_is_answered(robot, two_talkers):
    robot.start(clap="/no/such/folder")
    robot.microphone()
    patient = robot.node.create_client(
        SetPrompt, "localizer/set_prompt", qos_profile=QoSProfile(depth=100)
    )
    robot.until(patient.service_is_ready)
    assert ask(robot).success
    chunks = iter(np.split(two_talkers, 200))
    robot.node.create_timer(0.02, lambda: robot.send(next(chunks, two_talkers[:320]).tobytes()))
    for count, operation in ((15, ADD), (60, SetPrompt.Request.REPLACE)):
        texts = [f"sound {number}" for number in range(count)]
        calls = [patient.call_async(SetPrompt.Request(operation=operation, text=x)) for x in texts]
        robot.until(calls[-1].done)
        assert [call.done() and call.result().prompts[-1] for call in calls] == texts


def test_prompts_outlast_a_cleanup_unless_the_parameter_changes(robot):
    def change(*names):
        for name in names:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            assert robot.call(ChangeState, "localizer/change_state", transition=transition).success

    def prompts():
        return ask(robot, operation=REMOVE, text="nothing").prompts

    robot.start(clap="/no/such/folder", prompt=WOMAN)
    ask(robot, operation=ADD, cue=siren(1).tolist(), cue_sample_rate=RATE)
    change("DEACTIVATE", "CLEANUP", "CONFIGURE")
    assert prompts() == [WOMAN, "cue"]

    change("CLEANUP")
    parameters = [Parameter("prompt", value=SIREN).to_parameter_msg()]
    robot.call(SetParameters, "localizer/set_parameters", parameters=parameters)
    change("CONFIGURE")
    assert prompts() == [SIREN]
    assert f"has changed, and ends '{WOMAN}', 'cue'" in robot.log
