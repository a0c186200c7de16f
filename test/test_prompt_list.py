"""The setting `prompts`: its entries, their cues, and the parameter files that hold them."""

import shutil

import numpy as np
import pytest

from biear_ros import BiearError, ListenerConfig
from biear_ros.config import read_parameter_file
from biear_ros.prompts.prompt_list import listed_prompts
from scenery import RATE, siren

TOP = "/**/localizer:\n  ros__parameters:\n    "


def listed(*entries, **settings):
    return listed_prompts(ListenerConfig(prompts=entries, **settings))


def described(prompts):
    return [(x.text, x.label, x.threshold) for x in prompts]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("a dog", ("a dog", "a dog", None)),
        ("a dog|threshold=0", ("a dog", "a dog", 0)),
        (" a  dog | Threshold = .7 | LABEL = Rex | ", ("a dog", "Rex", 0.7)),
        ("label='the dog' | text=\"a dog\"", ("a dog", "the dog", None)),
        ("\u201ca dog\u201d", ("a dog", "a dog", None)),
        ("a dog's bark, far away | label=犬", ("a dog's bark, far away", "犬", None)),
    ],
)
def test_an_entry_is_a_text_with_options(entry, expected):
    assert described(listed(entry)) == [expected]


def test_prompt_comes_first_and_repeats_and_blanks_are_dropped():
    prompts = listed("a cat", "", "a dog | threshold=0.7", "a cat ", prompt="a dog")
    assert described(prompts) == [("a dog", "a dog", 0.7), ("a cat", "a cat", None)]


def test_options_in_prompt_set_no_threshold():
    assert described(listed(prompt="a dog | threshold=0.7"))[0][2] is None


def test_a_cue_is_a_files_loudest_channel_at_any_rate(wav, tmp_path, monkeypatch):
    tone = np.sin(2 * np.pi * 1000 * np.arange(48_000) / 48_000)
    wav(np.stack([0 * tone, 0.1 * tone], axis=1), "my bell.flac", 48_000)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    prompts = listed("cue=~/my bell.flac", "a bell | cue=my bell.flac | threshold=0.8")
    assert described(prompts) == [("", "my bell.flac", None), ("a bell", "a bell", 0.8)]
    for prompt in prompts:
        assert len(prompt.cue) == RATE
        assert np.abs(np.fft.rfft(prompt.cue)).argmax() == 1000
    shutil.copy(tmp_path / "my bell.flac", tmp_path / "again.flac")
    [taught] = listed("cue=my bell.flac | Cue = again.flac | cue=my bell.flac")
    assert (taught.label, len(taught.cues)) == ("my bell.flac", 2)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["a dog | threshold=70"], "from 0 to 1"),
        (["a dog | threshold=0,7"], "must be a number"),
        (["a dog | threshold=nan"], "must be a number"),
        (["a dog | treshold=0.7"], "Did you mean threshold"),
        (["a dog | threshold="], "threshold is empty"),
        (["a dog | label=a | label=b"], "more than one label"),
        (["a dog | 0.7"], "more than one text"),
        (["a dog, threshold=0.7"], "needs a . before it"),
        (["a dog threshold: 0.7"], "an = after its name"),
        (["label=dog"], "prompt is empty"),
        (["a man | label=talker"], "reserved: as a focus, it means whoever talks"),
        (["a dog | label=3"], "reserved: as a focus, it means a track's id"),
        (["a dog | label=#12"], "reserved"),
        ([f"cue={'x' * 300}.wav"], "name too long"),
        (["cue=a\0.wav"], "NUL"),
        (["bell.wav"], "Put `cue=` before"),
        (["cue=missing.wav"], "/missing.wav is missing"),
        (["cue=."], "not an audio file"),
        (["cue=~nobody-at-all/bell.wav"], "is missing"),
        (["cue=silent.wav"], "cue is silent"),
        (["cue=long.wav"], "over 30 s"),
        (["a dog | label=pet", "a cat | label=pet"], "Two entries"),
        ([f"sound {number}" for number in range(17)], "limit of 16"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(entries, cause, wav, tmp_path, monkeypatch):
    wav(np.zeros(RATE), "silent.wav")
    wav(np.zeros(31 * RATE), "long.wav")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BiearError, match=cause):
        listed(*entries)


@pytest.mark.parametrize(
    "lines",
    [
        'prompts: ["a dog", "a bell | label=Tür | threshold=0.7"]',
        "prompts: [a dog, a bell | label=Tür | threshold=0.7,]",
        "prompts:\n    - a dog  # ours\n\n    - 'a bell | label=Tür | threshold=7e-1'",
        "prompts:\n      - a dog\n      - >\n        a bell | label=Tür\n        | threshold=0.7\n",
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_parameter_file_may_spell_the_list_in_any_way(lines, encoding, newline, tmp_path):
    (tmp_path / "robot.yaml").write_text(TOP + lines, encoding, newline=newline)
    prompts = listed_prompts(read_parameter_file(tmp_path / "robot.yaml"))
    assert described(prompts) == [("a dog", "a dog", None), ("a bell", "Tür", 0.7)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("prompts: a dog, a cat", "must be a list"),
        ("prompts: [a dog, 911]", "each entry of prompts must be.*quotes"),
        ("prompts:\n      - text: a dog\n        threshold: 0.7", "each entry as one text"),
        ("prompt: [a dog, a cat]", "Give a list as `prompts`"),
        ("prompts:\n      door: a bell", "each entry as one text"),
    ],
)
def test_a_list_that_ros_cannot_hold_is_refused(lines, cause, tmp_path):
    (tmp_path / "robot.yaml").write_text(TOP + lines)
    with pytest.raises(BiearError, match=cause):
        read_parameter_file(tmp_path / "robot.yaml")


@pytest.fixture
def ros():
    pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")


@pytest.mark.usefixtures("ros")
def test_the_node_names_a_missing_cue_once_and_starts_when_it_is_there(request, wav, tmp_path):
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState

    robot, file = request.getfixturevalue("robot"), tmp_path / "robot.yaml"
    file.write_text(TOP + "prompts:\n      - a dog\n      - a bell | cue=bell.wav | label=door\n")
    cause = f"{tmp_path}/bell.wav is missing"

    def change(transition):
        wish = Transition(id=transition)
        return robot.call(ChangeState, "localizer/change_state", transition=wish).success

    stopped = robot.start(params_file=file)
    robot.until(lambda: stopped.poll() is not None)
    assert (stopped.returncode, robot.log.count(cause)) == (2, 1)

    robot.start(params_file=file, autostart=False, clap="/no/such/folder")
    assert not change(Transition.TRANSITION_CONFIGURE)
    assert robot.log.count(cause) == 2
    wav(siren(1), "bell.wav")
    assert change(Transition.TRANSITION_CONFIGURE)
    assert change(Transition.TRANSITION_ACTIVATE)
    robot.until(lambda: robot.messages)
    assert robot.messages[-1].prompts == ["a dog", "door"]
    assert "Traceback" not in robot.log
