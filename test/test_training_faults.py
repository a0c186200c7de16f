"""Training says what it leaves out, and a checkpoint's card decides its layer sizes."""

import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from biear_ros import BiearError, ListenerConfig
from biear_ros.ingest.intake import Intake
from biear_ros.models import io
from biear_ros.models.card import (
    DESCRIBER_CHECKPOINT,
    Card,
    DescriberConfig,
    FrontEndConfig,
    VotingConfig,
    read_card,
)
from biear_ros.models.checkpoint import load_checkpoint, new_model, save_checkpoint
from biear_ros.models.export import export, twin_path
from biear_ros.tracking.describer import Describer
from biear_training.data.feed import stacked
from biear_training.training import loop
from biear_training.training.recipe import Recipe
from scenery import RATE, generic, hear

SMALL = Recipe(
    "describer", steps=4, describer=DescriberConfig(width=8), batch=1, validation_scenes=1
)


class Examples:
    """Random examples for a describer. Those whose numbers are `damaged` hold NaN."""

    def __init__(self, damaged=()):
        self._damaged, self._count = damaged, 0

    def draw(self, rng):
        self._count += 1
        frames = rng.standard_normal((io.FRAMES, io.FRAME_FEATURES), np.float32)
        return {
            "frames": frames * (math.nan if self._count in self._damaged else 1),
            "summary": np.zeros(io.SUMMARY_FEATURES, np.float32),
            "speech": np.float32(1),
            "seed": np.int64(0),
        }

    def render(self, plans, device):
        return stacked(plans, device)


@pytest.fixture
def trainer(data, tmp_path):
    def make(name="run", start=None, damaged=(), **changes):
        def scenes(split):
            return Examples(damaged if split == "train" else ())

        return loop.Trainer(replace(SMALL, **changes), data, tmp_path / name, start, scenes)

    return make


def weights(run):
    return torch.nn.utils.parameters_to_vector(run.model.parameters()).detach()


@pytest.mark.parametrize(("version", "cause"), [("4", "Upgrade"), ('"two"', "damaged")])
def test_a_resume_file_of_an_unknown_version_is_refused_and_kept(version, cause, trainer, tmp_path):
    trainer().run()
    path = tmp_path / "run" / loop.RESUME
    with safe_open(path, "pt") as file:
        notes = file.metadata()
    tensors = {name: x.clone() for name, x in load_file(path).items()}
    save_file(tensors, path, {**notes, "version": version})
    written = path.read_bytes()
    with pytest.raises(BiearError, match=cause):
        trainer()
    assert path.read_bytes() == written


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_a_step_without_a_finite_gradient_is_skipped_and_reported(optimiser, trainer, caplog):
    sound = trainer("sound", steps=3, optimiser=optimiser)
    sound.run()
    assert "skipped" not in caplog.text
    damaged = trainer("damaged", damaged=[4], optimiser=optimiser)
    damaged.run()
    assert "Step 4 is skipped" in caplog.text
    assert torch.equal(weights(damaged), weights(sound))


def test_a_run_that_has_diverged_stops(trainer):
    run = trainer(steps=100, damaged=range(3, 101))
    with pytest.raises(BiearError, match="diverged"):
        run.run()
    assert run.step < 3 + loop.MAX_SKIPPED


def test_many_skipped_steps_do_not_shrink_the_loss_scale_to_nothing(trainer):
    run = trainer(steps=16, damaged=range(1, 16))
    first = weights(run)
    run.run()
    assert not torch.equal(weights(run), first)
    assert run._scaler.get_scale() == 1


def test_a_resumed_run_keeps_its_loss_scale(trainer):
    trainer(damaged=[2]).run()
    assert trainer()._scaler.get_scale() == loop.LOSS_SCALE / 2


@pytest.mark.parametrize("name", ["model.safetensors", "best.safetensors", "log.jsonl"])
@pytest.mark.parametrize("with_manifest", [True, False])
def test_a_run_goes_on_only_over_its_own_files(name, with_manifest, trainer, tmp_path):
    trainer().run()
    if not with_manifest:
        (tmp_path / "run/.biear-run.json").unlink()
    assert trainer().finished
    trainer("other", seed=7).run()
    mine = b"notes" if name == "log.jsonl" else (tmp_path / "other" / name).read_bytes()
    (tmp_path / "run" / name).write_bytes(mine)
    with pytest.raises(BiearError, match=f"{name} would be lost"):
        trainer()


