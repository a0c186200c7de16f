"""What release c7197e4 stored still opens whole, and programs written against it still run.

released/make.py says how that release made the files. The networks' outputs and the formats are
pinned here. Tracks are not, because better weights and a better tracker may change them.
"""

import json
import re
import shutil
import zipfile
from dataclasses import asdict, fields
from importlib import import_module

import numpy as np
import pytest
import soundfile
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import biear_ros
from biear_ros import BiearError, Listener, ListenerConfig, Prompt, Track, Update
from biear_ros.config import read_parameter_file
from biear_ros.ingest.intake import Intake
from biear_ros.microphones import steering
from biear_ros.microphones.sofa import read_head
from biear_ros.models import io
from biear_ros.models.card import stored_generic_head
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.onnx_twin import open_export
from biear_ros.schema import build, read_yaml
from biear_ros.tracking.describer import Describer
from biear_training.training.loop import Trainer
from biear_training.training.recipe import Recipe
from scenery import RATE, ROOT, hear

# Of the stored last layers, these rows are not distance outputs.
KEPT_ROWS = {"voting": [0, 1, 2, 3, 4, 5, 11, 12, 13, 14, 15], "describer": [0]}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with zipfile.ZipFile(ROOT / "test/released/files.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def expected(released):
    return json.loads((released / "expected.json").read_text()) | dict(
        np.load(released / "expected.npz")
    )


@pytest.fixture(scope="module")
def clip(released):
    return soundfile.read(released / "clip.flac", dtype="float32")[0]


def head_inputs(released):
    head = stored_generic_head(released / "voting.safetensors")
    return {"table": steering.vote_table(head)[None], "traits": steering.traits(head)[None]}


def notes_of(path):
    with safe_open(path, "pt") as file:
        return file.metadata()


def assert_holds(now, then, where=""):
    """Every key and value of the release is still there. Keys may have been added."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), where
        for key in then:
            assert_holds(now[key], then[key], f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{index}")
    else:
        assert now == (pytest.approx(then, abs=1e-3) if type(then) is float else then), where


@pytest.mark.parametrize(
    ("backend", "outputs"),
    [
        ("voting", ("lateral", "fields", "q")),
        ("sectors", ("presence", "position", "distance")),
        ("selecttsl", ("directions", "count")),
    ],
)
def test_a_checkpoint_gives_the_releases_numbers(backend, outputs, released, expected, clip):
    model, card = load_checkpoint(released / f"{backend}.safetensors")
    assert (card.version, card.backend) == (1, backend)
    audio = torch.from_numpy(clip.T.copy())[None]
    with torch.no_grad():
        if backend == "voting":
            head = map(torch.from_numpy, head_inputs(released).values())
            answer = model(audio, *head, model.initial_state(1))
        elif backend == "selecttsl":
            answer = model(audio / audio.std(), *torch.eye(512)[:2, None])
        else:
            answer = model(audio)
    for name in outputs:
        then = expected[f"{backend}/{name}"]
        then = then[..., : io.FIELDS] if name == "fields" else then
        np.testing.assert_allclose(getattr(answer, name), then, atol=1e-3)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("backend", KEPT_ROWS)
def test_a_checkpoint_loses_its_distance_outputs_and_nothing_else(
    backend, version, released, tmp_path
):
    path = released / f"{backend}.safetensors"
    stored = load_file(path)
    card = json.loads(notes_of(path)["biear"]) | {"version": version}
    save_file(stored, tmp_path / path.name, {"biear": json.dumps(card)})
    loaded = load_checkpoint(tmp_path / path.name)[0].state_dict()
    last = {name: x for name, x in stored.items() if name.startswith(("last.", "reader.last."))}
    kept = stored | {name: x[KEPT_ROWS[backend]] for name, x in last.items()}
    torch.testing.assert_close(dict(loaded), kept, atol=0, rtol=0)


def test_the_voting_models_onnx_twin_gives_the_releases_numbers(released, expected, clip):
    session = open_export(released / "voting.safetensors", threads=1)
    state = {x.name: np.zeros(x.shape, np.float32) for x in session.get_inputs()[3:]}
    inputs = {"audio": clip[:1600].T.copy()[None], **head_inputs(released), **state}
    lateral, fields = session.run(["lateral", "fields"], inputs)
    np.testing.assert_allclose(lateral, expected["voting/lateral"][:, :1], atol=1e-3)
    np.testing.assert_allclose(fields, expected["voting/fields"][:, :1], atol=1e-3)


def test_the_describer_gives_the_releases_numbers(released, expected, clip):
    path = released / "describer.safetensors"
    assert load_checkpoint(path)[1].version == 1
    head = stored_generic_head(released / "voting.safetensors")
    describer = Describer(ListenerConfig(describer=str(path)), head)
    for block in Intake(()).push(clip, RATE):
        describer.hear(block)
    assert describer.describe(50, [-30]) == pytest.approx(expected["describer/answer"][0], abs=1e-4)


def test_the_listener_runs_the_checkpoints_through_their_twins(released, expected, clip, caplog):
    models = {"model": "voting.safetensors", "describer": "describer.safetensors"}
    updates = hear(clip, **{setting: str(released / name) for setting, name in models.items()})
    q = np.concatenate([update.q for update in updates], axis=1)
    np.testing.assert_allclose(q, expected["voting/q"][0], atol=0.01)
    assert "ONNX" not in caplog.text


@pytest.mark.parametrize("run", ["voting_run", "describer_run"])
def test_a_run_goes_on_with_its_optimisers_state(run, released, expected, data, tmp_path):
    recipe = build(Recipe, read_yaml(released / f"{run}.yaml"))
    trainer = Trainer(recipe, data, shutil.copytree(released / run, tmp_path / run))
    assert trainer.step == 4

    # This is the step that make.py took after it had saved the run.
    parameters = list(trainer.model.parameters())
    for group in trainer.optimiser.param_groups:
        group["lr"] = 0.01
    for parameter in parameters:
        parameter.grad = 0.1 * (100 * parameter.detach()).cos()
    trainer.optimiser.step()
    first_weights = torch.cat([x.detach().flatten()[:8] for x in parameters])
    # The last layer's bias comes last. Of its first weights, those of distance outputs are gone.
    lost = {"voting_run": 2, "describer_run": 6}[run]
    kept = expected[run][:-lost]
    np.testing.assert_allclose(first_weights[: len(kept)], kept, atol=1e-4)

    trainer.run()
    saved = load_file(tmp_path / run / "model.safetensors")
    assert not torch.equal(torch.cat([x.detach().flatten()[:8] for x in parameters]), first_weights)
    torch.testing.assert_close(saved, dict(trainer.model.state_dict()))
    assert [entry["step"] for entry in trainer.journal.entries] == [5]


@pytest.mark.parametrize("backend", KEPT_ROWS)
def test_a_resume_file_of_version_2_loses_its_distance_outputs_and_nothing_else(
    backend, released, data, tmp_path
):
    folder = shutil.copytree(released / f"{backend}_run", tmp_path / "run")
    path = folder / "resume.safetensors"
    notes = notes_of(path)
    settings = json.loads(json.loads(notes["recipes"])[0]) | {"voting_loss": {"distance": 0.1}}
    notes |= {"version": "2", "recipes": json.dumps([json.dumps(settings)])}
    # Random moments tell the rows apart, which the stored pattern may not.
    torch.manual_seed(0)
    stored = {name: torch.rand_like(x) for name, x in load_file(path).items()}
    save_file(stored, path, notes)

    trainer = Trainer(build(Recipe, settings), data, folder)
    loaded = {f"model/{name}": x for name, x in trainer.model.state_dict().items()}
    for number, moments in trainer.optimiser.state_dict()["state"].items():
        loaded |= {f"{number}/{name}": x for name, x in moments.items()}
    sliced = [name for name in stored if stored[name].shape != loaded[name].shape]
    assert len(sliced) == 6  # The weight and the bias, each with two moments.
    kept = stored | {name: stored[name][KEPT_ROWS[backend]] for name in sliced}
    torch.testing.assert_close(loaded, kept, atol=0, rtol=0)


def test_a_calibrated_head_has_the_same_responses(released, expected):
    responses = read_head(released / "head.sofa").responses
    np.testing.assert_allclose(responses[::45], expected["head"], atol=1e-4)


def test_the_parameter_file_means_the_same(released, expected):
    assert_holds(asdict(read_parameter_file(released / "localizer.yaml")), expected["parameters"])


def test_the_recipes_mean_the_same(released, expected):
    paths = (released / "recipes").iterdir()
    recipes = {path.name: asdict(build(Recipe, read_yaml(path))) for path in paths}
    assert_holds(recipes, expected["recipes"])


def test_stored_predictions_and_truth_give_the_same_metrics(released, expected, biear, tmp_path):
    bags = [released / "predictions", "--recorded", "--truth", released / "simulated"]
    assert biear("evaluate", *bags, "--output", tmp_path)[0] == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    metrics["about"]["release"] = expected["metrics"]["about"]["release"]
    assert_holds(metrics, expected["metrics"])


def test_a_stored_bag_is_heard_whole_and_printed_with_the_same_keys(released, expected, biear):
    options = ["--head", "pair:0.2", "--joint", "head_yaw", "--jsonl"]
    status, output, _ = biear("localize", released / "simulated", *options)
    updates = list(map(json.loads, output.splitlines()))
    assert status == 0
    kept = ("time", "motion_compensated", "self_speech")
    assert_holds(updates, [{key: x[key] for key in kept} for x in expected["updates"]])
    now, then = updates[-1], expected["updates"][-1]
    assert then.keys() <= now.keys()
    assert then["speakers"][0].keys() <= now["speakers"][0].keys()


def test_every_command_keeps_its_flags(expected, capsys):
    for command, flags in expected["flags"].items():
        module, *subcommand = command.split()
        with pytest.raises(SystemExit):
            import_module(module).main([*subcommand, "--help"])
        listed = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
        assert set(flags) <= set(listed), command


def test_the_public_classes_keep_their_fields(expected):
    for name, released_fields in expected["fields"].items():
        assert set(released_fields) <= {x.name for x in fields(getattr(biear_ros, name))}, name


def test_a_program_written_against_the_release_runs():
    samples, rate = soundfile.read(ROOT / "demo/clip.flac", frames=3 * RATE)
    listener = Listener(config=ListenerConfig(head="generic"), live=False)
    updates = []
    for chunk in np.split(samples, 30):
        listener.add_yaw(time=listener.time + len(chunk) / rate, yaw_deg=0.0)
        updates += listener.push(samples=chunk, sample_rate=rate, robot_speaking=False)
    updates += listener.flush()
    last = updates[-1]
    assert isinstance(last, Update)
    assert (last.time, last.problem, last.warnings, last.targets) == (3.0, "", (), ())
    assert (last.motion_compensated, last.self_speech, last.q.shape) == (True, False, (2, 10, 100))
    assert isinstance(last.speakers[0], Track)

    listener.reset()
    listener.set_prompts(prompts=[])
    assert (listener.prompts, listener.prompt_status) == ((), ("none", ""))
    assert listener.time == pytest.approx(3.0)
    with pytest.raises(BiearError):
        listener.push(samples[:, 0])
    listener.close()

    bell = Prompt(text="a bell", cue=samples[:, 0], cue_sample_rate=48_000, label="my bell")
    assert (bell.text, bell.label, bell.cue.ndim) == ("a bell", "my bell", 1)
    assert Prompt("a dog barking").label == "a dog barking"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("localize", "source device channels frame_id use_sim_time rviz parent_frame head_pose"),
        ("evaluate", "bag output truth truth_topic prompts speed"),
    ],
)
def test_a_launch_file_keeps_its_arguments(name, arguments):
    shared = "audio_topic head model prompt joint odometry_topic params_file namespace"
    # The tables of arguments are read as text, because not every ROS installation has `launch`.
    files = (ROOT / f"launch/{name}.launch.py", ROOT / "biear_ros/nodes/launching.py")
    declared = {x for path in files for x in re.findall(r'"(\w+)": \(', path.read_text())}
    assert {*arguments.split(), *shared.split()} <= declared


def test_the_player_and_the_microphone_keep_their_parameters():
    pytest.importorskip("rclpy")
    from biear_ros.nodes.microphone import MicrophoneConfig
    from biear_ros.nodes.player import PlayerConfig

    player = """path topic chunk_ms speed await_prompts audio_topic sample_format sample_rate
        channel_count joint joint_topic joint_sign odometry_topic robot_speaking_topic"""
    microphone = "device channels sample_rate topic frame_id"
    assert set(player.split()) <= vars(PlayerConfig()).keys()
    assert set(microphone.split()) <= vars(MicrophoneConfig()).keys()
