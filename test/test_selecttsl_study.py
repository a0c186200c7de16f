"""SelectTSL's study, and its baselines."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from biear_ros.errors import BiearError
from biear_ros.microphones.geometric import pair
from biear_ros.models.card import SELECTTSL_CHECKPOINT, read_card
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.models.selecttsl.model import stft
from biear_ros.models.selecttsl.peaks import DEGREES
from biear_ros.prompts.selecttsl import SelectEngine
from biear_ros.schema import build, read_yaml
from biear_training.data.prompted_config import PromptedConfig
from biear_training.study.main import main
from biear_training.study.selecttsl.plan import ROWS, SelectStudy
from biear_training.study.selecttsl.scores import Result, difference
from biear_training.training.prompted_baselines import FnSsl, IpdNet, Sel, cells_of
from biear_training.training.prompted_tasks import baseline_input
from biear_training.training.recipe import Recipe
from scenery import ROOT

SMALL = SelectConfig(embedding=16, width=8, blocks=2, enhancer_channels=4, estimator_width=8)
STAGE = {"backend": "selecttsl", "steps": 1, "batch": 1, "validation_scenes": 1}


def shipped(name):
    return build(SelectStudy, read_yaml(ROOT / f"training/studies/selecttsl_{name}.yaml"))


def on_the_pair(kind):
    model = kind(SMALL)
    model.head.copy_(torch.from_numpy(pair(0.2).responses))
    return model


def conduct(folder, data, *options, **changes):
    plan = {"paper": "selecttsl", "stages": [STAGE], "test_clips": 5} | changes
    (folder / "s.yaml").write_text(json.dumps(plan))
    return main(list(map(str, [folder / "s.yaml", "--data", data, "--output", folder, *options])))


@pytest.mark.parametrize("name", ["full", "reduced"])
def test_every_row_has_the_same_budget_and_a_recipe_of_its_own(name):
    study = shipped(name)
    assert len({tuple((x.steps, x.batch, x.seed) for _, x in study.runs(r)) for r in ROWS}) == 1
    assert len({study.runs(row)[-1][1] for row in ROWS}) == 14


def test_the_full_study_trains_the_full_recipes_model():
    full = build(Recipe, read_yaml(ROOT / "training/recipes/selecttsl_full.yaml"))
    ((_, own),) = shipped("full").runs("selecttsl")
    assert (own.selecttsl, own.prompted, own.steps) == (full.selecttsl, full.prompted, full.steps)


def test_the_templates_fit_a_sound_from_the_left():
    noise = torch.randn(1604)
    cells = cells_of(stft(torch.stack([noise[4:], noise[:-4]])[None]))
    best = (cells[0, 0, :, :2].flatten() @ on_the_pair(Sel).templates().T).argmax()
    assert DEGREES[best] == pytest.approx(np.degrees(np.arcsin(4 / 16_000 * 343 / 0.2)), abs=1.5)


@pytest.mark.parametrize(
    ("kind", "shape", "found"),
    [(Sel, (181,), [-40]), (FnSsl, (128,), [-40, 25]), (IpdNet, (2, 128), [-40, 25])],
)
def test_the_output_that_a_loss_asks_for_decodes_to_the_labels(kind, shape, found):
    torch.manual_seed(0)
    model = on_the_pair(kind)
    azimuth = torch.tensor([[[-40.0, 25.0]] * 2])
    present = torch.tensor([[[1.0, len(found) - 1], [0, 0]]])
    output = (0.01 * torch.randn(1, 2, *shape)).requires_grad_()
    optimiser = torch.optim.Adam([output], 0.1)
    for _ in range(150):
        optimiser.zero_grad()
        model.loss(output, azimuth, present).backward()
        optimiser.step()
    heights, places = model.candidates(output[0])
    assert sorted(DEGREES[places[0].numpy()]) == pytest.approx(found, abs=1)
    assert heights[0].min() > 0.7
    assert heights[1].max() < 0.3


def test_each_input_is_what_its_name_says():
    model, (audio, target), text = Sel(SMALL), torch.randn(2, 1, 2, 1600), torch.randn(1, 512)
    mix, selected, clean = (
        baseline_input(model, PromptedConfig(input=x), audio, target, (0 * text, text))
        for x in ("mix", "selected", "clean")
    )
    assert (torch.equal(mix, stft(audio)), torch.equal(clean, stft(target))) == (True, True)
    assert (selected.abs() < mix.abs()).all()
    assert selected.requires_grad


def test_differences_are_paired():
    perfect, half = (
        Result([], np.array(x * 50), 0) for x in ([[1, 0, 0]] * 2, [[1, 0, 0], [0, 1, 1]])
    )
    assert difference(half, half) == (0, 0)
    assert difference(perfect, half) == pytest.approx((0.5, 1.96 * 0.05), rel=0.05)


def test_one_command_trains_and_scores_rows_from_one_extraction_network(
    data, clap, tmp_path, capsys
):
    folder = shutil.copytree(data, tmp_path / "data")
    labels, splits = ("cat", "dog", "rain") * 3, ("train", "val", "test")
    rows = [f"events.wav,{label},{split},CC0\n" for label in labels for split in splits]
    (folder / "events.csv").write_text("path,label,split,licence\n" + "".join(rows))
    sizes = vars(read_card(SELECTTSL_CHECKPOINT).selecttsl) | {"votes": False}
    stage = STAGE | {"selecttsl": sizes, "prompted": {"seconds": 1.0, "pool": 1}}
    chosen = ["ipdnet_selected", "ipdnet_clean", "selecttsl", "no_prompt"]
    options = ["--start", SELECTTSL_CHECKPOINT, "--rows", *chosen]
    assert conduct(tmp_path, folder, *options, stages=[stage, stage]) == 0

    assert list(json.loads((tmp_path / "results.json").read_text())) == chosen
    assert "| IPDnet on Sel-Joint |" in (tmp_path / "tables.md").read_text()
    assert len(list(tmp_path.glob("cache/pool-*/*/*"))) == 1
    start = load_file(SELECTTSL_CHECKPOINT)
    joint, clean, whole = (load_file(tmp_path / x / "best.safetensors") for x in chosen[:3])
    decoder, gru = "extraction.decoder.weight", "estimator.gru.weight_hh_l0"
    assert np.array_equal(clean[decoder], start[decoder])
    assert 0 < np.abs(joint[decoder] - start[decoder]).max() < 1e-3
    assert np.abs(whole[gru] - start[gru]).max() > 0.01

    results = (tmp_path / "results.json").read_text()
    (tmp_path / ".biear-study.json").unlink()  # A study from before manifests has none.
    assert conduct(tmp_path, folder, *options[:4], stages=[stage, stage]) == 0
    assert list(json.loads((tmp_path / "results.json").read_text())) == list(json.loads(results))

    assert conduct(tmp_path, folder, stages=[stage, stage]) == 2
    assert "from another --start" in capsys.readouterr().err
    with pytest.raises(BiearError, match="ipdnet model, not SelectTSL"):
        SelectEngine(str(clap), pair(0.2), tmp_path / "ipdnet_clean/best.safetensors")


def test_too_few_sounds_are_refused_before_any_training(data, tmp_path, capsys):
    assert conduct(tmp_path, data) == 2
    assert "too few sounds" in capsys.readouterr().err
    assert not list(tmp_path.glob("*/*.safetensors"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rows": ["fixed"]}, "There is no row fixed"),
        ({"paper": "select"}, "selecttsl"),
        ({"stages": [STAGE | {"prompted": {"head": "generic"}}]}, "prompted.head"),
        ({"stages": [STAGE | {"prompted": {"trains": "extraction"}}]}, "all or localisation"),
        ({"stages": [STAGE | {"prompted": {"trains": "localisation"}}]}, "with --start"),
        ({"stages": [STAGE | {"prompted": {"input": "clean"}}]}, "only a baseline"),
    ],
)
def test_a_bad_study_is_refused(data, tmp_path, capsys, changes, cause):
    assert conduct(tmp_path, data, **changes) == 2
    assert cause in capsys.readouterr().err
