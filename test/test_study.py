"""The paper's study, and environment transfer."""

import json
import math
from argparse import Namespace

import numpy as np
import pytest
from safetensors.numpy import load_file

from biear_ros.calibration import room_calibration
from biear_ros.config import StreamConfig
from biear_ros.evaluation.rows import ROW
from biear_ros.models.card import read_card
from biear_ros.output_folder import OutputFolder
from biear_ros.position.distance import Distance
from biear_ros.position.distance_estimator import Measured
from biear_ros.schema import build, read_yaml
from biear_training.study import main as study
from biear_training.study.biear.figures import counts, differences, figures
from biear_training.study.biear.plan import ROWS, Study
from biear_training.transfer import main as transfer
from biear_training.transfer import tuning
from biear_training.transfer.labelled import Labelled
from biear_training.transfer.windows import NO_DISTANCE, Windows
from scenery import ROOT, generic


def shipped(name):
    return build(Study, read_yaml(ROOT / f"training/studies/{name}.yaml"))


def test_the_full_study_has_the_papers_hyper_parameters():
    paper = shipped("paper")
    (recipe,) = paper.stages
    epoch = recipe.distinct_scenes // recipe.batch
    assert (recipe.distinct_scenes, recipe.batch, recipe.steps) == (72_000, 64, 100 * epoch)
    assert (recipe.validate_every, recipe.patience, recipe.optimiser) == (epoch, 10, "adam")
    assert (recipe.learning_rate, recipe.weight_decay, recipe.gradient_clip) == ((1e-4,), 1e-5, 0.3)
    assert paper.transfer.steps == math.ceil(20 * paper.test_clips / 10 / 64)


def test_every_row_of_the_reduced_study_has_the_same_budget():
    reduced = shipped("reduced")
    budgets = {tuple((x.steps, x.batch, x.seed) for _, x in reduced.runs(name)) for name in ROWS}
    assert len(budgets) == 1


def test_saying_nobody_scores_well_in_the_papers_style():
    found = figures(np.array([counts([], [(10, 0), (65, 1)])]))
    assert (found["paper_detection"], found["paper_distance"], found["f1"]) == (0.75, 0.75, 0)
    assert found["paper_error_deg"] == pytest.approx((10 + 20) / 8)


def test_a_hit_across_a_sectors_edge_and_a_confusion():
    found = figures(np.array([counts([(358, 1), (120, 2)], [(2, 1), (60, 2), (200, 0)])]))
    names = ("precision", "recall", "error_deg", "front_back", "distance", "paper_detection")
    assert [found[x] for x in names] == pytest.approx([1 / 2, 1 / 3, 4, 1 / 3, 1 / 3, 3 / 8])


def test_differences_are_paired():
    clips = np.array([counts([(x, 0)], [(0, 0)]) for x in (1, 50) * 50])
    perfect = np.array([counts([(0, 0)], [(0, 0)])] * 100)
    assert differences(clips, clips)["f1"] == (0, 0)
    assert differences(perfect, clips)["f1"] == pytest.approx((0.5, 1.96 * 0.05), rel=0.05)


def test_one_command_runs_a_study_and_then_has_nothing_left_to_do(data, tmp_path):
    stage = {"backend": "sectors", "heads": ["head.sofa"], "steps": 1, "batch": 2}
    stage["validation_scenes"] = 2
    plan = {"stages": [stage, stage], "transfer": stage, "rooms": ["head.sofa"], "test_clips": 3}
    (tmp_path / "s.yaml").write_text(json.dumps(plan))
    arguments = [tmp_path / "s.yaml", "--data", data, "--output", tmp_path, "--rows", "fixed"]
    arguments = list(map(str, [*arguments, "deepear"]))
    assert study.main(arguments) == 0
    tables = (tmp_path / "tables.md").read_text()
    for row in ("Always empty | 87.50 / 87.50", "DeepEar + transfer", "Our default model", "99.90"):
        assert row in tables
    assert len(read_card(tmp_path / "deepear_in_head/best.safetensors").recipes) == 3
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.*")}
    assert study.main(arguments) == 0
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.*")}
    assert (tmp_path / "tables.md").read_text() == tables

    # One row again, in a folder as it was before there were manifests.
    results = (tmp_path / "results.json").read_text()
    for manifest in list(tmp_path.rglob(".biear-*.json")):
        manifest.unlink()
    assert study.main(arguments[:-1]) == 0
    assert (tmp_path / "tables.md").read_text() == tables
    assert (tmp_path / "results.json").read_text() == results

    (tmp_path / "tables.md").write_text(tables + "My notes.")
    assert study.main(arguments) == 2


@pytest.mark.parametrize(
    "name", ["results.json", "tables.md", "start.safetensors", "dual_relative/model.safetensors"]
)
def test_a_study_refuses_a_users_file_before_it_trains(name, data, tmp_path, capsys):
    stage = {"backend": "sectors", "heads": ["head.sofa"], "steps": 1}
    (tmp_path / "s.yaml").write_text(json.dumps({"stages": [stage], "rooms": [], "test_clips": 3}))
    (tmp_path / "out/dual_relative").mkdir(parents=True)
    (mine := tmp_path / "out" / name).write_text("{}")
    arguments = [tmp_path / "s.yaml", "--data", data, "--output", tmp_path / "out"]
    arguments += ["--start", ROOT / "biear_ros/weights/paper.safetensors"]
    assert study.main(list(map(str, arguments))) == 2
    assert f"{name} would be lost" in capsys.readouterr().err
    assert [x for x in tmp_path.glob("out/**/*") if x.is_file()] == [mine]