def test_a_new_run_does_not_replace_the_model_that_it_starts_from(trainer, tmp_path):
    trainer().run()
    (tmp_path / "run" / loop.RESUME).unlink()
    with pytest.raises(BiearError, match="this command reads it"):
        trainer(start=tmp_path / "run" / loop.LATEST)


def test_an_export_replaces_only_a_twin_and_does_not_stop_a_run(trainer, tmp_path):
    trainer().run()
    checkpoint, twin = tmp_path / "run" / loop.LATEST, tmp_path / "run/model.onnx"
    twin.write_text("mine")
    with pytest.raises(BiearError, match="would be lost"):
        export(checkpoint)
    assert twin.read_text() == "mine"
    shutil.copy(DESCRIBER_CHECKPOINT.with_suffix(".onnx"), twin)
    assert twin_path(checkpoint) == twin
    assert trainer().finished


def test_start_weights_that_do_not_fit_are_named(trainer, tmp_path, caplog):
    first = trainer("first")
    first.run()
    start = tmp_path / "first" / loop.LATEST
    assert torch.equal(weights(trainer("same", start)), weights(first))
    assert "left out" not in caplog.text

    wider = trainer("wider", start, describer=DescriberConfig(width=12))
    assert "left out: embed.bias, embed.weight" in caplog.text
    assert torch.equal(wider.model.last.bias, first.model.last.bias)


def test_a_card_of_version_1_means_the_releases_sizes(tmp_path):
    stored = {"backend": "voting", "frontend": {"controller": "dual"}, "version": 1}
    save_file({}, tmp_path / "old.safetensors", {"biear": json.dumps(stored)})
    card = read_card(tmp_path / "old.safetensors")
    voting = card.voting
    assert (voting.channels, voting.context, voting.width, voting.recall) == (16, 96, 96, 64)
    assert voting.generic_bias_deg == 3
    assert (card.frontend.hidden, card.frontend.period) == (128, 1)
    assert (card.describer.width, card.describer.cell_channels) == (64, 0)


def test_checkpoints_of_other_sizes_save_export_and_listen(tmp_path, two_talkers):
    frontend = FrontEndConfig(hidden=8, period=10)
    cards = {
        "model": Card("voting", frontend, voting=VotingConfig(4, context=8, width=6, recall=4)),
        "describer": Card("describer", frontend, describer=DescriberConfig(8, cell_channels=2)),
    }
    torch.manual_seed(0)
    models = {setting: new_model(card) for setting, card in cards.items()}
    models["model"].generic_head.copy_(torch.from_numpy(generic().responses))
    torch.nn.init.normal_(models["model"].frontend.controller.mlps[0][4].weight)
    paths = {setting: tmp_path / f"{setting}.safetensors" for setting in cards}
    for setting, path in paths.items():
        save_checkpoint(models[setting], cards[setting], path)
        loaded, card = load_checkpoint(path)
        assert card == cards[setting]
        torch.testing.assert_close(loaded.state_dict(), models[setting].state_dict())

    export(paths["describer"])
    describer = Describer(ListenerConfig(describer=str(paths["describer"])), generic())
    for block in Intake(()).push(two_talkers[:4800], RATE):
        describer.hear(block)
    assert 0 < describer.describe(50, []) < 1

    in_pytorch = hear(two_talkers[:4800], model=str(paths["model"]))
    export(paths["model"])
    in_onnx = hear(two_talkers[:4800], model=str(paths["model"]))
    assert np.ptp(in_onnx[-1].q - in_onnx[0].q) > 0.1
    np.testing.assert_allclose(in_onnx[-1].q, in_pytorch[-1].q, atol=0.01)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: VotingConfig(width=7), "width must be a multiple of 2"),
        (lambda: DescriberConfig(width=10**6), "width must be from 1"),
        (lambda: FrontEndConfig(period=3), "period"),
    ],
)
def test_an_impossible_size_is_refused(make, cause):
    with pytest.raises(BiearError, match=cause):
        make()
