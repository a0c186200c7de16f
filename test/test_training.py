import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from biear_ros import BiearError
from biear_ros.models.card import FrontEndConfig, SeparatorConfig, read_card
from biear_ros.schema import build, read_yaml
from biear_training.data.corpus import Corpus
from biear_training.data.heads import HeadBank
from biear_training.data.planner import ScenePlanner
from biear_training.data.scene_config import SceneConfig
from biear_training.data.voting_sampler import PairScenes, VotingSampler
from biear_training.train import main
from biear_training.training import loop
from biear_training.training.recipe import Recipe
from scenery import ROOT, generic, hear

TINY = Recipe(
    "voting",
    steps=8,
    frontend=FrontEndConfig("none"),
    scenes=SceneConfig(seconds=1.0, head_variants=1),
    batch=2,
    optimiser="muon",
    learning_rate=(0.003, 0.001),
    validate_every=4,
    validation_scenes=4,
)


def log(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "training/recipes").iterdir()), ids=lambda p: p.stem
)
def test_shipped_recipes_load_and_only_selecttsl_uses_non_commercial_data(path):
    recipe = build(Recipe, read_yaml(path))
    assert recipe.non_commercial == (recipe.backend == "selecttsl")


def test_the_ablation_differs_in_the_controller_alone():
    on, off = (
        build(Recipe, read_yaml(ROOT / f"training/recipes/voting_2_{x}.yaml"))
        for x in ("adaptive", "fixed")
    )
    assert off == replace(on, frontend=replace(on.frontend, controller="none")) != on


def test_non_commercial_rows_are_left_out(kit, tmp_path):
    for table in ("events", "responses"):
        free, every = (
            Corpus(kit, "train", tmp_path, allowed).rows(table) for allowed in (False, True)
        )
        assert len(free) < len(every)
        assert not any("NC" in row["licence"] for row in free)


def test_scenes_are_varied_finite_and_repeatable(data, tmp_path):
    corpus = Corpus(data, "train", tmp_path)
    config = SceneConfig(seconds=2.0, head_variants=1)
    heads = HeadBank(corpus, generic(), config)
    sampler = VotingSampler(PairScenes(ScenePlanner(config, corpus), heads), cell_frames=1)

    def scene(seed):
        batch = sampler.render([sampler.draw(np.random.default_rng(seed))], torch.device("cpu"))
        return {name: x[0].numpy() for name, x in batch.items()}

    scenes = [scene(seed) for seed in range(60)]
    assert all(np.isfinite(x).all() for scene in scenes for x in scene.values())
    assert {int(scene["present"].any(axis=0).sum()) for scene in scenes} == {0, 1, 2, 3, 4}
    assert any(np.ptp(scene["azimuth"][:, 0]) > 10 for scene in scenes)
    np.testing.assert_array_equal(scene(7)["audio"], scenes[7]["audio"])


def test_a_stopped_run_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    loop.Trainer(TINY, data, tmp_path / "whole").run()
    first, last = log(tmp_path / "whole")
    assert last["val"] < first["val"]

    stopped = loop.Trainer(TINY, data, tmp_path / "stopped")
    learn = stopped._learn

    def learn_until_stopped(losses):
        if stopped.step == 6:
            raise KeyboardInterrupt
        return learn(losses)

    monkeypatch.setattr(stopped, "_learn", learn_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        stopped.run()
    with pytest.raises(BiearError, match="another recipe"):
        loop.Trainer(replace(TINY, seed=5), data, tmp_path / "stopped")
    resumed = loop.Trainer(TINY, data, tmp_path / "stopped")
    assert resumed.step == 4
    resumed.run()
    torch.testing.assert_close(
        *(load_file(tmp_path / x / "model.safetensors") for x in ("whole", "stopped")),
        atol=0,
        rtol=0,
    )


def test_a_controller_joins_a_trained_model_which_is_then_exported(data, tmp_path, two_talkers):
    loop.Trainer(replace(TINY, steps=1), data, tmp_path / "fixed").run()
    (tmp_path / "r.yaml").write_text(
        "{backend: voting, steps: 2, batch: 2, validation_scenes: 2, learning_rate: [1e-2, 1e-2],"
        " frontend: {period: 5}, scenes: {seconds: 1, head_variants: 1}}"
    )
    start, model = (tmp_path / name / "model.safetensors" for name in ("fixed", "adaptive"))
    arguments = [tmp_path / "r.yaml", "--data", data, "--output", model.parent, "--start", start]
    assert main(list(map(str, arguments))) == 0
    assert len(read_card(model).recipes) == 2
    assert model.with_suffix(".onnx").exists()
    before, after = (hear(two_talkers[:3200], model=str(path))[-1].q for path in (start, model))
    assert np.abs(after - before).max() > 0.01


def test_the_separator_learns(data, tmp_path):
    recipe = replace(
        TINY,
        backend="separator",
        separator=SeparatorConfig(width=16, blocks=2),
        steps=24,
        learning_rate=(0.01,),
        validate_every=4,
    )
    loop.Trainer(recipe, data, tmp_path / "run").run()
    lines = log(tmp_path / "run")
    assert lines[-1]["val_snr"] < lines[0]["val_snr"] - 1


def test_the_describer_learns(data, tmp_path):
    recipe = replace(
        TINY,
        backend="describer",
        scenes=replace(TINY.scenes, pool=16, loudspeaker_share=0.5),
        batch=16,
        steps=120,
        learning_rate=(0.01,),
        validate_every=20,
        validation_scenes=32,
    )
    loop.Trainer(recipe, data, tmp_path / "run").run()
    lines = log(tmp_path / "run")
    assert lines[-1]["train"] < 0.4 * lines[0]["train"]


def test_the_papers_model_learns(data, tmp_path):
    recipe = replace(
        TINY,
        backend="sectors",
        heads=("head.sofa",),
        optimiser="adam",
        batch=4,
        steps=16,
        learning_rate=(1e-3, 1e-3),
    )
    loop.Trainer(recipe, data, tmp_path / "run").run()
    lines = log(tmp_path / "run")
    assert lines[-1]["val"] < lines[0]["val"]


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("{backend: voting}", "steps is missing"),
        ("{backend: voting, steps: 1, frontend: {controler: dual}}", "Did you mean controller"),
        ("{backend: sectors, steps: 1}", "needs `heads`"),
        ("{backend: voting, steps: 1}", "responses.csv"),
    ],
)
def test_a_bad_recipe_or_data_folder_is_named(recipe, cause, tmp_path, capsys):
    (tmp_path / "r.yaml").write_text(recipe)
    assert (
        main([str(tmp_path / "r.yaml"), "--data", str(tmp_path), "--output", str(tmp_path / "run")])
        == 2
    )
    assert cause in capsys.readouterr().err