def test_a_trial_starts_every_row_without_a_controller_and_tests_in_noise(data, tmp_path):
    stage = {"backend": "sectors", "heads": ["head.sofa"], "steps": 1, "batch": 2}
    rows = ["fixed", "dual_relative"]
    plan = {"stages": [stage | {"validation_scenes": 2}], "rooms": ["head.sofa"], "test_clips": 3}
    plan |= {"rows": rows, "repeated": rows, "changing_noise": True}
    (tmp_path / "s.yaml").write_text(json.dumps(plan))
    start = ROOT / "biear_ros/weights/paper.safetensors"
    arguments = [tmp_path / "s.yaml", "--data", data, "--output", tmp_path, "--start", start]
    assert study.main(list(map(str, arguments))) == 0
    assert "| Model | anechoic | changing noise | head |" in (tmp_path / "tables.md").read_text()
    trained = load_file(tmp_path / "dual_relative_again/best.safetensors")
    assert np.abs(trained["frontend.controller.mlps.0.4.weight"]).max() < 2e-4
    np.testing.assert_allclose(
        trained["correlation.weight"], load_file(start)["correlation.weight"], atol=2e-4
    )


def test_windows_are_labelled_in_the_heads_frame():
    rows = np.array([(n, 5, 0, 0, True, n >= 4) for n in range(10)], ROW)
    source, rng = Labelled(np.ones((10, 2, 1600), np.float32), rows), np.random.default_rng(0)
    sectors, votes = (Windows(source, 10, head, yaw=30).draw(rng) for head in (None, generic()))
    assert np.flatnonzero(sectors["present"]).tolist() == [7]
    assert (sectors["position"][7], sectors["distance"][7]) == (pytest.approx(1 / 3), NO_DISTANCE)
    assert votes["present"].sum(axis=1).tolist() == [0] * 4 + [1] * 6
    assert set(votes["azimuth"][:, 0]) == {-30}


def test_transfer_scores_both_models_on_what_it_held_out(biear, tmp_path, monkeypatch):
    scored = tuning.scored
    monkeypatch.setattr(tuning, "scored", lambda path, *x: scored(path, *x) | {"of": path.name})
    options = ["--data", ROOT / "demo/voices", "--responses", "pair:0.2", "--t60", 0]
    biear("simulate", *options, "--seconds", 48, "--talkers", 1, "--output", tmp_path / "bag")
    arguments = [tmp_path / "bag", "--model", "paper", "--steps", 4, "--output", tmp_path / "run"]
    assert transfer.main(list(map(str, arguments))) == 0
    found = json.loads((tmp_path / "run/transfer.json").read_text())
    assert sum(found["seconds"].values()) == pytest.approx(48)
    assert found["before"]["owed"] == found["after"]["owed"] > 0
    assert (found["before"]["of"], found["after"]["of"]) == ("paper.safetensors", found["model"])
    paths = (ROOT / "biear_ros/weights/paper.safetensors", tmp_path / "run" / found["model"])
    before, after = map(load_file, paths)
    assert any((before[name] != after[name]).any() for name in before)
    assert read_card(paths[1]).recipes[:-1] == read_card(paths[0]).recipes


@pytest.mark.parametrize("name", ["model.safetensors", "best.onnx", "room.yaml", "transfer.json"])
def test_transfer_refuses_a_users_file_before_it_listens(name, simulated, tmp_path, capsys):
    (tmp_path / name).write_text("{}")
    assert transfer.main([str(simulated), "--output", str(tmp_path)]) == 2
    output, error = capsys.readouterr()
    assert (output, f"{name} would be lost" in error) == ("", True)
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [(name, "{}")]


def test_transfer_leaves_no_room_whose_distances_are_swapped(simulated, tmp_path, monkeypatch):
    def calibrate(*distances):
        cues = (
            [Measured(Distance(2, 0.5), math.log(metres), 0.3, -30, 0.4, 20)] for metres in (1, 3)
        )
        clips = list(zip(distances, cues, strict=True))
        monkeypatch.setattr(room_calibration, "measure_recording", lambda *_: clips)
        arguments = Namespace(input=simulated, truth=None, truth_topic="")
        folder = OutputFolder(tmp_path, transfer.MANIFEST, [transfer.ROOM])
        transfer._calibrate_room(arguments, StreamConfig(), folder)
        return (tmp_path / "room.yaml").exists()

    assert [calibrate(1, 3), calibrate(3, 1)] == [True, False]


def test_transfer_says_what_it_lacks(simulated, data, tmp_path, capsys):
    for source, cause in (
        (simulated, "20 s at least"),
        (ROOT / "demo/clip.flac", "--truth"),
        (data / "head.sofa", "--data"),
    ):
        assert transfer.main([str(source), "--output", str(tmp_path)]) == 2
        assert cause in capsys.readouterr().err
